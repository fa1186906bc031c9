"""What `storage=` may be."""

import os
import re
from pathlib import Path

from dialin.errors import Invalid, shown

Storage = str | os.PathLike[str]

_CHOICES = "a file's path, a postgresql:// URL, or None for memory"


def locate(storage: Storage) -> Path | str:
    """What `storage=` names: a file's absolute `Path`, or a PostgreSQL URL as text. Nothing is opened.

    Raises:
        Invalid: It is neither. The message quotes no URL, as one may hold a password.

    Example:
        >>> locate("sqlite:///data/walk.db").name
        'walk.db'
    """
    text = os.fspath(storage) if isinstance(storage, os.PathLike) else storage
    if not isinstance(text, str) or text.strip() in ("", ":memory:") or "\0" in text:
        raise Invalid(f"storage must be {_CHOICES}; got {shown(storage)}.")
    if text.startswith("sqlite:///"):
        return locate(text.removeprefix("sqlite:///"))
    # One slash too: that is what is left of a URL that went through pathlib.
    if not (url := re.match(r"([a-zA-Z][\w+]+):[/\\]{1,2}(.*)", text, re.DOTALL)):
        return Path(text).expanduser().absolute()
    if url[1].lower() not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise Invalid(f"storage must be {_CHOICES}; got a {url[1]}:// URL.")
    if not isinstance(storage, str) or not text.startswith(f"{url[1]}://"):
        raise Invalid("storage: give a PostgreSQL URL as text that starts with postgresql://, not as a path.")
    # An @ among the options would make a host of the rest, and so print any password there.
    if text.count("@") > 1 or re.match(r"[^:/?@]*(:\d*)?(/[^?@]*)?\?\w+=.*@", url[2]):
        raise Invalid("storage: in a URL, write an @ that is part of a name or password as %40.")
    return f"postgresql://{url[2]}"
