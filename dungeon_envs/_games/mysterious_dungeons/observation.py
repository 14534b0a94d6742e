"""What a Mysterious Dungeons player sees, and the way back to a position.

    | rules | doors | tiles | unseen | tile | round | games_done | seat | seat | ...
                                                                 /      \\
                                                        | score | face | face | ...

`state` describes the rows of a door, a tile and a face. They are bytes in the params, and floats here.
"""

from typing import NamedTuple

import numpy as np

from ..._core import contract
from ..._core.contract import CHANCE, DECIDING, FINISHED, seat_after
from ..._jit.bits import count_bits
from ..._jit.compiling import Array, Record, implements, inline, kernel
from ..._jit.simd import widening
from .indexing import door_count, index_set, look_alike, tile_points
from .journey import LANE, clear_board, lay, lowest_sides, score_journey, side_lanes, sides_of, spaces_of
from .state import (
    DOOR_SIZE,
    FACE_SIZE,
    FIGURE_POINTS,
    FILLED,
    MAX_ITEMS,
    MAX_SERIES,
    MAX_SPACES,
    NO_TILE,
    OPENS,
    PARAMS,
    RIM_POINTS,
    ROTATIONS,
    SIDES,
    TILE_SIZE,
)

ROWS, COLUMNS, TILES, PLAYERS, SERIES, STEP_BY_STEP = range(6)
RULES_SIZE = 6
BOARD_START = 1  # within a seat, after its score
# Counts are divided by powers of two, which keeps them small for a network and exact in a float.
COUNT_SCALE = 512
SCORE_SCALE = 16
LOWEST_POINTS = MAX_ITEMS * FIGURE_POINTS
SCORE_LIMIT = -LOWEST_POINTS * SIDES * MAX_SPACES * MAX_SERIES * 2


class Layout(NamedTuple):
    """Where each field starts. A seat has its score and then its board; the observer's comes first."""

    doors: int
    tiles: int
    unseen: int
    tile: int
    round: int
    games_done: int
    seats: int
    seat_size: int
    size: int


def layout(rows: int, columns: int, tiles: int, players: int) -> Layout:
    """Each field starts where the one before it ends."""
    doors = RULES_SIZE
    tile_rows = doors + 2 * (rows + columns) * DOOR_SIZE
    unseen = tile_rows + tiles * TILE_SIZE
    tile = unseen + tiles
    round_ = tile + FACE_SIZE
    games_done = round_ + 1
    seats = games_done + 1
    seat_size = BOARD_START + rows * columns * FACE_SIZE
    return Layout(doors, tile_rows, unseen, tile, round_, games_done, seats, seat_size, seats + players * seat_size)


_layout = inline(layout)

_CHUNK = 16  # bytes that one instruction turns into floats
_widen_chunk = widening(_CHUNK)
_widen_face = widening(FACE_SIZE)
# What each set of reached sides adds to a face. The empty set's row is all zeros.
_LIT = np.zeros((1 << SIDES, _CHUNK), np.int8)
_LIT[:, OPENS : OPENS + SIDES] = np.arange(1 << SIDES)[:, None] >> np.arange(SIDES) & 1


@inline
def copy_into(out: Array, at: int, source: Array, count: int) -> None:
    """May write up to a chunk too much: fields are written in order, and more than a chunk follows these."""
    for start in range(0, count, _CHUNK):
        _widen_chunk(out, at + start, source, start, _LIT[0])


@inline
def observe_board(params: Record, board: Record, out: Array, at: int) -> None:
    """Write each space's face, with 1 added to each doorway that is reached.

    `lanes` holds the reached sides of sixteen spaces, and each shift brings the next space's four to the bottom.
    """
    spaces = params.rows * params.columns
    for first in range(0, spaces, LANE):
        lanes = side_lanes(sides_of(board.reached), first)
        for space in range(first, min(first + LANE, spaces)):
            # Unsigned indices spare Numba its test for negative ones.
            face = params.faces[np.uint16(board.faces[np.uint64(space)])]
            if space < spaces - 1:  # a whole chunk is quicker, and the next face overwrites what is too much
                _widen_chunk(out, at + space * FACE_SIZE, face, 0, _LIT[lowest_sides(lanes)])
            else:
                _widen_face(out, at + space * FACE_SIZE, face, 0, _LIT[lowest_sides(lanes)])
            lanes >>= 1


@implements(contract.observe, PARAMS)
def observe(params: Record, state: Record, seat: int, out: Array) -> None:
    at = _layout(params.rows, params.columns, params.tiles, params.players)
    out[ROWS] = params.rows / COUNT_SCALE
    out[COLUMNS] = params.columns / COUNT_SCALE
    out[TILES] = params.tiles / COUNT_SCALE
    out[PLAYERS] = params.players / COUNT_SCALE
    out[SERIES] = params.series / COUNT_SCALE
    out[STEP_BY_STEP] = params.step_by_step
    copy_into(out, at.doors, params.door_rows, at.tiles - at.doors)
    copy_into(out, at.tiles, params.tile_rows, at.unseen - at.tiles)
    copy_into(out, at.unseen, state.unseen, params.tiles)
    copy_into(out, at.tile, params.faces[state.tile * ROTATIONS], FACE_SIZE)
    out[at.round] = state.round / (params.rows * params.columns)
    out[at.games_done] = state.games_done / params.series
    for steps in range(params.players):
        board = state.boards[seat_after(params, seat, steps)]
        start = at.seats + steps * at.seat_size
        out[start] = board.score / SCORE_SCALE
        observe_board(params, board, out, start + BOARD_START)


