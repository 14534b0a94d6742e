"""A player's mistakes in some games: the exact loss of each decision that it met, by kind and one by one."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from dungeon_envs._api import Array, Game, Rules

from .._common.notes import note
from .._contracts.solving import NO_LOSS, AnalysisRequest
from .evaluating import sampled
from .intervals import loss_interval

_FEW_GAMES = 10  # with a mistake in them


class Judge(Protocol):
    """What a game knows of mistakes."""

    kinds: Sequence[str]

    def action_values(self, observations: Array) -> Array:
        """Under best play. A position that cannot be judged has only NaN."""

    def sort(self, observations: Array, played: Array, values: Array) -> tuple[Array, Array]:
        """For each mistake: a best action, and the number of its kind."""

    def words(self, observation: Array, played: int, best: int, game: int | None) -> dict[str, str]:
        """Its `position`, `played` and `best`."""


def kind_costs(kinds: Sequence[str], costs: Array) -> list[dict[str, Any]]:
    """The costliest first."""
    return [{"kind": kinds[number], "cost": float(costs[number])} for number in np.argsort(-costs, kind="stable")]


def losses_of(values: Array, played: Array) -> Array:
    losses = np.fmax.reduce(values, axis=1) - values[np.arange(len(values)), played]
    return np.where(losses > NO_LOSS, losses, 0.0)


def in_some_games(
    game: Game[Any], rules: Rules, players: Sequence[Any], judge: Judge, games: int, request: AnalysisRequest
) -> dict[str, Any]:
    """The sum of a game's losses has the player's regret as its mean, and far less luck in it than its result has."""
    totals, by_kind = np.zeros(games), np.zeros(len(judge.kinds))
    met: dict[tuple[bytes, int], dict[str, Any]] = {}

    def watch(numbers: Array, seats: Array, observations: Array, actions: Array) -> None:
        own = np.flatnonzero(seats == numbers % rules.players)  # the player moves a seat on with each game
        if not len(own):
            return
        values = judge.action_values(observations[own])
        losses = losses_of(values, actions[own])
        rows, values, losses = own[losses > 0], values[losses > 0], losses[losses > 0]
        if not len(rows):
            return
        bests, kinds = judge.sort(observations[rows], actions[rows], values)
        totals[numbers[rows]] += losses
        np.add.at(by_kind, kinds, losses / games)
        for row, best, kind, loss in zip(rows, bests.tolist(), kinds.tolist(), losses.tolist(), strict=True):
            first = {"game": int(numbers[row]), "best": best, "kind": kind, "loss": loss, "times": 0}
            met.setdefault((observations[row].tobytes(), int(actions[row])), first)["times"] += 1

    results = sampled(game, rules, players, games, request.seed, watch)
    if results.get("truncated"):
        note("some games were cut off at max_turns, and the decisions that they did not reach are not counted.")
    if (flawed := np.count_nonzero(totals)) < _FEW_GAMES:
        note(f"{flawed} of {games} games had a mistake, so the cost's interval may be too narrow. Rare ones need more.")
    costliest = sorted(met.items(), key=lambda pair: -pair[1]["loss"] * pair[1]["times"])[: request.top]
    mistakes = [
        judge.words(np.frombuffer(observation, np.float32), played, one["best"], one["game"])
        | figures(judge.kinds[one["kind"]], one["loss"], one["times"] / games)
        for (observation, played), one in costliest
    ]
    costs = {"total_cost": float(totals.mean()), "total_cost_interval": loss_interval(totals)}
    return results | costs | {"kinds": kind_costs(judge.kinds, by_kind), "mistakes": mistakes}


def figures(kind: str, loss: float, times_a_game: float) -> dict[str, Any]:
    return {"kind": kind, "loss": loss, "times_a_game": times_a_game, "cost": loss * times_a_game}
