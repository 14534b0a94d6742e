"""The games that are known. Registering one imports none of its kernels, so that starting stays quick."""

import functools
import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .game import Game


class Registered(NamedTuple):
    env_id: str
    location: str  # of its `Game`, as module:name


GAMES: dict[str, Registered] = {}

_load = functools.cache(pkgutil.resolve_name)


def find_game(name: str) -> "Game[Any]":
    """The game with this name or env id."""
    from .._input.checks import choose, normalised

    if not (isinstance(name, str) and name in GAMES):
        by_id = {normalised(entry.env_id): known for known, entry in GAMES.items()}
        name = by_id.get(normalised(str(name))) or choose(name, GAMES, "game")
    game: Game[Any] = _load(GAMES[name].location)
    return game


def read_env_id(written: object) -> str:
    from .._input.checks import choose

    return choose(written, [entry.env_id for entry in GAMES.values()], "env id")


def module_name(game_name: str) -> str:
    """A game's name as PettingZoo writes it."""
    return f"{game_name.replace('-', '_')}_v0"
