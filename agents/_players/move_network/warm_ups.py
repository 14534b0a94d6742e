"""Calls that compile the move network's kernels, so that a first run can make them on another core."""

from typing import Any

import numpy as np

from dungeon_envs._api import Game, WarmUp, find_game

from ..._contracts.moves import Moves, Sizes, room_for_moves
from .forward import score, score_moves
from .inputs import features_of
from .packing import HIDDEN, Packed, aligned_zeros

_NO_MASKS = np.zeros((0, 0), np.int8)


def network_warm_ups(game: Game[Any]) -> list[WarmUp]:
    return [
        WarmUp(_describe_nothing, game.name, features_of(game).kernel),
        WarmUp(_score_nothing, game.name, score_moves),
    ]


def no_moves() -> Moves:
    return room_for_moves(Sizes(context=0, features=0, tokens=0), _NO_MASKS, tokens_each=0)


def empty_network() -> Packed:
    return Packed(aligned_zeros(0, 0), np.zeros(HIDDEN, np.int64))


def _describe_nothing(name: str) -> None:
    game = find_game(name)
    all_params = game.pack(game.rules_class())
    features_of(game).describe(all_params, aligned_zeros(0, 0), _NO_MASKS, False, False, False)


def _score_nothing(name: str) -> None:
    moves = no_moves()
    logits, _ = score(empty_network(), moves)
    moves.best(logits, 1)
