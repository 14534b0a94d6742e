"""A placement in Mysterious Dungeons, described by the board that it leaves.

The meaning of each input is part of policy format 1: stored weights depend on it.
"""

import numpy as np

from dungeon_envs._api import Array, finish_compiling
from dungeon_envs._core.rng import mixed_bits
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.indexing import tile_points
from dungeon_envs._games.mysterious_dungeons.journey import (
    all_sides,
    either,
    facing,
    gains_in,
    hope_of,
    place,
    sides_of,
    spaces_of,
    take_back,
)
from dungeon_envs._games.mysterious_dungeons.observation import SCORE_LIMIT, restore
from dungeon_envs._games.mysterious_dungeons.rules import legal_spaces
from dungeon_envs._games.mysterious_dungeons.state import (
    NO_TILE,
    ROTATIONS,
)
from dungeon_envs._jit.bits import count_bits, lowest_bit, without_lowest
from dungeon_envs._jit.compiling import Record, entry, inline, kernel

from ..._contracts.moves import MoveFeatures, Moves, Sizes, room_for_moves, trimmed
from .board_features import (
    BOARD_FEATURES,
    LEGAL_FAR,
    LEGAL_SEALED,
    LEGAL_SPACES,
    NOTES,
    begin_description,
    finish_description,
    take_notes,
)
from .pile_features import CONTEXT, GAMES_TO_COME, RIVAL, ROOMS, describe_pile
from .surroundings import TOKENS

# A placement's features are its board's, and then these.
GAIN, SCORE_LEAD, HOPE_LEAD, FEATURES = range(BOARD_FEATURES, BOARD_FEATURES + 4)

# Inputs that only some rules use. Their weights start at 0, so they mean nothing to a policy that never met them.
OPTIONAL_FEATURES = (LEGAL_SPACES, LEGAL_SEALED, LEGAL_FAR, SCORE_LEAD, HOPE_LEAD)
OPTIONAL_CONTEXT = (GAMES_TO_COME, *range(RIVAL, ROOMS))

ENOUGH_SPACES = 8  # that `thin_out` fills up to
LEAST_SAMPLE = 3  # that it takes of the far spaces
ONE_LOSER_IN = 4  # how many placements there are for each that is kept, of those that lose more than an earlier one

SIZES = Sizes(CONTEXT, FEATURES, TOKENS, OPTIONAL_CONTEXT, OPTIONAL_FEATURES, details=CONTEXT - ROOMS)


@kernel
def describe_rival(params: Record, board: Record, notes: Record, out: Array, no_tokens: Array) -> None:
    take_notes(params, board, notes)
    finish_description(params, board, begin_description(params, board, out), notes, out, no_tokens)


@inline
def luck_of(state: Record, number: int, outcomes: int) -> int:
    """A random number below `outcomes`. The position and `number` seed it, so that a run needs no generator for it."""
    board = state.boards[0]
    seed = mixed_bits(np.uint64(board.filled)) + np.uint64(board.opens[0] ^ state.tile << 16 ^ number << 32)
    return int(np.int64(mixed_bits(seed) >> np.uint64(32)) % outcomes)


@kernel
def thin_out(params: Record, state: Record, spaces: int) -> int:
    """Those beside a tile or an entrance, and a sample of the rest, which on a large board are much alike."""
    filled = state.boards[0].filled
    kept = spaces & spaces_of(either(facing(params, all_sides(filled)), sides_of(params.entrance)))
    wanted = max(ENOUGH_SPACES - count_bits(kept), LEAST_SAMPLE)
    others = spaces & ~kept
    while others:
        if luck_of(state, lowest_bit(others), count_bits(others)) < wanted:
            kept |= 1 << lowest_bit(others)
            wanted -= 1
        others = without_lowest(others)
    return kept


