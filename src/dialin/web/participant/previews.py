"""What a person is shown for each option: the kinds of `preview`."""

import os
import re
import runpy
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialin.errors import Invalid, shown, table
from dialin.web.participant.rendering import Renderer

_KINDS = 'a .frag, .js or .html file, a URL with {NAME} in it, or "file.py:function"'
_CALL = re.compile(r"(.+\.py):(\w+)")


@dataclass(frozen=True)
class Preview:
    kind: str  # "values", "script", "page", "url" or "python"
    folder: Path
    file: Path | None = None
    url: str | None = None
    render: Renderer | None = None

    def public_file(self, path: str) -> Path | None:
        """The preview's own file, or one in the `assets` folder beside it. The database is neither."""
        if self.file and path == self.file.name:
            return self.file
        # Windows would take a backslash or a colon for another machine or drive, and ask it for the file.
        if not re.fullmatch(r"assets/[^\\:]+", path):
            return None
        assets = self.folder / "assets"
        try:
            file = (self.folder / path).resolve()
            inside = file.relative_to(assets.resolve()).parts
            private = any(part.startswith(".") for part in inside) or _is_database(file)
        except (ValueError, OSError):
            return None
        return None if private else file


def _is_database(file: Path) -> bool:
    # By name first: closing a file drops the locks that SQLite holds on it in this process.
    if file.name.lower().endswith((".db", ".sqlite", ".sqlite3", "-journal", "-wal", "-shm")):
        return True
    with file.open("rb") as opened:
        return opened.read(15) == b"SQLite format 3"


def preview_from(written: object, folder: Path, names: Collection[str], seconds: float) -> Preview:
    folder = folder.absolute()
    if written is None:
        return Preview("values", folder)
    if callable(written):
        return Preview("python", folder, render=Renderer(written, folder, seconds))
    if not isinstance(written, str | os.PathLike):
        raise Invalid(f"preview must be {_KINDS}; got {shown(written)}.")
    text = os.fspath(written)
    if fields := re.findall(r"\{([^{}]*)\}", text):
        table("The preview's URL", dict.fromkeys(fields), names)
        if not text.lower().startswith(("http://", "https://", "assets/")):
            raise Invalid(f"A preview's URL starts with https://, http:// or assets/; got {shown(text)}.")
        return Preview("url", folder, url=text)
    if call := _CALL.fullmatch(text):
        beside = (folder / call[1]).parent
        return Preview("python", beside, render=Renderer(function_from(text, folder), beside, seconds))
    kinds = {
        ".js": "script",
        ".mjs": "script",
        ".frag": "script",
        ".glsl": "script",
        ".html": "page",
        ".htm": "page",
    }
    if (suffix := Path(text).suffix.lower()) not in kinds:
        raise Invalid(f"preview must be {_KINDS}; got {shown(text)}.")
    file = _existing(folder / text)
    return Preview(kinds[suffix], file.parent, file)


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise Invalid(f"preview names {file}, which does not exist.")
    return file


def function_from(written: str, folder: Path) -> Callable[..., Any]:
    if not (call := _CALL.fullmatch(written)):
        raise Invalid(f'A function is named like "file.py:function"; got {shown(written)}.')
    file, name = _existing(folder.absolute() / call[1]), call[2]
    sys.path.append(str(file.parent))  # so that it can import its neighbours
    try:
        function: Callable[..., Any] | None = runpy.run_path(str(file)).get(name)
    except Exception as error:
        raise Invalid(f"The preview {file.name} failed to load: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise Invalid(f"The preview {file.name} has no function named {name}.")
    return function
