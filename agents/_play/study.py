"""`replay --browser`: a recorded game, a decision at a time."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import InputError, find_game, opening, whole

from .._common.progress import tracked
from .._contracts.game_support import NO_LOSS, Advice
from .._contracts.registry import support_for
from .._evaluation.records import Record
from .hints import hints_for, loss_words
from .server import Site
from .sitting import Decision, seat_names

MAX_DECISIONS = 20_000


class _Step(NamedTuple):
    position: Position
    action: int | None  # None at the end of the game
    news: list[str]  # since the step before


class Study(Site):
    """The record must have been checked against the rules."""

    def __init__(self, record: Record, source: object) -> None:
        if (count := sum("action" in event for event in record.events)) > MAX_DECISIONS:
            raise InputError(f"{source}: has {count:,} decisions, and the limit for the browser is {MAX_DECISIONS:,}")
        self._support, self._names = support_for(find_game(record.env_id)), seat_names(record.players)
        self._rules, self._steps = self._support.game.read_rules(record.rules), list[_Step]()
        position, news = opening(self._support.game, self._rules), list[str]()
        for event in record.events:
            before = position.copy()
            if "chance" in event:
                outcome = tuple(event["chance"]) if isinstance(event["chance"], list) else event["chance"]
                words = self._support.chance_words(before, outcome, position.force(outcome))
            else:
                self._steps.append(_Step(before, event["action"], news))
                words, news = before.describe(event["action"]), []
                position.play(event["action"])
            news += [f"{self._names[before.to_move]}: {words}"] if words else []
        self._advice = [self._support.advise(step.position, self._rules) for step in tracked(self._steps, "judging")]
        self._steps.append(_Step(position, None, news))
        self.questions, self.orders = {"state": self._state, "step": self._step}, {}

    def _state(self, request: dict[str, Any]) -> dict[str, Any]:
        """A point of the graph is a decision's value with the best move, for the player who has to make it."""
        points, units = [], dict[str, None]()
        for number, (step, advice) in enumerate(zip(self._steps, self._advice, strict=False)):
            if advice is not None and advice.sign and step.action is not None:
                value, loss = advice.read(int(np.nanargmax(advice.values))), advice.loss(step.action)
                points.append(
                    {"step": number, "seat": step.position.to_move, "value": value, "loss": loss * (loss > NO_LOSS)}
                )
                units[advice.unit] = None
        title, (first, *later) = self._support.game.name.replace("-", " ").title(), units or [""]
        unit = "; then ".join([first, *(one.removeprefix(first.rpartition(" ")[0] + " ") for one in later)])
        graph = {"points": points, "names": self._names, "unit": unit.capitalize()}
        return {"mode": "replay", "title": title, "steps": len(self._steps), "graph": graph}

    def _step(self, request: dict[str, Any]) -> dict[str, Any]:
        number = whole(int(request.get("number", "0")), 0, len(self._steps) - 1, "the step")
        position, action, news = self._steps[number]
        scene = self._support.scene(position, self._rules, self._names, 0 if action is None else position.to_move)
        answer: dict[str, Any] = {"scene": dataclasses.asdict(scene), "log": news, "action": action, "hints": None}
        if action is None:
            return answer | {"verdict": {}}
        advice = self._advice[number]
        verdict = {"To move": self._names[position.to_move]} | _verdict(Decision(position, action), advice)
        return answer | {"verdict": verdict, "hints": hints_for(self._support, position, advice)}


def _verdict(decision: Decision, advice: Advice | None) -> dict[str, str]:
    if advice is None:
        return {"Played": decision.position.describe(decision.action)}
    played, best = decision.words(advice)
    return {"Played": played, "Best": best, "Loss": loss_words(advice, decision.action) if advice.sign else "not known"}
