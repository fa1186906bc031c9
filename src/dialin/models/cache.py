"""Fitted models are only a cache: each is a function of the trials that it is filed under."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Cache:
    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[Future[Any], object]] = OrderedDict()

    def get(self, key: Hashable, sources: Sequence[object], make: Callable[[], T]) -> T:
        """`sources` never change, and count by identity. Threads that want the same entry share the work."""
        key, mine = (key, tuple(map(id, sources))), Future[T]()
        with self._lock:
            future, _ = self._entries.setdefault(key, (mine, sources))  # held, so that no id is reused
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        if future is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                with self._lock:
                    self._entries.pop(key, None)
                mine.set_exception(error)
        result: T = future.result()
        return result


def checkpoint(count: int, growth: float) -> int:
    """The latest of 1, 2, 3, ... with gaps of `growth` times the count. Slow fits are redone at these."""
    mark = 0
    while (following := mark + max(int(mark * growth), 1)) <= count:
        mark = following
    return mark
