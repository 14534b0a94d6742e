"""Evaluation during training: always the same opponents and deals, exact where that is quick, and within the budget."""

import math
import time
from typing import Any

from dungeon_envs._api import name_of

from .._common.notes import LIMIT_MATTERS, note
from .._contracts.registry import support_for
from .._contracts.solving import ExactEvaluator, NotExact
from .._evaluation.metrics import metric_of
from .._evaluation.scoring import sampled
from .._players.loading import Loading, find_player
from .config.settings import Config

_QUICK_POSITIONS = 2_000_000  # the most that a curve evaluates exactly
_POSITIONS_FOR_EACH_SECOND, _ALWAYS_QUICK = 20_000, 250_000  # and under a budget of seconds
_SHARE_OF_BUDGET, _LEAST_SECONDS = 1 / 50, 1.0  # what one sampled evaluation may take of a budget of seconds
_GROWTH = 8
_UNMEASURED = {"mean": None, "interval": [None, None], "episodes": 0}


class _OutOfTime(Exception):
    pass


class _Stopwatch:
    """Starts at its first check, by when the kernels that the work needs are compiled."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = seconds, math.inf

    def spent(self) -> float:
        return max(time.monotonic() - self._began, 1e-6)

    def check(self, *_: object) -> None:
        self._began = min(self._began, time.monotonic())
        if self.spent() > self._seconds:
            raise _OutOfTime


class Evaluator:
    """`learner` is the run's first player. `was_exact` is how a resumed run's curve began, which it keeps to."""

    def __init__(self, config: Config, learner: Any, against: Any, was_exact: bool | None = None) -> None:
        self._game, self._rules = config.game_and_rules()[0], config.evaluation_rules()
        self._against = [against] if self._rules.players > 1 else []
        self._budget = config.seconds or math.inf
        self.metric = metric_of(self._game, self._rules)
        self.seconds_each = max(self._budget * _SHARE_OF_BUDGET, _LEAST_SECONDS)
        self._affordable: dict[str, int] = {}  # how many episodes of each player fitted in that time
        self._told_of_fewer = False
        self._exact: ExactEvaluator | None = None
        wanted = config.evaluation.exact
        positions = support_for(self._game).solving.position_count(self._rules)
        if wanted:
            self._exact = support_for(self._game).solving.exact_evaluator(self._rules, self._against)
        elif (
            wanted is None and positions is not None and (reason := self._prepare_exact(positions, learner, was_exact))
        ):
            note(f"the curve is sampled from {config.evaluation.episodes:,} episodes, not exact, because {reason}.")

    @property
    def exact(self) -> bool:
        return self._exact is not None

    def _prepare_exact(self, positions: int, learner: Any, was_exact: bool | None) -> str | None:
        """Returns why the curve cannot be exact, if it cannot."""
        budget = math.inf if was_exact else self._budget
        quick = min(_QUICK_POSITIONS, max(budget * _POSITIONS_FOR_EACH_SECOND, _ALWAYS_QUICK))
        if self._rules.players > 2:
            return "exact curves are slow for more than two players. The setting evaluation.exact asks for one"
        if positions > quick:
            return f"the game has about {positions:,} positions, and this run has time for {quick:,.0f}"
        if was_exact is False:
            return "it began so"
        try:
            self._exact = self._exact_evaluator(learner, max(budget / 10, 5))
        except NotExact as refusal:
            return str(refusal).rstrip(".")
        except _OutOfTime:
            return "its opponent is too slow to ask about every position"
        return None

    def _exact_evaluator(self, learner: Any, seconds: float) -> ExactEvaluator:
        exact = support_for(self._game).solving.exact_evaluator(self._rules, self._against, _Stopwatch(seconds).check)
        exact.check(learner)
        return exact

    def measure(
        self, player: Any, episodes: int, seed: int, seconds: float | None = None, diagnose: bool = True
    ) -> dict[str, Any]:
        """A sample is of fewer `episodes` if they take more than `seconds`, which is `seconds_each` by default."""
        if self._exact is None:
            return self._sample(player, episodes, seed, seconds) | {"exact": False}
        results = self._exact.results(player, diagnose)
        return results | {"interval": [results["mean"]] * 2, "exact": True}

    def _sample(self, player: Any, episodes: int, seed: int, seconds: float | None) -> dict[str, Any]:
        players, seats = [player, *self._against], self._rules.players
        if self._budget == math.inf:
            return sampled(self._game, self._rules, players, episodes, seed)
        left, known = seconds or self.seconds_each, self._affordable.get(name_of(player))
        if known == 0 and seconds is None:
            return dict(_UNMEASURED)
        # Each try plays all its episodes to the end, or is dropped whole: keeping the finished ones would favour
        # short games. So the tries grow from a small one, for as long as the next is likely to fit.
        results: dict[str, Any] = dict(_UNMEASURED)
        count = min(known or 2 * seats, episodes)
        while count > results["episodes"]:
            stopwatch = _Stopwatch(left if not known or results["episodes"] else 2 * left)
            try:
                results = sampled(self._game, self._rules, players, count, seed, stopwatch.check)
            except _OutOfTime:
                break
            left -= stopwatch.spent()
            more = min(_GROWTH * count, int(count * left / stopwatch.spent()) // seats * seats)
            count = episodes if more >= episodes else more if more >= 2 * count else 0
        self._affordable[name_of(player)] = results["episodes"] or (known or 0) // (2 * seats) * seats
        if results["episodes"] < episodes and not self._told_of_fewer:
            self._told_of_fewer = True
            note(
                f"{episodes:,} episodes do not fit in an evaluation's share of the time, so evaluations play fewer, "
                "or none. metrics.csv says how many. A budget of steps plays them all."
            )
        return results

    def baselines(self, episodes: int, seed: int) -> dict[str, float]:
        """The lines of a learning curve."""
        lines, cut_off = {}, 0.0
        for name in ("random", "heuristic"):
            player = find_player(name, self._game, self._rules, Loading(seed))
            try:
                results = self.measure(player, episodes, seed, diagnose=False)
            except NotExact:  # not every exact evaluation takes a player that acts at random
                results = self._sample(player, episodes, seed, None)
            lines[name], cut_off = results["mean"], max(cut_off, results.get("truncated_chance", 0))
        if self._rules.players == 1 and not self.exact:
            lines["ceiling"] = results.get("ceiling")
        if self.exact and cut_off > LIMIT_MATTERS:
            note("the curve's mean honours max_turns. Its other exact figures are for no limit on turns.")
            lines["best possible with no limit on turns"] = results["best_possible"]
        elif self.exact:
            lines["best possible"] = results["best_possible"]
        return {name: value for name, value in lines.items() if value is not None}

    def merit(self, mean: float | None) -> float:
        """Higher is better."""
        return float("-inf") if mean is None else self.metric.sign * mean
