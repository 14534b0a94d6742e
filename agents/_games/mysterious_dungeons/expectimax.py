"""The kernels that solve a small tile set for a lone player: expectimax, with bounds and a memory.

The future of a board depends only on its *frontier*: the empty spaces, and the doorways onto them, with which of those
are reached, which are joined to each other, and the points behind them. So boards are remembered under a 64-bit hash of
their frontier and of the kinds of tile still unseen, and most boards turn out to be known already.

A placement is followed only if its upper bound beats the best that is known. That bound is all the treasure that can
still be reached or drawn.

`endgame` fits boards of any size, but takes about a hundred times as long to solve the small set.
"""

from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._core.rng import mixed_bits
from dungeon_envs._games.mysterious_dungeons.journey import (
    Sides,
    all_sides,
    both,
    either,
    empty_spaces,
    facing,
    gains_in,
    losses_in,
    place,
    sides_of,
    spaces_of,
    still_reachable,
    take_back,
    without,
)
from dungeon_envs._games.mysterious_dungeons.observation import restore
from dungeon_envs._games.mysterious_dungeons.rules import legal_spaces
from dungeon_envs._games.mysterious_dungeons.state import NO_TILE, ROTATIONS, E, N, S, W
from dungeon_envs._jit.bits import count_bits, lowest_bit, without_lowest
from dungeon_envs._jit.compiling import Record, entry, inline, kernel, record
from dungeon_envs._jit.simd import prefetch

from .board_features import explore, first_of

MOST_SPACES = 16  # so that the four sides of a set of doorways fit one word
LISTED_ROUNDS = 4
_TIE = 1e-12

# The mean points still to be won from a board. The lowest six bits of its key are the number of empty spaces.
MEMORY = record(("key", np.uint64), ("value", np.float64))
SLOTS_IN_A_BUCKET = 4  # one line of the processor's cache
_LOW_BITS = np.uint64(63)
PLACEMENT = record(
    ("frontier", np.uint64),  # that it leaves
    ("gain", np.int16),
    ("on_board", np.int16),  # the treasure that is not reached yet, but could be
    ("live", np.int16),  # how many empty spaces the journey could still reach
    ("action", np.int16),
)
LIST_HEAD = record(("key", np.uint64), ("count", np.int64))
# A placement with a certain pile. `value` is its gain with the points to be won after it, or an upper bound on that.
MOVE = record(
    ("key", np.uint64),
    ("frontier", np.uint64),
    ("value", np.float64),
    ("gain", np.int16),
    ("action", np.int16),
    ("exact", np.bool_),
)


class Work(NamedTuple):
    memory: Array  # a power of two of buckets; in a full one, a new entry replaces the one nearest to the end
    kinds: Array  # for each tile, the first that is the same
    tile_keys: Array  # for each tile, a random word that stands for its kind
    treasure: Array  # for each tile
    list_heads: Array  # a smaller memory, of the placements of a tile at a frontier
    lists: Array
    placements: Array  # scratch
    moves: Array  # scratch: by empty spaces, tile and placement
    counts: Array  # scratch: by empty spaces and tile, how many placements are listed
    copies: Array  # scratch: the same, how many unseen tiles this one stands for


@inline
def one_word(sides: Sides) -> int:
    return sides[N] | sides[E] << MOST_SPACES | sides[S] << 2 * MOST_SPACES | sides[W] << 3 * MOST_SPACES


@inline
def hashed(first: int, second: int) -> np.uint64:
    word: np.uint64 = mixed_bits(mixed_bits(np.uint64(first)) + np.uint64(second))
    return word


