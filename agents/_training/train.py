"""`train`: check everything, claim the folder, and hand over to the loop."""

import contextlib
import logging
import platform
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from typing import Any, NamedTuple

from dungeon_envs import __version__
from dungeon_envs._api import InputTypeError, PathLike, find_game, normalised, quoted, require

from .._common.display import displayed
from .._common.errors import TrainingFailed
from .._common.notes import each_note_once
from .._common.pairs import Overrides
from .._common.reports import Report
from .._common.signals import StopSignals
from .._common.spelling import as_option
from .._common.user_code import UserObjects
from .._contracts.tasks import Task
from .config.allow_code import check_consent
from .config.overrides import with_flags
from .config.reading import resolve
from .config.settings import BUDGET, Config
from .config.source import AnyConfig, ConfigSource, read_config
from .config.tasks import is_scored_as, score_key
from .config.writing import write_config
from .devices import find_device, on_this_machine, using_threads
from .display import training_parts
from .participants import CallbackRaised, Participants, find_participants, provenance
from .run_folder.answers import answers_of_unstored_players
from .run_folder.claiming import claimed_folder
from .run_folder.commands import how_to_go_on, train_command
from .run_folder.folder import RESULT_FILE, RunFolder
from .run_folder.resuming import check_same_code, continued, goes_on, resumed_facts
from .seeding import globals_kept

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")
# Runs in threads would disturb each other's global generators and torch's threads, so they take turns.
_TURN = threading.RLock()


def train(
    config: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    learner: Any = None,
    opponents: Any = None,
    set: Overrides = (),
    callback: Callable[[dict[str, Any]], object] | None = None,
    resume: bool = False,
    allow_code: bool = False,
    quiet: bool = False,
) -> Report:
    """Train a policy, and write it to a run folder with its learning curve.

    Args:
        config: A TOML file, a run folder, the name of a shipped config or of a suite's task, or a dict of settings.
        out: The run folder. The default is runs/NAME, then runs/NAME-2, and so on.
        seed: The run's seed.
        steps: A budget of steps. It replaces the config's budget.
        seconds: A budget of wall time. It replaces the config's budget too.
        learner: A built-in learner's name, "module:Class", or your own class.
        opponents: Players for the other seats, as names or objects.
        set: Overrides for any other settings, as in `{"epochs": 2, "rules.goal": 4}`.
        callback: A function that gets each row of metrics.csv as a dict. An exception from it saves the run, and
            comes out of `train` unchanged.
        resume: Whether to continue the run in the folder.
        allow_code: Whether to import the code that the config names.
        quiet: Whether to show no progress.

    Returns:
        A report of the last policy's result on fresh deals, with the fields of `evaluate`'s. It also has the folder
        as `out`, the `steps` and `seconds` that were spent, and on a suite's task the `regret`.

    Raises:
        ValueError: A setting is wrong, the folder is taken, or the run cannot resume with these settings.
        RuntimeError: Training failed, as on a full disk or a loss of NaN. The last good checkpoint stays.
    """
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function of one row of metrics, not {quoted(callback)}")
    overrides = with_flags(set, seed=seed, steps=steps, seconds=seconds, learner=learner, opponents=opponents)
    return train_with(UserObjects(), config, out, overrides, resume, allow_code, quiet, callback)


class _Plan(NamedTuple):
    """What is to be trained."""

    config: Config
    participants: Participants
    facts: dict[str, Any]  # for run.json


