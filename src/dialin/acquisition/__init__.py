"""What a trial is worth, and the search for the one worth most. Everything here maximises."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialin.acquisition.rules import EI, PI, UCB, Thompson

if TYPE_CHECKING:
    from dialin.acquisition.scores import (
        expected_improvement,
        probability_of_improvement,
        thompson_draw,
        upper_confidence_bound,
    )

__all__ = [
    "EI",
    "PI",
    "UCB",
    "Thompson",
    "expected_improvement",
    "probability_of_improvement",
    "thompson_draw",
    "upper_confidence_bound",
]


def __getattr__(name: str) -> Any:
    """The scores load SciPy, which a study's options, with their rules, do not need."""
    if name not in __all__:
        raise AttributeError(f"module 'dialin.acquisition' has no attribute {name!r}")
    return getattr(import_module("dialin.acquisition.scores"), name)


def __dir__() -> list[str]:
    return __all__
