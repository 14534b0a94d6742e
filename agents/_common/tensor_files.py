"""Safetensors files with a JSON description: policies and checkpoints. Reading one runs no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from dungeon_envs._api import Array, InputError, PathLike, check_version, parse_json, read_bytes, write_atomically

_KEY = "dungeon-envs"
_LENGTH_BYTES = 8
MAX_DESCRIPTION_BYTES = 100_000_000  # safetensors' own limit on what it writes; a checkpoint's holds its metrics


def _checksum(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(arrays[name].ravel().view(np.uint8).data)
    return digest.hexdigest()


def write_tensors(path: Path, description: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    description = json.loads(json.dumps(description))
    text = json.dumps({**description, "sha256": _checksum(description, arrays)})
    write_atomically(path, safetensors.numpy.save(arrays, metadata={_KEY: text}))


def read_tensors(path: PathLike, kind: str, newest: int, most: int) -> tuple[dict[str, Any], dict[str, Array]]:
    data = read_bytes(path, most)
    length = int.from_bytes(data[:_LENGTH_BYTES], "little")
    if length > min(len(data) - _LENGTH_BYTES, MAX_DESCRIPTION_BYTES):
        raise InputError(f"{path}: is cut off, or is not a {kind} file")
    metadata = parse_json(data[_LENGTH_BYTES : _LENGTH_BYTES + length], path).get("__metadata__")
    if not isinstance(metadata, dict) or not isinstance(metadata.get(_KEY), str):
        raise InputError(f"{path}: is not a {kind} file of dungeon-envs: it has no description")
    description = parse_json(metadata[_KEY], path)
    if description.get("kind") != kind:
        raise InputError(f"{path}: is not a {kind} file")
    check_version(description, newest, path)
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path}: is cut off or damaged: {error}") from None
    if description.pop("sha256", None) != _checksum(description, arrays):
        raise InputError(f"{path}: is damaged: its checksum does not match")
    return description, {name: np.array(array) for name, array in arrays.items()}
