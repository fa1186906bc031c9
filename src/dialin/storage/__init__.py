"""Where studies and bandits are kept: in memory, in a SQLite file or in PostgreSQL.

A database's driver is loaded only once one is opened.
"""

from dialin.errors import label
from dialin.storage.address import Storage, locate
from dialin.storage.log import Change, Log, MemoryLog
from dialin.storage.names import bandit_names, default_name, name_to_open, name_to_use, study_names

__all__ = [
    "Change",
    "Log",
    "MemoryLog",
    "Storage",
    "bandit_names",
    "default_name",
    "locate",
    "name_to_open",
    "name_to_use",
    "open_log",
    "study_names",
]


def open_log(storage: Storage | None, name: str, *, create: bool = True) -> Log:
    """A study's raw events. `Study` checks what it writes, and this does not.

    Args:
        storage: A SQLite file's path, a postgresql:// URL, or None for a new log in memory.
        name: The study's name in that database.
        create: Whether to set up a database that does not exist yet.

    Raises:
        NotFound: There is no such database, and `create` is False.
        Conflict: The name is an A/B test's.
        StorageError: The database is not dialin's, or is out of reach.

    Example:
        >>> log = open_log(None, "walk")
        >>> with log.change(since=0) as change:
        ...     change.appended.append("{}")
        >>> log.read(since=0)
        ['{}']
    """
    if storage is None:
        return MemoryLog()
    from dialin.storage.database import open_database
    from dialin.storage.sql_log import SqlLog

    name = label("name", name)
    return SqlLog(open_database(storage, create=create), name)
