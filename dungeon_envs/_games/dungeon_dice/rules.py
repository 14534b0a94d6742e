"""The rules of Dungeon Dice."""

from ..._core import contract
from ..._core.contract import CHANCE, DECIDING, FINISHED, SHARED_LUCK, TRUNCATED, is_over, seat_after
from ..._core.rng import random_bits, random_word
from ..._jit.compiling import Array, Record, implements, inline, kernel
from .state import (
    ALL_TOOLS,
    BANK,
    CHALLENGE,
    CHALLENGE_GUARDS,
    CHALLENGE_ROLLS,
    CHALLENGE_WON,
    CHALLENGING,
    COUNT_BITS,
    DICE,
    FACES,
    FATAL_GUARDS,
    GUARD,
    KEEPING,
    PARAMS,
    ROLL,
    ROLLING,
    TOOLS,
    TURN_START,
)


@inline
def count_dice(counts: Array) -> int:
    total = 0
    for face in range(FACES):
        total += counts[face]
    return total


@inline
def symbols_shown(counts: Array, times: int) -> int:
    """How many symbols show exactly so many times."""
    symbols = 0
    for face in range(FACES):
        symbols += counts[face] == times
    return symbols


@inline
def is_six_different(counts: Array) -> bool:
    return symbols_shown(counts, 1) == DICE


@inline
def wall_cards(wall: Array) -> int:
    """Tunnel cards that the dice on the wall are worth."""
    if is_six_different(wall):
        return 3
    if symbols_shown(wall, 2) == 3:
        return 1
    cards = 0
    for tool in range(TOOLS):
        cards += max(wall[tool] - 2, 0)
    return cards


@inline
def at_stake(state: Record) -> int:
    return int(state.carried + wall_cards(state.wall))


@inline
def matches(state: Record, face: int) -> bool:
    return bool((state.roll[face] > 0) & (state.roll[face] + state.wall[face] >= 2))


@inline
def matching_tools(state: Record) -> int:
    tools = 0
    for tool in range(TOOLS):
        tools |= matches(state, tool) << tool
    return ALL_TOOLS if is_six_different(state.roll) else tools


@inline
def moving_guards(params: Record, state: Record) -> int:
    """The rolled guards that go on the wall, which is never a choice."""
    return int(state.roll[GUARD] * (params.every_guard | matches(state, GUARD) | is_six_different(state.roll)))


@inline
def dice_left_after(params: Record, state: Record, keep: int) -> int:
    left = count_dice(state.roll) - moving_guards(params, state)
    for tool in range(TOOLS):
        left -= state.roll[tool] * (keep >> tool & 1)
    return left


@inline
def may_keep(params: Record, state: Record, keep: int) -> bool:
    if params.forced_keeps or is_six_different(state.roll):
        return bool(keep == state.matching)
    return bool(keep & ~state.matching == 0 and (keep != 0 or moving_guards(params, state) > 0))


@inline
def may_roll_on(params: Record, state: Record, keep: int) -> bool:
    return bool(params.hot_dice | (dice_left_after(params, state, keep) > 0))


@inline
def may_challenge(params: Record, state: Record, steps: int) -> bool:
    if steps >= params.players or (state.phase == CHALLENGE_WON and steps != state.target):
        return False
    return bool(0 < params.challenge_cards <= state.cards[seat_after(params, state.to_move, steps)])


@implements(contract.is_legal, PARAMS)
def is_legal(params: Record, state: Record, action: int) -> bool:
    if action >= CHALLENGE:
        return state.phase != KEEPING and may_challenge(params, state, action - CHALLENGE + 1)
    if state.phase == KEEPING:
        keep = action & ALL_TOOLS
        return may_keep(params, state, keep) and (action >= BANK or may_roll_on(params, state, keep))
    return action == (ROLL if state.phase == TURN_START else BANK)


@implements(contract.mark_legal, PARAMS)
def mark_legal(params: Record, state: Record, mask: Array) -> None:
    if state.phase != KEEPING:
        mask[ROLL if state.phase == TURN_START else BANK] = 1
        for steps in range(1, params.players):
            mask[CHALLENGE + steps - 1] = may_challenge(params, state, steps)
        return
    keep = int(state.matching)
    while True:
        if may_keep(params, state, keep):
            mask[BANK + keep] = 1
            mask[keep] = may_roll_on(params, state, keep)
        if keep == 0:
            return
        keep = (keep - 1) & state.matching  # the next smaller subset


@inline
def clear(counts: Array) -> None:
    for face in range(FACES):
        counts[face] = 0


