"""The network's input: each different move of each position, described by what it leads to."""

from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._core.game import Game
from dungeon_envs._games.mysterious_dungeons.state import MAX_SPACES
from dungeon_envs._jit.compiling import Array

from .._games.dungeon_dice import features as dice_features
from .._games.mysterious_dungeons import features as tile_features


class Sizes(NamedTuple):
    context: int
    features: int
    tokens: int
    optional_context: tuple[int, ...] = ()
    optional_features: tuple[int, ...] = ()


SIZES = {
    "dungeon-dice": Sizes(dice_features.CONTEXT, dice_features.FEATURES, dice_features.TOKENS),
    "mysterious-dungeons": Sizes(
        tile_features.CONTEXT,
        tile_features.FEATURES,
        tile_features.TOKENS,
        tile_features.OPTIONAL_CONTEXT,
        tile_features.OPTIONAL_FEATURES,
    ),
}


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


def describe(game: Game[Any], observations: object, masks: object, rivals: bool) -> Moves:
    """Of moves that lead to the same thing, only the first is listed. A position with no move gets action 0.

    Without `rivals`, other players' boards are left out.
    """
    batch, all_params = game.read_observations(observations)
    legal = game.read_masks(masks, len(batch), all_params[0])
    states = np.zeros(2, game.state_dtype)
    if game.name == "mysterious-dungeons":
        return _placements(game, all_params, states, batch, legal, rivals)
    moves = _room_for(game, legal, dice_features.TOKENS_EACH)
    count = dice_features.describe_moves(
        all_params, states, batch, legal, moves.owners, moves.actions, moves.features, moves.tokens
    )
    return _trimmed(game, moves, count)


def describe_games(game: Game[Any], all_params: Array, states: Array, masks: Array, rivals: bool) -> Moves:
    """`describe` for tile games that are already unpacked, for seat 0."""
    return _placements(game, all_params, states, np.empty((0, 0), np.float32), masks, rivals)


def _placements(game: Game[Any], all_params: Array, states: Array, batch: Array, masks: Array, rivals: bool) -> Moves:
    moves = _room_for(game, masks, max(int(all_params["rows"][0] * all_params["columns"][0]) - 1, 1))
    scratch = np.empty(MAX_SPACES, np.int32)
    return _trimmed(
        game, moves, tile_features.describe_placements(all_params, states, batch, masks, rivals, *moves, scratch)
    )


def _room_for(game: Game[Any], masks: Array, tokens_each: int) -> Moves:
    sizes, most = SIZES[game.name], np.count_nonzero(masks) + len(masks)
    return Moves(
        np.zeros((len(masks), sizes.context), np.float32),
        np.empty(most, np.int64),
        np.empty(most, np.int64),
        np.zeros(most, np.float32),
        np.empty((most, sizes.features), np.float32),
        np.empty((most, tokens_each), np.int32),
    )


def _trimmed(game: Game[Any], moves: Moves, count: int) -> Moves:
    if count < 0:
        raise game.not_an_observation()
    return Moves(moves.context, *(column[:count] for column in moves[1:]))
