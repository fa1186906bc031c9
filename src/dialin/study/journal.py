"""A log and its replay, kept in step, for any number of threads and processes."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dialin.errors import StorageError
from dialin.records import History
from dialin.records.history import Event
from dialin.storage.log import Change, Log

_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


class Journal:
    def __init__(self, log: Log) -> None:
        self._log, self._history, self._lock = log, History(), threading.RLock()
        self._last = ""  # the text of the latest event in the history
        self._open: Entry | None = None  # that of the thread that holds the lock

    def snapshot(self) -> History:
        """The study as it stands, to be read at leisure."""
        with self.reading() as history:
            return history.snapshot()

    @contextmanager
    def reading(self, catch_up: bool = True) -> Iterator[History]:
        """Without catching up, it lacks what other processes have written since the last time."""
        with self._lock:
            if self._open is None and (catch_up or not self._history.length):
                self._catch_up(self._log.read(self._since))
            yield self._history

    @contextmanager
    def writing(self) -> Iterator["Entry"]:
        """Check against `entry.history` and append. All of it is stored, or none.

        Inside another, it is part of that one, which its exceptions must end too.
        """
        with self._lock:
            if self._open is not None:
                yield self._open
                return
            entry = None
            try:
                with self._log.change(self._since) as change:
                    self._catch_up(change.news)
                    entry = self._open = Entry(self._history, change, lambda: self._log.read(0))
                    yield entry
                    if change.appended:
                        self._last = change.appended[-1]
            except BaseException:
                if entry is not None and change.appended:
                    self._history = History()  # it ran ahead of the log
                raise
            finally:
                self._open = None
            if change.overwritten:
                self._history = History()

    @property
    def _since(self) -> int:
        """The latest event is read again, to notice a database that was swapped for another."""
        return max(self._history.length - 1, 0)

    def _catch_up(self, texts: Sequence[str]) -> None:
        known = min(self._history.length, 1)
        try:
            events = _events(texts[known:])
            if known and any(event["type"] == "erasure" for event in events):
                self._history = History()
                self._catch_up(self._log.read(0))
                return
            if known and (not texts or texts[0] != self._last):
                raise StorageError("This study's database was replaced while in use. Open the study again.")
            history, self._history = self._history, History()  # an interrupt must not leave half an event
            for event in events:
                history.apply(event)
        except (ValueError, LookupError, TypeError) as error:
            raise StorageError(
                "This study was written by a newer dialin, or is damaged. Upgrade dialin, or restore a copy."
            ) from error
        self._last, self._history = texts[-1] if texts else "", history


class Entry:
    """One transaction. `history` shows each event as soon as it is appended."""

    def __init__(self, history: History, change: Change, read_all: Callable[[], Sequence[str]]) -> None:
        self.history, self._change, self._read_all = history, change, read_all

    def append(self, kind: str, **facts: object) -> None:
        text = _text({"type": kind, "at": round(time.time(), 6)} | facts)
        self._change.appended.append(text)
        self.history.apply(json.loads(text))
        if len(self._change.appended) % 1000 == 0:
            self._change.keep_alive()

    def erase(self, doomed: Callable[[Event], bool]) -> None:
        """Blank out earlier events for good. A trial's id is never used again."""
        self._change.overwritten = {
            position: _text({"type": "erased", "id": event.get("id")})
            for position, event in enumerate(_events(self._read_all()))
            if doomed(event)
        }
        self.append("erasure")


def _events(texts: Sequence[str]) -> list[Event]:
    """In one call, which is faster, and lets the events share their keys."""
    events: list[Event] = json.loads(f"[{','.join(texts)}]")
    return events


def _text(event: Event) -> str:
    facts = {name: value for name, value in event.items() if value is not None}
    return _ENCODER.encode(facts)
