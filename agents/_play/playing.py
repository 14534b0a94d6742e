"""`play`: a game in the terminal or in a browser."""

import itertools
from typing import Any

import numpy as np

from dungeon_envs._api import (
    InputError,
    deal_seeds,
    find_game,
    flag,
    is_list,
    read_seed,
    whole,
)

from .._common import progress
from .._common.spelling import as_option
from .._contracts.registry import support_for
from .._evaluation.matches import as_list, read_with_players
from .._players.loading import Loading, find_player
from .live import LiveGame
from .server import check_port, listen, serve
from .sitting import Sitting
from .terminal import play_in_terminal


@progress.visible()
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
    """Play a game yourself, in the terminal or in a browser.

    In the terminal, `quit`, Ctrl-C and the end of input leave the game. With `browser`, Ctrl-C stops the server.

    Args:
        game: The game's name, such as `"dungeon-dice"`.
        against: The computer players, as names or objects: one for all the other seats, or a list with one for each.
        humans: How many people take turns at this screen. By default there is one, or one for each seat if `against`
            is not given.
        seat: The first person's seat. Any other people take the seats after it.
        seed: Fixes the tiles, the dice and the players' random choices. By default each call has new ones.
        browser: Serve a page to play on, and print its address. This needs the extra `[web]`.
        port: The page's port on 127.0.0.1. By default the system chooses a free one.
        allow_code: Run the code that a player's run folder names.
        **rules: The game's rule options, such as `players=3`.

    Returns:
        The last position, as `Position.view` gives it.

    Raises:
        ValueError: A name or a rule is unknown, the people and players do not fit the seats, or the port is taken.
    """
    check_port(browser, port)
    found = find_game(game)
    seed = read_seed(np.random.SeedSequence().entropy if seed is None else seed)
    names = as_list(against)
    people = 1 if humans is None else whole(humans, 1, 100, "humans")
    checked = read_with_players(found, rules, people + len(names), beside=play)
    if humans is None and not names:
        people = checked.players
    free_seats = checked.players - people
    one_fills_all = len(names) == 1 and not is_list(against) and free_seats > 0
    if len(names) != free_seats and not one_fills_all:
        raise InputError(
            f"players={checked.players} does not fit {people} at the keyboard and "
            f"{len(names) or 'no'} in {as_option('against')}. Change that, {as_option('humans')} or the rule players."
        )
    first = whole(seat, 0, checked.players - 1, "seat")
    opponents = [
        find_player(name, found, checked, Loading(seed, allow_code=flag(allow_code, "allow_code"))) for name in names
    ]
    if one_fills_all:
        opponents *= free_seats
    lineup = [None] * people + opponents
    seats = [lineup[(other - first) % checked.players] for other in range(checked.players)]
    games = itertools.count(1)

    def new_sitting() -> Sitting:
        return Sitting(support_for(found), checked, seats, int(deal_seeds(seed, next(games))[-1]))

    if browser:
        with listen(port) as listener:
            live = LiveGame(new_sitting)
            serve(live, listener)
        return live.sitting.position.view()
    sitting = new_sitting()
    try:
        play_in_terminal(sitting)
    except (EOFError, KeyboardInterrupt):
        print("\nYou left the game.")
    return sitting.position.view()
