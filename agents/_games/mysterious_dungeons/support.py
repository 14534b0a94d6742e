"""Mysterious Dungeons, as the agents see it."""

from collections.abc import Callable, Sequence
from typing import Any

from dungeon_envs import Player
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._contracts.benchmarks import Benchmarks
from ..._contracts.dynamics import Dynamics
from ..._contracts.game_support import GameSupport
from ..._contracts.solving import AnalysisRequest, ExactEvaluator, Solution, SolverSupport
from ..._contracts.tasks import Task
from ..._contracts.training import TrainingSupport
from ..._contracts.value_tables import ValueTable
from . import analysis, benchmark, dynamics, exact, solver
from .mistakes import KINDS
from .players import TilePlayers
from .playing import TilePlaying
from .questions import TileQuestions
from .suite import TASKS
from .wording import TileWords

_POSITIONS_A_SECOND = 2e5


class TileSolving(SolverSupport[TileRules]):
    mistake_kinds = KINDS

    def solve(self, rules: TileRules) -> Solution:
        return solver.solution_for(rules)

    def seconds_to_solve(self, rules: TileRules) -> float:
        (params,) = GAME.pack(rules)
        return solver.position_estimate(params) / _POSITIONS_A_SECOND if solver.is_small(params) else 0.0

    def position_count(self, rules: TileRules) -> int | None:
        (params,) = GAME.pack(rules)
        if not solver.is_small(params):
            return None
        return max(exact.reached_count(rules), solver.position_estimate(params))

    def exact_evaluator(
        self, rules: TileRules, opponents: Sequence[Player], between_batches: Callable[[], None] = lambda: None
    ) -> ExactEvaluator:
        return exact.Evaluator(rules)

    def analyse(self, rules: TileRules, players: Sequence[Player], request: AnalysisRequest) -> dict[str, Any]:
        return analysis.analyse(rules, players, request)

    def value_table(self, rules: TileRules, player: Player, opponents: Sequence[Player]) -> ValueTable:
        return exact.value_table(rules, player)

    def dynamics(self, rules: TileRules, opponents: Sequence[Player]) -> Dynamics:
        return dynamics.dynamics(rules)


class TileTraining(TrainingSupport[TileRules]):
    def training_rules(self, rules: TileRules) -> TileRules:
        return rules.model_copy(update={"tile_set": "generated"}) if rules.tile_set == "generated-test" else rules

    def test_rules(self, rules: TileRules) -> TileRules:
        return rules.model_copy(update={"tile_set": "generated-test"}) if rules.tile_set == "generated" else rules

    def suite_tasks(self) -> Sequence[Task]:
        return TASKS

    def benchmarks(self) -> Benchmarks:
        return benchmark.BENCHMARKS


SUPPORT = GameSupport(
    GAME,
    players=TilePlayers,
    solving=TileSolving,
    words=TileWords,
    questions=TileQuestions,
    playing=TilePlaying,
    training=TileTraining,
)
