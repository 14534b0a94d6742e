"""`analyse`: the decisions that cost a player most."""

from typing import Any

from dungeon_envs._api import find_game, flag, read_seed, whole

from .._common import progress
from .._common.display import displayed
from .._common.notes import each_note_once
from .._common.reports import Report
from .._contracts.registry import support_for
from .._contracts.solving import AnalysisRequest
from .._players.loading import Loading
from .._players.names import as_spec
from .display import analysis_parts
from .evaluating import contestants, heading
from .matches import MAX_EPISODES, match_rules


@progress.visible()
@each_note_once()
def analyse(
    game: str,
    player: Any,
    against: Any = None,
    *,
    top: int = 10,
    games: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Find out which mistakes a player makes, and what each kind costs it in an average game.

    A game with exact values is analysed whole, with no sampling. On a large or generated tile set, some games are
    played, and their last rounds are judged.

    Args:
        game: "dungeon-dice" or "mysterious-dungeons".
        player: A player object or a name.
        against: One player for all the other seats, or a list with one for each. With none, the player is alone.
        top: How many of the costliest mistakes to list.
        games: Judge only the decisions that the player meets in so many games. This suits a slow player. Where games
            must be sampled, the default is 30.
        rounds: How many last rounds to judge on a large tile set. The default is 5.
        seed: The seed of those games.
        sample: Whether a trained policy draws its actions, instead of taking the likeliest.
        budget: The placements that `search` may judge for one move.
        allow_code: Whether to run the code that a player's run folder names.
        **rules: The game's rule options.

    Returns:
        A report with the fields of `evaluate`'s, and these:

        - `total_cost`: the player's regret, in `unit`. A sampled one has a 95% `total_cost_interval`.
        - `kinds`: each `kind` of mistake with its `cost`. These add up to the total.
        - `mistakes`: each with its `position`, the move that was `played`, a `best` one, its `kind`, its `loss`, its
          `times_a_game`, and its `cost`. In a whole analysis, dice positions that differ only in which tool is which
          are listed as one.

    Raises:
        ValueError: The game has no exact values under these rules, or a player does not fit them.
    """
    found = find_game(game)
    checked = match_rules(found, rules, against, beside=analyse)
    request = AnalysisRequest(
        top=whole(top, 1, 10_000, "top"),
        seed=read_seed(seed),
        games=None if games is None else whole(games, 1, MAX_EPISODES, "games"),
        rounds=rounds,
    )
    player, against = as_spec([player, against])
    how = Loading(request.seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    players = contestants(found, checked, player, against, how)
    findings = support_for(found).solving.analyse(checked, players, request)
    return displayed(Report(heading(found, checked, player, against) | findings), analysis_parts)
