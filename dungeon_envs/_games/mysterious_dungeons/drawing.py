"""Pictures of Mysterious Dungeons. A reached room is lit: far lighter than the rest, whatever one sees of colour."""

import functools
import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..._core.canvas import GOLD, INK, MUTED, NIGHT, PAPER, Shape, sprite, stamp, write
from ..._jit.compiling import Array
from .art import badge
from .scene import ShownBoard, ShownDoor, ShownRoom, empty_board, headline, shown_boards, shown_rooms, space_name
from .tile_sets import FIGURES, TREASURES, TileSet

CELL = 96
RIM = 48
TITLE = 32
PANEL = 192
GAP = 16
_ROCK = "#453f52"
_MORTAR = "#3a3546"
_EMPTY = "#191720"
_FRAME = "#5d566c"
_LIT = "#ffdf8a"
_UNLIT = "#8d89a0"
_STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))  # towards N, E, S and W
_DOOR = 28  # a corridor's width, out of 100


def _anchor(room: ShownRoom, alone: bool) -> tuple[float, float]:
    """Where a room's corridors meet, and its items lie."""
    if alone:
        return 50, 50
    x, y = (sum(_STEPS[side][axis] for side in room.sides) for axis in (0, 1))
    if (x, y) == (0, 0):  # a bridge: its items keep clear of the crossing
        x, y = (30 * step for step in _STEPS[room.sides[0]])
        return 50 + x, 50 + y
    reach = {1: 33, 2: 19, 3: 8}[len(room.sides)]
    return 50 + reach * x, 50 + reach * y


def _room_shapes(room: ShownRoom, alone: bool, colour: str, extra: float) -> list[Shape]:
    x, y = _anchor(room, alone)
    width = _DOOR + extra
    if not alone and len(room.sides) == 2 and sum(room.sides) % 2:
        cx = 100 if x > 50 else 0  # a bend is a ring round the nearest corner
        cy = 100 if y > 50 else 0
        radius = 50 + width / 2
        return [("ring", colour, (cx - radius, cy - radius, cx + radius, cy + radius), width)]
    shapes: list[Shape] = []
    for side in room.sides:
        dx, dy = _STEPS[side]
        inner = (x, y) if len(room.sides) == 1 else (50, 50)
        shapes.append(("line", colour, (50 + 52 * dx, 50 + 52 * dy, *inner), width))
    radius = (27 if alone else _DOOR / 2) + extra / 2
    return [*shapes, ("oval", colour, (x - radius, y - radius, x + radius, y + radius))]


def _draw_items(image: Image.Image, items: tuple[str, ...], x: float, y: float, size: int) -> None:
    """Up to two as they are; more as one treasure and one figure, each with its count."""
    kinds = [[item for item in items if item in kind] for kind in (TREASURES, FIGURES)]
    groups = [[item] for item in items] if len(items) <= 2 else [group for group in kinds if group]
    if len(groups) > 1:
        size = size * 3 // 4
    for number, group in enumerate(groups):
        middle = x + (number - (len(groups) - 1) / 2) * size * 0.92
        stamp(image, badge(group[0], size), middle, y)
        if len(group) > 1:
            write(image, middle, y + size / 2, f"x{len(group)}", 13, anchor="mm", outline=INK)


