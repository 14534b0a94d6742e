"""Generated tile sets: the standard set's size, with shapes, contents and rim drawn from a set number.

What a number generates is part of `MysteriousDungeons-v0` and never changes.
"""

import numpy as np

from ..._jit.bits import random_below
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


@inline
def between(generator: Record, low: int, high: int) -> int:
    return low + random_below(generator, high - low + 1)


@kernel
def stock_rooms(rules: Record, generator: Record, items: int, points: int) -> None:
    """Put items into rooms, one in each, but now and then a second treasure. Figures keep out of crossings."""
    while items:
        start = random_below(generator, rules.tiles) * TILE_SIZE
        room = between(generator, 1, 2)
        doors, held = 0, 0
        for side in range(SIDES):
            if rules.tile_rows[start + ROOM + side] == room:
                doors, held = doors + 1, rules.tile_rows[start + ROOM_POINTS + side]
        rarely = random_below(generator, 12) == 0
        fits = (held == 0 and (points > 0 or doors < SIDES or rarely)) or (held > 0 and points > 0 and rarely)
        if doors and fits:
            items -= 1
            for side in range(SIDES):
                if rules.tile_rows[start + ROOM + side] == room:
                    rules.tile_rows[start + ROOM_POINTS + side] += points
            rules.tile_treasure[start // TILE_SIZE] += points > 0


@kernel
def stock_rim(rules: Record, generator: Record, items: int, points: int) -> None:
    while items:
        start = random_below(generator, door_count(rules)) * DOOR_SIZE
        if not rules.door_rows[start + IS_ENTRANCE] and not rules.door_rows[start + RIM_POINTS]:
            rules.door_rows[start + RIM_POINTS] = points
            items -= 1


@kernel
def generate_set(rules: Record, generator: Record, number: int) -> None:
    """Replace the tile set in `rules`. The generator is left as it was found."""
    state, generator.state = generator.state, number
    rules.set_number = number
    for tile in range(rules.tiles):
        shape = random_below(generator, len(SHAPES))
        rules.tile_treasure[tile] = 0
        for side in range(SIDES):
            rules.tile_rows[tile * TILE_SIZE + ROOM + side] = SHAPES[shape, side]
            rules.tile_rows[tile * TILE_SIZE + ROOM_POINTS + side] = 0
    stock_rooms(rules, generator, between(generator, 5, 7), FIGURE_POINTS)
    stock_rooms(rules, generator, between(generator, 12, 16), TREASURE_POINTS)
    for index in range(door_count(rules) * DOOR_SIZE):
        rules.door_rows[index] = 0
    first = random_below(generator, door_count(rules))
    for door in (first, (first + between(generator, 1, 2)) % door_count(rules)):
        rules.door_rows[door * DOOR_SIZE + IS_ENTRANCE] = 1
    rules.rim_treasure = between(generator, 4, 6)
    stock_rim(rules, generator, rules.rim_treasure, TREASURE_POINTS)
    stock_rim(rules, generator, between(generator, 1, 3), FIGURE_POINTS)
    index_set(rules)
    generator.state = state


@entry
def generate_packed(rules: Array, generators: Array, number: int) -> None:
    generate_set(rules[0], generators[0], number)