@implements(contract.hidden_moves, PARAMS)
def hidden_moves(params: Record, state: Record) -> int:
    moves = 0
    for seat in range(state.to_move):
        space, rotation = divmod(state.boards[seat].pending, ROTATIONS)
        moves = (moves * MAX_SPACES + space) * ROTATIONS + rotation % params.looks[state.tile]
    return moves


@inline
def update(rows: Array, source: Array) -> int:
    """Copy floats into bytes, and count the changes."""
    changes = 0
    for index in range(len(source)):
        changes += rows[index] != source[index]
    if changes:
        for index in range(len(source)):
            rows[index] = source[index] if LOWEST_POINTS <= source[index] <= MAX_ITEMS else 0
    return changes


@kernel
def restore_set(params: Record, observation: Array, at: Layout) -> None:
    """Neighbours in a batch mostly share their set, so it is indexed again only when it has changed."""
    changes = update(params.door_rows, observation[at.doors : at.tiles])
    changes += update(params.tile_rows, observation[at.tiles : at.unseen])
    if changes:
        index_set(params)
        params.rim_treasure = 0
        for door in range(door_count(params)):
            params.rim_treasure += max(params.door_rows[door * DOOR_SIZE + RIM_POINTS], 0)
        for tile in range(params.tiles):
            params.tile_treasure[tile] = tile_points(params, tile, 1)


@kernel
def claim_face(params: Record, state: Record, shown: Array, rotations: int) -> int:
    """The face that looks like `shown`, of a drawn tile that is not claimed yet, or -1."""
    wanted = params.faces[NO_TILE * ROTATIONS]  # borrows the row of zeros
    for index in range(FACE_SIZE):
        wanted[index] = shown[index] if LOWEST_POINTS <= shown[index] <= MAX_ITEMS else 0
    for side in range(SIDES):
        wanted[OPENS + side] = wanted[OPENS + side] > 0
    found = -1
    for tile in range(params.tiles):
        if found >= 0:
            break
        if state.unseen[tile] == 0:
            for rotation in range(min(rotations, params.looks[tile])):
                if look_alike(wanted, params.faces[tile * ROTATIONS + rotation]):
                    found = tile * ROTATIONS + rotation
                    state.unseen[tile] = CLAIMED
    for index in range(FACE_SIZE):
        wanted[index] = 0
    return found


CLAIMED = -1  # in state.unseen, while a board is matched to the drawn tiles


@kernel
def restore_board(params: Record, state: Record, board: Record, seen: Array) -> bool:
    clear_board(params, board, 0)
    for space in range(params.rows * params.columns):
        shown = seen[BOARD_START + space * FACE_SIZE :]
        if shown[FILLED]:
            face = claim_face(params, state, shown, ROTATIONS)
            if face < 0:
                return False
            lay(params, board, space, face)
    score_journey(params, board)
    if not abs(seen[0] * SCORE_SCALE) <= SCORE_LIMIT:
        return False
    board.score = seen[0] * SCORE_SCALE
    return True


@implements(contract.restore, PARAMS)
def restore(params: Record, state: Record, observation: Array) -> bool:
    """Tiles that look alike cannot be told apart, and a room's items only by their points."""
    at = _layout(params.rows, params.columns, params.tiles, params.players)
    restore_set(params, observation, at)
    if not spaces_of(sides_of(params.entrance)) or not 0 <= observation[at.games_done] <= 1:
        return False
    drawn = 0
    state.ceiling = params.rim_treasure
    for tile in range(params.tiles):
        state.unseen[tile] = observation[at.unseen + tile] != 0
        drawn += 1 - state.unseen[tile]
        state.ceiling += params.tile_treasure[tile] * (1 - state.unseen[tile])
    playing = observation[at.tile + FILLED] != 0
    face = claim_face(params, state, observation[at.tile :], 1) if playing else NO_TILE * ROTATIONS
    if face < 0:
        return False
    state.tile = face // ROTATIONS
    state.round = drawn - playing
    state.to_move = 0
    state.games_done = int(observation[at.games_done] * params.series + 0.5)
    if playing:
        state.status = DECIDING
    elif state.games_done < params.series:
        state.status = CHANCE
    else:
        state.status = FINISHED
    for seat in range(params.players):
        board = state.boards[seat]
        if not restore_board(params, state, board, observation[at.seats + seat * at.seat_size :]):
            return False
        if count_bits(board.filled) != state.round:
            return False
        for tile in range(params.tiles):
            if state.unseen[tile] == CLAIMED and tile != state.tile:
                state.unseen[tile] = 0
    if playing:
        state.unseen[state.tile] = 0
    if state.status == FINISHED:
        return bool(state.round == params.rows * params.columns)
    return bool(state.round < params.rows * params.columns and state.games_done < params.series)
