"""Telling whether an opponent that no file holds still plays as it did, by its answers on some fixed positions."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from dungeon_envs._api import Array, VectorEnv, ask, seed_players

from ..._common.generators import GENERATORS_LOCK
from ..._common.sampling import sample_rows
from ..._players.imported import GivenObject
from ..._players.sb3 import Sb3
from ..config.settings import Config
from ..seeding import globals_kept

_POSITIONS = 256
_GAMES = 8

# A player's action in each position, and the same when it was asked again. Those differ if it acts at random.
Answers = Sequence[Sequence[int]]


def answers_of_unstored_players(config: Config, players: Sequence[Any]) -> dict[str, Answers]:
    """Ask each of the config's players that is an object or is named as code. No file holds how those play."""
    unstored = {
        spec.name: player
        for spec, player in zip(config.players(), players, strict=True)
        if isinstance(spec, GivenObject) or (spec.runs_code and not isinstance(spec, Sb3))
    }
    if not unstored or config.rules["players"] == 1:
        return {}
    observations, masks = _fixed_positions(config)
    with GENERATORS_LOCK, globals_kept("cpu"):  # a player may draw from those
        seed_players(unstored.values(), 0)
        return {
            name: [ask(player, observations, masks).tolist() for _ in range(2)] for name, player in unstored.items()
        }


def _fixed_positions(config: Config) -> tuple[Array, Array]:
    """Return the observations and masks of some random games. Stored runs depend on which games those are."""
    env = VectorEnv(config.game, _GAMES, opponents="random", autoreset_mode=AutoresetMode.SAME_STEP, **config.rules)
    generator = np.random.default_rng(0)
    observations, masks = [], []
    seen, info = env.reset(seed=0)
    for _ in range(_POSITIONS // _GAMES):
        observations.append(seen)
        masks.append(info["action_mask"])
        seen, *_, info = env.step(sample_rows(masks[-1], generator))
    return np.concatenate(observations), np.concatenate(masks)


def _disagreement(pairs: Iterable[Sequence[Sequence[int]]]) -> float:
    return float(np.mean([np.not_equal(one, other) for one, other in pairs]))


def play_alike(then: Answers, now: Answers) -> bool:
    """Tell whether two players disagree with each other no more than each does with itself, apart from luck."""
    with_itself = _disagreement([then, now])
    with_the_other = _disagreement(itertools.product(then, now))
    luck = 3 * np.sqrt(with_itself / _POSITIONS)  # over five standard errors
    rounding = 0.01  # on another processor, a network may break a near tie the other way
    return bool(with_the_other <= with_itself + luck + rounding)
