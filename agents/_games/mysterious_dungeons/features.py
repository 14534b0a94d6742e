"""A placement in Mysterious Dungeons, described by the board that it leaves.

The meaning of each input is part of policy format 1: stored weights depend on it.
"""

import numpy as np

from dungeon_envs._api import Array, Record, count_bits, entry, inline, kernel, lowest_bit, without_lowest
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.indexing import tile_points
from dungeon_envs._games.mysterious_dungeons.journey import (
    Sides,
    all_sides,
    both,
    either,
    empty_spaces,
    facing,
    gains_in,
    hope_of,
    losses_in,
    place,
    rooms_behind,
    sides_of,
    spaces_of,
    take_back,
    travel,
    without,
)
from dungeon_envs._games.mysterious_dungeons.observation import restore
from dungeon_envs._games.mysterious_dungeons.rules import legal_spaces
from dungeon_envs._games.mysterious_dungeons.scripted import count_sides
from dungeon_envs._games.mysterious_dungeons.state import (
    EW,
    FIRST_SIDES,
    JOINS,
    MAX_SPACES,
    NO_TILE,
    NS,
    OPENS,
    ROTATIONS,
    SIDES,
)

from ..._network.moves import MoveFeatures, Moves, Sizes, room_for_moves, trimmed

# What lies beyond one side of an empty space. "Near" spaces are those that the journey has a door onto.
WALL, REACHED, NEAR_SPACE, FAR_SPACE, LAST_DOOR, LAST_DOOR_RICH, TREASURE, FIGURE, CORRIDOR = range(9)
BEYOND = 9


def _pattern_tokens() -> Array:
    """A token for each way to surround a space; turned and mirrored patterns share one."""
    sides = np.indices((BEYOND,) * SIDES).reshape(SIDES, -1)[::-1]
    weights = BEYOND ** np.arange(SIDES)
    images = [weights @ np.roll(order, turns, axis=0) for order in (sides, sides[::-1]) for turns in range(SIDES)]
    return np.asarray(np.unique(np.min(images, axis=0), return_inverse=True)[1] + 1, np.int32)


PATTERN_TOKENS = _pattern_tokens()
SEALED_TOKEN = 1  # a space that cannot be reached is as good as one with four walls
PLACE_VALUES = (1, BEYOND, BEYOND**2, BEYOND**3)
TOKENS = int(PATTERN_TOKENS.max()) + 1

# Features. Those that come in threes are for a distance, or a number of doors, of 1, 2, and 3 or more.
TREASURE_BY_DISTANCE, FIGURES_BY_DISTANCE, SPACES_BY_DISTANCE, TREASURE_BY_DOORS, FIGURES_BY_DOORS = range(0, 15, 3)
SEALED_SPACES, OPEN_ENDS, GUARDED_TREASURE, RIM_TREASURE, RIM_FIGURES, SHARED_SIDES = range(15, 21)
NO_WAY_ON, ONE_WAY_ON, REGIONS, REGION_BY_DOORS, TREASURE_AT_RISK, SPACES_AT_RISK = 21, 22, 23, 24, 27, 28
LEGAL_SPACES, LEGAL_SEALED, LEGAL_FAR, BOARD_FEATURES = range(29, 33)
GAIN, SCORE_LEAD, HOPE_LEAD, FEATURES = range(BOARD_FEATURES, BOARD_FEATURES + 4)

# The context, which all placements of one tile share.
DEAD_END, CORNER, STRAIGHT, JUNCTION, CROSSING, SEVERAL_ROOMS = range(6)
KINDS = 6 * 4  # each shape, with or without treasure and figures
ROUNDS_SHOWN = 16
TREASURE_TO_COME, FIGURES_TO_COME, SHARE_TO_COME, GAMES_TO_COME, ROUNDS_TO_COME = range(KINDS, KINDS + 5)
RIVAL = ROUNDS_TO_COME + ROUNDS_SHOWN
CONTEXT = RIVAL + BOARD_FEATURES

