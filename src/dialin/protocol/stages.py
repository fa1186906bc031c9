"""The kinds of stage, and the keys that each takes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dialin.errors import Invalid, flag, label, listed, one_of, shown, table, whole
from dialin.feedback import Feedback, feedback_from
from dialin.protocol.forms import Item, ends_of, items_from, scale_of, text_of

MAX_QUESTIONS, MAX_DESIGNS = 2000, 12
EACH = "each"

# For each kind: the keys that it needs, and those that it may have.
_KINDS = {
    "text": ("text", "title seconds"),
    "break": ("seconds", "title text"),
    "practice": ("questions", "question skip"),
    "tune": ("questions", "question skip undo settle_after"),
    "hand": ("", "question seconds"),
    "check": ("question answer", "options feedback skip"),
    "repeat": ("questions", "question skip"),
    "form": ("items", "title text"),
    "compare": ("designs", "question rounds skip"),
    "rate": ("designs", "question rounds scale ends skip"),
    "end": ("", "title text code redirect"),
}
# Their questions are no trials, so no model learns from them.
ASIDE = ("practice", "check", "repeat", "compare", "rate")
BLIND = ("compare", "rate")
TUNING = ("tune", "hand")


@dataclass(frozen=True)
class Stage:
    """One table of `[[page.stages]]`. docs/user-studies.md describes the keys."""

    kind: str
    name: str
    conditions: Sequence[str] = ()
    title: str | None = None
    text: str | None = None
    question: str | None = None
    questions: int = 1
    seconds: int = 0
    settle_after: int | None = None
    skip: bool | None = None
    undo: bool | None = None
    answer: Any = None
    options: Sequence[Any] = ()
    feedback: Feedback | None = None
    items: Sequence[Item] = ()
    designs: Sequence[str] = ()
    rounds: int = 1
    scale: Sequence[int] = (1, 7)
    ends: list[str] | None = None
    code: str | None = None
    redirect: str | None = None


def _names(field: str, written: object, most: int = MAX_DESIGNS) -> list[str]:
    names = [
        label(field, each)
        for each in ([written] if isinstance(written, str) else listed(field, written, most))
    ]
    if not names or len(set(names)) < len(names):
        raise Invalid(f"{field} must be a list of different names; got {shown(written)}.")
    return names


def _address(field: str, written: object) -> str:
    if not isinstance(written, str) or not re.match(r"https?://[^{}/?#\s]+([/?#]|$)", written):
        raise Invalid(
            f"{field} must be like https://platform.example/done?id={{person}}; got {shown(written)}."
        )
    return written


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["name", "title", "code"], label),
    **dict.fromkeys(["text", "question"], text_of),
    **dict.fromkeys(["questions", "settle_after"], partial(whole, low=1, high=MAX_QUESTIONS)),
    **dict.fromkeys(["skip", "undo"], flag),
    **dict.fromkeys(["conditions", "designs"], _names),
    "seconds": partial(whole, low=0, high=10**7),
    "rounds": partial(whole, low=1, high=20),
    "answer": lambda _, written: written,
    "options": listed,
    "feedback": lambda _, written: feedback_from(written),
    "items": items_from,
    "scale": scale_of,
    "ends": ends_of,
    "redirect": _address,
}


def stages_from(written: object) -> list[Stage]:
    stages: list[Stage] = []
    for number, each in enumerate(listed("stages", written, 200), 1):
        try:
            stages.append(_stage(dict(table("A stage", each)), stages))
        except Invalid as error:
            raise Invalid(f"Stage {number}: {error}") from None
    return stages


def _stage(keys: dict[str, Any], earlier: list[Stage]) -> Stage:
    kind = one_of("kind", keys.pop("kind", None), _KINDS)
    needed, allowed = map(str.split, _KINDS[kind])
    table(f"A {kind} stage", keys, [*needed, *allowed, "name", *["conditions"] * (kind != "end")])
    if missing := [key for key in needed if key not in keys]:
        raise Invalid(f"A {kind} stage needs {' and '.join(missing)}.")
    alike = sum(stage.kind == kind for stage in earlier)
    keys.setdefault("name", f"{kind}_{alike + 1}" if alike else kind)
    stage = Stage(kind, **{key: _CHECKS[key](key, value) for key, value in keys.items()})
    if any(each.name == stage.name for each in earlier):
        raise Invalid(f"Another stage has the name {shown(stage.name)}.")
    if twice := {item.name for item in stage.items} & {i.name for each in earlier for i in each.items}:
        raise Invalid(f"Another form has an item named {shown(min(twice))}.")
    if earlier and earlier[-1].kind == "end":
        raise Invalid("Nothing comes after the end.")
    if kind == "compare" and len(stage.designs) < 2:
        raise Invalid("compare needs two designs or more.")
    if kind == "repeat" and all(each.kind != "tune" for each in earlier):
        raise Invalid("repeat asks questions of a tune stage again, so one must come before it.")
    return stage
