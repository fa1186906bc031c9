"""What differs between SQLite and PostgreSQL: how to connect, lock, commit and erase."""

import sqlite3
import threading
import time
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

from dialin.errors import Invalid, NotFound, StorageError
from dialin.storage.connection import Connection, Dialect

PATIENCE = 60  # seconds to wait for another writer

_SQLITE_ADVICE = {
    sqlite3.SQLITE_NOTADB: "It is not a dialin database. Choose another file.",
    sqlite3.SQLITE_CORRUPT: "The file is damaged. Restore a copy of it.",
    sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is connected and has space.",
    sqlite3.SQLITE_READONLY: "The file or its folder is read-only. Work on a copy in another folder.",
    sqlite3.SQLITE_CANTOPEN: "The file or its folder is read-only or closed to this user.",
    sqlite3.SQLITE_BUSY: "Another program keeps it locked. Close that program and try again.",
}
_POSTGRES_ADVICE = {  # by SQLSTATE
    "25006": "Connect to the primary server, as a user who may write.",
    "25P03": "A transaction stood idle too long, and was undone. Keep slow work outside a batch.",
    "42501": "This user needs the right to create tables in the schema, and to read and write dialin's.",
    "53100": "The server's disk is full. Free some space and try again.",
    "55P03": "Another writer keeps it locked. Try again.",
}


def _code(error: Exception) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class SQLite:
    """Keeps the rollback journal, so that the file alone is whole, and is open only during a transaction."""

    dialect = Dialect(
        "?", "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'", {}
    )
    error = sqlite3.Error
    shared_with_other_programs = False
    scrub_by_hand = "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
    # Closing a file drops the process's POSIX locks on it, so no thread may open one that is being made.
    _making = threading.Lock()

    def __init__(self, path: Path, create: bool) -> None:
        self.path, self.title = path, str(path)
        try:
            if path.is_dir():
                raise Invalid(f"storage must be a file; {path} is a folder. Try {path / 'study.db'}.")
            with self._making:
                if not path.exists():
                    self._make_file(create)
            if path.stat().st_size == 1:  # SQLite would take it for an empty file, and write over it
                raise StorageError(f"Cannot use {path}. {_SQLITE_ADVICE[sqlite3.SQLITE_NOTADB]}")
        except OSError as error:
            raise StorageError(f"Cannot use {path}: {error.strerror}. Choose another place.") from None

    def _make_file(self, create: bool) -> None:
        if not create:
            raise NotFound(f"There is no file {self.path}. Check the path.")
        if not self.path.parent.is_dir():
            raise Invalid(f"storage: the folder {self.path.parent} does not exist. Create it first.")
        # It will hold people's answers, and the secret that signs tokens. Its journal gets the same mode.
        self.path.touch(0o600)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if not self.path.exists():
            raise StorageError(f"{self.path} has been moved or deleted. Put it back to go on.")
        with closing(sqlite3.connect(self.path, timeout=0.1, isolation_level=None)) as raw:
            try:
                yield Connection(raw, self.dialect)
            finally:
                raw.rollback()  # closing alone would keep the lock while a traceback holds a cursor

    def begin_reading(self, connection: Connection) -> None:
        connection.run("BEGIN")
        self._patiently(connection, "PRAGMA schema_version")  # takes the shared lock

    def begin_writing(self, connection: Connection, name: str) -> None:
        for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
            self._patiently(connection, f"PRAGMA {setting}")
        self._patiently(connection, "BEGIN IMMEDIATE")

    def commit(self, connection: Connection) -> None:
        self._patiently(connection, "COMMIT")

    def scrub(self, connection: Connection) -> None:
        # secure_delete misses the copies that a row leaves behind when it moves between pages.
        self._patiently(connection, "VACUUM")
        # If another tool chose WAL mode, the old pages are still in the file and in its log.
        deadline = time.monotonic() + PATIENCE
        while connection.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                raise StorageError(f"Another program is reading {self.path}. Close it.")
            time.sleep(0.05)

    def explain(self, error: Exception) -> str:
        return f"Cannot use {self.path}: {error}. {_SQLITE_ADVICE.get(_code(error), '')}".strip()

    @staticmethod
    def _patiently(connection: Connection, statement: str) -> None:
        """SQLite's own wait for a lock swallows Ctrl-C, so it is short and repeated here."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                connection.run(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise


class PostgreSQL:
    dialect = Dialect(
        "%s",
        "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND pg_table_is_visible(oid)",
        # PostgreSQL would copy samples of the events to its catalogue, where no query needs them.
        {"dialin_events": "ALTER TABLE dialin_events ALTER body SET STATISTICS 0"},
    )
    shared_with_other_programs = True
    scrub_by_hand = "VACUUM (FULL, ANALYZE) dialin_events"
    _in_use: ClassVar["weakref.WeakValueDictionary[str, PostgreSQL]"] = weakref.WeakValueDictionary()

    @classmethod
    def at(cls, address: str) -> "PostgreSQL":
        """Studies share their connections, as a server allows only about a hundred."""
        return cls._in_use.get(address) or cls._in_use.setdefault(address, cls(address))

    def __init__(self, address: str) -> None:
        try:
            from dialin.storage.pool import Pool
        except ImportError:
            raise StorageError(
                'PostgreSQL needs psycopg. In your clone of dialin, run: pip install ".[postgres]"'
            ) from None
        self._pool = Pool(address)
        self.title, self.error = self._pool.title, self._pool.error

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._pool.connection() as raw:
            yield Connection(raw, self.dialect)

    def begin_reading(self, connection: Connection) -> None:
        connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_writing(self, connection: Connection, name: str) -> None:
        # One writer for each name, so positions are committed in order. A writer that froze is cut off.
        connection.run(
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f"SET LOCAL lock_timeout = '{PATIENCE}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE}s';"
            "SELECT set_config('synchronous_commit', 'on', true) "
            "WHERE current_setting('synchronous_commit') = 'off';"
            f"SELECT pg_advisory_xact_lock({zlib.crc32(f'dialin {name}'.encode())})"
        )

    def commit(self, connection: Connection) -> None:
        connection.run("COMMIT")

    def scrub(self, connection: Connection) -> None:
        # CLUSTER writes the table to a new file. Unlike VACUUM FULL, it fails if the user lacks the right.
        # Setting a column's type drops the samples of it that pg_stats shows.
        connection.run(
            f"BEGIN; SET LOCAL lock_timeout = '{PATIENCE}s';"
            "ALTER TABLE dialin_events ALTER body TYPE text, ALTER body SET STATISTICS 0;"
            "CLUSTER dialin_events USING dialin_events_pkey; COMMIT"
        )

    def explain(self, error: Exception) -> str:
        reason = str(error).strip().partition("\n")[0]
        advice = _POSTGRES_ADVICE.get(
            getattr(error, "sqlstate", ""), "Check that the server is running, and the URL."
        )
        return f"Cannot use {self.title}: {reason}. {advice}"
