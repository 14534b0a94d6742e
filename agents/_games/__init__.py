"""One folder for each game. All other code reaches a game through `support_for`, and never by its name."""

import functools
import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typer import Typer

    from dungeon_envs._api import Game

    from .._contracts.game_support import GameSupport

# Where each game's `GameSupport` is. Nothing is imported until it is needed, so that `dungeon --help` is quick.
SUPPORT = {
    "dungeon-dice": f"{__name__}.dungeon_dice.support:SUPPORT",
    "mysterious-dungeons": f"{__name__}.mysterious_dungeons.support:SUPPORT",
}


@functools.cache
def support_for(game: "Game[Any]") -> "GameSupport[Any]":
    """A game that has no folder here gets the defaults."""
    from .._contracts.game_support import GameSupport

    return pkgutil.resolve_name(SUPPORT[game.name]) if game.name in SUPPORT else GameSupport(game)


def own_commands() -> dict[str, "Typer"]:
    """Groups of commands that belong to one game."""
    return {"tiles": pkgutil.resolve_name(f"{__name__}.mysterious_dungeons.commands:tiles")}
