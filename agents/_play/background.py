"""Work that the page does not wait for. Its threads end with the program, however long a solve would still take."""

import contextlib
import contextvars
import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

from dungeon_envs import Position
from dungeon_envs._api import Rules

from .._contracts.game_support import GameSupport
from .._contracts.playing import Advice

T = TypeVar("T")

PATIENCE = 0.2  # seconds that a request waits for such work, before it says that there is more to come


def _fill(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def in_background(work: Callable[[], T]) -> Future[T]:
    future = Future[T]()
    threading.Thread(target=contextvars.copy_context().run, args=(_fill, future, work), daemon=True).start()
    return future


class Judgement(NamedTuple):
    advice: Advice | None
    standings: list[float] | None  # of each seat


class Adviser:
    """Judges one position after another, the one that was last asked about first."""

    def __init__(self, support: GameSupport[Any]) -> None:
        self._support = support
        self._lock = threading.Lock()
        self._is_working = False
        self._futures: dict[Hashable, Future[Judgement]] = {}
        self._waiting: OrderedDict[Hashable, tuple[Future[Judgement], Position, Rules]] = OrderedDict()

    def add(self, key: Hashable, position: Position, rules: Rules) -> None:
        with self._lock:
            if key not in self._futures:
                self._futures[key] = Future()
                self._waiting[key] = self._futures[key], position.copy(), rules
            if self._waiting and not self._is_working:
                self._is_working = True
                in_background(self._work)

    def known(self, key: Hashable) -> Judgement | None:
        return self._futures[key].result() if self._futures[key].done() else None

    def soon(self, key: Hashable) -> Judgement | None:
        """Judge this position next. Gives None if that takes longer than a request may."""
        with self._lock, contextlib.suppress(KeyError):
            self._waiting.move_to_end(key, last=False)
        wait([self._futures[key]], PATIENCE)
        return self.known(key)

    def forget(self) -> None:
        with self._lock:
            self._futures.clear()
            self._waiting.clear()

    def _judge(self, position: Position, rules: Rules) -> Judgement:
        advice = self._support.playing.advise(position, rules)
        if advice is None or not advice.sign:
            return Judgement(advice, None)
        return Judgement(advice, self._support.playing.standings(position, rules, advice))

    def _work(self) -> None:
        while True:
            with self._lock:
                self._is_working = bool(self._waiting)
                if not self._waiting:
                    return
                _, (future, position, rules) = self._waiting.popitem(last=False)
            _fill(future, functools.partial(self._judge, position, rules))
