"""Moves as people type them."""

import re

from dungeon_envs import Position
from dungeon_envs._api import InputError, choose
from dungeon_envs._games.dungeon_dice.state import ALL_TOOLS, BANK, CHALLENGE, ROLL, SYMBOLS, TOOLS
from dungeon_envs._games.dungeon_dice.words import challenge_target

HELP = 'Type "roll", "keep keys roll", "keep keys and ladder bank", "bank" or "challenge 1".'

_FILLERS = ("keep", "and", "then", "the", "player", "tools", "six", "on", "guard", "guards")
_TOOL_WORDS = {
    word: 1 << tool for tool in range(TOOLS) for word in (SYMBOLS[tool].rstrip("s"), SYMBOLS[tool].rstrip("s") + "s")
}
_DICE_WORDS = (*_TOOL_WORDS, "roll", "bank", "stop", "challenge", "again", "all", "no", "none", "nothing", *_FILLERS)
_COUNTED = rf"\b(\d+) *({'|'.join(_TOOL_WORDS)})\b"


def _choices(position: Position, actions: list[int]) -> str:
    return "; ".join(map(position.describe, actions))


def _fitting(position: Position, words: set[str]) -> list[int]:
    """Return the legal actions that agree with all the words."""
    legal = position.legal_actions()
    view = position.view()
    seats = {word for word in words if word.isdecimal()}
    tools = sum({_TOOL_WORDS.get(word, 0) for word in words})
    rolls = "roll" in words
    banks = bool(words & {"bank", "stop"})
    if "challenge" in words or words == {"again"}:
        if rolls or banks or tools:
            return []
        return [action for action in legal if action >= CHALLENGE and seats <= {str(challenge_target(view, action))}]
    if seats or not words:
        return []
    digs = [action for action in legal if action < CHALLENGE]
    if rolls:
        digs = [action for action in digs if action < BANK]
    if banks:
        digs = [action for action in digs if action >= BANK]
    if tools or words & {"no", "none", "nothing"}:
        return [action for action in digs if action & ALL_TOOLS == tools]
    if ("all" in words or banks) and view["roll"] is not None:
        most = max((action & ALL_TOOLS for action in legal), default=ROLL)
        return [action for action in digs if action & ALL_TOOLS == most]
    return digs


def read_move(position: Position, text: str) -> int:
    """Return the one legal action that agrees with all that was typed."""
    legal = position.legal_actions()
    roll = position.view()["roll"]
    for count, word in re.findall(_COUNTED, text.casefold()):
        tool = _TOOL_WORDS[word].bit_length() - 1
        if roll is None or str(roll[tool]) != count:
            raise InputError(
                f"That is not what you rolled. A tool is kept with all its rolled dice: {_choices(position, legal)}"
            )
    typed = re.findall(r"\w+", re.sub(_COUNTED, r"\2", text.casefold()))
    words = {word if word.isdecimal() else choose(word, _DICE_WORDS, "word") for word in typed}
    fitting = _fitting(position, words - set(_FILLERS))
    if not fitting:
        raise InputError(f"That is not possible now. You can: {_choices(position, legal)}")
    if len(fitting) > 1:
        raise InputError(f"Which do you mean: {_choices(position, fitting)}")
    return fitting[0]
