"""Refuse work that cannot fit in memory, and reuse arrays that nobody holds any more."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .compiling import Array

_ALWAYS_FITS = 64 * 2**20


def free_bytes() -> int:
    """What this process can still allocate, under its own limit and its container's too."""
    import psutil

    limits = [psutil.virtual_memory().available]
    process = psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap - process.memory_info().vms)
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()) - process.memory_info().rss)
    return int(max(min(limits), 0))


def require_memory(needed: float, what: str, mend: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := free_bytes()):
        raise ValueError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {mend}"
        )


class Shelf:
    """Hands out arrays that are as good as fresh, without the page faults of a large new one.

    An array is handed out again only when no view, tensor or variable refers to it.
    """

    def __init__(self, shape: tuple[int, ...], dtype: Any, always_reuse: bool) -> None:
        self._shape, self._dtype, self._always_reuse = shape, dtype, always_reuse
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
        return Shelf, (self._shape, self._dtype, self._always_reuse)


def _holders(arrays: list[Array], index: int) -> int:
    return sys.getrefcount(arrays[index])


_NOBODY = _holders([np.empty(0)], 0)
