"""A player's mistakes in some games: the exact loss of each decision that it met, by kind and one by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dungeon_envs._api import Array, Game, Rules

from .._contracts.solving import NO_LOSS, AnalysisRequest
from .intervals import loss_interval
from .scoring import sampled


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


@dataclass
class _Mistake:
    """One wrong action in one position."""

    observation: Array
    played: int
    best: int
    kind: int
    loss: float
    first_game: int
    times: int = 0


class _LossTally:
    """Judges the first player's decisions while its games are played."""

    def __init__(self, judge: Judge, games: int, seats: int) -> None:
        self._judge = judge
        self._seats = seats
        self.by_game = np.zeros(games)
        self.by_kind = np.zeros(len(judge.kinds))
        self.largest_on_offer = 0.0  # what the worst move of any of those decisions would have lost
        self.mistakes: dict[tuple[bytes, int], _Mistake] = {}

    def watch(self, games: Array, seats: Array, observations: Array, actions: Array) -> None:
        is_own = seats == games % self._seats  # the player moves a seat on with each game
        if not is_own.any():
            return
        games = games[is_own]
        observations = observations[is_own]
        actions = actions[is_own]
        values = self._judge.action_values(observations)
        on_offer = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
        self.largest_on_offer = float(np.fmax.reduce(on_offer, initial=self.largest_on_offer))
        losses = losses_of(values, actions)
        is_wrong = losses > 0
        if is_wrong.any():
            self._add(games[is_wrong], observations[is_wrong], actions[is_wrong], values[is_wrong], losses[is_wrong])

    def _add(self, games: Array, observations: Array, actions: Array, values: Array, losses: Array) -> None:
        bests, kinds = self._judge.sort(observations, actions, values)
        self.by_game[games] += losses
        np.add.at(self.by_kind, kinds, losses / len(self.by_game))
        for row, observation in enumerate(observations):
            played = int(actions[row])
            first = _Mistake(observation, played, int(bests[row]), int(kinds[row]), float(losses[row]), int(games[row]))
            self.mistakes.setdefault((observation.tobytes(), played), first).times += 1


def in_some_games(
    game: Game[Any], rules: Rules, players: Sequence[Any], judge: Judge, games: int, request: AnalysisRequest
) -> dict[str, Any]:
    """Play some games, and sum the losses in each. That estimates the regret with far less variance than results do."""
    tally = _LossTally(judge, games, rules.players)
    results = sampled(game, rules, players, games, request.seed, tally.watch)
    low, high = loss_interval(tally.by_game, tally.largest_on_offer)
    if results.get("truncated"):  # a game that was cut off could have lost any amount more
        high = None
    costliest = sorted(tally.mistakes.values(), key=lambda mistake: -mistake.loss * mistake.times)
    mistakes = [
        judge.words(mistake.observation, mistake.played, mistake.best, mistake.first_game)
        | figures(judge.kinds[mistake.kind], mistake.loss, mistake.times / games)
        for mistake in costliest[: request.top]
    ]
    return results | {
        "total_cost": float(tally.by_game.mean()),
        "total_cost_interval": [low, high],
        "kinds": kind_costs(judge.kinds, tally.by_kind),
        "mistakes": mistakes,
    }


def figures(kind: str, loss: float, times_a_game: float) -> dict[str, Any]:
    return {"kind": kind, "loss": loss, "times_a_game": times_a_game, "cost": loss * times_a_game}
