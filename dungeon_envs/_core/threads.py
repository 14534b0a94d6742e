"""Sharing work between threads. Kernels release the GIL, so they run side by side."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

MAX_THREADS = 256
Part = TypeVar("Part")
Result = TypeVar("Result")


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="dungeon-envs")


def shares_of(rows: int, count: int) -> list[slice]:
    """At most `count` even parts of some rows. None is empty."""
    if count == 1 and rows:
        return [slice(0, rows)]
    edges = sorted({rows * part // count for part in range(count + 1)})
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """The calling thread takes the first part. Even after an error, no part is still running when this returns."""
    if len(parts) == 1:
        return [work(parts[0])]
    jobs = [_pool(os.getpid()).submit(work, part) for part in parts[1:]]
    try:
        first = [work(part) for part in parts[:1]]
    finally:
        wait(jobs)
    return first + [job.result() for job in jobs]
