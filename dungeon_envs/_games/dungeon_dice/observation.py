"""What a Dungeon Dice player sees, and the way back to a table."""

from ..._core import contract
from ..._core.contract import DECIDING, FINISHED, seat_after
from ..._jit.compiling import Array, Record, implements, inline
from .rules import at_stake, count_dice, enter, is_lost, matching_tools, wall_cards
from .state import CHALLENGE_WON, DICE, FACES, FATAL_GUARDS, GUARD, KEEPING, RULES, TURN_START

# Where each field starts. From SEATS on, each seat has SEAT_SIZE numbers, the observer's first.
GOAL, CHALLENGE_CARDS, FORCED_KEEPS, EVERY_GUARD, HOT_DICE = range(5)
PHASE = 5
PHASES = 3
WALL = PHASE + PHASES
ROLL = WALL + FACES
AT_STAKE = ROLL + FACES
SEATS = AT_STAKE + 1
CARDS, TO_MOVE, CHALLENGED = range(3)
SEAT_SIZE = 3

CARD_SCALE = 1024  # the rules' card counts are divided by this, which a float holds exactly


@implements(contract.observe, RULES)
def observe(rules: Record, game: Record, seat: int, out: Array) -> None:
    out[GOAL] = rules.goal / CARD_SCALE
    out[CHALLENGE_CARDS] = rules.challenge_cards / CARD_SCALE
    out[FORCED_KEEPS] = rules.forced_keeps
    out[EVERY_GUARD] = rules.every_guard
    out[HOT_DICE] = rules.hot_dice
    deciding = game.status == DECIDING
    for phase in range(PHASES):
        out[PHASE + phase] = deciding & (game.phase == phase)
    for face in range(FACES):
        out[WALL + face] = game.wall[face]
        out[ROLL + face] = game.roll[face]
    out[AT_STAKE] = min(at_stake(game), rules.goal) / rules.goal
    challenged = seat_after(rules, game.to_move, game.target) if game.target else -1
    for steps in range(rules.players):
        other, start = seat_after(rules, seat, steps), SEATS + steps * SEAT_SIZE
        out[start + CARDS] = min(game.cards[other], rules.goal) / rules.goal
        out[start + TO_MOVE] = deciding & (other == game.to_move)
        out[start + CHALLENGED] = other == challenged


@inline
def nearest(value: float, most: int) -> int:
    """The nearest whole number from 0 to `most`, whatever the float holds."""
    return int(min(value, most) + 0.5) if value > 0 else 0


@implements(contract.restore, RULES)
def restore(rules: Record, game: Record, observation: Array) -> bool:
    for index in range(len(observation)):
        if not 0 <= observation[index] <= DICE:
            return False
    for face in range(FACES):
        game.wall[face] = nearest(observation[WALL + face], DICE)
        game.roll[face] = nearest(observation[ROLL + face], DICE)
    game.carried = max(nearest(observation[AT_STAKE] * rules.goal, rules.goal) - wall_cards(game.wall), 0)
    game.matching = matching_tools(game)
    game.turns, game.to_move, game.target = 1, 0, 0
    challenged, escaped = -1, -1
    for seat in range(rules.players):
        start = SEATS + seat * SEAT_SIZE
        game.cards[seat] = nearest(observation[start + CARDS] * rules.goal, rules.goal)
        game.to_move = seat if observation[start + TO_MOVE] else game.to_move
        challenged = seat if observation[start + CHALLENGED] else challenged
        escaped = seat if game.cards[seat] == rules.goal else escaped
    dice = count_dice(game.wall) + count_dice(game.roll)
    if observation[PHASE + KEEPING]:
        enter(game, KEEPING)
        return escaped < 0 and dice == DICE and game.wall[GUARD] < FATAL_GUARDS and not is_lost(rules, game)
    if observation[PHASE + CHALLENGE_WON]:
        enter(game, CHALLENGE_WON)
        game.target = (challenged - game.to_move) % rules.players
        return bool(escaped < 0 and dice == 0 and challenged >= 0 and game.target > 0)
    enter(game, TURN_START)
    if escaped >= 0:
        game.status, game.to_move = FINISHED, escaped
    elif not observation[PHASE + TURN_START]:
        game.status = contract.TRUNCATED
    return bool(dice == 0 and game.carried == 0)
