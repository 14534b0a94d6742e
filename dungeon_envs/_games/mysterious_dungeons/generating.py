"""Generated tile sets: shapes, contents and rim, drawn from a set number for a board of any size.

What a number generates is part of `MysteriousDungeons-v0` and never changes.
"""

import math

import numpy as np

from ..._core.rng import random_below
from ..._jit.compiling import Array, Record, entry, inline, kernel
from .indexing import door_count, index_set
from .state import (
    DOOR_SIZE,
    FIGURE_POINTS,
    IS_ENTRANCE,
    RIM_POINTS,
    ROOM,
    ROOM_POINTS,
    SIDES,
    TILE_SIZE,
    TREASURE_POINTS,
)

SET_NUMBER_BITS = 40
# The first set number of each range.
RANGES = {"generated": 0, "generated-test": 1 << SET_NUMBER_BITS}

SHORTEST_SIDE = 2
LONGEST_SIDE = 8
USUAL_SIDE = 4
# The fewest and the most items of a 4 by 4 set, for the normal and the hard difficulty. Other sizes are in proportion.
USUAL_TILES = 20
USUAL_DOORS = 16
FIGURES_ON_TILES = np.array([[5, 7], [9, 11]])
TREASURES_ON_TILES = np.array([[12, 16], [9, 11]])
FIGURES_ON_RIM = np.array([[1, 3], [3, 4]])
TREASURES_ON_RIM = np.array([[4, 6], [3, 4]])

# The room behind N, E, S and W, and how often the shape is drawn.
_SHAPES = {
    (1, 1, 1, 1): 5,  # crossing
    (1, 1, 1, 0): 11,  # junction
    (1, 0, 1, 0): 5,  # straight
    (1, 1, 0, 0): 7,  # corner
    (1, 0, 0, 0): 5,  # dead end
    (1, 1, 2, 2): 5,  # two corners
    (1, 2, 1, 2): 1,  # bridge
    (1, 1, 1, 2): 1,  # junction and dead end
}
SHAPES = np.repeat(np.array(list(_SHAPES), np.int8), list(_SHAPES.values()), axis=0)


def tile_count(rows: int, columns: int) -> int:
    return math.ceil(rows * columns * 5 / 4)


@inline
def between(generator: Record, low: int, high: int) -> int:
    return low + random_below(generator, high - low + 1)


@kernel
def item_count(generator: Record, usual_bounds: Array, places: int, usual_places: int) -> int:
    fewest = (usual_bounds[0] * places + usual_places // 2) // usual_places  # rounded to the nearest
    most = (usual_bounds[1] * places + usual_places // 2) // usual_places
    return between(generator, fewest, most)


@kernel
def stock_rooms(params: Record, generator: Record, items: int, points: int) -> None:
    """Put items into rooms, one in each, but now and then a second treasure. Figures keep out of crossings."""
    while items:
        start = random_below(generator, params.tiles) * TILE_SIZE
        room = between(generator, 1, 2)
        doors = 0
        held = 0
        for side in range(SIDES):
            if params.tile_rows[start + ROOM + side] == room:
                doors += 1
                held = params.tile_rows[start + ROOM_POINTS + side]
        rarely = random_below(generator, 12) == 0
        fits = (held == 0 and (points > 0 or doors < SIDES or rarely)) or (held > 0 and points > 0 and rarely)
        if doors and fits:
            items -= 1
            for side in range(SIDES):
                if params.tile_rows[start + ROOM + side] == room:
                    params.tile_rows[start + ROOM_POINTS + side] += points
            params.tile_treasure[start // TILE_SIZE] += points > 0


@kernel
def stock_rim(params: Record, generator: Record, items: int, points: int) -> None:
    while items:
        start = random_below(generator, door_count(params)) * DOOR_SIZE
        if not params.door_rows[start + IS_ENTRANCE] and not params.door_rows[start + RIM_POINTS]:
            params.door_rows[start + RIM_POINTS] = points
            items -= 1


@kernel
def generate_set(params: Record, generator: Record, number: int) -> None:
    """Replace the tile set in `params`. The generator is left as it was found."""
    as_found = generator.state
    generator.state = number
    params.set_number = number
    for tile in range(params.tiles):
        shape = random_below(generator, len(SHAPES))
        params.tile_treasure[tile] = 0
        for side in range(SIDES):
            params.tile_rows[tile * TILE_SIZE + ROOM + side] = SHAPES[shape, side]
            params.tile_rows[tile * TILE_SIZE + ROOM_POINTS + side] = 0
    level = 1 if params.hard else 0
    tiles = params.tiles
    doors = door_count(params)
    stock_rooms(params, generator, item_count(generator, FIGURES_ON_TILES[level], tiles, USUAL_TILES), FIGURE_POINTS)
    treasures = item_count(generator, TREASURES_ON_TILES[level], tiles, USUAL_TILES)
    stock_rooms(params, generator, treasures, TREASURE_POINTS)
    for index in range(doors * DOOR_SIZE):
        params.door_rows[index] = 0
    first = random_below(generator, doors)
    for door in (first, (first + between(generator, 1, 2)) % doors):
        params.door_rows[door * DOOR_SIZE + IS_ENTRANCE] = 1
    params.rim_treasure = item_count(generator, TREASURES_ON_RIM[level], doors, USUAL_DOORS)
    stock_rim(params, generator, params.rim_treasure, TREASURE_POINTS)
    stock_rim(params, generator, item_count(generator, FIGURES_ON_RIM[level], doors, USUAL_DOORS), FIGURE_POINTS)
    index_set(params)
    generator.state = as_found


@entry
def generate_packed(all_params: Array, generators: Array, number: int) -> None:
    generate_set(all_params[0], generators[0], number)
