"""Running a sweep's trials on this machine, each in a process of its own.

Importing torch and the trainer takes seconds. So a *worker* imports them once, and forks a process for each trial,
so that no trial can affect the next. Where forking is not safe, a worker runs a single trial itself.
"""

import contextlib
import gc
import importlib
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import psutil

from ..._cluster.jobs import RETRIES
from ..._cluster.user_code import import_roots
from ..config.source import CONFIG_FILE
from ..config.tasks import all_tasks
from ..config.writing import config_files_of
from .trials import Outcome, Trial, request_of, train_trial, unpack, users_modules

_SERVE = f"import {__name__} as here; here.serve()"
_OUTCOME_FILE = "outcome.json"
_SECONDS_BETWEEN_LOOKS = 0.1
_LONGEST_ERROR = 2000  # characters


def _stop_with_the_sweep(sweep: int, stop_file: Path) -> None:
    """A sweep that is killed can send no signal, and on Windows one would kill the trial before it had saved."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(sweep)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE and not stop_file.exists():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    signal.raise_signal(signal.SIGTERM)


def _run_trial(order: Mapping[str, Any]) -> None:
    """Leave the outcome beside the trial's config, so that a process which leaves none is known to have been killed."""
    config = Path(order["config"])
    threading.Thread(target=_stop_with_the_sweep, args=(order["sweep"], Path(order["stop_file"])), daemon=True).start()
    try:
        outcome = train_trial(config, Path(order["out"]), order["request"])
    except KeyboardInterrupt:  # Ctrl-C reaches every process of the terminal, and may reach this one first
        outcome = Outcome("it was stopped with Ctrl-C.", [])
    config.with_name(_OUTCOME_FILE).write_text(json.dumps(outcome))


def serve(can_fork: bool = sys.platform == "linux") -> None:
    """Be a worker: read a trial from each line of the input, and answer with a line when its process has ended."""
    orders = os.fdopen(os.dup(0))
    answers = os.fdopen(os.dup(1), "w")
    with open(os.devnull, "r+") as nothing:  # a learner's own reading and printing must not reach those two
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    if not can_fork:
        _run_trial(json.loads(orders.readline()))
        return

    gc.disable()  # importing makes little garbage, and much to search for it
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the sweep and the trial deal with Ctrl-C
    for line in orders:
        order = json.loads(line)
        for module in order["imports"]:
            importlib.import_module(module)
        all_tasks()  # which imports the games' solvers and features
        gc.freeze()
        if (child := os.fork()) == 0:
            gc.enable()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            _run_trial(order)
            return  # and exit as any process does, so that what a learner registered with atexit runs
        os.waitpid(child, 0)
        print(file=answers, flush=True)


def _imports_of(trial: Trial) -> list[str]:
    """List the slow modules that a trial needs. A user's own are left to the trial, since they may start threads."""
    modules = ["torch", "dungeon_agents._training.loop", "matplotlib.backends.backend_agg"]
    if location := trial.config.support.location:
        modules.append(location.partition(":")[0])
    if location or "torch" in sys.modules:  # planning the sweep has imported a user's learner
        modules.append("torch._dynamo")  # which torch imports when its first optimiser is made
    return modules


class _Worker:
    """The sweep's end of a worker. The process starts when it is first needed, and again whenever it has ended."""

    def __init__(self, variables: Mapping[str, str], errors_file: Path) -> None:
        self._variables = variables
        self._errors_file = errors_file
        self._process: subprocess.Popen[str] | None = None

    def run(self, order: Mapping[str, Any]) -> None:
        """Wait until the trial's process has ended, in whatever way."""
        self._errors_file.write_bytes(b"")
        self._process = self._process or self._start()
        assert self._process.stdout is not None
        with contextlib.suppress(OSError):  # the worker has been killed
            print(json.dumps(order), file=self._process.stdin, flush=True)
        if not self._process.stdout.readline():
            self.close()

    def errors(self) -> str:
        return self._errors_file.read_text(errors="replace")[-_LONGEST_ERROR:]

    def close(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None

    def _start(self) -> "subprocess.Popen[str]":
        command = [sys.executable, "-c", _SERVE]
        with self._errors_file.open("ab") as errors:
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=self._variables, text=True
            )


def _train_in_a_process(worker: _Worker, trial: Trial, request: dict[str, Any], stop_file: Path) -> Outcome:
    """A process that is killed is started again from its checkpoint."""
    with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
        unpack(config_files_of(trial.config), Path(scratch))
        outcome_file = Path(scratch, _OUTCOME_FILE)
        order = {
            "config": os.path.join(scratch, CONFIG_FILE),
            "out": str(trial.run.path),
            "request": request,
            "imports": _imports_of(trial),
            "sweep": os.getpid(),
            "stop_file": str(stop_file),
        }
        for _ in range(1 + RETRIES):
            if stop_file.exists():
                break
            worker.run(order)
            if outcome_file.exists():
                return Outcome(*json.loads(outcome_file.read_text()))
        return Outcome(f"its process was killed each time. {worker.errors()}", [])


def _variables_for(trials: list[Trial]) -> dict[str, str]:
    """Give the environment of a worker, in which it can import the user's modules."""
    roots = import_roots(module for trial in trials for module in users_modules(trial))
    paths = [*sorted(map(str, roots)), os.environ.get("PYTHONPATH", "")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def in_processes(count: int, trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    """Run `count` trials at a time. When this is closed, it waits for those that are running to save and stop."""
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dungeon-sweep-")))
        stop_file = scratch / "stop"
        variables = _variables_for(trials)
        idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for number in range(count):
            worker = _Worker(variables, scratch / f"errors-{number}.txt")
            stack.callback(worker.close)
            idle.put(worker)

        def train(trial: Trial, request: dict[str, Any]) -> Outcome:
            worker = idle.get()
            try:
                return _train_in_a_process(worker, trial, request, stop_file)
            finally:
                idle.put(worker)

        pool = stack.enter_context(ThreadPoolExecutor(count))
        try:
            jobs = {pool.submit(train, trial, request_of(trial)): trial for trial in trials}
            while jobs:  # on Windows, Ctrl-C cannot interrupt a wait, so each one is short
                for job in wait(jobs, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
                    yield jobs.pop(job), job.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            stop_file.touch()
