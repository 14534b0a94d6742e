"""`sweep`: one config over seeds and a grid of settings, as local processes or on a Ray cluster."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, require

from ..._common.display import displayed
from ..._common.notes import each_note_once
from ..._common.pairs import Overrides, read_pairs
from ..._common.reports import Report
from ..._common.spelling import spelt
from ..config.overrides import with_flags
from ..config.source import read_config
from ..display import sweep_parts
from ..run_folder.folder import RunFolder
from .plan import plan_trials, read_seeds, read_values
from .running import raise_failures, run_missing, worker_count
from .summary import write_summary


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
    """Train every combination of the `grid`, such as {"epochs": [1, 2]}, with each seed, unless that is done.

    `seeds` is a count or a list. The report has a row for each combination, with a 95% interval over the seeds.
    """
    if ray is None:
        require("train", "training")
    source = read_config(config)
    folder = RunFolder(Path("runs", f"{source.name}-sweep") if out is None else out)
    axes = {key: read_values(values) for key, values in read_pairs(grid, spelt("grid"), str).items()}
    with each_note_once():
        trials = plan_trials(
            source,
            with_flags(set, steps=steps, seconds=seconds, learner=learner),
            axes,
            read_seeds(seeds),
            folder.path,
            allow_code,
        )
    count = worker_count(workers, ray, trials)
    with folder.locked():
        ran, failures = run_missing(folder.path, trials, count, ray)
        report = write_summary(folder.path, trials, ran, source.task)
    raise_failures(failures)
    return displayed(report, sweep_parts)
