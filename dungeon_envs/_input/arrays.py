"""Observations and actions as callers give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import quoted
from .errors import InputError, InputTypeError

_PLAIN_INTEGERS = frozenset({int, np.int64})


def observed_array(observation: object) -> NDArray[Any]:
    return np.asarray(observation["observation"] if isinstance(observation, Mapping) else observation)


def without_torch(values: Any) -> Any:
    """A tensor as an array, whatever its device, precision and gradient. Anything else stays as it is."""
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()


def whole_numbers(values: object, what: str) -> NDArray[Any]:
    """Integers from Python, NumPy or torch as an array; floats and bools are refused, never rounded."""
    try:
        array = np.asarray(without_torch(values))
    except (ValueError, TypeError):
        raise InputError(f"{what} must be whole numbers in a regular shape, not {quoted(values)}") from None
    if array.dtype.kind == "O" and all(type(value) is int for value in array.flat):
        raise InputError(f"{what} {quoted(values)} is out of range")
    if array.dtype.kind not in "iu" and array.size:
        raise InputTypeError(f"{what} must be of an integer type, not {quoted(values)} ({array.dtype})")
    return array


def read_action(action: object, count: int) -> int:
    """One action of the action space."""
    if type(action) not in _PLAIN_INTEGERS:
        array = whole_numbers(action, "an action")
        if array.ndim:
            raise InputError(f"an action is one number, not an array shaped {array.shape}")
        action = int(array)
    number: int = action  # type: ignore[assignment]
    if not 0 <= number < count:
        raise InputError(f"action {quoted(action)} is outside the action space, which runs from 0 to {count - 1}")
    return int(number)
