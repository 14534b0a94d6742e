"""`play --browser`: what the page may ask of a game in progress."""

import dataclasses
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from dungeon_envs._api import InputError

from .._contracts.scenes import Scene
from .background import PATIENCE, begun
from .hints import figure, hints_for
from .server import OutOfDate, Site
from .sitting import Event, Sitting, result_words

_LOG_LINES, _MISTAKES = 60, 5


class LiveGame(Site):
    """`new_sitting` deals each game in turn. Players think in the background, and only a request plays their moves."""

    def __init__(self, new_sitting: Callable[[], Sitting]) -> None:
        self._new_sitting = new_sitting
        self._deal()
        super().__init__(self.sitting.support)
        self._play_on()
        self.questions = {"state": self._state, "hints": self._hints, "review": self._review}
        self.orders = {"move": self._move, "new": self._new}

    def _deal(self) -> None:
        self.sitting, self._game_name = self._new_sitting(), secrets.token_hex(8)
        self._log: list[str] = []
        self._frames: list[dict[str, Any]] = []  # what has happened since the page last heard
        self._thinking: Future[int] | None = None
        self._setback = ""  # what chance has done to a person since their last move
        self._last_person = self.sitting.people[0]

    def _moment(self) -> str:
        """It changes with each event. The page sends it with a move, so a stale or repeated one is refused."""
        return f"{self._game_name}-{len(self.sitting.events)}"

    def _require(self, request: dict[str, Any], possible: bool) -> None:
        if request.get("moment") != self._moment() or not possible:
            raise OutOfDate

    def _scene(self) -> Scene:
        sitting = self.sitting
        seat = sitting.position.to_move if sitting.waits_for_a_person else self._last_person
        return sitting.support.playing.scene(sitting.position, sitting.rules, sitting.names, seat)

    def _add_frame(self, scene: Scene, kind: str) -> None:
        self._frames.append({"scene": dataclasses.asdict(scene), "log": self._log, "kind": kind})

    def _note(self, event: Event) -> None:
        """A frame is a `move` that passes, a `setback` that takes longer to read, or an `interval` that waits."""
        sitting, support = self.sitting, self.sitting.support
        if event.news:
            self._log = [*self._log, event.news][-_LOG_LINES:]
        if event.action is not None:
            passing = support.playing.interval_scene(
                event.before, event.action, sitting.rules, sitting.names, self._last_person
            )
        else:
            passing = support.playing.passing_scene(event.before, event.outcome, sitting.position, sitting.names)
        if passing and event.action is not None:
            self._add_frame(passing, "interval")
        elif passing and event.before.to_move in sitting.people:
            self._setback = event.news
            self._add_frame(passing, "setback")
        elif passing or (event.news and not (sitting.position.is_chance or sitting.waits_for_a_person)):
            self._add_frame(passing or self._scene(), "move")

    def _play_on(self) -> None:
        sitting, deadline = self.sitting, time.monotonic() + PATIENCE
        while not (sitting.waits_for_a_person or sitting.position.is_over):
            if sitting.position.is_chance:
                self._note(sitting.go_on())
                continue
            self._thinking = self._thinking or begun(sitting.players_choice)
            if not wait([self._thinking], max(deadline - time.monotonic(), 0)).done:
                return
            thought, self._thinking = self._thinking, None  # a player that has failed is asked again next time
            self._note(sitting.play(thought.result()))

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        self._play_on()
        sitting, frames, self._frames = self.sitting, self._frames, []
        mover, is_over = sitting.position.to_move, sitting.position.is_over
        keeps_a_secret = sitting.support.game.simultaneous and sitting.waits_for_a_person and mover != self._last_person
        return {
            "mode": "play",
            **self.heading(sitting.position, sitting.rules),
            "about": f"You are {' and '.join(sitting.names[seat] for seat in sitting.people)}.",
            "moment": self._moment(),
            "frames": frames,
            "scene": dataclasses.asdict(self._scene()),
            "log": self._log,
            "setback": self._setback,
            "thinking": sitting.names[mover] if self._thinking else None,
            "hand_over": sitting.names[mover] if keeps_a_secret else None,
            "result": result_words(sitting.support, sitting.position, sitting.names) if is_over else None,
        }

    def _move(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.waits_for_a_person)
        if type(request.get("action")) is not int:
            raise InputError("a move needs an action, which is a whole number")
        event = self.sitting.play(request["action"])
        self._last_person, self._setback = event.before.to_move, ""
        self._note(event)
        return self._state(request)

    def _new(self, request: dict[str, Any]) -> dict[str, Any]:
        self._require(request, self.sitting.position.is_over)
        self.adviser.forget()
        self._deal()
        return self._state(request)

    def _hints(self, request: dict[str, Any]) -> dict[str, Any]:
        sitting, number = self.sitting, len(self.sitting.peoples_moves)
        self._require(request, sitting.waits_for_a_person)
        self.adviser.add(number, sitting.position, sitting.rules)
        judgement = self.adviser.soon(number)
        return hints_for(sitting.support, sitting.position, judgement.advice) if judgement else {"pending": True}

    def _review(self, request: dict[str, Any]) -> dict[str, Any]:
        """The record, and the costliest mistakes once all moves are judged."""
        sitting, decisions = self.sitting, self.sitting.peoples_moves
        self._require(request, sitting.position.is_over)
        for number, decision in enumerate(decisions):
            self.adviser.add(number, decision.position, sitting.rules)
        review: dict[str, Any] = {"record": sitting.record(), "mistakes": []}
        judgements = [judgement for judgement in map(self.adviser.known, range(len(decisions))) if judgement]
        if len(judgements) < len(decisions):
            return review | {"title": f"Judging your moves: {len(judgements)} of {len(decisions)}…", "pending": True}
        judged = [
            (decision, one.advice)
            for decision, one in zip(decisions, judgements, strict=True)
            if one.advice and one.advice.sign
        ]
        if len(judged) < len(decisions):
            return review | {"title": "No values are known to judge the moves by."}
        for decision, advice in sorted(judged, key=lambda pair: -pair[1].mistake(pair[0].action))[:_MISTAKES]:
            if advice.mistake(decision.action):
                mover = sitting.names[decision.position.to_move]
                where = f"{mover}, {sitting.support.playing.position_words(decision.position)}"
                played, best = decision.words(advice)
                loss = f"{figure(advice, advice.mistake(decision.action))} ({advice.unit})"
                review["mistakes"].append({"where": where, "played": played, "best": best, "loss": loss})
        nothing = "No mistakes." if all(advice.is_exact for _, advice in judged) else "No mistakes were found."
        return review | {"title": "The costliest mistakes" if review["mistakes"] else nothing}
