"""What is believed before any answer. f has a standard deviation near 1, and higher is better."""

from dataclasses import dataclass

import numpy as np

from dialin.gp.fitting import Hyper, Hyperprior
from dialin.gp.kernels import Matern, Stationary, Trend
from dialin.gp.linalg import Array
from dialin.space import Space
from dialin.tuned import TUNED, Shape


@dataclass(frozen=True)
class Bowl:
    """A prior mean: the best is more likely near `centre` than at the edges. It averages 0 over the space."""

    centre: Array
    depth: Array

    def __call__(self, x: Array) -> Array:
        return np.asarray((1 / 12 + self.centre**2 - (x - self.centre) ** 2) @ self.depth)


class Priors:
    """`hunch` has a position for each parameter, NaN where there is none. Drift adds an input, time."""

    def __init__(
        self, space: Space, drift: bool, shape: Shape, hunch: Array, fidelity: str | None = None
    ) -> None:
        self.shape, (ordered, unordered) = shape, space.layout
        groups = space.feature_groups()
        # How far rough trials can be trusted has nothing to do with the other lengthscales.
        self._rough = [1 + index for index, column in enumerate(ordered) if space.names[column] == fidelity]
        hunched = np.append(
            ~np.isnan(hunch)[np.array([*ordered, *unordered])[groups]], np.zeros(int(drift), bool)
        )
        self.width = width = int(groups.max()) + 1
        self._groups = np.append(groups, [width] * drift).astype(int)

        is_ordered = np.arange(len(hunched)) < len(ordered)
        # Two values of a category are a whole range apart.
        depth = np.where(
            hunched,
            max(shape.depth, TUNED.peaked.depth) / np.where(is_ordered, 1, 4),
            is_ordered * shape.depth,
        )
        centre = np.append(space.features(np.nan_to_num(hunch[None]))[0], np.zeros(int(drift))) * hunched
        self.mean = Bowl(centre, depth / np.sqrt(width))

        left = TUNED.hunch_variance ** hunched[: len(groups)].mean()
        trend = np.array([1.0, *np.divide(shape.trend, width)]) * [1, left, 1, 1, 1]
        self._trend = Trend(trend.tolist(), len(hunched), len(ordered) * (width > 1))
        count = width + drift
        likeliest, log_sds = np.array(
            [
                (shape.bumps[0] * left, shape.bumps[1]),
                *[(shape.lengthscale[0] * np.sqrt(width), 0.0)] * count,
                *zip(trend, [1.0, *[shape.trend_log_sd] * 4]),
                *[(variance * shape.noisier, log_sd) for variance, log_sd in TUNED.noises],
                TUNED.offset_variance,
                TUNED.odds_of_sharing,
            ]
        ).T
        self.logs = np.log(likeliest)
        self.even, self.uneven = (
            self._hyperprior(log_sds, count, shape.lengthscale[1], apart)
            for apart in (shape.unevenness, TUNED.very_uneven)
        )

    def _hyperprior(self, log_sds: Array, count: int, together: float, apart: float) -> Hyperprior:
        covariance = np.diag(log_sds**2)
        covariance[1 : count + 1, 1 : count + 1] = together**2 + apart**2 * np.eye(count)
        covariance[self._rough, self._rough] += TUNED.fidelity_log_sd**2
        return Hyperprior(self.logs, np.linalg.inv(covariance))

    def hyper(self, logs: Array | None = None, profile: type[Stationary] = Matern) -> Hyper:
        """The likeliest, unless other logs are given."""
        kernel = profile(np.ones(self._groups.max() + 1), groups=self._groups) + self._trend
        return Hyper(kernel, self.logs).with_logs(self.logs.copy() if logs is None else logs)
