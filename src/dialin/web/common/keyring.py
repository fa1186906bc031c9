"""Values that every worker and server of a study must agree on, kept beside its answers."""

from dialin.storage import Storage
from dialin.storage.connection import Connection
from dialin.storage.database import SCHEMA_LOCK, open_database

_TABLES = {
    "dialin_keys": [
        "CREATE TABLE dialin_keys ("
        "name TEXT NOT NULL, label TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (name, label))"
    ]
}
_FIND = "SELECT value FROM dialin_keys WHERE name = ? AND label = ?"
_ADD = "INSERT INTO dialin_keys (name, label, value) VALUES (?, ?, ?)"


class Keyring:
    def __init__(self, storage: Storage | None, name: str) -> None:
        self._name = name
        self._memory: dict[str, str] = {}
        self._database = None if storage is None else open_database(storage, create=True)
        if self._database:
            with self._database.writing(SCHEMA_LOCK) as connection:
                connection.create(_TABLES)

    def get(self, label: str) -> str | None:
        if self._database is None:
            return self._memory.get(label)
        with self._database.reading() as connection:
            return self._stored(connection, label)

    def _stored(self, connection: Connection, label: str) -> str | None:
        value: str | None = connection.value(_FIND, self._name, label)
        return value

    def keep_first(self, label: str, value: str) -> str:
        """The value under that label: this one, unless another was there first."""
        if self._database is None:
            return self._memory.setdefault(label, value)
        with self._database.writing(self._name) as connection:
            if (first := self._stored(connection, label)) is None:
                connection.run(_ADD, self._name, label, value)
        return first or value
