"""The kinds of mistake in Mysterious Dungeons: what a placement does that a best one would not have done."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.journey import (
    empty_spaces,
    gains_in,
    hope_of,
    place,
    sides_of,
    spaces_of,
    still_reachable,
    take_back,
    without,
)
from dungeon_envs._games.mysterious_dungeons.observation import restore
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS
from dungeon_envs._jit.bits import count_bits
from dungeon_envs._jit.compiling import entry, record

from ..._contracts.solving import NO_LOSS

KINDS = (  # a mistake is of the first kind that fits it
    "letting a dark figure in",
    "walling off treasure",
    "leaving the journey too little room",
    "shying away from a dark figure",
    "passing up treasure",
    "taking treasure too early",
    "turning the tile the wrong way",
    "choosing the wrong space",
)
_EFFECT = record(
    ("taken", np.int64),  # the treasure that it reaches
    ("lost", np.int64),  # the points that it loses to dark figures
    ("treasure", np.int64),  # that it reaches, or leaves within reach
    ("spaces", np.int64),  # the empty ones that it leaves within reach
)


@entry
def _find_effects(all_params: Array, states: Array, observations: Array, actions: Array, effects: Array) -> None:
    params = all_params[0]
    state = states[0]
    for row in range(len(observations)):
        restore(params, state, observations[row])
        board = state.boards[0]
        reached = sides_of(board.reached)
        score = board.score
        for column in range(actions.shape[1]):
            effect = effects[row, column]
            space, rotation = divmod(actions[row, column], ROTATIONS)
            place(params, board, space, state.tile * ROTATIONS + rotation)
            effect.taken = gains_in(params, board, without(sides_of(board.reached), reached))
            effect.lost = effect.taken - (board.score - score)
            effect.treasure = hope_of(params, board) - score + effect.lost
            effect.spaces = count_bits(spaces_of(still_reachable(params, board)) & empty_spaces(params, board))
            take_back(board, space, reached, score)


def on_the_same_space(played: Array, actions: int) -> Array:
    """A mask for each of the played actions."""
    return np.asarray(np.arange(actions) // ROTATIONS == played[:, None] // ROTATIONS)


def sort(observations: Array, played: Array, values: Array) -> tuple[Array, Array]:
    """For each mistake: a best action, on the same space if there is one, and the number of its kind."""
    is_best = values >= np.nanmax(values, axis=1, keepdims=True) - NO_LOSS
    is_best_here = is_best & on_the_same_space(played, values.shape[1])
    best = np.where(is_best_here.any(axis=1), is_best_here.argmax(axis=1), is_best.argmax(axis=1))
    batch, all_params = GAME.read_observations(observations)
    effects = np.zeros((len(played), 2), _EFFECT)
    _find_effects(all_params, np.zeros(1, GAME.state_dtype), batch, np.column_stack([played, best]), effects)
    own, better = effects.T
    fits = [
        own["lost"] > better["lost"],
        own["treasure"] < better["treasure"],
        own["spaces"] < better["spaces"],
        own["lost"] < better["lost"],
        own["taken"] < better["taken"],
        own["taken"] > better["taken"],
        played // ROTATIONS == best // ROTATIONS,
        np.ones(len(played), bool),
    ]
    return best, np.argmax(fits, axis=0)
