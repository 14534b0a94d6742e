"""Mysterious Dungeons and Dungeon Dice as Gymnasium and PettingZoo environments. Importing registers the ids."""

import lazy_loader

from . import dungeon_dice_v0, mysterious_dungeons_v0  # noqa: F401 (they register the ids)

__version__ = "0.4.0"

# The names are in __init__.pyi. The classes are imported on first use, since they need Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["__version__"]
