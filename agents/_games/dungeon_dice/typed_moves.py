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


def read_move(position: Position, text: str) -> int:
    """The one legal action that agrees with all that was typed."""
    legal, view = position.legal_actions(), position.view()
    for count, word in re.findall(_COUNTED, text.casefold()):
        if view["roll"] is None or str(view["roll"][_TOOL_WORDS[word].bit_length() - 1]) != count:
            raise InputError(
                f"That is not what you rolled. A tool is kept with all its rolled dice: {_choices(position, legal)}"
            )
    typed = re.findall(r"\w+", re.sub(_COUNTED, r"\2", text.casefold()))
    words = {choose(word, _DICE_WORDS, "word") if re.search(r"\D", word) else word for word in typed} - set(_FILLERS)
    seats, tools = {word for word in words if word.isdecimal()}, sum({_TOOL_WORDS.get(word, 0) for word in words})
    rolls, banks = "roll" in words, bool(words & {"bank", "stop"})
    if "challenge" in words or words == {"again"}:
        fitting = [action for action in legal if action >= CHALLENGE and seats <= {str(challenge_target(view, action))}]
        fitting = [] if rolls or banks or tools else fitting
    else:
        fitting = [action for action in legal if action < CHALLENGE and not (rolls if action >= BANK else banks)]
        fitting = [] if seats or not words else fitting
        if tools or words & {"no", "none", "nothing"}:
            fitting = [action for action in fitting if action & ALL_TOOLS == tools]
        elif "all" in words or banks:
            most = max((action & ALL_TOOLS for action in legal), default=ROLL)
            fitting = [action for action in fitting if view["roll"] is None or action & ALL_TOOLS == most]
    if len(fitting) == 1:
        return fitting[0]
    choices = _choices(position, fitting or legal)
    raise InputError(f"{'Which do you mean' if fitting else 'That is not possible now. You can'}: {choices}")
