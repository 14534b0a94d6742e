"""`play`: a game in the terminal or in a browser."""

import itertools
from typing import Any

import numpy as np

from dungeon_envs._api import (
    InputError,
    deal_seeds,
    find_game,
    flag,
    read_seed,
    whole,
)

from .._common import progress
from .._common.spelling import spelt
from .._contracts.registry import support_for
from .._evaluation.matches import as_list, read_with_players
from .._players.loading import Loading, find_player
from .live import LiveGame
from .server import check_port, listen, serve
from .sitting import Sitting
from .terminal import play_in_terminal


@progress.shown()
def play(
    game: str,
    against: Any = None,
    *,
    humans: int | None = None,
    seat: int = 0,
    seed: int | None = None,
    browser: bool = False,
    port: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> dict[str, Any]:
    """Play at the keyboard. `humans` people sit from `seat` on, and `against`, one player or a list, plays the rest.

    `browser` serves a page to play on instead. Returns the last position. End of input and Ctrl-C leave the game.
    """
    check_port(browser, port)
    found, seed = find_game(game), read_seed(np.random.SeedSequence().entropy if seed is None else seed)
    names = as_list(against)
    people = None if humans is None else whole(humans, 1, 100, "humans")
    checked = read_with_players(found, rules, (people or 1) + len(names), beside=play)
    people = people or (1 if names else checked.players)
    free_seats = checked.players - people
    if free_seats < len(names) or (free_seats > len(names) and (not names or isinstance(against, list | tuple))):
        raise InputError(
            f"players={checked.players} does not fit {people} at the keyboard and "
            f"{len(names) or 'no'} in {spelt('against')}. Change that, {spelt('humans')} or the rule players."
        )
    first = whole(seat, 0, checked.players - 1, "seat")
    opponents = [
        find_player(name, found, checked, Loading(seed, allow_code=flag(allow_code, "allow_code"))) for name in names
    ]
    lineup = [None] * people + (opponents if len(opponents) == free_seats else opponents * free_seats)
    seats = [lineup[(other - first) % checked.players] for other in range(checked.players)]
    games = itertools.count(1)

    def new_sitting() -> Sitting:
        return Sitting(support_for(found), checked, seats, int(deal_seeds(seed, next(games))[-1]))

    if browser:
        with listen(port) as listener:
            serve(live := LiveGame(new_sitting), listener)
        return live.sitting.position.view()
    sitting = new_sitting()
    try:
        play_in_terminal(sitting)
    except (EOFError, KeyboardInterrupt):
        print("\nYou left the game.")
    return sitting.position.view()
