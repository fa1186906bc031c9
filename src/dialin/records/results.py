"""What a study says about its results."""

from dataclasses import asdict, dataclass
from typing import Any

from dialin import display
from dialin.space import Params
from dialin.space.parameters import Array


@dataclass(frozen=True)
class Estimate:
    """Recommended settings. `to_json()` gives them as the HTTP API does.

    Attributes:
        params: the settings to use.
        value, low, high: the true value expected there, with its 95% interval. Dicts, where `goal` names
            outcomes.
        tried: whether these very settings were tried.
        settled: whether more trials are unlikely to gain much.

    Example:
        >>> best = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=5).best()
        >>> best.low <= best.value <= best.high
        True
    """

    params: Params
    value: Any
    low: Any
    high: Any
    tried: bool
    settled: bool

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    __str__ = display.estimate_text
    _repr_html_ = display.estimate_html


@dataclass(frozen=True)
class Prediction:
    """The true value at some settings, in your units and sign. `to_json()` gives it as the HTTP API does.

    Attributes:
        mean, sd: arrays with an entry for each setting: the value, and the doubt about it.
        low, high: its 95% interval.

    Example:
        >>> study = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=5)
        >>> study.predict([{"x": 0.1}, {"x": 0.9}]).mean.shape
        (2,)
    """

    mean: Array
    sd: Array
    low: Array
    high: Array

    def to_json(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items()}
