"""Smooth shapes and text for the games' pictures. Needs no display."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from PIL import Image, ImageDraw, ImageFont

INK = "#1d1a24"
PAPER = "#f6eedb"
NIGHT = "#23202b"
MUTED = "#b9b2c4"
GOLD = "#f2b632"

# A shape is (kind, colour, x and y in turn from 0 to 100), then a width for a line or ring, then angles for an arc.
Shape: TypeAlias = tuple[Any, ...]
_SMOOTHING = 4


def sprite(shapes: Sequence[Shape], size: int) -> Image.Image:
    """Shapes, drawn in order on a clear square."""
    scale = size * _SMOOTHING / 100
    image = Image.new("RGBA", (size * _SMOOTHING,) * 2)
    draw = ImageDraw.Draw(image)
    for kind, colour, points, *more in shapes:
        xy = [value * scale for value in points]
        width = round(more[0] * scale) if more else 0
        if kind == "polygon":
            draw.polygon(xy, colour)
        elif kind == "oval":
            draw.ellipse(xy, colour)
        elif kind == "box":
            draw.rounded_rectangle(xy, width, colour)
        elif kind == "line":
            draw.line(xy, colour, width, joint="curve")
        else:
            start, end = more[1:] or (0, 360)
            draw.arc(xy, start, end, colour, width)
    return image.reduce(_SMOOTHING)


def mirrored(*half: float) -> tuple[float, ...]:
    """The outline of a symmetrical shape, from its left half."""
    points = list(zip(half[::2], half[1::2], strict=True))
    return (*half, *(value for x, y in reversed(points) for value in (100 - x, y)))


def stamp(image: Image.Image, picture: Image.Image, x: float, y: float) -> None:
    """Put a sprite's centre at a point."""
    image.paste(picture, (round(x - picture.width / 2), round(y - picture.height / 2)), picture)


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def write(
    image: Image.Image,
    x: float,
    y: float,
    text: str,
    size: int,
    colour: str = PAPER,
    anchor: str = "lm",
    outline: str = "",
) -> None:
    draw = ImageDraw.Draw(image)
    stroke_width = 2 if outline else 0
    draw.text((x, y), text, colour, _font(size), anchor, stroke_width=stroke_width, stroke_fill=outline or None)


def text_picture(text: str) -> Image.Image:
    """A picture of a fixed size, for a game that has no art."""
    image = Image.new("RGB", (640, 240), NIGHT)
    write(image, 24, 24, text, 20, anchor="la")
    return image
