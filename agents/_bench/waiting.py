"""What users wait for, such as training, search and solving, beside another installed version in the same run."""

import contextlib
import functools
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import InputError, PathLike, user_path

from .._contracts.benchmarks import Figures, Job, Wait
from .processes import pinned, variables_for
from .workloads import speed_words

Timer = Callable[[Job], float]
_DUNGEON = ["-m", "dungeon_agents"]
_PATIENCE = 12  # a baseline is stopped after so many times this version's seconds


def find_pythons(baseline: PathLike | None) -> dict[str, str]:
    if baseline is None:
        return {"this version": sys.executable}
    python = shutil.which(user_path(baseline))
    check = ["-Pc", "import dungeon_agents"]
    if python is None or subprocess.run([python, *check], capture_output=True, env=variables_for(python)).returncode:
        raise InputError(f"{baseline}: is not a Python that has dungeon-envs. Name one, such as old-venv/bin/python.")
    return {"this version": sys.executable, "baseline": python}


@contextlib.contextmanager
def _timer(python: str) -> Iterator[Timer]:
    command = [python, "-P", str(Path(__file__).with_name("timed.py"))]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=variables_for(python), **pipes) as child:

        def rate(job: Job) -> float:
            assert child.stdin and child.stdout  # noqa: PT018
            print(json.dumps(job), file=child.stdin, flush=True)
            if not (answer := child.stdout.readline()):
                raise InputError(f"{python} failed at {job}. Its own message is above.")
            return float(answer)

        yield rate


def _seconds(
    python: str, arguments: list[str], copies: int = 1, cache: str | None = None, limit: float | None = None
) -> float:
    """Until all copies of a command have ended. Infinite if they had to be stopped at the limit."""
    variables = variables_for(python) | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [python, *arguments]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        children = [subprocess.Popen(command, cwd=folder, env=variables, **quiet) for _ in range(copies)]
        try:
            if any(child.wait(limit) for child in children):
                raise InputError(f"{' '.join(command)} failed")
            return time.perf_counter() - began
        except subprocess.TimeoutExpired:
            return math.inf
        finally:
            for child in children:
                child.kill()
                child.wait()


