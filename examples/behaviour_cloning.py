"""Offline learning: a network copies the moves in a dataset of Dungeon Dice. What does noise in the data cost it?"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn

import dungeon_agents

GAME = "dungeon-dice"
BATCH = 512
encode = dungeon_agents.encoding("one-hot", GAME, players=2)


class Clone(nn.Sequential):
    def __init__(self, actions):
        super().__init__(
            nn.Linear(*encode.space.shape, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, actions)
        )

    def logits(self, observations, masks):
        return self(torch.as_tensor(encode(observations))).masked_fill(~torch.as_tensor(masks), -1e8)

    @torch.no_grad()
    def act(self, observations, masks):
        return self.logits(observations, masks).argmax(dim=1)


def clone(data, updates):
    torch.manual_seed(0)
    network = Clone(data["masks"].shape[1])
    generator = np.random.default_rng(0)
    optimiser = torch.optim.Adam(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
    for rows in generator.integers(len(data["actions"]), size=(updates, BATCH)):
        logits = network.logits(data["observations"][rows], data["masks"][rows])
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.as_tensor(data["actions"][rows])).backward()
        optimiser.step()
        schedule.step()
    return network


def main(episodes=2000, updates=600):
    for name, noise in (("expert", 0), ("noisy", 0.5)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "games.npz")
            dungeon_agents.collect(GAME, "optimal", against="optimal", episodes=episodes, noise=noise, out=path)
            with np.load(path) as file:
                data = dict(file)
        trained = dungeon_agents.evaluate(GAME, clone(data, updates), against="optimal", exact=True)
        print(f"cloned from {len(data['actions']):,} {name} decisions: a regret of {trained.regret:.4f}")
    return trained, dungeon_agents.evaluate(GAME, "random", against="optimal", exact=True)


if __name__ == "__main__":
    main()