@kernel
def frontier_key(params: Record, board: Record, live: int) -> np.uint64:
    """`live` is the empty spaces that the journey could still reach. Of the others, only the number matters."""
    empty = empty_spaces(params, board)
    reached = sides_of(board.reached)
    key = hashed(live | (empty if params.step_by_step else count_bits(empty)) << MOST_SPACES, 1 << 20)
    open_ends = both(either(sides_of(params.entrance), facing(params, reached)), all_sides(live))
    key += hashed(one_word(open_ends), 1 << 21)
    ends = without(both(facing(params, all_sides(live)), sides_of(board.opens)), reached)
    while spaces_of(ends):  # each stretch of rooms that is not reached yet; a sum, so their order does not matter
        rooms = explore(params, board, first_of(ends), 0)
        ends = without(ends, rooms)
        doors = one_word(both(facing(params, rooms), all_sides(live)))
        points = gains_in(params, board, rooms) + losses_in(params, board, rooms)
        if points or count_bits(doors) > 1:  # an empty dead end is as good as a wall
            key += hashed(doors, points)
    return key


@inline
def bucket_of(work: Work, key: np.uint64) -> int:
    return int(np.int64(key >> np.uint64(6)) & (len(work.memory) - 1))


@inline
def slot_for(work: Work, key: np.uint64) -> Record:
    """The entry with this key, or else the one that is cheapest to work out again."""
    bucket = work.memory[bucket_of(work, key)]
    cheapest = 0
    for slot in range(SLOTS_IN_A_BUCKET):
        if bucket[slot].key == key:
            return bucket[slot]
        if bucket[slot].key & _LOW_BITS < bucket[cheapest].key & _LOW_BITS:
            cheapest = slot
    return bucket[cheapest]


@kernel
def try_placements(params: Record, board: Record, tile: int, placements: Array) -> int:
    """List a tile's placements, and return how many."""
    reached = sides_of(board.reached)
    score = board.score
    spaces = legal_spaces(params, board)
    count = 0
    while spaces:
        space = lowest_bit(spaces)
        spaces = without_lowest(spaces)
        for rotation in range(params.looks[tile]):
            place(params, board, space, tile * ROTATIONS + rotation)
            reachable = still_reachable(params, board)
            live = spaces_of(reachable) & empty_spaces(params, board)
            one = placements[count]
            one.action = space * ROTATIONS + rotation
            one.gain = board.score - score
            one.live = count_bits(live)
            one.on_board = gains_in(params, board, without(reachable, sides_of(board.reached)))
            one.frontier = frontier_key(params, board, live) if live else np.uint64(0)
            take_back(board, space, reached, score)
            count += 1
    return count


@inline
def without_repeats(placements: Array, count: int) -> int:
    """Of placements that leave the same frontier, keep the one that gains most."""
    kept = 0
    for index in range(count):
        same = 0
        while same < kept and placements[same].frontier != placements[index].frontier:
            same += 1
        if same == kept or placements[index].gain > placements[same].gain:
            placements[same] = placements[index]
        kept += same == kept
    return kept


@kernel
def first_bounds(params: Record, state: Record, work: Work, placements: Array, count: int, moves: Array) -> None:
    """Make moves of the placements of a tile that is drawn already."""
    pile_key = np.uint64(0)
    to_come = 0.0
    unseen = 0
    richest = 0
    for tile in range(params.tiles):
        if state.unseen[tile]:
            pile_key += work.tile_keys[tile]
            to_come += work.treasure[tile]
            unseen += 1
            richest = max(richest, work.treasure[tile])
    rounds_after = count_bits(empty_spaces(params, state.boards[0])) - 1
    to_come *= rounds_after / max(unseen, 1)
    for index in range(count):
        one = placements[index]
        move = moves[index]
        move.action = one.action
        move.gain = one.gain
        move.frontier = one.frontier
        move.exact = one.live == 0
        move.value = one.gain + (one.on_board + min(to_come, one.live * richest) if one.live else 0.0)
        move.key = (one.frontier + pile_key) & ~_LOW_BITS | np.uint64(rounds_after)
        start = bucket_of(work, move.key) * work.memory.strides[0]
        prefetch(work.memory, start, start + 1)


