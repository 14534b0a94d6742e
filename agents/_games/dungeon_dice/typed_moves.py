"""Moves as people type them."""

import re

from dungeon_envs._core.position import Position
from dungeon_envs._games.dungeon_dice.state import ALL_TOOLS, BANK, CHALLENGE, ROLL, SYMBOLS, TOOLS
from dungeon_envs._games.dungeon_dice.words import challenge_target
from dungeon_envs._games.mysterious_dungeons.scene import space_name
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS
from dungeon_envs._input.checks import choose

HELP = {
    "dungeon-dice": 'Type "roll", "keep keys roll", "keep keys and ladder bank", "bank" or "challenge 1".',
    "mysterious-dungeons": 'Type a space and its clockwise quarter turns, such as "b4 turn 1" or "b4 1".',
}
_FILLERS = ("keep", "and", "then", "the", "player", "tools", "six", "on", "guard", "guards")
_TOOL_WORDS = {
    word: 1 << tool for tool in range(TOOLS) for word in (SYMBOLS[tool].rstrip("s"), SYMBOLS[tool].rstrip("s") + "s")
}
_DICE_WORDS = (*_TOOL_WORDS, "roll", "bank", "stop", "challenge", "again", "all", "no", "none", "nothing", *_FILLERS)


def _dice_move(position: Position, text: str) -> int:
    """The one legal action that agrees with all that was typed."""
    typed, legal, view = re.findall(r"\w+", text), position.legal_actions(), position.view()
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
    choices = "; ".join(position.describe(action) for action in fitting or legal)
    raise ValueError(f"{'Which do you mean' if fitting else 'That is not possible now. You can'}: {choices}")


def _tile_move(position: Position, text: str) -> int:
    all_params, tile = position._all_params[0], position.view()["tile"]
    names = [
        space_name(space, int(all_params["columns"])) for space in range(all_params["rows"] * all_params["columns"])
    ]
    typed = re.fullmatch(r"(?:place\s+)?([a-z]+)\s*(\d+)(?:[\s,]+(?:turns?\s*)?([0-3]))?", text)
    if not typed:
        raise ValueError(HELP["mysterious-dungeons"] + " Turns run from 0 to 3.")
    if typed[1] + typed[2] not in names:
        raise ValueError(f"There is no space {typed[1]}{typed[2]}: they run from {names[0]} to {names[-1]}.")
    action = names.index(typed[1] + typed[2]) * ROTATIONS + int(typed[3] or 0)
    if action not in position.legal_actions():
        raise ValueError(f"Not there: {position._game.why_illegal(all_params, position._states[0], action)}.")
    if typed[3] is None and all_params["looks"][tile] > 1:
        raise ValueError(f'Add the turns, from 0 to 3, as in "{names[action // ROTATIONS]} turn 0".')
    return action


def read_move(position: Position, text: str) -> int:
    """A legal action, or a ValueError that says what to type."""
    read = _dice_move if position._game.name == "dungeon-dice" else _tile_move
    return read(position, text.strip().casefold())
