"""The `[page]` table of a study file, checked."""

from dataclasses import dataclass, fields
from typing import Any

from dialin.errors import Invalid, finite, flag, label, listed, shown, table, whole
from dialin.protocol import Protocol

MAX_TEXT, MAX_QUESTIONS = 50_000, 2000


@dataclass(frozen=True)
class Page:
    title: str | None = None
    question: str | None = None
    # Words for the lowest and highest rating.
    ends: list[str] | None = None
    preview: Any = None
    # How long a Python preview may take.
    preview_seconds: float = 15
    consent: str | None = None
    questions: int | None = None
    person_from: str | None = None
    completion_code: str | None = None
    # For participants. The owner always has them.
    controls: bool = False
    show_best: bool = True

    @property
    def protocol(self) -> Protocol:
        return Protocol(self.consent, self.questions, self.completion_code)

    @classmethod
    def from_keys(cls, written: object) -> "Page":
        given = table("[page]", written or {}, [field.name for field in fields(cls)])
        keys = {name: value for name, value in given.items() if value is not None}
        for name in keys.keys() & {"title", "person_from", "completion_code"}:
            label(name, keys[name])
        for name in keys.keys() & {"question", "consent"}:
            if not isinstance(keys[name], str) or not 0 < len(keys[name]) <= MAX_TEXT:
                raise Invalid(f"{name} must be text, 1 to {MAX_TEXT:,} characters; got {shown(keys[name])}.")
        for name in keys.keys() & {"controls", "show_best"}:
            flag(name, keys[name])
        if finite("preview_seconds", keys.get("preview_seconds", 1)) <= 0:
            raise Invalid(f"preview_seconds must be above 0; got {keys['preview_seconds']}.")
        if "questions" in keys:
            keys["questions"] = whole("questions", keys["questions"], 1, MAX_QUESTIONS)
        elif "completion_code" in keys:
            raise Invalid("completion_code is shown after the last question; set questions too.")
        if "ends" in keys:
            keys["ends"] = [label("Each of ends", end) for end in listed("ends", keys["ends"])]
            if len(keys["ends"]) != 2:
                raise Invalid(
                    f'ends must be two labels, like ["Awful", "Lovely"]; got {shown(keys["ends"])}.'
                )
        return cls(**keys)
