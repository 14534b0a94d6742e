"""The `heuristic` baseline of Dungeon Dice. Its choices are part of `DungeonDice-v0` and never change."""

from ..._core import contract
from ..._core.contract import seat_after
from ..._jit.compiling import Record, implements, inline
from .rules import dice_left_after, may_challenge, moving_guards, wall_cards
from .state import BANK, CHALLENGE, CHALLENGE_WON, GUARD, ROLL, RULES, TOOLS, TURN_START

SAFE_DICE = 3


@inline
def shift_wall(rules: Record, game: Record, keep: int, direction: int, guards: int) -> None:
    game.wall[GUARD] += direction * guards
    for tool in range(TOOLS):
        game.wall[tool] += direction * game.roll[tool] * (keep >> tool & 1)


@inline
def stake_after(rules: Record, game: Record, keep: int) -> int:
    """The cards that would be at stake after a keep."""
    guards = moving_guards(rules, game)
    shift_wall(rules, game, keep, 1, guards)
    cards = game.carried + wall_cards(game.wall)
    shift_wall(rules, game, keep, -1, guards)
    return int(cards)


@implements(contract.heuristic, RULES)
def heuristic(rules: Record, game: Record) -> int:
    """Challenge the richest opponent once; otherwise dig, and bank once a card is at stake and few dice are left.

    While nothing is at stake it keeps only its first matching tool, to leave more dice to roll.
    """
    if game.phase == CHALLENGE_WON:
        return BANK
    if game.phase == TURN_START:
        action, most = ROLL, 0
        for steps in range(1, rules.players):
            cards = game.cards[seat_after(rules, game.to_move, steps)]
            if cards > most and may_challenge(rules, game, steps):
                action, most = CHALLENGE + steps - 1, cards
        return action
    keep = int(game.matching)
    stake, dice_left = stake_after(rules, game, keep), dice_left_after(rules, game, keep)
    if dice_left == 0 or (stake > 0 and (dice_left < SAFE_DICE or game.cards[game.to_move] + stake >= rules.goal)):
        return BANK + keep
    return keep if rules.forced_keeps or stake > 0 else keep & -keep
