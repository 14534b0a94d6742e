"""Progress of long calculations, on standard error. It shows only inside `visible`, and only after some seconds."""

import contextlib
import contextvars
import threading
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from .notes import note

T = TypeVar("T")

_IS_VISIBLE = contextvars.ContextVar("progress is visible", default=False)
_ONE_AT_A_TIME = threading.Lock()  # work within other work shows nothing of its own
_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_LINES = 10.0
_WORTH_ANNOUNCING = 10.0


def progress_bar(quiet: bool = False) -> Progress:
    """Make a bar that a terminal shows until it is stopped. Its text is never read as markup."""
    console = Console(
        stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True, force_jupyter=False
    )
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=console, transient=True, refresh_per_second=2)


@contextlib.contextmanager
def visible() -> Iterator[None]:
    token = _IS_VISIBLE.set(True)
    try:
        yield
    finally:
        _IS_VISIBLE.reset(token)


def tracked(parts: Sequence[T], doing: str) -> Iterator[T]:
    """Yield the parts of some work, and show the share that is done."""
    return _reporting(parts, doing, len(parts))


def counted(most: int, doing: str) -> Iterator[int]:
    """Yield the numbers of the steps of some work that usually ends long before the last."""
    return _reporting(range(most), doing, None)


def _reporting(parts: Sequence[T], doing: str, total: int | None) -> Iterator[T]:
    if not _IS_VISIBLE.get():
        yield from parts
        return
    bar = progress_bar()
    task = bar.add_task(doing, total=total)
    is_over = threading.Event()
    showing = threading.Thread(target=_show_until, args=(is_over, bar), daemon=True)  # since one part can take long
    showing.start()
    try:
        for done, part in enumerate(parts):
            bar.update(task, completed=done, description=doing if total else f"{doing}: step {done + 1}")
            yield part
    finally:
        is_over.set()
        showing.join()


def _show_until(is_over: threading.Event, bar: Progress) -> None:
    """A terminal gets the bar, and a file a line now and then."""
    if is_over.wait(_QUIET_SECONDS) or not _ONE_AT_A_TIME.acquire(blocking=False):
        return
    try:
        if bar.console.is_terminal:
            with bar:
                is_over.wait()
        while not is_over.is_set():
            (task,) = bar.tasks
            bar.console.print(f"{task.description}: {task.percentage:.0f}%" if task.total else task.description)
            is_over.wait(_SECONDS_BETWEEN_LINES)
    finally:
        _ONE_AT_A_TIME.release()


def announce(seconds: float, doing: str) -> None:
    """Say beforehand how long some work will take, if that is long."""
    if seconds >= _WORTH_ANNOUNCING:
        length = f"{round(seconds, -1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} minutes"
        note(f"{doing} takes roughly {length} on one core.")
