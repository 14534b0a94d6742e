from . import dungeon_dice_v0 as dungeon_dice_v0
from . import mysterious_dungeons_v0 as mysterious_dungeons_v0
from ._core.players import Player as Player
from ._core.position import Position as Position
from ._core.positions import Positions as Positions

__version__: str
