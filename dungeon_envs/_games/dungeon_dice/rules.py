"""The rules of Dungeon Dice."""

from ..._core import contract
from ..._core.contract import CHANCE, DECIDING, FINISHED, TRUNCATED, is_over, seat_after
from ..._jit.bits import random_bits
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
    ROLL,
    ROLLING,
    RULES,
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
def at_stake(game: Record) -> int:
    return int(game.carried + wall_cards(game.wall))


@inline
def matches(game: Record, face: int) -> bool:
    return bool((game.roll[face] > 0) & (game.roll[face] + game.wall[face] >= 2))


@inline
def matching_tools(game: Record) -> int:
    tools = 0
    for tool in range(TOOLS):
        tools |= matches(game, tool) << tool
    return ALL_TOOLS if is_six_different(game.roll) else tools


@inline
def moving_guards(rules: Record, game: Record) -> int:
    """The rolled guards that go on the wall, which is never a choice."""
    return int(game.roll[GUARD] * (rules.every_guard | matches(game, GUARD) | is_six_different(game.roll)))


@inline
def dice_left_after(rules: Record, game: Record, keep: int) -> int:
    left = count_dice(game.roll) - moving_guards(rules, game)
    for tool in range(TOOLS):
        left -= game.roll[tool] * (keep >> tool & 1)
    return left


@inline
def may_keep(rules: Record, game: Record, keep: int) -> bool:
    if rules.forced_keeps or is_six_different(game.roll):
        return bool(keep == game.matching)
    return bool(keep & ~game.matching == 0 and (keep != 0 or moving_guards(rules, game) > 0))


@inline
def may_roll_on(rules: Record, game: Record, keep: int) -> bool:
    return bool(rules.hot_dice | (dice_left_after(rules, game, keep) > 0))


@inline
def may_challenge(rules: Record, game: Record, steps: int) -> bool:
    if steps >= rules.players or (game.phase == CHALLENGE_WON and steps != game.target):
        return False
    return bool(0 < rules.challenge_cards <= game.cards[seat_after(rules, game.to_move, steps)])


@implements(contract.is_legal, RULES)
def is_legal(rules: Record, game: Record, action: int) -> bool:
    if action >= CHALLENGE:
        return game.phase != KEEPING and may_challenge(rules, game, action - CHALLENGE + 1)
    if game.phase == KEEPING:
        keep = action & ALL_TOOLS
        return may_keep(rules, game, keep) and (action >= BANK or may_roll_on(rules, game, keep))
    return action == (ROLL if game.phase == TURN_START else BANK)


@implements(contract.mark_legal, RULES)
def mark_legal(rules: Record, game: Record, mask: Array) -> None:
    if game.phase != KEEPING:
        mask[ROLL if game.phase == TURN_START else BANK] = 1
        for steps in range(1, rules.players):
            mask[CHALLENGE + steps - 1] = may_challenge(rules, game, steps)
        return
    keep = int(game.matching)
    while True:
        if may_keep(rules, game, keep):
            mask[BANK + keep] = 1
            mask[keep] = may_roll_on(rules, game, keep)
        if keep == 0:
            return
        keep = (keep - 1) & game.matching  # the next smaller subset


@inline
def clear(counts: Array) -> None:
    for face in range(FACES):
        counts[face] = 0


@inline
def enter(game: Record, phase: int) -> None:
    game.phase = phase
    game.status = CHANCE if phase >= ROLLING else DECIDING


@inline
def clear_turn(game: Record) -> None:
    clear(game.wall)
    clear(game.roll)
    game.carried = game.target = game.matching = 0
    enter(game, TURN_START)


@implements(contract.begin, RULES)
def begin(rules: Record, game: Record) -> None:
    clear_turn(game)
    for seat in range(rules.players):
        game.cards[seat] = 0
    game.to_move = 0
    game.turns = 1


@inline
def end_turn(rules: Record, game: Record) -> None:
    """Pass the dice on. Whatever is still at stake is lost."""
    clear_turn(game)
    if game.cards[game.to_move] >= rules.goal:
        game.status = FINISHED
    elif game.turns >= rules.max_turns:
        game.status = TRUNCATED
    else:
        game.to_move = seat_after(rules, game.to_move, 1)
        game.turns += 1


@inline
def move_to_wall(rules: Record, game: Record, keep: int) -> None:
    game.wall[GUARD] += moving_guards(rules, game)
    for tool in range(TOOLS):
        game.wall[tool] += game.roll[tool] * (keep >> tool & 1)
    clear(game.roll)
    game.matching = 0


@implements(contract.play, RULES)
def play(rules: Record, game: Record, action: int) -> None:
    if action >= CHALLENGE:
        game.target = action - CHALLENGE + 1
        enter(game, CHALLENGING)
        return
    move_to_wall(rules, game, action & ALL_TOOLS)
    if action >= BANK:
        game.cards[game.to_move] += at_stake(game)
        end_turn(rules, game)
        return
    if count_dice(game.wall) == DICE:  # hot dice
        game.carried = at_stake(game)
        clear(game.wall)
    enter(game, ROLLING)


@inline
def roll_dice(game: Record, script: Array, dice: int) -> int:
    """The outcome of one roll. The faces are the base-6 digits of one random fraction."""
    fraction, outcome = random_bits(game.luck, 60), 0
    if game.scripted < len(script):
        fixed = min(dice, len(script) - game.scripted)
        for die in range(fixed):
            outcome += 1 << (COUNT_BITS * script[game.scripted + die])
        game.scripted += fixed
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
def roll_challenge(game: Record, script: Array) -> int:
    """1 if the challenge succeeds, 0 if it fails."""
    guards = 0
    for _ in range(CHALLENGE_ROLLS):
        guards += count_in(roll_dice(game, script, DICE - guards), GUARD)
        if guards >= CHALLENGE_GUARDS:
            return 1
    return 0


@implements(contract.draw, RULES)
def draw(rules: Record, game: Record, script: Array) -> int:
    if game.phase == CHALLENGING:
        return roll_challenge(game, script)
    return roll_dice(game, script, DICE - count_dice(game.wall))


@implements(contract.resolve, RULES)
def resolve(rules: Record, game: Record, outcome: int) -> None:
    if game.phase == CHALLENGING:
        opponent = seat_after(rules, game.to_move, game.target)
        if outcome:
            game.cards[opponent] -= rules.challenge_cards
            game.carried += rules.challenge_cards
            enter(game, CHALLENGE_WON)
        else:
            game.cards[opponent] += game.carried
            end_turn(rules, game)
        return
    for face in range(FACES):
        game.roll[face] = count_in(outcome, face)
    game.matching = matching_tools(game)
    if is_lost(rules, game):
        end_turn(rules, game)
    else:
        enter(game, KEEPING)


@inline
def is_lost(rules: Record, game: Record) -> bool:
    guards = moving_guards(rules, game)
    return bool(((game.matching == 0) & (guards == 0)) | (game.wall[GUARD] + guards >= FATAL_GUARDS))


@implements(contract.tally, RULES)
def tally(rules: Record, game: Record, seat: int) -> int:
    """Minus the turns that have ended."""
    return int(1 - game.turns - is_over(game))


@implements(contract.winners, RULES)
def winners(rules: Record, game: Record) -> int:
    return int(1 << game.to_move)
