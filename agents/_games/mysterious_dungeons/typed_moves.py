"""Placements as people type them."""

import re

from dungeon_envs import Position
from dungeon_envs._api import InputError, unpack
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.scene import space_name
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS

HELP = 'Type a space and its clockwise quarter turns, such as "b4 turn 1" or "b4 1".'


def read_move(position: Position, text: str) -> int:
    (params,), (state,) = unpack(GAME, position.observation())
    names = [space_name(space, int(params["columns"])) for space in range(params["rows"] * params["columns"])]
    typed = re.fullmatch(r"(?:place\s+)?([a-z]+)\s*(\d+)(?:[\s,]+(?:turns?\s*)?([0-3]))?", text.strip().casefold())
    if not typed:
        raise InputError(HELP + " Turns run from 0 to 3.")
    letters, digits, turns = typed.groups()
    space = letters + digits
    if space not in names:
        raise InputError(f"There is no space {space}: they run from {names[0]} to {names[-1]}.")
    action = names.index(space) * ROTATIONS + int(turns or 0)
    if action not in position.legal_actions():
        raise InputError(f"Not there: {GAME.why_illegal(params, state, action)}.")
    if turns is None and params["looks"][state["tile"]] > 1:
        raise InputError(f'Add the turns, from 0 to 3, as in "{space} turn 0".')
    return action
