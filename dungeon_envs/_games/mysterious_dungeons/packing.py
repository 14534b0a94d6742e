"""Between a tile set as users write it and the rows of bytes that the kernels read."""

import itertools

import numpy as np

from ..._jit.bits import GENERATOR
from ..._jit.compiling import Array, Record
from .generating import generate_packed
from .indexing import door_place, index_packed
from .state import (
    DOOR_SIZE,
    FIGURE_POINTS,
    IS_ENTRANCE,
    RIM_POINTS,
    ROOM,
    ROOM_POINTS,
    RULES,
    SIDE_NAMES,
    TILE_SIZE,
)
from .tile_sets import FIGURES, TREASURES, TileSet, points_of, standard_set, treasure_in


def door_places(rows: int, columns: int) -> list[tuple[int, int, str]]:
    """The row, column and side of each place in the outer wall."""
    places = (door_place(rows, columns, door) for door in range(2 * (rows + columns)))
    return [(*divmod(space, columns), SIDE_NAMES[side]) for space, side in places]


def pack_set(tile_set: TileSet, series: int = 1) -> Array:
    packed, board = np.zeros(1, RULES), tile_set.board
    packed["rows"], packed["columns"], packed["tiles"] = board.rows, board.columns, len(tile_set.tiles)
    packed["series"] = series
    places = door_places(board.rows, board.columns)
    doors = packed["door_rows"][0].reshape(-1, DOOR_SIZE)
    for entrance in board.entrance:
        doors[places.index((entrance.row, entrance.column, entrance.side)), IS_ENTRANCE] = 1
    for door in board.rim:
        doors[places.index((door.row, door.column, door.side)), RIM_POINTS] = points_of(door.items)
        packed["rim_treasure"] += treasure_in(door.items)
    rows = packed["tile_rows"][0].reshape(-1, TILE_SIZE)
    for number, tile in enumerate(tile_set.tiles):
        in_order = sorted(tile.rooms, key=lambda room: SIDE_NAMES.index(room.sides[0]))
        for room_number, room in enumerate(in_order, 1):
            packed["tile_treasure"][0, number] += treasure_in(room.items)
            for side in map(SIDE_NAMES.index, room.sides):
                rows[number, ROOM + side], rows[number, ROOM_POINTS + side] = room_number, points_of(room.items)
    index_packed(packed)
    return packed


def unpack_set(packed: Record) -> TileSet:
    """A set with the same shapes and points. The rows hold no names, so items are named in rotation."""
    treasures, figures = itertools.cycle(TREASURES), itertools.cycle(FIGURES)

    def items(points: int) -> list[str]:
        dark = max(-(-points // FIGURE_POINTS), 0)
        return [*itertools.islice(treasures, points - dark * FIGURE_POINTS), *itertools.islice(figures, dark)]

    rows, columns = int(packed["rows"]), int(packed["columns"])
    entrance, rim, tiles = [], [], []
    doors = packed["door_rows"].reshape(-1, DOOR_SIZE).tolist()
    for (row, column, side), door in zip(door_places(rows, columns), doors, strict=False):
        if door[IS_ENTRANCE]:
            entrance.append({"row": row, "column": column, "side": side})
        elif door[RIM_POINTS]:
            rim.append({"row": row, "column": column, "side": side, "items": items(door[RIM_POINTS])})
    for tile in packed["tile_rows"].reshape(-1, TILE_SIZE)[: packed["tiles"]].tolist():
        behind = tile[ROOM:ROOM_POINTS]
        rooms = [
            {
                "sides": [name for name, other in zip(SIDE_NAMES, behind, strict=True) if other == room],
                "items": items(tile[ROOM_POINTS + behind.index(room)]),
            }
            for room in sorted(set(behind) - {0})
        ]
        tiles.append({"rooms": rooms})
    name = f"generated-{packed['set_number']}" if packed["generated"] else "observed"
    board = {"rows": rows, "columns": columns, "entrance": entrance, "rim": rim}
    return TileSet.read({"name": name, "board": board, "tiles": tiles})


def generate_into(packed: Array, number: int) -> None:
    generate_packed(packed, np.zeros(1, GENERATOR), number)


def generated_set(number: int) -> TileSet:
    packed = pack_set(standard_set())
    packed["generated"] = True
    generate_into(packed, number)
    return unpack_set(packed[0])
