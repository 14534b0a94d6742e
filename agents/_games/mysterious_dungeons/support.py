"""Mysterious Dungeons, as the agents see it."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, unpack, whole
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.scene import headline

from ..._contracts.benchmarks import Benchmarks
from ..._contracts.game_support import Advice, AnalysisRequest, ExactEvaluator, GameSupport, NotExact, Solution
from ..._contracts.scenes import Scene
from ..._contracts.tasks import Task
from ..._contracts.value_tables import ValueTable
from ..._players.move_network.packing import Packed
from ..._players.move_network.player import PolicyPlayer
from ..._players.pretrained import shipped
from . import analysis, benchmark, encodings, exact, features, scene, search, solver, typed_moves, wording
from .endgame import QUICK_ROUNDS, endgame_values, last_rounds_scores
from .mistakes import KINDS
from .playouts import estimated_scores
from .policies import is_standard, plain_policy, tile_policy
from .suite import TASKS

_POSITIONS_A_SECOND = 2e5


@functools.cache
def _network(policy: str) -> Packed:
    return shipped(GAME, policy).network


def _known_scores(is_small: bool, observations: Array) -> Array:
    """Each action's mean score at the end of this game: in any round of a small set, and in the last ones of others."""
    if is_small:
        return np.asarray(solver.gains_on_any_sets(observations) + GAME.decode_any(observations)["scores"][:, :1])
    return last_rounds_scores(observations, QUICK_ROUNDS)[0]


class TileSupport(GameSupport[TileRules]):
    moves = features.MOVES
    encodings = encodings.ENCODINGS
    policies = Path(__file__).with_name("pretrained")
    policies_fit_any_size = True
    own_players = ("search", "optimal")
    mistake_kinds = KINDS
    move_help = typed_moves.HELP

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        if kind == "optimal":
            return solver.OptimalPlayer(kind, GAME)
        budget = search.DEFAULT_BUDGET if budget is None else whole(budget, 1, search.MAX_BUDGET, "budget")
        return search.SearchPlayer(name, budget, guide.network if isinstance(guide, PolicyPlayer) else None)

    def fitting_policy(self, rules: TileRules) -> str:
        return tile_policy(GAME.pack(rules)[0], rules.players)

    def search_guide(self, rules: TileRules) -> str:
        return tile_policy(GAME.pack(rules)[0])

    def version_1_policies(self, rules: TileRules) -> dict[str, str]:
        return {
            "pretrained": plain_policy(rules.tile_set == "standard", rules.step_by_step, rules.players),
            "search": plain_policy(is_standard(GAME.pack(rules)[0]), rules.step_by_step),
        }

    def training_rules(self, rules: TileRules) -> TileRules:
        return rules.model_copy(update={"tile_set": "generated"}) if rules.tile_set == "generated-test" else rules

    def test_rules(self, rules: TileRules) -> TileRules:
        return rules.model_copy(update={"tile_set": "generated-test"}) if rules.tile_set == "generated" else rules

    def best_response(self, rules: TileRules, name: str, opponent: Player) -> Player:
        return solver.OptimalPlayer(name, GAME)  # which refuses all but a lone player

    def solve(self, rules: TileRules) -> Solution:
        return solver.solution_for(rules)

    def seconds_to_solve(self, rules: TileRules) -> float:
        (params,) = GAME.pack(rules)
        return solver.position_estimate(params) / _POSITIONS_A_SECOND if solver.is_small(params) else 0.0

    def position_count(self, rules: TileRules) -> int | None:
        (params,) = GAME.pack(rules)
        if rules.tile_set != "small" or not solver.is_small(params):
            return None  # programs expect a sampled result, with its ceiling, of a run on their own set
        return max(exact.reached_count(rules), solver.position_estimate(params))

    def exact_evaluator(
        self, rules: TileRules, opponents: Sequence[Player], between_batches: Callable[[], None] = lambda: None
    ) -> ExactEvaluator:
        return exact.Evaluator(rules)

    def value_table(self, rules: TileRules, player: Player, opponents: Sequence[Player]) -> ValueTable:
        return exact.value_table(rules, player)

    def analyse(self, rules: TileRules, players: Sequence[Player], request: AnalysisRequest) -> dict[str, Any]:
        return analysis.analyse(rules, players, request)

    def known_action_values(self, rules: TileRules, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        if rules.players > 1:
            raise NotExact(f"{GAME.name} has exact values for a lone player only, not for players={rules.players}")
        return functools.partial(_known_scores, solver.each_is_small(GAME.pack(rules)[0]))

    def may_be_known(self, observation: Array, rules: TileRules) -> bool:
        (params,), (state,) = unpack(GAME, observation)
        return solver.each_is_small(params) or params["rows"] * params["columns"] - state["round"] <= QUICK_ROUNDS

    def noticeable_loss(self, rules: TileRules) -> float:
        return 0.25

    def rules_words(self, position: Position, rules: TileRules | None = None) -> list[str]:
        return wording.rules_words(unpack(GAME, position.observation())[0][0])

    def table_words(self, position: Position) -> list[str]:
        return wording.table_words(position)

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        return wording.effects(position, actions)

    def read_move(self, position: Position, text: str) -> int:
        return typed_moves.read_move(position, text)

    def advise(self, position: Position, rules: TileRules) -> Advice:
        (params,), view, observation = GAME.pack(rules), position.view(), position.observation()
        if solver.is_small(params):
            return Advice(self.solve(rules).action_values(observation), "mean final score, exact", 1, 2)
        unit = "mean final score" if rules.series == 1 else "mean score after this game"
        own_points = ", ignoring the other players" if rules.players > 1 else ""
        solved = endgame_values(observation) if view["boards"][0].count(None) <= QUICK_ROUNDS else None
        if solved is not None:
            return Advice(solved, f"{unit}{own_points}, exact", 1, 2)
        values, noise = estimated_scores(observation, _network(tile_policy(params)))
        return Advice(values, f"{unit}{own_points}, estimated", 1, 2, noise)

    def results(self, position: Position) -> list[float]:
        return list(map(float, position.view()["scores"]))

    def standings_unit(self, rules: TileRules) -> str:
        whole_series = rules.series == 1 or solver.is_small(GAME.pack(rules)[0])
        return f"Mean score {'at the end' if whole_series else 'after the game in hand'}, with good play from here on"

    def interval_scene(
        self, before: Position, action: int, rules: TileRules, names: Sequence[str], seat: int
    ) -> Scene | None:
        return scene.finished_game(before, action, rules, names, seat)

    def scene(self, position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
        return scene.scene(position, rules, names, seat)

    def position_words(self, position: Position) -> str:
        return headline(position.view()).lower()

    def suite_tasks(self) -> Sequence[Task]:
        return TASKS

    def benchmarks(self) -> Benchmarks:
        return benchmark.BENCHMARKS


SUPPORT = TileSupport(GAME)
