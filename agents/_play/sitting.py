"""One game between people and players, an event at a time. The terminal and the browser both show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import Rules, ask, draw_outcome, name_of, opening, pinned_rules

from .._contracts.game_support import NO_LOSS, Advice, GameSupport
from .._evaluation.records import record_text


class Event(NamedTuple):
    before: Position
    outcome: Any  # None for a move
    news: str  # what everyone may be told of it, if anything


class Decision(NamedTuple):
    position: Position
    action: int

    def words(self, advice: Advice) -> tuple[str, str]:
        """What was played, and what was best."""
        best = self.action if advice.loss(self.action) <= NO_LOSS else int(np.nanargmax(advice.values))
        return self.position.describe(self.action), self.position.describe(best)


def seat_names(players: Sequence[str | None]) -> list[str]:
    return [f"Player {seat}" + ("" if player is None else f" ({player})") for seat, player in enumerate(players)]


class Sitting:
    """`seats` has a player for each seat, or None for a person."""

    def __init__(self, support: GameSupport[Any], rules: Rules, seats: Sequence[Any], deal_seed: int) -> None:
        self.support, self._seats, self.position = support, seats, opening(support.game, rules, deal_seed)
        self.rules, self.people = pinned_rules(self.position), [seat for seat, one in enumerate(seats) if one is None]
        self.names = seat_names([None if player is None else name_of(player) for player in seats])
        self.events: list[dict[str, Any]] = []  # as a record has them
        self._peoples_moves: list[Decision] = []

    @property
    def waits_for_a_person(self) -> bool:
        return not self.position.is_over and not self.position.is_chance and self.position.to_move in self.people

    def play(self, action: int) -> Event:
        before = self.position.copy()
        self.position.play(action)
        self.events.append({"seat": before.to_move, "action": action})
        if before.to_move in self.people:
            self._peoples_moves.append(Decision(before, action))
        return self._event(before, None, "" if self.support.game.simultaneous else before.describe(action))

    def go_on(self) -> Event:
        """Let chance, or the player whose turn it is, decide."""
        before = self.position.copy()
        if not before.is_chance:
            player = self._seats[before.to_move]
            return self.play(int(ask(player, before.observation()[None], before.action_mask()[None])[0]))
        outcome = draw_outcome(self.position)
        self.events.append({"chance": outcome})
        return self._event(before, outcome, self.support.chance_words(before, outcome, self.position))

    def _event(self, before: Position, outcome: Any, words: str) -> Event:
        return Event(before, outcome, words and f"{self.names[before.to_move]}: {words}")

    def result_words(self) -> str:
        if self.position.players == 1:
            metric = self.support.game.tally
            return f"{metric.unit.capitalize()}: {metric.sign * self.position.returns()[0] + 0:g}."
        winners = [name for name, result in zip(self.names, self.position.returns(), strict=True) if result > 0]
        return f"Won by {' and '.join(winners)}." if winners else "A tie."

    def judged_moves(self) -> list[tuple[Decision, Advice]] | None:
        """The people's moves, or None if the game has no numbers to judge them by."""
        judged = []
        for decision in self._peoples_moves:
            advice = self.support.advise(decision.position, self.rules)
            if advice is None or not advice.sign:
                return None
            judged.append((decision, advice))
        return judged

    def record(self) -> str:
        players = ["person" if player is None else name_of(player) for player in self._seats]
        return record_text(self.support.game, self.rules, players, self.events, self.position)
