"""How the text interface judges moves in Mysterious Dungeons, and chooses its questions."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, pinned_rules, unpack
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._contracts.questions import QuestionSupport
from ..._contracts.solving import NotExact
from . import mistakes as tile_mistakes
from . import solver
from .endgame import QUICK_ROUNDS, last_rounds_scores


def _require_alone(players: int) -> None:
    if players > 1:
        raise NotExact(f"{GAME.name} has exact values for a lone player only, not for players={players}")


def _known_scores(is_small: bool, observations: Array) -> Array:
    """Return each action's mean score at the end of this game: in any round of a small set, or else in the last."""
    if is_small:
        return np.asarray(solver.gains_on_any_sets(observations) + GAME.decode_any(observations)["scores"][:, :1])
    return last_rounds_scores(observations, QUICK_ROUNDS)[0]


class TileQuestions(QuestionSupport[TileRules]):
    def known_action_values(self, rules: TileRules, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        _require_alone(rules.players)
        return functools.partial(_known_scores, self.knows_every_position(rules))

    def solved_action_values(self, observation: Array) -> Array:
        (params,), _ = unpack(GAME, observation)
        _require_alone(params["players"])
        return np.asarray(_known_scores(solver.each_is_small(params), observation[None])[0])

    def knows_every_position(self, rules: TileRules) -> bool:
        return solver.each_is_small(GAME.pack(rules)[0])

    def may_be_known(self, observation: Array, rules: TileRules) -> bool:
        (params,), (state,) = unpack(GAME, observation)
        return solver.each_is_small(params) or params["rows"] * params["columns"] - state["round"] <= QUICK_ROUNDS

    def final_result(self, position: Position, value: float) -> float:
        """A value reaches to the end of this game, and a series may have more."""
        view = position.view()
        later_games = view["series"] - 1 - view["games_done"]
        if not later_games:
            return value
        whole_series = solver.solution_for(pinned_rules(position)).value
        return float(value + whole_series * later_games / view["series"])

    def mistake_kinds(self, observation: Array, mistakes: Array, values: Array) -> Array:
        for_each = (len(mistakes), 1)
        return tile_mistakes.sort(np.tile(observation, for_each), mistakes, np.tile(values, for_each))[1]

    def noticeable_loss(self, rules: TileRules) -> float:
        return 0.25
