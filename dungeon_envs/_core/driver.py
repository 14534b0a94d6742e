"""The kernels that run a batch of any game: episodes, scripted opponents, illegal actions and rewards.

`all_params` is an array with one record for the whole batch, or with one for each game. So is `setups`, whose records
differ in their opponents only.
"""

import numpy as np

from .._jit.bits import count_bits
from .._jit.compiling import Array, Record, entry, inline, kernel, record
from .._jit.simd import prefetch
from . import contract
from .contract import CHANCE, DECIDING, FINISHED, MAX_PLAYERS, TRUNCATED, is_over, seat_after
from .rng import random_below, random_word

# state.controllers; a number from 0 up names a player object that Python must ask
CALLER = -1
RANDOM = -2
HEURISTIC = -3
# state.awaited
NOBODY = -1
# state.stage
ENDING_SEEN, NOTHING_SEEN, UNDER_WAY = range(3)
# setup.seat
DRAWN_SEAT = -1
EVERY_SEAT = -2
# setup.on_illegal
FORFEIT, RAISE, REPLACE = range(3)
# Orders to `run`, which add up.
CHECK = 1
RESTART = 2
ACT = 4
# News from `run`, which adds up. A negative answer is -1 - the row that was refused.
PLAYERS_AWAITED = 1
FORFEITED = 2
# Rows of `flags`; the offenders take one row for each column of rewards.
TERMINATED_ROW, TRUNCATED_ROW, OFFENDER_ROWS = range(3)

NO_SCRIPT = 2**31 - 1
_AHEAD = 2  # rows to fetch ahead
_BUSY_BYTES = 512  # how much of a large record a lone player's step uses; the processor foresees smaller rows itself

SETUP = record(
    ("reward_is_outcome", np.bool_),
    ("on_illegal", np.int8),
    ("seat", np.int8),
    ("opponents", np.int32, (MAX_PLAYERS - 1,)),  # controllers, starting after the caller's seat
)


@inline
def params_of(all_params: Array, row: int) -> Record:
    return all_params[row if len(all_params) > 1 else 0]


@inline
def write_mask(params: Record, state: Record, mask: Array) -> None:
    """The legal actions. A finished game offers action 0, since an empty mask gives a learner NaNs."""
    for action in range(len(mask)):
        mask[action] = 0
    if state.status == DECIDING:
        contract.mark_legal(params, state, mask)
    elif is_over(state):
        mask[0] = 1


@kernel
def random_action(params: Record, state: Record, mask: Array) -> int:
    """A legal action, each as likely. `mask` is scratch space."""
    write_mask(params, state, mask)
    legal = 0
    for action in range(len(mask)):
        legal += mask[action]
    skip = random_below(state.player_rng, legal)
    for action in range(len(mask)):
        skip -= mask[action]
        if skip < 0:
            return action
    return 0


@kernel
def outcome(params: Record, state: Record, seat: int) -> float:
    """The winners share +1 and the others share -1; if all tie, 0."""
    if state.status != FINISHED:
        return 0.0
    everyone = (1 << params.players) - 1
    if state.offenders >> seat & 1:
        return -1.0
    winners = everyone & ~state.offenders if state.offenders else contract.winners(params, state)
    if winners == everyone:
        return 0.0
    if winners >> seat & 1:
        return float(1 / count_bits(winners))
    return float(-1 / count_bits(everyone & ~winners))


@inline
def earned(params: Record, state: Record, seat: int, reward_is_outcome: bool) -> float:
    """A seat's return so far."""
    if reward_is_outcome:
        return outcome(params, state, seat) if is_over(state) else 0.0
    if is_over(state) and state.offenders >> seat & 1:
        return float(params.worst_tally)
    return float(contract.tally(params, state, seat))


@kernel
def start_episode(params: Record, state: Record, setup: Record, scripted: int) -> None:
    state.chance_rng.state = random_word(state.episode_rng)
    state.player_rng.state = random_word(state.episode_rng)
    state.scripted = scripted
    state.stage = NOTHING_SEEN
    state.offenders = 0
    state.seat = random_below(state.player_rng, params.players) if setup.seat == DRAWN_SEAT else max(setup.seat, 0)
    for steps in range(params.players):
        seat = seat_after(params, state.seat, steps)
        state.paid[seat] = 0
        state.controllers[seat] = CALLER if steps == 0 or setup.seat == EVERY_SEAT else setup.opponents[steps - 1]
    contract.begin(params, state)


