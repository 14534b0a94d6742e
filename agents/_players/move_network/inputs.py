"""The network's input: the moves of a batch of observations, as their game describes them."""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, InputError, finish_compiling, shares_of

from ..._contracts.moves import MoveFeatures, Moves
from ..._contracts.registry import support_for

_MOVES_IN_A_PIECE = 2**14


def features_of(game: Game[Any]) -> MoveFeatures:
    features = support_for(game).players.moves
    if features is None:
        raise InputError(f"{game.name} has no move features, which this learner needs. Choose another learner.")
    return features


def describe(
    game: Game[Any], observations: object, masks: object, rivals: bool, repeats: bool = False, thinned: bool = False
) -> Moves:
    """Without `repeats`, of moves that lead to the same thing only the first is listed.

    A position with no move gets action 0. Without `rivals`, what concerns only other players may be left out.
    With `thinned`, a game may list only a sample of moves that are much alike. That is for the masks of the rules.
    """
    finish_compiling()
    batch, all_params = game.read_observations(observations)
    legal = game.read_masks(masks, len(batch), all_params[0])
    return features_of(game).describe(all_params, batch, legal, rivals, repeats, thinned)


def pieces_of(masks: Array) -> list[slice]:
    """Runs of positions whose descriptions stay in the processor's cache until the network has read them."""
    return shares_of(len(masks), 1 + int(np.count_nonzero(masks)) // _MOVES_IN_A_PIECE)
