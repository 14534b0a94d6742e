"""The network's input: each different move of each position, described by what it leads to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, Game

from .._games import support_for


class Sizes(NamedTuple):
    context: int
    features: int
    tokens: int
    optional_context: tuple[int, ...] = ()
    optional_features: tuple[int, ...] = ()


class Moves(NamedTuple):
    """`context` has a row for each position. The rest have one for each move, in the order of their positions."""

    context: Array
    owners: Array  # the position
    actions: Array
    gains: Array  # a shaped reward that is known before the move is made
    features: Array
    tokens: Array  # 0 is no token

    def grid(self, least_width: int = 1) -> Array:
        """The moves of each position as a row of move numbers, padded with -1."""
        counts = np.bincount(self.owners)
        slots = np.arange(max(counts.max(), least_width))
        return np.where(slots < counts[:, None], (counts.cumsum() - counts)[:, None] + slots, -1)

    def best(self, scores: Array, width: int) -> Array:
        """`grid`, with the `width` highest-scoring moves of each position, the highest first."""
        grid = self.grid(width)
        order = np.argsort(np.where(grid >= 0, -scores[grid], np.inf), axis=1, kind="stable")
        return np.take_along_axis(grid, order[:, :width], axis=1)


class MoveFeatures(NamedTuple):
    """One game's way to describe its moves."""

    sizes: Sizes
    # From params, observations, masks, and the `rivals` and `repeats` of `describe` below.
    describe: Callable[[Array, Array, Array, bool, bool], Moves]
    # For a game whose moves have gains: from params and observations, the points to come if every gain were 0.
    potential: Callable[[Array, Array], Array] | None = None


def features_of(game: Game[Any]) -> MoveFeatures:
    features = support_for(game).moves
    if features is None:
        raise ValueError(f"{game.name} has no move features, which move-ppo needs. Choose another learner.")
    return features


def describe(game: Game[Any], observations: object, masks: object, rivals: bool, repeats: bool = False) -> Moves:
    """Without `repeats`, of moves that lead to the same thing only the first is listed.

    A position with no move gets action 0. Without `rivals`, what concerns only other players may be left out.
    """
    batch, all_params = game.read_observations(observations)
    legal = game.read_masks(masks, len(batch), all_params[0])
    return features_of(game).describe(all_params, batch, legal, rivals, repeats)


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
