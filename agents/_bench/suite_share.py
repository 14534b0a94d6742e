"""The trainer's own share of a run of the suite, which is all the time that a learner who plays at random takes."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dungeon_envs._api import InputError

from .._contracts.benchmarks import Figures
from .processes import pinned, variables_for

_LEARNER = "random_learner:RandomLearner"
_RUN = f"-m dungeon_agents suite run --learner {_LEARNER} --set encoding=one-hot --seeds 1 --workers 1 --out run --json"
_COMPILE = f"""
import dungeon_agents
for task in dungeon_agents.suite.list().tasks:
    dungeon_agents.train(task["name"], steps=1, learner="{_LEARNER}", set={{"encoding": "one-hot"}}, quiet=True)
"""


class _Run(NamedTuple):
    seconds: float
    scores: list[float]


def _in_a_new_folder(python: str, arguments: list[str]) -> str:
    """Run Python beside a copy of the learner, and return what it prints."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("random_learner.py"), folder)
        done = subprocess.run(
            [python, *arguments], cwd=folder, env=variables_for(python), capture_output=True, text=True
        )
    if done.returncode:
        raise InputError(f"{python} failed to run the suite: {done.stderr}")
    return done.stdout


def _clock() -> float:
    """Count the CPU seconds of the processes that have ended. Windows does not, so there it is the wall clock."""
    times = os.times()
    return time.perf_counter() if os.name == "nt" else times.children_user + times.children_system


def _run_suite(python: str) -> _Run:
    began = _clock()
    results = json.loads(_in_a_new_folder(python, _RUN.split()))["results"]
    return _Run((_clock() - began) / len(results), [round(row["score"], 9) for row in results])


def suite_share(pythons: Mapping[str, str], turns: int) -> Figures:
    """Time one seed of every task with each version. The versions take turns."""
    with pinned(1):
        for python in pythons.values():
            _in_a_new_folder(python, ["-c", _COMPILE])
        runs = [[_run_suite(python) for python in pythons.values()] for _ in range(turns)]
    columns = ["learner", *pythons]
    row = ["plays at random, on one-hot"]
    row += [f"{statistics.median(run.seconds for run in own):.1f}" for own in zip(*runs, strict=True)]
    if len(pythons) > 1:
        columns += ["times as fast", "same scores"]
        row.append(f"{statistics.median(theirs.seconds / ours.seconds for ours, theirs in runs):.2f}")
        row.append("yes" if all(ours.scores == theirs.scores for ours, theirs in runs) else "no")
    return {"title": "CPU seconds for each task of the suite", "columns": columns, "rows": [row]}
