"""What a learner hands over to be stored: its weights, and its state as nested containers of arrays. No pickles."""

import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from dungeon_envs._api import Array, InputError, quoted, without_torch

_STORABLE = {np.dtype(kind) for kind in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES = {kind.__name__: kind for kind in (int, float, list, dict)}  # of a defaultdict


def as_array(value: Any, place: str) -> Array:
    """A copy, on the CPU."""
    try:
        array = np.array(without_torch(value), order="C")
    except (ValueError, TypeError):
        array = np.array(None)
    if array.dtype not in _STORABLE:
        raise InputError(f"{place} is {quoted(value)}, and not an array of numbers. Nothing is pickled, so convert it.")
    return array


def as_weights(weights: Any, who: str) -> dict[str, Array]:
    if not isinstance(weights, Mapping) or not all(isinstance(name, str) for name in weights):
        raise InputError(
            f"weights() of {who} must return a dict from names to arrays or tensors, not {quoted(weights)}"
        )
    return {name: as_array(weight, f"the weight {quoted(name)} of {who}") for name, weight in weights.items()}


def _named_tuple(name: str, fields: list[str]) -> Any:
    """The class of this name with these fields, or None. Only loaded modules are searched, so no code is run."""
    module, _, path = name.partition(":")
    found = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    fits = isinstance(found, type) and issubclass(found, tuple) and list(getattr(found, "_fields", ())) == fields
    return found if fits else None


def take_apart(tree: Any, arrays: dict[str, Array], place: str) -> Any:
    """The tree as JSON, in which each part says its kind. Its arrays go into `arrays`.

    It refuses a part that `put_together` would return as another type.
    """
    kind = type(tree)

    def parts() -> list[Any]:
        return [take_apart(part, arrays, f"{place}[{number}]") for number, part in enumerate(tree)]

    def items() -> list[Any]:
        return [[take_apart(part, arrays, f"{place}[{item[0]!r}]") for part in item] for item in tree.items()]

    def stored_array() -> str:
        name = str(len(arrays))
        arrays[name] = as_array(tree, place)
        return name

    if tree is None or kind in (bool, int, float, str):
        return tree
    if kind in _MAPPINGS.values():
        return {kind.__name__: items()}
    if kind in (list, tuple):
        return {kind.__name__: parts()}
    if kind is deque:
        return {"deque": [parts(), tree.maxlen]}
    if kind is defaultdict and tree.default_factory in _FACTORIES.values():
        return {"defaultdict": [items(), tree.default_factory.__name__]}
    name = f"{kind.__module__}:{kind.__qualname__}"
    fields = list(getattr(kind, "_fields", ()))
    if _named_tuple(name, fields) is kind:
        return {"named tuple": [parts(), name, fields]}
    if hasattr(tree, "detach"):
        return {"bfloat16 tensor" if "bfloat16" in str(tree.dtype) else "tensor": stored_array()}
    if "jax" in sys.modules and isinstance(tree, sys.modules["jax"].Array):
        return {"jax array": stored_array()}
    if kind is np.ndarray or isinstance(tree, np.generic):
        return {"array" if kind is np.ndarray else "scalar": stored_array()}
    raise InputError(
        f"{place} is {quoted(tree)}, and a resumed run would not get a {kind.__name__} back. Nothing is pickled, so "
        "convert it to arrays, plain values, dicts, lists, or named tuples that are defined at the top of a module."
    )


def put_together(stored: Any, arrays: Mapping[str, Array]) -> Any:
    """Tensors come back on the CPU."""

    def parts(listed: list[Any]) -> list[Any]:
        return [put_together(part, arrays) for part in listed]

    def items(listed: list[Any]) -> dict[Any, Any]:
        return {put_together(key, arrays): put_together(value, arrays) for key, value in listed}

    if not isinstance(stored, dict):
        return stored
    ((kind, contents),) = stored.items()
    match kind, contents:
        case "list", listed:
            return parts(listed)
        case "tuple", listed:
            return tuple(parts(listed))
        case "deque", [listed, longest]:
            return deque(parts(listed), longest)
        case "defaultdict", [listed, factory]:
            return defaultdict(_FACTORIES[factory], items(listed))
        case "named tuple", [listed, name, fields]:
            if (found := _named_tuple(name, fields)) is None:
                raise InputError(
                    f"it holds a {quoted(name)} with the fields {quoted(fields)}, and no such class is loaded"
                )
            return tuple.__new__(found, parts(listed))
        case "tensor" | "bfloat16 tensor", name:
            tensor = import_module("torch").from_numpy(arrays[name])
            return tensor if kind == "tensor" else tensor.bfloat16()
        case "jax array", name:
            return import_module("jax.numpy").asarray(arrays[name])
        case "array" | "scalar", name:
            return arrays[name] if kind == "array" else arrays[name][()]
    return _MAPPINGS[kind](items(contents))
