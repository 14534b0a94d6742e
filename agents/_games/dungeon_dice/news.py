"""What has just happened in Dungeon Dice, in words that follow a player's name."""

from typing import Any

from dungeon_envs import Position
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.state import (
    BANK,
    CHALLENGE,
    CHALLENGE_GUARDS,
    CHALLENGE_ROLLS,
    DICE,
    FATAL_GUARDS,
    GUARD,
)
from dungeon_envs._games.dungeon_dice.words import View, counted

CHALLENGE_RULE = (
    f"In a challenge, {DICE} dice are rolled up to {CHALLENGE_ROLLS} times, and each guard is set aside. "
    f"It takes {CHALLENGE_GUARDS} guards to win."
)


def turn_ended(before: Position, after: Position) -> bool:
    return after.is_over or bool(after.view()["turns"] != before.view()["turns"])


def move_words(before: Position, action: int) -> str:
    move = before.describe(action)
    if not BANK <= action < CHALLENGE:
        return move
    had = before.view()["cards"][before.to_move]
    has = before.copy().play(action).view()["cards"][before.to_move]
    return f"{move}, which wins {counted(has - had, 'card')}, for {has} in all"


def _challenge_words(before: Position, after: Position) -> str:
    view = before.view()
    rival = view["challenged"]
    guards = f"{CHALLENGE_GUARDS} guards in {CHALLENGE_ROLLS} rolls"
    if not turn_ended(before, after):
        taken = view["cards"][rival] - after.view()["cards"][rival]
        return f"gets {guards}, wins the challenge, and takes {counted(taken, 'card')} from player {rival}"
    lost = f"gets fewer than {guards}, and loses the challenge. The turn ends"
    if view["at_stake"]:
        return f"{lost}, and player {rival} gets {counted(view['at_stake'], 'card')} back"
    return f"{lost}, and player {rival} loses no cards"


def _why_lost(view: View, faces: Any) -> str:
    guards = view["wall"][GUARD] + list(faces).count(GUARD)
    if guards >= FATAL_GUARDS:
        why = f"That makes {guards} guards, so the turn is lost"
    else:
        why = "No die matches another, in the roll or on the wall, so the turn is lost"
    if view["at_stake"]:
        return f"{why}, with {counted(view['at_stake'], 'card')} at stake"
    return why


def chance_words(before: Position, outcome: Any, after: Position) -> str:
    view = before.view()
    if view["challenged"] is not None:
        return _challenge_words(before, after)
    if turn_ended(before, after):
        return f"{GAME.chance_words(outcome)}. {_why_lost(view, outcome)}"
    return GAME.chance_words(outcome)
