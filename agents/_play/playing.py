"""`play`: a game in the terminal."""

from typing import Any

import numpy as np

from dungeon_envs._core.batch import read_seed
from dungeon_envs._core.game import Rules
from dungeon_envs._core.players import ask, name_of
from dungeon_envs._core.position import Position, opening
from dungeon_envs._games import find_game
from dungeon_envs._games.dungeon_dice.words import position_words
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS
from dungeon_envs._input.checks import plain, whole

from .._evaluation.matches import as_list, deals, read_with_players
from .._games.dungeon_dice.typed_moves import HELP, read_move
from .._players.loading import find_player
from .advice import advise

_HINTS = 5
_COMMANDS = 'Also: "hint", "help", "quit".'


def _hint(position: Position, rules: Rules) -> None:
    advice = advise(position, rules)
    print(f"Best moves ({advice.unit}):")
    ranked = np.argsort(-advice.values, kind="stable")[: len(position.legal_actions())].tolist()
    if position._game.simultaneous:
        looks = position._all_params["looks"][0, position.view()["tile"]]
        ranked = [action for action in ranked if action % ROTATIONS < looks]
    for action in ranked[:_HINTS]:
        value = f"{advice.sign * advice.values[action] + 0:7.3f}  " if advice.sign else ""
        print(f"  {value}{position.describe(action)}")


def _typed_move(position: Position, rules: Rules, prompt: str) -> int:
    print(f"\n{position}")
    while True:
        text = input(prompt)
        if plain(text) in ("quit", "exit", "q"):
            raise EOFError
        if plain(text) in ("help", "?", ""):
            print(HELP[position._game.name], _COMMANDS)
        elif plain(text) == "hint":
            _hint(position, rules)
        else:
            try:
                return read_move(position, text)
            except ValueError as error:
                print(error)


def _report_mistakes(moves: list[tuple[Position, int]], rules: Rules, names: list[str]) -> None:
    totals = {position.to_move: 0.0 for position, _ in moves}
    for position, action in moves:
        advice, seat = advise(position, rules), position.to_move
        if not advice.sign:
            return
        if advice.loss(action) > 1e-9:
            if not any(totals.values()):
                print(f"\nWhat each mistake cost ({advice.unit}):")
            totals[seat] += advice.loss(action)
            best = position.describe(int(np.nanargmax(advice.values)))
            view = position.view()
            print(f"  {advice.loss(action):.4f}  {names[seat]}, turn {view['turns']}: {position_words(view)}")
            print(f'          played "{position.describe(action)}"; best was "{best}"')
    for seat, total in sorted(totals.items()):
        print(f"{names[seat]}: " + (f"mistakes cost {total:.4f} in all." if total else "no mistakes."))


def _play_game(position: Position, rules: Rules, seats: list[Any]) -> None:
    """`seats` has None for each person."""
    game, moves = position._game, []
    names = [f"Player {seat}" + (f" ({name_of(player)})" if player else "") for seat, player in enumerate(seats)]
    people = " and ".join(name for name, player in zip(names, seats, strict=True) if player is None)
    print(f"You are {people}. {HELP[game.name]} {_COMMANDS}")
    while not position.is_over:
        seat, turn = position.to_move, position.view().get("turns")
        if position.is_chance:
            code = position._next_outcome()
            words = game.chance_words(position._outcomes()[code][0])
            position._move(code)
            if words:
                print(
                    f"{names[seat]}: {words}"
                    + ", and the turn is lost" * (position.is_over or position.view()["turns"] != turn)
                )
        elif seats[seat] is None:
            moves.append((position.copy(), _typed_move(position, rules, f"{names[seat]}> ")))
            position.play(moves[-1][1])
        else:
            action = int(ask(seats[seat], position.observation()[None], position.action_mask()[None])[0])
            if not game.simultaneous:
                print(f"{names[seat]}: {position.describe(action)}")
            position.play(action)
    print(f"\n{position}")
    if not game.simultaneous:
        _report_mistakes(moves, rules, names)
    elif rules.players > 1:
        winners = [name for name, result in zip(names, position.returns(), strict=True) if result > 0]
        print(f"Won by {' and '.join(winners)}." if winners else "A tie.")


def play(
    game: str, against: Any = None, *, humans: int | None = None, seat: int = 0, seed: int | None = None, **rules: Any
) -> dict[str, Any]:
    """Play at the keyboard. `humans` people sit from `seat` on, and `against`, one player or a list, plays the rest.

    Returns the last table. End of input and Ctrl-C leave the game.
    """
    found, seed = find_game(game), read_seed(np.random.SeedSequence().entropy if seed is None else seed)
    names = as_list(against)
    people = None if humans is None else whole(humans, 1, 100, "humans")
    checked = read_with_players(found, rules, (people or 1) + len(names), beside=play)
    people = people or (1 if names else checked.players)
    free_seats = checked.players - people
    if free_seats < len(names) or (free_seats > len(names) and (not names or isinstance(against, list | tuple))):
        raise ValueError(
            f"players={checked.players} does not fit {people} at the keyboard and "
            f"{len(names) or 'no'} in --against. Change --humans, --against or --rule players."
        )
    first = whole(seat, 0, checked.players - 1, "seat")
    opponents = [find_player(name, found, checked, seed) for name in names]
    lineup = [None] * people + (opponents if len(opponents) == free_seats else opponents * free_seats)
    seats = [lineup[(other - first) % checked.players] for other in range(checked.players)]
    position = opening(found, checked, int(deals(seed, 1)[0]))
    try:
        _play_game(position, checked, seats)
    except (EOFError, KeyboardInterrupt):
        print("\nYou left the game.")
    return position.view()
