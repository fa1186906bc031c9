"""What a study needs from storage: an ordered list of JSON texts that several writers share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Protocol


@dataclass
class Change:
    """One transaction. The writer reads `news`, checks what it wants to do, and fills in the rest.

    Attributes:
        news: The events from the position that the writer asked for, to the end.
        appended: The events to add.
        overwritten: New text by position. The old text is cleared from the database's files.
        keep_alive: To call now and then in a long transaction, as PostgreSQL cuts off a silent writer.
    """

    news: Sequence[str]
    appended: list[str] = field(default_factory=list)
    overwritten: Mapping[int, str] = field(default_factory=dict)
    keep_alive: Callable[[], object] = lambda: None


class Log(Protocol):
    """A study's events as JSON texts, at positions from 0. One thread at a time may use a log."""

    def read(self, since: int) -> Sequence[str]:
        """The events from that position on."""

    def change(self, since: int) -> AbstractContextManager[Change]:
        """Hold off other writers. On leaving, the change is durable; on an exception, none of it is made."""


class MemoryLog:
    """A `Log` that ends with its process."""

    def __init__(self) -> None:
        self._events: list[str] = []

    def read(self, since: int) -> Sequence[str]:
        return self._events[since:]

    @contextmanager
    def change(self, since: int) -> Iterator[Change]:
        change = Change(self._events[since:])
        yield change
        for position, text in change.overwritten.items():
            self._events[position] = text
        self._events += change.appended
