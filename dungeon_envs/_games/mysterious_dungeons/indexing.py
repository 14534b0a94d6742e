"""Work out the tables that the kernels look things up in, from a tile set's rows."""

from ..._jit.compiling import Array, Record, entry, inline, kernel
from ..._jit.simd import eight_bytes
from .state import (
    DOOR_SIZE,
    FACE_SIZE,
    FIGURE_POINTS,
    FILLED,
    FIRST_SIDES,
    IS_ENTRANCE,
    JOINS,
    MAX_ITEMS,
    OPENS,
    PAIRS,
    POINTS,
    RIM_POINTS,
    ROOM,
    ROOM_POINTS,
    ROTATIONS,
    SIDES,
    TILE_SIZE,
    E,
    N,
    S,
    W,
)

WORST_TILE = SIDES * MAX_ITEMS * FIGURE_POINTS


@inline
def door_count(params: Record) -> int:
    return int(2 * (params.rows + params.columns))


def door_place(rows: int, columns: int, door: int) -> tuple[int, int]:
    """The space and side of a place in the outer wall. They are numbered clockwise from the north-west corner."""
    if door < columns:
        return door, N
    if door < columns + rows:
        return (door - columns + 1) * columns - 1, E
    if door < 2 * columns + rows:
        return rows * columns - 1 - (door - columns - rows), S
    return (2 * (columns + rows) - 1 - door) * columns, W


_door_place = inline(door_place)


@kernel
def index_doors(params: Record) -> int:
    """Returns the most points that the rim can cost."""
    spaces = params.rows * params.columns
    params.all_spaces = (1 << (spaces - 1) << 1) - 1  # in two steps, since a shift by 64 is undefined
    for side in range(SIDES):
        params.inner[side] = params.all_spaces
        params.entrance[side] = params.rim_gains[side] = params.rim_losses[side] = 0
    losses = 0
    for door in range(door_count(params)):
        space, side = _door_place(params.rows, params.columns, door)
        points = params.door_rows[door * DOOR_SIZE + RIM_POINTS]
        params.inner[side] &= ~(1 << space)
        params.entrance[side] |= (params.door_rows[door * DOOR_SIZE + IS_ENTRANCE] != 0) << space
        params.rim_gains[side] |= (points > 0) << space
        params.rim_losses[side] |= (points < 0) << space
        params.rim_points[side, space] = points
        losses += min(points, 0)
    return losses


@inline
def look_alike(a: Array, b: Array) -> bool:
    """Two words, which overlap, cover all that shows of a face."""
    return bool(
        (eight_bytes(a, 0) == eight_bytes(b, 0)) & (eight_bytes(a, FACE_SIZE - 8) == eight_bytes(b, FACE_SIZE - 8))
    )


@kernel
def index_tile(params: Record, tile: int) -> None:
    start = tile * TILE_SIZE
    params.looks[tile] = ROTATIONS
    for rotation in range(ROTATIONS):
        face = params.faces[tile * ROTATIONS + rotation]
        face[FILLED] = 1
        face[FIRST_SIDES] = 0
        for side in range(SIDES):
            before = (side - rotation) & 3
            face[OPENS + side] = params.tile_rows[start + ROOM + before] != 0
            face[POINTS + side] = params.tile_rows[start + ROOM_POINTS + before] * face[OPENS + side]
            face[FIRST_SIDES] |= face[OPENS + side] << side
        for pair, (first, second) in enumerate(PAIRS):
            room = params.tile_rows[start + ROOM + ((first - rotation) & 3)]
            face[JOINS + pair] = room != 0 and room == params.tile_rows[start + ROOM + ((second - rotation) & 3)]
            face[FIRST_SIDES] &= ~(face[JOINS + pair] << second)
        if 0 < rotation < params.looks[tile] and look_alike(face, params.faces[tile * ROTATIONS]):
            params.looks[tile] = rotation


@kernel
def tile_points(params: Record, tile: int, sign: int) -> int:
    """The sum of a tile's rooms that add points (sign 1), or of those that cost points (sign -1)."""
    face = params.faces[tile * ROTATIONS]
    total = 0
    for side in range(SIDES):
        if face[FIRST_SIDES] >> side & 1 and face[POINTS + side] * sign > 0:
            total += face[POINTS + side]
    return total


@kernel
def index_set(params: Record) -> None:
    """Fill in all that follows from `door_rows` and `tile_rows`."""
    worst = index_doors(params)
    for tile in range(params.tiles):
        index_tile(params, tile)
    # The worst deal has the tiles that can cost most: take them level by level, from the lowest.
    wanted = params.rows * params.columns
    level = WORST_TILE - 1
    while wanted > 0 and level < 0:
        floor = level
        level = 0
        count = 0
        for tile in range(params.tiles):
            loss = tile_points(params, tile, -1)
            if floor < loss < level:
                level = loss
                count = 0
            count += loss == level
        worst += level * min(count, wanted)
        wanted -= count
    params.worst_tally = worst * params.series


@entry
def index_packed(all_params: Array) -> None:
    index_set(all_params[0])
