"""Progress of long exact calculations, on standard error. It shows only inside `shown`, and after some seconds."""

import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .notes import note

T = TypeVar("T")

_SHOWN = contextvars.ContextVar("shown", default=False)
_QUIET_SECONDS, _SECONDS_BETWEEN_LINES, _WORTH_ANNOUNCING = 2.0, 10.0, 10.0


@contextlib.contextmanager
def shown() -> Iterator[None]:
    token = _SHOWN.set(True)
    try:
        yield
    finally:
        _SHOWN.reset(token)


def tracked(parts: Sequence[T], doing: str) -> Iterator[T]:
    """The parts of some work."""
    return _reporting(parts, lambda done: f"{doing}: {done / len(parts):.0%}")


def counted(most: int, doing: str) -> Iterator[int]:
    """The numbers of the steps of some work that usually ends long before the last."""
    return _reporting(range(most), lambda done: f"{doing}: step {done + 1}")


def _reporting(parts: Sequence[T], words: Callable[[int], str]) -> Iterator[T]:
    """A terminal gets one line that is rewritten, and a file a new one now and then."""
    if not _SHOWN.get():
        yield from parts
        return
    due, in_terminal, width, done = time.monotonic() + _QUIET_SECONDS, sys.stderr.isatty(), 0, 0

    def show_if_due() -> None:
        nonlocal due, width
        if time.monotonic() >= due:
            due, width = time.monotonic() + (0.2 if in_terminal else _SECONDS_BETWEEN_LINES), len(words(done))
            print(words(done), end="\r" if in_terminal else "\n", file=sys.stderr, flush=True)

    first_sign = threading.Timer(_QUIET_SECONDS, show_if_due)  # since one part can take long
    first_sign.daemon = True
    first_sign.start()
    try:
        for part in parts:
            show_if_due()
            yield part
            done += 1
    finally:
        first_sign.cancel()
        first_sign.join()
        if in_terminal and width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)


def announce(seconds: float, doing: str) -> None:
    """Say beforehand how long some work will take, if that is long."""
    if seconds >= _WORTH_ANNOUNCING:
        length = f"{round(seconds, -1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} minutes"
        note(f"{doing} takes roughly {length} on one core.")
