"""The `heuristic` baseline of Mysterious Dungeons. Its choices are part of the `-v0` envs and never change."""

from ..._core import contract
from ..._jit.bits import count_bits, lowest_bit, without_lowest
from ..._jit.compiling import Array, Record, entry, implements, inline, kernel
from .journey import Sides, all_sides, both, empty_spaces, facing, gains_in, place, sides_of, still_reachable, take_back
from .rules import legal_spaces
from .state import PARAMS, ROTATIONS, E, N, S, W

SCORE_WEIGHT = 2
REACHABLE_WEIGHT = 4
OPEN_END_WEIGHT = 1


@inline
def count_sides(sides: Sides) -> int:
    return int(count_bits(sides[N]) + count_bits(sides[E]) + count_bits(sides[S]) + count_bits(sides[W]))


@kernel
def promise(params: Record, board: Record) -> int:
    """The score, the treasure that is reached or could still be, and the reached doors onto empty spaces."""
    reachable = gains_in(params, board, still_reachable(params, board))
    open_ends = count_sides(both(facing(params, sides_of(board.reached)), all_sides(empty_spaces(params, board))))
    return int(SCORE_WEIGHT * board.score + REACHABLE_WEIGHT * reachable + OPEN_END_WEIGHT * open_ends)


@kernel
def most_promising(params: Record, board: Record, tile: int) -> int:
    """The placement with the most promise; of equals, the lowest action."""
    reached = sides_of(board.reached)
    score = board.score
    best_action = 0
    best = -(1 << 62)
    spaces = legal_spaces(params, board)
    while spaces:
        space = lowest_bit(spaces)
        spaces = without_lowest(spaces)
        for rotation in range(params.looks[tile]):
            place(params, board, space, tile * ROTATIONS + rotation)
            value = promise(params, board)
            take_back(board, space, reached, score)
            if value > best:
                best_action = space * ROTATIONS + rotation
                best = value
    return best_action


@entry
def promise_of_each(all_params: Array, states: Array, actions: Array, promises: Array) -> None:
    """For some legal placements in one game."""
    params, state = all_params[0], states[0]
    board = state.boards[state.to_move]
    reached = sides_of(board.reached)
    score = board.score
    for index in range(len(actions)):
        space, rotation = divmod(actions[index], ROTATIONS)
        place(params, board, space, state.tile * ROTATIONS + rotation)
        promises[index] = promise(params, board)
        take_back(board, space, reached, score)


@implements(contract.heuristic, PARAMS)
def heuristic(params: Record, state: Record) -> int:
    return most_promising(params, state.boards[state.to_move], int(state.tile))
