"""Mysterious Dungeons and Dungeon Dice as Gymnasium and PettingZoo environments. Importing registers the ids."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import dungeon_dice_v0, mysterious_dungeons_v0

if TYPE_CHECKING:
    from ._core.players import Player
    from ._core.position import Position

__all__ = ["Player", "Position", "__version__", "dungeon_dice_v0", "mysterious_dungeons_v0"]
__version__ = "0.3.0"

_HOMES = {"Player": "._core.players", "Position": "._core.position"}  # imported on first use, since they need Numba


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
