"""What differs between SQLite and PostgreSQL: how to connect, lock, commit and erase."""

import os
import sqlite3
import threading
import time
import weakref
import zlib
from pathlib import Path
from typing import ClassVar

from sqlalchemy import Connection, Engine, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from dialin.errors import Invalid, NotFound, StorageError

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


def _code(error: BaseException | None) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class SQLite:
    """Keeps the rollback journal, so that the file alone is whole, and is open only during a transaction."""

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
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(path, timeout=0.1),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
        )

    def _make_file(self, create: bool) -> None:
        if not create:
            raise NotFound(f"There is no file {self.path}. Check the path.")
        if not self.path.parent.is_dir():
            raise Invalid(f"storage: the folder {self.path.parent} does not exist. Create it first.")
        # It will hold people's answers, and the secret that signs tokens. Its journal gets the same mode.
        self.path.touch(0o600)

    def connect(self) -> Connection:
        if not self.path.exists():
            raise StorageError(f"{self.path} has been moved or deleted. Put it back to go on.")
        return self._engine.connect()

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")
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
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            if time.monotonic() > deadline:
                raise StorageError(f"Another program is reading {self.path}. Close it.")
            time.sleep(0.05)

    def explain(self, error: BaseException | None) -> str:
        return f"Cannot use {self.path}: {error}. {_SQLITE_ADVICE.get(_code(error), '')}".strip()

    @staticmethod
    def _patiently(connection: Connection, statement: str) -> None:
        """SQLite's own wait for a lock swallows Ctrl-C, so it is short and repeated here."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                connection.exec_driver_sql(statement).close()
                return
            except OperationalError as error:
                if _code(error.orig) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise


class PostgreSQL:
    shared_with_other_programs = True
    scrub_by_hand = "VACUUM (FULL, ANALYZE) dialin_events"
    _in_use: ClassVar["weakref.WeakValueDictionary[str, PostgreSQL]"] = weakref.WeakValueDictionary()

    @classmethod
    def at(cls, address: str) -> "PostgreSQL":
        """Studies share their connections, as a server allows only about a hundred."""
        return cls._in_use.get(address) or cls._in_use.setdefault(address, cls(address))

    def __init__(self, address: str) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            raise Invalid("storage must look like postgresql://user:password@host:5432/database.") from None
        self.title = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
        defaults = {"connect_timeout": "10", "keepalives_idle": "30", "client_encoding": "utf8"}
        try:
            self._engine = create_engine(
                url.set(query={**defaults, **url.query}),
                isolation_level="AUTOCOMMIT",
                pool_pre_ping=True,  # replaces the connections that a restart of the server broke
                pool_size=4,
                max_overflow=-1,
                # A pooler such as PgBouncer may give each transaction another session.
                connect_args={"prepare_threshold": None},
            )
        except ImportError:
            raise StorageError(
                'PostgreSQL needs psycopg. In your clone of dialin, run: pip install ".[postgres]"'
            ) from None
        self._process = os.getpid()
        weakref.finalize(self, _release, self._engine, self._process)

    def connect(self) -> Connection:
        if self._process != os.getpid():
            _release(self._engine, self._process)
            self._process = os.getpid()
        return self._engine.connect()

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_writing(self, connection: Connection, name: str) -> None:
        # One writer for each name, so positions are committed in order. A writer that froze is cut off.
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f"SET LOCAL lock_timeout = '{PATIENCE}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE}s';"
            "SELECT set_config('synchronous_commit', 'on', true) "
            "WHERE current_setting('synchronous_commit') = 'off';"
            f"SELECT pg_advisory_xact_lock({zlib.crc32(f'dialin {name}'.encode())})"
        )

    def commit(self, connection: Connection) -> None:
        connection.exec_driver_sql("COMMIT")

    def scrub(self, connection: Connection) -> None:
        # CLUSTER writes the table to a new file. Unlike VACUUM FULL, it fails if the user lacks the right.
        # Setting a column's type drops the samples of it that pg_stats shows.
        connection.exec_driver_sql(
            f"BEGIN; SET LOCAL lock_timeout = '{PATIENCE}s';"
            "ALTER TABLE dialin_events ALTER body TYPE text, ALTER body SET STATISTICS 0;"
            "CLUSTER dialin_events USING dialin_events_pkey; COMMIT"
        )

    def explain(self, error: BaseException | None) -> str:
        reason = str(error).strip().partition("\n")[0]
        advice = _POSTGRES_ADVICE.get(
            getattr(error, "sqlstate", ""), "Check that the server is running, and the URL."
        )
        return f"Cannot use {self.title}: {reason}. {advice}"


def _release(engine: Engine, owner: int) -> None:
    """A forked process must neither use nor close its parent's connections."""
    engine.dispose(close=owner == os.getpid())
