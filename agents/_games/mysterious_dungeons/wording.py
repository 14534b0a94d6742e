"""Mysterious Dungeons explained, for prompts, the page and the terminal. A change here needs a new `text.VERSION`."""

import collections
from collections.abc import Sequence

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import planning, unpack
from dungeon_envs._core.copying import pick
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.packing import unpack_set
from dungeon_envs._games.mysterious_dungeons.scene import (
    ShownBoard,
    ShownRoom,
    headline,
    score_words,
    shown_boards,
    shown_rooms,
    space_name,
)
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS
from dungeon_envs._games.mysterious_dungeons.tile_sets import points_of
from dungeon_envs._jit.compiling import Record

from ..._contracts.words import WordSupport

_SIDES = ("north", "east", "south", "west")


def rules_words(params: Record) -> list[str]:
    rows, columns, players, series = (int(params[name]) for name in ("rows", "columns", "players", "series"))
    aim = "You play alone, for as many points as you can get."
    where = "on any empty space"
    if players > 1:
        aim = (
            f"{players} players each have a board, and all place the same tile at the same time, unseen by the others. "
            "The most points win, and equal points share the win."
        )
    if params["step_by_step"]:
        where = "on an empty space that shares a side with a placed tile (the first tile: on a space with an entrance)"
    lines = [
        aim,
        f"The board has {rows * columns} spaces, from a1 in the north-west corner to "
        f"{space_name(rows * columns - 1, columns)} in the south-east. Letters run east, and numbers run south.",
        f"Each round, one of the unseen tiles is drawn at random. Place it {where}, with 0 to 3 clockwise quarter "
        "turns. Walls need not match. The game ends when the board is full.",
        "A tile has rooms, each open to some of its sides. Two rooms of one tile do not connect.",
        "A room is reached if it is open to an entrance, or to a side that a reached room of the next tile is open to. "
        "What lies on the rim is reached if a reached room is open to its door. The rim leads nowhere.",
        "Everything that is reached counts once, and cannot be avoided: +1 for a treasure, and -2 for a dark figure.",
    ]
    if series > 1:
        lines.append(f"The points of {series} games add up. Each begins with an empty board, and all tiles unseen.")
    return lines


def _worth(items: Sequence[str], reached: bool) -> str:
    points = points_of(tuple(items))
    worth = f", worth {points:+d}" if points else ""
    return f"{worth}, reached" if reached else worth


def rooms_words(rooms: Sequence[ShownRoom]) -> str:
    """Items go by their points, which is all that an observation shows of them."""
    described = []
    for room in sorted(rooms, key=lambda room: room.sides):
        sides = " and ".join(_SIDES[side] for side in room.sides)
        described.append(f"room open {sides}{_worth(room.items, room.reached)}")
    return "; ".join(described) or "solid rock"


def board_words(board: ShownBoard) -> list[str]:
    lines = []
    for door in board.doors:
        space = space_name(door.row * board.columns + door.column, board.columns)
        place = f"on the {_SIDES[door.side]} side of {space}"
        if door.items is None:
            lines.append(f"entrance {place}")
        else:
            lines.append(f"rim door {place}{_worth(door.items, door.reached)}")
    names = [space_name(space, board.columns) for space in range(len(board.spaces))]
    lines += [
        f"{name}: {rooms_words(rooms)}" for name, rooms in zip(names, board.spaces, strict=True) if rooms is not None
    ]
    empty = [name for name, rooms in zip(names, board.spaces, strict=True) if rooms is None]
    if empty:
        lines.append(f"empty: {', '.join(empty)}")
    return lines


def table_words(position: Position) -> list[str]:
    """Describe a position whose observer is in seat 0. The tiles' numbers play no part."""
    view = position.view()
    (params,), _ = unpack(GAME, position.observation(0))
    tile_set = unpack_set(params)
    lines = [] if view["over"] else [f"{headline(view)}."]
    for seat, board in enumerate(shown_boards(tile_set, view)):
        owner = f"Player {seat}" if seat else "You"
        lines.append(f"{owner}: {score_words(board, view, seat)}, on this board:")
        lines += [f"  {line}" for line in board_words(board)]
    unseen = collections.Counter(rooms_words(shown_rooms(tile_set.tiles[tile])) for tile in view["unseen"])
    lines.append("Unseen tiles, before turning:" if unseen else "No tile is unseen.")
    lines += [f"  {count} x {words}" for words, count in sorted(unseen.items())]
    if view["tile"] is not None:
        turned = [rooms_words(shown_rooms(tile_set.tiles[view["tile"]], turns)) for turns in range(ROTATIONS)]
        lines += [
            "The tile to place:",
            *(f"  turn {turns}: {words}" for turns, words in enumerate(dict.fromkeys(turned))),
        ]
    return lines


def effects(position: Position, actions: list[int]) -> list[str]:
    all_params, states = unpack(GAME, position.observation())
    all_params["players"] = 1  # so that the round ends at once
    after = pick(states, np.zeros(len(actions), np.int64))
    planning.move_all(all_params, after, np.array(actions, np.int64))
    gains = after["boards"]["score"][:, 0] - states["boards"]["score"][0, 0]
    return [f"scores {gain:+d} now" if gain else "scores 0 now" for gain in gains.tolist()]


class TileWords(WordSupport[TileRules]):
    def rules_words(self, position: Position, rules: TileRules | None = None) -> list[str]:
        (params,), _ = unpack(GAME, position.observation())
        return rules_words(params)

    def table_words(self, position: Position) -> list[str]:
        return table_words(position)

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        return effects(position, actions)
