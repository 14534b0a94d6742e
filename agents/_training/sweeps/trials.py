"""A sweep's trials: running one, and running many on a Ray cluster or in this process."""

import logging
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

from dungeon_envs._api import InputError, make_folder, quoted, write_atomically

from ..._cluster.jobs import Failure, Job, on_ray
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


class Trial(NamedTuple):
    settings: dict[str, Any]
    config: Config
    run: RunFolder
    objects: UserObjects | None = None  # those that were passed, if another process could not import them all


class Outcome(NamedTuple):
    failure: str | None
    notes: list[str]


def unpack(files: Files, folder: Path) -> None:
    for name, contents in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"a worker sent back the file {quoted(name)}, which is outside its trial")
        if not path.is_file() or path.read_bytes() != contents:
            write_atomically(make_folder(path.parent) / path.name, contents)


def _packed(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def request_of(trial: Trial) -> dict[str, Any]:
    """What a trial must be told beside its config."""
    budget = trial.config.model_dump(include=set(BUDGET), exclude_none=True)
    return {"budget": budget, "on_the_command_line": on_the_command_line()}


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage())


def users_modules(trial: Trial) -> list[str]:
    return [module_of(name) for name in code_in(trial.config)]


def train_trial(config: Path, out: Path, request: dict[str, Any], objects: UserObjects | None = None) -> Outcome:
    log = logging.getLogger("dungeon_agents")
    notes = _Notes()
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
        unpack(config_files, Path(scratch))
        unpack(run_files, Path(scratch, _RUN))
        outcome = train_trial(Path(scratch, CONFIG_FILE), Path(scratch, _RUN), request)
        return outcome, {} if outcome.failure else _packed(Path(scratch, _RUN))


def _job(trial: Trial) -> Job:
    """Ray shows a job only the GPU that it gave it, so a device loses its number."""
    kind = trial.config.device.partition(":")[0]
    files = config_files_of(trial.config.model_copy(update={"device": kind}))
    arguments = (files, _packed(trial.run.path), request_of(trial))
    return Job(arguments, trial.config.threads, gpus=int(kind in ("cuda", "xpu")), wants_a_gpu=kind == "auto")


def _store(files: Files, run: RunFolder) -> None:
    """The result goes first and comes back last, since it is what marks a trial as done."""
    with run.locked():
        (run.path / RESULT_FILE).unlink(missing_ok=True)
        order = sorted(files, key=lambda name: (name == RESULT_FILE, name != RUN_FILE, name))
        unpack({name: files[name] for name in order}, run.path)
        for path in (run.path / CHECKPOINTS).glob("step-*"):
            if f"{CHECKPOINTS}/{path.name}" not in files:
                path.unlink()


def on_cluster(address: str, trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    modules = [module for trial in trials for module in users_modules(trial)]
    for number, result in on_ray(address, _train_on_worker, [_job(trial) for trial in trials], modules):
        outcome, files = (Outcome(result.message, []), {}) if isinstance(result, Failure) else result
        if files:
            _store(files, trials[number].run)
        yield trials[number], outcome


def in_this_process(trials: list[Trial]) -> Generator[tuple[Trial, Outcome], None, None]:
    """One at a time, for classes and functions that exist only here, as those of a notebook do."""
    with each_note_once():
        for trial in trials:
            with tempfile.TemporaryDirectory(prefix="dungeon-trial-") as scratch:
                unpack(config_files_of(trial.config), Path(scratch))
                outcome = train_trial(Path(scratch, CONFIG_FILE), trial.run.path, request_of(trial), trial.objects)
            yield trial, outcome._replace(notes=[])  # they have been shown
