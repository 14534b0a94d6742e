"""`exact_values`: a player's true value of every position and action."""

from typing import Any

from dungeon_envs._api import find_game, flag, mark_game_knowledge

from .._common import progress
from .._common.notes import each_note_once
from .._contracts.registry import support_for
from .._contracts.value_tables import ValueTable
from .._players.loading import Loading
from .evaluating import contestants, heading
from .matches import match_rules


@progress.shown()
@each_note_once()
def exact_values(
    game: str,
    player: Any,
    against: Any = None,
    *,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> ValueTable:
    """Every position with its visits, its values under this player, and its values under the best response.

    The arguments are those of `evaluate`. The values are for the game with no limit on turns.
    """
    mark_game_knowledge()
    found = find_game(game)
    checked = match_rules(found, rules, against, beside=exact_values)
    how = Loading(0, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    first, *opponents = contestants(found, checked, player, against, how)
    table = support_for(found).solving.value_table(checked, first, opponents)
    table.description = dict(heading(found, checked, player, against))
    return table
