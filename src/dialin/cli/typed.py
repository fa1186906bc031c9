"""What was typed, as values. Whether they are allowed is for `Study` to say."""

import json
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase as LABELS
from typing import TYPE_CHECKING, Any

from dialin.details import DETAILS
from dialin.errors import Invalid, shown

if TYPE_CHECKING:
    from dialin.feedback import Feedback
    from dialin.space import Space

Words = Sequence[str] | None


def number(text: Any) -> Any:
    """Text that is no number stays text, so that the message about it can name the field."""
    for kind in (int, float) if isinstance(text, str) else ():
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def _json(field: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{field} is not valid JSON ({error}); got {shown(text)}.") from None


def _is_json(words: Sequence[str]) -> bool:
    return len(words) == 1 and words[0].lstrip().startswith(("{", "["))


def pairs(field: str, words: Sequence[str]) -> dict[str, str]:
    """From words such as "a=1" and "b=2,c=3"."""
    found: dict[str, str] = {}
    for pair in (pair for word in words for pair in re.split(r",(?=\s*[^\W\d][\w .-]*(?:\[\d+\])?=)", word)):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name in found:
            raise Invalid(f"{field} takes NAME=VALUE, each name once, or JSON; got {shown(pair)}.")
        found[name] = value
    return found


def numbers(field: str, words: Words) -> Any:
    """One number, or numbers by name."""
    if not words or _is_json(words):
        return _json(field, words[0]) if words else None
    if len(words) == 1 and "=" not in words[0]:
        return number(words[0])
    return {name: number(value) for name, value in pairs(field, words).items()}


def value(space: "Space", name: str, text: str) -> Any:
    from dialin.tables.cells import value_of

    if name in space.vectors:
        return [number(word) for word in re.split(r"[,\s]+", text.strip("[] "))]
    return value_of(space[name], text, number(text.removesuffix(space[name].unit or "")))


def settings(field: str, words: Words, space: "Space", size: int = 1) -> Any:
    """Parameters by name. With several options, a list of those, from names such as A.speed."""
    if not words or _is_json(words):
        return _json(field, words[0]) if words else None
    if size == 1:
        return {name: value(space, name, text) for name, text in pairs(field, words).items()}
    options: dict[str, dict[str, Any]] = {label: {} for label in LABELS[:size]}
    for written, text in pairs(field, words).items():
        label, _, name = written.partition(".")
        if label.upper() not in options or not name:
            raise Invalid(
                f"{field} needs each option's label, as in A.{space.names[0]}=1; got {shown(written)}."
            )
        options[label.upper()][name] = value(space, name, text)
    return list(options.values())


def _gathered(words: Sequence[str]) -> list[str]:
    """Each NAME=VALUE with the plain words after it, as in: order=B A C pain=3"""
    starts = [place for place, word in enumerate(words) if "=" in word]
    return [" ".join(words[start:end]) for start, end in zip(starts, [*starts[1:], len(words)])]


def answer(feedback: "Feedback", words: Sequence[str]) -> Any:
    if stray := [word for word in words if word.startswith("--")]:
        raise Invalid(f"There is no option {stray[0]}. See --help.")
    if hasattr(feedback, "parse_part") and not _is_json(words) and "=" in words[0]:
        parts = pairs("The answer", _gathered(words))
        return feedback.check_labelled(
            {name: feedback.parse_part(name, text) for name, text in parts.items()}
        )
    if _is_json(words) or any("=" in word for word in words):
        return feedback.check_labelled(numbers("The answer", words))
    return feedback.check_labelled(feedback.parse(" ".join(words)))


def feedback(text: str | None) -> Any:
    """A kind, and its numbers after colons: yes-no, best-of:4, rating:0:10."""
    from dataclasses import fields

    from dialin.feedback import KINDS

    if text is None or _is_json([text]):
        return text and _json("--feedback", text)
    kind, *values = text.split(":")
    names = [field.name for field in fields(KINDS[kind.lower()])] if kind.lower() in KINDS else values
    if len(values) > len(names):
        raise Invalid(f"--feedback {kind} takes at most {len(names)} numbers; got {shown(text)}.")
    return {"kind": kind} | dict(zip(names, map(number, values)))


def details(given: Mapping[str, Words]) -> dict[str, Any]:
    """The keywords that go with an answer."""

    def read(name: str, words: Sequence[str]) -> Any:
        if "number" in DETAILS[name].types or (_is_json(words) and DETAILS[name].types == "object"):
            return numbers(f"--{name}", words)
        return pairs(f"--{name}", words) if DETAILS[name].types == "object" else words[-1]

    return {name: read(name, words) for name, words in given.items() if words}
