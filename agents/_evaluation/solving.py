"""`solve`: perfect play, where a game has a solver."""

from typing import Any

from dungeon_envs._api import Game, Rules, find_game, mark_game_knowledge

from .._common import progress
from .._common.display import displayed
from .._common.notes import note
from .._common.spelling import as_option
from .._contracts.registry import support_for
from .._contracts.solving import Solution
from .display import solution_parts

_LONG_WAIT = 3  # seconds


def note_a_long_solve(game: Game[Any], rules: Rules) -> None:
    """For work that can do without exact values."""
    if (seconds := support_for(game).solving.seconds_to_solve(rules)) > _LONG_WAIT:
        note(
            f"the exact values take about {seconds:.0f} s or more. To leave them out, add {as_option('values', False)}."
        )


@progress.visible()
def solve(game: str, **rules: Any) -> Solution:
    """Finds perfect play of a game, or an equilibrium for three or four dice players.

    Args:
        game: The game's name.
        **rules: The game's rule options. The tile game needs a lone player and a small set, such as
            `tile_set="small"`.

    Returns:
        A solution, with the game's `value`, the `action_values` of any position, and a `strategy` in words.

    Raises:
        ValueError: The game is too large to solve under these rules, or has no solver for them.
    """
    mark_game_knowledge()
    found = find_game(game)
    return displayed(support_for(found).solving.solve(found.read_rules(rules)), solution_parts)
