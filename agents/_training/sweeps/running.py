"""Running the trials that are missing, until they are done or a signal comes."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from dungeon_envs._api import InputError, free_bytes, quoted, usable_cores, whole

from ..._common.errors import TrainingFailed
from ..._common.notes import note
from ..._common.signals import Interrupted, StopSignals
from ..._common.user_code import can_be_imported
from .plan import is_done
from .processes import in_processes
from .trials import Trial, in_this_process, on_cluster

log = logging.getLogger(__name__)

_MOST_WORKERS = 1024
_BYTES_OF_A_TRIAL = 10**9  # Python with torch, and a rollout of the usual size


def worker_count(workers: object, ray: str | None, trials: list[Trial]) -> int:
    passed = [name for trial in trials if trial.objects for name in trial.objects.given]
    if names := [name for name in passed if not can_be_imported(name)]:
        why = f"another process cannot import {quoted(names[0])}"
        mend = "Put it at the top of a module, and name it as module:callable."
        if ray is not None:
            raise InputError(f"the trials cannot run on a cluster, since {why}. {mend}")
        if workers is None or whole(workers, 1, _MOST_WORKERS, "workers") > 1:
            note(f"the trials run one at a time, since {why}. For more at once: {mend}")
        return 1
    if workers is not None and ray is not None:
        note("workers has no effect, since the cluster decides how many trials run at once.")
    if workers is not None:
        return whole(workers, 1, _MOST_WORKERS, "workers")
    threads = max(trial.config.threads for trial in trials)
    return max(min(usable_cores() // threads, free_bytes() // _BYTES_OF_A_TRIAL), 1)


def run_missing(
    folder: Path, trials: list[Trial], workers: int, ray: str | None, when_done: Callable[[Trial], object] = id
) -> tuple[int, list[str]]:
    """Run the trials that are not done, and return their number and their failures.

    `when_done` gets each trial that succeeds, and each that was done before.
    """
    done = [is_done(trial) for trial in trials]
    missing = []
    for trial, was_done in zip(trials, done, strict=True):
        if was_done:
            when_done(trial)
        else:
            missing.append(trial)
    log.info("%d of %d trials to run, in %s", len(missing), len(trials), folder)
    if not missing:
        return 0, []
    if any(trial.objects for trial in missing):
        outcomes = in_this_process(missing)
    elif ray is None:
        outcomes = in_processes(workers, missing)
    else:
        outcomes = on_cluster(ray, missing)
    failures = []
    notes = set()
    with StopSignals() as signals:
        try:
            with contextlib.closing(outcomes), signals.droppable():
                for number, (trial, outcome) in enumerate(outcomes, 1):
                    name = trial.run.path.relative_to(folder).as_posix()
                    log.info("%s: %s (%d of %d)", name, "failed" if outcome.failure else "done", number, len(missing))
                    if outcome.failure:
                        failures.append(f"{name}: {outcome.failure}")
                    else:
                        when_done(trial)
                    for text in outcome.notes:
                        if text not in notes:
                            notes.add(text)
                            log.warning("%s", text)
        except Interrupted:
            log.warning("Stopped. The same command goes on from here.")
            signals.leave()
    return len(missing), failures


def raise_failures(failures: list[str]) -> None:
    if failures:
        raise TrainingFailed(
            "\n".join([f"{len(failures)} trials failed. The same command tries only those again.", *failures])
        )
