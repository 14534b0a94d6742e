"""The records and numbering of Mysterious Dungeons.

A set of spaces is an int64 with bit `row * columns + column` for each member. A set of sides is four of those,
one for each of N, E, S and W. On a board of three columns:

     0  1  2      The space to the east is one bit up, and the space to the south is `columns` bits up.
     3  4  5      So one shift moves a whole set to its neighbours, once the spaces at that edge are masked off.
"""

import numpy as np

from ..._core.contract import MAX_PLAYERS, PARAMS_FIELDS, STATE_FIELDS
from ..._jit.compiling import record

SIDE_NAMES = "NESW"
N, E, S, W = range(4)
SIDES = ROTATIONS = 4
# The pairs of sides that one room can join.
NE, NS, NW, ES, EW, SW = range(6)
PAIRS = ((N, E), (N, S), (N, W), (E, S), (E, W), (S, W))

TREASURE_POINTS = 1
FIGURE_POINTS = -2

MAX_SPACES = 64
MAX_LENGTH = 32
MAX_DOORS = 2 * (MAX_LENGTH + MAX_SPACES // MAX_LENGTH)
MAX_TILES = 128
MAX_ITEMS = 50  # in one room, so that its points fit a byte
MAX_SERIES = 500

# A face is a tile in one rotation, numbered tile * 4 + rotation, and is described by a row of bytes:
#   FILLED | OPENS, for each side | JOINS, for each pair | POINTS of the room behind each side | FIRST_SIDES
# FIRST_SIDES is the set that has each room's first side, which is where its points are counted.
FILLED = 0
OPENS = 1
JOINS = 5
POINTS = 11
FIRST_SIDES = 15
FACE_SIZE = 15  # what an observation shows of a face
NO_FACE = MAX_TILES * ROTATIONS  # a row of zeros
NO_TILE = MAX_TILES

# A tile before rotation is a row of bytes too: the ROOM behind each side (from 1; 0 is a wall), then its points.
ROOM = 0
ROOM_POINTS = 4
TILE_SIZE = 8
# So is each place in the outer wall, clockwise from the north-west corner.
IS_ENTRANCE = 0
RIM_POINTS = 1
DOOR_SIZE = 2

PARAMS = record(
    *PARAMS_FIELDS,
    ("rows", np.int64),
    ("columns", np.int64),
    ("tiles", np.int64),
    ("series", np.int64),
    ("step_by_step", np.bool_),
    ("generated", np.bool_),
    ("hard", np.bool_),  # a generated set's difficulty
    ("set_numbers_from", np.int64),  # where a generated set's range of numbers starts
    ("set_number", np.int64),
    # The tile set. The fields below it are worked out from it by `index_set`.
    ("door_rows", np.int8, (MAX_DOORS * DOOR_SIZE,)),
    ("tile_rows", np.int8, (MAX_TILES * TILE_SIZE,)),
    ("tile_treasure", np.int16, (MAX_TILES,)),
    ("rim_treasure", np.int64),
    ("all_spaces", np.int64),
    ("inner", np.int64, (SIDES,)),  # spaces that have a neighbour on each side
    ("entrance", np.int64, (SIDES,)),
    ("rim_gains", np.int64, (SIDES,)),
    ("rim_losses", np.int64, (SIDES,)),
    ("rim_points", np.int8, (SIDES, MAX_SPACES)),
    ("looks", np.int8, (MAX_TILES,)),  # how many rotations of each tile look different; they come first
    ("faces", np.int8, (NO_FACE + 1, FACE_SIZE + 1)),
)
BOARD = record(
    ("filled", np.int64),
    ("opens", np.int64, (SIDES,)),
    ("joins", np.int64, (len(PAIRS),)),
    ("gains", np.int64, (SIDES,)),  # first sides of rooms that add points
    ("losses", np.int64, (SIDES,)),  # and of those that cost points
    ("reached", np.int64, (SIDES,)),
    ("score", np.int32),  # with the earlier games of a series
    ("pending", np.int32),  # this round's action, which is hidden until the round ends
    ("faces", np.int16, (MAX_SPACES,)),
)
STATE = record(
    *STATE_FIELDS,
    ("tile", np.int16),  # the one to place
    ("round", np.int16),  # rounds finished in this game
    ("games_done", np.int16),
    ("ceiling", np.int32),  # the treasure on the rims and tiles of this episode so far
    ("unseen", np.int8, (MAX_TILES,)),  # the pile has no order: each tile is drawn when it is due
    ("boards", BOARD, (MAX_PLAYERS,)),
)
