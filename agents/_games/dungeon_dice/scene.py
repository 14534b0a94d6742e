"""Dungeon Dice on the browser's page."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from dungeon_envs import Position
from dungeon_envs._games.dungeon_dice.art import die
from dungeon_envs._games.dungeon_dice.state import ALL_TOOLS, BANK, CHALLENGE, FACES, GUARD, SYMBOLS
from dungeon_envs._games.dungeon_dice.words import View, counted, headline

from ..._contracts.scenes import Button, Scene, Thing, Track, Tray, image_address
from .wording import effects

_WALL, _PIT = "Wall: the dice that are kept", "Pit: the dice just rolled"


@functools.cache
def _image(face: int) -> str:
    return image_address(die(SYMBOLS[face], 128))


def _dice(counts: Sequence[int], choices: int = 0, taken: int = 0) -> list[Thing]:
    """`choices` and `taken` are sets of faces."""
    faces = [face for face, count in enumerate(counts) for _ in range(count)]
    return [Thing(_image(face), SYMBOLS[face], choices & 1 << face, bool(taken >> face & 1)) for face in faces]


def _tracks(view: View, names: Sequence[str]) -> list[Track]:
    tracks, goal = [], view["goal"]
    for seat, cards in enumerate(view["cards"]):
        moving = seat == view["to_move"] and not view["over"]
        stake = view["at_stake"] * moving
        words = f"{cards} of {counted(goal, 'card')}" + (f", and {stake} at stake" if stake else "")
        words += ", challenged" if seat == view["challenged"] else ""
        tracks.append(Track(names[seat], words, min(cards / goal, 1), min((cards + stake) / goal, 1), moving))
    return tracks


def _guards_move(position: Position) -> bool:
    """Found by playing on, so that the rule stays in its kernel. If no die is left to roll, all of them have moved."""
    action = position.legal_actions()[0]
    wall = [] if action >= BANK else position.copy().play(action).view()["wall"]
    return not any(wall) or bool(wall[GUARD] > position.view()["wall"][GUARD])


def scene(position: Position, names: Sequence[str]) -> Scene:
    view, legal = position.view(), position.legal_actions()
    pit, needs, prompt = (
        [],
        {},
        "Dig by rolling the dice." if view["challenged"] is None else "Bank the cards that you took.",
    )
    if view["roll"] is not None:
        keeps = {action & ALL_TOOLS for action in legal}
        tools, taken = functools.reduce(operator.or_, keeps), _guards_move(position) << GUARD
        if len(keeps) > 1:
            pit, needs = _dice(view["roll"], tools, taken), {action: action & ALL_TOOLS for action in legal}
            prompt = "Pick matching dice for the wall, where three of a tool are worth a card. Then roll, or bank."
        else:
            pit, prompt = _dice(view["roll"], taken=taken | tools), "The marked dice have to go to the wall."
    if any(action >= CHALLENGE for action in legal):
        prompt += " Or challenge a player for their cards."
    return Scene(
        headline(view),
        prompt,
        tracks=_tracks(view, names),
        trays=[Tray(_WALL, _dice(view["wall"])), Tray(_PIT, pit)],
        buttons=[
            Button(position.describe(action).capitalize(), action, needs.get(action), effect)
            for action, effect in zip(legal, effects(position, legal), strict=True)
        ],
    )


def lost_roll(before: Position, faces: Any, names: Sequence[str]) -> Scene:
    """The position no longer shows a roll that lost the turn. The outcome of a challenge has no faces to show."""
    view, counts = before.view(), [list(faces).count(face) for face in range(FACES)]
    trays = [Tray(_WALL, _dice(view["wall"])), Tray(_PIT, _dice(counts))]
    return Scene(headline(view), tracks=_tracks(view, names), trays=trays)
