"""Evaluation during training: always the same opponents and deals, exact where that is quick, and within the budget."""

import math
import time
from typing import Any

from dungeon_envs._api import name_of

from .._common.notes import LIMIT_MATTERS, note
from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._evaluation.scoring import Results, Scorer
from .._players.loading import Loading, find_player
from .config.settings import Config

_QUICK_POSITIONS = 2_000_000  # the most that a curve evaluates exactly
_POSITIONS_FOR_EACH_SECOND = 20_000  # under a budget of seconds, the most is this times the budget
_ALWAYS_QUICK = 250_000  # or this, if that is more
_SHARE_OF_BUDGET = 1 / 50  # what one sampled evaluation may take of a budget of seconds
_LEAST_SECONDS = 1.0  # or this, if that is more
_GROWTH = 8  # from one try at a sample to the next, at most
_UNMEASURED = {"mean": None, "interval": [None, None], "episodes": 0}


class _OutOfTime(Exception):
    pass


class _Stopwatch:
    """A limit of time. It starts at its first check, by when the kernels that the work needs are compiled."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._began = math.inf

    def spent(self) -> float:
        return max(time.monotonic() - self._began, 1e-6)

    def check(self, *_: object) -> None:
        self._began = min(self._began, time.monotonic())
        if self.spent() > self._seconds:
            raise _OutOfTime


class _TimedSampler:
    """Samples as many episodes as fit in an evaluation's share of a budget of seconds.

    A try plays all its episodes to the end, or is dropped whole: keeping the finished ones would favour short games. So
    the tries grow from a small one, for as long as the next is likely to fit.
    """

    def __init__(self, scorer: Scorer, budget: float) -> None:
        self._scorer = scorer
        self._seats = scorer.rules.players
        self._usual_seconds = max(budget * _SHARE_OF_BUDGET, _LEAST_SECONDS)
        self._fitted: dict[str, int] = {}  # for each player's name, how many episodes to begin with next time
        self._told_of_fewer = False

    def sample(self, player: Any, episodes: int, seed: int, seconds: float | None) -> Results:
        name = name_of(player)
        fitted = self._fitted.get(name)
        if fitted == 0 and seconds is None:  # not even the smallest try did
            return dict(_UNMEASURED)
        results = self._grow(player, episodes, seed, seconds or self._usual_seconds, fitted)
        half_as_many = self._whole_rounds((fitted or 0) / 2)
        self._fitted[name] = results["episodes"] or half_as_many
        if results["episodes"] < episodes and not self._told_of_fewer:
            self._told_of_fewer = True
            note(
                f"{episodes:,} episodes do not fit in an evaluation's share of the time, so evaluations play fewer, "
                "or none. metrics.csv says how many. A budget of steps plays them all."
            )
        return results

    def _grow(self, player: Any, episodes: int, seed: int, seconds: float, fitted: int | None) -> Results:
        results: Results = dict(_UNMEASURED)
        count = min(fitted or 2 * self._seats, episodes)
        allowed = 2 * seconds if fitted else seconds  # a count that fitted before may overrun a little
        while True:
            stopwatch = _Stopwatch(allowed)
            try:
                results = self._scorer.sample(player, count, seed, stopwatch.check)
            except _OutOfTime:
                return results
            seconds -= stopwatch.spent()
            more = min(_GROWTH * count, self._whole_rounds(count * seconds / stopwatch.spent()))
            if count == episodes or more < min(episodes, 2 * count):
                return results  # done, or too few extra games to be worth starting again
            count = min(more, episodes)
            allowed = seconds

    def _whole_rounds(self, episodes: float) -> int:
        """Round down to a count that gives the player each seat equally often."""
        return int(episodes) // self._seats * self._seats


class Evaluator:
    """Measures a run's policies for its curve and its result.

    `learner` is the run's first player. `was_exact` is how a resumed run's curve began, which it keeps to.
    """

    def __init__(self, config: Config, learner: Any, against: Any, was_exact: bool | None = None) -> None:
        self._game, _ = config.game_and_rules()
        self._rules = config.evaluation_rules()
        self._scorer = Scorer(self._game, self._rules, [against] if self._rules.players > 1 else [])
        self._timed = _TimedSampler(self._scorer, config.seconds) if config.seconds else None
        self.metric = self._scorer.metric
        if config.evaluation.exact:
            self._scorer.make_exact()
        elif config.evaluation.exact is None:
            try:
                self._make_exact_if_quick(learner, config.seconds, was_exact)
            except NotExact as refusal:
                reason = str(refusal).rstrip(".")
                note(f"the curve is sampled from {config.evaluation.episodes:,} episodes, not exact, because {reason}.")

    @property
    def exact(self) -> bool:
        return self._scorer.is_exact

    def _make_exact_if_quick(self, learner: Any, seconds: float | None, was_exact: bool | None) -> None:
        """Do nothing where the game has no exact curves. Where it has, but this run gets none, raise the reason."""
        positions = support_for(self._game).solving.position_count(self._rules)
        if positions is None:
            return
        budget = math.inf if was_exact or seconds is None else seconds
        quick = min(_QUICK_POSITIONS, max(budget * _POSITIONS_FOR_EACH_SECOND, _ALWAYS_QUICK))
        if self._rules.players > 2:
            raise NotExact("exact curves are slow for more than two players. The setting evaluation.exact asks for one")
        if positions > quick:
            raise NotExact(f"the game has about {positions:,} positions, and this run has time for {quick:,.0f}")
        if was_exact is False:
            raise NotExact("it began so")
        try:
            self._scorer.make_exact(learner, _Stopwatch(max(budget / 10, 5)).check)
        except _OutOfTime:
            raise NotExact("its opponent is too slow to ask about every position") from None

    def measure(
        self, player: Any, episodes: int, seed: int, seconds: float | None = None, diagnose: bool = True
    ) -> Results:
        """Evaluate a player. Under a budget of seconds, a sample keeps to `seconds`, or else to its usual share."""
        return self._scorer.score(player, lambda: self._sample(player, episodes, seed, seconds), diagnose)

    def _sample(self, player: Any, episodes: int, seed: int, seconds: float | None = None) -> Results:
        if self._timed is None:
            return self._scorer.sample(player, episodes, seed)
        return self._timed.sample(player, episodes, seed, seconds)

    def baselines(self, episodes: int, seed: int) -> dict[str, float]:
        """Measure the lines that a learning curve is drawn against."""
        lines = {}
        cut_off = 0.0
        for name in ("random", "heuristic"):
            player = find_player(name, self._game, self._rules, Loading(seed))
            try:
                results = self.measure(player, episodes, seed, diagnose=False)
            except NotExact:  # on most small tile sets, `random` reaches too many positions
                results = self._sample(player, episodes, seed)
            lines[name] = results["mean"]
            cut_off = max(cut_off, results.get("truncated_chance", 0))
        if self._rules.players == 1 and not self.exact:
            lines["ceiling"] = results.get("ceiling")
        if self.exact and cut_off > LIMIT_MATTERS:
            note("the curve's mean honours max_turns. Its other exact figures are for no limit on turns.")
            lines["best possible with no limit on turns"] = results["best_possible"]
        elif self.exact:
            lines["best possible"] = results["best_possible"]
        return {name: value for name, value in lines.items() if value is not None}

    def merit(self, mean: float | None) -> float:
        """Turn a result into a number of which more is better."""
        return float("-inf") if mean is None else self.metric.sign * mean
