"""A digest of all that goes into a kernel's machine code: its own code, its constants, and the kernels that it calls.

It follows the objects that the code refers to, so it does not matter where they live or how they were imported.
"""

import enum
import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, EllipsisType, FunctionType, ModuleType
from typing import Any

import numpy as np

# For each function of the games' contract, each game's kernel under the `repr` of its params' type.
IMPLEMENTATIONS: dict[Callable[..., Any], dict[str, Callable[..., Any]]] = {}

_LIBRARIES = ("numpy", "numba", "llvmlite", "math")  # whose versions name the cache's folder
_TOLD_BY_REPR = (bool, int, float, complex, str, bytes, type(None), EllipsisType, range, slice, np.generic, np.dtype)


def fingerprint(entry: Callable[..., Any], signature: str) -> str:
    """Digest an entry. Only the games whose params are in `signature` count, so a new game changes no other's."""
    digest = hashlib.sha256()
    seen = set()
    waiting: list[Any] = [entry]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, _TOLD_BY_REPR):
            digest.update(repr(thing).encode() + b",")
        elif isinstance(thing, np.ndarray):
            digest.update(f"{thing.dtype}{thing.shape}".encode() + thing.tobytes())
        elif isinstance(thing, tuple):
            waiting += [*thing, len(thing)]
        elif isinstance(thing, frozenset):  # as in `x in {1, 2}`. Its order differs from one process to the next.
            waiting += [*sorted(thing, key=repr), len(thing)]
        elif callable(thing) and thing not in seen:
            seen.add(thing)
            waiting += _parts(thing, signature)
    return digest.hexdigest()


def _parts(thing: Any, signature: str) -> list[Any]:
    if thing in IMPLEMENTATIONS:
        return [function for params_type, function in IMPLEMENTATIONS[thing].items() if params_type in signature]
    if hasattr(thing, "py_func"):  # a kernel
        return [thing.py_func, str(sorted(thing.targetoptions.items()))]
    if hasattr(thing, "_defn"):  # an intrinsic
        return [thing._defn]
    if isinstance(thing, FunctionType):
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        named_tuples = [kind for kind in thing.__annotations__.values() if isinstance(kind, type)]
        return [*_code_parts(thing.__code__, thing.__globals__), thing.__defaults__, *enclosed, *named_tuples]
    if isinstance(thing, enum.EnumType):
        return [repr(thing.__members__)]
    return [getattr(thing, "__name__", None), getattr(thing, "_fields", None)]


def _code_parts(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, scope)
        else:
            yield constant
    for name in code.co_names:
        found = scope.get(name)
        if not isinstance(found, ModuleType):
            yield found
        elif found.__name__.partition(".")[0] not in _LIBRARIES:
            yield from (vars(found).get(attribute) for attribute in code.co_names)
