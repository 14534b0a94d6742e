"""Exact expectimax over the last rounds of Mysterious Dungeons, for a player's own points.

It counts losses: how far the final score falls short of the *hope*, which is the score, plus the treasure that can
still be reached, plus all that is still to be drawn. No placement raises the hope, so one that already loses more
than another loses in all need not be followed.
"""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, mark_game_knowledge, unpack, whole
from dungeon_envs._core.rng import GENERATOR, random_word
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.indexing import tile_points
from dungeon_envs._games.mysterious_dungeons.journey import empty_spaces, hope_of, place, sides_of, take_back
from dungeon_envs._games.mysterious_dungeons.rules import legal_spaces
from dungeon_envs._games.mysterious_dungeons.state import MAX_TILES, NO_TILE, ROTATIONS
from dungeon_envs._jit.bits import count_bits, lowest_bit, without_lowest
from dungeon_envs._jit.compiling import Record, entry, inline, kernel, record

from .twins import kinds_of

ONE_SECOND = 15_000_000  # placements, roughly
QUICK_ROUNDS = 5  # how many last rounds that usually solves
_MEMO = record(("key", np.uint64), ("loss", np.float64))
_WORK = record(("hasher", GENERATOR), ("left", np.int64), ("kinds", np.int64, (MAX_TILES,)))


@inline
def key_of(work: Record, key: np.uint64, space: int, face: int) -> np.uint64:
    """A random word for each tile on the board, combined so that their order does not matter."""
    work.hasher.state = space << 16 | face
    return key ^ random_word(work.hasher)


@inline
def stands_for(params: Record, state: Record, work: Record, tile: int) -> int:
    """The first unseen tile of a kind stands for all of them, and any other tile for none."""
    if not state.unseen[tile]:
        return 0
    copies = 0
    for other in range(work.kinds[tile], params.tiles):
        if state.unseen[other] and work.kinds[other] == work.kinds[tile]:
            if other < tile:
                return 0
            copies += 1
    return copies


@kernel
def loss_to_come(params: Record, state: Record, hope: int, key: np.uint64, memo: Array, work: Record) -> float:
    """The mean loss from here on with best play, before the next tile is drawn."""
    board = state.boards[0]
    rounds = count_bits(empty_spaces(params, board))
    if rounds == 0:
        return 0.0
    slot = memo[key & np.uint64(len(memo) - 1)]
    if slot.key == key:
        return float(slot.loss)
    reached = sides_of(board.reached)
    score = board.score
    total = 0.0
    tiles = 0
    for tile in range(params.tiles):
        copies = stands_for(params, state, work, tile)
        if not copies:
            continue
        state.unseen[tile] = 0
        offered = hope + tile_points(params, tile, 1)  # the hope with this tile in hand
        least = np.inf
        # First the placements that lose nothing at once: they are the likeliest to rule out the others.
        for sweep in range(2 if rounds > 1 else 1):
            spaces = legal_spaces(params, board)
            while spaces and least > sweep and work.left > 0:
                space = lowest_bit(spaces)
                spaces = without_lowest(spaces)
                for face in range(tile * ROTATIONS, tile * ROTATIONS + params.looks[tile]):
                    work.left -= 1
                    place(params, board, space, face)
                    left = hope_of(params, board) if rounds > 1 else board.score
                    if rounds == 1:
                        least = min(least, offered - left)
                    elif offered - left < least and (left < offered) == sweep:
                        later = loss_to_come(params, state, left, key_of(work, key, space, face), memo, work)
                        least = min(least, offered - left + later)
                    take_back(board, space, reached, score)
        state.unseen[tile] = 1
        total += copies * least
        tiles += copies
    slot.key = key
    slot.loss = total / tiles
    return total / tiles


@entry
def _final_scores(all_params: Array, states: Array, memo: Array, works: Array, best_only: bool, out: Array) -> None:
    params = all_params[0]
    state = states[0]
    work = works[0]
    board = state.boards[0]
    to_come = 0.0  # the mean treasure on the tiles that will still be drawn
    unseen = 0
    for tile in range(params.tiles):
        to_come += state.unseen[tile] * tile_points(params, tile, 1)
        unseen += state.unseen[tile]
    to_come *= (count_bits(empty_spaces(params, board)) - 1) / max(unseen, 1)
    reached = sides_of(board.reached)
    score = board.score
    spaces = legal_spaces(params, board)
    best = -np.inf
    while spaces:
        space = lowest_bit(spaces)
        spaces = without_lowest(spaces)
        for rotation in range(ROTATIONS):
            action = space * ROTATIONS + rotation
            face = state.tile * ROTATIONS + rotation
            if rotation >= params.looks[state.tile]:
                out[action] = out[action - params.looks[state.tile]]
                continue
            place(params, board, space, face)
            hope = hope_of(params, board)
            if not best_only or hope + to_come > best:
                key = key_of(work, np.uint64(0), space, face)
                out[action] = hope + to_come - loss_to_come(params, state, hope, key, memo, work)
                best = max(best, out[action])
            take_back(board, space, reached, score)


def final_scores(all_params: Array, states: Array, budget: int, best_only: bool = False) -> Array | None:
    """Give `endgame_values` for a state. With `best_only`, actions that cannot be the best may be left as NaN."""
    out = np.full(GAME.action_count(all_params[0]), np.nan)
    if states["tile"][0] == NO_TILE:
        return out
    rounds = len(out) // ROTATIONS - int(states["round"][0])
    memo = np.zeros(1 << min(4 * rounds - 2, 20), _MEMO)
    works = np.zeros(1, _WORK)
    works["left"] = budget
    works["kinds"][0, : all_params["tiles"][0]] = kinds_of(all_params[0])
    _final_scores(all_params, states, memo, works, best_only, out)
    return out if works["left"][0] > 0 else None


def last_rounds_scores(observations: Array, rounds: int) -> tuple[Array, int]:
    """Solve each row that has at most so many rounds left, and count those that were too deep. The rest get NaN."""
    fields = GAME.decode_any(observations)
    too_deep = 0
    spaces = int(fields["rows"][0] * fields["columns"][0])
    values = np.full((len(observations), spaces * ROTATIONS), np.nan)
    for row in np.flatnonzero(spaces - fields["round"] <= rounds):
        scores = final_scores(*unpack(GAME, observations[row]), ONE_SECOND)
        if scores is None:
            too_deep += 1
        else:
            values[row] = scores
    return values, too_deep


def endgame_values(observation: Any, *, budget: int = ONE_SECOND) -> Array | None:
    """Solve the last rounds of a game of Mysterious Dungeons exactly, for the observer's own points.

    It tries every placement of every tile that may still come.

    Args:
        observation: One observation of the game, with a tile to place.
        budget: The most placements to try. The default takes about a second, and on the standard board it reaches
            about five rounds from the end.

    Returns:
        An array with each action's mean score at the end of this game, given perfect play after that action. An
        illegal action has NaN. The result is None if the budget was too small.

    Raises:
        ValueError: `observation` is not one observation of this game, or `budget` is not a positive whole number.
    """
    mark_game_knowledge()
    return final_scores(*unpack(GAME, observation), whole(budget, 1, 10**15, "budget"))
