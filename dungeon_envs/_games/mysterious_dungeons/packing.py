"""Between a tile set as users write it and the rows of bytes that the kernels read."""

import itertools
import math

import numpy as np

from ..._core.rng import GENERATOR
from ..._jit.compiling import Array, Record
from .generating import USUAL_SIDE, generate_packed
from .indexing import door_place, index_packed
from .state import (
    DOOR_SIZE,
    FIGURE_POINTS,
    IS_ENTRANCE,
    PARAMS,
    RIM_POINTS,
    ROOM,
    ROOM_POINTS,
    SIDE_NAMES,
    TILE_SIZE,
)
from .tile_sets import FIGURES, TREASURES, TileSet, points_of, treasure_in


def door_places(rows: int, columns: int) -> list[tuple[int, int, str]]:
    """The row, column and side of each place in the outer wall."""
    places = (door_place(rows, columns, door) for door in range(2 * (rows + columns)))
    return [(*divmod(space, columns), SIDE_NAMES[side]) for space, side in places]


def pack_set(tile_set: TileSet, series: int = 1) -> Array:
    all_params = np.zeros(1, PARAMS)
    board = tile_set.board
    all_params["rows"] = board.rows
    all_params["columns"] = board.columns
    all_params["tiles"] = len(tile_set.tiles)
    all_params["series"] = series
    places = door_places(board.rows, board.columns)
    doors = all_params["door_rows"][0].reshape(-1, DOOR_SIZE)
    for entrance in board.entrance:
        doors[places.index((entrance.row, entrance.column, entrance.side)), IS_ENTRANCE] = 1
    for door in board.rim:
        doors[places.index((door.row, door.column, door.side)), RIM_POINTS] = points_of(door.items)
        all_params["rim_treasure"] += treasure_in(door.items)
    rows = all_params["tile_rows"][0].reshape(-1, TILE_SIZE)
    for number, tile in enumerate(tile_set.tiles):
        in_order = sorted(tile.rooms, key=lambda room: SIDE_NAMES.index(room.sides[0]))
        for room_number, room in enumerate(in_order, 1):
            all_params["tile_treasure"][0, number] += treasure_in(room.items)
            for side in map(SIDE_NAMES.index, room.sides):
                rows[number, ROOM + side] = room_number
                rows[number, ROOM_POINTS + side] = points_of(room.items)
    index_packed(all_params)
    return all_params


def _name_of(params: Record) -> str:
    if not params["generated"]:
        return "observed"
    size = "" if params["rows"] == params["columns"] == USUAL_SIDE else f"{params['rows']}x{params['columns']}-"
    difficulty = "hard-" if params["hard"] else ""
    return f"generated-{size}{difficulty}{params['set_number']}"


def unpack_set(params: Record) -> TileSet:
    """A set with the same shapes and points. The rows hold no names, so items are named in rotation."""
    treasures = itertools.cycle(TREASURES)
    figures = itertools.cycle(FIGURES)

    def items(points: int) -> list[str]:
        dark = max(math.ceil(points / FIGURE_POINTS), 0)
        return [*itertools.islice(treasures, points - dark * FIGURE_POINTS), *itertools.islice(figures, dark)]

    rows = int(params["rows"])
    columns = int(params["columns"])
    entrance = []
    rim = []
    tiles = []
    doors = params["door_rows"].reshape(-1, DOOR_SIZE).tolist()
    for (row, column, side), door in zip(door_places(rows, columns), doors, strict=False):
        if door[IS_ENTRANCE]:
            entrance.append({"row": row, "column": column, "side": side})
        elif door[RIM_POINTS]:
            rim.append({"row": row, "column": column, "side": side, "items": items(door[RIM_POINTS])})
    for tile in params["tile_rows"].reshape(-1, TILE_SIZE)[: params["tiles"]].tolist():
        behind = tile[ROOM:ROOM_POINTS]
        rooms = [
            {
                "sides": [name for name, other in zip(SIDE_NAMES, behind, strict=True) if other == room],
                "items": items(tile[ROOM_POINTS + behind.index(room)]),
            }
            for room in sorted(set(behind) - {0})
        ]
        tiles.append({"rooms": rooms})
    board = {"rows": rows, "columns": columns, "entrance": entrance, "rim": rim}
    return TileSet.read({"name": _name_of(params), "board": board, "tiles": tiles})


def generate_into(all_params: Array, number: int) -> None:
    generate_packed(all_params, np.zeros(1, GENERATOR), number)
