"""Pictures of Dungeon Dice: the escape paths, the wall, the pit and the cards at stake."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..._core.canvas import GOLD, INK, MUTED, NIGHT, PAPER, stamp, write
from ..._jit.compiling import Array
from .art import die, runner
from .state import SYMBOLS
from .words import counted, headline

WIDTH = 720
MARGIN = 24
PATH_HEIGHT = 52
DIE = 64
_PATH_LEFT = 150
_PATH_RIGHT = 590
_TABLE_RIGHT = 520
_EARTH = "#3b2f2a"
_STONE = "#5d566c"
_MORTAR = "#453f52"
_PIT = "#131118"
_CARD = "#d9a066"
_MOST_STEPS = 20
_MOST_CARDS = 8


def _draw_path(image: Image.Image, y: int, seat: int, view: dict[str, Any]) -> None:
    """Banked cards are solid, and those at stake are outlined."""
    draw = ImageDraw.Draw(image)
    goal = view["goal"]
    cards = view["cards"][seat]
    moving = seat == view["to_move"] and not view["over"]
    if moving:
        draw.polygon((MARGIN, y - 9, MARGIN + 14, y, MARGIN, y + 9), GOLD)
    challenged = seat == view["challenged"]
    name_y = y - 8 if challenged else y
    write(image, MARGIN + 22, name_y, f"Player {seat}", 20, GOLD if moving else PAPER)
    if challenged:
        write(image, MARGIN + 22, y + 13, "challenged", 15, "#ff8f8f")
    steps = min(goal, _MOST_STEPS)
    step = (_PATH_RIGHT - _PATH_LEFT) / (steps + 1)
    dug = min(cards, goal) * steps // goal
    at_stake = view["at_stake"] if moving else 0
    hoped = min(cards + at_stake, goal) * steps // goal
    for number in range(steps):
        place = number if number < dug else number + 1  # the runner stands between the dug steps and the rest
        box = (_PATH_LEFT + place * step + 2, y - 18, _PATH_LEFT + (place + 1) * step - 2, y + 18)
        fill = _CARD if number < dug else _EARTH
        outline = GOLD if dug <= number < hoped else None
        draw.rounded_rectangle(box, 5, fill, outline, 3)
    stamp(image, runner(min(38, int(step) + 8)), _PATH_LEFT + (dug + 0.5) * step, y)
    if cards >= goal:
        write(image, _PATH_RIGHT + 12, y, "free!", 20, GOLD)
    else:
        write(image, _PATH_RIGHT + 12, y, f"{cards} of {goal}", 20, PAPER)


def _draw_dice(image: Image.Image, counts: Sequence[int], y: int) -> None:
    symbols = [symbol for symbol, count in zip(SYMBOLS, counts, strict=True) for _ in range(count)]
    for number, symbol in enumerate(symbols):
        x = (MARGIN + _TABLE_RIGHT) / 2 + (number - (len(symbols) - 1) / 2) * (DIE + 10)
        stamp(image, die(symbol, DIE), x, y)
        write(image, x, y + DIE / 2 + 11, symbol, 15, PAPER, "mm")


def _draw_wall(image: Image.Image, top: int, counts: Sequence[int]) -> None:
    draw = ImageDraw.Draw(image)
    write(image, MARGIN, top - 14, "Wall", 18, MUTED)
    draw.rectangle((MARGIN, top, _TABLE_RIGHT, top + 104), _MORTAR)
    for row in range(4):
        for x in range(MARGIN - row % 2 * 31, _TABLE_RIGHT, 62):
            draw.rectangle(
                (max(x, MARGIN) + 1, top + 26 * row + 1, min(x + 62, _TABLE_RIGHT) - 2, top + 26 * row + 24), _STONE
            )
    _draw_dice(image, counts, top + 44)


def _draw_stake(image: Image.Image, top: int, cards: int) -> None:
    draw = ImageDraw.Draw(image)
    left = _TABLE_RIGHT + 28
    write(image, left, top - 14, "At stake", 18, MUTED)
    draw.rounded_rectangle((left, top, left + 84, top + 116), 8, None, _STONE, 2)
    for number in range(min(cards, _MOST_CARDS)):
        x = left + 9 * number
        y = top + 12 * number
        draw.rounded_rectangle((x, y, x + 84, y + 116), 8, _CARD, INK, 2)
        draw.pieslice((x + 16, y + 26, x + 68, y + 78), 180, 360, _EARTH)
        draw.rectangle((x + 16, y + 52, x + 68, y + 94), _EARTH)
    write(image, left, top + 236, counted(cards, "card"), 24, GOLD if cards else MUTED)


def draw_position(view: dict[str, Any]) -> Array:
    top = 90 + PATH_HEIGHT * len(view["cards"])
    image = Image.new("RGB", (WIDTH, top + 272), NIGHT)
    write(image, MARGIN, 26, headline(view), 24)
    for seat in range(len(view["cards"])):
        _draw_path(image, 78 + PATH_HEIGHT * seat, seat, view)
    _draw_wall(image, top, view["wall"])
    write(image, MARGIN, top + 124, "Pit", 18, MUTED)
    ImageDraw.Draw(image).rounded_rectangle((MARGIN, top + 138, _TABLE_RIGHT, top + 252), 44, _PIT, _STONE, 4)
    _draw_dice(image, view["roll"] or [0] * len(SYMBOLS), top + 186)
    _draw_stake(image, top, view["at_stake"])
    return np.array(image)
