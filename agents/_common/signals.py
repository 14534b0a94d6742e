"""Ctrl-C, SIGTERM and a closed terminal, as requests to stop cleanly."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any, NoReturn, Self


class Interrupted(BaseException):
    """A signal came during work that can be dropped. Like KeyboardInterrupt, it passes `except Exception`."""


class StopSignals:
    """In a `with` block, the first signal is only noted, so that a run stops between updates. A second acts at once."""

    def __init__(self) -> None:
        self.number: int | None = None
        self._first_at = 0.0
        self._droppable = False
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            numbers = [signal.SIGINT, signal.SIGTERM]
            if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # not under nohup
                numbers.append(signal.SIGHUP)
            self._handlers = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)

    @property
    def stop_wanted(self) -> bool:
        return self.number is not None

    @contextlib.contextmanager
    def droppable(self) -> Iterator[None]:
        """Work that a signal ends at once, with `Interrupted`, because nothing is lost with it."""
        self._droppable = True
        try:
            if self.stop_wanted:
                raise Interrupted
            yield
        finally:
            self._droppable = False

    def leave(self) -> NoReturn:
        """End as the signal would have."""
        if self.number == signal.SIGINT:
            raise KeyboardInterrupt
        raise SystemExit(128 + (self.number or 0))

    def _note(self, number: int, frame: object) -> None:
        if self.number is None:
            self.number = number
            self._first_at = time.monotonic()
            if self._droppable:
                raise Interrupted
        elif time.monotonic() - self._first_at > 1:  # wrappers such as `timeout` send one signal twice
            raise KeyboardInterrupt
