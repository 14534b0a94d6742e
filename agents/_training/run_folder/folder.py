"""The run folder: its files and its lock."""

import contextlib
import csv
import errno
import io
import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from dungeon_envs._api import InputError, PathLike, check_version, make_folder, parse_json, read_text, user_path

from ..._common.notes import note
from ..._common.reports import stand_in, write_json
from ..._common.spelling import as_option
from ..._players.policy_files import POLICY_FILE, read_policy
from ..config.reading import resolve
from ..config.settings import Config
from ..config.source import CONFIG_FILE, RUN_FILE
from . import checkpoints

FORMAT_VERSION = 1
RESULT_FILE = "result.json"
METRICS_FILE = "metrics.csv"
CURVE_FILE = "curve.png"
BEST_FILE = "best.safetensors"
CHECKPOINTS = "checkpoints"
TENSORBOARD = "tensorboard"
_OURS = (CONFIG_FILE, RESULT_FILE, METRICS_FILE, CURVE_FILE, POLICY_FILE, BEST_FILE, CHECKPOINTS, TENSORBOARD)
LOCK_FILE = ".lock"
CALL_COLUMNS = ("simulator_calls", "calls_a_decision")  # of the metrics, from when a learner first uses the simulator
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)
_SECONDS_TO_BREAK_A_MARKER = 0.5  # one that a dead process has left goes at the first try, and is taken at the next
_MOST_TEXT = 16 * 2**20


def cost_column(kind: str) -> str:
    """The column of the metrics for a kind of mistake."""
    return "cost_of_" + kind.replace(" ", "_")


def read_json(path: Path) -> dict[str, Any]:
    data = parse_json(read_text(path, _MOST_TEXT), path)
    check_version(data, FORMAT_VERSION, path)
    return data


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)

    @classmethod
    def existing(cls, path: PathLike) -> "RunFolder":
        run = cls(path)
        if not run.holds_a_run():
            raise InputError(f"{path}: is not a run folder: it has no {RUN_FILE}")
        run.facts()
        return run

    def holds_a_run(self) -> bool:
        return os.path.isfile(self.path / RUN_FILE)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out of the folder. A process that dies lets go of the lock."""
        make_folder(self.path)
        try:
            lock = self._acquire_lock()
        except Timeout:
            raise InputError(f"{self.path}: another process is already training in this folder") from None
        try:
            yield
        finally:
            lock.release()

    def _acquire_lock(self) -> BaseFileLock:
        lock: BaseFileLock = FileLock(self.path / LOCK_FILE, timeout=0, fallback_to_soft=False)
        try:
            lock.acquire()
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                raise
            # A marker file can be told to be stale only on the machine that made it. So each machine has its own.
            note(f"{self.path} is on a file system without locks, so take care that only one machine trains in it.")
            lock = SoftFileLock(self.path / f"{LOCK_FILE}-{socket.gethostname()}", timeout=_SECONDS_TO_BREAK_A_MARKER)
            lock.acquire()
        return lock

    def check_free(self, config: Config) -> None:
        game, rules = config.game_and_rules()
        if self.holds_a_run():
            raise InputError(
                f"{self.path}: already holds a run. Add {as_option('resume', True)} to continue it, or choose "
                f"another {as_option('out')}."
            )
        for name in (*_OURS, *(name for name, _ in game.rule_files(rules).values())):
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path}: already has a {name}, which a run would overwrite. "
                    f"Choose another {as_option('out')}."
                )

    def config(self) -> Config:
        return resolve(self.path / CONFIG_FILE, {})

    def facts(self) -> dict[str, Any]:
        """With what an older file leaves unsaid."""
        facts: dict[str, Any] = {"resumable": True, "fingerprints": {}, "answers": {}, "defaults": None, "source": None}
        facts |= read_json(self.path / RUN_FILE)
        if "baselines" in facts:
            facts.setdefault("exact", "best possible" in facts["baselines"])  # a line that only exact curves have
        return facts

    def write_facts(self, facts: Mapping[str, Any]) -> None:
        write_json(self.path / RUN_FILE, {"format_version": FORMAT_VERSION, **facts})

    def result(self) -> dict[str, Any] | None:
        return read_json(self.path / RESULT_FILE) if (self.path / RESULT_FILE).exists() else None

    def has_trained(self) -> bool:
        """Whether starting again from step 0 would overwrite something. A policy is written after its checkpoint."""
        policy = self.path / POLICY_FILE
        return self.result() is not None or (policy.exists() and read_policy(policy)[0].training.get("steps") != 0)

    def is_blank(self) -> bool:
        """Whether it holds a run that ended before its first update, so that a new one may take its place."""
        if not self.holds_a_run() or checkpoints.exist(self.path / CHECKPOINTS) or self.has_trained():
            return False
        return not (self.path / METRICS_FILE).exists() or not any(row["steps"] for row in self.metrics())

    def clear_if_stranded(self) -> None:
        """For a sweep: an unfinished trial whose learner cannot resume has to start again."""
        if self.holds_a_run() and not self.facts()["resumable"] and self.result() is None:
            with self.locked():
                for name in (POLICY_FILE, BEST_FILE):
                    (self.path / name).unlink(missing_ok=True)

    def metrics(self, *more_keys: str, optional: Sequence[str] = ()) -> list[dict[str, float]]:
        """Also after a spreadsheet has saved them, with its own separator and decimal commas. A gap is NaN."""
        path = self.path / METRICS_FILE
        if stand_in(path).exists():
            path = stand_in(path)
        text = read_text(path, _MOST_TEXT).strip()
        try:
            separator = csv.Sniffer().sniff(text.partition("\n")[0], ",;\t").delimiter
            with_points = text if separator == "," else text.replace(",", ".")
            rows = csv.DictReader(io.StringIO(with_points), delimiter=separator)
            keys = ("steps", "seconds", "mean", "low", "high", *more_keys)
            return [
                {key: float(row[key] or "nan") for key in keys}
                | {key: float(row.get(key) or "nan") for key in optional}
                | {key: float(row.get(key) or 0) for key in CALL_COLUMNS}
                for row in rows
                if any(row.values())
            ]
        except (KeyError, ValueError, csv.Error) as error:
            raise InputError(f"{path}: is not a table of metrics: {error}") from None
