"""Measurements that need a process of their own: start-up and memory."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

FIRST_STEP = "import gymnasium, dungeon_envs; env = gymnasium.make({!r}); env.reset(seed=0); env.step(0)"


def variables_for(python: str) -> dict[str, str]:
    """Give a Python's environment. Another than this one lacks our PYTHONPATH, which could make it run this version."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH" or python == sys.executable}


@contextlib.contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Threads and processes that start inside inherit it."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    if allowed:
        os.sched_setaffinity(0, sorted(allowed)[-cores:])
    try:
        yield
    finally:
        if allowed:
            os.sched_setaffinity(0, allowed)


def seconds_to_run(code: str, cold: bool = False) -> float:
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        variables = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        subprocess.run([sys.executable, "-c", code], env=variables, check=True, capture_output=True)
        return time.perf_counter() - began


def elsewhere(function: Any, *arguments: Any) -> Any:
    """Call a function in a new process."""
    code = f"import json, {function.__module__} as here; print(json.dumps(here.{function.__name__}(*{arguments!r})))"
    return json.loads(subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE).stdout)


def memory_in_use(env_id: str, games: int, steps: int) -> list[float]:
    """The megabytes that a batch adds after a few steps, and after all of them."""
    import gymnasium
    import psutil

    import dungeon_envs  # noqa: F401

    gymnasium.make(env_id, players=1).reset()
    before = psutil.Process().memory_info().rss
    marks = []
    env = gymnasium.make_vec(env_id, games, players=1)
    held: tuple[Any, ...] = env.reset(seed=0)
    for count in (3, steps):
        for _ in range(count):
            held = env.step(held[-1]["action_mask"].argmax(axis=1))
        marks.append((psutil.Process().memory_info().rss - before) / 1e6)
    return marks
