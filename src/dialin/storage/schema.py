"""The tables that every dialin database has. Users have stored them: change them only with FORMAT."""

from sqlalchemy import DDL, Column, Integer, MetaData, Table, Text, event

FORMAT = 1

metadata = MetaData()

formats = Table("dialin_format", metadata, Column("version", Integer, nullable=False))

names = Table(
    "dialin_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),  # "study" or "bandit"
)

events = Table(
    "dialin_events",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),  # JSON as text, since JSONB would reorder its keys
)
# PostgreSQL would copy samples of the events to its catalogue, where no query needs them.
_NO_SAMPLES = DDL("ALTER TABLE %(table)s ALTER body SET STATISTICS 0")  # type: ignore[no-untyped-call]
event.listen(events, "after_create", _NO_SAMPLES.execute_if(dialect="postgresql"))
