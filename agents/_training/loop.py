"""The training loop: updates, evaluations and checkpoints, until the budget is spent or a signal comes."""

import contextlib
import time
from typing import Any, NamedTuple

from dungeon_envs._api import ask, opening

from .._common.reports import Report, write_json
from .._common.signals import Interrupted, StopSignals
from .._contracts.policies import Weights
from .._players.policy_files import POLICY_FILE, write_policy
from .._players.watching import Scoring
from . import seeding
from .config.settings import Config
from .evaluator import Evaluator
from .participants import CallbackRaised, Participants
from .progress_bar import ProgressBar
from .run_folder import checkpoints
from .run_folder.folder import BEST_FILE, CHECKPOINTS, FORMAT_VERSION, RESULT_FILE, RunFolder
from .run_folder.metrics import Metrics, with_logged
from .run_folder.plots import draw_run
from .state import TrainingState

_RESULT_EPISODES = 4  # times as many as for a point of the curve
_LEAST_RESULT_SECONDS = 4.0  # that the result may take, even past a budget of seconds
_CLOSING_SECONDS = 3.0  # for the last checkpoint, the curve, and Python's own start and exit


class _Policy(NamedTuple):
    """Some weights, and what it took to train them."""

    weights: Weights
    steps: int
    calls: int


