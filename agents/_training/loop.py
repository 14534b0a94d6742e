"""The training loop: updates, evaluations and checkpoints, until the budget is spent or a signal comes."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from dungeon_envs._api import Array, opening

from .._evaluation.reports import Report, write_json
from .._network.arithmetic import Weights
from .._network.policy_file import check_weights, write_policy
from .._players.loading import POLICY_FILE
from .._players.trained import PolicyPlayer
from . import checkpoints, runs
from .config import Config
from .evaluator import Evaluator
from .metrics import Metrics
from .plots import draw_curves
from .progress import ProgressBar
from .signals import Interrupted, StopSignals
from .state import Learner, grouped

_RESULT_EPISODES = 4  # times as many as for a point of the curve
_LEAST_RESULT_SECONDS = 4.0  # that the result may take, even past a budget of seconds
_CLOSING_SECONDS = 3.0  # for the last checkpoint, the curve, and Python's own start and exit


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # the chances of bad moves sink into a range where arithmetic is very slow
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)


class Loop:
    """`began` is when this call to `train` did, on the monotonic clock: a budget of seconds covers start-up too."""

    def __init__(self, config: Config, run: runs.RunFolder, opponents: list[Any], against: Any, began: float) -> None:
        self._config, self._run, self._began, self._against = config, run, began, against
        self._learner = Learner(config, opponents)
        self._rows: list[dict[str, Any]] = []
        self._best: Weights = {}
        self._latest: dict[str, Any] = {}
        self._earlier_seconds = self._evaluation_seconds = 0.0
        self._ready_seconds: float | None = None  # when the first update began
        self._evaluation_due = True  # a checkpoint keeps this, since a signal may cut an evaluation short

    def resume(self) -> None:
        checkpoints.restore_newest(self._run.path / runs.CHECKPOINTS, self._restore)

    def train(self, bar: ProgressBar, signals: StopSignals) -> Report | None:
        """None if it was asked to stop."""
        self._signals = signals
        try:
            self._prepare()
        except Interrupted:
            return None
        with Metrics(self._run.path, self._rows) as self._metrics:
            try:
                self._spend_budget(bar)
                self._save()
                return self._finish()
            except Interrupted:
                self._save()
                return None

    def _prepare(self) -> None:
        config, learner = self._config, self._learner
        self._facts = facts = self._run.facts()
        with self._signals.droppable():
            self._evaluator = evaluator = Evaluator(config, self._against, facts.get("exact"))
            if "baselines" not in facts:
                baselines = evaluator.baselines(config.evaluation.episodes, learner.curve_seed)
                self._run.write_facts(
                    facts | {"metric": evaluator.metric.name, "exact": evaluator.exact, "baselines": baselines}
                )
            # Compile now: inside an evaluation, it would be taken for time that the last evaluations need too.
            first = opening(*config.game_and_rules()).draw()
            self._player(learner.weights()).act(first.observation()[None], first.action_mask()[None])

    def _spend_budget(self, bar: ProgressBar) -> None:
        config, learner = self._config, self._learner
        if self._evaluation_due:
            self._evaluate(bar)
        self._write_policies()
        self._ready_seconds = self._seconds() if self._ready_seconds is None else self._ready_seconds
        saved_at, times = time.monotonic(), config.evaluation.times
        while (before := self._progress()) < 1 or not learner.updates:
            if self._signals.stop_wanted:
                raise Interrupted
            with learner.model.timing("all"):
                learner.update(before if learner.updates else 0.0)
            bar.show(after := self._progress(), learner.steps, self._seconds_left())
            evaluating = int(after * times) > int(before * times)
            if evaluating:
                self._evaluate(bar)
            if evaluating or time.monotonic() - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = time.monotonic()
        if self._rows[-1]["steps"] != learner.steps:
            self._evaluate(bar)

    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._began

    def _seconds_left(self) -> float | None:
        return None if self._config.seconds is None else max(self._config.seconds - self._seconds(), 0)

    def _progress(self) -> float:
        config, shares = self._config, []
        if config.steps is not None:
            shares.append(self._learner.steps / config.steps)
        if config.seconds is not None:
            ready = self._ready_seconds or 0.0
            evaluations_to_come = 1 if self._evaluator.exact else 1 + _RESULT_EPISODES
            closing = evaluations_to_come * self._evaluation_seconds + _CLOSING_SECONDS
            room = config.seconds - closing - ready
            shares.append((self._seconds() - ready) / room if room > 0 else 1)
        return min(max(shares), 1.0)

    def _player(self, weights: Weights) -> PolicyPlayer:
        return PolicyPlayer("learner", self._learner.description, weights)

    def _evaluate(self, bar: ProgressBar) -> None:
        learner, weights, began = self._learner, self._learner.weights(), time.monotonic()
        self._evaluation_due = True
        with self._signals.droppable():
            results = self._evaluator.measure(
                self._player(weights), self._config.evaluation.episodes, learner.curve_seed
            )
        self._evaluation_due, self._evaluation_seconds, self._latest = False, time.monotonic() - began, results
        if not self._rows or self._evaluator.merit(results["mean"]) >= self._evaluator.merit(self._best_row()["mean"]):
            self._best = weights
        row = {"steps": learner.steps, "seconds": round(self._seconds(), 2), "mean": results["mean"]}
        row |= dict(zip(("low", "high"), results["interval"], strict=True))
        row |= {key: results[key] for key in ("episodes", "worst_case", "ceiling_share") if key in results}
        self._metrics.add(row | learner.model.statistics)
        bar.note(self._evaluator.metric, row)

    def _best_row(self) -> dict[str, Any]:
        return max(self._rows[::-1], key=lambda row: self._evaluator.merit(row["mean"]))

    def _write_policies(self) -> None:
        config, best = self._config, self._best_row()
        made = {"command": self._facts.get("command"), "seed": config.seed, "versions": self._facts.get("versions")}
        made["budget"] = config.model_dump(include={"steps", "seconds"}, exclude_none=True)
        for name, weights, steps in (
            (POLICY_FILE, self._learner.weights(), self._learner.steps),
            (runs.BEST_FILE, self._best, best["steps"]),
        ):
            description = self._learner.description.model_copy(update={"training": made | {"steps": steps}})
            write_policy(self._run.path / name, description, weights)

    def _save(self) -> None:
        if self._learner.updates:
            state, arrays = self._learner.export()
            state |= {"metrics": self._rows, "seconds": self._seconds(), "ready_seconds": self._ready_seconds}
            state |= {"evaluation_due": self._evaluation_due, "logged": self._learner.model.statistics}
            arrays |= {f"best/{name}": weight for name, weight in self._best.items()}
            checkpoints.save(self._run.path / runs.CHECKPOINTS, self._learner.steps, state, arrays)
            self._write_policies()

    def _restore(self, state: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._best = grouped(arrays)["best"]
        check_weights(self._best, self._config.game, self._config.network)
        self._learner.restore(state, arrays)
        self._rows, self._earlier_seconds = list(state["metrics"]), float(state["seconds"])
        self._ready_seconds = float(state["ready_seconds"])
        self._evaluation_due = bool(state.get("evaluation_due"))
        self._learner.model.statistics = dict(state.get("logged", {}))

    def _time_shares(self) -> dict[str, float]:
        seconds = dict(self._learner.model.seconds)
        total = seconds.pop("all", 0)
        if not total:
            return {}
        seconds |= {"env": seconds["env"] - self._learner.pool.seconds, "opponents": self._learner.pool.seconds}
        seconds["bookkeeping"] = total - sum(seconds.values())
        return {part: round(spent / total, 4) for part, spent in seconds.items()}

    def _finish(self) -> Report:
        learner, config = self._learner, self._config
        episodes = _RESULT_EPISODES * config.evaluation.episodes
        seconds = max((self._seconds_left() or 0) - _CLOSING_SECONDS / 2, _LEAST_RESULT_SECONDS)
        with self._signals.droppable():
            if self._evaluator.exact and self._latest:  # the curve's last point, which no seed can change
                results = self._latest
            else:
                results = self._evaluator.measure(
                    self._player(learner.weights()), episodes, learner.result_seed, seconds
                )
        draw_curves([self._run], self._run.path / runs.CURVE_FILE, even_if_open=True)
        against = self._run.config().evaluation.opponent_label() if config.rules["players"] > 1 else None
        report = Report(
            format_version=runs.FORMAT_VERSION, game=config.game, metric=self._evaluator.metric.name, **results
        )
        report |= {"against": against, "steps": learner.steps}
        report |= {"seconds": round(self._seconds(), 2), "time_shares": self._time_shares()}
        write_json(self._run.path / runs.RESULT_FILE, report)
        return Report(report)
