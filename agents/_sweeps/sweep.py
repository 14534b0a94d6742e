"""`sweep`: one config over seeds and a grid of settings, as local processes or on a Ray cluster."""

import contextlib
import itertools
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs._core.machine import free_bytes, usable_cores
from dungeon_envs._input.checks import plain, shown, whole
from dungeon_envs._input.files import PathLike

from .._errors import TrainingFailed
from .._evaluation.intervals import mean_interval
from .._evaluation.reports import Report, write_csv, write_json
from .._extras import require
from .._notes import note
from .._pairs import Overrides, read_pairs, read_value
from .._training import runs
from .._training.config import CONFIG_FILE, note_if_shipped, resolve
from .._training.plots import draw_sweep
from .._training.signals import Interrupted, StopSignals
from .._training.train import check_consent, config_name, with_flags
from .trials import Trial, in_processes, on_cluster

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_TRIALS = 10_000
_BYTES_OF_A_TRIAL = 10**9  # Python with torch, and a rollout of the usual size


def _values(written: Any) -> list[Any]:
    """ "1,2" is two values, and so is "[64,32],[128]"."""
    if not isinstance(written, str):
        return list(written) if isinstance(written, list | tuple | range) else [written]
    return [read_value(part.strip()) for part in re.split(r",(?![^\[]*\])", written) if part.strip()]


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Sequence) and (not isinstance(seeds, str) or "," in seeds):
        return list(dict.fromkeys(whole(seed, 0, 2**63 - 1, "a seed") for seed in _values(seeds)))
    return list(range(whole(seeds, 1, MAX_TRIALS, "seeds")))


def _plan(
    config: Any, overrides: dict[str, Any], grid: dict[str, list[Any]], seeds: list[int], folder: Path, allow_code: bool
) -> list[Trial]:
    count = len(seeds) * int(np.prod([len(values) for values in grid.values()], dtype=float))
    if not 0 < count <= MAX_TRIALS:
        raise ValueError(f"the sweep has {count:,} trials, and must have from 1 to {MAX_TRIALS:,}")
    for key in grid.keys() & overrides.keys() | {key for key in (*grid, *overrides) if plain(key) == "seed"}:
        raise ValueError(f"{shown(key)} is given twice: seeds go in --seeds, and a setting in --grid or in --set")
    trials: dict[str, Trial] = {}
    for values, seed in itertools.product(itertools.product(*grid.values()), seeds):
        settings = dict(zip(grid, values, strict=True))
        resolved = resolve(config, overrides | settings | {"seed": seed})
        check_consent(resolved, overrides | settings, allow_code)
        words = [f"{plain(key)}={value}" for key, value in sorted(settings.items())]
        name = re.sub(r"[^\w.=,+-]+", "_", ",".join([*words, f"seed={seed}"]))[-200:]
        if name in trials:
            raise ValueError(f"two trials would share the folder {name}. Give each value of the grid once.")
        trials[name] = Trial(settings, resolved, runs.RunFolder(folder / name))
    return list(trials.values())


def _is_done(trial: Trial) -> bool:
    run = trial.run
    if not run.holds_a_run():
        run.check_free()
    if not (run.path / CONFIG_FILE).exists():
        return False
    return runs.continued(run, trial.config, budget_is_new=True)[1]


def _summary(trials: list[Trial]) -> list[dict[str, Any]]:
    rows = []
    for _, group in itertools.groupby(trials, lambda trial: trial.settings):
        members = list(group)
        results = [result for trial in members if (result := trial.run.result())]
        means = [result["mean"] for result in results]
        known = bool(means) and None not in means
        interval = mean_interval(np.array(means if known else []))
        if None not in interval and results[0]["metric"] == "win_rate":
            interval = np.clip(np.array(interval), 0, 1).tolist()
        rows.append(
            {
                "settings": members[0].settings,
                "metric": results[0]["metric"] if results else None,
                "mean": float(np.mean(means)) if known else None,
                "interval": interval,
                "seeds": len(means),
                "results": means,
            }
        )
    return rows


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
    axes = {key: _values(values) for key, values in read_pairs(grid, "--grid", str).items()}
    trials = _plan(config, with_flags(set, steps=steps, seconds=seconds), axes, _seeds(seeds), folder.path, allow_code)
    note_if_shipped(config)
    count = _worker_count(workers, trials)
    if workers is not None and ray is not None:
        note("workers has no effect, since the cluster decides how many trials run at once.")
    with folder.locked():
        missing = [trial for trial in trials if not _is_done(trial)]
        log.info("%d of %d trials to run, in %s", len(missing), len(trials), folder.path)
        failures = _run(missing, count, ray) if missing else []
        rows = _summary(trials)
        report = Report(
            format_version=FORMAT_VERSION, out=str(folder.path), trials=len(trials), ran=len(missing), rows=rows
        )
        write_json(folder.path / "sweep.json", report)
        columns = [
            {key: str(value) for key, value in row["settings"].items()}
            | {"metric": row["metric"], "mean": row["mean"], "low": row["interval"][0], "high": row["interval"][1]}
            | {"seeds": row["seeds"], "format_version": FORMAT_VERSION}
            for row in rows
        ]
        write_csv(folder.path / "sweep.csv", columns)
        draw_sweep(rows, folder.path / "sweep.png")
    if failures:
        raise TrainingFailed(
            "\n".join([f"{len(failures)} trials failed. The same command tries only those again.", *failures])
        )
    return report