@inline
def advance(params: Record, state: Record, action: int, script: Array, mask: Array) -> None:
    """Take an action, unless it is negative, and play on until the game ends or Python must decide."""
    state.awaited = NOBODY
    while True:
        if action >= 0:
            contract.play(params, state, action)
        while state.status == CHANCE:
            contract.resolve(params, state, contract.draw(params, state, script))
        if is_over(state):
            return
        controller = state.controllers[state.to_move]
        if controller >= CALLER:
            state.awaited = controller
            return
        action = contract.heuristic(params, state) if controller == HEURISTIC else random_action(params, state, mask)


@inline
def settle(params: Record, state: Record, setup: Record, row: int, rewards: Array, flags: Array) -> None:
    """Pay what has been earned since the last step. An ending that came before the first step waits for it."""
    opening = state.stage == NOTHING_SEEN
    ended = is_over(state) and not opening
    state.stage = ENDING_SEEN if ended else UNDER_WAY
    flags[TERMINATED_ROW, row] = ended and state.status == FINISHED
    flags[TRUNCATED_ROW, row] = ended and state.status == TRUNCATED
    for column in range(rewards.shape[1]):
        seat = state.seat + column
        total = 0.0 if opening else earned(params, state, seat, setup.reward_is_outcome)
        rewards[row, column] = total - state.paid[seat]
        state.paid[seat] = total
        flags[OFFENDER_ROWS + column, row] = ended and state.offenders >> seat & 1


@inline
def fetch_ahead(observations: Array, row: int, third: int) -> None:
    """Fetch part of a later row. In one burst the fetches would queue; in parts they overlap with the rules' work."""
    size = observations.strides[0]
    if size > _BUSY_BYTES:
        start = (row + _AHEAD) * size
        prefetch(observations, start + third * size // 3, start + (third + 1) * size // 3)


@entry
def run(
    all_params: Array,
    states: Array,
    setups: Array,
    script: Array,
    rows: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
    flags: Array,
    seats: Array,
    orders: int,
) -> int:
    """Carry out `orders` on some rows of a batch, and write what the next to decide in each game sees."""
    setup = setups[0]
    if orders & CHECK:
        for row in rows:
            state = states[row]
            action = actions[row]
            if action < 0 or action >= masks.shape[1]:
                return int(-1 - row)
            must_be_legal = setup.on_illegal == RAISE and state.status == DECIDING and state.stage != ENDING_SEEN
            if must_be_legal and not contract.is_legal(params_of(all_params, row), state, action):
                return int(-1 - row)
    news = 0
    if orders == CHECK:
        return news
    for row in rows:
        params = params_of(all_params, row)
        state = states[row]
        mask = masks[row]
        if states.itemsize > _BUSY_BYTES:
            prefetch(states, (row + _AHEAD) * states.itemsize, (row + _AHEAD) * states.itemsize + _BUSY_BYTES)
        action = -1
        if orders & RESTART or state.stage == ENDING_SEEN:
            start_episode(params, state, setups[row if len(setups) > 1 else 0], 0 if orders & RESTART else NO_SCRIPT)
        elif not is_over(state):
            if contract.is_legal(params, state, actions[row]):
                action = actions[row]
            elif setup.on_illegal == REPLACE:
                action = random_action(params, state, mask)
            else:
                state.offenders |= 1 << state.to_move
                state.status = FINISHED
                news |= FORFEITED
        fetch_ahead(observations, row, 0)
        advance(params, state, action, script, mask)
        fetch_ahead(observations, row, 1)
        if state.awaited == NOBODY:
            settle(params, state, setup, row, rewards, flags)
        else:
            news |= PLAYERS_AWAITED
        seat = state.to_move if setup.seat == EVERY_SEAT or state.awaited != NOBODY else state.seat
        seats[row] = seat
        contract.observe(params, state, np.int64(seat), observations[row])  # type: ignore[arg-type]
        fetch_ahead(observations, row, 2)
        write_mask(params, state, mask)
    return news
