"""How the text interface judges moves in Dungeon Dice, and chooses its questions."""

from collections.abc import Callable, Sequence

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, position_from
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._contracts.questions import QuestionSupport
from ..._contracts.solving import NO_LOSS
from . import exact, solution
from .mistakes import kind_numbers


def _without_names(afterstate: Position) -> str:
    """Describe where a move leads, without saying which tool is which."""
    view = afterstate.view()
    if view["over"]:
        return "escaped"
    *tools, guards = view["wall"]
    return str([view["cards"], afterstate.is_chance, sorted(tools), guards, view["at_stake"], view["challenged"]])


class DiceQuestions(QuestionSupport[DiceRules]):
    def known_action_values(self, rules: DiceRules, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        if opponents is None:
            return solution.solve(rules).action_values
        return exact.Evaluator(rules, opponents, lambda: None).best_action_values()

    def solved_action_values(self, observation: Array) -> Array:
        return solution.solution_for(GAME.observed_rules(observation)).action_values(observation)

    def final_result(self, position: Position, value: float) -> float:
        return value if position.players > 1 else position.returns()[0] + value

    def mistake_kinds(self, observation: Array, mistakes: Array, values: Array) -> Array:
        return kind_numbers(mistakes, np.argmax(values >= np.nanmax(values) - NO_LOSS, keepdims=True))

    def noticeable_loss(self, rules: DiceRules) -> float:
        return 0.01 if rules.players > 1 else 0.05  # a chance of winning, or turns

    def identity(self, observation: Array) -> str:
        """A decision is a choice among afterstates. A die that no move keeps is in none of them."""
        position = position_from(GAME, observation, 0)
        return str(sorted({_without_names(position.copy().play(action)) for action in position.legal_actions()}))
