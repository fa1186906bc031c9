"""The ways to answer: what each shows, which answers are legal, and what they mean."""

from collections.abc import Mapping
from dataclasses import fields

from dialin.errors import Invalid, hint, shown, table
from dialin.feedback.absolute import Graded, Number, Rating, YesNo
from dialin.feedback.combined import ByOutcome
from dialin.feedback.galleries import MAX_OPTIONS, TIE, BestOf, Gallery, Marks, Ranking
from dialin.feedback.kind import Feedback
from dialin.feedback.spans import Plane, Slider

__all__ = ["KINDS", "MAX_OPTIONS", "TIE", "ByOutcome", "Feedback", "Gallery", "Graded", "feedback_from"]
__all__ += ["BestOf", "Marks", "Number", "Plane", "Ranking", "Rating", "Slider", "YesNo"]

KINDS: dict[str, type[Feedback]] = {
    each.kind: each for each in (Number, YesNo, Rating, BestOf, Ranking, Marks, Slider, Plane)
}


def _is_kind(written: object) -> bool:
    return isinstance(written, Feedback | str) or (isinstance(written, Mapping) and "kind" in written)


def feedback_from(written: object) -> Feedback:
    """Feedback from an object, or from its form in files and JSON: "yes-no", {"kind": "best-of", "k": 4}."""
    if isinstance(written, Feedback):
        return written
    if not isinstance(written, str | Mapping):
        raise Invalid(f"feedback must be like Number(), BestOf(4) or Slider(); got {shown(written)}.")
    if isinstance(written, Mapping) and written.get("kind") == ByOutcome.kind:
        written = table("outcomes", written.get("outcomes"))
    if (
        isinstance(written, Mapping)
        and written
        and "kind" not in written
        and all(map(_is_kind, written.values()))
    ):
        return ByOutcome({name: feedback_from(each) for name, each in written.items()})
    keys = {"kind": written} if isinstance(written, str) else dict(written)
    name = keys.pop("kind", None)
    if not isinstance(name, str) or name.lower() not in KINDS:
        raise Invalid(f"feedback has an unknown kind, {shown(name)}. {hint(name, KINDS)}")
    kind = KINDS[name.lower()]
    table(f"{kind.kind} feedback", keys, ["kind", *(field.name for field in fields(kind))])
    if issubclass(kind, Gallery) and "k" not in keys:
        raise Invalid(f"{kind.kind} feedback needs k, the number of options; try k = 4.")
    return kind(**keys)
