"""`replay --browser`: a recorded game, a decision at a time. Its values arrive while it is being looked at."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

from dungeon_envs import Position
from dungeon_envs._api import InputError, PathLike, find_game, opening, whole

from .._contracts.registry import support_for
from .._evaluation.records import Record
from .background import Judgement
from .hints import figure, hints_for, loss_words
from .server import Site
from .sitting import Decision, result_words, seat_names

MAX_DECISIONS = 20_000


class _Step(NamedTuple):
    position: Position
    action: int | None  # None at the end of a game
    news: list[str]  # since the step before
    ended_by: Decision | None = None  # for the end of a game that another follows


class Study(Site):
    """The record must have been checked against the rules."""

    def __init__(self, record: Record, source: PathLike) -> None:
        if (count := sum("action" in event for event in record.events)) > MAX_DECISIONS:
            raise InputError(f"{source}: has {count:,} decisions, and the limit for the browser is {MAX_DECISIONS:,}")
        super().__init__(support := support_for(find_game(record.env_id)))
        self._file, self._names = Path(source).name, seat_names(record.players)
        self._rules, self._steps = support.game.read_rules(record.rules), list[_Step]()
        position, news = opening(support.game, self._rules), list[str]()
        for event in record.events:
            before = position.copy()
            if "chance" in event:
                outcome = tuple(event["chance"]) if isinstance(event["chance"], list) else event["chance"]
                words = support.playing.chance_words(before, outcome, position.force(outcome))
                news += [f"{self._names[before.to_move]}: {words}"] if words else []
                continue
            action = event["action"]
            self._steps.append(_Step(before, action, news))
            news = [f"{self._names[before.to_move]}: {before.describe(action)}"]
            position.play(action)
            if support.playing.interval_scene(before, action, self._rules, self._names, 0):
                self._steps.append(_Step(position.copy(), None, news, Decision(before, action)))
                news = []
        self._steps.append(_Step(position, None, news))
        for number, step in enumerate(self._steps):
            if step.action is not None:
                self.adviser.add(number, step.position, self._rules)
        self.questions, self.orders = {"state": self._state, "graph": self._graph, "step": self._step}, {}

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        end = self._steps[-1].position
        about = f"{self._file}. {result_words(self.support, end, self._names)}"
        return {
            "mode": "replay",
            **self.heading(end, self._rules),
            "about": about,
            "steps": len(self._steps),
            "names": self._names,
        }

    def _point(self, number: int, judgements: list[Judgement | None]) -> dict[str, Any] | None:
        """Each seat's value at a step. Where all move at once, it is that of the seat's own decision in this round."""
        step = self._steps[number]
        if step.action is None:
            return {"values": self.support.playing.results(step.position), "is_exact": True}
        if not self.support.game.simultaneous:
            one = judgements[number]
            return (
                {"values": one.standings, "is_exact": one.advice.is_exact}
                if one and one.advice and one.standings
                else None
            )
        first, values, is_exact = number - step.position.to_move, [], True
        for own in range(first, first + len(self._names)):
            one, played = judgements[own], self._steps[own].action
            if not (one and one.advice and played is not None):
                return None
            values.append(one.advice.read(played if own < number else one.advice.best()))
            is_exact &= one.advice.is_exact
        return {"values": values, "is_exact": is_exact}

    def _graph(self, request: dict[str, Any]) -> dict[str, Any]:
        """`points` has one for each step, or None where it is not known. The costliest mistake comes first."""
        judgements = [
            None if step.action is None else self.adviser.known(number) for number, step in enumerate(self._steps)
        ]
        decisions, judged = sum(step.action is not None for step in self._steps), sum(map(bool, judgements))
        points, mistakes = [self._point(number, judgements) for number in range(len(self._steps))], []
        for number, ((position, action, *_), one) in enumerate(zip(self._steps, judgements, strict=True)):
            if one and one.advice and action is not None and (loss := one.advice.mistake(action)):
                played, best = Decision(position, action).words(one.advice)
                words = {"figure": figure(one.advice, loss), "played": played, "best": best}
                mistakes.append({"step": number, "seat": position.to_move, "loss": loss} | words)
        has_values = judged < decisions or any(point for point, one in zip(points, judgements, strict=True) if one)
        return {
            "unit": self.support.playing.standings_unit(self._rules)
            if has_values
            else "No values are known for this game.",
            "points": points if has_values else [],
            "mistakes": sorted(mistakes, key=lambda mistake: -mistake["loss"]),
            "pending": f"Judging the moves: {judged:,} of {decisions:,}…" if judged < decisions else None,
        }

    def _step(self, request: dict[str, Any]) -> dict[str, Any]:
        number = whole(request.get("number", 0), 0, len(self._steps) - 1, "the step")
        position, action, news, ended_by = self._steps[number]
        interval = ended_by and self.support.playing.interval_scene(*ended_by, self._rules, self._names, 0)
        scene = interval or self.support.playing.scene(
            position, self._rules, self._names, 0 if action is None else position.to_move
        )
        answer: dict[str, Any] = {"scene": dataclasses.asdict(scene), "log": news, "action": action, "hints": None}
        if action is None:
            return answer | {
                "verdict": {} if interval else {"Result": result_words(self.support, position, self._names)}
            }
        verdict = {"To move": self._names[position.to_move], "Played": position.describe(action)}
        if not (judgement := self.adviser.soon(number)):
            return answer | {"verdict": verdict | {"Best": "being worked out…"}, "pending": True}
        if advice := judgement.advice:
            answer["best"] = Decision(position, action).best(advice)
            verdict |= {"Best": position.describe(answer["best"]), "Loss": loss_words(advice, action)}
        return answer | {"verdict": verdict, "hints": hints_for(self.support, position, advice)}