# Inputs that only some rules use. Their weights start at 0, so they mean nothing to a policy that never met them.
OPTIONAL_FEATURES = (LEGAL_SPACES, LEGAL_SEALED, LEGAL_FAR, SCORE_LEAD, HOPE_LEAD)
OPTIONAL_CONTEXT = (GAMES_TO_COME, *range(RIVAL, CONTEXT))

SIZES = Sizes(CONTEXT, FEATURES, TOKENS, OPTIONAL_CONTEXT, OPTIONAL_FEATURES)


@inline
def mark(patterns: Array, sides: Sides, beyond: int) -> None:
    for side in range(SIDES):
        spaces = sides[side]
        while spaces:
            patterns[lowest_bit(spaces)] += beyond * PLACE_VALUES[side]
            spaces = without_lowest(spaces)


@inline
def first_of(sides: Sides) -> Sides:
    n, e, s, w = sides
    only = without(sides, (without_lowest(n), without_lowest(e), without_lowest(s), without_lowest(w)))
    return only[0], only[1] * (n == 0), only[2] * (n | e == 0), only[3] * (n | e | s == 0)


@kernel
def explore(params: Record, board: Record, doors: Sides, crossings: int) -> Sides:
    return travel(params, board, doors, crossings)


@kernel
def measure_distances(params: Record, board: Record, doors: Sides, out: Array) -> tuple[Sides, int]:
    """Sort what is not reached by the empty spaces on the way to it. Returns the reachable sides and treasure."""
    empty, known = empty_spaces(params, board), sides_of(board.reached)
    crossed, treasure, edge = 0, 0, spaces_of(doors)
    for distance in range(3):
        crossed |= edge if distance < 2 else empty
        further = either(known, explore(params, board, either(doors, facing(params, known)), crossed))
        new, known = without(further, known), further
        gains = gains_in(params, board, new)
        treasure += gains
        out[TREASURE_BY_DISTANCE + distance] = gains / 2
        out[FIGURES_BY_DISTANCE + distance] = losses_in(params, board, new) / -4
        out[SPACES_BY_DISTANCE + distance] = count_bits(spaces_of(new) & empty) / 4
        edge = spaces_of(facing(params, known)) & empty & ~crossed
        if not edge:
            break
    return known, treasure


@kernel
def measure_corridors(params: Record, board: Record, live: int, patterns: Array, out: Array) -> None:
    """Look at each stretch of rooms that is not reached yet, but has a door onto a live space."""
    ends = without(both(facing(params, all_sides(live)), sides_of(board.opens)), sides_of(board.reached))
    while spaces_of(ends):
        rooms = explore(params, board, first_of(ends), 0)
        ends = without(ends, rooms)
        doors = both(facing(params, rooms), all_sides(live))
        count, gains, losses = count_sides(doors), gains_in(params, board, rooms), losses_in(params, board, rooms)
        points = gains + losses
        out[GUARDED_TREASURE] += min(gains, -losses) / 2
        out[TREASURE_BY_DOORS + min(count, 3) - 1] += max(points, 0) / 2
        out[FIGURES_BY_DOORS + min(count, 3) - 1] += max(-points, 0) / 4
        if points < 0:
            mark(patterns, doors, FIGURE)
        elif count > 1:
            mark(patterns, doors, TREASURE if points else CORRIDOR)
        elif points:
            mark(patterns, doors, LAST_DOOR if points == 1 else LAST_DOOR_RICH)


@kernel
def measure_regions(params: Record, board: Record, doors: Sides, out: Array) -> None:
    """Look at each region beyond the journey's open ends. One with a single way in is easily cut off."""
    empty, reached = empty_spaces(params, board), sides_of(board.reached)
    while spaces_of(doors):
        region = first_of(doors)
        while True:
            further = without(
                either(region, rooms_behind(board, either(region, facing(params, region)), empty)), reached
            )
            if not spaces_of(without(further, region)):
                break
            region = further
        entries = spaces_of(both(region, doors))
        doors = without(doors, all_sides(entries))
        spaces, ways = count_bits(spaces_of(region) & empty), count_bits(entries)
        out[REGIONS] += 0.5
        out[REGION_BY_DOORS + min(ways, 3) - 1] += (spaces - ways) / 4
        if ways == 1:
            out[TREASURE_AT_RISK] += gains_in(params, board, region) / 2
            out[SPACES_AT_RISK] += spaces == 1


