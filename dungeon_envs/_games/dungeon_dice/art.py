"""The project's own art for the dice. The guard's die is dark, and the tools' are light."""

import functools

from PIL import Image

from ..._core.canvas import GOLD, INK, PAPER, Shape, mirrored, sprite

_WOOD = "#7a4a1e"
_STEEL = "#4b5a6b"
_BRASS = "#a86f00"
_DARK = "#5a1022"

_FACES: dict[str, list[Shape]] = {
    "shovel": [
        ("line", _WOOD, (50, 22, 50, 56), 7),
        ("line", _WOOD, (50, 28, 39, 14, 61, 14, 50, 28), 5),
        ("polygon", _STEEL, mirrored(32, 52, 33, 74, 50, 90)),
    ],
    "keys": [
        shape
        for x in (33, 67)
        for shape in (
            ("ring", _BRASS, (x - 15, 14, x + 15, 44), 7),
            ("line", _BRASS, (x, 42, x, 86), 7),
            ("line", _BRASS, (x, 82, x + 14, 82), 7),
            ("line", _BRASS, (x, 68, x + 11, 68), 6),
        )
    ],
    "lantern": [
        ("ring", INK, (39, 9, 61, 31), 4),
        ("polygon", INK, mirrored(42, 24, 27, 38, 33, 78, 28, 88)),
        ("polygon", "#ffd34d", mirrored(34, 41, 39, 76)),
        ("polygon", "#d9480f", mirrored(50, 47, 43, 65, 47, 73)),
    ],
    "dagger": [
        ("polygon", _STEEL, (86, 14, 80, 38, 50, 64, 36, 50, 62, 20)),
        ("line", PAPER, (80, 20, 46, 54), 2),
        ("line", _BRASS, (27, 45, 55, 73), 8),
        ("line", _WOOD, (39, 61, 20, 80), 10),
        ("oval", _BRASS, (12, 74, 26, 88)),
    ],
    "ladder": [
        *(("line", _WOOD, (x, 11, x, 89), 7) for x in (32, 68)),
        *(("line", _WOOD, (32, y, 68, y), 6) for y in (24, 41, 59, 76)),
    ],
    "guard": [
        ("polygon", GOLD, mirrored(50, 7, 44, 24)),
        ("oval", "#e8e4f0", (24, 18, 76, 70)),
        ("polygon", "#e8e4f0", mirrored(24, 44, 24, 76, 40, 88)),
        ("line", _DARK, (31, 50, 69, 50), 9),
        ("line", _DARK, (50, 50, 50, 88), 9),
    ],
}
_RUNNER: list[Shape] = [
    ("oval", PAPER, (50, 2, 76, 28)),
    ("line", PAPER, (58, 28, 44, 60, 66, 72, 64, 96), 12),
    ("line", PAPER, (44, 60, 34, 80, 10, 84), 12),
    ("line", PAPER, (22, 48, 34, 34, 56, 34, 70, 50, 88, 44), 9),
]


@functools.cache
def die(symbol: str, size: int) -> Image.Image:
    face = _DARK if symbol == "guard" else PAPER
    return sprite([("box", INK, (0, 0, 100, 100), 16), ("box", face, (3, 3, 97, 97), 14), *_FACES[symbol]], size)


@functools.cache
def runner(size: int) -> Image.Image:
    return sprite(_RUNNER, size)
