"""One game between people and players, an event at a time. The terminal and the browser both show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dungeon_envs import Position
from dungeon_envs._api import Rules, ask, draw_outcome, name_of, opening, pinned_rules, was_cut_off

from .._common.display import escape_controls
from .._contracts.game_support import GameSupport
from .._contracts.playing import Advice
from .._contracts.solving import NO_LOSS
from .._evaluation.records import record_text


class Event(NamedTuple):
    before: Position
    action: int | None  # None for chance
    outcome: Any
    news: str  # what everyone may be told of it, if anything


class Decision(NamedTuple):
    position: Position
    action: int

    def best(self, advice: Advice) -> int:
        return self.action if advice.loss(self.action) <= NO_LOSS else advice.best()

    def words(self, advice: Advice) -> tuple[str, str]:
        """What was played, and what was best."""
        return self.position.describe(self.action), self.position.describe(self.best(advice))


def seat_names(players: Sequence[str | None]) -> list[str]:
    """Name each seat, with its player's name unless it has None for a person."""
    return [
        f"Player {seat}" if player is None else f"Player {seat} ({escape_controls(player)})"
        for seat, player in enumerate(players)
    ]


def result_words(support: GameSupport[Any], end: Position, names: Sequence[str]) -> str:
    if was_cut_off(end):
        return "Cut off at the limit on turns, " + ("unfinished." if end.players == 1 else "as a tie.")
    if end.players == 1:
        metric = support.game.tally
        return f"{metric.unit.capitalize()}: {metric.sign * end.returns()[0]:zg}."
    winners = [name for name, result in zip(names, end.returns(), strict=True) if result > 0]
    return f"Won by {' and '.join(winners)}." if winners else "A tie."


class Sitting:
    """One game in play. `seats` has a player for each seat, or None for a person."""

    def __init__(self, support: GameSupport[Any], rules: Rules, seats: Sequence[Any], deal_seed: int) -> None:
        self.support = support
        self._seats = seats
        self.position = opening(support.game, rules, deal_seed)
        self.rules = pinned_rules(self.position)
        self.people = [seat for seat, player in enumerate(seats) if player is None]
        self.names = seat_names([None if player is None else name_of(player) for player in seats])
        self.events: list[dict[str, Any]] = []  # as a record has them
        self.peoples_moves: list[Decision] = []

    @property
    def waits_for_a_person(self) -> bool:
        return not self.position.is_over and not self.position.is_chance and self.position.to_move in self.people

    def play(self, action: int) -> Event:
        before = self.position.copy()
        self.position.play(action)
        self.events.append({"seat": before.to_move, "action": action})
        if before.to_move in self.people:
            self.peoples_moves.append(Decision(before, action))
        is_secret = self.support.game.simultaneous
        return self._event(before, action, None, "" if is_secret else self.support.playing.move_words(before, action))

    def players_choice(self) -> int:
        """Ask the player whose turn it is for its action, without playing it."""
        player = self._seats[self.position.to_move]
        actions = ask(player, self.position.observation()[None], self.position.action_mask()[None])
        return int(actions[0])

    def go_on(self) -> Event:
        """Let chance, or the player whose turn it is, decide."""
        before = self.position.copy()
        if not before.is_chance:
            return self.play(self.players_choice())
        outcome = draw_outcome(self.position)
        self.events.append({"chance": outcome})
        return self._event(before, None, outcome, self.support.playing.chance_words(before, outcome, self.position))

    def _event(self, before: Position, action: int | None, outcome: Any, words: str) -> Event:
        news = f"{self.names[before.to_move]}: {words}" if words else ""
        return Event(before, action, outcome, news)

    def record(self) -> str:
        players = ["person" if player is None else name_of(player) for player in self._seats]
        return record_text(self.support.game, self.rules, players, self.events, self.position)
