"""The kernels that run a batch of any game: episodes, scripted opponents, illegal actions and rewards.

`rules` is an array with one record for the whole batch, or with one for each game. So is `setups`, whose records
differ in their opponents only.
"""

import numpy as np

from .._jit.bits import count_bits, random_below, random_word
from .._jit.compiling import Array, Record, entry, inline, kernel, record
from .._jit.simd import prefetch
from . import contract
from .contract import CHANCE, DECIDING, FINISHED, MAX_PLAYERS, TRUNCATED, is_over, seat_after

# game.controllers; a number from 0 up names a guest, which is a player object that Python must ask
CALLER, RANDOM, HEURISTIC = -1, -2, -3
NO_GUEST = -1
# game.stage
ENDING_SEEN, NOTHING_SEEN, UNDER_WAY = range(3)
# setup.seat
DRAWN_SEAT, EVERY_SEAT = -1, -2
# setup.on_illegal
FORFEIT, RAISE, REPLACE = range(3)
# Orders to `run`, which add up.
CHECK, RESTART, ACT = 1, 2, 4
# News from `run`, which adds up. A negative answer is -1 - the row that was refused.
GUESTS_WAIT, FORFEITED = 1, 2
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
def rules_of(rules: Array, row: int) -> Record:
    return rules[row if len(rules) > 1 else 0]


@inline
def write_mask(rules: Record, game: Record, mask: Array) -> None:
    """The legal actions. A finished game offers action 0, since an empty mask gives a learner NaNs."""
    for action in range(len(mask)):
        mask[action] = 0
    if game.status == DECIDING:
        contract.mark_legal(rules, game, mask)
    elif is_over(game):
        mask[0] = 1


@kernel
def random_action(rules: Record, game: Record, mask: Array) -> int:
    """A legal action, each as likely. `mask` is scratch space."""
    write_mask(rules, game, mask)
    legal = 0
    for action in range(len(mask)):
        legal += mask[action]
    skip = random_below(game.whim, legal)
    for action in range(len(mask)):
        skip -= mask[action]
        if skip < 0:
            return action
    return 0


@kernel
def outcome(rules: Record, game: Record, seat: int) -> float:
    """The winners share +1 and the others share -1; if all tie, 0."""
    if game.status != FINISHED:
        return 0.0
    everyone = (1 << rules.players) - 1
    if game.offenders >> seat & 1:
        return -1.0
    winners = everyone & ~game.offenders if game.offenders else contract.winners(rules, game)
    if winners == everyone:
        return 0.0
    share: float = 1 / count_bits(winners) if winners >> seat & 1 else -1 / count_bits(everyone & ~winners)
    return share


@inline
def earned(rules: Record, game: Record, seat: int, reward_is_outcome: bool) -> float:
    """A seat's return so far."""
    if reward_is_outcome:
        return outcome(rules, game, seat) if is_over(game) else 0.0
    if is_over(game) and game.offenders >> seat & 1:
        return float(rules.worst_tally)
    return float(contract.tally(rules, game, seat))


@kernel
def start_episode(rules: Record, game: Record, setup: Record, scripted: int) -> None:
    game.luck.state = random_word(game.episodes)
    game.whim.state = random_word(game.episodes)
    game.scripted = scripted
    game.stage = NOTHING_SEEN
    game.offenders = 0
    game.seat = random_below(game.whim, rules.players) if setup.seat == DRAWN_SEAT else max(setup.seat, 0)
    for steps in range(rules.players):
        seat = seat_after(rules, game.seat, steps)
        game.paid[seat] = 0
        game.controllers[seat] = CALLER if steps == 0 or setup.seat == EVERY_SEAT else setup.opponents[steps - 1]
    contract.begin(rules, game)


@inline
def advance(rules: Record, game: Record, action: int, script: Array, mask: Array) -> None:
    """Take an action, unless it is negative, and play on until the game ends or Python must decide."""
    game.guest = NO_GUEST
    while True:
        if action >= 0:
            contract.play(rules, game, action)
        while game.status == CHANCE:
            contract.resolve(rules, game, contract.draw(rules, game, script))
        if is_over(game):
            return
        controller = game.controllers[game.to_move]
        if controller >= CALLER:
            game.guest = controller
            return
        action = contract.heuristic(rules, game) if controller == HEURISTIC else random_action(rules, game, mask)


@inline
def settle(rules: Record, game: Record, setup: Record, row: int, rewards: Array, flags: Array) -> None:
    """Pay what has been earned since the last step. An ending that came before the first step waits for it."""
    opening = game.stage == NOTHING_SEEN
    ended = is_over(game) and not opening
    game.stage = ENDING_SEEN if ended else UNDER_WAY
    flags[TERMINATED_ROW, row] = ended and game.status == FINISHED
    flags[TRUNCATED_ROW, row] = ended and game.status == TRUNCATED
    for column in range(rewards.shape[1]):
        seat = game.seat + column
        total = 0.0 if opening else earned(rules, game, seat, setup.reward_is_outcome)
        rewards[row, column] = total - game.paid[seat]
        game.paid[seat] = total
        flags[OFFENDER_ROWS + column, row] = ended and game.offenders >> seat & 1


@inline
def fetch_ahead(observations: Array, row: int, third: int) -> None:
    """Fetch part of a later row. In one burst the fetches would queue; in parts they overlap with the rules' work."""
    size = observations.strides[0]
    if size > _BUSY_BYTES:
        prefetch(
            observations, (row + _AHEAD) * size + third * size // 3, (row + _AHEAD) * size + (third + 1) * size // 3
        )


@entry
def run(
    all_rules: Array,
    games: Array,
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
            game, action = games[row], actions[row]
            if action < 0 or action >= masks.shape[1]:
                return int(-1 - row)
            must_be_legal = setup.on_illegal == RAISE and game.status == DECIDING and game.stage != ENDING_SEEN
            if must_be_legal and not contract.is_legal(rules_of(all_rules, row), game, action):
                return int(-1 - row)
    news = 0
    if orders == CHECK:
        return news
    for row in rows:
        rules, game, mask = rules_of(all_rules, row), games[row], masks[row]
        if games.itemsize > _BUSY_BYTES:
            prefetch(games, (row + _AHEAD) * games.itemsize, (row + _AHEAD) * games.itemsize + _BUSY_BYTES)
        action = -1
        if orders & RESTART or game.stage == ENDING_SEEN:
            start_episode(rules, game, setups[row if len(setups) > 1 else 0], 0 if orders & RESTART else NO_SCRIPT)
        elif not is_over(game):
            if contract.is_legal(rules, game, actions[row]):
                action = actions[row]
            elif setup.on_illegal == REPLACE:
                action = random_action(rules, game, mask)
            else:
                game.offenders |= 1 << game.to_move
                game.status = FINISHED
                news |= FORFEITED
        fetch_ahead(observations, row, 0)
        advance(rules, game, action, script, mask)
        fetch_ahead(observations, row, 1)
        if game.guest == NO_GUEST:
            settle(rules, game, setup, row, rewards, flags)
        else:
            news |= GUESTS_WAIT
        seat = game.to_move if setup.seat == EVERY_SEAT or game.guest != NO_GUEST else game.seat
        seats[row] = seat
        contract.observe(rules, game, np.int64(seat), observations[row])  # type: ignore[arg-type]
        fetch_ahead(observations, row, 2)
        write_mask(rules, game, mask)
    return news
