"""`replay --browser`: a recorded game, a decision at a time. Its values arrive while it is being looked at."""

import dataclasses
from pathlib import Path
from typing import Any

from dungeon_envs import Position
from dungeon_envs._api import InputError, PathLike, find_game, opening, pinned_rules, whole

from .._contracts.registry import support_for
from .._contracts.scenes import Scene
from .._evaluation.records import Record
from .graph import Graph, Step
from .hints import hints_for, loss_words
from .server import Site
from .sitting import Decision, result_words, seat_names

MAX_DECISIONS = 20_000


class Study(Site):
    """The site for one record, which must have been checked against the rules."""

    def __init__(self, record: Record, source: PathLike) -> None:
        count = sum("action" in event for event in record.events)
        if count > MAX_DECISIONS:
            raise InputError(f"{source}: has {count:,} decisions, and the limit for the browser is {MAX_DECISIONS:,}")
        game = find_game(record.env_id)
        super().__init__(support_for(game))
        self._file = Path(source).name
        self._names = seat_names(record.players)
        start = opening(game, game.read_rules(record.rules))
        self._rules = pinned_rules(start)
        self._steps = self._steps_of(start, record.events)
        for number, step in enumerate(self._steps):
            if step.action is not None:
                self.adviser.add(number, step.position, self._rules)
        self.questions = {"state": self._state, "graph": self._graph, "step": self._step}
        self.orders = {}

    def _steps_of(self, position: Position, events: list[Any]) -> list[Step]:
        playing = self.support.playing
        steps = []
        news: list[str] = []
        for event in events:
            before = position.copy()
            mover = self._names[before.to_move]
            if "chance" in event:
                outcome = tuple(event["chance"]) if isinstance(event["chance"], list) else event["chance"]
                position.force(outcome)
                if words := playing.chance_words(before, outcome, position):
                    news.append(f"{mover}: {words}")
                continue
            decision = Decision(before, event["action"])
            steps.append(Step(before, decision.action, news))
            news = [f"{mover}: {playing.move_words(before, decision.action)}"]
            position.play(decision.action)
            if self._finished_game(decision):
                steps.append(Step(position.copy(), None, news, ended_by=decision))
                news = []
        return [*steps, Step(position, None, news)]

    def _finished_game(self, decision: Decision) -> Scene | None:
        return self.support.playing.interval_scene(decision.position, decision.action, self._rules, self._names, 0)

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        end = self._steps[-1].position
        return {
            "mode": "replay",
            **self.heading(end, self._rules),
            "about": f"{self._file}. {result_words(self.support, end, self._names)}",
            "steps": len(self._steps),
            "names": self._names,
        }

    def _graph(self, request: dict[str, Any]) -> dict[str, Any]:
        judgements = [
            None if step.action is None else self.adviser.known(number) for number, step in enumerate(self._steps)
        ]
        return Graph(self.support, self._steps, judgements).as_dict(self._rules)

    def _step(self, request: dict[str, Any]) -> dict[str, Any]:
        number = whole(request.get("number", 0), 0, len(self._steps) - 1, "the step")
        position, action, news, ended_by = self._steps[number]
        scene = self._finished_game(ended_by) if ended_by else None
        if scene is None:
            seat = 0 if action is None else position.to_move
            scene = self.support.playing.scene(position, self._rules, self._names, seat)
        verdict: dict[str, str] = {}
        answer = {"scene": dataclasses.asdict(scene), "log": news, "action": action, "hints": None, "verdict": verdict}
        if position.is_over:
            verdict["Result"] = result_words(self.support, position, self._names)
        if action is None:
            return answer

        verdict["To move"] = self._names[position.to_move]
        verdict["Played"] = position.describe(action)
        judgement = self.adviser.soon(number)
        if judgement is None:
            verdict["Best"] = "being worked out…"
            return answer | {"pending": True}
        best = None
        if judgement.advice:
            best = Decision(position, action).best(judgement.advice)
            verdict["Best"] = position.describe(best)
            verdict["Loss"] = loss_words(judgement.advice, action)
        return answer | {"best": best, "hints": hints_for(self.support, position, judgement.advice)}
