"""The network's input: each different move of each position, described by what it leads to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, Game, InputError, shares_of
from dungeon_envs._jit.compiling import entry

from .._games import support_for

_MOVES_IN_A_PIECE = 2**14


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
    # From params, observations, masks, and the three flags of `describe` below.
    describe: Callable[[Array, Array, Array, bool, bool, bool], Moves]
    kernel: Callable[..., int]  # the entry that `describe` calls
    # For a game whose moves have gains: from params and observations, the points to come if every gain were 0.
    potential: Callable[[Array, Array], Array] | None = None


def features_of(game: Game[Any]) -> MoveFeatures:
    features = support_for(game).moves
    if features is None:
        raise InputError(f"{game.name} has no move features, which move-ppo needs. Choose another learner.")
    return features


def describe(
    game: Game[Any], observations: object, masks: object, rivals: bool, repeats: bool = False, thinned: bool = False
) -> Moves:
    """Without `repeats`, of moves that lead to the same thing only the first is listed.

    A position with no move gets action 0. Without `rivals`, what concerns only other players may be left out.
    With `thinned`, a game may list only a sample of moves that are much alike. That is for the masks of the rules.
    """
    batch, all_params = game.read_observations(observations)
    legal = game.read_masks(masks, len(batch), all_params[0])
    return features_of(game).describe(all_params, batch, legal, rivals, repeats, thinned)


def pieces_of(masks: Array) -> list[slice]:
    """Runs of positions whose descriptions stay in the processor's cache until the network has read them."""
    return shares_of(len(masks), 1 + int(np.count_nonzero(masks)) // _MOVES_IN_A_PIECE)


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
