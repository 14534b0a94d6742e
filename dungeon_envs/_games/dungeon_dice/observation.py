"""What a Dungeon Dice player sees, and the way back to a position."""

from ..._core import contract
from ..._core.contract import DECIDING, FINISHED, is_over, seat_after
from ..._jit.compiling import Array, Record, implements, inline
from .rules import at_stake, count_dice, enter, is_lost, matching_tools, may_challenge, wall_cards
from .state import CHALLENGE_WON, CHALLENGING, DICE, FACES, FATAL_GUARDS, GUARD, KEEPING, PARAMS, ROLLING, TURN_START

# Where each field starts. From SEATS on, each seat has SEAT_SIZE numbers, the observer's first.
GOAL, CHALLENGE_CARDS, FORCED_KEEPS, EVERY_GUARD, HOT_DICE = range(5)
PHASE = 5
PHASES = 3
WALL = PHASE + PHASES
ROLL = WALL + FACES
AT_STAKE = ROLL + FACES
SEATS = AT_STAKE + 1
CARDS, TO_MOVE, CHALLENGED = range(3)  # where chance is due, a seat is to move in no phase
SEAT_SIZE = 3

CARD_SCALE = 1024  # the rules' card counts are divided by this, which a float holds exactly


@implements(contract.observe, PARAMS)
def observe(params: Record, state: Record, seat: int, out: Array) -> None:
    out[GOAL] = params.goal / CARD_SCALE
    out[CHALLENGE_CARDS] = params.challenge_cards / CARD_SCALE
    out[FORCED_KEEPS] = params.forced_keeps
    out[EVERY_GUARD] = params.every_guard
    out[HOT_DICE] = params.hot_dice
    deciding = state.status == DECIDING
    for phase in range(PHASES):
        out[PHASE + phase] = deciding & (state.phase == phase)
    for face in range(FACES):
        out[WALL + face] = state.wall[face]
        out[ROLL + face] = state.roll[face]
    out[AT_STAKE] = min(at_stake(state), params.goal) / params.goal
    challenged = seat_after(params, state.to_move, state.target) if state.target else -1
    for steps in range(params.players):
        other = seat_after(params, seat, steps)
        start = SEATS + steps * SEAT_SIZE
        out[start + CARDS] = min(state.cards[other], params.goal) / params.goal
        out[start + TO_MOVE] = (other == state.to_move) & ~is_over(state)
        out[start + CHALLENGED] = other == challenged


@implements(contract.hidden_moves, PARAMS)
def hidden_moves(params: Record, state: Record) -> int:
    return 0


@inline
def nearest(value: float, most: int) -> int:
    """The nearest whole number from 0 to `most`, whatever the float holds."""
    return int(min(value, most) + 0.5) if value > 0 else 0


@implements(contract.restore, PARAMS)
def restore(params: Record, state: Record, observation: Array) -> bool:
    for index in range(len(observation)):
        if not 0 <= observation[index] <= DICE:
            return False
    for face in range(FACES):
        state.wall[face] = nearest(observation[WALL + face], DICE)
        state.roll[face] = nearest(observation[ROLL + face], DICE)
    state.carried = max(nearest(observation[AT_STAKE] * params.goal, params.goal) - wall_cards(state.wall), 0)
    state.matching = matching_tools(state)
    mover = challenged = escaped = -1  # each is a seat, once one is found
    for seat in range(params.players):
        start = SEATS + seat * SEAT_SIZE
        state.cards[seat] = nearest(observation[start + CARDS] * params.goal, params.goal)
        if observation[start + TO_MOVE]:
            mover = seat
        if observation[start + CHALLENGED]:
            challenged = seat
        if state.cards[seat] == params.goal:
            escaped = seat
    state.turns = 1
    state.to_move = max(mover, 0)
    state.target = 0
    dice = count_dice(state.wall) + count_dice(state.roll)
    if observation[PHASE + KEEPING]:
        enter(state, KEEPING)
        return escaped < 0 and dice == DICE and state.wall[GUARD] < FATAL_GUARDS and not is_lost(params, state)
    is_chance = mover >= 0 and not observation[PHASE + TURN_START] and not observation[PHASE + CHALLENGE_WON]
    if is_chance and challenged < 0:
        enter(state, ROLLING)
        is_impossible = count_dice(state.roll) > 0 or (state.carried > 0 and not params.hot_dice)
        return escaped < 0 and dice < DICE and state.wall[GUARD] < FATAL_GUARDS and not is_impossible
    if is_chance or observation[PHASE + CHALLENGE_WON]:
        enter(state, CHALLENGING if is_chance else CHALLENGE_WON)
        state.target = (challenged - state.to_move) % params.players
        is_open = not is_chance or may_challenge(params, state, state.target)
        return bool(escaped < 0 and dice == 0 and challenged >= 0 and state.target > 0 and is_open)
    enter(state, TURN_START)
    if escaped >= 0:
        state.status = FINISHED
        state.to_move = escaped
    elif not observation[PHASE + TURN_START]:
        state.status = contract.TRUNCATED
    return bool(dice == 0 and state.carried == 0)