class Waiting:
    """The versions take turns, so that a slow spell of the machine falls on both."""

    def __init__(self, pythons: Mapping[str, str], repeats: int) -> None:
        self.pythons = pythons
        self.long_turns = min(repeats, 3)  # of work that takes a minute or so
        self._repeats = repeats

    def _table(self, title: str, turns: Mapping[str, list[list[float]]], words: Callable[[float], str]) -> Figures:
        """`turns` has a figure of each version for each turn. A ratio is the median of the turns' own."""
        rows = []
        for name, figures in turns.items():
            rows.append([name, *(words(statistics.median(column)) for column in zip(*figures, strict=True))])
            if len(self.pythons) > 1:
                rows[-1].append(f"{statistics.median(ours / theirs for ours, theirs in figures):.2f}")
        return {"title": title, "columns": ["work", *self.pythons, "ratio"][: len(rows[0])], "rows": rows}

    def _in_turns(self, cores: int, jobs: Mapping[str, Job], measure: Callable[[Timer, Job], float]) -> dict[str, Any]:
        with pinned(cores), contextlib.ExitStack() as stack:
            timers = [stack.enter_context(_timer(python)) for python in self.pythons.values()]
            return {  # the first turn warms up
                name: [[measure(timer, job) for timer in timers] for _ in range(1 + self._repeats)][1:]
                for name, job in jobs.items()
            }

    def rates(self, what: str, jobs: Mapping[str, Job]) -> Figures:
        turns = self._in_turns(1, jobs, lambda timer, job: timer(job))
        return self._table(f"{what} a second on one core", turns, speed_words)

    def threads(self, jobs: Mapping[str, Job]) -> Figures:
        turns = self._in_turns(2, jobs, lambda timer, job: timer({**job, "threads": 2}) / timer(job))
        return self._table("Speed with threads=2, against 1, on two cores", turns, "{:.2f}".format)

    def cold_cache(self, configs: list[str]) -> Figures:
        def added(python: str, config: str) -> float:
            arguments = [*_DUNGEON, "train", config, "--steps", "1", "--set", "evaluation.episodes=2"]
            with pinned(2), tempfile.TemporaryDirectory() as cache:
                return _seconds(python, arguments, cache=cache) - _seconds(python, arguments, cache=cache)

        turns = {config: [[added(python, config) for python in self.pythons.values()]] for config in configs}
        return self._table("Seconds that a cold cache adds to a first train, on two cores", turns, "{:.1f}".format)

    def side_by_side(self, jobs: Mapping[str, Job]) -> Figures:
        def slowing(python: str, job: Job) -> float:
            arguments = [*_DUNGEON, "evaluate", job["game"], job["player"], "--episodes", str(job["episodes"])]
            with pinned(2):
                return _seconds(python, arguments, copies=2) / _seconds(python, arguments)

        turns = {
            name: [[slowing(python, job) for python in self.pythons.values()] for _ in range(self.long_turns)]
            for name, job in jobs.items()
        }
        return self._table("Time for two commands at once, against one, on two cores", turns, "{:.2f}".format)

    def _wait_row(self, name: str, seconds: Callable[[str, float | None], float]) -> list[str]:
        """`seconds` takes a Python and a limit."""
        this, *baseline = self.pythons.values()
        turns = []
        for _ in range(self.long_turns):
            ours = seconds(this, None)
            turns.append([ours, *(seconds(python, _PATIENCE * ours) for python in baseline)])
        medians = [statistics.median(column) for column in zip(*turns, strict=True)]
        if math.inf in medians:
            return [name, f"{medians[0]:.1f}", f"over {_PATIENCE * medians[0]:.0f}", f"over {_PATIENCE}"]
        speed_up = [f"{statistics.median(theirs / ours for ours, theirs in turns):.2f}"] if baseline else []
        return [name, *(f"{median:.1f}" for median in medians), *speed_up]

    def waits(self, commands: Mapping[str, Wait], first_uses: Mapping[str, str]) -> Figures:
        """`first_uses` has Python code, which runs with no kernel compiled."""

        def warm(wait: Wait, python: str, limit: float | None) -> float:
            _seconds(python, [*_DUNGEON, *wait.warm_up.split()])
            return _seconds(python, [*_DUNGEON, *wait.command.split()], limit=limit)

        def cold(code: str, python: str, limit: float | None) -> float:
            with tempfile.TemporaryDirectory() as cache:
                return _seconds(python, ["-c", code], cache=cache, limit=limit)

        with pinned(1):
            rows = [self._wait_row(name, functools.partial(warm, wait)) for name, wait in commands.items()]
            rows += [self._wait_row(name, functools.partial(cold, code)) for name, code in first_uses.items()]
        columns = ["work", *self.pythons, "times as fast"][: len(rows[0])]
        return {"title": "Seconds of a whole command on one core", "columns": columns, "rows": rows}

    def first_commands(self, commands: Iterable[str]) -> Figures:
        """Time each command with an empty cache of kernels, and then with the cache that it has filled."""

        def cold(command: str, python: str, limit: float | None) -> float:
            shutil.rmtree(cache_of(python), ignore_errors=True)
            return warm(command, python, limit)

        def warm(command: str, python: str, limit: float | None) -> float:
            return _seconds(python, [*_DUNGEON, *command.split()], cache=cache_of(python), limit=limit)

        def cache_of(python: str) -> str:
            return os.path.join(caches, str(list(self.pythons.values()).index(python)))

        rows = []
        with pinned(2), tempfile.TemporaryDirectory() as caches:
            for command in commands:
                rows.append(self._wait_row(f"{command}: the first time", functools.partial(cold, command)))
                rows.append(self._wait_row(f"{command}: again", functools.partial(warm, command)))
        columns = ["work", *self.pythons, "times as fast"][: len(rows[0])]
        return {"title": "Seconds of a first command on two cores", "columns": columns, "rows": rows}
