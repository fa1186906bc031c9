"""What the files of studies and of A/B tests share: TOML whose keys are a constructor's keywords."""

import inspect
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize

from dialin.errors import Invalid, NotFound, shown, table
from dialin.storage.address import Storage, locate

MAX_BYTES = 5_000_000


@contextmanager
def reading(path: Path) -> Iterator[dict[str, Any]]:
    """The file's keys. A refusal of what is then done with them names the file."""
    try:
        yield _read(path)
    except Invalid as error:
        raise type(error)(f"{path}: {error}") from None


def is_test(keys: Mapping[str, Any]) -> bool:
    return "arms" in keys and "space" not in keys


def keywords(
    path: Path, keys: Mapping[str, Any], kind: type, storage: Storage | None, extra: Sequence[str] = ()
) -> dict[str, Any]:
    """The keys but for `[page]`, with the file's own name and storage. `extra` keys are allowed too."""
    known = [*inspect.signature(kind).parameters, "page", *extra]
    table("The file", keys, known if "space" in keys else [*known, "arms"])
    _check_placement(keys, known)
    stem = _stem(path)
    given = {key: value for key, value in keys.items() if key != "page"}
    if is_test(keys):  # a line that is taken out of the file is taken back
        given = {"policy": "auto", "prior": (), "min_share": 0, **given}
    return {
        "name": stem,
        **given,
        "storage": storage or beside(path, "storage", keys.get("storage", f"{stem}.db")),
    }


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Invalid(f"A study file holds at most {MAX_BYTES:,} bytes. Put long lists in `candidates`.")
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise NotFound(f"There is no study file {path}. `dialin init {path}` writes one.") from None
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Invalid("It is not UTF-8 text. Save it with the encoding UTF-8.") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = ", in " + shown(text.split("\n")[int(place[1]) - 1].strip()) if place else ""
        raise Invalid(
            f'It is not valid TOML: {error}{line}. Each key comes once, text goes in straight "quotes", '
            'numbers are like 0.5 with the unit apart (unit = "ms"), booleans are true or false, '
            "and paths use /."
        ) from None


def _stem(path: Path) -> str:
    """As its folder spells it. On macOS and Windows, Walk.toml opens walk.toml, and is the same study."""
    with suppress(OSError):
        names = [each.name for each in path.parent.iterdir()]
        if path.name not in names:
            alike = (name for name in names if _caseless(name) == _caseless(path.name))
            return Path(next(alike, path.name)).stem
    return path.stem


def _caseless(name: str) -> str:
    return normalize("NFC", name).casefold()


def _check_placement(keys: Mapping[str, Any], known: list[str]) -> None:
    """A line added at the end of a file lands in its last table, where it would do nothing."""
    for section in ("space", "page"):
        for name, value in table(section, keys.get(section, {})).items():
            if name in known and not (section == "space" and _could_be_parameter(name, value)):
                raise Invalid(f"{name} is inside [{section}]. Move it to the top, above the first [table].")


def _could_be_parameter(name: str, value: object) -> bool:
    if isinstance(value, dict):
        return "kind" not in value and not value.keys().isdisjoint(["low", "high", "values"])
    is_plain_list = isinstance(value, list) and not any(isinstance(each, dict) for each in value)
    return is_plain_list and name not in ("constraints", "learn_from")


def beside(path: Path, field: str, written: object) -> Storage:
    if not isinstance(written, str) or not written.strip():
        raise Invalid(f"{field} must be a path in quotes; got {shown(written)}.")
    if re.search(r"[\x00-\x1f]", written):  # TOML reads the \n of "data\new.db" as a line's end
        raise Invalid(f"In {field}, write / in place of each backslash; got {shown(written)}.")
    if isinstance(locate(written), str):
        return written
    return path.absolute().parent / Path(written.removeprefix("sqlite:///")).expanduser()


def is_study_file(source: Storage) -> bool:
    return Path(source).suffix.lower() == ".toml"
