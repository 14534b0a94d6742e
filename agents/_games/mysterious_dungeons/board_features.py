"""The numbers that describe one board. Their meaning is part of policy format 1."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.journey import (
    Sides,
    all_sides,
    both,
    either,
    empty_spaces,
    facing,
    gains_in,
    losses_in,
    rooms_behind,
    sides_of,
    spaces_of,
    still_reachable,
    travel,
    without,
)
from dungeon_envs._games.mysterious_dungeons.rules import legal_spaces
from dungeon_envs._games.mysterious_dungeons.scripted import count_sides
from dungeon_envs._games.mysterious_dungeons.state import (
    MAX_SPACES,
    SIDES,
)
from dungeon_envs._jit.bits import count_bits, without_lowest
from dungeon_envs._jit.compiling import Record, inline, kernel, record

from .surroundings import (
    CORRIDOR,
    FAR_SPACE,
    FIGURE,
    LAST_DOOR,
    LAST_DOOR_RICH,
    NEAR_SPACE,
    PLANES,
    REACHED,
    TREASURE,
    WALL,
    mark,
    write_tokens,
)

# Features. Those that come in threes are for a distance, or a number of doors, of 1, 2, and 3 or more.
TREASURE_BY_DISTANCE, FIGURES_BY_DISTANCE, SPACES_BY_DISTANCE, TREASURE_BY_DOORS, FIGURES_BY_DOORS = range(0, 15, 3)
SEALED_SPACES, OPEN_ENDS, GUARDED_TREASURE, RIM_TREASURE, RIM_FIGURES, SHARED_SIDES = range(15, 21)
NO_WAY_ON = 21
ONE_WAY_ON = 22
REGIONS = 23
REGION_BY_DOORS = 24
TREASURE_AT_RISK = 27
SPACES_AT_RISK = 28
LEGAL_SPACES, LEGAL_SEALED, LEGAL_FAR, BOARD_FEATURES = range(29, 33)

# A corridor is a stretch of rooms that is not reached yet, but has a door onto a *live* space.
# That is an empty space which can still be reached.
CORRIDOR_FOUND = record(
    ("spaces", np.int64),
    ("rooms", np.int64, (SIDES,)),
    ("doors", np.int64, (SIDES,)),
    ("gains", np.int64),
    ("losses", np.int64),
)
MOST_CORRIDORS = SIDES * MAX_SPACES
# What all the corridors of a board add to its description.
SURVEY = record(PLANES, ("features", np.float32, (BOARD_FEATURES,)))
# A placement changes few corridors, so they are found once for a position, and only those few are looked at again.
NOTES = record(
    ("blank", SURVEY),
    ("before", SURVEY),
    ("after", SURVEY),
    ("live", np.int64),
    ("count", np.int64),
    ("corridors", CORRIDOR_FOUND, (MOST_CORRIDORS + 1,)),
)


@inline
def first_of(sides: Sides) -> Sides:
    """Just one of some sides: the lowest space of the first direction that has any."""
    n, e, s, w = sides
    only = without(sides, (without_lowest(n), without_lowest(e), without_lowest(s), without_lowest(w)))
    return only[0], only[1] * (n == 0), only[2] * (n | e == 0), only[3] * (n | e | s == 0)


@kernel
def explore(params: Record, board: Record, doors: Sides, crossings: int) -> Sides:
    return travel(params, board, doors, crossings)


@kernel
def measure_distances(params: Record, board: Record, doors: Sides, reachable: Sides, out: Array) -> None:
    """Sort what is not reached by the empty spaces on the way to it."""
    empty = empty_spaces(params, board)
    known = sides_of(board.reached)
    crossed = 0
    for distance in range(3):
        further = reachable
        if distance < 2:
            doors = either(doors, facing(params, known))
            crossed |= spaces_of(doors) & empty
            further = travel(params, board, doors, crossed)
        new = without(further, known)
        known = either(known, further)
        out[TREASURE_BY_DISTANCE + distance] = gains_in(params, board, new) / 2
        out[FIGURES_BY_DISTANCE + distance] = losses_in(params, board, new) / -4
        out[SPACES_BY_DISTANCE + distance] = count_bits(spaces_of(new) & empty) / 4
        if not spaces_of(without(reachable, known)):
            break


@kernel
def count_in(survey: Record, corridor: Record, sign: int) -> None:
    """Add a corridor to a survey, or with the sign -1 take it out again."""
    doors = sides_of(corridor.doors)
    out = survey.features
    count = min(count_sides(doors), 3)
    points = corridor.gains + corridor.losses
    out[GUARDED_TREASURE] += sign * min(corridor.gains, -corridor.losses) / 2
    out[TREASURE_BY_DOORS + count - 1] += sign * max(points, 0) / 2
    out[FIGURES_BY_DOORS + count - 1] += sign * max(-points, 0) / 4
    if points < 0:
        beyond = FIGURE
    elif count > 1:
        beyond = TREASURE if points else CORRIDOR
    elif points == 0:
        beyond = WALL
    else:
        beyond = LAST_DOOR if points == 1 else LAST_DOOR_RICH
    mark(survey, doors, beyond)


@kernel
def find_corridors(params: Record, board: Record, live: int, among: Sides, notes: Record, keep: bool) -> None:
    """Add those that have a room `among` these to `notes.after`. With `keep`, they are also listed."""
    beside_live_spaces = both(facing(params, all_sides(live)), among)
    ends = without(both(beside_live_spaces, sides_of(board.opens)), sides_of(board.reached))
    while spaces_of(ends):
        rooms = explore(params, board, first_of(ends), 0)
        corridor = notes.corridors[notes.count]
        ends = without(ends, rooms)
        doors = both(facing(params, rooms), all_sides(live))
        for side in range(SIDES):
            corridor.rooms[side] = rooms[side]
            corridor.doors[side] = doors[side]
        corridor.spaces = spaces_of(doors)
        corridor.gains = gains_in(params, board, rooms)
        corridor.losses = losses_in(params, board, rooms)
        count_in(notes.after, corridor, 1)
        notes.count += keep


@kernel
def take_notes(params: Record, board: Record, notes: Record) -> None:
    """Find the corridors of a board, before any placement is tried on it."""
    notes.after = notes.blank
    notes.count = 0
    notes.live = spaces_of(still_reachable(params, board)) & empty_spaces(params, board)
    find_corridors(params, board, notes.live, all_sides(-1), notes, True)
    notes.before = notes.after


@kernel
def revise_corridors(params: Record, board: Record, live: int, notes: Record) -> None:
    """Bring `notes.after` up to date: a corridor changes only if a space at its doors is live no more."""
    notes.after = notes.before
    lost = notes.live & ~live
    changed = all_sides(lost)
    for index in range(notes.count):
        corridor = notes.corridors[index]
        if corridor.spaces & lost:
            count_in(notes.after, corridor, -1)
            changed = either(changed, sides_of(corridor.rooms))
    find_corridors(params, board, live, changed, notes, False)


@kernel
def measure_regions(params: Record, board: Record, doors: Sides, out: Array) -> Sides:
    """Look at each region beyond the journey's open ends, and return them all. One way in is easily cut off."""
    empty = empty_spaces(params, board)
    reached = sides_of(board.reached)
    regions = all_sides(0)
    while spaces_of(doors):
        region = rooms_behind(board, first_of(doors), empty)
        while True:
            further = either(region, without(rooms_behind(board, facing(params, region), empty), reached))
            if not spaces_of(without(further, region)):
                break
            region = further
        entries = spaces_of(both(region, doors))
        doors = without(doors, all_sides(entries))
        regions = either(regions, region)
        spaces = count_bits(spaces_of(region) & empty)
        ways = count_bits(entries)
        out[REGIONS] += 0.5
        out[REGION_BY_DOORS + min(ways, 3) - 1] += (spaces - ways) / 4
        if ways == 1:
            out[TREASURE_AT_RISK] += gains_in(params, board, region) / 2
            out[SPACES_AT_RISK] += spaces == 1
    return regions


