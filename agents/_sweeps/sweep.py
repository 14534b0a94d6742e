"""`sweep`: one config over seeds and a grid of settings, as local processes or on a Ray cluster."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, free_bytes, require, usable_cores, whole

from .._errors import TrainingFailed
from .._evaluation.reports import Report
from .._notes import each_note_once, note
from .._pairs import Overrides, read_pairs
from .._training import runs
from .._training.config_paths import config_name, note_if_shipped
from .._training.overrides import with_flags
from .._training.signals import Interrupted, StopSignals
from .plan import is_done, plan_trials, read_seeds, read_values
from .summary import write_summary
from .trials import Trial, in_processes, on_cluster

log = logging.getLogger(__name__)

_BYTES_OF_A_TRIAL = 10**9  # Python with torch, and a rollout of the usual size


def _worker_count(workers: object, trials: list[Trial]) -> int:
    if workers is not None:
        return whole(workers, 1, 1024, "workers")
    threads = max(trial.config.threads for trial in trials)
    return max(min(usable_cores() // threads, free_bytes() // _BYTES_OF_A_TRIAL), 1)


def _run(trials: list[Trial], workers: int, ray: str | None) -> list[str]:
    """Returns the failures."""
    failures, notes = [], set()
    outcomes = in_processes(workers, trials) if ray is None else on_cluster(ray, trials)
    with StopSignals() as signals:
        try:
            with contextlib.closing(outcomes), signals.droppable():
                for trial, outcome in outcomes:
                    log.info("%s: %s", trial.run.path.name, "failed" if outcome.failure else "done")
                    failures += [f"{trial.run.path.name}: {outcome.failure}"] if outcome.failure else []
                    for text in outcome.notes:
                        if text not in notes:
                            notes.add(text)
                            log.warning("%s", text)
        except Interrupted:
            log.warning("Stopped. The same command goes on from here.")
            signals.leave()
    return failures


def sweep(
    config: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seeds: int | str | Sequence[int] = 3,
    grid: Overrides = (),
    steps: int | None = None,
    seconds: float | None = None,
    learner: Any = None,
    set: Overrides = (),
    workers: int | None = None,
    ray: str | None = None,
    allow_code: bool = False,
) -> Report:
    """Train every combination of the `grid`, such as {"ppo.epochs": [1, 2]}, with each seed, unless that is done.

    `seeds` is a count or a list. The report has a row for each combination, with a 95% interval over the seeds.
    """
    if ray is None:
        require("train", "training")
    folder = runs.RunFolder(Path("runs", f"{config_name(config)}-sweep") if out is None else out)
    axes = {key: read_values(values) for key, values in read_pairs(grid, "--grid", str).items()}
    with each_note_once():
        trials = plan_trials(
            config,
            with_flags(set, steps=steps, seconds=seconds, learner=learner),
            axes,
            read_seeds(seeds),
            folder.path,
            allow_code,
        )
    note_if_shipped(config)
    count = _worker_count(workers, trials)
    if workers is not None and ray is not None:
        note("workers has no effect, since the cluster decides how many trials run at once.")
    with folder.locked():
        missing = [trial for trial in trials if not is_done(trial)]
        log.info("%d of %d trials to run, in %s", len(missing), len(trials), folder.path)
        failures = _run(missing, count, ray) if missing else []
        report = write_summary(folder.path, trials, len(missing))
    if failures:
        raise TrainingFailed(
            "\n".join([f"{len(failures)} trials failed. The same command tries only those again.", *failures])
        )
    return report
