"""How the text interface judges moves in Dungeon Dice, and chooses its questions."""

from collections.abc import Callable, Sequence

from dungeon_envs import Player
from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._contracts.questions import QuestionSupport
from . import (
    exact,
    solution,
)


class DiceQuestions(QuestionSupport[DiceRules]):
    def known_action_values(self, rules: DiceRules, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        if opponents is None:
            return solution.solve(rules).action_values
        return exact.Evaluator(rules, opponents, lambda: None).best_action_values()

    def noticeable_loss(self, rules: DiceRules) -> float:
        return 0.01 if rules.players > 1 else 0.05  # a chance of winning, or turns

    def identity(self, observation: Array) -> str:
        fields = GAME.decode_any(observation)
        *tools, guards = zip(fields["wall"].tolist(), fields["roll"].tolist(), strict=True)
        return str([sorted(tools), guards, fields["at_stake"], fields["cards"].tolist(), fields["challenged"].tolist()])
