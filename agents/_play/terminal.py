"""A game in the terminal."""

import textwrap

from dungeon_envs._api import normalised

from .._common.display import escape_controls
from .sitting import Sitting, result_words

_HINTS = 5
_COMMANDS = 'Also: "rules", "moves", "hint", "help", "quit".'


def _say(text: str) -> None:
    """Print text that may hold a player's name, or something that was typed."""
    print(escape_controls(text))


def play_in_terminal(sitting: Sitting) -> None:
    people = " and ".join(sitting.names[seat] for seat in sitting.people)
    _say(f"You are {people}. {sitting.support.playing.move_help} {_COMMANDS}")
    while not sitting.position.is_over:
        if sitting.waits_for_a_person:
            sitting.play(_typed_move(sitting))
        elif news := sitting.go_on().news:
            _say(news)
    _say(f"\n{sitting.position}")
    if sitting.support.playing.reviews_mistakes:
        _review_mistakes(sitting)
    elif sitting.position.players > 1:
        _say(result_words(sitting.support, sitting.position, sitting.names))


def _typed_move(sitting: Sitting) -> int:
    _say(f"\n{sitting.position}")
    while True:
        text = input(f"{sitting.names[sitting.position.to_move]}> ")
        command = normalised(text)
        if command in ("quit", "exit", "q"):
            raise EOFError
        if command in ("help", "?", ""):
            _say(f"{sitting.support.playing.move_help} {_COMMANDS}")
        elif command == "rules":
            paragraphs = sitting.support.words.rules_words(sitting.position, sitting.rules)
            _say("\n\n".join(map(textwrap.fill, paragraphs)))
        elif command == "moves":
            _list_moves(sitting)
        elif command == "hint":
            _hint(sitting)
        else:
            try:
                return sitting.support.playing.read_move(sitting.position, text)
            except ValueError as error:
                _say(str(error))


def _list_moves(sitting: Sitting) -> None:
    actions = sitting.support.words.distinct_actions(sitting.position)
    effects = sitting.support.words.effects(sitting.position, actions)
    for action, effect in zip(actions, effects, strict=True):
        move = sitting.position.describe(action)
        _say(f"  {move} ({effect})" if effect else f"  {move}")


def _hint(sitting: Sitting) -> None:
    support, position = sitting.support, sitting.position
    advice = support.playing.advise(position, sitting.rules)
    if advice is None:
        _say("This game has no hints.")
        return
    _say(f"Best moves ({advice.unit}):")
    for action in sorted(support.words.distinct_actions(position), key=advice.loss)[:_HINTS]:
        value = f"{advice.read(action):z7.3f}  " if advice.sign else ""
        _say(f"  {value}{position.describe(action)}")


def _review_mistakes(sitting: Sitting) -> None:
    playing = sitting.support.playing
    totals: dict[int, float] = {}  # of each seat whose moves have values
    for decision in sitting.peoples_moves:
        advice = playing.advise(decision.position, sitting.rules)
        if not (advice and advice.sign):
            continue
        seat = decision.position.to_move
        loss = advice.mistake(decision.action)
        if loss:
            if not any(totals.values()):
                _say(f"\nWhat each mistake cost ({advice.unit}):")
            played, best = decision.words(advice)
            _say(f"  {loss:.4f}  {sitting.names[seat]}, {playing.position_words(decision.position)}")
            _say(f'          played "{played}"; best was "{best}"')
        totals[seat] = totals.get(seat, 0.0) + loss
    for seat, total in sorted(totals.items()):
        summary = f"mistakes cost {total:.4f} in all" if total else "no mistakes"
        _say(f"{sitting.names[seat]}: {summary}.")
