"""The run folder: its files, its lock, and its own copies of the files that its config names."""

import contextlib
import csv
import errno
import hashlib
import io
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from dungeon_envs._games.mysterious_dungeons.tile_sets import parse_tile_set
from dungeon_envs._input.files import (
    PathLike,
    check_version,
    make_folder,
    parse_json,
    read_bytes,
    read_text,
    user_path,
    write_atomically,
)

from .._evaluation.reports import stand_in, write_json
from .._network.policy_file import MAX_FILE_BYTES, read_policy
from .._notes import note
from .._players.foreign import MAX_SB3_BYTES, SB3_PREFIX
from .._players.loading import POLICY_FILE, policy_path, with_path
from . import checkpoints
from .config import BUDGET, CONFIG_FILE, MACHINE, Config, resolve

FORMAT_VERSION = 1
RUN_FILE, RESULT_FILE, METRICS_FILE, CURVE_FILE = "run.json", "result.json", "metrics.csv", "curve.png"
BEST_FILE, TILE_SET_FILE, CHECKPOINTS, TENSORBOARD = "best.safetensors", "tile-set.toml", "checkpoints", "tensorboard"
_OURS = (
    CONFIG_FILE,
    RESULT_FILE,
    METRICS_FILE,
    CURVE_FILE,
    POLICY_FILE,
    BEST_FILE,
    TILE_SET_FILE,
    CHECKPOINTS,
    TENSORBOARD,
)
LOCK_FILE = ".lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)
_MOST_TEXT = 16 * 2**20