@inline
def open_ends(params: Record, board: Record) -> Sides:
    """The sides of empty spaces that the journey has a door onto."""
    doors = either(sides_of(params.entrance), facing(params, sides_of(board.reached)))
    return both(doors, all_sides(empty_spaces(params, board)))


@kernel
def begin_description(params: Record, board: Record, out: Array) -> Sides:
    """The first quarter of the work. It returns all that is not reached yet but could be."""
    for index in range(BOARD_FEATURES):
        out[index] = 0
    return measure_regions(params, board, open_ends(params, board), out)


@kernel
def finish_description(
    params: Record, board: Record, reachable: Sides, notes: Record, out: Array, tokens: Array
) -> None:
    """Write the rest of the features, and a token for each empty space. `notes` may lack the board's last tile."""
    empty = empty_spaces(params, board)
    doors = open_ends(params, board)
    measure_distances(params, board, doors, reachable, out)
    near = spaces_of(doors)
    live = spaces_of(reachable) & empty
    rim_gains = both(sides_of(params.rim_gains), all_sides(live))
    rim_losses = both(sides_of(params.rim_losses), all_sides(live))
    revise_corridors(params, board, live, notes)
    survey = notes.after
    for index in range(BOARD_FEATURES):
        out[index] += survey.features[index]
    mark(survey, doors, REACHED)
    mark(survey, both(facing(params, all_sides(near)), all_sides(live)), NEAR_SPACE)
    mark(survey, both(facing(params, all_sides(live & ~near)), all_sides(live)), FAR_SPACE)
    mark(survey, rim_gains, LAST_DOOR)
    mark(survey, rim_losses, FIGURE)
    out[SEALED_SPACES] = count_bits(empty & ~live) / 2
    out[OPEN_ENDS] = count_sides(doors) / 4
    out[RIM_TREASURE] = count_sides(rim_gains) / 2
    out[RIM_FIGURES] = count_sides(rim_losses) / 2
    out[SHARED_SIDES] = count_sides(both(facing(params, all_sides(live)), all_sides(live))) / 16
    out[NO_WAY_ON] = near == 0
    out[ONE_WAY_ON] = count_bits(near) == 1
    if params.step_by_step:
        legal = legal_spaces(params, board)
        out[LEGAL_SPACES] = count_bits(legal) / 4
        out[LEGAL_SEALED] = count_bits(legal & ~live) / 2
        out[LEGAL_FAR] = count_bits(legal & live & ~near) / 2
    write_tokens(survey, empty, live, tokens)
