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


@progress.visible()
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
    """Works out a player's true value of each position and action, and the best response's.

    The values belong to the game with no limit on turns. They are in the units of a solution, such as a chance of
    winning. For the env's own reward, or to evaluate many policies, use `exact_model`.

    Args:
        game: The game's name.
        player: A player or its name. One that acts at random needs a method `probabilities`.
        against: One player for all the other seats, or a list with one for each. With none, the player is alone.
        sample: Whether a trained policy draws its actions, instead of taking the likeliest.
        budget: The placements that `search` may judge for one move.
        allow_code: Whether a policy file may import the code that it names.
        **rules: The game's rule options, such as `goal=4`.

    Returns:
        A table with the arrays `observations`, `masks`, `visits`, `values`, `action_values` and `best_action_values`,
        and the `best_response` as a player.

    Raises:
        ValueError: The game has no exact values under these rules, or the table would be too large.
    """
    mark_game_knowledge()
    found = find_game(game)
    checked = match_rules(found, rules, against, beside=exact_values)
    how = Loading(0, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    first, *opponents = contestants(found, checked, player, against, how)
    table = support_for(found).solving.value_table(checked, first, opponents)
    table.description = dict(heading(found, checked, player, against))
    return table
