"""`play`: a game in the terminal."""

from typing import Any

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import (
    Rules,
    ask,
    deal_seeds,
    draw_outcome,
    find_game,
    flag,
    name_of,
    opening,
    plain,
    read_seed,
    whole,
)

from .. import _progress
from .._evaluation.matches import as_list, read_with_players
from .._games import support_for
from .._games.base import NO_LOSS, GameSupport
from .._players.loading import Loading, find_player

_HINTS = 5
_COMMANDS = 'Also: "hint", "help", "quit".'


class _TerminalGame:
    """`seats` has a player for each seat, or None for a person."""

    def __init__(self, support: GameSupport[Any], rules: Rules, seats: list[Any]) -> None:
        self._support, self._rules, self._seats = support, rules, seats
        self._names = [
            f"Player {seat}" if player is None else f"Player {seat} ({name_of(player)})"
            for seat, player in enumerate(seats)
        ]
        self._peoples_moves: list[tuple[Position, int]] = []

    def play(self, position: Position) -> None:
        people = " and ".join(name for name, player in zip(self._names, self._seats, strict=True) if player is None)
        print(f"You are {people}. {self._support.move_help} {_COMMANDS}")
        while not position.is_over:
            name = self._names[position.to_move]
            if news := self._next_event(position):
                print(f"{name}: {news}")
        print(f"\n{position}")
        if self._support.reviews_mistakes:
            self._review_mistakes()
        elif self._rules.players > 1:
            winners = [name for name, result in zip(self._names, position.returns(), strict=True) if result > 0]
            print(f"Won by {' and '.join(winners)}." if winners else "A tie.")

    def _next_event(self, position: Position) -> str:
        """Returns what the people may be told of it."""
        before, player = position.copy(), self._seats[position.to_move]
        if position.is_chance:
            return self._support.chance_words(before, draw_outcome(position), position)
        if player is None:
            action = self._typed_move(position)
            self._peoples_moves.append((before, action))
        else:
            action = int(ask(player, position.observation()[None], position.action_mask()[None])[0])
        position.play(action)
        return "" if player is None or self._support.game.simultaneous else before.describe(action)

    def _typed_move(self, position: Position) -> int:
        print(f"\n{position}")
        while True:
            text = input(f"{self._names[position.to_move]}> ")
            if plain(text) in ("quit", "exit", "q"):
                raise EOFError
            if plain(text) in ("help", "?", ""):
                print(self._support.move_help, _COMMANDS)
            elif plain(text) == "hint":
                self._hint(position)
            else:
                try:
                    return self._support.read_move(position, text)
                except ValueError as error:
                    print(error)

    def _hint(self, position: Position) -> None:
        advice = self._support.advise(position, self._rules)
        if advice is None:
            print("This game has no hints.")
            return
        print(f"Best moves ({advice.unit}):")
        for action in sorted(self._support.distinct_actions(position), key=advice.loss)[:_HINTS]:
            value = f"{advice.sign * advice.values[action] + 0:7.3f}  " if advice.sign else ""
            print(f"  {value}{position.describe(action)}")

    def _review_mistakes(self) -> None:
        totals = {position.to_move: 0.0 for position, _ in self._peoples_moves}
        for position, action in self._peoples_moves:
            advice, seat = self._support.advise(position, self._rules), position.to_move
            if advice is None or not advice.sign:
                return
            if advice.loss(action) > NO_LOSS:
                if not any(totals.values()):
                    print(f"\nWhat each mistake cost ({advice.unit}):")
                totals[seat] += advice.loss(action)
                best = position.describe(int(np.nanargmax(advice.values)))
                print(f"  {advice.loss(action):.4f}  {self._names[seat]}, {self._support.position_words(position)}")
                print(f'          played "{position.describe(action)}"; best was "{best}"')
        for seat, total in sorted(totals.items()):
            print(f"{self._names[seat]}: " + (f"mistakes cost {total:.4f} in all." if total else "no mistakes."))


@_progress.shown()
def play(
    game: str,
    against: Any = None,
    *,
    humans: int | None = None,
    seat: int = 0,
    seed: int | None = None,
    allow_code: bool = False,
    **rules: Any,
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
    opponents = [
        find_player(name, found, checked, Loading(seed, allow_code=flag(allow_code, "allow_code"))) for name in names
    ]
    lineup = [None] * people + (opponents if len(opponents) == free_seats else opponents * free_seats)
    seats = [lineup[(other - first) % checked.players] for other in range(checked.players)]
    position = opening(found, checked, int(deal_seeds(seed, 1)[0]))
    try:
        _TerminalGame(support_for(found), checked, seats).play(position)
    except (EOFError, KeyboardInterrupt):
        print("\nYou left the game.")
    return position.view()
