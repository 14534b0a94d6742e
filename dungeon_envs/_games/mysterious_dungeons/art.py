"""The project's own art for the items. A treasure is on a light disc, and a dark figure on a dark square."""

import functools

from PIL import Image

from ..._core.canvas import INK, Shape, mirrored, sprite

_DISC = "#fffdf5"
_SQUARE = "#3a0d1c"
_PALE = "#f3e9ee"
_GOLD = "#d99000"
_BROWN = "#6b4300"
_RED = "#c2213a"
_BLUE = "#1a78c8"
_GREEN = "#13864a"


def _eyes(y: float, apart: float, size: float) -> list[Shape]:
    return [("oval", _SQUARE, (x - size, y - size, x + size, y + size)) for x in (50 - apart, 50 + apart)]


def _coin(x: float, y: float) -> list[Shape]:
    return [("oval", _BROWN, (x - 19, y - 19, x + 19, y + 19)), ("oval", "#f0b429", (x - 14, y - 14, x + 14, y + 14))]


_TREASURES: dict[str, list[Shape]] = {
    "goblet": [
        ("polygon", _GOLD, mirrored(26, 20, 28, 38, 36, 51, 46, 56, 46, 72, 32, 78, 32, 84)),
        ("line", _BROWN, (27, 28, 73, 28), 5),
    ],
    "gem": [
        ("polygon", _GREEN, mirrored(39, 16, 25, 30, 25, 70, 39, 84)),
        ("polygon", "#7fe0a8", mirrored(44, 31, 39, 36, 39, 64, 44, 69)),
    ],
    "diamond": [
        ("polygon", _BLUE, mirrored(31, 24, 14, 43, 50, 86)),
        ("line", _DISC, (14, 43, 86, 43), 4),
        ("line", _DISC, (42, 24, 36, 43, 50, 84, 64, 43, 58, 24), 3),
    ],
    "coins": [*_coin(50, 32), *_coin(33, 60), *_coin(67, 60)],
    "ring": [("ring", _GOLD, (25, 35, 75, 85), 10), ("polygon", _RED, mirrored(41, 13, 34, 24, 50, 41))],
    "crown": [("polygon", _GOLD, mirrored(50, 18, 36, 48, 16, 29, 25, 75)), ("line", _RED, (24, 66, 76, 66), 7)],
}
_LEGS = [(50, 50, 26, y, 12, y + drop) for y, drop in ((24, -8), (40, 2), (58, 6), (72, 16))]
_FIGURES: dict[str, list[Shape]] = {
    "imp": [
        ("polygon", "#ff7a66", mirrored(50, 32, 37, 34, 20, 10, 22, 48, 28, 68, 50, 90)),
        *_eyes(52, 12, 6),
        ("line", _SQUARE, (38, 68, 50, 75, 62, 68), 4),
    ],
    "bat": [
        ("polygon", "#cdb4ff", mirrored(50, 38, 42, 24, 40, 44, 22, 28, 6, 44, 8, 68, 20, 56, 28, 70, 38, 60, 50, 78)),
        *_eyes(47, 5, 3),
    ],
    "spider": [
        *(("line", _PALE, mirrored(*leg[4:], *leg[2:4], *leg[:2]), 5) for leg in _LEGS),
        ("oval", _PALE, (34, 42, 66, 80)),
        ("oval", _PALE, (40, 26, 60, 48)),
        *_eyes(35, 4, 3),
    ],
    "goblin": [
        ("polygon", "#8fdc6a", mirrored(50, 22, 36, 25, 28, 38, 5, 28, 14, 52, 28, 60, 34, 78, 50, 84)),
        *_eyes(47, 11, 6),
        ("line", _SQUARE, (36, 68, 43, 64, 50, 70, 57, 64, 64, 68), 4),
    ],
    "ghost": [
        ("oval", "#cfeeff", (22, 12, 78, 68)),
        ("polygon", "#cfeeff", mirrored(22, 40, 18, 88, 34, 74, 50, 88)),
        *_eyes(38, 11, 6),
        ("oval", _SQUARE, (44, 50, 56, 66)),
    ],
    "skeleton": [
        ("oval", _PALE, (20, 12, 80, 68)),
        ("box", _PALE, (33, 55, 67, 87), 5),
        *_eyes(42, 13, 9),
        ("polygon", _SQUARE, (50, 52, 45, 63, 55, 63)),
        *(("line", _SQUARE, (x, 73, x, 87), 3) for x in (44, 56)),
    ],
}


@functools.cache
def badge(item: str, size: int) -> Image.Image:
    if item in _TREASURES:
        return sprite([("oval", INK, (0, 0, 100, 100)), ("oval", _DISC, (4, 4, 96, 96)), *_TREASURES[item]], size)
    return sprite(
        [("box", "#e0526b", (0, 0, 100, 100), 14), ("box", _SQUARE, (4, 4, 96, 96), 11), *_FIGURES[item]], size
    )
