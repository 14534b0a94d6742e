"""`play --browser`: what the page may ask of a game in progress."""

import dataclasses
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from dungeon_envs._api import InputError

from .._common.display import escape_controls
from .._common.errors import explain
from .._contracts.playing import Advice
from .._contracts.scenes import Scene
from .background import PATIENCE, in_background
from .hints import figure, hints_for
from .server import OutOfDate, Site
from .sitting import Decision, Event, Sitting, result_words

_LOG_LINES = 60
_LISTED_MISTAKES = 5


class LiveGame(Site):
    """`new_sitting` deals each game in turn. Players think in the background, and only a request plays their moves."""

    def __init__(self, new_sitting: Callable[[], Sitting]) -> None:
        self._new_sitting = new_sitting
        self._deal()
        super().__init__(self.sitting.support)
        self._play_on()
        self.questions = {"state": self._state, "hints": self._hints, "review": self._review}
        self.orders = {"move": self._move, "go-on": self._go_on, "new": self._new}

    def _deal(self) -> None:
        self.sitting = self._new_sitting()
        self._game_name = secrets.token_hex(8)
        self._log: list[str] = []
        self._frames: list[dict[str, Any]] = []  # what has happened since the page last heard
        self._interval: Scene | None = None  # a finished game of a series, until a person goes on
        self._thinking: Future[int] | None = None
        self._failure = ""  # why the player to move has given no action
        self._setback = ""  # what chance has done to a person since their last move
        self._latest_move = ""  # in words, until anything else happens
        self._last_person = self.sitting.people[0]

    def _moment(self) -> str:
        """Name this point of the game. The page sends it with a move, so a stale or repeated one is refused."""
        return f"{self._game_name}-{len(self.sitting.events)}"

    def _require(self, request: dict[str, Any], possible: bool) -> None:
        if request.get("moment") != self._moment() or not possible:
            raise OutOfDate

    def _scene(self) -> Scene:
        sitting = self.sitting
        seat = sitting.position.to_move if sitting.waits_for_a_person else self._last_person
        return sitting.support.playing.scene(sitting.position, sitting.rules, sitting.names, seat)

    def _add_frame(self, scene: Scene, is_setback: bool = False) -> None:
        self._frames.append({"scene": dataclasses.asdict(scene), "log": self._log, "is_setback": is_setback})

    def _note(self, event: Event) -> None:
        """Keep what the page must show of an event, and could not see in a later position."""
        sitting, playing = self.sitting, self.sitting.support.playing
        if event.news:
            self._log = [*self._log, event.news][-_LOG_LINES:]
        if event.action is not None:
            self._latest_move = event.news
            finished = playing.interval_scene(
                event.before, event.action, sitting.rules, sitting.names, self._last_person
            )
            self._interval = finished or self._interval
        else:
            self._latest_move = ""
            if passing := playing.passing_scene(event.before, event.outcome, sitting.position, sitting.names):
                is_setback = event.before.to_move in sitting.people
                if is_setback:
                    self._setback = event.news
                self._add_frame(passing, is_setback)
                return
        if event.news and not (sitting.position.is_chance or sitting.waits_for_a_person):
            self._add_frame(self._scene())

    def _play_on(self) -> None:
        """Play until a person is to move, the game ends, or a player takes long or fails. Then it is asked again."""
        sitting = self.sitting
        deadline = time.monotonic() + PATIENCE
        self._failure = ""
        while not (sitting.waits_for_a_person or sitting.position.is_over):
            if sitting.position.is_chance:
                self._note(sitting.go_on())
                continue
            choice = self._thinking or in_background(sitting.players_choice)
            if not wait([choice], max(deadline - time.monotonic(), 0)).done:
                self._thinking = choice
                return
            self._thinking = None
            if error := choice.exception():
                print(explain(error)[0], flush=True)
                self._failure = f"{sitting.names[sitting.position.to_move]} cannot move: {escape_controls(str(error))}"
                return
            self._note(sitting.play(choice.result()))

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        self._play_on()
        sitting = self.sitting
        frames, self._frames = self._frames, []
        mover = sitting.names[sitting.position.to_move]
        keeps_a_secret = sitting.support.game.simultaneous and sitting.waits_for_a_person and len(sitting.people) > 1
        is_over = sitting.position.is_over
        return {
            "mode": "play",
            **self.heading(sitting.position, sitting.rules),
            "about": f"You are {' and '.join(sitting.names[seat] for seat in sitting.people)}.",
            "moment": self._moment(),
            "frames": frames,
            "interval": dataclasses.asdict(self._interval) if self._interval else None,
            "scene": dataclasses.asdict(self._scene()),
            "log": self._log,
            "setback": self._setback,
            "latest_move": self._latest_move,
            "thinking": mover if self._thinking else None,
            "failure": self._failure,
            "hand_over": mover if keeps_a_secret else None,
            "result": result_words(sitting.support, sitting.position, sitting.names) if is_over else None,
        }

    def _move(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.waits_for_a_person)
        if type(request.get("action")) is not int:
            raise InputError("a move needs an action, which is a whole number")
        event = self.sitting.play(request["action"])
        self._last_person = event.before.to_move
        self._setback = ""
        self._interval = None
        self._note(event)
        return self._state(request)

    def _go_on(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, possible=True)
        self._interval = None
        return self._state(request)

    def _new(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.position.is_over)
        self.adviser.forget()
        self._deal()
        return self._state(request)

    def _hints(self, request: dict[str, Any]) -> dict[str, Any]:
        sitting = self.sitting
        self._require(request, sitting.waits_for_a_person)
        number = len(sitting.peoples_moves)
        self.adviser.add(number, sitting.position, sitting.rules)
        judgement = self.adviser.soon(number)
        return hints_for(sitting.support, sitting.position, judgement.advice) if judgement else {"pending": True}

    def _mistake(self, decision: Decision, advice: Advice) -> dict[str, str]:
        played, best = decision.words(advice)
        mover = self.sitting.names[decision.position.to_move]
        return {
            "where": f"{mover}, {self.support.playing.position_words(decision.position)}",
            "played": played,
            "best": best,
            "loss": f"{figure(advice, advice.mistake(decision.action))} ({advice.unit})",
        }

    def _review(self, request: dict[str, Any]) -> dict[str, Any]:
        """Give the record, and the costliest mistakes once all moves are judged."""
        sitting, decisions = self.sitting, self.sitting.peoples_moves
        self._require(request, sitting.position.is_over)
        for number, decision in enumerate(decisions):
            self.adviser.add(number, decision.position, sitting.rules)
        review: dict[str, Any] = {"record": sitting.record(), "mistakes": []}
        judgements = [judgement for judgement in map(self.adviser.known, range(len(decisions))) if judgement]
        if len(judgements) < len(decisions):
            return review | {"title": f"Judging your moves: {len(judgements)} of {len(decisions)}…", "pending": True}
        advices = [judgement.advice for judgement in judgements if judgement.advice and judgement.advice.sign]
        if len(advices) < len(decisions):
            return review | {"title": "No values are known to judge the moves by."}

        losses = [advice.mistake(decision.action) for decision, advice in zip(decisions, advices, strict=True)]
        costliest = sorted(range(len(losses)), key=losses.__getitem__, reverse=True)[:_LISTED_MISTAKES]
        mistakes = [self._mistake(decisions[number], advices[number]) for number in costliest if losses[number]]
        if mistakes:
            return review | {"title": "The costliest mistakes", "mistakes": mistakes}
        is_exact = all(advice.is_exact for advice in advices)
        return review | {"title": "No mistakes." if is_exact else "No mistakes were found."}
