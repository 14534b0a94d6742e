"""Tiles that play alike. A search need follow only one of them."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS
from dungeon_envs._jit.compiling import Record


def kinds_of(params: Record) -> Array:
    """Return, for each tile, the first that has the same rooms and points."""
    faces = params["faces"][: params["tiles"] * ROTATIONS].reshape(params["tiles"], -1)
    shapes = [rotations.tobytes() for rotations in faces]
    return np.array([shapes.index(shape) for shape in shapes])
