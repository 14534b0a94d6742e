"""`train`: check everything, claim the folder, and hand over to the loop."""

import contextlib
import logging
import platform
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from dungeon_envs import __version__
from dungeon_envs._api import InputTypeError, PathLike, find_game, plain, require, shown

from .._common.display import displayed
from .._common.errors import TrainingFailed
from .._common.notes import each_note_once
from .._common.pairs import Overrides
from .._common.reports import Report
from .._common.signals import StopSignals
from .._common.spelling import spelt
from .._common.user_code import UserObjects
from .._contracts.tasks import Task
from .config.allow_code import check_consent
from .config.overrides import with_flags
from .config.reading import resolve, stated_budget
from .config.settings import BUDGET, Config
from .config.source import CONFIG_FILE, config_name, named_task, note_if_shipped, read_config
from .config.tasks import is_scored_as, score_key
from .config.writing import write_config
from .devices import find_device, on_this_machine, using_threads
from .display import training_parts
from .participants import CallbackRaised, Participants, find_participants, provenance
from .run_folder.commands import how_to_go_on, train_command
from .run_folder.folder import LOCK_FILE, RESULT_FILE, RunFolder, latest_default_folder, new_default_folder
from .run_folder.resuming import check_same_code, continued, fits_as_begun

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")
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
    """Train from a config: a file, a shipped one's name, a task's name, a run folder or a dict.

    `learner` is a name or your own class, and `opponents` are names or players. `set` overrides any setting, as in
    {"ppo.epochs": 2}. `callback` gets each row of metrics. `allow_code` lets the config name code to import.
    The report has the folder as `out`, and the last policy's result on fresh deals.
    """
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function of one row of metrics, not {shown(callback)}")
    overrides = with_flags(set, seed=seed, steps=steps, seconds=seconds, learner=learner, opponents=opponents)
    return train_with(UserObjects(), config, out, overrides, resume, allow_code, quiet, callback)


@contextlib.contextmanager
def _taking_turns() -> Iterator[None]:
    """Runs in threads would disturb each other's global generators and torch's threads, so one runs at a time."""
    with _TURN:
        yield


@_taking_turns()
@each_note_once()
def train_with(
    objects: UserObjects,
    config: PathLike | Mapping[str, Any],
    out: PathLike | None,
    overrides: Mapping[str, Any],
    resume: bool,
    allow_code: bool,
    quiet: bool,
    callback: Callable[[dict[str, Any]], object] | None = None,
) -> Report:
    """`objects` has any that the config names, and that cannot be imported."""
    began = time.monotonic()
    require("train", "training")
    wanted = resolve(config, overrides, objects)
    note_if_shipped(config)
    check_consent(wanted, objects, allow_code)
    with wanted.support.getting_ready(find_game(wanted.game)) as wait:
        participants = find_participants(wanted, objects)
        facts: dict[str, Any] = {"command": train_command(config, overrides, objects), "seed": wanted.seed}
        facts |= {"config_budget": stated_budget(config), "resumable": participants.recipe.can_resume}
        facts |= {"fingerprints": participants.recipe.fingerprints(), **provenance(wanted, participants.recipe)}

        with StopSignals() as signals, _claimed(config, out, wanted, resume) as run:
            is_new = not run.holds_a_run() or (run.is_blank() and not (resume and fits_as_begun(run, wanted, facts)))
            if not is_new and (run.path / CONFIG_FILE).exists():
                # Without a new budget, by a flag or an edit of the config, the run keeps its own.
                flagged = any(plain(key) in BUDGET for key in overrides)
                asked_for = wanted
                wanted, spent = continued(
                    run, wanted, flagged or facts["config_budget"] != run.facts().get("config_budget")
                )
                check_same_code(run, facts)
                if not any(plain(key) == "device" for key in overrides):
                    wanted = on_this_machine(wanted)
                if spent:
                    budgets = " or ".join(map(spelt, BUDGET))
                    log.warning("%s has spent its budget. To go on, give it a larger %s.", run.path, budgets)
                    return _report(run.result() or {}, run, wanted, named_task(config))
                if (wanted.opponents, wanted.evaluation) != (asked_for.opponents, asked_for.evaluation):
                    participants = find_participants(wanted, objects)  # the run's own copies and policies
            advice = how_to_go_on(run, wanted, participants.recipe.can_resume)
            participants = participants._replace(callback=callback, wait_for_kernels=wait)
            with _failures_explained(run, advice):
                report = _run(run, wanted, facts if is_new else None, participants, began, quiet, signals)
    if report is None:
        log.warning("Stopped and saved. %s", advice)
        signals.leave()
    return _report(report, run, wanted, named_task(config))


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


def _folder_to_resume(config: PathLike | Mapping[str, Any]) -> Path | None:
    """The run whose own config this is, or else the latest of that name under runs/."""
    home = RunFolder((read_config(config)[1] or Path()).parent)
    is_its_own = config_name(config) == Path(CONFIG_FILE).stem and home.holds_a_run()
    return home.path if is_its_own else latest_default_folder(config_name(config))


@contextlib.contextmanager
def _claimed(
    source: PathLike | Mapping[str, Any], out: PathLike | None, config: Config, resume: bool
) -> Iterator[RunFolder]:
    """Holds the folder's lock. If the run is refused before it has written anything, nothing is left behind."""
    if out is None and resume:
        out = _folder_to_resume(source)
    run = RunFolder(new_default_folder(config_name(source)) if out is None else out)
    new = out is None or not run.path.exists()
    with run.locked():
        try:
            if not (run.holds_a_run() and (resume or run.is_blank())):
                run.check_free(config)
            yield run
        finally:
            if new and not run.holds_a_run():
                with contextlib.suppress(OSError):
                    (run.path / LOCK_FILE).unlink(missing_ok=True)
                    run.path.rmdir()


def _run(
    run: RunFolder,
    config: Config,
    new_facts: dict[str, Any] | None,
    participants: Participants,
    began: float,
    quiet: bool,
    signals: StopSignals,
) -> Report | None:
    """`new_facts` is None for a run that goes on."""
    from .loop import Loop
    from .progress_bar import ProgressBar
    from .seeding import globals_kept

    with using_threads(config.threads), globals_kept(find_device(config.device)):
        loop = Loop(config, run, participants, began)
        if new_facts is not None:
            versions = {"python": platform.python_version(), "dungeon-envs": __version__}
            versions |= {name: metadata.version(name) for name in _LIBRARIES}
            run.write_facts(new_facts | {"versions": versions})
        elif not run.has_trained():  # its learner may have been mended since
            run.write_facts(run.facts() | provenance(config, participants.recipe))
        (run.path / RESULT_FILE).unlink(missing_ok=True)
        write_config(run.path, config)
        with ProgressBar(quiet) as bar:
            return loop.train(bar, signals)
