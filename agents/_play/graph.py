"""The graph of a recorded game: each seat's value at each step, and the mistakes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dungeon_envs import Position
from dungeon_envs._api import Rules, was_cut_off

from .._contracts.game_support import GameSupport
from .._contracts.playing import Advice
from .background import Judgement
from .hints import figure
from .sitting import Decision

Point = dict[str, Any]  # the `values` of the seats, and whether that `is_exact`


class Step(NamedTuple):
    position: Position
    action: int | None  # None at the end of a game
    news: list[str]  # since the step before
    ended_by: Decision | None = None  # for the end of a game that another follows


class Graph:
    """`judgements` has one for each step, or None where the step has no decision or has not been judged yet."""

    def __init__(
        self, support: GameSupport[Any], steps: Sequence[Step], judgements: Sequence[Judgement | None]
    ) -> None:
        self._support = support
        self._steps = steps
        self._judgements = judgements
        self._advices = [judgement.advice if judgement else None for judgement in judgements]

    def _point_in_round(self, first: int, number: int) -> Point | None:
        """Value each seat by its own decision in the round that begins at step `first`: as played, or else the best."""
        values = []
        is_exact = True
        for own in range(first, first + self._steps[first].position.players):
            advice, played = self._advices[own], self._steps[own].action
            if advice is None or not advice.sign or played is None:
                return None
            values.append(advice.read(played if own < number else advice.best()))
            is_exact &= advice.is_exact
        return {"values": values, "is_exact": is_exact}

    def _point(self, number: int) -> Point | None:
        position = self._steps[number].position
        if was_cut_off(position):
            return None  # its result is no value of the kind that the other points are
        if position.is_over:
            return {"values": self._support.playing.results(position), "is_exact": True}
        if self._support.game.simultaneous:
            seats_done = position.players if self._steps[number].ended_by else position.to_move
            return self._point_in_round(number - seats_done, number)
        judgement = self._judgements[number]
        if judgement and judgement.advice and judgement.standings:
            return {"values": judgement.standings, "is_exact": judgement.advice.is_exact}
        return None

    def _mistakes(self) -> list[dict[str, Any]]:
        mistakes: list[dict[str, Any]] = []
        for number, (step, advice) in enumerate(zip(self._steps, self._advices, strict=True)):
            if advice is None or step.action is None:
                continue
            if loss := advice.mistake(step.action):
                played, best = Decision(step.position, step.action).words(advice)
                mistakes.append(
                    {
                        "step": number,
                        "seat": step.position.to_move,
                        "loss": loss,
                        "figure": figure(advice, loss),
                        "played": played,
                        "best": best,
                    }
                )
        return sorted(mistakes, key=lambda mistake: -mistake["loss"])

    def _note(self, advices: Sequence[Advice]) -> str:
        """Say how far the values can be trusted, once all are known."""
        if all(advice.is_exact for advice in advices):
            note = f"Every value is exact{advices[0].proviso}."
        else:
            note = "Shaded values are estimates (≈). The rest are exact."
        if was_cut_off(self._steps[-1].position):
            note += " The game was cut off, so its last step has none."
        return note

    def as_dict(self, rules: Rules) -> dict[str, Any]:
        """`points` has one for each step, or None where it is not known. The costliest mistake comes first."""
        decisions = sum(step.action is not None for step in self._steps)
        judged = sum(judgement is not None for judgement in self._judgements)
        is_pending = judged < decisions
        advices = [advice for advice in self._advices if advice]
        points = [self._point(number) for number in range(len(self._steps))]
        if not is_pending and not any(points[:-1]):
            return {"unit": "No values are known for this game.", "points": [], "mistakes": [], "note": ""}
        return {
            "unit": self._support.playing.standings_unit(rules),
            "points": points,
            "digits": advices[0].digits if advices else 2,
            "mistakes": self._mistakes(),
            "note": f"Judging the moves: {judged:,} of {decisions:,}…" if is_pending else self._note(advices),
            "pending": is_pending,
        }