def default_folder(name: str, resume: bool) -> Path:
    """runs/NAME, then runs/NAME-2 and so on: the first that is free or, to resume, the last that is not."""
    folders = (Path("runs", name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    previous = None
    while (folder := next(folders)).exists():
        previous = folder
    return previous if resume and previous else folder


def read_json(path: Path) -> dict[str, Any]:
    data = parse_json(read_text(path, _MOST_TEXT), path)
    check_version(data, FORMAT_VERSION, path)
    return data


def portable(config: Config) -> tuple[dict[str, Any], dict[str, bytes]]:
    """A config that names only files beside it, and those files. A policy's copy is named after its contents."""
    data, files = config.model_dump(mode="json", exclude_none=True), {}

    def copied(contents: bytes, suffix: str) -> str:
        name = f"opponent-{hashlib.sha256(contents).hexdigest()[:12]}{suffix}"
        files[name] = contents
        return name

    def with_copies(player: str) -> str:
        if player.startswith(SB3_PREFIX):
            suffixes = iter((".zip", ".pkl"))
            return with_path(player, lambda path: copied(read_bytes(path, MAX_SB3_BYTES), next(suffixes)))
        return with_path(player, lambda path: copied(read_bytes(policy_path(path), MAX_FILE_BYTES), ".safetensors"))

    data["opponents"] = [with_copies(name) for name in config.opponents]
    data["evaluation"]["against"] = with_copies(config.evaluation.against)
    if isinstance(config.rules.get("tile_set"), dict):
        files[TILE_SET_FILE] = parse_tile_set(config.rules["tile_set"]).as_toml().encode()
        data["rules"]["tile_set"] = TILE_SET_FILE
    return data, files


def config_files(config: Config) -> dict[str, bytes]:
    data, files = portable(config)
    return files | {CONFIG_FILE: tomli_w.dumps(data).encode()}


def write_config(folder: Path, config: Config) -> None:
    for name, contents in config_files(config).items():
        write_atomically(folder / name, contents)


def differences(stored: Config, wanted: Config) -> list[str]:
    """How two configs differ, apart from their budgets, their machines and the places of their files."""

    def settings(config: Config) -> dict[str, Any]:
        data = portable(config)[0]
        return config.settings() | {"opponents": data["opponents"], "evaluation.against": data["evaluation"]["against"]}

    old, new = settings(stored), settings(wanted)
    return [
        f"{key} differs"
        if dict in (type(old.get(key)), type(value))
        else f"{key} was {old.get(key)} and is now {value}"
        for key, value in new.items()
        if key not in BUDGET + MACHINE and old.get(key) != value
    ]


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)

    @classmethod
    def existing(cls, path: PathLike) -> "RunFolder":
        run = cls(path)
        if not run.holds_a_run():
            raise ValueError(f"{path}: is not a run folder: it has no {RUN_FILE}")
        run.facts()
        return run

    def holds_a_run(self) -> bool:
        return os.path.isfile(self.path / RUN_FILE)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies."""
        lock = FileLock(make_folder(self.path) / LOCK_FILE, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise ValueError(f"{self.path}: another process is already training in this folder") from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                raise
            note(f"{self.path} is on a file system without locks, so take care that only one process trains in it.")
        try:
            yield
        finally:
            lock.release()

    def check_free(self) -> None:
        if self.holds_a_run():
            raise ValueError(f"{self.path}: already holds a run. Add --resume to continue it, or choose another --out.")
        for name in _OURS:
            if (self.path / name).exists():
                raise ValueError(
                    f"{self.path}: already has a {name}, which a run would overwrite. Choose another --out."
                )

    def config(self) -> Config:
        return resolve(self.path / CONFIG_FILE, {})

    def facts(self) -> dict[str, Any]:
        return read_json(self.path / RUN_FILE)

    def write_facts(self, facts: Mapping[str, Any]) -> None:
        write_json(self.path / RUN_FILE, {"format_version": FORMAT_VERSION, **facts})

    def result(self) -> dict[str, Any] | None:
        return read_json(self.path / RESULT_FILE) if (self.path / RESULT_FILE).exists() else None

    def has_trained(self) -> bool:
        """Whether starting again from step 0 would overwrite something. A policy is written after its checkpoint."""
        policy = self.path / POLICY_FILE
        return self.result() is not None or (policy.exists() and read_policy(policy)[0].training.get("steps") != 0)

    def metrics(self) -> list[dict[str, float]]:
        """Also after a spreadsheet has saved them, with its own separator and decimal commas."""
        path = self.path / METRICS_FILE
        path = stand_in(path) if stand_in(path).exists() else path
        text = read_text(path, _MOST_TEXT).strip()
        separator = max(",;\t", key=text.partition("\n")[0].count)
        try:
            rows = csv.DictReader(
                io.StringIO(text if separator == "," else text.replace(",", ".")), delimiter=separator
            )
            keys = ("steps", "mean", "low", "high")
            return [{key: float(row[key] or "nan") for key in keys} for row in rows if any(row.values())]
        except (KeyError, ValueError, csv.Error) as error:
            raise ValueError(f"{path}: is not a table of metrics: {error}") from None


def _budget(config: Config) -> dict[str, Any]:
    return {key: getattr(config, key) for key in BUDGET}


def continued(run: RunFolder, config: Config, budget_is_new: bool) -> tuple[Config, bool]:
    """The stored run's config with the budget that is wanted, and whether the run has spent that already."""
    stored, result = run.config(), run.result()
    if changed := differences(stored, config):
        raise ValueError(
            f"{run.path}: cannot resume with other settings: {'; '.join(changed)}. "
            f"Only {', '.join(BUDGET + MACHINE)} may change. Put the others back, or choose another --out."
        )
    changes = config.model_dump(include={*MACHINE, *(BUDGET if budget_is_new else ())})
    config = stored.model_copy(update=changes)
    spent = result is not None and (
        _budget(config) == _budget(stored)
        or any(result.get(key, 0) >= (getattr(config, key) or float("inf")) for key in BUDGET)
    )
    if not spent and not checkpoints.exist(run.path / CHECKPOINTS) and run.has_trained():
        raise ValueError(
            f"{run.path}: has no checkpoint to resume from, and starting again would overwrite its policy and curve. "
            + checkpoints.warm_start_advice(run.path)
        )
    return config, spent