@inline
def enter(state: Record, phase: int) -> None:
    state.phase = phase
    state.status = CHANCE if phase >= ROLLING else DECIDING


@inline
def clear_turn(state: Record) -> None:
    clear(state.wall)
    clear(state.roll)
    state.carried = state.target = state.matching = 0
    enter(state, TURN_START)


@implements(contract.begin, PARAMS)
def begin(params: Record, state: Record) -> None:
    clear_turn(state)
    for seat in range(params.players):
        state.cards[seat] = 0
    state.to_move = 0
    state.turns = 1


@inline
def end_turn(params: Record, state: Record) -> None:
    """Pass the dice on. Whatever is still at stake is lost."""
    clear_turn(state)
    if state.cards[state.to_move] >= params.goal:
        state.status = FINISHED
    elif state.turns >= params.max_turns:
        state.status = TRUNCATED
    else:
        state.to_move = seat_after(params, state.to_move, 1)
        state.turns += 1
        if state.scripted == SHARED_LUCK:
            state.chance_rng.state = random_word(state.episode_rng)


@inline
def move_to_wall(params: Record, state: Record, keep: int) -> None:
    state.wall[GUARD] += moving_guards(params, state)
    for tool in range(TOOLS):
        state.wall[tool] += state.roll[tool] * (keep >> tool & 1)
    clear(state.roll)
    state.matching = 0


@implements(contract.play, PARAMS)
def play(params: Record, state: Record, action: int) -> None:
    if action >= CHALLENGE:
        state.target = action - CHALLENGE + 1
        enter(state, CHALLENGING)
        return
    move_to_wall(params, state, action & ALL_TOOLS)
    if action >= BANK:
        state.cards[state.to_move] += at_stake(state)
        end_turn(params, state)
        return
    if count_dice(state.wall) == DICE:  # hot dice
        state.carried = at_stake(state)
        clear(state.wall)
    enter(state, ROLLING)


@inline
def roll_dice(state: Record, script: Array, dice: int) -> int:
    """The outcome of one roll. The faces are the base-6 digits of one random fraction."""
    fraction = random_bits(state.chance_rng, 60)
    outcome = 0
    if state.scripted < len(script):
        fixed = min(dice, len(script) - state.scripted)
        for die in range(fixed):
            outcome += 1 << (COUNT_BITS * script[state.scripted + die])
        state.scripted += fixed
        dice -= fixed
    for die in range(DICE):  # always six rounds, since a loop of changing length is mispredicted
        fraction *= FACES
        outcome += (die < dice) << (COUNT_BITS * (fraction >> 60))
        fraction &= (1 << 60) - 1
    return outcome


@inline
def count_in(outcome: int, face: int) -> int:
    return outcome >> (COUNT_BITS * face) & ((1 << COUNT_BITS) - 1)


@kernel
def roll_challenge(state: Record, script: Array) -> int:
    """1 if the challenge succeeds, 0 if it fails."""
    guards = 0
    for _ in range(CHALLENGE_ROLLS):
        guards += count_in(roll_dice(state, script, DICE - guards), GUARD)
        if guards >= CHALLENGE_GUARDS:
            return 1
    return 0


@implements(contract.draw, PARAMS)
def draw(params: Record, state: Record, script: Array) -> int:
    if state.phase == CHALLENGING:
        return roll_challenge(state, script)
    return roll_dice(state, script, DICE - count_dice(state.wall))


@implements(contract.resolve, PARAMS)
def resolve(params: Record, state: Record, outcome: int) -> None:
    if state.phase == CHALLENGING:
        opponent = seat_after(params, state.to_move, state.target)
        if outcome:
            state.cards[opponent] -= params.challenge_cards
            state.carried += params.challenge_cards
            enter(state, CHALLENGE_WON)
        else:
            state.cards[opponent] += state.carried
            end_turn(params, state)
        return
    for face in range(FACES):
        state.roll[face] = count_in(outcome, face)
    state.matching = matching_tools(state)
    if is_lost(params, state):
        end_turn(params, state)
    else:
        enter(state, KEEPING)


@inline
def is_lost(params: Record, state: Record) -> bool:
    guards = moving_guards(params, state)
    return bool(((state.matching == 0) & (guards == 0)) | (state.wall[GUARD] + guards >= FATAL_GUARDS))


@implements(contract.tally, PARAMS)
def tally(params: Record, state: Record, seat: int) -> int:
    """Minus the turns that have ended."""
    return int(1 - state.turns - is_over(state))


@implements(contract.winners, PARAMS)
def winners(params: Record, state: Record) -> int:
    return int(1 << state.to_move)
