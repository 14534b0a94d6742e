"""Dungeon Dice explained, for prompts, the page and the terminal. A change here needs a new `text.VERSION`."""

from dungeon_envs import Position
from dungeon_envs._games.dungeon_dice.chance import challenge_outcomes
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import BANK, CHALLENGE, DICE
from dungeon_envs._games.dungeon_dice.words import View, challenge_target, counted, dice_words

from ..._contracts.words import WordSupport

_CHALLENGE_CHANCE = f"{challenge_outcomes()[1][1]:.4%}"


def rules_of(position: Position) -> DiceRules:
    return GAME.observed_rules(position.observation())


def rules_words(rules: DiceRules) -> list[str]:
    goal = counted(rules.goal, "card")
    taken = counted(rules.challenge_cards, "card")
    aim = f"{rules.players} players take turns, in the order of their numbers. The first to bank {goal} or more wins."
    keeping = "You choose which matching tools go on the wall, each with all its rolled dice. At least one die must go."
    guards = "Matching guards go on the wall, with no choice."
    full_wall = "With all six dice on the wall, you must bank."
    if rules.players == 1:
        aim = f"You play alone. Bank {goal} or more in as few turns as you can."
    if rules.keeps == "forced":
        keeping = "Every matching tool goes on the wall, with all its rolled dice."
    if rules.guards == "every":
        guards = "Every rolled guard goes on the wall, with no choice, whether it matches or not."
    if rules.hot_dice:
        full_wall = (
            "With all six dice on the wall, you may instead clear it and roll six again. Its cards stay at stake."
        )
    lines = [
        aim,
        "There are six dice. Each has five tools (shovel, key, lantern, dagger, ladder) and a guard.",
        "To dig, roll the dice that are not on the wall. A rolled symbol matches if the roll and the wall together "
        "hold two or more of it.",
        f"{keeping} {guards}",
        "If no die can go on the wall, or it would hold three guards, your turn ends and you lose the cards at stake.",
        "Each tool on the wall is worth 1, 2, 3 or 4 cards for 3, 4, 5 or 6 dice. Three pairs, guards included, are "
        "worth 1 card. Six different symbols in one roll all go on the wall, and are worth 3 cards.",
        f"After each roll, either bank the cards at stake, which ends your turn, or roll again. {full_wall}",
    ]
    if rules.players > 1 and rules.challenge_cards:
        lines.append(
            f"Instead of digging, you may challenge a player who has {taken} or more. "
            f"With a chance of {_CHALLENGE_CHANCE} you "
            f"take {taken}, and then either bank or challenge that player again, if they still have enough. A failure "
            "ends your turn, and gives back all that you took in it."
        )
    return lines


def table_words(position: Position) -> list[str]:
    """Describe a position whose observer is in seat 0."""
    view = position.view()
    if len(view["cards"]) > 1:
        cards = [f"Player {seat} has {counted(count, 'card')}." for seat, count in enumerate(view["cards"])]
        lines = [" ".join(["You are player 0.", *cards])]
    else:
        lines = [f"You have {counted(view['cards'][0], 'card')}."]
    if view["over"]:
        return lines
    if view["challenged"] is not None:
        verb = "are challenging" if position.is_chance else "have won a challenge against"
        lines.append(f"You {verb} player {view['challenged']}.")
    elif view["roll"] is None and not position.is_chance:
        return [*lines, "Your turn begins."]
    else:
        lines.append(f"On the wall: {dice_words(view['wall']) if any(view['wall']) else 'nothing'}.")
        lines.append("A roll is due." if view["roll"] is None else f"Just rolled: {dice_words(view['roll'])}.")
    or_more = " or more" if view["at_stake"] >= view["goal"] else ""  # an observation counts no further
    return [*lines, f"At stake so far: {counted(min(view['at_stake'], view['goal']), 'card')}{or_more}."]


def _banking(view: View, after: View) -> str:
    total = after["cards"][view["to_move"]]
    if total >= view["goal"]:
        return "banks enough cards to escape"
    return f"banks {counted(total - view['cards'][view['to_move']], 'card')}, for {total} in all"


def effects(position: Position, actions: list[int]) -> list[str]:
    """Find what each action does by playing it, so that each rule stays in its kernel."""
    view = position.view()

    def effect(action: int) -> str:
        if action >= CHALLENGE:
            taken = counted(rules_of(position).challenge_cards, "card")
            back = counted(view["at_stake"], "card")
            failure = f"gives back {back}" if view["at_stake"] else "ends the turn"
            rival = challenge_target(view, action)
            return f"takes {taken} from player {rival} with a chance of {_CHALLENGE_CHANCE}; a failure {failure}"
        after = position.copy().play(action).view()
        if action >= BANK:
            return _banking(view, after)
        left = DICE - sum(after["wall"])
        stake = min(after["at_stake"], view["goal"])
        return f"rolls {left} {'die' if left == 1 else 'dice'}, with {counted(stake, 'card')} at stake"

    return list(map(effect, actions))


class DiceWords(WordSupport[DiceRules]):
    def rules_words(self, position: Position, rules: DiceRules | None = None) -> list[str]:
        limit = [] if rules is None else [f"A game that nobody has won after {rules.max_turns:,} turns is cut off."]
        return rules_words(rules_of(position)) + limit

    def table_words(self, position: Position) -> list[str]:
        return table_words(position)

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        return effects(position, actions)
