"""The rules of Mysterious Dungeons: rounds, the pile and series. `journey` has the boards."""

import numpy as np

from ..._core import contract
from ..._core.contract import CHANCE, DECIDING, FINISHED
from ..._core.rng import random_below, random_bits
from ..._jit.compiling import Array, Record, implements, inline, kernel
from .generating import SET_NUMBER_BITS, generate_set
from .journey import all_sides, clear_board, empty_spaces, facing, place, sides_of, spaces_of
from .state import NO_TILE, PARAMS, ROTATIONS


@inline
def legal_spaces(params: Record, board: Record) -> int:
    empty = empty_spaces(params, board)
    if not params.step_by_step:
        return empty
    if not board.filled:
        return empty & spaces_of(sides_of(params.entrance))
    return empty & spaces_of(facing(params, all_sides(board.filled)))


@implements(contract.is_legal, PARAMS)
def is_legal(params: Record, state: Record, action: int) -> bool:
    return bool(legal_spaces(params, state.boards[state.to_move]) >> (action // ROTATIONS) & 1)


@implements(contract.mark_legal, PARAMS)
def mark_legal(params: Record, state: Record, mask: Array) -> None:
    spaces = legal_spaces(params, state.boards[state.to_move])
    rotations = mask.view(np.int32)  # the four bytes of each space
    for space in range(len(rotations)):
        rotations[space] = (spaces >> space & 1) * 0x01010101


@kernel
def begin_game(params: Record, state: Record) -> None:
    """Clear the boards and shuffle, for one game of a series."""
    for seat in range(params.players):
        clear_board(params, state.boards[seat], state.boards[seat].score)
    for tile in range(params.tiles):
        state.unseen[tile] = 1
    state.ceiling += params.rim_treasure
    state.round = 0


@implements(contract.begin, PARAMS)
def begin(params: Record, state: Record) -> None:
    if params.generated:
        generate_set(params, state.chance_rng, params.set_numbers_from + random_bits(state.chance_rng, SET_NUMBER_BITS))
    for seat in range(params.players):
        state.boards[seat].score = 0
    state.games_done = state.ceiling = state.to_move = 0
    state.tile = NO_TILE
    state.status = CHANCE
    begin_game(params, state)


@implements(contract.play, PARAMS)
def play(params: Record, state: Record, action: int) -> None:
    state.boards[state.to_move].pending = action
    state.to_move += 1
    if state.to_move == params.players:
        end_round(params, state)


@inline
def end_round(params: Record, state: Record) -> None:
    """All placements take effect together."""
    for seat in range(params.players):
        board = state.boards[seat]
        space, rotation = divmod(board.pending, ROTATIONS)
        place(params, board, space, state.tile * ROTATIONS + rotation)
    state.to_move = 0
    state.tile = NO_TILE
    state.status = CHANCE
    state.round += 1
    if state.round == params.rows * params.columns:
        state.games_done += 1
        if state.games_done == params.series:
            state.status = FINISHED
        else:
            begin_game(params, state)


@implements(contract.draw, PARAMS)
def draw(params: Record, state: Record, script: Array) -> int:
    if state.scripted < len(script):
        state.scripted += 1
        return int(script[state.scripted - 1])
    wanted = random_below(state.chance_rng, params.tiles - state.round)
    passed = drawn = 0
    for tile in range(params.tiles):  # counts the tiles before the wanted one, with no branch to mispredict
        passed += state.unseen[tile]
        drawn += passed <= wanted
    return drawn


@implements(contract.list_outcomes, PARAMS)
def list_outcomes(params: Record, state: Record, outcomes: Array, probabilities: Array) -> int:
    count = 0
    for tile in range(params.tiles):
        if state.unseen[tile]:
            outcomes[count] = tile
            probabilities[count] = 1 / (params.tiles - state.round)
            count += 1
    return count


@implements(contract.resolve, PARAMS)
def resolve(params: Record, state: Record, outcome: int) -> None:
    state.tile = outcome
    state.status = DECIDING
    state.unseen[outcome] = 0
    state.ceiling += params.tile_treasure[outcome]


@implements(contract.tally, PARAMS)
def tally(params: Record, state: Record, seat: int) -> int:
    return int(state.boards[seat].score)


@implements(contract.winners, PARAMS)
def winners(params: Record, state: Record) -> int:
    best = state.boards[0].score
    seats = 0
    for seat in range(params.players):
        best = max(best, state.boards[seat].score)
    for seat in range(params.players):
        seats |= (state.boards[seat].score == best) << seat
    return seats