def train_with(
    objects: UserObjects,
    config: AnyConfig,
    out: PathLike | None,
    overrides: Mapping[str, Any],
    resume: bool,
    allow_code: bool,
    quiet: bool,
    callback: Callable[[dict[str, Any]], object] | None = None,
) -> Report:
    """Train as `train` does. `objects` has any that the config names, and that cannot be imported."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_TURN)
        stack.enter_context(each_note_once())
        began = time.monotonic()
        require("train", "training")

        # Check all that was asked for.
        source = read_config(config)
        wanted = resolve(source, overrides, objects)
        check_consent(wanted, objects, allow_code)
        wait_for_kernels = stack.enter_context(wanted.support.getting_ready(find_game(wanted.game)))
        plan = _new_plan(source, wanted, overrides, objects)

        # Find the run.
        signals = stack.enter_context(StopSignals())
        run = stack.enter_context(claimed_folder(source, out, wanted, resume))

        # Decide whether it is new or resumed.
        if goes_on(run, wanted, plan.facts, resume):
            plan, is_spent = _resumed_plan(run, plan, overrides, objects)
            if is_spent:
                budgets = " or ".join(map(as_option, BUDGET))
                log.warning("%s has spent its budget. To go on, give it a larger %s.", run.path, budgets)
                return _report(run.result() or {}, run, plan.config, source.task)

        # Run it.
        participants = plan.participants._replace(callback=callback, wait_for_kernels=wait_for_kernels)
        advice = how_to_go_on(run, plan.config, participants.factory.can_resume)
        with _failures_explained(run, advice):
            result = _run(run, plan._replace(participants=participants), began, quiet, signals)
    if result is None:
        log.warning("Stopped and saved. %s", advice)
        signals.leave()
    return _report(result, run, plan.config, source.task)


def _new_plan(source: ConfigSource, config: Config, overrides: Mapping[str, Any], objects: UserObjects) -> _Plan:
    participants = find_participants(config, objects)
    versions = {"python": platform.python_version(), "dungeon-envs": __version__}
    facts = {
        "command": train_command(source, overrides, objects),
        "seed": config.seed,
        "config_budget": source.stated_budget(),
        "resumable": participants.factory.can_resume,
        "fingerprints": participants.factory.fingerprints(),
        "answers": answers_of_unstored_players(config, participants.players()),
        **provenance(config, participants.factory),
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
    }
    return _Plan(config, participants, facts)


def _resumed_plan(run: RunFolder, new: _Plan, overrides: Mapping[str, Any], objects: UserObjects) -> tuple[_Plan, bool]:
    """Return the plan for going on with a stored run, and whether the run has spent its budget already."""
    overridden = {normalised(key) for key in overrides}
    budget_was_edited = new.facts["config_budget"] != run.facts().get("config_budget")
    config, is_spent = continued(run, new.config, budget_is_new=budget_was_edited or bool(overridden & {*BUDGET}))
    check_same_code(run, new.facts)
    if is_spent:
        return new._replace(config=config), True
    if "device" not in overridden:
        config = on_this_machine(config)
    participants = new.participants
    if config.players() != new.config.players():  # the run has its own copies and policies
        participants = find_participants(config, objects)
    return _Plan(config, participants, resumed_facts(run, new.facts)), False


def _run(run: RunFolder, plan: _Plan, began: float, quiet: bool, signals: StopSignals) -> Report | None:
    """Return the result, or None if a signal has stopped the run."""
    from .loop import Loop  # which imports torch
    from .progress_bar import ProgressBar

    config = plan.config
    with using_threads(config.threads), globals_kept(find_device(config.device)):
        loop = Loop(config, run, plan.participants, began)
        run.write_facts(plan.facts)
        (run.path / RESULT_FILE).unlink(missing_ok=True)
        write_config(run.path, config)
        with ProgressBar(quiet) as bar:
            return loop.train(bar, signals)


def _report(result: Mapping[str, Any], run: RunFolder, config: Config, task: Task | None) -> Report:
    report = Report(result, out=str(run.path))
    if task and is_scored_as(task, config) and (score := result.get(score_key(task))) is not None:
        report["regret"] = task.regret(score)
    return displayed(report, training_parts)


@contextlib.contextmanager
def _failures_explained(run: RunFolder, advice: str) -> Iterator[None]:
    try:
        yield
    except CallbackRaised as carrier:
        raise carrier.error from carrier.error.__cause__
    except FloatingPointError as error:
        raise TrainingFailed(
            f"training stopped: {error}. What was saved before stays in {run.path}. A lower learning rate usually "
            "mends this."
        ) from None
    except OSError as error:
        raise TrainingFailed(f"training stopped: {error}. What was saved is whole. Mend that first. {advice}") from None
