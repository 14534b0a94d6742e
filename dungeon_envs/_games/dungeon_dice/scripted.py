"""The `heuristic` baseline of Dungeon Dice. Its choices are part of `DungeonDice-v0` and never change."""

from ..._core import contract
from ..._core.contract import seat_after
from ..._jit.compiling import Record, implements, inline
from .rules import dice_left_after, may_challenge, moving_guards, wall_cards
from .state import BANK, CHALLENGE, CHALLENGE_WON, GUARD, PARAMS, ROLL, TOOLS, TURN_START

SAFE_DICE = 3


@inline
def shift_wall(params: Record, state: Record, keep: int, direction: int, guards: int) -> None:
    state.wall[GUARD] += direction * guards
    for tool in range(TOOLS):
        state.wall[tool] += direction * state.roll[tool] * (keep >> tool & 1)


@inline
def stake_after(params: Record, state: Record, keep: int) -> int:
    """The cards that would be at stake after a keep."""
    guards = moving_guards(params, state)
    shift_wall(params, state, keep, 1, guards)
    cards = state.carried + wall_cards(state.wall)
    shift_wall(params, state, keep, -1, guards)
    return int(cards)


@implements(contract.heuristic, PARAMS)
def heuristic(params: Record, state: Record) -> int:
    """Challenge the richest opponent once; otherwise dig, and bank once a card is at stake and few dice are left.

    While nothing is at stake it keeps only its first matching tool, to leave more dice to roll.
    """
    if state.phase == CHALLENGE_WON:
        return BANK
    if state.phase == TURN_START:
        action = ROLL
        most = 0
        for steps in range(1, params.players):
            cards = state.cards[seat_after(params, state.to_move, steps)]
            if cards > most and may_challenge(params, state, steps):
                action = CHALLENGE + steps - 1
                most = cards
        return action
    keep = int(state.matching)
    stake = stake_after(params, state, keep)
    dice_left = dice_left_after(params, state, keep)
    banking_wins = state.cards[state.to_move] + stake >= params.goal
    if dice_left == 0 or (stake > 0 and (dice_left < SAFE_DICE or banking_wins)):
        return BANK + keep
    if params.forced_keeps or stake > 0:
        return keep
    return keep & -keep  # its lowest bit: the first matching tool
