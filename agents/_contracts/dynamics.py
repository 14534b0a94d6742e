"""What a game provides for `exact_model`: one player's decisions, with chance and the opponents summed up."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dungeon_envs._api import Array, require_memory

# For each action: its mask, reward and afterstate, and its value and advantage under one policy.
_BYTES_AN_ACTION = 1 + 8 + 4 + 8 + 8
_BYTES_BESIDE = 400  # for the lists of a position's legal moves


class Dynamics(NamedTuple):
    """A *move* is a legal action of a position. Moves are listed as by `masks.nonzero()`. Values are in rewards."""

    observations: Array
    masks: Array
    starts: Array
    start_reward: float
    rewards: Array  # of each move
    afterstates: Array  # of each move
    transitions: Any  # sparse, from afterstates to positions
    best_score: float
    values_and_visits: Callable[[Array], tuple[Array, Array]]  # of each position, from each move's probability


def require_room_for_model(positions: int, observation_size: int, actions: int, mend: str) -> None:
    """`mend` says how to make the model smaller."""
    bytes_each = 4 * observation_size + _BYTES_AN_ACTION * actions + _BYTES_BESIDE
    require_memory(positions * bytes_each, f"a model of about {positions:,} positions", mend)
