"""A range for a value found in a preview: the one in its comment, or else a guess around the value."""

import colorsys
import math
import re
from dataclasses import dataclass
from typing import Any

NUMBER = r"[+-]?(?:\d{1,12}\.?\d{0,12}|\.\d{1,12})"
_RANGE = re.compile(
    rf"(?P<low>{NUMBER}?)[a-z%]{{0,4}} ?(?:to|\.\.\.?|…|–|-|,|,? ?max[:=]?) ?(?P<high>{NUMBER})",
    re.IGNORECASE,
)
_USUAL = re.compile(rf"(?:(?<!min)(?<!max)=|default:?|value:?) ?({NUMBER})", re.IGNORECASE)


@dataclass(frozen=True)
class Tunable:
    name: str
    # As in a study file's [space].
    keys: dict[str, Any]
    # What the preview has now.
    value: Any
    # The colour or vector that it is a part of.
    group: str | None = None
    chosen: bool = True

    @property
    def held(self) -> dict[str, Any]:
        return {"values": [self.value]} | {name: self.keys[name] for name in self.keys.keys() & {"unit"}}


def _plain(number: float) -> float:
    number = float(f"{number:.6g}")
    return int(number) if number.is_integer() else number


def number(name: str, value: float | None, unit: str = "", comment: str = "", whole: bool = False) -> Tunable:
    comment = re.sub(r"(?<=\d)\.\.", " ..", " ".join(comment[:300].split()))
    if value is None and (usual := _USUAL.search(comment)):
        value = float(usual[1])
    if (found := _RANGE.search(comment)) and float(found["low"]) < float(found["high"]):
        low, high = float(found["low"]), float(found["high"])
    else:
        low, high = _around(name.lower(), value, unit, whole)
    value = (low + high) / 2 if value is None else value
    keys: dict[str, Any] = {"low": _plain(low), "high": _plain(high)}
    step = 10.0 ** math.floor(math.log10((high - low) / 10) + 1e-9)
    if whole or (step == 1 and low % 1 == 0 == high % 1):
        keys, value = (
            {"low": math.floor(low), "high": math.ceil(high), "integer": True},
            round(value) if whole else value,
        )
    elif unit or "weight" in name:  # a style sheet wants round numbers
        keys["step"] = _plain(step)
    return Tunable(name, keys | ({"unit": unit} if unit else {}), _plain(value))


def _around(name: str, value: float | None, unit: str, whole: bool) -> tuple[float, float]:
    if value is None:
        return (1, 8) if whole else (0, 1)
    if "hue" in name and unit in ("", "deg") and value > 1:
        return 0, 360
    if unit == "%" and 0 <= value <= 100:
        return 0, 100
    if "weight" in name and value >= 100:
        return 300, 900
    if value == 0:
        return {"px": (0, 16), "deg": (-20, 20), "ms": (0, 400), "em": (-0.05, 0.2)}.get(unit, (0, 1))
    if not unit and not whole and 0 < value <= 1 and "scale" not in name:
        return 0, 1
    if re.search("font|text|title|heading|line|leading|scale", name):
        ends = 0.75 * value, 1.5 * value
    else:
        ends = (
            (0, 2.5 * value)
            if re.search("radius|round|blur|shadow|border|lift|offset", name)
            else (value / 2, 2 * value)
        )
    size = 10.0 ** math.floor(math.log10(abs(ends[1] - ends[0]) / 10) + 1e-9)
    return math.floor(min(ends) / size + 1e-9) * size, math.ceil(max(ends) / size - 1e-9) * size


def colour(name: str, rgb: tuple[float, float, float] | None) -> list[Tunable]:
    """Three parameters, which every kind of preview puts together again. Without `rgb`, any colour."""
    hue, lightness, saturation = colorsys.rgb_to_hls(
        *(min(max(part, 0), 1) for part in rgb or (0.8, 0.4, 0.2))
    )
    parts = [("hue", round(hue * 360), 60, "deg"), ("saturation", round(saturation * 100), 25, "%")]
    found = []
    for part, value, reach, unit in [*parts, ("lightness", round(lightness * 100), 15, "%")]:
        low, high = value - reach, value + reach
        if unit == "%":
            low, high = max(low, 0), min(high, 100)
        elif rgb is None:
            low, high = 0, 360
        found.append(
            Tunable(f"{name}-{part}", {"low": low, "high": high, "integer": True, "unit": unit}, value, name)
        )
    return found
