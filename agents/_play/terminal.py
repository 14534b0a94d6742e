"""A game in the terminal."""

import textwrap

from dungeon_envs._api import plain

from .sitting import Sitting, result_words

_HINTS = 5
_COMMANDS = 'Also: "rules", "moves", "hint", "help", "quit".'


def play_in_terminal(sitting: Sitting) -> None:
    people = " and ".join(sitting.names[seat] for seat in sitting.people)
    print(f"You are {people}. {sitting.support.playing.move_help} {_COMMANDS}")
    while not sitting.position.is_over:
        if sitting.waits_for_a_person:
            sitting.play(_typed_move(sitting))
        elif news := sitting.go_on().news:
            print(news)
    print(f"\n{sitting.position}")
    if sitting.support.playing.reviews_mistakes:
        _review_mistakes(sitting)
    elif sitting.position.players > 1:
        print(result_words(sitting.support, sitting.position, sitting.names))


def _typed_move(sitting: Sitting) -> int:
    print(f"\n{sitting.position}")
    while True:
        text = input(f"{sitting.names[sitting.position.to_move]}> ")
        if plain(text) in ("quit", "exit", "q"):
            raise EOFError
        if plain(text) in ("help", "?", ""):
            print(sitting.support.playing.move_help, _COMMANDS)
        elif plain(text) == "rules":
            print(*map(textwrap.fill, sitting.support.words.rules_words(sitting.position, sitting.rules)), sep="\n\n")
        elif plain(text) == "moves":
            _list_moves(sitting)
        elif plain(text) == "hint":
            _hint(sitting)
        else:
            try:
                return sitting.support.playing.read_move(sitting.position, text)
            except ValueError as error:
                print(error)


def _list_moves(sitting: Sitting) -> None:
    actions = sitting.support.words.distinct_actions(sitting.position)
    for action, effect in zip(actions, sitting.support.words.effects(sitting.position, actions), strict=True):
        print(f"  {sitting.position.describe(action)}" + f" ({effect})" * bool(effect))


def _hint(sitting: Sitting) -> None:
    support, position = sitting.support, sitting.position
    advice = support.playing.advise(position, sitting.rules)
    if advice is None:
        print("This game has no hints.")
        return
    print(f"Best moves ({advice.unit}):")
    for action in sorted(support.words.distinct_actions(position), key=advice.loss)[:_HINTS]:
        value = f"{advice.read(action):7.3f}  " if advice.sign else ""
        print(f"  {value}{position.describe(action)}")


def _review_mistakes(sitting: Sitting) -> None:
    advised = [(one, sitting.support.playing.advise(one.position, sitting.rules)) for one in sitting.peoples_moves]
    judged = [(decision, advice) for decision, advice in advised if advice and advice.sign]
    totals = {decision.position.to_move: 0.0 for decision, _ in judged}
    for decision, advice in judged:
        seat, loss = decision.position.to_move, advice.mistake(decision.action)
        if loss:
            if not any(totals.values()):
                print(f"\nWhat each mistake cost ({advice.unit}):")
            totals[seat] += loss
            print(f"  {loss:.4f}  {sitting.names[seat]}, {sitting.support.playing.position_words(decision.position)}")
            print('          played "{}"; best was "{}"'.format(*decision.words(advice)))
    for seat, total in sorted(totals.items()):
        print(f"{sitting.names[seat]}: " + (f"mistakes cost {total:.4f} in all." if total else "no mistakes."))
