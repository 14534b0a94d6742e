"""The rule options of Dungeon Dice."""

from typing import Annotated

from ..._core.game import Rules
from ..._input.checks import FLAG, one_of, whole_from
from .state import MAX_GOAL, MAX_SEATS, MAX_TURNS


class DiceRules(Rules):
    players: Annotated[int, whole_from(1, MAX_SEATS)] = 2
    goal: Annotated[int, whole_from(1, MAX_GOAL)] = 8
    challenge_cards: Annotated[int, whole_from(0, MAX_GOAL)] = 3
    keeps: Annotated[str, one_of("choice", "choose", "forced")] = "choose"
    guards: Annotated[str, one_of("choice", "matching", "every")] = "matching"
    hot_dice: Annotated[bool, FLAG] = False
    max_turns: Annotated[int, whole_from(1, MAX_TURNS)] = 1000