@kernel
def describe_board(params: Record, board: Record, patterns: Array, out: Array, tokens: Array) -> int:
    """Write a board's features, and a token for each empty space. Returns the treasure that can still be reached."""
    for index in range(BOARD_FEATURES):
        out[index] = 0
    for space in range(params.rows * params.columns):
        patterns[space] = 0
    empty = empty_spaces(params, board)
    doors = both(either(sides_of(params.entrance), facing(params, sides_of(board.reached))), all_sides(empty))
    reachable, treasure = measure_distances(params, board, doors, out)
    near, live = spaces_of(doors), spaces_of(reachable) & empty
    rim_gains, rim_losses = (
        both(sides_of(params.rim_gains), all_sides(live)),
        both(sides_of(params.rim_losses), all_sides(live)),
    )
    mark(patterns, doors, REACHED)
    mark(patterns, both(facing(params, all_sides(near)), all_sides(live)), NEAR_SPACE)
    mark(patterns, both(facing(params, all_sides(live & ~near)), all_sides(live)), FAR_SPACE)
    mark(patterns, rim_gains, LAST_DOOR)
    mark(patterns, rim_losses, FIGURE)
    measure_corridors(params, board, live, patterns, out)
    measure_regions(params, board, doors, out)
    out[SEALED_SPACES] = count_bits(empty & ~live) / 2
    out[OPEN_ENDS] = count_sides(doors) / 4
    out[RIM_TREASURE], out[RIM_FIGURES] = count_sides(rim_gains) / 2, count_sides(rim_losses) / 2
    out[SHARED_SIDES] = count_sides(both(facing(params, all_sides(live)), all_sides(live))) / 16
    out[NO_WAY_ON], out[ONE_WAY_ON] = near == 0, count_bits(near) == 1
    if params.step_by_step:
        legal = legal_spaces(params, board)
        out[LEGAL_SPACES], out[LEGAL_SEALED] = count_bits(legal) / 4, count_bits(legal & ~live) / 2
        out[LEGAL_FAR] = count_bits(legal & live & ~near) / 2
    for index in range(len(tokens)):
        space = lowest_bit(empty) & 63
        tokens[index] = 0 if not empty else PATTERN_TOKENS[patterns[space]] if live >> space & 1 else SEALED_TOKEN
        empty = without_lowest(empty)
    return treasure


@inline
def shape_of(face: Array) -> int:
    doors = face[OPENS] + face[OPENS + 1] + face[OPENS + 2] + face[OPENS + 3]
    if count_bits(face[FIRST_SIDES]) > 1:
        return SEVERAL_ROOMS
    if doors == 2:
        return STRAIGHT if face[JOINS + NS] or face[JOINS + EW] else CORNER
    return CROSSING if doors == 4 else JUNCTION if doors == 3 else DEAD_END


@kernel
def describe_pile(params: Record, state: Record, out: Array) -> None:
    rounds, unseen = params.rows * params.columns - 1 - state.round, max(params.tiles - 1 - state.round, 1)
    for tile in range(params.tiles):
        if state.unseen[tile]:
            gains, losses = tile_points(params, tile, 1), tile_points(params, tile, -1)
            out[shape_of(params.faces[tile * ROTATIONS]) * 4 + (gains > 0) + 2 * (losses < 0)] += 4 / unseen
            out[TREASURE_TO_COME] += gains * rounds / unseen / 4
            out[FIGURES_TO_COME] -= losses * rounds / unseen / 4
    out[SHARE_TO_COME] = rounds / unseen
    out[GAMES_TO_COME] = min(params.series - 1 - state.games_done, 4) / 4
    out[ROUNDS_TO_COME + max(min(rounds, ROUNDS_SHOWN - 1), 0)] = 1


