"""Checkpoint files. Each is written whole or not at all, and the one before it is kept in case it is damaged later."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import Array, NewerFormat

from .._network.tensor_files import read_tensors, write_tensors

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_KEPT = 2
_MOST_BYTES = 16 * 2**30


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.safetensors"), reverse=True)


def save(folder: Path, steps: int, state: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    folder.mkdir(exist_ok=True)
    path = folder / f"step-{steps:015}.safetensors"
    write_tensors(path, {"kind": "checkpoint", "format_version": FORMAT_VERSION, **state}, arrays)
    for old in [other for other in _newest_first(folder) if other <= path][_KEPT:]:
        old.unlink()


def exist(folder: Path) -> bool:
    return bool(_newest_first(folder))


def warm_start_advice(run: Path) -> str:
    return f'For a warm start from its policy, use dungeon_agents.to_sb3("{run}"). To start afresh, use another --out.'


def restore_newest(folder: Path, restore: Callable[[dict[str, Any], dict[str, Array]], None]) -> bool:
    """Give `restore` the newest checkpoint that it accepts. False if there is none to try."""
    faults = []
    for path in _newest_first(folder):
        try:
            stored = read_tensors(path, "checkpoint", FORMAT_VERSION, _MOST_BYTES)
            try:
                restore(*stored)
            except (ValueError, KeyError, TypeError, OverflowError) as error:
                raise ValueError(f"{path}: does not fit this run: {error}") from None
        except NewerFormat:
            raise
        except ValueError as error:
            faults.append(str(error))
            continue
        for fault in faults:
            log.warning("%s. Using the checkpoint before it, %s.", fault, path.name)
        return True
    if faults:
        raise ValueError(f"no checkpoint can be used: {'; '.join(faults)}. {warm_start_advice(folder.parent)}")
    return False
