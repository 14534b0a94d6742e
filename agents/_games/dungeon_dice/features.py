"""A move in Dungeon Dice, described by the position that it leaves, with the five tools treated alike.

The meaning of each input is part of policy format 1: stored weights depend on it.
"""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._core.contract import DECIDING, FINISHED
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.observation import restore
from dungeon_envs._games.dungeon_dice.rules import at_stake, count_dice, is_legal, play
from dungeon_envs._games.dungeon_dice.state import ACTIONS, CHALLENGING, DICE, GUARD, MAX_SEATS, ROLLING, TOOLS
from dungeon_envs._jit.compiling import Record, entry, inline, kernel

from ..._contracts.moves import MoveFeatures, Moves, Sizes, room_for_moves, trimmed

# Tokens. A wall's is WALLS plus its guards plus WALL_WEIGHTS for each tool's count.
WALL_WEIGHTS = (0, 0, 3, 9, 18, 27, 0)
MOST_SHOWN = 24  # larger numbers of cards share a token
BANKED = 1
ESCAPED = 2
CHALLENGES = 2
WALLS = 6
NUMBERS = WALLS + 36
# Each of these numbers has a run of tokens from NUMBERS on.
STAKE, NEEDED_BEYOND_STAKE, NEEDED_BY_TARGET, NEEDED_BY_SEAT = range(4)
TOKENS_EACH = 1 + NEEDED_BY_SEAT + MAX_SEATS
TOKENS = NUMBERS + (TOKENS_EACH - 1) * (MOST_SHOWN + 1)

STAKE_SHARE, STAKE_WINS, STAKE_EXPOSES, DICE_LEFT, SHARES = range(5)
EXPOSED = SHARES + MAX_SEATS
FEATURES = EXPOSED + MAX_SEATS
SIZES = Sizes(context=0, features=FEATURES, tokens=TOKENS)


@inline
def show_number(tokens: Array, which: int, number: int) -> None:
    tokens[1 + which] = NUMBERS + which * (MOST_SHOWN + 1) + max(min(number, MOST_SHOWN), 0)


@kernel
def describe_position(params: Record, state: Record, out: Array, tokens: Array) -> None:
    """The mover sits in seat 0."""
    if state.status == FINISHED:
        tokens[0] = ESCAPED
        return
    stake = min(at_stake(state), params.goal)
    cards = state.cards[0]
    tokens[0] = BANKED
    if state.phase == CHALLENGING:
        tokens[0] = CHALLENGES + state.target
        show_number(tokens, NEEDED_BY_TARGET, params.goal - state.cards[state.target])
    elif state.phase == ROLLING:
        tokens[0] = WALLS + state.wall[GUARD]
        for tool in range(TOOLS):
            tokens[0] += WALL_WEIGHTS[state.wall[tool]]
        out[DICE_LEFT] = 1 - count_dice(state.wall) / DICE
    show_number(tokens, STAKE, stake)
    show_number(tokens, NEEDED_BEYOND_STAKE, params.goal - cards - stake)
    out[STAKE_SHARE] = 2 * stake / params.goal
    out[STAKE_WINS] = cards + stake >= params.goal
    out[STAKE_EXPOSES] = 0 < params.challenge_cards <= cards + stake
    for seat in range(params.players):
        show_number(tokens, NEEDED_BY_SEAT + seat, params.goal - state.cards[seat])
        out[SHARES + seat] = 2 * state.cards[seat] / params.goal
        out[EXPOSED + seat] = 0 < params.challenge_cards <= state.cards[seat]


@inline
def is_repeat(features: Array, tokens: Array, first: int, last: int) -> bool:
    for other in range(first, last):
        differences = 0
        for index in range(TOKENS_EACH):
            differences += tokens[other, index] != tokens[last, index]
        for index in range(FEATURES):
            differences += features[other, index] != features[last, index]
        if not differences:
            return True
    return False


@inline
def blank(features: Array, tokens: Array) -> None:
    for index in range(FEATURES):
        features[index] = 0
    for index in range(TOKENS_EACH):
        tokens[index] = 0


@entry
def describe_moves(
    all_params: Array,
    states: Array,
    observations: Array,
    masks: Array,
    repeats: bool,
    owners: Array,
    actions: Array,
    features: Array,
    tokens: Array,
) -> int:
    """See `moves.describe`. `states` is scratch space for two."""
    params = all_params[0]
    state = states[0]
    count = 0
    for row in range(len(masks)):
        if not restore(params, state, observations[row]):
            return -1
        first = count
        is_to_move = state.status == DECIDING and state.to_move == 0
        for action in range(ACTIONS if is_to_move else 0):
            if masks[row, action] and is_legal(params, state, action):
                states[1] = state
                play(params, states[1], action)
                blank(features[count], tokens[count])
                describe_position(params, states[1], features[count], tokens[count])
                owners[count] = row
                actions[count] = action
                count += repeats or not is_repeat(features, tokens, first, count)
        if count == first:
            owners[count] = row
            actions[count] = 0
            blank(features[count], tokens[count])
            count += 1
    return count


def _describe(
    all_params: Array, observations: Array, masks: Array, rivals: bool, repeats: bool, thinned: bool
) -> Moves:
    moves = room_for_moves(SIZES, masks, TOKENS_EACH)
    scratch = np.zeros(2, GAME.state_dtype)
    columns = (moves.owners, moves.actions, moves.features, moves.tokens)
    return trimmed(GAME, moves, describe_moves(all_params, scratch, observations, masks, repeats, *columns))


MOVES = MoveFeatures(SIZES, _describe, describe_moves)
