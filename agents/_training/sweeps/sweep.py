"""`sweep`: one config over seeds and a grid of settings, as local processes or on a Ray cluster."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, require

from ..._common.display import displayed
from ..._common.notes import each_note_once
from ..._common.pairs import Overrides, read_pairs
from ..._common.reports import Report
from ..._common.spelling import as_option
from ..config.overrides import with_flags
from ..config.source import read_config
from ..display import sweep_parts
from ..run_folder.folder import RunFolder
from .plan import by_setting, plan_trials, read_seeds, read_values
from .running import raise_failures, run_missing, worker_count
from .summary import write_summary
from .versions import require_one_version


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
    """Train every combination of some settings with several seeds. The same call again does only what is missing.

    Args:
        config: A config's file, a shipped config's name, the name of a task of the suite, a run folder or a dict.
        out: The folder for the trials, and for `sweep.json`, `.csv` and `.png`. The default is `runs/NAME-sweep`.
        seeds: How many seeds, from 0 upwards, or a list of them.
        grid: The values to try for each setting, as in `{"epochs": [1, 2]}`.
        steps: A budget of steps for each trial, in place of the config's budget.
        seconds: A budget of seconds for each trial, in place of the config's budget.
        learner: A built-in learner's name, your own class, or its name as `module:Class`.
        set: Settings that all the trials share.
        workers: How many trials train at once. The default is as many as the cores and the memory allow.
        ray: Run on Ray instead: `"local"`, or the address of a cluster.
        allow_code: Let the config name code to import.

    Returns:
        A report with the folder `out`, the number of `trials`, how many of them this call `ran`, and `rows`. A row has
        one combination's `settings`, the `metric`, each seed's score in `results`, and their `mean` with its 95%
        `interval`. Where the best result under the row's rules is known, it also has `regret` and
        `regret_interval`, scaled so that the best result has 0 and random play has 1.

    Raises:
        ValueError: A setting is unknown or given twice, or `out` holds trials with other settings or other code.
        TrainingFailed: Some trials failed. The others are kept and summed up.
    """
    if ray is None:
        require("train", "training")
    source = read_config(config)
    folder = RunFolder(Path("runs", f"{source.name}-sweep") if out is None else out)
    axes = {key: read_values(values) for key, values in read_pairs(grid, as_option("grid"), str).items()}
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
        for same_setting in by_setting(trials):
            require_one_version(same_setting, before_training=True)
        ran, failures = run_missing(folder.path, trials, count, ray)
        report = write_summary(folder.path, trials, ran, source.task)
    raise_failures(failures)
    return displayed(report, sweep_parts)
