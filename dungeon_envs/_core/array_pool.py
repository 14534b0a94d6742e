"""Reuse arrays that nobody holds any more."""

import sys
from typing import Any

import numpy as np

from .._jit.compiling import Array


class ArrayPool:
    """Hands out arrays that are as good as fresh, without the page faults of a large new one.

    An array is handed out again only when no view, tensor or variable refers to it.
    """

    def __init__(self, shape: tuple[int, ...], dtype: Any, always_reuse: bool) -> None:
        self._shape = shape
        self._dtype = dtype
        self._always_reuse = always_reuse
        self._arrays: list[Array] = []

    def take(self) -> Array:
        for index in range(len(self._arrays)):
            if self._always_reuse or _holders(self._arrays, index) == _NOBODY:
                array = self._arrays[index]
                if array.shape == self._shape and array.dtype == self._dtype and array.flags.writeable:
                    return array
        self._arrays = [*self._arrays[-2:], np.empty(self._shape, self._dtype)]
        return self._arrays[-1]

    def sample(self) -> Array:
        """An empty array of the same type."""
        return np.empty((0,) * len(self._shape), self._dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrayPool, (self._shape, self._dtype, self._always_reuse)


def _holders(arrays: list[Array], index: int) -> int:
    return sys.getrefcount(arrays[index])


_NOBODY = _holders([np.empty(0)], 0)
