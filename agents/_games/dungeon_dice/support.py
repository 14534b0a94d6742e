"""Dungeon Dice, as the agents see it."""

from collections.abc import Callable, Sequence
from typing import Any

from dungeon_envs import Player
from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._contracts.benchmarks import Benchmarks
from ..._contracts.dynamics import Dynamics
from ..._contracts.game_support import GameSupport
from ..._contracts.solving import AnalysisRequest, ExactEvaluator, Solution, SolverSupport
from ..._contracts.tasks import Task
from ..._contracts.training import TrainingSupport
from ..._contracts.value_tables import ValueTable
from . import (
    analysis,
    benchmark,
    chain,
    dynamics,
    exact,
    solution,
    solvers,
    value_table,
)
from .mistakes import KINDS
from .players import DicePlayers
from .playing import DicePlaying
from .questions import DiceQuestions
from .suite import TASKS
from .wording import DiceWords

_POSITIONS_A_SECOND = 3e6


class DiceSolving(SolverSupport[DiceRules]):
    mistake_kinds = KINDS

    def solve(self, rules: DiceRules) -> Solution:
        return solution.solve(rules)

    def seconds_to_solve(self, rules: DiceRules) -> float:
        positions = chain.position_count(rules)
        return positions / _POSITIONS_A_SECOND if positions <= chain.MAX_POSITIONS else 0.0

    def position_count(self, rules: DiceRules) -> int:
        return chain.position_count(rules)

    def exact_evaluator(
        self, rules: DiceRules, opponents: Sequence[Player], between_batches: Callable[[], None] = lambda: None
    ) -> ExactEvaluator:
        return exact.Evaluator(rules, opponents, between_batches)

    def analyse(self, rules: DiceRules, players: Sequence[Player], request: AnalysisRequest) -> dict[str, Any]:
        return analysis.analyse(rules, players, request)

    def value_table(self, rules: DiceRules, player: Player, opponents: Sequence[Player]) -> ValueTable:
        return value_table.value_table(rules, player, opponents)

    def dynamics(self, rules: DiceRules, opponents: Sequence[Player]) -> Dynamics:
        return dynamics.dynamics(rules, opponents)

    def best_action_values(self, rules: DiceRules, opponents: Sequence[Player]) -> Callable[[Array], Array]:
        return exact.Evaluator(rules, opponents).best_action_values()


class DiceTraining(TrainingSupport[DiceRules]):
    def suite_tasks(self) -> Sequence[Task]:
        return TASKS

    def compile_for_training(self) -> None:
        optimal = solvers.OptimalPlayer("optimal")
        exact.Evaluator(DiceRules(goal=1), [optimal]).results(optimal, diagnose=True)

    def benchmarks(self) -> Benchmarks:
        return benchmark.BENCHMARKS


SUPPORT = GameSupport(
    GAME,
    players=DicePlayers,
    solving=DiceSolving,
    words=DiceWords,
    questions=DiceQuestions,
    playing=DicePlaying,
    training=DiceTraining,
)
