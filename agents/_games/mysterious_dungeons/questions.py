"""How the text interface judges moves in Mysterious Dungeons, and chooses its questions."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import Array, unpack
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._contracts.questions import QuestionSupport
from ..._contracts.solving import NotExact
from . import solver
from .endgame import QUICK_ROUNDS, last_rounds_scores


def _known_scores(is_small: bool, observations: Array) -> Array:
    """Each action's mean score at the end of this game: in any round of a small set, and in the last ones of others."""
    if is_small:
        return np.asarray(solver.gains_on_any_sets(observations) + GAME.decode_any(observations)["scores"][:, :1])
    return last_rounds_scores(observations, QUICK_ROUNDS)[0]


class TileQuestions(QuestionSupport[TileRules]):
    def known_action_values(self, rules: TileRules, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        if rules.players > 1:
            raise NotExact(f"{GAME.name} has exact values for a lone player only, not for players={rules.players}")
        return functools.partial(_known_scores, solver.each_is_small(GAME.pack(rules)[0]))

    def may_be_known(self, observation: Array, rules: TileRules) -> bool:
        (params,), (state,) = unpack(GAME, observation)
        return solver.each_is_small(params) or params["rows"] * params["columns"] - state["round"] <= QUICK_ROUNDS

    def noticeable_loss(self, rules: TileRules) -> float:
        return 0.25
