"""A dialin database: its format, its transactions, and the names in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from dialin.errors import Conflict, NotFound, StorageError
from dialin.storage.address import Storage, locate
from dialin.storage.backends import PostgreSQL, SQLite
from dialin.storage.connection import Connection
from dialin.storage.schema import FORMAT, TABLES

SCHEMA_LOCK = ""  # nothing else has this name
_KINDS = {"study": "a study", "bandit": "an A/B test"}


class Database:
    def __init__(self, storage: Storage, create: bool) -> None:
        address = locate(storage)
        self._backend = PostgreSQL.at(address) if isinstance(address, str) else SQLite(address, create)
        self.title = self._backend.title  # safe to print: it has no password

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view of one moment."""
        with self._connection() as connection:
            self._backend.begin_reading(connection)
            yield connection
            connection.run("COMMIT")

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        """A transaction that holds off the other writers of that name. On leaving, it is durable."""
        with self._connection() as connection:
            self._backend.begin_writing(connection, name)
            yield connection
            self._backend.commit(connection)

    def scrub(self) -> None:
        """Clear away what is left of overwritten rows."""
        try:
            with self._connection() as connection:
                self._backend.scrub(connection)
        except StorageError as error:
            raise StorageError(
                "The events are erased, but copies of them may be left in the database's free space, log or "
                f"statistics. {error} Then, as the database's owner, run: {self._backend.scrub_by_hand}"
            ) from None

    def is_set_up(self, connection: Connection) -> bool:
        """False if dialin may set it up. A database that it must leave alone is an error."""
        tables = connection.tables()
        if "dialin_format" not in tables:
            if tables and not self._backend.shared_with_other_programs:
                raise StorageError(
                    f"{self.title} is not a dialin database: it has another program's tables. "
                    "Choose another file."
                )
            return False
        if (version := connection.value("SELECT version FROM dialin_format")) != FORMAT:
            raise StorageError(
                f"{self.title} has format {version}, and this dialin reads format {FORMAT}. Upgrade dialin."
            )
        return True

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._backend.connect() as connection:  # leaving it rolls back what was not committed
                yield connection
        except self._backend.error as error:
            # Not chained: the driver's error may quote a row, with people's answers in it.
            raise StorageError(self._backend.explain(error)) from None


def open_database(storage: Storage, *, create: bool) -> Database:
    database = Database(storage, create)
    with database.reading() as connection:
        if database.is_set_up(connection):
            return database
    if not create:
        raise NotFound(f"{database.title} holds no study or A/B test yet.")
    with database.writing(SCHEMA_LOCK) as connection:
        if not database.is_set_up(connection):  # another process may have been first
            connection.create(TABLES)
            connection.run("INSERT INTO dialin_format (version) VALUES (?)", FORMAT)
    return database


def list_names(storage: Storage, kind: str) -> list[str]:
    database = Database(storage, create=False)
    with database.reading() as connection:
        if not database.is_set_up(connection):
            return []
        return sorted(connection.column("SELECT name FROM dialin_names WHERE kind = ?", kind))


def is_claimed(connection: Connection, name: str, kind: str) -> bool:
    """Whether something of this kind has the name. One of the other kind is an error."""
    found = connection.value("SELECT kind FROM dialin_names WHERE name = ?", name)
    if found not in (None, kind):
        raise Conflict(f"name: {name!r} is {_KINDS[found]}, not {_KINDS[kind]}. Use another name or file.")
    return found is not None


def claim(connection: Connection, name: str, kind: str) -> None:
    if not is_claimed(connection, name, kind):
        connection.run("INSERT INTO dialin_names (name, kind) VALUES (?, ?)", name, kind)