@entry
def describe_placements(
    all_params: Array,
    states: Array,
    observations: Array,
    masks: Array,
    rivals: bool,
    repeats: bool,
    thinned: bool,
    context: Array,
    owners: Array,
    actions: Array,
    gains: Array,
    features: Array,
    tokens: Array,
    all_notes: Array,
) -> int:
    """See `moves.describe`. A gain is minus the points that a placement loses, or puts out of reach, for good."""
    params = all_params[0]
    notes = all_notes[0]
    count = 0
    for row in range(len(masks)):
        state = states[0 if len(observations) else row]
        if len(observations) and not restore(params, state, observations[row]):
            return -1
        board = state.boards[0]
        rival = 0
        first = count
        describe_pile(params, state, context[row])
        rival_hope = 0
        for seat in range(1, params.players if rivals else 1):
            hope = hope_of(params, state.boards[seat])
            if not rival or hope > rival_hope:
                rival = seat
                rival_hope = hope
        if rival:
            describe_rival(params, state.boards[rival], notes, context[row, RIVAL:], tokens[count, :0])
        take_notes(params, board, notes)
        spaces = legal_spaces(params, board) if state.tile != NO_TILE else 0
        if thinned and count_bits(spaces) > ENOUGH_SPACES:
            spaces = thin_out(params, state, spaces)
        reached = sides_of(board.reached)
        score = board.score
        offered = tile_points(params, state.tile, 1) if spaces else 0
        before = hope_of(params, board) + offered
        best_hope = -SCORE_LIMIT
        while spaces:
            space = lowest_bit(spaces)
            spaces = without_lowest(spaces)
            for rotation in range(ROTATIONS):
                action = space * ROTATIONS + rotation
                twin = rotation - params.looks[state.tile]
                if not masks[row, action] or (not repeats and twin >= 0 and masks[row, space * ROTATIONS + twin]):
                    continue
                out = features[count]
                place(params, board, space, state.tile * ROTATIONS + rotation)
                reachable = begin_description(params, board, out)
                hope = board.score + gains_in(params, board, reachable)
                best_hope = max(best_hope, hope)
                if not thinned or hope == best_hope or luck_of(state, action, ONE_LOSER_IN) == 0:
                    finish_description(params, board, reachable, notes, out, tokens[count])
                    out[GAIN] = gains[count] = hope - before
                    out[SCORE_LEAD] = (board.score - state.boards[rival].score) / 4 if rival else 0
                    out[HOPE_LEAD] = (hope - rival_hope - offered) / 2 if rival else 0
                    owners[count] = row
                    actions[count] = action
                    count += 1
                take_back(board, space, reached, score)
        if count == first:
            owners[count] = row
            actions[count] = gains[count] = 0
            features[count] = 0
            tokens[count] = 0
            count += 1
    return count


def _placements(
    all_params: Array, states: Array, observations: Array, masks: Array, rivals: bool, repeats: bool, thinned: bool
) -> Moves:
    spaces = masks.shape[1] // ROTATIONS
    moves = room_for_moves(SIZES, masks, max(spaces - 1, 1))
    scratch = np.zeros(1, NOTES)
    count = describe_placements(all_params, states, observations, masks, rivals, repeats, thinned, *moves, scratch)
    return trimmed(GAME, moves, count)


def _describe(
    all_params: Array, observations: Array, masks: Array, rivals: bool, repeats: bool, thinned: bool
) -> Moves:
    return _placements(all_params, np.zeros(1, GAME.state_dtype), observations, masks, rivals, repeats, thinned)


def describe_states(all_params: Array, states: Array, masks: Array) -> Moves:
    """Describe the moves of seat 0 in games that are already unpacked, without its rivals."""
    finish_compiling()
    no_observations = np.empty((0, 0), np.float32)
    return _placements(all_params, states, no_observations, masks, rivals=False, repeats=False, thinned=False)


@entry
def _potentials(all_params: Array, states: Array, observations: Array, whole_series: bool, out: Array) -> None:
    params, state = all_params[0], states[0]
    spaces = params.rows * params.columns
    for row in range(len(observations)):
        if restore(params, state, observations[row]) and state.tile != NO_TILE:
            on_unseen = 0
            on_all = 0
            for tile in range(params.tiles):
                on_unseen += state.unseen[tile] * tile_points(params, tile, 1)
                on_all += tile_points(params, tile, 1)
            on_board = hope_of(params, state.boards[0]) - state.boards[0].score
            to_be_drawn = on_unseen * (spaces - 1 - state.round) / max(params.tiles - 1 - state.round, 1)
            later_games = params.series - 1 - state.games_done if whole_series else 0
            in_later_games = later_games * (params.rim_treasure + on_all * spaces / params.tiles)
            out[row] = on_board + tile_points(params, state.tile, 1) + to_be_drawn + in_later_games


def _potential(all_params: Array, observations: Array, whole_series: bool = True) -> Array:
    """The treasure that is not reached yet but could be, with the mean of what is still to be drawn."""
    out = np.zeros(len(observations))
    _potentials(all_params, np.zeros(1, GAME.state_dtype), observations, whole_series, out)
    return out


def treasure_left_in_this_game(observation: Array) -> float:
    batch, all_params = GAME.read_observations(observation[None])
    return float(_potential(all_params, batch, whole_series=False)[0])


MOVES = MoveFeatures(SIZES, _describe, describe_placements, _potential)
