"""`analyse`: the decisions that cost a player most."""

from typing import Any

from dungeon_envs._api import InputError, find_game, flag, read_seed, whole

from .._common import progress
from .._common.display import displayed
from .._common.notes import each_note_once
from .._common.reports import Report
from .._common.spelling import spelt
from .._contracts.registry import support_for
from .._contracts.solving import AnalysisRequest
from .._players.loading import Loading
from .display import analysis_parts
from .evaluating import contestants, heading
from .matches import MAX_EPISODES, match_rules


@progress.shown()
@each_note_once()
def analyse(
    game: str,
    player: Any,
    against: Any = None,
    *,
    top: int = 10,
    games: int | None = None,
    episodes: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """What each kind of mistake costs in an average game, and the `top` mistakes, each with its `loss` and `cost`.

    A game with exact values is analysed whole, unless `games` asks for only the decisions that are met in so many.
    In one that is too large, the last `rounds` of some `games` are. There, `episodes` is another name for `games`.
    """
    found = find_game(game)
    seed = read_seed(seed)
    top = whole(top, 1, 10_000, "top")
    checked = match_rules(found, rules, against, beside=analyse)
    if None not in (games, episodes):
        raise InputError(f"{spelt('games')} and {spelt('episodes')} are both given. Keep the first.")
    games = None if games is None else whole(games, 1, MAX_EPISODES, "games")
    players = contestants(
        found, checked, player, against, Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    )
    findings = support_for(found).solving.analyse(checked, players, AnalysisRequest(top, seed, games, episodes, rounds))
    return displayed(Report(heading(found, checked, player, against) | findings), analysis_parts)
