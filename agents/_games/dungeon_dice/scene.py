"""Dungeon Dice on the browser's page."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dungeon_envs import Position
from dungeon_envs._games.dungeon_dice.art import die
from dungeon_envs._games.dungeon_dice.state import ALL_TOOLS, BANK, CHALLENGE, FACES, GUARD, SYMBOLS
from dungeon_envs._games.dungeon_dice.words import View, counted, headline

from ..._contracts.scenes import Button, Scene, Thing, Track, Tray, image_address
from .news import CHALLENGE_RULE
from .wording import effects

_WALL = "Wall: the dice that are kept"
_PIT = "Pit: the dice just rolled"


@functools.cache
def _image(face: int) -> str:
    return image_address(die(SYMBOLS[face], 128))


def _dice(counts: Sequence[int], choices: int = 0, taken: int = 0) -> list[Thing]:
    """Lay out so many dice of each face. `choices` and `taken` are sets of faces, with a bit for each."""
    dice = []
    for face, count in enumerate(counts):
        bit = 1 << face
        dice += [Thing(_image(face), SYMBOLS[face], bit=choices & bit, is_taken=bool(taken & bit))] * count
    return dice


def _tracks(view: View, names: Sequence[str]) -> list[Track]:
    goal = view["goal"]
    tracks = []
    for seat, cards in enumerate(view["cards"]):
        is_moving = seat == view["to_move"] and not view["over"]
        stake = view["at_stake"] if is_moving else 0
        words = f"{cards} of {counted(goal, 'card')}"
        if stake:
            words += f", and {stake} at stake"
        if seat == view["challenged"]:
            words += ", challenged"
        tracks.append(Track(names[seat], words, min(cards / goal, 1), min((cards + stake) / goal, 1), is_moving))
    return tracks


def _guards_move(position: Position) -> bool:
    """Tell whether the rolled guards go on the wall. It plays on, so that the rule stays in its kernel."""
    action = position.legal_actions()[0]
    if action >= BANK:
        return True  # no die is left to roll, so all of them move
    wall = position.copy().play(action).view()["wall"]
    is_cleared = not any(wall)  # by hot dice, once all six have moved
    return is_cleared or bool(wall[GUARD] > position.view()["wall"][GUARD])


def _buttons(position: Position, needs_a_pick: bool = False) -> list[Button]:
    legal = position.legal_actions()
    return [
        Button(position.describe(action).capitalize(), action, action & ALL_TOOLS if needs_a_pick else None, effect)
        for action, effect in zip(legal, effects(position, legal), strict=True)
    ]


def _after_a_roll(position: Position, view: View, names: Sequence[str]) -> Scene:
    keeps = {action & ALL_TOOLS for action in position.legal_actions()}
    tools = functools.reduce(operator.or_, keeps)
    guards = 1 << GUARD if _guards_move(position) else 0
    has_a_choice = len(keeps) > 1
    if has_a_choice:
        pit = _dice(view["roll"], choices=tools, taken=guards)
        prompt = "Pick matching dice for the wall, where three of a tool are worth a card. Then roll, or bank."
    else:
        pit = _dice(view["roll"], taken=guards | tools)
        prompt = "The marked dice have to go to the wall."
    trays = [Tray(_WALL, _dice(view["wall"])), Tray(_PIT, pit)]
    buttons = _buttons(position, needs_a_pick=has_a_choice)
    return Scene(headline(view), prompt, tracks=_tracks(view, names), trays=trays, buttons=buttons)


def scene(position: Position, names: Sequence[str]) -> Scene:
    view = position.view()
    if view["roll"] is not None:
        return _after_a_roll(position, view, names)
    table = Scene(headline(view), tracks=_tracks(view, names), buttons=_buttons(position))
    may_challenge = any(action >= CHALLENGE for action in position.legal_actions())
    if view["challenged"] is not None:
        prompt = (
            "Bank the cards that you took, or challenge again." if may_challenge else "Bank the cards that you took."
        )
        taken = (
            f"Player {view['to_move']} has taken {counted(view['at_stake'], 'card')} from player {view['challenged']}."
        )
        return replace(table, prompt=prompt, explanation=f"{CHALLENGE_RULE} {taken}")
    if may_challenge:
        prompt = "Dig by rolling the dice. Or challenge a player for their cards."
        return replace(table, prompt=prompt, explanation=CHALLENGE_RULE)
    return replace(table, prompt="Dig by rolling the dice.", trays=[Tray(_WALL, []), Tray(_PIT, [])])


def lost_turn(before: Position, outcome: Any, after: Position, names: Sequence[str]) -> Scene:
    """Show the roll that lost a turn, which the next position no longer has. A challenge's dice are not recorded."""
    view = before.view()
    if view["challenged"] is not None:
        given_back = view | {"cards": after.view()["cards"], "at_stake": 0}
        return Scene(headline(view), tracks=_tracks(given_back, names), explanation=CHALLENGE_RULE)
    counts = [list(outcome).count(face) for face in range(FACES)]
    trays = [Tray(_WALL, _dice(view["wall"])), Tray(_PIT, _dice(counts))]
    return Scene(headline(view), tracks=_tracks(view, names), trays=trays)
