"""A learner of your own: advantage actor-critic. Run this file, or from its folder:

dungeon train dice-duel --learner own_learner:ActorCritic --set encoding=one-hot --steps 1e6
"""

import tempfile

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import dungeon_agents


class Network(nn.Module):
    def __init__(self, observation_space, action_space, width):
        super().__init__()
        inputs = int(np.prod(observation_space.shape))
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, width), nn.ReLU())
        self.actor = nn.Linear(width, int(action_space.n))
        self.critic = nn.Linear(width, 1)

    def forward(self, observations, masks):
        device = self.actor.weight.device
        hidden = self.body(torch.tensor(observations, device=device))
        logits = self.actor(hidden).masked_fill(torch.tensor(masks == 0, device=device), -1e8)
        return Categorical(logits=logits), self.critic(hidden)[:, 0]

    @torch.no_grad()
    def act(self, observations, masks):
        """This method makes it a player."""
        return self(observations, masks)[0].mode

    @torch.no_grad()
    def values(self, observations, masks):
        return self(observations, masks)[1]


class ActorCritic:
    def __init__(self, env, seed, device, width=128, learning_rate=1e-2, rollout_steps=4, entropy=0.01):
        """The trainer has seeded the env and torch, so `seed` is needed only for generators of your own."""
        self.env = env
        self.learning_rate = learning_rate
        self.rollout_steps = rollout_steps
        self.entropy = entropy
        self.network = Network(env.single_observation_space, env.single_action_space, width).to(device)
        self.optimiser = torch.optim.Adam(self.network.parameters())
        self.observations, self.info = env.reset()

    def update(self, progress):
        steps = []
        for _ in range(self.rollout_steps):
            policy, values = self.network(self.observations, self.info["action_mask"])
            actions = policy.sample()
            self.observations, rewards, terminated, truncated, self.info = self.env.step(actions)
            rewards = values.new_tensor(rewards)
            going_on = values.new_tensor(~(terminated | truncated))
            steps.append((policy.log_prob(actions), policy.entropy(), values, rewards, going_on))

        returns = self.network.values(self.observations, self.info["action_mask"])
        loss = 0
        for log_probabilities, entropies, values, rewards, going_on in reversed(steps):
            returns = rewards + going_on * returns
            advantages = returns - values
            loss += (0.5 * advantages**2 - log_probabilities * advantages.detach() - self.entropy * entropies).mean()

        self.optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - progress)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return {"loss": loss, "entropy": entropies.mean()}

    def weights(self):
        return self.network.state_dict()

    @classmethod
    def make_player(cls, weights, observation_space, action_space, width=128):
        network = Network(observation_space, action_space, width)
        network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
        return network

    def state_dict(self):
        return {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}

    def load_state_dict(self, state):
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])


def main(steps=200_000):
    with tempfile.TemporaryDirectory() as run:
        settings = {"encoding": "one-hot", "evaluation.times": 4}
        dungeon_agents.train("dice-duel", run, steps=steps, learner=ActorCritic, set=settings)
        player = dungeon_agents.load(run, "dungeon-dice", learner=ActorCritic)
    trained, baseline = (dungeon_agents.evaluate("dungeon-dice", one, "heuristic") for one in (player, "random"))
    print(f"win rate against the heuristic: {trained.mean:.3f}; random play: {baseline.mean:.3f}")
    return trained, baseline


if __name__ == "__main__":
    main()
