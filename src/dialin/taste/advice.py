"""What earlier people suggest of a newcomer: where each standard normal variable of a taste lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialin.gp.linalg import Array
from dialin.tuned import TUNED

# The usual scatter of favourites counts like this many people's.
_PRIOR_PEOPLE = 3


@dataclass(frozen=True)
class Advice:
    centre: Array
    width: Array
    # How fast each variable's tails widen, so that a newcomer can be unlike the rest in a few ways.
    tail: Array
    # The sd between people's favourites, along the input where it is largest.
    disagreement: float

    @classmethod
    def of(cls, people: Sequence[Array], inputs: int) -> "Advice":
        """By random effects, from each person's draws. The first `inputs` variables place a favourite."""
        tuned, count = TUNED.ideal, len(people)
        means, variances = (
            np.array([moment(each, axis=1) for each in people]) for moment in (np.mean, np.var)
        )
        variances = variances.clip(1e-4, 0.8)
        is_favourite = np.arange(means.shape[1]) < inputs
        scatter = np.maximum(count * means.var(0) - (count - 1) * variances.mean(0), 0)
        favourites = (_PRIOR_PEOPLE * tuned.between_people**2 + scatter) / (_PRIOR_PEOPLE + count - 1)
        between = np.minimum(np.where(is_favourite, favourites, tuned.between_manners**2), 0.9)
        # Each person's draws already hold the prior once. Without it, they are a measurement.
        measured, noise = means / (1 - variances), variances / (1 - variances) + between
        doubt = 1 / (1 / (1 - between) + (1 / noise).sum(0))
        parts = doubt * (measured / noise).sum(0), np.sqrt(doubt + between)
        tail = np.where(is_favourite, tuned.tail_between_people * (1 - parts[1]), 0) + 1e-2
        centre, width, tails = (each[:, None].astype(np.float32) for each in (*parts, tail))
        return cls(centre, width, tails, float(np.sqrt(favourites[:inputs].max(initial=0))))

    def __call__(self, normals: Array) -> tuple[Array, Array]:
        """The newcomer's variables, and their slopes."""
        bent = self.tail * np.clip(normals, -8, 8)
        return self.centre + self.width * np.sinh(bent) / self.tail, self.width * np.cosh(bent)
