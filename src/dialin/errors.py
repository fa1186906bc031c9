"""The errors that dialin raises, and the checks of plain values that every part shares."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Any, cast

MAX_NAME = 200
MAX_ITEMS = 2_000_000
_REAL: tuple[type, ...] = (float, Real)  # float first, as the abstract check is slow


class Error(Exception):
    """The base of every error that dialin raises on purpose.

    A message names the field, what came and what would work. A refused call changes nothing.

    Example:
        >>> try:
        ...     dialin.Real(1, 0)
        ... except dialin.Error as error:
        ...     print(error)
        low must not be above high; got low=1.0, high=0.0.
    """


class Invalid(Error, ValueError):
    """The input cannot be used. It is also a `ValueError`.

    Example:
        >>> dialin.Study({"x": (0, 1)}, goal="lowest")
        Traceback (most recent call last):
        dialin.errors.Invalid: goal cannot be 'lowest'...
    """


class NotFound(Error):
    """There is no such study, trial or person, or no result to give a best from.

    Example:
        >>> dialin.Study({"x": (0, 1)}, goal="minimize").trial(7)
        Traceback (most recent call last):
        dialin.errors.NotFound: There is no trial 7...
    """


class Conflict(Error):
    """The call contradicts what is recorded.

    Example:
        >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
        >>> study.tell(study.add({"x": 0.5}, 3), 4)
        Traceback (most recent call last):
        dialin.errors.Conflict: Trial 1 is already answered 3.0...
    """


class Exhausted(Error):
    """Nothing is left to try.

    Example:
        >>> study = dialin.Study({"on": [True, False]}, goal="minimize", feedback=dialin.Number(noise=0))
        >>> rows = study.add({"on": True}, 1), study.add({"on": False}, 2)
        >>> study.ask()
        Traceback (most recent call last):
        dialin.errors.Exhausted: ...
    """


class StorageError(Error):
    """The database cannot be read or written. What it acknowledged earlier is intact.

    Example:
        >>> import pathlib
        >>> size = pathlib.Path("notes.db").write_text("These notes are no database.")
        >>> dialin.Study.open("notes.db")
        Traceback (most recent call last):
        dialin.errors.StorageError: ...
    """


def shown(value: object) -> str:
    """A value as a message quotes it, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def hint(name: object, known: Iterable[str]) -> str:
    """The nearest known name, or else the list of them."""
    from difflib import get_close_matches

    by_case = {str(option).casefold(): option for option in known}
    if close := get_close_matches(str(name).casefold()[:MAX_NAME], by_case, n=1):
        return f"Did you mean {by_case[close[0]]!r}?"
    names = [shown(option) for option in islice(by_case.values(), 20)]
    return f"Use one of [{', '.join(names)}{', ...' * (len(by_case) > len(names))}]."


def finite(field: str, value: object) -> float:
    number = cast(float, value)
    if isinstance(value, bool) or not isinstance(value, _REAL) or not -1e150 < number < 1e150:
        raise Invalid(f"{field} must be a finite number, smaller than 1e150; got {shown(value)}.")
    return float(number)


def whole(field: str, value: object, low: float = -(2**53), high: float = 2**53) -> int:
    is_whole = isinstance(value, Integral) or (
        isinstance(value, Real) and math.isfinite(value) and float(value).is_integer()
    )
    if isinstance(value, bool) or not is_whole:
        raise Invalid(f"{field} must be a whole number; got {shown(value)}.")
    number: int = int(value)  # type: ignore[call-overload]
    if not low <= number <= high:
        raise Invalid(f"{field} must be from {low} to {high}; got {shown(number)}.")
    return number


def flag(field: str, value: object) -> bool:
    if not isinstance(value := plain(value), bool):
        raise Invalid(f"{field} must be true or false; got {shown(value)}.")
    return value


def one_of(field: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise Invalid(f"{field} cannot be {shown(value)}. {hint(value, known)}")
    return value


def label(field: str, value: object) -> str:
    """A name given by the user: of a study, a parameter, a person."""
    if not isinstance(value, str) or not 0 < len(value) <= MAX_NAME or not _visible(value):
        raise Invalid(f"{field} must be one line of text, 1 to {MAX_NAME} characters; got {shown(value)}.")
    return str(value)


def identifier(field: str, value: object) -> str:
    """People, visitors and orders are often numbered, and 17 is the same one as "17"."""
    if not isinstance(value, str | bool) and isinstance(value, Integral) and abs(int(value)) < 10**100:
        return str(value)
    return label(field, value)


def _visible(text: str) -> bool:
    return not any(char < " " or "\ud800" <= char <= "\udfff" for char in text)


def table(field: str, value: object, known: Collection[str] | None = None) -> Mapping[str, Any]:
    """A dict, whose keys are all among those known."""
    if not isinstance(value, Mapping):
        raise Invalid(f"{field} must be a dict of names and values; got {shown(value)}.")
    for key in value:
        if known is not None and key not in known:
            raise Invalid(f"{field} has an unknown name, {shown(key)}. {hint(key, known)}")
    return value


def listed(field: str, value: object, most: int = MAX_ITEMS) -> list[Any]:
    """The items. An endless or huge source is refused without being read to its end."""
    if isinstance(value := plain(value), str | bytes | Mapping) or not isinstance(value, Iterable):
        raise Invalid(f"{field} must be a list; got {shown(value)}.")
    if len(items := list(islice(value, most + 1))) > most:
        raise Invalid(f"{field} takes at most {most:,} items; got more.")
    return items


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it holds."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
