"""`sweep`: one config over seeds and a grid of settings, as local processes or on a Ray cluster."""

import itertools
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._core.checks import plain, shown, whole
from dungeon_envs._core.files import PathLike, make_folder

from .._cluster.jobs import RETRIES, on_ray
from .._errors import TrainingFailed
from .._evaluation.intervals import mean_interval
from .._evaluation.reports import Report, write_csv, write_json
from .._extras import require
from .._pairs import Overrides, read_pairs, read_value
from . import runs
from .config import BUDGET, CONFIG_FILE, Config, resolve
from .curves import draw_sweep
from .training import check_consent, config_name, train, with_flags

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_TRIALS = 10_000
Files = dict[str, bytes]


class Trial(NamedTuple):
    settings: dict[str, Any]
    config: Config
    run: runs.RunFolder


def _unpack(files: Files, folder: Path) -> None:
    for name, contents in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"a worker sent back the file {shown(name)}, which is outside its trial")
        (make_folder((folder / name).parent) / Path(name).name).write_bytes(contents)


def _train_remotely(files: Files) -> Files:
    with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
        _unpack(files, Path(scratch))
        out = Path(scratch, "run")
        train(Path(scratch, CONFIG_FILE), out, allow_code=True, quiet=True)
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def _on_cluster(address: str, trials: list[Trial]) -> Iterator[tuple[Trial, object]]:
    jobs = [(runs.config_files(trial.config),) for trial in trials]
    for number, files in on_ray(address, _train_remotely, jobs, max(trial.config.threads for trial in trials)):
        folder = trials[number].run.path
        if not isinstance(files, Exception):
            # The result comes last, since it is what marks a trial as done.
            (folder / runs.RESULT_FILE).unlink(missing_ok=True)
            for stale in (runs.CHECKPOINTS, runs.TENSORBOARD):
                shutil.rmtree(folder / stale, ignore_errors=True)
            result = json.loads(files.pop(runs.RESULT_FILE))
            _unpack(dict(sorted(files.items(), key=lambda file: file[0] != runs.RUN_FILE)), folder)
            write_json(folder / runs.RESULT_FILE, result)
        yield trials[number], files if isinstance(files, Exception) else None


def _train_locally(trial: Trial, children: list[subprocess.Popen[str] | None]) -> str | None:
    """A process that is killed is started again from its checkpoint. None among `children` means stop."""
    with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
        _unpack(runs.config_files(trial.config), Path(scratch))
        command = [sys.executable, "-m", "dungeon_agents", "train", str(Path(scratch, CONFIG_FILE)), "--resume"]
        command += [f"--out={trial.run.path}", "--allow-code", "--quiet"]
        command += [f"--{key}={value}" for key in BUDGET if (value := getattr(trial.config, key)) is not None]
        for _ in range(1 + RETRIES):
            if None in children:
                break
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            children.append(child)
            errors = child.communicate()[1].strip()
            if child.returncode >= 0:
                return errors[-500:] or f"exit status {child.returncode}" if child.returncode else None
    return "its process was killed"


def _in_processes(workers: int, trials: list[Trial]) -> Iterator[tuple[Trial, object]]:
    children: list[subprocess.Popen[str] | None] = []
    with ThreadPoolExecutor(workers) as pool:
        try:
            jobs = {pool.submit(_train_locally, trial, children): trial for trial in trials}
            for job in as_completed(jobs):
                yield jobs[job], job.result()
        finally:
            children.append(None)
            for child in filter(None, children):
                child.terminate()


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
    if run.result() is None and not (run.path / runs.CHECKPOINTS).exists():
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
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = max(cores // trials[0].config.threads, 1) if workers is None else whole(workers, 1, 1024, "workers")
    with folder.lock():
        missing, failures = [trial for trial in trials if not _is_done(trial)], []
        log.info("%d of %d trials to run, in %s", len(missing), len(trials), folder.path)
        if missing:
            for trial, failure in _in_processes(count, missing) if ray is None else _on_cluster(ray, missing):
                log.info("%s: %s", trial.run.path.name, "failed" if failure else "done")
                failures += [f"{trial.run.path.name}: {failure}"] if failure else []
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