@functools.lru_cache(maxsize=1024)
def _tile(rooms: tuple[ShownRoom, ...], size: int) -> Image.Image:
    shapes: list[Shape] = [("box", _ROCK, (0, 0, 100, 100), 0)]
    for row in range(5):
        shapes.append(("line", _MORTAR, (0, 20 * row, 100, 20 * row), 2))
        shapes += [("line", _MORTAR, (x, 20 * row, x, 20 * row + 20), 2) for x in range(row % 2 * 17, 100, 34)]
    for room in rooms:
        shapes += _room_shapes(room, len(rooms) == 1, INK, 7)
        shapes += _room_shapes(room, len(rooms) == 1, _LIT if room.reached else _UNLIT, 0)
    image = sprite(shapes, size).convert("RGB")
    for room in rooms:
        x, y = _anchor(room, len(rooms) == 1)
        _draw_items(image, room.items, x * size / 100, y * size / 100, size * (44 if len(rooms) == 1 else 36) // 100)
    return image


def _draw_door(image: Image.Image, door: ShownDoor) -> None:
    dx, dy = _STEPS[door.side]
    lit = door.reached or door.items is None
    x = RIM + (door.column + 0.5) * CELL + dx * (CELL + RIM) / 2
    y = TITLE + RIM + (door.row + 0.5) * CELL + dy * (CELL + RIM) / 2
    colour = _LIT if lit else _UNLIT
    shapes: list[Shape] = [
        ("line", colour, (50, 50, 50 - 52 * dx, 50 - 52 * dy), _DOOR * CELL / RIM),
        ("oval", colour, (2, 2, 98, 98)),
    ]
    if door.items is None:
        arrow = ((-34, 0), (4, -28), (4, -10), (30, -10), (30, 10), (4, 10), (4, 28))
        corners = []
        for out, across in arrow:
            corners += [50 + out * dx + across * dy, 50 + out * dy + across * dx]
        shapes.append(("polygon", INK, corners))
    stamp(image, sprite(shapes, RIM), x, y)
    _draw_items(image, door.items or (), x, y, RIM * 3 // 4)


def _board(board: ShownBoard) -> Image.Image:
    width = board.columns * CELL
    height = board.rows * CELL
    image = Image.new("RGB", (max(width + 2 * RIM, PANEL + RIM), height + 2 * RIM + TITLE + 8), NIGHT)
    draw = ImageDraw.Draw(image)
    top = TITLE + RIM
    write(image, RIM - 4, TITLE / 2, board.title, 22)
    draw.rectangle((RIM - 5, top - 5, RIM + width + 4, top + height + 4), _FRAME)
    for space, rooms in enumerate(board.spaces):
        x = RIM + space % board.columns * CELL
        y = top + space // board.columns * CELL
        if rooms is None:
            draw.rectangle((x, y, x + CELL - 1, y + CELL - 1), _EMPTY, _MORTAR)
            write(image, x + CELL / 2, y + CELL / 2, space_name(space, board.columns), 18, "#77708a", "mm")
        else:
            image.paste(_tile(tuple(rooms), CELL), (x, y))
    for door in board.doors:
        _draw_door(image, door)
    return image


def _panel(tile_set: TileSet, view: dict[str, Any]) -> Image.Image:
    image = Image.new("RGB", (PANEL, 336), NIGHT)
    if view["tile"] is not None:
        write(image, 16, TITLE / 2, "Tile to place", 22, GOLD)
        ImageDraw.Draw(image).rectangle((13, 45, 16 + 144 + 2, 48 + 144 + 2), GOLD)
        image.paste(_tile(tuple(shown_rooms(tile_set.tiles[view["tile"]])), 144), (16, 48))
    for row, (item, text) in enumerate((("crown", "treasure +1"), ("ghost", "dark figure -2"), ("", "lit: reached"))):
        icon = badge(item, 30) if item else sprite([("oval", _LIT, (0, 0, 100, 100))], 30)
        stamp(image, icon, 31, 234 + 38 * row)
        write(image, 56, 234 + 38 * row, text, 18, MUTED)
    return image


def _sheet(title: str, blocks: list[Image.Image], across: int) -> Image.Image:
    """Blocks in rows under a title, on a picture with even sides, as video needs."""
    rows = [blocks[start : start + across] for start in range(0, len(blocks), across)]
    heights = [max(block.height for block in row) for row in rows]
    width = max(sum(block.width + GAP for block in row) for row in rows) + GAP
    height = sum(heights) + 48
    image = Image.new("RGB", (width + width % 2, height + height % 2), NIGHT)
    y = 48
    write(image, GAP + RIM - 4, 26, title, 24, PAPER)
    for row, row_height in zip(rows, heights, strict=True):
        for number, block in enumerate(row):
            image.paste(block, (GAP + sum(before.width + GAP for before in row[:number]), y))
        y += row_height
    return image


def draw_board(board: ShownBoard) -> Image.Image:
    """One board with its rim, and no title."""
    return _board(board).crop((0, TITLE, board.columns * CELL + 2 * RIM, TITLE + board.rows * CELL + 2 * RIM))


def space_box(board: ShownBoard, space: int, image: Image.Image) -> tuple[float, float, float, float]:
    """Where `draw_board` has a space: left, top, width and height, as shares of its picture."""
    row, column = divmod(space, board.columns)
    return (
        (RIM + column * CELL) / image.width,
        (RIM + row * CELL) / image.height,
        CELL / image.width,
        CELL / image.height,
    )


def draw_tile(rooms: list[ShownRoom]) -> Image.Image:
    return _tile(tuple(rooms), 2 * CELL)


def draw_position(tile_set: TileSet, view: dict[str, Any]) -> Array:
    blocks = [*map(_board, shown_boards(tile_set, view)), _panel(tile_set, view)]
    return np.array(_sheet(headline(view), blocks, across=2 if len(blocks) == 4 else 3))


def draw_set(tile_set: TileSet) -> Array:
    across = max(math.isqrt(len(tile_set.tiles) - 1) + 1, 5)
    rows = math.ceil(len(tile_set.tiles) / across)
    tiles = Image.new("RGB", (across * (CELL + 12) + 12, rows * (CELL + 32) + 8), NIGHT)
    for number, tile in enumerate(tile_set.tiles):
        x = 12 + number % across * (CELL + 12)
        y = 26 + number // across * (CELL + 32)
        write(tiles, x, y - 12, f"tile {number}", 16, MUTED)
        tiles.paste(_tile(tuple(shown_rooms(tile)), CELL), (x, y))
    return np.array(_sheet(tile_set.name, [_board(empty_board(tile_set)), tiles], across=2))
