"""The rules of Mysterious Dungeons: rounds, the pile and series. `journey` has the boards."""

import numpy as np

from ..._core import contract
from ..._core.contract import CHANCE, DECIDING, FINISHED
from ..._jit.bits import random_below, random_bits
from ..._jit.compiling import Array, Record, implements, inline, kernel
from .generating import SET_NUMBER_BITS, generate_set
from .journey import all_sides, clear_board, empty_spaces, facing, place, sides_of, spaces_of
from .state import NO_TILE, ROTATIONS, RULES


@inline
def legal_spaces(rules: Record, board: Record) -> int:
    empty = empty_spaces(rules, board)
    if not rules.step_by_step:
        return empty
    return empty & spaces_of(facing(rules, all_sides(board.filled)) if board.filled else sides_of(rules.entrance))


@implements(contract.is_legal, RULES)
def is_legal(rules: Record, game: Record, action: int) -> bool:
    return bool(legal_spaces(rules, game.boards[game.to_move]) >> (action // ROTATIONS) & 1)


@implements(contract.mark_legal, RULES)
def mark_legal(rules: Record, game: Record, mask: Array) -> None:
    spaces = legal_spaces(rules, game.boards[game.to_move])
    rotations = mask.view(np.int32)  # the four bytes of each space
    for space in range(len(rotations)):
        rotations[space] = (spaces >> space & 1) * 0x01010101


@kernel
def begin_game(rules: Record, game: Record) -> None:
    """Clear the boards and shuffle, for one game of a series."""
    for seat in range(rules.players):
        clear_board(rules, game.boards[seat], game.boards[seat].score)
    for tile in range(rules.tiles):
        game.unseen[tile] = 1
    game.ceiling += rules.rim_treasure
    game.round = 0


@implements(contract.begin, RULES)
def begin(rules: Record, game: Record) -> None:
    if rules.generated:
        generate_set(rules, game.luck, rules.set_numbers_from + random_bits(game.luck, SET_NUMBER_BITS))
    for seat in range(rules.players):
        game.boards[seat].score = 0
    game.games_done = game.ceiling = game.to_move = 0
    game.tile, game.status = NO_TILE, CHANCE
    begin_game(rules, game)


@implements(contract.play, RULES)
def play(rules: Record, game: Record, action: int) -> None:
    game.boards[game.to_move].pending = action
    game.to_move += 1
    if game.to_move == rules.players:
        end_round(rules, game)


@inline
def end_round(rules: Record, game: Record) -> None:
    """All placements take effect together."""
    for seat in range(rules.players):
        board = game.boards[seat]
        space, rotation = divmod(board.pending, ROTATIONS)
        place(rules, board, space, game.tile * ROTATIONS + rotation)
    game.to_move, game.tile, game.status = 0, NO_TILE, CHANCE
    game.round += 1
    if game.round == rules.rows * rules.columns:
        game.games_done += 1
        if game.games_done == rules.series:
            game.status = FINISHED
        else:
            begin_game(rules, game)


@implements(contract.draw, RULES)
def draw(rules: Record, game: Record, script: Array) -> int:
    if game.scripted < len(script):
        game.scripted += 1
        return int(script[game.scripted - 1])
    wanted = random_below(game.luck, rules.tiles - game.round)
    passed = drawn = 0
    for tile in range(rules.tiles):  # counts the tiles before the wanted one, with no branch to mispredict
        passed += game.unseen[tile]
        drawn += passed <= wanted
    return drawn


@implements(contract.resolve, RULES)
def resolve(rules: Record, game: Record, outcome: int) -> None:
    game.tile, game.status = outcome, DECIDING
    game.unseen[outcome] = 0
    game.ceiling += rules.tile_treasure[outcome]


@implements(contract.tally, RULES)
def tally(rules: Record, game: Record, seat: int) -> int:
    return int(game.boards[seat].score)


@implements(contract.winners, RULES)
def winners(rules: Record, game: Record) -> int:
    best, seats = game.boards[0].score, 0
    for seat in range(rules.players):
        best = max(best, game.boards[seat].score)
    for seat in range(rules.players):
        seats |= (game.boards[seat].score == best) << seat
    return seats
