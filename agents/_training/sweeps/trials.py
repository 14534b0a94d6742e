"""Running a sweep's trials, each in a process of its own on this machine or on a Ray cluster, or else in this one."""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from dungeon_envs._api import InputError, make_folder, shown, write_atomically

from ..._cluster.jobs import RETRIES, Failure, Job, on_ray
from ..._cluster.user_code import import_roots
from ..._common.errors import explain
from ..._common.notes import each_note_once
from ..._common.spelling import for_the_command_line, on_the_command_line
from ..._common.user_code import UserObjects, module_of
from ..config.allow_code import code_in
from ..config.settings import BUDGET, Config
from ..config.source import CONFIG_FILE, RUN_FILE
from ..config.writing import config_files_of
from ..run_folder.folder import CHECKPOINTS, RESULT_FILE, RunFolder
from ..train import train_with

Files = dict[str, bytes]
_RUN = "run"  # a trial's folder within a worker's scratch folder
_SECONDS_BETWEEN_LOOKS = 0.1


class Trial(NamedTuple):
    settings: dict[str, Any]
    config: Config
    run: RunFolder
    objects: UserObjects | None = None  # those that were passed, if another process could not import them all


class Outcome(NamedTuple):
    failure: str | None
    notes: list[str]


def _unpack(files: Files, folder: Path) -> None:
    for name, contents in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"a worker sent back the file {shown(name)}, which is outside its trial")
        if not path.is_file() or path.read_bytes() != contents:
            write_atomically(make_folder(path.parent) / path.name, contents)


def _packed(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _request(trial: Trial) -> dict[str, Any]:
    """What a trial must be told beside its config."""
    budget = trial.config.model_dump(include=set(BUDGET), exclude_none=True)
    return {"budget": budget, "on_the_command_line": on_the_command_line()}


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage())


def _users_modules(trial: Trial) -> list[str]:
    return [module_of(name) for name in code_in(trial.config)]


def _train(config: Path, out: Path, request: dict[str, Any], objects: UserObjects | None = None) -> Outcome:
    log, notes = logging.getLogger("dungeon_agents"), _Notes()
    log.addHandler(notes)
    try:
        RunFolder(out).clear_if_stranded()
        with for_the_command_line(request["on_the_command_line"]):
            train_with(
                objects or UserObjects(), config, out, request["budget"], resume=True, allow_code=True, quiet=True
            )
    except Exception as error:
        return Outcome(explain(error)[0], notes.texts)
    finally:
        log.removeHandler(notes)
    return Outcome(None, notes.texts)


def _train_on_worker(config_files: Files, run_files: Files, request: dict[str, Any]) -> tuple[Outcome, Files]:
    with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
        _unpack(config_files, Path(scratch))
        _unpack(run_files, Path(scratch, _RUN))
        outcome = _train(Path(scratch, CONFIG_FILE), Path(scratch, _RUN), request)
        return outcome, {} if outcome.failure else _packed(Path(scratch, _RUN))


def _job(trial: Trial) -> Job:
    """Ray shows a job only the GPU that it gave it, so a device loses its number."""
    kind = trial.config.device.partition(":")[0]
    files = config_files_of(trial.config.model_copy(update={"device": kind}))
    arguments = (files, _packed(trial.run.path), _request(trial))
    return Job(arguments, trial.config.threads, gpus=int(kind in ("cuda", "xpu")), wants_a_gpu=kind == "auto")


def _store(files: Files, run: RunFolder) -> None:
    """The result goes first and comes back last, since it is what marks a trial as done."""
    with run.locked():
        (run.path / RESULT_FILE).unlink(missing_ok=True)
        order = sorted(files, key=lambda name: (name == RESULT_FILE, name != RUN_FILE, name))
        _unpack({name: files[name] for name in order}, run.path)
        for path in (run.path / CHECKPOINTS).glob("step-*"):
            if f"{CHECKPOINTS}/{path.name}" not in files:
                path.unlink()


def on_cluster(address: str, trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    modules = [module for trial in trials for module in _users_modules(trial)]
    for number, result in on_ray(address, _train_on_worker, [_job(trial) for trial in trials], modules):
        outcome, files = (Outcome(result.message, []), {}) if isinstance(result, Failure) else result
        if files:
            _store(files, trials[number].run)
        yield trials[number], outcome


def _stop_with_the_sweep(sweep: int, stop_file: Path) -> None:
    """A sweep that is killed can send no signal, and on Windows one would kill the trial before it had saved."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(sweep)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE and not stop_file.exists():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    signal.raise_signal(signal.SIGTERM)


def _child(config: str, out: str, request: str, sweep: str, stop_file: str) -> None:
    """A local trial. It leaves its outcome beside its config, so a process that leaves none was killed."""
    threading.Thread(target=_stop_with_the_sweep, args=(int(sweep), Path(stop_file)), daemon=True).start()
    try:
        outcome = _train(Path(config), Path(out), json.loads(request))
    except KeyboardInterrupt:  # Ctrl-C reaches every process of the terminal, and may reach this one first
        outcome = Outcome("it was stopped with Ctrl-C.", [])
    Path(config).with_suffix(".json").write_text(json.dumps(outcome))


def _train_in_a_process(trial: Trial, request: dict[str, Any], stop_file: Path) -> Outcome:
    """A process that is killed is started again from its checkpoint."""
    with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
        _unpack(config_files_of(trial.config), Path(scratch))
        config, errors = Path(scratch, CONFIG_FILE), Path(scratch, "errors.txt")
        code = f"import sys, {__name__} as here; here._child(*sys.argv[1:])"
        arguments = [config, trial.run.path, json.dumps(request), os.getpid(), stop_file]
        paths = [*map(str, import_roots(_users_modules(trial))), os.environ.get("PYTHONPATH", "")]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        for _ in range(1 + RETRIES):
            with errors.open("wb") as file:
                if stop_file.exists():
                    break
                command = [sys.executable, "-c", code, *map(str, arguments)]
                subprocess.run(command, stdout=subprocess.DEVNULL, stderr=file, env=variables)
            if config.with_suffix(".json").exists():
                return Outcome(*json.loads(config.with_suffix(".json").read_text()))
        return Outcome(f"its process was killed each time. {errors.read_text(errors='replace')[-2000:]}", [])


def in_processes(workers: int, trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    """When it is closed, the trials that are running save and stop, and it waits for them."""
    with tempfile.TemporaryDirectory(prefix="dungeon-sweep-") as scratch, ThreadPoolExecutor(workers) as pool:
        stop_file = Path(scratch, "stop")
        try:
            jobs = {pool.submit(_train_in_a_process, trial, _request(trial), stop_file): trial for trial in trials}
            while jobs:  # on Windows, Ctrl-C cannot interrupt a wait, so each one is short
                for job in wait(jobs, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
                    yield jobs.pop(job), job.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            stop_file.touch()


def in_this_process(trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    """One at a time, for classes and functions that exist only here, as those of a notebook do."""
    with each_note_once():
        for trial in trials:
            with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
                _unpack(config_files_of(trial.config), Path(scratch))
                outcome = _train(Path(scratch, CONFIG_FILE), trial.run.path, _request(trial), trial.objects)
            yield trial, outcome._replace(notes=[])  # they have been shown
