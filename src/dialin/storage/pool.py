"""The connections to one PostgreSQL database that a process keeps open."""

import os
import re
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qs, unquote

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.pq import TransactionStatus

from dialin.errors import Invalid

MAX_IDLE = 4

# Not left to libpq, which would take a password with a / in it for a port, and quote it in its error.
_URL = re.compile(
    r"postgresql://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?"
    r"(?P<place>(?P<servers>[^/?]*)(?:/(?P<dbname>[^?]*))?)(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_SERVER = re.compile(r"(\[.+\]|[^:]*)(?::(\d*))?")
_SET_HERE = ("autocommit", "prepare_threshold")  # psycopg's own, which libpq does not know
_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "client_encoding": "utf8"}

Raw = psycopg.Connection[Any]


def read_url(address: str) -> tuple[str, dict[str, str]]:
    """The URL as it may be printed, and libpq's keywords."""
    url = _URL.fullmatch(address)
    if not url or (servers := _servers(url["servers"])) is None:
        raise Invalid("storage must look like postgresql://user:password@host:5432/database.")
    parts = {key: url[key] for key in ("user", "password", "dbname") if url[key]} | servers
    given = {key: unquote(text) for key, text in parts.items()}
    query = parse_qs(url["query"] or "")
    options = {key: ",".join(values) for key, values in query.items() if key not in _SET_HERE}
    options |= _servers(options.get("host", "")) or {}
    who = "" if url["user"] is None else f"{url['user']}{':***' if url['password'] else ''}@"
    return f"postgresql://{who}{url['place']}", _DEFAULTS | given | options


def _servers(text: str) -> dict[str, str] | None:
    """libpq's `host` and `port` from "a:5432,b:5433", or None if it has another shape."""
    found = [match for each in text.split(",") if (match := _SERVER.fullmatch(each))]
    if len(found) <= text.count(","):
        return None
    hosts, ports = [each[1].strip("[]") for each in found], [each[2] or "" for each in found]
    if not any(ports[:-1]):  # one port at the end is that of all
        ports = ports[-1:]
    return {key: ",".join(values) for key, values in (("host", hosts), ("port", ports)) if any(values)}


class Pool:
    error = psycopg.Error

    def __init__(self, address: str) -> None:
        self.title, self._keywords = read_url(address)
        # By process, as one that was forked must neither use nor close its parent's.
        self._idle: dict[int, list[Raw]] = defaultdict(list)
        weakref.finalize(self, _close, self._idle)

    @contextmanager
    def connection(self) -> Iterator[Raw]:
        """On leaving, what was not committed is rolled back."""
        idle = self._idle[os.getpid()]
        raw = _working(idle) or self._connect()
        try:
            yield raw
        finally:
            if raw.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                with suppress(psycopg.Error):
                    raw.rollback()
            if raw.pgconn.transaction_status == TransactionStatus.IDLE and len(idle) < MAX_IDLE:
                idle.append(raw)
            else:
                raw.close()

    def _connect(self) -> Raw:
        # Nothing is prepared, as a pooler such as PgBouncer may give each transaction another session.
        return psycopg.connect(make_conninfo(**self._keywords), autocommit=True, prepare_threshold=None)


def _working(idle: list[Raw]) -> Raw | None:
    """Drops those that a restart of the server broke."""
    while True:
        try:
            raw = idle.pop()
        except IndexError:  # not tested first, as another thread may take the last
            return None
        try:
            raw.execute(";")
            return raw
        except psycopg.Error:
            raw.close()


def _close(idle: dict[int, list[Raw]]) -> None:
    for raw in idle.pop(os.getpid(), []):
        raw.close()
