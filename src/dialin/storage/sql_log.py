"""A study's log as rows of a database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, select

from dialin.storage.database import Database, claim, is_claimed
from dialin.storage.log import Change
from dialin.storage.schema import events

_TAIL = (
    select(events.c.body)
    .where(events.c.name == bindparam("study"), events.c.position >= bindparam("since"))
    .order_by(events.c.position)
)
_OVERWRITE = events.update().where(events.c.name == bindparam("study"), events.c.position == bindparam("at"))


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
            change = Change(self._tail(connection, since), keep_alive=lambda: connection.scalar(select(1)))
            length = since + len(change.news)
            yield change
            if change.overwritten:
                rows = [{"study": self._name, "at": at, "body": b} for at, b in change.overwritten.items()]
                connection.execute(_OVERWRITE, rows)
            if change.appended:
                if length == 0:
                    claim(connection, self._name, "study")
                numbered = enumerate(change.appended, length)
                rows = [{"name": self._name, "position": at, "body": body} for at, body in numbered]
                connection.execute(events.insert(), rows)
        if change.overwritten:
            self._database.scrub()

    def _tail(self, connection: Connection, since: int) -> Sequence[str]:
        return connection.scalars(_TAIL, {"study": self._name, "since": since}).all()