class Loop:
    """One call's work on a run. It goes on from the run's newest checkpoint, if there is one.

    `began` is when this call to `train` did, on the monotonic clock: a budget of seconds covers start-up too.
    """

    def __init__(self, config: Config, run: RunFolder, participants: Participants, began: float) -> None:
        self._config = config
        self._run = run
        self._participants = participants
        self._began = began
        self._rows: list[dict[str, Any]] = []
        self._best: Weights = {}
        self._latest: dict[str, Any] = {}
        self._earlier_seconds = self._evaluation_seconds = 0.0
        self._ready_seconds: float | None = None  # when the first update began
        self._evaluation_due = True  # a checkpoint keeps this, since a signal may cut an evaluation short
        if not checkpoints.restore_newest(run.path / CHECKPOINTS, self._restore):
            self._state = TrainingState(config, participants.factory, participants.opponents)
        # This finds a faulty player before anything is written. It also compiles what the player needs, which inside an
        # evaluation would be taken for time that the last evaluations need too.
        first = opening(*config.game_and_rules()).draw()
        participants.wait_for_kernels()
        ask(self._player(self._state.weights()), first.observation()[None], first.action_mask()[None])

    def train(self, bar: ProgressBar, signals: StopSignals) -> Report | None:
        """Spend the budget, and return the result. Return None if a signal asked for a stop."""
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
        config = self._config
        player = self._player(self._state.weights())
        self._facts = self._run.facts()
        with self._signals.droppable():
            self._evaluator = Evaluator(config, player, self._participants.against, self._facts.get("exact"))
            if "baselines" not in self._facts:
                baselines = self._evaluator.baselines(config.evaluation.episodes, self._curve_seed())
                how = {"metric": self._evaluator.metric.name, "exact": self._evaluator.exact, "baselines": baselines}
                self._run.write_facts(self._facts | how)

    def _spend_budget(self, bar: ProgressBar) -> None:
        config = self._config
        state = self._state
        if self._evaluation_due:
            self._evaluate(self._policy(), bar)
        self._write_policies()
        if self._ready_seconds is None:
            self._ready_seconds = self._seconds()
        saved_at = time.monotonic()
        times = config.evaluation.times
        while (before := self._progress()) < 1 or not state.updates:
            if self._signals.stop_wanted:
                raise Interrupted
            self._update(before if state.updates else 0.0, bar)
            after = self._progress()
            bar.show(after, state.steps, self._seconds_left())
            evaluating = int(after * times) > int(before * times) and state.steps > self._rows[-1]["steps"]
            if evaluating:
                self._evaluate(self._policy(), bar)
            if evaluating or time.monotonic() - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = time.monotonic()
        if not state.steps:
            raise state.never_stepped()
        if self._rows[-1]["steps"] != state.steps:
            self._evaluate(self._policy(), bar)

    def _policy(self) -> _Policy:
        return _Policy(self._state.weights(), self._state.steps, self._state.usage.calls)

    def _update(self, progress: float, bar: ProgressBar) -> None:
        """Make one update. If it turns out to pass a limit, evaluate the policy from before it."""
        state = self._state
        config = self._config
        most_steps = config.steps if config.stay_within_steps else None
        most_calls = config.evaluation.at_calls
        before = self._policy() if most_steps or most_calls else None
        state.update(progress)
        if before is None or before.steps <= self._rows[-1]["steps"]:
            return
        passed_steps = most_steps is not None and before.steps <= most_steps < state.steps
        passed_calls = most_calls is not None and before.calls <= most_calls < state.usage.calls
        if passed_steps or passed_calls:
            self._evaluate(before, bar)

    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._began

    def _seconds_left(self) -> float | None:
        return None if self._config.seconds is None else max(self._config.seconds - self._seconds(), 0)

    def _progress(self) -> float:
        config = self._config
        shares = []
        if config.steps is not None:
            steps = self._state.steps
            usual_update = self._state.steps / max(self._state.updates, 1)
            has_no_room = config.stay_within_steps and steps + usual_update > config.steps
            shares.append(1 if has_no_room else steps / config.steps)
        if config.seconds is not None:
            ready = self._ready_seconds or 0.0
            evaluations_to_come = 1 if self._evaluator.exact else 1 + _RESULT_EPISODES
            closing = evaluations_to_come * self._evaluation_seconds + _CLOSING_SECONDS
            room = config.seconds - closing - ready
            shares.append((self._seconds() - ready) / room if room > 0 else 1)
        return min(max(shares), 1.0)

    def _curve_seed(self) -> int:
        deals = self._config.evaluation.deals
        return seeding.stream(self._config.seed, seeding.CURVE) if deals is None else deals

    def _player(self, weights: Weights) -> Any:
        return self._participants.factory.player(self._config.learner, weights)

    def _evaluate(self, policy: _Policy, bar: ProgressBar) -> None:
        config = self._config
        evaluator = self._evaluator
        scoring = Scoring()
        began = time.monotonic()
        self._evaluation_due = True
        can_be_made_again = policy.steps == self._state.steps  # after a resume
        with self._signals.droppable() if can_be_made_again else contextlib.nullcontext():
            with scoring.watching():
                player = scoring.watched(self._player(policy.weights))
            results = evaluator.measure(player, config.evaluation.episodes, self._curve_seed())
        self._evaluation_due = False
        self._evaluation_seconds = time.monotonic() - began
        self._latest = results
        if not self._rows or evaluator.merit(results["mean"]) >= evaluator.merit(self._best_row()["mean"]):
            self._best = policy.weights
        self._state.usage.knows_the_game |= scoring.knows_the_game
        if self._participants.factory.uses_simulator or policy.calls or scoring.calls:
            results = results | {"simulator_calls": policy.calls, "calls_a_decision": scoring.calls_a_decision}
        row = with_logged(policy.steps, self._seconds(), results, self._state.logged)
        self._metrics.add(row)
        bar.note(evaluator.metric, row)
        if self._participants.callback:
            try:
                self._participants.callback(dict(row))
            except BaseException as error:
                self._save()
                raise CallbackRaised(error) from None

    def _best_row(self) -> dict[str, Any]:
        return max(self._rows[::-1], key=lambda row: self._evaluator.merit(row["mean"]))

    def _write_policies(self) -> None:
        config = self._config
        made = {"command": self._facts.get("command"), "seed": config.seed, "versions": self._facts.get("versions")}
        made["budget"] = config.model_dump(include={"steps", "seconds"}, exclude_none=True)
        made |= {"source": self._facts["source"], "defaults": self._participants.factory.defaults()}
        for name, weights, steps in (
            (POLICY_FILE, self._state.weights(), self._state.steps),
            (BEST_FILE, self._best, self._best_row()["steps"]),
        ):
            write_policy(self._run.path / name, self._participants.factory.describe(made | {"steps": steps}), weights)

    def _save(self) -> None:
        if not self._state.updates:
            return
        self._state.weights()  # refuses NaN, which must not replace a good checkpoint
        if self._participants.factory.can_resume:
            checkpoint = self._state.export()
            checkpoint.groups["best"] = dict(self._best)
            checkpoint.facts.update(
                metrics=self._rows,
                seconds=self._seconds(),
                ready_seconds=self._ready_seconds,
                evaluation_due=self._evaluation_due,
            )
            checkpoints.save(self._run.path / CHECKPOINTS, checkpoint)
        self._write_policies()

    def _restore(self, stored: checkpoints.Checkpoint) -> None:
        facts = stored.facts
        self._player(stored.groups["best"])  # refuses weights that do not fit
        # All are read before any is kept, so that a damaged checkpoint leaves nothing behind.
        numbers = float(facts["seconds"]), float(facts["ready_seconds"]), list(facts["metrics"])
        self._state = TrainingState(self._config, self._participants.factory, self._participants.opponents, stored)
        self._earlier_seconds, self._ready_seconds, self._rows = numbers
        self._best = stored.groups["best"]
        self._evaluation_due = bool(facts["evaluation_due"])

    def _finish(self) -> Report:
        state = self._state
        config = self._config
        evaluator = self._evaluator
        episodes = _RESULT_EPISODES * config.evaluation.episodes
        seed = seeding.stream(config.seed, seeding.RESULT)
        seconds = max((self._seconds_left() or 0) - _CLOSING_SECONDS / 2, _LEAST_RESULT_SECONDS)
        with self._signals.droppable():
            if evaluator.exact and self._latest:  # the curve's last point, which no seed can change
                results = self._latest
            else:
                results = evaluator.measure(self._player(state.weights()), episodes, seed, seconds)
        draw_run(self._run)
        against = self._run.config().evaluation.opponent_label() if config.rules["players"] > 1 else None
        report = Report(format_version=FORMAT_VERSION, game=config.game, metric=evaluator.metric.name, **results)
        report |= {"learner": config.learner, "against": against, "steps": state.steps}
        report |= {"seconds": round(self._seconds(), 2), "time_shares": state.time_shares()}
        report["game_knowledge"] = state.usage.knows_the_game
        if any("simulator_calls" in row for row in self._rows):
            report["simulator_calls"] = state.usage.calls
        write_json(self._run.path / RESULT_FILE, report)
        return Report(report)
