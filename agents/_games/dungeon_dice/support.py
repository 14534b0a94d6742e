"""Dungeon Dice, as the agents see it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, InputError
from dungeon_envs._games.dungeon_dice import words
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._common.notes import LIMIT_MATTERS
from ..._common.spelling import spelt_command
from ..._contracts.benchmarks import Benchmarks
from ..._contracts.game_support import Advice, AnalysisRequest, ExactEvaluator, GameSupport, Solution
from ..._contracts.scenes import Scene
from ..._contracts.tasks import Task
from ..._contracts.value_tables import ValueTable
from ..._players.pretrained import estimates, shipped
from . import (
    analysis,
    benchmark,
    chain,
    encodings,
    exact,
    features,
    scene,
    solution,
    solvers,
    typed_moves,
    value_table,
    wording,
)
from .mistakes import KINDS
from .strategies import Strategy
from .suite import TASKS

_POSITIONS_A_SECOND = 3e6
_POLICIES = {1: "dice-solo", 2: "dice-self-play", 3: "dice-three-self-play", 4: "dice-four-self-play"}


def _turn_ended(before: Position, after: Position) -> bool:
    return after.is_over or bool(after.view()["turns"] != before.view()["turns"])


class DiceSupport(GameSupport[DiceRules]):
    moves = features.MOVES
    encodings = encodings.ENCODINGS
    policies = Path(__file__).with_name("pretrained")
    own_players = ("optimal", "equilibrium")
    solved_player = "equilibrium"
    mistake_kinds = KINDS
    move_help = typed_moves.HELP
    reviews_mistakes = True

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        return {"optimal": solvers.OptimalPlayer, "equilibrium": solvers.EquilibriumPlayer}[kind](kind)

    def best_response(self, rules: DiceRules, name: str, opponent: Player) -> Player:
        evaluator = exact.Evaluator(rules, [opponent], lambda: None)
        return solvers.StrategyPlayer(name, Strategy(evaluator.chain, evaluator.best_reply))

    def fitting_policy(self, rules: DiceRules) -> str:
        changed = rules.model_dump(exclude_defaults=True, exclude={"players", "max_turns"})
        if changed:
            settings = ", ".join(f"{key}={value}" for key, value in changed.items())
            raise InputError(
                f"no pretrained policy fits {GAME.name} with {settings}: "
                'they were trained on the default rules. Use "optimal" or "equilibrium", or train one with '
                f"{spelt_command('train')}."
            )
        return _POLICIES[rules.players]

    def version_1_policies(self, rules: DiceRules) -> dict[str, str]:
        return {"pretrained": (_POLICIES | {3: "dice-three", 4: "dice-four"})[rules.players]}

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

    def best_action_values(self, rules: DiceRules, opponents: Sequence[Player]) -> Callable[[Array], Array]:
        return exact.Evaluator(rules, opponents, lambda: None).best_action_values()

    def noticeable_loss(self, rules: DiceRules) -> float:
        return 0.01 if rules.players > 1 else 0.05  # a chance of winning, or turns

    def rules_words(self, position: Position, rules: DiceRules | None = None) -> list[str]:
        limit = [] if rules is None else [f"A game that nobody has won after {rules.max_turns:,} turns is cut off."]
        return wording.rules_words(wording.rules_of(position)) + limit

    def table_words(self, position: Position) -> list[str]:
        return wording.table_words(position)

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        return wording.effects(position, actions)

    def identity(self, observation: Array) -> str:
        fields = GAME.decode_any(observation)
        *tools, guards = zip(fields["wall"].tolist(), fields["roll"].tolist(), strict=True)
        return str([sorted(tools), guards, fields["at_stake"], fields["cards"].tolist(), fields["challenged"].tolist()])

    def read_move(self, position: Position, text: str) -> int:
        return typed_moves.read_move(position, text)

    def advise(self, position: Position, rules: DiceRules) -> Advice:
        try:
            solved = solution.solution_for(rules)
        except ValueError:  # a goal too large to solve
            policy = _POLICIES[rules.players]
            trained = "alone" if rules.players == 1 else "against itself"
            unit = (
                f"no exact values here; in the order of the policy {policy}, trained {trained} under the default rules"
            )
            return Advice(estimates(shipped(GAME, policy), position), unit, 0)
        kind = "exact with no limit on turns" if solution.chance_of_cut_off(rules) > LIMIT_MATTERS else "exact"
        values = solved.action_values(position.observation())
        if rules.players == 1:
            return Advice(values, f"turns still needed, {kind}", -1)
        others = "perfect play" if rules.players == 2 else "opponents who play the equilibrium"
        return Advice(values, f"chance of winning against {others}, {kind}", 1)

    def chance_words(self, before: Position, outcome: Any, after: Position) -> str:
        return GAME.chance_words(outcome) + (wording.why_lost(before, outcome) if _turn_ended(before, after) else "")

    def standings(self, position: Position, rules: DiceRules, advice: Advice) -> list[float]:
        if rules.players == 1:
            return [position.view()["turns"] - 1 + advice.read(advice.best())]
        chances = solution.solution_for(rules).chances_after(position.observation(), advice.best())
        return list(np.roll(chances, position.to_move).tolist())

    def results(self, position: Position) -> list[float]:
        returns = position.returns()
        if position.players == 1:
            return [-returns[0]]
        return [float(one > 0) if any(returns) else 1 / position.players for one in returns]

    def standings_unit(self, rules: DiceRules) -> str:
        if rules.players == 1:
            return "Turns in all, with perfect play from here on (fewer is better)"
        return f"Chance of winning, with {'perfect play' if rules.players == 2 else 'the equilibrium'} from here on"

    def scene(self, position: Position, rules: DiceRules, names: Sequence[str], seat: int) -> Scene:
        return scene.scene(position, names)

    def passing_scene(self, before: Position, outcome: Any, after: Position, names: Sequence[str]) -> Scene | None:
        return scene.lost_roll(before, outcome, names) if _turn_ended(before, after) else None

    def position_words(self, position: Position) -> str:
        view = position.view()
        return f"turn {view['turns']}: {words.position_words(view)}"

    def compile_for_training(self) -> None:
        optimal = solvers.OptimalPlayer("optimal")
        exact.Evaluator(DiceRules(goal=1), [optimal], lambda: None).results(optimal, diagnose=True)

    def suite_tasks(self) -> Sequence[Task]:
        return TASKS

    def benchmarks(self) -> Benchmarks:
        return benchmark.BENCHMARKS


SUPPORT = DiceSupport(GAME)
