"""One board: laying a tile on it, and the journey through its corridors, for all spaces at once."""

from typing import TypeAlias

import numpy as np

from ..._jit.bits import lowest_bit, shift_down, without_lowest, wrapping_product
from ..._jit.compiling import Array, Record, inline, kernel
from .state import ES, EW, FIRST_SIDES, JOINS, NE, NO_FACE, NS, NW, OPENS, PAIRS, POINTS, SIDES, SW, E, N, S, W

Sides: TypeAlias = tuple[int, int, int, int]
PAIR_COUNT = len(PAIRS)
LANE = 16


@inline
def sides_of(sets: Array) -> Sides:
    return sets[N], sets[E], sets[S], sets[W]


@inline
def either(a: Sides, b: Sides) -> Sides:
    return a[N] | b[N], a[E] | b[E], a[S] | b[S], a[W] | b[W]


@inline
def both(a: Sides, b: Sides) -> Sides:
    return a[N] & b[N], a[E] & b[E], a[S] & b[S], a[W] & b[W]


@inline
def without(a: Sides, b: Sides) -> Sides:
    return a[N] & ~b[N], a[E] & ~b[E], a[S] & ~b[S], a[W] & ~b[W]


@inline
def all_sides(spaces: int) -> Sides:
    return spaces, spaces, spaces, spaces


@inline
def spaces_of(sides: Sides) -> int:
    return sides[N] | sides[E] | sides[S] | sides[W]


@inline
def side_lanes(sides: Sides, first: int) -> int:
    """The sides of sixteen spaces from `first` on, in one word. Within a lane, the space `first` is the lowest bit.

    bits  63 .. 48 | 47 .. 32 | 31 .. 16 | 15 .. 0
    side     W     |    S     |    E     |    N
    """
    lanes = 0
    for side in range(SIDES):
        lanes |= (sides[side] >> first & (1 << LANE) - 1) << LANE * side
    return lanes


@inline
def lowest_sides(lanes: int) -> int:
    """The lowest bit of each lane, as four bits with N lowest. One multiplication moves all four to the top."""
    return int(shift_down(wrapping_product(lanes & 0x0001_0001_0001_0001, 0x1000_2000_4000_8000), 60))


@inline
def facing(params: Record, sides: Sides) -> Sides:
    """The neighbours' sides that touch these."""
    return (
        (sides[S] & params.inner[S]) << params.columns,
        shift_down(sides[W] & params.inner[W], 1),
        shift_down(sides[N] & params.inner[N], params.columns),
        (sides[E] & params.inner[E]) << 1,
    )


@inline
def empty_spaces(params: Record, board: Record) -> int:
    return int(params.all_spaces & ~board.filled)


@inline
def rooms_behind(board: Record, doors: Sides, crossings: int) -> Sides:
    """All sides of the rooms that open onto `doors`. The spaces in `crossings` count as open all round."""
    n, e, s, w = doors
    opens, joins = board.opens, board.joins
    crossed = crossings & spaces_of(doors)
    return (
        crossed | n & opens[N] | e & joins[NE] | s & joins[NS] | w & joins[NW],
        crossed | e & opens[E] | n & joins[NE] | s & joins[ES] | w & joins[EW],
        crossed | s & opens[S] | n & joins[NS] | e & joins[ES] | w & joins[SW],
        crossed | w & opens[W] | n & joins[NW] | e & joins[EW] | s & joins[SW],
    )


@inline
def travel(params: Record, board: Record, doors: Sides, crossings: int) -> Sides:
    """All sides of the rooms that can be reached from `doors`."""
    reached = rooms_behind(board, doors, crossings)
    while True:
        further = either(reached, rooms_behind(board, facing(params, reached), crossings))
        if not spaces_of(without(further, reached)):
            return reached
        reached = further


@inline
def still_reachable(params: Record, board: Record) -> Sides:
    """What the journey would reach if every empty space were a crossing."""
    doors = either(sides_of(params.entrance), sides_of(board.reached))
    return travel(params, board, doors, empty_spaces(params, board))


@inline
def points_behind(params: Record, board: Record, rooms: Sides, rim: Sides) -> int:
    """The points of the rooms that start at the sides `rooms`, and on the rim beyond the sides `rim`."""
    points = 0
    if not spaces_of(either(rooms, rim)):
        return points
    for side in range(SIDES):
        spaces = rooms[side]
        while spaces:
            points += params.faces[np.uint16(board.faces[lowest_bit(spaces)]), POINTS + side]
            spaces = without_lowest(spaces)
        spaces = rim[side]
        while spaces:
            points += params.rim_points[side, lowest_bit(spaces)]
            spaces = without_lowest(spaces)
    return points


@kernel
def gains_in(params: Record, board: Record, sides: Sides) -> int:
    """The points to be won at these sides."""
    return points_behind(params, board, both(sides, sides_of(board.gains)), both(sides, sides_of(params.rim_gains)))


@kernel
def losses_in(params: Record, board: Record, sides: Sides) -> int:
    """The points to be lost at these sides, as a negative number."""
    return points_behind(params, board, both(sides, sides_of(board.losses)), both(sides, sides_of(params.rim_losses)))


@kernel
def hope_of(params: Record, board: Record) -> int:
    """The score, and the treasure that could still be added to it."""
    return int(board.score + gains_in(params, board, without(still_reachable(params, board), sides_of(board.reached))))


@inline
def lay(params: Record, board: Record, space: int, face: int) -> None:
    """Put a tile on an empty space, without travelling yet."""
    row = params.faces[face]
    board.faces[space] = face
    board.filled |= 1 << space
    for side in range(SIDES):
        points = row[POINTS + side] * (row[FIRST_SIDES] >> side & 1)
        board.opens[side] |= row[OPENS + side] << space
        board.gains[side] |= (points > 0) << space
        board.losses[side] |= (points < 0) << space
    for pair in range(PAIR_COUNT):
        board.joins[pair] |= row[JOINS + pair] << space


@kernel
def score_journey(params: Record, board: Record) -> None:
    """Extend the journey as far as the tiles allow, and score what is reached for the first time."""
    before = sides_of(board.reached)
    reached = travel(params, board, either(either(sides_of(params.entrance), before), facing(params, before)), 0)
    new = without(reached, before)
    rooms = both(new, either(sides_of(board.gains), sides_of(board.losses)))
    rim = both(new, either(sides_of(params.rim_gains), sides_of(params.rim_losses)))
    board.score += points_behind(params, board, rooms, rim)
    for side in range(SIDES):
        board.reached[side] = reached[side]


@kernel
def place(params: Record, board: Record, space: int, face: int) -> None:
    lay(params, board, space, face)
    score_journey(params, board)


@inline
def take_off(board: Record, spaces: int, reached: Sides, score: int) -> None:
    """Remove tiles, and put the journey back as it was."""
    board.filled &= ~spaces
    board.score = score
    for side in range(SIDES):
        board.opens[side] &= ~spaces
        board.gains[side] &= ~spaces
        board.losses[side] &= ~spaces
        board.reached[side] = reached[side]
    for pair in range(PAIR_COUNT):
        board.joins[pair] &= ~spaces


@inline
def take_back(board: Record, space: int, reached: Sides, score: int) -> None:
    """Undo `place`."""
    take_off(board, 1 << space, reached, score)
    board.faces[space] = NO_FACE


@kernel
def clear_board(params: Record, board: Record, score: int) -> None:
    take_off(board, -1, (0, 0, 0, 0), score)
    for space in range(params.rows * params.columns):
        board.faces[space] = NO_FACE
