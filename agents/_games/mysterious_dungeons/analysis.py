"""The placements that cost a tile player most: in all its games on a small set, or else in some games' last rounds."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, position_from, unpack, whole
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.words import position_text, tile_words

from ..._contracts.solving import AnalysisRequest, NotExact
from ..._evaluation.matches import episode_count
from ..._evaluation.mistakes import figures, in_some_games
from ..._players.base import searches
from .endgame import QUICK_ROUNDS, last_rounds_scores
from .exact import in_fixed_order, mean_score, mistakes_in, reach_of
from .mistakes import KINDS, sort
from .solver import each_is_small, gains_on_any_sets, solution_for

_USUAL_GAMES = 30


class _Judge:
    """Of the last `rounds`, which are solved one by one; or with None, of all rounds of a small set."""

    kinds: Sequence[str] = KINDS

    def __init__(self, rules: TileRules, rounds: int | None) -> None:
        self._rules = rules
        self._rounds = rounds
        self.too_deep = 0

    def action_values(self, observations: Array) -> Array:
        if self._rounds is None:
            return gains_on_any_sets(observations)
        values, too_deep = last_rounds_scores(observations, self._rounds)
        self.too_deep += too_deep
        return values

    def sort(self, observations: Array, played: Array, values: Array) -> tuple[Array, Array]:
        return sort(observations, played, values)

    def words(self, observation: Array, played: int, best: int, game: int | None) -> dict[str, str]:
        position = position_from(GAME, observation, 0)
        view = position.view()
        where = "" if game is None else f"game {game}, "
        (params,) = unpack(GAME, observation)[0]
        tile_set = GAME.tile_set(self._rules, params)  # with the items' own names, which an observation lacks
        return {
            "position": f"{where}round {view['round'] + 1}: to place {tile_words(tile_set.tiles[view['tile']])}",
            "played": position.describe(played),
            "best": position.describe(best),
            "table": position_text(tile_set, view),
        }


def _in_every_game(rules: TileRules, player: Any, top: int) -> dict[str, Any]:
    reach = reach_of(rules, player)
    found = mistakes_in(reach)
    observations = reach.observations()
    costs = found.times * found.losses
    ranks = in_fixed_order(observations).argsort()  # to list equal costs in that order
    judge = _Judge(rules, None)
    mistakes = [
        judge.words(observations[found.positions[row]], int(found.actions[row]), int(found.best[row]), None)
        | figures(KINDS[found.kinds[row]], float(found.losses[row]), float(found.times[row]))
        for row in np.lexsort((ranks[found.positions], -costs))[:top]
    ]
    results = {"mean": mean_score(reach), "best_possible": solution_for(rules).value, "unit": "points"}
    return results | {"total_cost": float(costs.sum()), "kinds": found.kind_costs(), "mistakes": mistakes}


def analyse(rules: TileRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    """Games are sampled where the user asks for some, or where the set or the player allows nothing else."""
    games = request.games
    (params,) = GAME.pack(rules)
    if games is None and request.rounds is None and not searches(players[0]):
        with contextlib.suppress(NotExact):
            return _in_every_game(rules, players[0], request.top)
    rounds = None if each_is_small(params) else QUICK_ROUNDS
    if request.rounds is not None:
        rounds = whole(request.rounds, 1, 8, "rounds")
    judge = _Judge(rules, rounds)
    count = episode_count(games, players, rules, _USUAL_GAMES)
    findings = in_some_games(GAME, rules, players, judge, count, request)
    rounds = rounds or int(params["rows"] * params["columns"])
    return findings | {"unit": "points", "rounds": rounds, "too_deep": judge.too_deep}
