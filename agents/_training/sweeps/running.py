"""Running the trials that are missing, until they are done or a signal comes."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from dungeon_envs._api import free_bytes, usable_cores, whole

from ..._common.errors import TrainingFailed
from ..._common.notes import note
from ..._common.signals import Interrupted, StopSignals
from .plan import is_done
from .trials import Trial, in_processes, on_cluster

log = logging.getLogger(__name__)

_BYTES_OF_A_TRIAL = 10**9  # Python with torch, and a rollout of the usual size


def worker_count(workers: object, ray: str | None, trials: list[Trial]) -> int:
    if workers is not None and ray is not None:
        note("workers has no effect, since the cluster decides how many trials run at once.")
    if workers is not None:
        return whole(workers, 1, 1024, "workers")
    threads = max(trial.config.threads for trial in trials)
    return max(min(usable_cores() // threads, free_bytes() // _BYTES_OF_A_TRIAL), 1)


def run_missing(
    folder: Path, trials: list[Trial], workers: int, ray: str | None, when_done: Callable[[Trial], object] = id
) -> tuple[int, list[str]]:
    """Returns how many were missing, and the failures. `when_done` also gets those that were done before."""
    done, missing, failures, notes = [is_done(trial) for trial in trials], [], [], set()
    for trial, was_done in zip(trials, done, strict=True):
        if was_done:
            when_done(trial)
        else:
            missing.append(trial)
    log.info("%d of %d trials to run, in %s", len(missing), len(trials), folder)
    if not missing:
        return 0, []
    outcomes = in_processes(workers, missing) if ray is None else on_cluster(ray, missing)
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
