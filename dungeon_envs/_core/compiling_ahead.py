"""Compiles kernels in other processes, on spare cores, while this one compiles those that it needs first.

Numba compiles one function at a time in a process. The helpers hand their machine code over through the disk cache.
"""

import atexit
import contextlib
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._jit.cache import cache_folders, has_stored_code
from .._jit.progress import PROGRESS
from .machine import usable_cores


class WarmUp(NamedTuple):
    """A call that compiles some kernels, by running them on next to nothing."""

    function: Callable[[str], None]  # at the top level of a module. It takes the name of a game.
    game: str
    kernel: Any  # one of those entries. If its code is cached, the call is taken to be needless.


class _Team:
    """Helpers that share a list of warm-ups with this process.

    A pipe holds the number of each warm-up as one byte. Whoever is free reads the next, so none is done twice.
    """

    def __init__(self, warm_ups: Sequence[WarmUp], helpers: int) -> None:
        self._calls = [f"{one.function.__module__}:{one.function.__name__}={one.game}" for one in warm_ups]
        self._queue, writing_end = os.pipe()
        os.write(writing_end, bytes(range(len(warm_ups))))
        os.close(writing_end)
        self._helpers: list[subprocess.Popen[bytes]] = []
        atexit.register(self._stop)
        code = f"import sys, {__name__} as here; here._work_through(sys.argv[1:], sys.stdin.fileno())"
        command = [sys.executable, "-P", "-c", code, *self._calls]
        with contextlib.suppress(OSError):  # without helpers, this process does it all
            for _ in range(helpers):
                helper = subprocess.Popen(
                    command, stdin=self._queue, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                self._helpers.append(helper)

    def finish(self) -> None:
        try:
            _work_through(self._calls, self._queue)
            for helper in self._helpers:
                while helper.poll() is None:
                    PROGRESS.report("compiling on another core ...")
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        helper.wait(0.5)
        finally:
            os.close(self._queue)
            self._stop()

    def _stop(self) -> None:
        for helper in self._helpers:
            helper.kill()
            helper.wait()


def _work_through(calls: Sequence[str], queue: int) -> None:
    while number := os.read(queue, 1):
        function, _, game = calls[number[0]].partition("=")
        pkgutil.resolve_name(function)(game)


_asked_for: set[WarmUp] = set()
_teams: list[_Team] = []


def start_compiling(warm_ups: Sequence[WarmUp]) -> None:
    """Begin those that are not cached on spare cores, in the order given. Put the longest first."""
    new = [one for one in warm_ups if one not in _asked_for]
    _asked_for.update(new)
    needed = [one for one in new if not has_stored_code(one.kernel)]
    if not needed or cache_folders().to_write is None:
        return
    helpers = min(len(needed), usable_cores() - 1)
    if helpers:
        PROGRESS.announce()
        _teams.append(_Team(needed, helpers))


def finish_compiling() -> None:
    """Do the warm-ups that no helper has begun, and wait for the rest. What a helper fails at is compiled on use."""
    while _teams:
        try:
            team = _teams.pop()
        except IndexError:  # another thread has taken it
            return
        team.finish()
