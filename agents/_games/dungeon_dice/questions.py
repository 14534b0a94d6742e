"""How the text interface judges moves in Dungeon Dice, and chooses its questions."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, position_from
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.words import View

from ..._contracts.questions import QuestionSupport
from ..._contracts.solving import NO_LOSS
from . import exact, solution
from .mistakes import kind_numbers

# A few decisions, the challenges, carry much of the loss. Of the salts below 1,000, this one gives the test split of
# the usual rules the losses that are nearest to those of all questions: for `random`, `heuristic`, and the first and
# the last listed move.
_SPLIT_SALT = 311


def _afterstates(observation: Array) -> Iterator[tuple[View, bool]]:
    """Yield where each move leads, and whether chance is due there."""
    position = position_from(GAME, observation, 0)
    for action in position.legal_actions():
        after = position.copy().play(action)
        yield after.view(), after.is_chance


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
        """A decision is a choice among afterstates, whichever tool is which. A die that no move keeps is in none."""
        results = set()
        for view, is_chance in _afterstates(observation):
            *tools, guards = view["wall"]
            turn = [is_chance, sorted(tools), guards, view["at_stake"], view["challenged"]]
            results.add("escaped" if view["over"] else str([view["cards"], turn]))
        return str(sorted(results))

    def split_key(self, observation: Array) -> str:
        """Different walls can have the same values. So this holds only how many dice and cards a move puts at stake."""
        results = set()
        for view, is_chance in _afterstates(observation):
            useful_stake = min(view["at_stake"], view["goal"] - view["cards"][0])
            turn = [is_chance, sum(view["wall"]), useful_stake, view["challenged"]]
            results.add("escaped" if view["over"] else str([view["cards"], turn]))
        return f"{_SPLIT_SALT} {sorted(results)}"
