"""Short jobs go one at a time, in order: threads that vie for the interpreter all finish later."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class _Place:
    is_in: threading.Event = field(default_factory=threading.Event)
    is_out: threading.Event = field(default_factory=threading.Event)
    until: float = 0.0


class Turnstile:
    """A job holds up the next for at most `patience` seconds, so nobody waits out another's slow fit."""

    def __init__(self, patience: float) -> None:
        self._patience, self._lock = patience, threading.Lock()
        self._last: _Place | None = None

    @contextmanager
    def passing(self) -> Iterator[None]:
        mine = _Place()
        with self._lock:
            ahead, self._last = self._last, mine
        if ahead:
            ahead.is_in.wait()
            ahead.is_out.wait(ahead.until - time.monotonic())
        mine.until = time.monotonic() + self._patience
        mine.is_in.set()
        try:
            yield
        finally:
            mine.is_out.set()
