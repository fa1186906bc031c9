"""Values that every worker and server of a study must agree on, kept beside its answers."""

from sqlalchemy import Column, Connection, MetaData, Table, Text, select

from dialin.storage import Storage
from dialin.storage.database import SCHEMA_LOCK, open_database

_keys = Table(
    "dialin_keys",
    MetaData(),
    Column("name", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("value", Text, nullable=False),
)


class Keyring:
    def __init__(self, storage: Storage | None, name: str) -> None:
        self._name = name
        self._memory: dict[str, str] = {}
        self._database = None if storage is None else open_database(storage, create=True)
        if self._database:
            with self._database.writing(SCHEMA_LOCK) as connection:
                _keys.create(connection, checkfirst=True)

    def get(self, label: str) -> str | None:
        if self._database is None:
            return self._memory.get(label)
        with self._database.reading() as connection:
            return self._stored(connection, label)

    def _stored(self, connection: Connection, label: str) -> str | None:
        value: str | None = connection.scalar(select(_keys.c.value).filter_by(name=self._name, label=label))
        return value

    def keep_first(self, label: str, value: str) -> str:
        """The value under that label: this one, unless another was there first."""
        if self._database is None:
            return self._memory.setdefault(label, value)
        with self._database.writing(self._name) as connection:
            if (first := self._stored(connection, label)) is None:
                connection.execute(_keys.insert().values(name=self._name, label=label, value=value))
        return first or value
