"""What a learner hands over to be stored: its weights, and its state as nested containers of arrays. No pickles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dungeon_envs._api import Array, shown

_STORABLE = {np.dtype(kind) for kind in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]}


def as_array(value: Any, place: str) -> Array:
    """A copy, on the CPU."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    try:
        array = np.array(value, order="C")
    except ValueError:
        array = np.array(None)
    if array.dtype not in _STORABLE:
        raise ValueError(f"{place} is {shown(value)}, and not an array of numbers. Nothing is pickled, so convert it.")
    return array


def as_weights(weights: Any, who: str) -> dict[str, Array]:
    if not isinstance(weights, Mapping) or not all(isinstance(name, str) for name in weights):
        raise ValueError(f"weights() of {who} must return a dict from names to arrays or tensors, not {shown(weights)}")
    return {name: as_array(weight, f"the weight {shown(name)} of {who}") for name, weight in weights.items()}


def take_apart(tree: Any, arrays: dict[str, Array], place: str) -> Any:
    """The tree as JSON, in which each container says its kind. Its arrays go into `arrays`."""
    if tree is None or type(tree) in (bool, int, float, str):
        return tree
    if isinstance(tree, Mapping):
        return {"dict": [[take_apart(part, arrays, f"{place}[{item[0]!r}]") for part in item] for item in tree.items()]}
    if isinstance(tree, list | tuple):
        parts = [take_apart(part, arrays, f"{place}[{number}]") for number, part in enumerate(tree)]
        return {"list" if isinstance(tree, list) else "tuple": parts}
    name = str(len(arrays))
    arrays[name] = as_array(tree, place)
    return {"tensor" if hasattr(tree, "detach") else "scalar" if isinstance(tree, np.generic) else "array": name}


def put_together(stored: Any, arrays: Mapping[str, Array]) -> Any:
    """Arrays come back as arrays, and tensors as tensors on the CPU."""
    if not isinstance(stored, dict):
        return stored
    ((kind, contents),) = stored.items()
    if kind == "dict":
        return {put_together(key, arrays): put_together(value, arrays) for key, value in contents}
    if kind in ("list", "tuple"):
        parts = [put_together(part, arrays) for part in contents]
        return parts if kind == "list" else tuple(parts)
    if kind == "tensor":
        import torch

        return torch.from_numpy(arrays[contents])
    return arrays[contents][()] if kind == "scalar" else arrays[contents]
