"""From a grid and seeds to a list of trials."""

import itertools
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs._api import InputError, is_list, normalised, quoted, whole

from ..._common.pairs import read_value
from ..._common.spelling import as_option
from ..._common.user_code import UserObjects, can_be_imported
from ..config.allow_code import check_consent, code_in
from ..config.reading import resolve
from ..config.source import CONFIG_FILE
from ..participants import find_participants
from ..run_folder.folder import RunFolder
from ..run_folder.resuming import NoCheckpoint, continued
from .trials import Trial

MAX_TRIALS = 10_000


def read_values(written: Any) -> list[Any]:
    """Read one axis of a grid. The text "1,2" is two values, and so is "[64,32],[128]"."""
    if is_list(written):
        return list(written)
    if not isinstance(written, str):
        return [written]
    return [read_value(part.strip()) for part in re.split(r",(?![^\[]*\])(?![^{]*})", written) if part.strip()]


def read_seeds(seeds: Any) -> list[int]:
    if is_list(seeds) or (isinstance(seeds, str) and "," in seeds):
        return list(dict.fromkeys(whole(seed, 0, 2**63 - 1, "a seed") for seed in read_values(seeds)))
    return list(range(whole(seeds, 1, MAX_TRIALS, "seeds")))


def _stated(value: Any, objects: UserObjects) -> Any:
    """Give a value of the grid as a table or a JSON file can hold it."""
    if callable(value):
        return objects.name_code(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {key: _stated(inner, objects) for key, inner in value.items()}
    if is_list(value) and not isinstance(value, tuple):  # a tuple prints as one, in the name of its trial's folder
        return [_stated(inner, objects) for inner in value]
    return value


def plan_trials(
    config: Any, overrides: dict[str, Any], grid: dict[str, list[Any]], seeds: list[int], folder: Path, allow_code: bool
) -> list[Trial]:
    count = len(seeds) * math.prod(len(values) for values in grid.values())
    if not 0 < count <= MAX_TRIALS:
        raise InputError(f"the sweep has {count:,} trials, and must have from 1 to {MAX_TRIALS:,}")
    for key in grid.keys() & overrides.keys() | {key for key in (*grid, *overrides) if normalised(key) == "seed"}:
        raise InputError(
            f"{quoted(key)} is given twice: seeds go in {as_option('seeds')}, and a setting in {as_option('grid')} or "
            f"in {as_option('set')}"
        )
    trials: dict[str, Trial] = {}
    for values, seed in itertools.product(itertools.product(*grid.values()), seeds):
        settings = dict(zip(grid, values, strict=True))
        objects = UserObjects()
        resolved = resolve(config, overrides | settings | {"seed": seed}, objects)
        check_consent(resolved, objects, allow_code)
        if seed == seeds[0] and code_in(resolved):
            # This finds a fault before any trial starts, and imports all that the trials will need.
            find_participants(resolved, objects)
        only_here = None if all(map(can_be_imported, objects.given)) else objects
        settings = {key: _stated(value, objects) for key, value in settings.items()}
        words = [f"{normalised(key)}={value}" for key, value in sorted(settings.items())]
        name = re.sub(r"[^\w.=,+-]+", "_", ",".join([*words, f"seed={seed}"]))[-200:]
        if name in trials:
            raise InputError(f"two trials would share the folder {name}. Give each value of the grid once.")
        trials[name] = Trial(settings, resolved, RunFolder(folder / name), only_here)
    return list(trials.values())


def by_setting(trials: list[Trial]) -> list[list[Trial]]:
    """Group the trials of `plan_trials` that differ only in their seeds."""
    return [list(seeds) for _, seeds in itertools.groupby(trials, lambda trial: trial.settings)]


def is_done(trial: Trial) -> bool:
    run = trial.run
    if not run.holds_a_run():
        run.check_free(trial.config)
    if not (run.path / CONFIG_FILE).exists() or run.is_blank():
        return False
    try:
        return continued(run, trial.config, budget_is_new=True)[1]
    except NoCheckpoint:
        if run.result() or run.facts()["resumable"]:
            raise
        return False  # its learner cannot resume, so it starts again
