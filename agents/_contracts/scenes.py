"""A position as the browser's page shows it. The page knows these parts, and no game: a move is only its action."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dungeon_envs._api import png


def image_address(picture: Any) -> str:
    """A picture as a `data:` address, so that it needs no request of its own."""
    return f"data:image/png;base64,{base64.b64encode(png(np.asarray(picture))).decode()}"


@dataclass(frozen=True)
class Spot:
    """A place on a picture where the piece may go."""

    name: str
    box: tuple[float, float, float, float]  # left, top, width and height, as shares of the picture
    actions: Sequence[int]  # for each way to turn the piece


@dataclass(frozen=True)
class Picture:
    title: str
    image: str
    words: str  # for those who cannot see it
    spots: Sequence[Spot] = ()


@dataclass(frozen=True)
class Piece:
    """What is to be placed."""

    title: str
    images: Sequence[str]  # for each way to turn it
    words: Sequence[str]


@dataclass(frozen=True)
class Track:
    """A player's way to the goal."""

    title: str
    words: str
    done: float  # shares of the way
    hoped: float
    is_moving: bool


@dataclass(frozen=True)
class Thing:
    image: str
    name: str
    bit: int = 0  # what picking it adds to the set that is picked; 0 if that is not the player's choice
    is_taken: bool = False  # whether it goes with any pick


@dataclass(frozen=True)
class Tray:
    title: str
    things: Sequence[Thing]


@dataclass(frozen=True)
class Button:
    words: str
    action: int
    needs: int | None = None  # it is offered only while exactly this set is picked
    effect: str = ""


@dataclass(frozen=True)
class Scene:
    headline: str
    prompt: str = ""  # what the player to move should do
    pictures: Sequence[Picture] = ()
    piece: Piece | None = None
    tracks: Sequence[Track] = ()
    trays: Sequence[Tray] = ()
    buttons: Sequence[Button] = ()
    explanation: str = ""  # of something that has no picture
