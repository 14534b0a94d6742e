"""`play --browser`: what the page may ask of a game in progress."""

import dataclasses
import secrets
from collections.abc import Callable
from typing import Any

from dungeon_envs._api import InputError

from .._contracts.game_support import NO_LOSS
from .hints import hints_for, loss_words
from .server import OutOfDate, Site
from .sitting import Event, Sitting

_LOG_LINES, _MISTAKES = 60, 5


class LiveGame(Site):
    """`new_sitting` deals each game in turn."""

    def __init__(self, new_sitting: Callable[[], Sitting]) -> None:
        self._new_sitting = new_sitting
        self._deal()
        self._play_on()
        self.questions = {"state": self._state, "hints": self._hints, "review": self._review}
        self.orders = {"move": self._move, "new": self._new}

    def _deal(self) -> None:
        self.sitting, self._name = self._new_sitting(), secrets.token_hex(8)
        self._log: list[str] = []
        self._frames: list[dict[str, Any]] = []  # what has happened since the page last heard

    def _moment(self) -> str:
        """It changes with each event. The page sends it with a move, so a stale or repeated one is refused."""
        return f"{self._name}-{len(self.sitting.events)}"

    def _require(self, request: dict[str, Any], possible: bool) -> None:
        if request.get("moment") != self._moment() or not possible:
            raise OutOfDate

    def _scene(self) -> Any:
        sitting = self.sitting
        seat = sitting.position.to_move if sitting.waits_for_a_person else sitting.people[0]
        return sitting.support.scene(sitting.position, sitting.rules, sitting.names, seat)

    def _note(self, event: Event) -> None:
        sitting = self.sitting
        if not event.news:
            return
        self._log = [*self._log, event.news][-_LOG_LINES:]
        passing = event.outcome is not None and sitting.support.passing_scene(
            event.before, event.outcome, sitting.position, sitting.names
        )
        if passing or not (sitting.position.is_chance or sitting.waits_for_a_person):
            self._frames.append({"scene": dataclasses.asdict(passing or self._scene()), "log": self._log})

    def _play_on(self) -> None:
        while not (self.sitting.waits_for_a_person or self.sitting.position.is_over):
            self._note(self.sitting.go_on())

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        self._play_on()  # an opponent may have failed at the last request
        sitting, frames, self._frames = self.sitting, self._frames, []
        return {
            "mode": "play",
            "title": sitting.support.game.name.replace("-", " ").title(),
            "you": f"You are {' and '.join(sitting.names[seat] for seat in sitting.people)}.",
            "moment": self._moment(),
            "frames": frames,
            "scene": dataclasses.asdict(self._scene()),
            "log": self._log,
            "result": sitting.result_words() if sitting.position.is_over else None,
        }

    def _move(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.waits_for_a_person)
        if type(request.get("action")) is not int:
            raise InputError("a move needs an action, which is a whole number")
        self._note(self.sitting.play(request["action"]))
        return self._state(request)

    def _new(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.position.is_over)
        self._deal()
        return self._state(request)

    def _hints(self, request: dict[str, Any]) -> dict[str, Any]:
        sitting = self.sitting
        self._require(request, sitting.waits_for_a_person)
        return hints_for(sitting.support, sitting.position, sitting.support.advise(sitting.position, sitting.rules))

    def _review(self, request: dict[str, Any]) -> dict[str, Any]:
        """The costliest mistakes, and the record."""
        sitting = self.sitting
        self._require(request, sitting.position.is_over)
        judged, rows = sitting.judged_moves(), []
        for decision, advice in sorted(judged or [], key=lambda pair: -pair[1].loss(pair[0].action))[:_MISTAKES]:
            if advice.loss(decision.action) > NO_LOSS:
                where = (
                    f"{sitting.names[decision.position.to_move]}, {sitting.support.position_words(decision.position)}"
                )
                played, best = decision.words(advice)
                loss = f"{loss_words(advice, decision.action)} ({advice.unit})"
                rows.append({"where": where, "played": played, "best": best, "loss": loss})
        title = (
            "The costliest mistakes"
            if rows
            else "No mistakes."
            if judged is not None
            else "No values are known to judge the moves by."
        )
        return {"title": title, "mistakes": rows, "record": sitting.record()}
