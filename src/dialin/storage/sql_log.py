"""A study's log as rows of a database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dialin.storage.connection import Connection
from dialin.storage.database import Database, claim, is_claimed
from dialin.storage.log import Change

_TAIL = "SELECT body FROM dialin_events WHERE name = ? AND position >= ? ORDER BY position"
_APPEND = "INSERT INTO dialin_events (name, position, body) VALUES (?, ?, ?)"
_OVERWRITE = "UPDATE dialin_events SET body = ? WHERE name = ? AND position = ?"


class SqlLog:
    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name = database, name
        with database.reading() as connection:
            is_claimed(connection, name, "study")

    def read(self, since: int) -> Sequence[str]:
        with self._database.reading() as connection:
            return self._tail(connection, since)

    @contextmanager
    def change(self, since: int) -> Iterator[Change]:
        with self._database.writing(self._name) as connection:
            change = Change(self._tail(connection, since), keep_alive=lambda: connection.run("SELECT 1"))
            length = since + len(change.news)
            yield change
            connection.run_each(
                _OVERWRITE, [(body, self._name, at) for at, body in change.overwritten.items()]
            )
            if change.appended and length == 0:
                claim(connection, self._name, "study")
            connection.run_each(_APPEND, [(self._name, *each) for each in enumerate(change.appended, length)])
        if change.overwritten:
            self._database.scrub()

    def _tail(self, connection: Connection, since: int) -> Sequence[str]:
        return connection.column(_TAIL, self._name, since)
