"""Learning curves as numbers: one run's, or the mean of a sweep's seeds for each of its settings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array, PathLike, user_path

from ..config.source import RUN_FILE
from .folder import METRICS_FILE, RunFolder, cost_column

_SEED_IN_A_NAME = re.compile(r",?seed=\d+$")


class Curve(NamedTuple):
    """The band of one run is its 95% interval. That of several goes from the lowest of them to the highest."""

    x: Array
    mean: Array
    low: Array
    high: Array


def mean_and_range(seeds: Sequence[tuple[Array, Array]]) -> Curve:
    """Each seed has its own points, and a result at each. They are compared where all of them have been."""
    shortest = min((points for points, _ in seeds), key=lambda points: points[-1])
    latest_start = max(points[0] for points, _ in seeds)
    shared = np.unique(shortest.clip(min=min(latest_start, shortest[-1])))
    means = np.array([np.interp(shared, points, results) for points, results in seeds])
    return Curve(shared, means.mean(axis=0), means.min(axis=0), means.max(axis=0))


def _column(rows: list[dict[str, float]], key: str) -> Array:
    return np.array([row[key] for row in rows])


class Series(NamedTuple):
    """Runs that differ in their seed alone."""

    name: str
    runs: list[RunFolder]

    def curve(self, x: str) -> Curve:
        tables = [run.metrics() for run in self.runs]
        if len(tables) == 1:
            return Curve._make(_column(tables[0], key) for key in (x, "mean", "low", "high"))
        return mean_and_range([(_column(rows, x), _column(rows, "mean")) for rows in tables])

    def costs(self, x: str, kinds: Sequence[str]) -> dict[str, Curve]:
        """Of each kind of mistake."""
        tables = [run.metrics(optional=list(map(cost_column, kinds))) for run in self.runs]
        return {
            kind: mean_and_range([(_column(rows, x), _column(rows, cost_column(kind))) for rows in tables])
            for kind in kinds
        }


def find_series(path: PathLike, name: str) -> list[Series]:
    """The one run in a run folder, or each setting of a sweep folder."""
    trials = sorted(file.parent for file in user_path(path).glob(f"*seed=*/{METRICS_FILE}"))
    if (user_path(path) / RUN_FILE).exists() or not trials:
        return [Series(name, [RunFolder.existing(path)])]
    settings: dict[str, list[RunFolder]] = {}
    for trial in trials:
        settings.setdefault(_SEED_IN_A_NAME.sub("", trial.name), []).append(RunFolder.existing(trial))
    return [Series(f"{name}: {setting}" if setting else name, runs) for setting, runs in settings.items()]


def folder_names(paths: list[Path]) -> list[str]:
    """Each folder's own name, or its path where two share one."""
    names = [path.resolve().name for path in paths]
    return [str(path) if names.count(name) > 1 else name for path, name in zip(paths, names, strict=True)]
