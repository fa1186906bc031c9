"""Which study or A/B test of a database is meant."""

import logging
import unicodedata
from contextlib import suppress

from dialin.errors import Invalid, NotFound, label, shown
from dialin.storage.address import Storage, locate

_NOUNS = {"study": "study", "bandit": "A/B test"}


def study_names(storage: Storage | None) -> list[str]:
    return _names(storage, "study")


def bandit_names(storage: Storage | None) -> list[str]:
    return _names(storage, "bandit")


def default_name(storage: Storage | None) -> str:
    address = None if storage is None else locate(storage)
    return "study" if address is None or isinstance(address, str) else address.stem


def name_to_use(storage: Storage | None, name: str | None, kind: str) -> str:
    """The name to begin or resume under."""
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
    """The one asked for, else the only one, else the file's."""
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
