"""The `[page]` table of a study file, checked. Its keys for the protocol are checked there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from dialin.errors import Invalid, finite, flag, label, shown, table
from dialin.protocol import protocol
from dialin.protocol.forms import ends_of, text_of
from dialin.web.common.origins import origins_from
from dialin.web.common.replies import STATIC


@dataclass(frozen=True)
class Page:
    title: str | None = None
    question: str | None = None
    # Words for the lowest and highest rating.
    ends: list[str] | None = None
    preview: Any = None
    # How long a Python preview may take.
    preview_seconds: float = 15
    # Whether the study learns what the preview looks like; or a function that says so.
    describe: Any = True
    person_from: str | None = None
    # For participants. The owner always has them.
    controls: bool = False
    show_best: bool = True
    language: str = "en"
    # What to show in place of the page's own words.
    words: Mapping[str, str] = field(default_factory=dict)
    origins: frozenset[str] = frozenset()

    @classmethod
    def from_keys(cls, written: object) -> "Page":
        given = table("[page]", written or {}, KEYS)
        own = {name: value for name, value in given.items() if value is not None and name in _CHECKS}
        return cls(**{name: _CHECKS[name](name, value) for name, value in own.items()})


KEYS = [*(each.name for each in fields(Page)), *protocol.KEYS]


@cache
def own_words() -> list[str]:
    """Every text that the page can show, in English. Its scripts mark each as t("...")."""
    scripts = (path.read_text(encoding="utf-8") for path in sorted(STATIC.rglob("*.js")))
    return sorted({text for script in scripts for text in re.findall(r'\bt\("([^"]+)"', script)} - {"..."})


def _words(key: str, written: object) -> dict[str, str]:
    words = {own: label(own, new) for own, new in table(f"[page.{key}]", written, own_words()).items()}
    for own, new in words.items():
        if unknown := set(re.findall(r"\{\w+\}", new)) - set(re.findall(r"\{\w+\}", own)):
            raise Invalid(f"The words for {shown(own)} have {min(unknown)}, which nothing fills in.")
    return words


def _seconds(key: str, written: object) -> float:
    if (seconds := finite(key, written)) <= 0:
        raise Invalid(f"{key} must be above 0; got {seconds:g}.")
    return seconds


def _describe(key: str, written: object) -> object:
    if not (isinstance(written, bool | str) or callable(written)):
        raise Invalid(f'{key} must be true, false or "file.py:function"; got {shown(written)}.')
    return written


def _language(key: str, written: object) -> str:
    if not isinstance(written, str) or not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*", written):
        raise Invalid(f'{key} must be a tag like "de" or "pt-BR"; got {shown(written)}.')
    return written


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(["title", "person_from"], label),
    **dict.fromkeys(["controls", "show_best"], flag),
    "question": text_of,
    "ends": ends_of,
    "preview": lambda _, written: written,
    "preview_seconds": _seconds,
    "describe": _describe,
    "language": _language,
    "words": _words,
    "origins": lambda _, written: origins_from(written),
}
