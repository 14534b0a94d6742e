"""Typed moves, advice and scenes for a person who plays or studies Dungeon Dice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs import Position
from dungeon_envs._games.dungeon_dice import words
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._common.notes import LIMIT_MATTERS
from ..._contracts.playing import Advice, PlaySupport
from ..._contracts.scenes import Scene
from ..._players.pretrained import estimates, shipped
from . import news, scene, solution, typed_moves
from .players import POLICIES


class DicePlaying(PlaySupport[DiceRules]):
    move_help = typed_moves.HELP
    reviews_mistakes = True

    def read_move(self, position: Position, text: str) -> int:
        return typed_moves.read_move(position, text)

    def advise(self, position: Position, rules: DiceRules) -> Advice:
        try:
            solved = solution.solution_for(rules)
        except ValueError:  # a goal too large to solve
            policy = POLICIES[rules.players]
            trained = "alone" if rules.players == 1 else "against itself"
            unit = (
                f"no exact values here; in the order of the policy {policy}, trained {trained} under the default rules"
            )
            return Advice(estimates(shipped(GAME, policy), position), unit, sign=0)
        proviso = " with no limit on turns" if solution.chance_of_cut_off(rules) > LIMIT_MATTERS else ""
        values = solved.action_values(position.observation())
        if rules.players == 1:
            return Advice(values, f"turns still needed, exact{proviso}", sign=-1, proviso=proviso)
        others = "perfect play" if rules.players == 2 else "opponents who play the equilibrium"
        return Advice(values, f"chance of winning against {others}, exact{proviso}", sign=1, proviso=proviso)

    def standings(self, position: Position, rules: DiceRules, advice: Advice) -> list[float]:
        if rules.players == 1:
            return [position.view()["turns"] - 1 + advice.read(advice.best())]
        chances = solution.solution_for(rules).chances_after(position.observation(), advice.best())
        return list(np.roll(chances, position.to_move).tolist())

    def results(self, position: Position) -> list[float]:
        returns = position.returns()
        if position.players == 1:
            return [-returns[0]]
        return [float(result > 0) for result in returns]

    def standings_unit(self, rules: DiceRules) -> str:
        if rules.players == 1:
            return "Turns in all, with perfect play from here on (fewer is better)"
        play = "perfect play" if rules.players == 2 else "the equilibrium"
        return f"Chance of winning, with {play} from here on"

    def move_words(self, before: Position, action: int) -> str:
        return news.move_words(before, action)

    def chance_words(self, before: Position, outcome: Any, after: Position) -> str:
        return news.chance_words(before, outcome, after)

    def position_words(self, position: Position) -> str:
        view = position.view()
        return f"turn {view['turns']}: {words.position_words(view)}"

    def scene(self, position: Position, rules: DiceRules, names: Sequence[str], seat: int) -> Scene:
        return scene.scene(position, names)

    def passing_scene(self, before: Position, outcome: Any, after: Position, names: Sequence[str]) -> Scene | None:
        return scene.lost_turn(before, outcome, after, names) if news.turn_ended(before, after) else None
