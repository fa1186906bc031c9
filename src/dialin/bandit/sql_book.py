"""An A/B test in a database. A transaction writes the visitors' rows and the tally together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields

from dialin.bandit.book import Assignment, Book
from dialin.bandit.tally import Tally
from dialin.errors import StorageError
from dialin.storage import Storage
from dialin.storage.connection import Connection
from dialin.storage.database import SCHEMA_LOCK, claim, is_claimed, open_database

PAGE = 5000  # rows read at a time

# Users have stored these tables: change them only with the database's format.
_TABLES = {
    "dialin_tallies": [
        "CREATE TABLE dialin_tallies ("
        "name TEXT NOT NULL, revision BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (name))"
    ],
    "dialin_assignments": [
        "CREATE TABLE dialin_assignments ("
        "name TEXT NOT NULL, number BIGINT NOT NULL, visitor TEXT NOT NULL, arm TEXT NOT NULL, "
        "probability DOUBLE PRECISION NOT NULL, at DOUBLE PRECISION NOT NULL, "
        "reward DOUBLE PRECISION NOT NULL, rewarded_at DOUBLE PRECISION, PRIMARY KEY (name, visitor))",
        "CREATE UNIQUE INDEX dialin_assignments_in_order ON dialin_assignments (name, number)",
    ],
    "dialin_receipts": [
        "CREATE TABLE dialin_receipts ("
        "name TEXT NOT NULL, visitor TEXT NOT NULL, event TEXT NOT NULL, amount DOUBLE PRECISION NOT NULL, "
        "PRIMARY KEY (name, visitor, event))"
    ],
}

_FIELDS = [field.name for field in fields(Assignment)]
_ROWS = f"SELECT {', '.join(_FIELDS)} FROM dialin_assignments WHERE name = ?"
_PAGE = f"{_ROWS} AND number >= ? ORDER BY number LIMIT {PAGE}"
_ASSIGN = f"INSERT INTO dialin_assignments (name, {', '.join(_FIELDS)}) VALUES (?{', ?' * len(_FIELDS)})"
_REWARD = "UPDATE dialin_assignments SET reward = ?, rewarded_at = ? WHERE name = ? AND visitor = ?"
_PAID = "SELECT amount FROM dialin_receipts WHERE name = ? AND visitor = ? AND event = ?"
_PAY = "INSERT INTO dialin_receipts (name, visitor, event, amount) VALUES (?, ?, ?, ?)"
_BEGIN = "INSERT INTO dialin_tallies (name, revision, body) VALUES (?, ?, ?)"
_NEWER = "SELECT body FROM dialin_tallies WHERE name = ? AND revision != ?"
_SAVE = "UPDATE dialin_tallies SET revision = ?, body = ? WHERE name = ?"


class SqlBook(Book):
    """The dicts of `Book` hold what the open transaction has changed, until it is committed."""

    def __init__(self, storage: Storage, name: str, new: Tally | None) -> None:
        """`new` is stored unless the database has a test of that name."""
        self._name, self._database = name, open_database(storage, create=new is not None)
        self._connection: Connection | None = None
        self._found: dict[str, Assignment | None] = {}
        with self._database.reading() as connection:
            stored = self._stored(connection) if is_claimed(connection, name, "bandit") else None
        if stored is None and new is not None:
            with self._database.writing(SCHEMA_LOCK) as connection:
                connection.create(_TABLES)
            with self._database.writing(name) as connection:
                claim(connection, name, "bandit")
                if (stored := self._stored(connection)) is None:  # another process may have been first
                    connection.run(_BEGIN, name, new.revision, new.to_json())
        if (tally := stored or new) is None:
            raise StorageError(f"{self._database.title} has lost the A/B test {name!r}.")
        super().__init__(tally)

    def _stored(self, connection: Connection, unless_revision: int = -1) -> Tally | None:
        body = connection.value(_NEWER, self._name, unless_revision)
        return None if body is None else Tally.from_json(body)

    def _catch_up(self, connection: Connection) -> None:
        self.tally = self._stored(connection, self.tally.revision) or self.tally

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._lock:
            if self._connection is None:
                with self._database.reading() as connection:
                    self._catch_up(connection)
            yield

    @contextmanager
    def writing(self, visitors: Iterable[str] = ()) -> Iterator[None]:
        with self._lock:
            if self._connection is not None:
                yield
                return
            try:
                with self._database.writing(self._name) as self._connection:
                    self._catch_up(self._connection)
                    revision, known = self.tally.revision, self.tally.visitors
                    self._look_up(list(visitors))
                    yield
                    if self.tally.revision != revision:
                        self._save(self._connection, known)
            except BaseException:
                self.tally.revision = -1  # it may be ahead of the database, so it must be read again
                raise
            finally:
                self._connection = None
                self._assignments, self._receipts, self._found = {}, {}, {}

    def _save(self, connection: Connection, known: int) -> None:
        name, changed = self._name, self._assignments.values()
        added = [(name, *(getattr(a, f) for f in _FIELDS)) for a in changed if a.number >= known]
        rewarded = [(a.reward, a.rewarded_at, name, a.visitor) for a in changed if a.number < known]
        connection.run_each(_ASSIGN, added)
        connection.run_each(_REWARD, rewarded)
        connection.run_each(_PAY, [(name, *key, amount) for key, amount in self._receipts.items()])
        connection.run(_SAVE, self.tally.revision, self.tally.to_json(), name)

    def _look_up(self, visitors: list[str]) -> None:
        assert self._connection is not None
        for start in range(0, len(visitors), PAGE):
            self._found |= dict.fromkeys(some := visitors[start : start + PAGE])
            query = f"{_ROWS} AND visitor IN ({', '.join('?' * len(some))})"
            found = (Assignment(*row) for row in self._connection.rows(query, self._name, *some))
            self._found |= {each.visitor: each for each in found}

    def assignment(self, visitor: str) -> Assignment | None:
        if visitor not in self._found:
            self._look_up([visitor])
        return super().assignment(visitor) or self._found[visitor]

    def receipt(self, visitor: str, event: str) -> float | None:
        assert self._connection is not None
        amount = super().receipt(visitor, event)
        return self._connection.value(_PAID, self._name, visitor, event) if amount is None else amount

    def assignments(self) -> Iterator[Assignment]:
        """A page at a time, so that a long export does not hold up the visitors."""
        with self.reading():
            count = self.tally.visitors
        for start in range(0, count, PAGE):
            with self._database.reading() as connection:
                rows = connection.rows(_PAGE, self._name, start)
            yield from (Assignment(*row) for row in rows)