@entry
def describe_placements(
    all_params: Array,
    states: Array,
    observations: Array,
    masks: Array,
    rivals: bool,
    repeats: bool,
    context: Array,
    owners: Array,
    actions: Array,
    gains: Array,
    features: Array,
    tokens: Array,
    patterns: Array,
) -> int:
    """See `moves.describe`. A gain is minus the points that a placement loses, or puts out of reach, for good."""
    params, count = all_params[0], 0
    for row in range(len(masks)):
        state = states[0 if len(observations) else row]
        if len(observations) and not restore(params, state, observations[row]):
            return -1
        board, rival, first = state.boards[0], 0, count
        describe_pile(params, state, context[row])
        rival_hope = 0
        for seat in range(1, params.players if rivals else 1):
            hope = hope_of(params, state.boards[seat])
            if not rival or hope > rival_hope:
                rival, rival_hope = seat, hope
        if rival:
            describe_board(params, state.boards[rival], patterns, context[row, RIVAL:], tokens[count, :0])
        spaces = legal_spaces(params, board)
        reached, score = sides_of(board.reached), board.score
        offered = tile_points(params, state.tile, 1) if spaces else 0
        before = hope_of(params, board) + offered
        while spaces:
            space = lowest_bit(spaces)
            spaces = without_lowest(spaces)
            for rotation in range(ROTATIONS):
                action, twin = space * ROTATIONS + rotation, rotation - params.looks[state.tile]
                if not masks[row, action] or (not repeats and twin >= 0 and masks[row, space * ROTATIONS + twin]):
                    continue
                out = features[count]
                place(params, board, space, state.tile * ROTATIONS + rotation)
                hope = describe_board(params, board, patterns, out, tokens[count]) + board.score
                out[GAIN] = gains[count] = hope - before
                out[SCORE_LEAD] = (board.score - state.boards[rival].score) / 4 if rival else 0
                out[HOPE_LEAD] = (hope - rival_hope - offered) / 2 if rival else 0
                take_back(board, space, reached, score)
                owners[count], actions[count] = row, action
                count += 1
        if count == first:
            owners[count] = row
            actions[count] = gains[count] = 0
            features[count] = 0
            tokens[count] = 0
            count += 1
    return count


def _placements(
    all_params: Array, states: Array, observations: Array, masks: Array, rivals: bool, repeats: bool
) -> Moves:
    spaces = masks.shape[1] // ROTATIONS
    moves, scratch = room_for_moves(SIZES, masks, max(spaces - 1, 1)), np.empty(MAX_SPACES, np.int32)
    return trimmed(
        GAME, moves, describe_placements(all_params, states, observations, masks, rivals, repeats, *moves, scratch)
    )


def _describe(all_params: Array, observations: Array, masks: Array, rivals: bool, repeats: bool) -> Moves:
    return _placements(all_params, np.zeros(1, GAME.state_dtype), observations, masks, rivals, repeats)


def describe_states(all_params: Array, states: Array, masks: Array) -> Moves:
    """For seat 0 of games that are already unpacked, without its rivals."""
    return _placements(all_params, states, np.empty((0, 0), np.float32), masks, rivals=False, repeats=False)


@entry
def _potentials(all_params: Array, states: Array, observations: Array, out: Array) -> None:
    params, state = all_params[0], states[0]
    spaces = params.rows * params.columns
    for row in range(len(observations)):
        if restore(params, state, observations[row]) and state.tile != NO_TILE:
            on_unseen, on_all = 0, 0
            for tile in range(params.tiles):
                on_unseen += state.unseen[tile] * tile_points(params, tile, 1)
                on_all += tile_points(params, tile, 1)
            on_board = hope_of(params, state.boards[0]) - state.boards[0].score
            to_be_drawn = on_unseen * (spaces - 1 - state.round) / max(params.tiles - 1 - state.round, 1)
            in_later_games = (params.series - 1 - state.games_done) * (
                params.rim_treasure + on_all * spaces / params.tiles
            )
            out[row] = on_board + tile_points(params, state.tile, 1) + to_be_drawn + in_later_games


def _potential(all_params: Array, observations: Array) -> Array:
    """The treasure that is not reached yet but could be, with the mean of what is still to be drawn."""
    out = np.zeros(len(observations))
    _potentials(all_params, np.zeros(1, GAME.state_dtype), observations, out)
    return out


MOVES = MoveFeatures(SIZES, _describe, _potential)
