"""What a learner or a player has used beside its env. This notices accidents, and stops no cheat."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Self

_watcher: ContextVar["Usage | None"] = ContextVar("watcher", default=None)


class Usage:
    """Positions carry one, and tell it of their moves. One that is `watching` is told of all positions' moves."""

    calls = 0  # the positions that moves and chance have made
    knows_the_game = False  # whether it has seen a solver, a policy or features of ours in use

    def add_calls(self, count: int) -> None:
        self.calls += count
        if (watcher := _watcher.get()) and watcher is not self:
            watcher.calls += count

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Inside the block, it takes the place of any other that was watching."""
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    @contextlib.contextmanager
    def set_aside(self) -> Iterator[None]:
        """Calls inside the block are taken back at its end."""
        before = self.calls
        try:
            yield
        finally:
            self.calls = before

    def __deepcopy__(self, memo: object) -> Self:
        return self


def mark_game_knowledge() -> None:
    if watcher := _watcher.get():
        watcher.knows_the_game = True
