"""A questionnaire's items, and the answers that each takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dialin.errors import Invalid, finite, flag, label, listed, one_of, shown, table, whole

MAX_TEXT, MAX_REPLY, MAX_ITEMS = 50_000, 5000, 200


def text_of(field: str, written: object) -> str:
    if not isinstance(written, str) or not 0 < len(written) <= MAX_TEXT:
        raise Invalid(f"{field} must be text, 1 to {MAX_TEXT:,} characters; got {shown(written)}.")
    return written


def ends_of(field: str, written: object) -> list[str]:
    if len(ends := [label(f"Each of {field}", end) for end in listed(field, written)]) != 2:
        raise Invalid(f'{field} must be two labels, like ["Awful", "Lovely"]; got {shown(ends)}.')
    return ends


def scale_of(field: str, written: object) -> list[int]:
    if len(ends := listed(field, written)) != 2:
        raise Invalid(f"{field} must be the lowest and highest grade, like [1, 7]; got {shown(written)}.")
    return [low := whole(field, ends[0]), whole(f"The top of {field}", ends[1], low + 1, low + 100)]


@dataclass(frozen=True)
class Item:
    """One question of a form. With an `answer`, it is an attention check."""

    name: str
    question: str
    # "scale", "choice", "number" or "text".
    kind: str
    scale: list[int] | None = None
    ends: list[str] | None = None
    choices: list[str] | None = None
    optional: bool = False
    answer: Any = None

    def check(self, given: object) -> Any:
        if given is None or given == "":
            if not self.optional:
                raise Invalid(f"{shown(self.question)} needs an answer.")
            return None
        if self.scale:
            return whole(self.name, given, *self.scale)
        if self.choices:
            return one_of(self.name, given, self.choices)
        if self.kind == "number":
            return finite(self.name, given)
        if not isinstance(given, str) or len(given) > MAX_REPLY:
            raise Invalid(f"{self.name} must be text, of {MAX_REPLY:,} characters at most.")
        return given

    def to_show(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "answer"}


def items_from(field: str, written: object) -> list[Item]:
    if not 0 < len(named := table(field, written)) <= MAX_ITEMS:
        raise Invalid(f"{field} needs 1 to {MAX_ITEMS} questions.")
    return [_item(label("An item's name", name), keys) for name, keys in named.items()]


def _item(name: str, written: object) -> Item:
    keys = table(name, written, ["question", "scale", "ends", "choices", "type", "optional", "answer"])
    if len(ways := keys.keys() & {"scale", "choices", "type"}) != 1:
        raise Invalid(f'{name} needs one of: scale = [1, 7], choices = [...], type = "text" or "number".')
    kind = {"scale": "scale", "choices": "choice"}.get(ways.pop())
    item = Item(
        name,
        text_of(f"{name}'s question", keys.get("question")),
        kind or one_of(f"{name}'s type", keys["type"], ["text", "number"]),
        scale_of(f"{name}'s scale", keys["scale"]) if kind == "scale" else None,
        ends_of(f"{name}'s ends", keys["ends"]) if "ends" in keys else None,
        [label("A choice", each) for each in listed(name, keys["choices"], 300)]
        if kind == "choice"
        else None,
        flag("optional", keys.get("optional", False)),
        keys.get("answer"),
    )
    if item.choices == []:
        raise Invalid(f"{name} needs at least one choice.")
    if item.answer is not None:
        item.check(item.answer)
    return item


def checked_answers(items: Sequence[Item], given: object) -> dict[str, Any]:
    answers = table("answers", given or {}, [item.name for item in items])
    return {item.name: item.check(answers.get(item.name)) for item in items}