@kernel
def list_moves(params: Record, state: Record, work: Work, frontier: np.uint64, tile: int, moves: Array) -> int:
    """Near the end, a frontier comes up with hundreds of different piles, so its placements are remembered too."""
    board = state.boards[0]
    key = frontier + mixed_bits(work.tile_keys[tile] + np.uint64(board.filled))
    if count_bits(empty_spaces(params, board)) > LISTED_ROUNDS:
        placements = work.placements
        count = without_repeats(placements, try_placements(params, board, tile, placements))
    else:
        slot = key & np.uint64(len(work.lists) - 1)
        known = work.list_heads[slot]
        placements = work.lists[slot]
        if known.key != key:
            known.key = key
            known.count = without_repeats(placements, try_placements(params, board, tile, placements))
        count = known.count
    first_bounds(params, state, work, placements, count, moves)
    return count


@inline
def recall(work: Work, move: Record) -> None:
    if not move.exact:
        known = slot_for(work, move.key)
        if known.key == move.key:
            move.value = move.gain + known.value
            move.exact = True


@inline
def highest(moves: Array, count: int) -> Record:
    """The move with the highest value or bound. An exact one wins a tie."""
    top = 0
    for index in range(1, count):
        if moves[index].value + _TIE * moves[index].exact > moves[top].value + _TIE * moves[top].exact:
            top = index
    return moves[top]


@kernel
def follow(params: Record, state: Record, work: Work, tile: int, move: Record) -> None:
    """Make a placement's value exact."""
    recall(work, move)
    if move.exact:
        return
    board = state.boards[0]
    reached = sides_of(board.reached)
    score = board.score
    space, rotation = divmod(move.action, ROTATIONS)
    place(params, board, space, tile * ROTATIONS + rotation)
    rounds = count_bits(empty_spaces(params, board))
    moves = work.moves[rounds]
    counts = work.counts[rounds]
    copies = work.copies[rounds]
    for other in range(params.tiles):
        copies[other] = 0
        copies[work.kinds[other]] += state.unseen[other]

    # All tiles' moves are listed first, so that their entries are fetched from the memory together.
    for kind in range(params.tiles):
        if copies[kind]:
            drawn = draw_one_of(params, state, work, kind)
            counts[kind] = list_moves(params, state, work, move.frontier, drawn, moves[kind])
            state.unseen[drawn] = 1
    total = 0.0
    unseen = 0
    for kind in range(params.tiles):
        if copies[kind]:
            drawn = draw_one_of(params, state, work, kind)
            top = highest(moves[kind], counts[kind])
            while not top.exact:
                follow(params, state, work, drawn, top)
                top = highest(moves[kind], counts[kind])
            state.unseen[drawn] = 1
            total += copies[kind] * top.value
            unseen += copies[kind]
    take_back(board, space, reached, score)

    known = slot_for(work, move.key)
    known.key = move.key
    known.value = total / unseen
    move.value = move.gain + total / unseen
    move.exact = True


@inline
def draw_one_of(params: Record, state: Record, work: Work, kind: int) -> int:
    tile = kind
    while work.kinds[tile] != kind or not state.unseen[tile]:
        tile += 1
    state.unseen[tile] = 0
    return tile


@entry
def action_gains(
    all_params: Array, states: Array, work: Work, observations: Array, masks: Array, best_only: bool, out: Array
) -> bool:
    """The mean points that each action wins in the rest of this game. False for a wrong observation.

    With `best_only`, an action that is no better than another may be left out.
    """
    params = all_params[0]
    state = states[0]
    moves = work.moves[0, 0]
    for row in range(len(observations)):
        if not restore(params, state, observations[row]):
            return False
        tile = state.tile + 0  # adding makes it an int64, like every other tile
        floor = -np.inf
        count = try_placements(params, state.boards[0], tile, work.placements) if tile != NO_TILE else 0
        first_bounds(params, state, work, work.placements, count, moves)
        for _ in range(count):
            move = highest(moves, count)
            looks = params.looks[tile]
            allowed = False
            alike = range(move.action, move.action - move.action % ROTATIONS + ROTATIONS, looks)
            for action in alike:
                allowed |= masks[row, action] != 0
            if allowed and move.value > floor + _TIE:
                follow(params, state, work, tile, move)
                for action in alike:
                    if masks[row, action]:
                        out[row, action] = move.value
                if best_only:
                    floor = max(floor, move.value)
            move.value = -np.inf  # it is done with
            move.exact = False
    return True
