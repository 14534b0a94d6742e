"""`solve`: perfect play, where a game has a solver."""

from typing import Any

from dungeon_envs._api import find_game, mark_game_knowledge

from .._common import progress
from .._common.display import displayed
from .._contracts.game_support import Solution
from .._contracts.registry import support_for
from .display import solution_parts


@progress.shown()
def solve(game: str, **rules: Any) -> Solution:
    """The value of a game, and of each action in each of its positions."""
    mark_game_knowledge()
    found = find_game(game)
    return displayed(support_for(found).solve(found.read_rules(rules)), solution_parts)
