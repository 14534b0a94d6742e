"""Progress of long exact calculations, on standard error. It shows only inside `shown`, and after some seconds."""

import contextlib
import contextvars
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_SHOWN = contextvars.ContextVar("shown", default=False)
_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 2.0, 10.0


@contextlib.contextmanager
def shown() -> Iterator[None]:
    token = _SHOWN.set(True)
    try:
        yield
    finally:
        _SHOWN.reset(token)


def tracked(parts: Sequence[T], doing: str) -> Iterator[T]:
    """The parts of some work. A terminal gets one line that is rewritten, and a file a new one now and then."""
    due, in_terminal, width = time.monotonic() + _QUIET_SECONDS, sys.stderr.isatty(), 0
    try:
        for done, part in enumerate(parts):
            if _SHOWN.get() and time.monotonic() >= due:
                line = f"{doing}: {done / len(parts):.0%}"
                print(line, end="\r" if in_terminal else "\n", file=sys.stderr, flush=True)
                due, width = time.monotonic() + (0.2 if in_terminal else _SECONDS_BETWEEN_LINES), len(line)
            yield part
    finally:
        if in_terminal and width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
