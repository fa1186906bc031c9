"""A dialin database: its format, its transactions, and the names in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import DBAPIError

from dialin.errors import Conflict, NotFound, StorageError
from dialin.storage.address import Storage, locate
from dialin.storage.backends import PostgreSQL, SQLite
from dialin.storage.schema import FORMAT, formats, metadata, names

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
            connection.exec_driver_sql("COMMIT")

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
        tables = inspect(connection).get_table_names()
        if formats.name not in tables:
            if tables and not self._backend.shared_with_other_programs:
                raise StorageError(
                    f"{self.title} is not a dialin database: it has another program's tables. "
                    "Choose another file."
                )
            return False
        if (version := connection.scalar(select(formats.c.version))) != FORMAT:
            raise StorageError(
                f"{self.title} has format {version}, and this dialin reads format {FORMAT}. Upgrade dialin."
            )
        return True

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._backend.connect() as connection:  # closing it rolls back what was not committed
                yield connection
        except DBAPIError as error:
            # Not chained: the driver's error quotes the statement, with people's answers in it.
            raise StorageError(self._backend.explain(error.orig)) from None


def open_database(storage: Storage, *, create: bool) -> Database:
    database = Database(storage, create)
    with database.reading() as connection:
        if database.is_set_up(connection):
            return database
    if not create:
        raise NotFound(f"{database.title} holds no study or A/B test yet.")
    with database.writing(SCHEMA_LOCK) as connection:
        if not database.is_set_up(connection):  # another process may have been first
            metadata.create_all(connection)
            connection.execute(formats.insert().values(version=FORMAT))
    return database


def list_names(storage: Storage, kind: str) -> list[str]:
    database = Database(storage, create=False)
    with database.reading() as connection:
        if not database.is_set_up(connection):
            return []
        return sorted(connection.scalars(select(names.c.name).where(names.c.kind == kind)))


def is_claimed(connection: Connection, name: str, kind: str) -> bool:
    """Whether something of this kind has the name. One of the other kind is an error."""
    found = connection.scalar(select(names.c.kind).where(names.c.name == name))
    if found not in (None, kind):
        raise Conflict(f"name: {name!r} is {_KINDS[found]}, not {_KINDS[kind]}. Use another name or file.")
    return found is not None


def claim(connection: Connection, name: str, kind: str) -> None:
    if not is_claimed(connection, name, kind):
        connection.execute(names.insert().values(name=name, kind=kind))
