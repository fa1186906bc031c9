"""Plain SQL that SQLite and PostgreSQL both take, with a ? for each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass
class Dialect:
    mark: str  # the driver's own for a value
    tables: str  # the query for their names
    extras: Mapping[str, str]  # by table, one more statement to create it


class Connection:
    """Around a connection of sqlite3 or psycopg that begins no transaction by itself."""

    def __init__(self, raw: Any, dialect: Dialect) -> None:
        self._raw, self._dialect = raw, dialect

    def run(self, statement: str, *values: object) -> None:
        self._execute(statement, values).close()

    def run_each(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._raw.cursor().executemany(statement.replace("?", self._dialect.mark), rows)

    def rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = self._execute(query, values).fetchall()
        return found

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        """The first of the first row, or None."""
        return next(iter(self.column(query, *values)), None)

    def tables(self) -> list[str]:
        return self.column(self._dialect.tables)

    def create(self, tables: Mapping[str, Sequence[str]]) -> None:
        """Run the statements of each missing table. IF NOT EXISTS would need the right to create it."""
        existing = self.tables()
        for table, statements in tables.items():
            if table not in existing:
                for statement in filter(None, [*statements, self._dialect.extras.get(table)]):
                    self.run(statement)

    def _execute(self, statement: str, values: Sequence[object]) -> Any:
        return self._raw.execute(statement.replace("?", self._dialect.mark), values)
