"""The games. Adding one takes a folder with a `game.GAME`, and a line here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._core.game import Game

ENV_IDS = {
    "mysterious-dungeons": "MysteriousDungeons-v0",
    "dungeon-dice": "DungeonDice-v0",
}


def find_game(name: str) -> "Game[Any]":
    """The game with this name or env id."""
    from .._input.checks import choose, plain

    by_id = {plain(env_id): game for game, env_id in ENV_IDS.items()}
    name = by_id.get(plain(str(name))) or choose(name, ENV_IDS, "game")
    game: Game[Any] = import_module(f"{__name__}.{name.replace('-', '_')}.game").GAME
    return game
