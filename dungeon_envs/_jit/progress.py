"""Tells the user, on standard error, that kernels are compiling. The lines are plain, so they suit a log too."""

import sys
import time

SECONDS_BETWEEN_LINES = 3.0


class _Progress:
    def __init__(self) -> None:
        self._functions = 0
        self._last_line: float | None = None  # its time

    def announce(self) -> None:
        """Say that compiling begins, once in each process."""
        if self._last_line is None:
            self._print("compiling on first use; later runs start at once.")

    def count_function(self) -> None:
        self._functions += 1
        self.report(f"compiling function {self._functions} ...")

    def report(self, words: str) -> None:
        """Print a line, unless the last one was printed only a moment ago."""
        if self._last_line is not None and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._print(words)

    def _print(self, words: str) -> None:
        self._last_line = time.monotonic()
        print(f"dungeon-envs: {words}", file=sys.stderr, flush=True)


PROGRESS = _Progress()
