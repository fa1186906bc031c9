"""What may be told beside an answer. The log and every interface take their fields from here."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from dialin.errors import Invalid, finite, listed, plain, shown, table

if TYPE_CHECKING:
    from dialin.records import Spec

MAX_TAGS, MAX_REASON = 10_000, 1000


def _sd(sd: object, spec: "Spec", params: Mapping[str, Any]) -> float | dict[str, float]:
    if isinstance(sd, Mapping):
        return {name: _not_negative(value) for name, value in table("sd", sd, spec.signs).items()}
    if len(spec.signs) > 1:
        raise Invalid(f"With several outcomes, sd must be a dict by outcome; got {shown(sd)}.")
    return _not_negative(sd)


def _not_negative(sd: object) -> float:
    if (number := finite("sd", sd)) < 0:
        raise Invalid(f"sd must be 0 or more; got {number}.")
    return number


def _gradient(gradient: object, spec: "Spec", params: Mapping[str, Any]) -> dict[str, float]:
    if len(spec.objectives) > 1:
        raise Invalid("gradient needs a study with one objective.")
    columns = {name: spec.space[name] for name in spec.space.flat(params)}
    smooth = [name for name, each in columns.items() if each.count == math.inf and not each.wraps]
    if not isinstance(gradient, Mapping):
        slopes = [gradient] if isinstance(gradient, int | float) else listed("gradient", gradient)
        if len(slopes) != len(smooth):
            raise Invalid(f"gradient needs a slope for each of {shown(smooth)}; got {shown(gradient)}.")
        gradient = dict(zip(smooth, slopes))
    slopes_by_name = table(
        "gradient (for real ranges that are not circular)", spec.space.flat(gradient), smooth
    )
    return {name: finite(f"The gradient for {name}", slope) for name, slope in slopes_by_name.items()}


def _cost(cost: object, *_: object) -> float:
    if (number := finite("cost", cost)) <= 0:
        raise Invalid(f"cost must be above 0; got {number}.")
    return number


def _tags(tags: object, *_: object) -> Any:
    values = {name: plain(value) for name, value in table("tags", tags).items()}
    try:
        text = json.dumps(values, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise Invalid("tags must hold only text, finite numbers, booleans, lists and dicts.") from None
    if len(text) > MAX_TAGS:
        raise Invalid(f"tags may take {MAX_TAGS:,} characters as JSON; got {len(text):,}.")
    return json.loads(text)


@dataclass(frozen=True)
class Detail:
    # Its types in JSON.
    types: str
    about: str
    check: Callable[[Any, "Spec", Mapping[str, Any]], Any]
    needs_a_number: bool = False


def _detail(*facts: Any) -> Any:
    return field(default=None, metadata={"detail": Detail(*facts)})


@dataclass(frozen=True, kw_only=True)
class Details:
    sd: Any = _detail("number object", "The answer's standard deviation, or one by outcome.", _sd, True)
    gradient: Any = _detail("number array object", "The objective's slopes, by parameter.", _gradient, True)
    cost: float | None = _detail("number", "What the trial cost, in any one unit.", _cost)
    tags: dict[str, Any] | None = _detail("object", "Notes to keep with the result.", _tags)
    reason: str | None = _detail("string", "Why it failed.", lambda reason, *_: str(reason)[:MAX_REASON])


DETAILS: dict[str, Detail] = {each.name: each.metadata["detail"] for each in fields(Details)}
