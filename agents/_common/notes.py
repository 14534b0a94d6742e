"""Things that the user should know, but that stop nothing. They go to standard error, through `logging`."""

import contextlib
import logging
from collections.abc import Iterator

from .display import escape_controls

LIMIT_MATTERS = 1e-7  # a smaller chance that a game is cut off changes no figure that we print


def note(text: str) -> None:
    logging.getLogger("dungeon_agents").warning("Note: %s", escape_controls(text))


@contextlib.contextmanager
def each_note_once() -> Iterator[None]:
    log = logging.getLogger("dungeon_agents")
    told = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_told = record.getMessage() in told
        told.add(record.getMessage())
        return not was_told

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
