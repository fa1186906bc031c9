"""Which study or A/B test of a database is meant."""

import logging
import unicodedata
from contextlib import suppress

from dialin.errors import Invalid, NotFound, label, shown
from dialin.storage.address import Storage, locate

_NOUNS = {"study": "study", "bandit": "A/B test"}


def study_names(storage: Storage | None) -> list[str]:
    """The names of the studies in a database, in alphabetical order.

    Args:
        storage: A SQLite file's path or a postgresql:// URL. None, which is memory, holds none.

    Raises:
        NotFound: There is no such file.
        StorageError: The database is not dialin's, or is out of reach.

    Example:
        >>> import dialin
        >>> _ = dialin.Study({"cadence": (80, 130)}, goal="minimize", storage="lab.db", name="walk")
        >>> study_names("lab.db")
        ['walk']
    """
    return _names(storage, "study")


def bandit_names(storage: Storage | None) -> list[str]:
    """The names of the A/B tests in a database. Its argument and errors are those of `study_names`.

    Example:
        >>> import dialin
        >>> _ = dialin.Bandit(["A", "B"], storage="site.db", name="banner")
        >>> bandit_names("site.db")
        ['banner']
    """
    return _names(storage, "bandit")


def default_name(storage: Storage | None) -> str:
    """The name of a study or an A/B test that is given none: its file's stem, or else "study".

    Example:
        >>> default_name("data/walk.db")
        'walk'
    """
    address = None if storage is None else locate(storage)
    return "study" if address is None or isinstance(address, str) else address.stem


def name_to_use(storage: Storage | None, name: str | None, kind: str) -> str:
    """The name to begin or resume under: `name`, or the default as the database spells it.

    `kind` is "study" or "bandit". A default that begins a new one beside others logs a warning.

    Raises:
        Invalid: The storage is PostgreSQL, and there is no `name`.
    """
    if name is None and storage is not None and isinstance(locate(storage), str):
        raise Invalid(
            f"In PostgreSQL each {_NOUNS[kind]} needs a name, or another would resume its data. "
            'Pass name=; one that was begun without is name="study".'
        )
    stem = default_name(storage)
    name, stored = label("name", stem if name is None else name), []
    if name == stem:
        with suppress(NotFound):
            stored = _names(storage, kind)
    if stored and (name := _as_stored(name, stored)) not in stored:  # as after renaming the file
        logging.getLogger("dialin").warning(
            "Beginning a new %s named %r. To resume one of %s, give its name.",
            _NOUNS[kind],
            name,
            shown(stored),
        )
    return name


def name_to_open(storage: Storage, name: str | None, kind: str) -> str:
    """The name to open: `name`, else the only one of its `kind` ("study" or "bandit"), else the file's stem.

    Raises:
        NotFound: The database has none of that name. The message lists those that it has.
    """
    stored = _names(storage, kind)
    if name is None:
        name = stored[0] if len(stored) == 1 else _as_stored(default_name(storage), stored)
    if name not in stored:
        raise NotFound(
            f"The database has no {_NOUNS[kind]} named {shown(name)}. "
            f"It has {shown(stored) if stored else 'none'}."
        )
    return name


def _as_stored(stem: str, stored: list[str]) -> str:
    """On macOS and Windows, Walk.db is walk.db. macOS also takes both encodings of an accent as one."""
    alike = [name for name in stored if _folded(name) == _folded(stem)]
    return alike[0] if alike and stem not in alike else stem


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _names(storage: Storage | None, kind: str) -> list[str]:
    if storage is None:
        return []
    from dialin.storage.database import list_names

    return list_names(storage, kind)
