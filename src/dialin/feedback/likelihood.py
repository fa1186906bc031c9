"""What a judgement states about the latent function f.

People compare or grade what they feel, which is f plus noise (Thurstone 1927), and now and then they slip.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any


class Noise(IntEnum):
    """The noises that are learned, each on its own."""

    NUMBER, GRADIENT, CHOICE, VERDICT, GRADE = range(5)


@dataclass(frozen=True)
class Claim:
    """low <= f[plus] − f[minus] <= high, or with `cut`, about f[plus] less that cut point's shift."""

    plus: int
    minus: int | None = None
    low: float = 0.0
    high: float = math.inf
    cut: int | None = None


@dataclass(frozen=True)
class Likelihood:
    claims: list[Claim]
    # The chance that a careless answer comes out as this one.
    chance: float
    # Where the claims are about other points than the options: their positions between the corners.
    positions: list[Any] | None = None
