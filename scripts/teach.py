"""Teach a lone player's tile policy from a look one tile ahead, and write it as a detailed network.

usage: python scripts/teach.py POLICY TILE_SET GAMES SEED OUT.safetensors
"""

import itertools
import shlex
import sys
from pathlib import Path

import gymnasium
import numpy as np
import torch
from lessons import Lessons, lessons_from
from torch import Tensor

import dungeon_agents
from dungeon_agents._learners.move_ppo.network import Scorer, adam_for
from dungeon_agents._players.move_network.description import MoveDescription, Network
from dungeon_agents._players.move_network.player import PolicyPlayer
from dungeon_agents._players.policy_files import write_policy
from dungeon_envs._games.mysterious_dungeons.game import GAME

GAMES_OF_A_SET = 16
EPOCHS = 4
BATCH_SIZE = 512
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 50
DIFFERENCE_WEIGHT = 4
UNSEARCHED_WEIGHT = 0.1
CHOICE_WEIGHT = 0.02
TEMPERATURE = 0.03  # points for a unit of logit
DEAD_SHARE, WATCHED_POSITIONS = 0.002, 20_000  # a unit that is above 0 for fewer of its inputs counts as dead


def outputs_for(scorer: Scorer, batch: Lessons) -> Tensor:
    context, features = (torch.as_tensor(part, dtype=torch.float32) for part in (batch.context, batch.features))
    outputs: Tensor = scorer.on_any_device(context, features, torch.as_tensor(batch.tokens, dtype=torch.int64))
    return outputs


@torch.no_grad()
def revive_dead_units(scorer: Scorer, fresh: Scorer, depth: int, sample: Lessons) -> None:
    """A high learning rate leaves many units at 0 for good. They get fresh weights, and at first nothing reads them."""
    chain = [*(f"layer_{number}" for number in range(depth - 1)), "head"]
    # The layers that make some units, and those that read them. Later ones come first, to keep their zeros.
    wiring = [([maker], [reader]) for maker, reader in reversed(list(itertools.pairwise(chain)))]
    wiring += [(["tokens", "features", "gate", "shift"], chain[:1]), (["context"], ["gate", "shift"])]
    inputs: dict[torch.nn.Module, Tensor] = {}
    hooks = [
        one.register_forward_pre_hook(lambda one, given: inputs.update({one: given[0]})) for one in scorer.values()
    ]
    outputs_for(scorer, sample)
    for hook in hooks:
        hook.remove()
    weights = scorer.arrays()
    fresh_weights = fresh.arrays()
    for makers, readers in wiring:
        dead = (inputs[scorer[readers[0]]].numpy() > 0).mean(axis=0) < DEAD_SHARE
        for name in weights:
            if name.partition(".")[0] in makers:
                units = np.s_[:, dead] if name == "tokens.weight" else dead
                weights[name][units] = fresh_weights[name][units]
        for reader in readers:
            weights[f"{reader}.weight"][:, dead] = 0


def loss_of(scorer: Scorer, batch: Lessons) -> Tensor:
    """Differences between a position's placements decide the play, so they count for more than their common level."""
    logits, values = outputs_for(scorer, batch).unbind(-1)
    gains, targets, searched = map(torch.as_tensor, (batch.gains, batch.targets, batch.searched))
    listed = targets.isfinite()
    errors = torch.where(listed, values + gains - targets, 0)
    level = (errors * searched).sum(1, keepdim=True) / searched.sum(1, keepdim=True)
    differences = torch.where(searched, 1, UNSEARCHED_WEIGHT * listed) * (errors - level) ** 2
    choice = -(targets / TEMPERATURE).softmax(1) * logits.masked_fill(~listed, -1e4).log_softmax(1)
    return ((level**2).sum() + DIFFERENCE_WEIGHT * differences.sum() + CHOICE_WEIGHT * choice.sum()) / len(targets)


def fit(scorer: Scorer, lessons: Lessons, generator: np.random.Generator) -> None:
    optimiser = adam_for(scorer, LEARNING_RATE)
    count = len(lessons.targets)
    order = np.concatenate([generator.permutation(count) for _ in range(EPOCHS)])
    batches = np.array_split(order, max(len(order) // BATCH_SIZE, 1))
    for step, rows in enumerate(batches):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
        optimiser.zero_grad()
        loss_of(scorer, Lessons._make(column[rows] for column in lessons)).backward()
        torch.nn.utils.clip_grad_norm_(scorer.parameters(), 1)
        optimiser.step()


def teach(policy: str, tile_set: str, games: int, seed: int, out: Path) -> None:
    player = dungeon_agents.load(policy, GAME.name, tile_set=tile_set)
    generator = np.random.default_rng(seed)
    if not isinstance(player, PolicyPlayer) or player.description["training"].get("shaping") != 1:
        sys.exit(f"{policy} is not a policy of move-ppo that was trained with shaping=1")
    env = gymnasium.make(GAME.env_id, tile_set=tile_set)
    parts = list[Lessons]()
    for _ in range(0, games, GAMES_OF_A_SET):
        observation = env.reset(seed=int(generator.integers(2**63)))[0]
        parts += lessons_from(observation, player.network, GAMES_OF_A_SET, generator)
    lessons = Lessons._make(map(np.concatenate, zip(*parts, strict=True)))

    network = Network(layers=player.description["network"]["layers"], detailed=True)
    scorer, fresh = (Scorer(GAME.name, network.layers, detailed=True) for _ in range(2))
    new_inputs = lessons.context.shape[1] - player.weights["context.weight"].shape[1]
    padded = np.pad(player.weights["context.weight"], ((0, 0), (0, new_inputs)))
    scorer.load_arrays({**player.weights, "context.weight": padded})
    fresh.initialise(generator)
    revive_dead_units(scorer, fresh, len(network.layers), Lessons._make(one[:WATCHED_POSITIONS] for one in lessons))
    fit(scorer, lessons, generator)

    command = shlex.join(["python", "scripts/teach.py", policy, tile_set, str(games), str(seed), out.name])
    training = {"command": command, "seed": seed, "budget": {"games": games}, "shaping": 1.0}
    training["before"] = player.description["training"]
    description = MoveDescription.model_validate(player.description | {"network": network, "training": training})
    write_policy(out, description, scorer.arrays())


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    torch.set_num_threads(1)
    teach(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), Path(sys.argv[5]))
