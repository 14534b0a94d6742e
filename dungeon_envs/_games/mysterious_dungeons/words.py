"""Mysterious Dungeons in plain text."""

import itertools
import sys
from typing import Any

from .scene import ShownBoard, ShownRoom, empty_board, headline, shown_boards, shown_rooms, space_name
from .state import ROTATIONS, SIDE_NAMES, E, N, S, W
from .tile_sets import Tile, TileSet, points_of

WIDTH = 7
HEIGHT = 3
LEGEND = "+1 treasure, -2 dark figure, * reached, IN entrance"
_LINES = {  # by the sides that a room opens onto
    (N,): "o", (E,): "o", (S,): "o", (W,): "o", (N, S): "│", (E, W): "─", (N, E): "└", (E, S): "┌", (S, W): "┐",
    (N, W): "┘", (N, E, S): "├", (E, S, W): "┬", (N, S, W): "┤", (N, E, W): "┴", (N, E, S, W): "┼",
}  # fmt: skip
_SLASHES: dict[tuple[int, ...], str] = {(N, E): "\\", (S, W): "\\", (E, S): "/", (N, W): "/"}
_STUBS = {N: (0, 3, "│"), E: (1, 4, "───"), S: (2, 3, "│"), W: (1, 0, "───")}  # row, column, text
_LABELS = {N: (0, 4), E: (2, 4), S: (2, 0), W: (0, 0)}  # the corner that is clockwise from each side
_BOX_LINES = "│─└┌┐┘├┬┤┴┼"
_ASCII_LINES = str.maketrans(_BOX_LINES, "|-+++++++++")


def _printable(text: str) -> str:
    """Text that standard output can take. A pipe on Windows is cp1252, which has no lines to draw boxes with."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    has_lines = _BOX_LINES.encode(encoding, "ignore").decode(encoding) == _BOX_LINES
    if not has_lines:
        text = text.translate(_ASCII_LINES)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _write(lines: list[str], row: int, column: int, text: str) -> None:
    line = lines[row].ljust(column)
    lines[row] = line[:column] + text + line[column + len(text) :]


def _label(items: tuple[str, ...], reached: bool) -> str:
    points = f"{points_of(items):+d}" if items else ""
    mark = "*" if reached else ""
    return (points + mark)[:4]


def tile_lines(rooms: list[ShownRoom]) -> list[str]:
    """One tile. Where it has several rooms, a slash or a bridge in the middle keeps them apart."""
    lines = [" " * WIDTH] * HEIGHT
    shapes = [room.sides for room in rooms]
    middle = _LINES[shapes[0]] if len(rooms) == 1 else "#"
    if len(rooms) > 1:
        longest = max(shapes, key=len)
        middle = _SLASHES.get(longest, _LINES[longest])
    _write(lines, 1, 3, middle)
    for room in rooms:
        for side in room.sides:
            row, column, stub = _STUBS[side]
            if len(rooms) > 1 and len(room.sides) == 1:
                stub = {E: "o──", W: "──o"}.get(side, "o")
            _write(lines, row, column, stub)
        corner = next((side for side in room.sides if (side + 1) % 4 in room.sides), room.sides[0])
        _write(lines, *_LABELS[corner], _label(room.items, room.reached)[:3])
    return lines


def board_lines(board: ShownBoard) -> list[str]:
    left = 5
    top = 3
    rule = " " * left + "+" + ("-" * WIDTH + "+") * board.columns
    lines = [" " * left + board.title, ""]
    for _ in range(board.rows):
        lines += [rule, *[" " * left + ":" + (" " * WIDTH + ":") * board.columns] * HEIGHT]
    lines += [rule, ""]
    for space, rooms in enumerate(board.spaces):
        row, column = divmod(space, board.columns)
        cell = tile_lines(rooms) if rooms is not None else ["", space_name(space, board.columns).center(WIDTH), ""]
        for offset, text in enumerate(cell):
            _write(lines, top + row * (HEIGHT + 1) + offset, left + 1 + column * (WIDTH + 1), text)
    for door in board.doors:
        label = "IN" if door.items is None else _label(door.items, door.reached)
        row = top + 1 + door.row * (HEIGHT + 1)
        column = left + 3 + door.column * (WIDTH + 1)
        places = {N: (1, column), S: (len(lines) - 1, column), W: (row, left - 1 - len(label)), E: (row, len(rule) + 1)}
        _write(lines, *places[door.side], label)
    return lines


def side_by_side(blocks: list[list[str]], across: int) -> list[str]:
    width = max(len(line) for block in blocks for line in block) + 3
    lines = []
    for start in range(0, len(blocks), across):
        for parts in itertools.zip_longest(*blocks[start : start + across], fillvalue=""):
            lines.append("".join(part.ljust(width) for part in parts).rstrip())
    return lines


def tile_words(tile: Tile, rotation: int = 0) -> str:
    rooms = []
    for room in shown_rooms(tile, rotation):
        sides = "".join(SIDE_NAMES[side] for side in room.sides)
        rooms.append(f"{sides} ({', '.join(room.items)})" if room.items else sides)
    return " + ".join(rooms) or "solid rock"


def position_text(tile_set: TileSet, view: dict[str, Any]) -> str:
    lines = [f"{headline(view)}   ({LEGEND})"]
    lines += side_by_side([board_lines(board) for board in shown_boards(tile_set, view)], across=2)
    if view["tile"] is not None:
        tile = tile_set.tiles[view["tile"]]
        turns = [[f"turn {turn}", *tile_lines(shown_rooms(tile, turn))] for turn in range(ROTATIONS)]
        lines += [f"To place: {tile_words(tile)}", *side_by_side(turns, across=ROTATIONS)]
    return _printable("\n".join(lines))


def set_text(tile_set: TileSet) -> str:
    tiles = [f"tile {number:>3}: {tile_words(tile)}" for number, tile in enumerate(tile_set.tiles)]
    return _printable("\n".join([f"{tile_set.name}   ({LEGEND})", *board_lines(empty_board(tile_set)), *tiles]))
