"""How a game describes each different move of a position, by what it leads to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, Game
from dungeon_envs._jit.compiling import entry


class Sizes(NamedTuple):
    context: int
    features: int
    tokens: int
    optional_context: tuple[int, ...] = ()
    optional_features: tuple[int, ...] = ()
    details: int = 0  # how many of the context's last numbers only a `detailed` network reads


class Moves(NamedTuple):
    """`context` has a row for each position. The rest have one for each move, in the order of their positions."""

    context: Array
    owners: Array  # the position
    actions: Array
    gains: Array  # a shaped reward that is known before the move is made
    features: Array
    tokens: Array  # 0 is no token

    def grid(self) -> Array:
        """The moves of each position as a row of move numbers, padded with -1."""
        counts = np.bincount(self.owners)
        slots = np.arange(counts.max())
        return np.where(slots < counts[:, None], (counts.cumsum() - counts)[:, None] + slots, -1)

    def best(self, scores: Array, width: int) -> Array:
        """`grid`, with the `width` highest-scoring moves of each position, the highest first."""
        grid = np.full((len(self.context), width), -1)
        rank_moves(self.owners, np.ascontiguousarray(scores, np.float32), grid)
        return grid


def on_grid(values: Array, grid: Array, padding: float = -np.inf) -> Array:
    return np.where(grid >= 0, values[grid], np.float32(padding))


@entry
def rank_moves(owners: Array, scores: Array, grid: Array) -> None:
    """An insertion sort into each position's row. Of equal scores, the earlier move stays ahead."""
    for move in range(len(owners)):
        row, slot = grid[owners[move]], grid.shape[1]
        while slot and (row[slot - 1] < 0 or scores[move] > scores[row[slot - 1]]):
            slot -= 1
            if slot + 1 < len(row):
                row[slot + 1] = row[slot]
            row[slot] = move


class MoveFeatures(NamedTuple):
    """One game's way to describe its moves."""

    sizes: Sizes
    # From params, observations, masks, and the three flags of `move_network.inputs.describe`.
    describe: Callable[[Array, Array, Array, bool, bool, bool], Moves]
    kernel: Callable[..., int]  # the entry that `describe` calls
    # For a game whose moves have gains: from params and observations, the points to come if every gain were 0.
    potential: Callable[[Array, Array], Array] | None = None


def room_for_moves(sizes: Sizes, masks: Array, tokens_each: int) -> Moves:
    """Arrays for a kernel to fill."""
    most = np.count_nonzero(masks) + len(masks)
    return Moves(
        context=np.zeros((len(masks), sizes.context), np.float32),
        owners=np.empty(most, np.int64),
        actions=np.empty(most, np.int64),
        gains=np.zeros(most, np.float32),
        features=np.empty((most, sizes.features), np.float32),
        tokens=np.empty((most, tokens_each), np.int32),
    )


def trimmed(game: Game[Any], moves: Moves, count: int) -> Moves:
    """The moves that a kernel has filled in. It counts -1 for a wrong observation."""
    if count < 0:
        raise game.not_an_observation()
    return Moves(moves.context, *(column[:count] for column in moves[1:]))
