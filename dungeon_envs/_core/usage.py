"""What a learner or a player has used beside its env. This notices accidents, and stops no cheat."""

import contextlib
import weakref
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Self

_watcher: ContextVar["Usage | None"] = ContextVar("watcher", default=None)
_watchers_of_the_process: "weakref.WeakSet[Usage]" = weakref.WeakSet()


class Usage:
    """Positions carry one, and tell it of their moves. One that is `watching` is told of all positions' moves."""

    calls = 0  # the positions that moves and chance have made
    knows_the_game = False  # whether it has seen a solver, a policy or features of ours in use

    def add_calls(self, count: int) -> None:
        self.calls += count
        if watcher := _watcher.get():
            if watcher is not self:
                watcher.calls += count
        elif _watchers_of_the_process and self not in _watchers_of_the_process:
            for watcher in list(_watchers_of_the_process):
                watcher.calls += count

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Inside the block, it takes the place of any other that was watching."""
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def watch_the_process(self) -> None:
        """For as long as it exists, it is told of all that happens in any thread while no other is `watching`."""
        _watchers_of_the_process.add(self)

    @contextlib.contextmanager
    def set_aside(self) -> Iterator["Usage"]:
        """Nothing inside the block counts for this one. The block gets another, which watches in its place."""
        before = self.calls
        stand_in = Usage()
        try:
            with stand_in.watching():
                yield stand_in
        finally:
            self.calls = before

    def __deepcopy__(self, memo: object) -> Self:
        return self


def mark_game_knowledge() -> None:
    watcher = _watcher.get()
    for usage in [watcher] if watcher else list(_watchers_of_the_process):
        usage.knows_the_game = True
