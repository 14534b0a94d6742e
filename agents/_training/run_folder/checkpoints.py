"""Checkpoint files. Each is written whole or not at all, and the one before it is kept in case it is damaged later."""

import collections
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dungeon_envs._api import Array, InputError, NewerFormat

from ..._common.spelling import as_option
from ..._common.tensor_files import read_tensors, write_tensors
from .learner_state import put_together, take_apart

log = logging.getLogger(__name__)

FORMAT_VERSION = 3
_KEPT = 2
_MOST_BYTES = 16 * 2**30


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*.safetensors"), reverse=True)


class Checkpoint(NamedTuple):
    facts: dict[str, Any]  # plain data, with `steps`
    groups: dict[str, dict[str, Array]]  # the trainer's own arrays
    learner: Any  # from its `state_dict`


def grouped(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """The array called a/b goes to ["a"]["b"]."""
    groups: dict[str, dict[str, Array]] = collections.defaultdict(dict)
    for name, array in arrays.items():
        group, _, rest = name.partition("/")
        groups[group][rest] = array
    return groups


def flattened(groups: Mapping[str, Mapping[str, Array]]) -> dict[str, Array]:
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def _unpacked(facts: dict[str, Any], arrays: dict[str, Array]) -> Checkpoint:
    """From a file of any version."""
    unsaid = {"logged": {}, "resets": 1, "simulator_calls": 0, "game_knowledge": False, "evaluation_due": False}
    facts = unsaid | facts
    groups = grouped(arrays)
    if facts["format_version"] == 1:  # which held the state of move-ppo among the trainer's own
        adam = {part: groups[f"adam.{part}"] for part in ("step", "exp_avg", "exp_avg_sq")}
        return Checkpoint(facts, groups, {"weights": groups["weights"], "adam": adam, "generator": facts["generator"]})
    return Checkpoint(facts, groups, put_together(facts["learner"], groups["learner"]))


def save(folder: Path, checkpoint: Checkpoint) -> None:
    learners_arrays: dict[str, Array] = {}
    facts = {"kind": "checkpoint", "format_version": FORMAT_VERSION, **checkpoint.facts}
    facts["learner"] = take_apart(checkpoint.learner, learners_arrays, "the learner's state_dict()")
    folder.mkdir(exist_ok=True)
    path = folder / f"step-{facts['steps']:015}.safetensors"
    write_tensors(path, facts, flattened({**checkpoint.groups, "learner": learners_arrays}))
    for old in [other for other in _newest_first(folder) if other <= path][_KEPT:]:
        old.unlink()


def exist(folder: Path) -> bool:
    return bool(_newest_first(folder))


def warm_start_advice(run: Path) -> str:
    start_from_it = as_option("set", {"init": str(run)})
    return f"For a warm start from its policy, train into another {as_option('out')} with {start_from_it}"


def restore_newest(folder: Path, restore: Callable[[Checkpoint], object]) -> bool:
    """Give `restore` the newest checkpoint that it accepts. False if there is none to try."""
    faults = []
    for path in _newest_first(folder):
        try:
            stored = read_tensors(path, "checkpoint", FORMAT_VERSION, _MOST_BYTES)
            try:
                restore(_unpacked(*stored))
            except (ValueError, KeyError, TypeError, OverflowError) as error:
                raise InputError(f"{path}: does not fit this run: {error}") from None
        except NewerFormat:
            raise
        except ValueError as error:
            faults.append(str(error))
            continue
        for fault in faults:
            log.warning("%s. Using the checkpoint before it, %s.", fault, path.name)
        return True
    if faults:
        raise InputError(f"no checkpoint can be used: {'; '.join(faults)}. {warm_start_advice(folder.parent)}")
    return False
