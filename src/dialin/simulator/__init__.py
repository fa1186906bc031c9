"""Fitting a stochastic simulator from few runs: BOLFI (Gutmann and Corander 2016)."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dialin import display
from dialin.acquisition.search import search
from dialin.errors import Invalid, finite, shown, table, whole
from dialin.feedback import Number, feedback_from
from dialin.gp.linalg import Array, one_thread
from dialin.loop import Budget, run_function
from dialin.loop.attempt import Keywords
from dialin.records import Estimate
from dialin.simulator.design import Designer
from dialin.simulator.likelihood import Likelihood
from dialin.simulator.priors import ranges_and_quantiles
from dialin.simulator.sampling import draw
from dialin.simulator.summaries import Summarising, flattened
from dialin.space import Candidates, Params, Space
from dialin.space.parameters import Range
from dialin.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["SimulatorFit", "fit_simulator"]

DEFAULT_TRIALS, MAX_TRIALS, MAX_DRAWS = 200, 5000, 100_000
_USUAL_DRAWS = 2000


def fit_simulator(
    distance: Callable[..., Any],
    space: Mapping[str, Any] | Candidates,
    threshold: float | None = None,
    *,
    observed: Any = None,
    trials: int | None = None,
    seconds: float | None = None,
    executor: Any = None,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> "SimulatorFit":
    """The posterior of a stochastic simulator's parameters, from a few hundred runs.

    Args:
        distance: Gets the parameters as keywords, runs one simulation, and returns how far it is from the
            data; or with `observed`, its summaries. Where the simulator cannot run, it raises or returns NaN.
        space: The parameters, as for `Study`, where a SciPy distribution may stand for a parameter. Over any
            other, the prior is uniform.
        threshold: A setting's likelihood is the chance of a distance within this. By default it is 0.65 of
            the typical distance at the best fit, but at most one standard deviation of the noise under it.
        observed: The data's summaries, as a dict of numbers or lists, or as one list. Each is scaled by its
            noise near the best fit. A run may return others too, which are stored for later.
        trials: Runs in all, counting those already stored. By default 200.
        seconds, executor, workers, progress, **options: As for `minimize`.

    Returns:
        A `SimulatorFit`. If it has a `misfit`, that is a warning too.

    Raises:
        Invalid: An argument cannot be used. Other errors are as for `minimize`.

    Example:
        >>> import numpy as np
        >>> rng = np.random.default_rng(0)
        >>> def distance(mean):
        ...     return abs(rng.normal(mean, 1, 100).mean() - 2.0)
        >>> fit = dialin.fit_simulator(distance, {"mean": (-5, 5)}, trials=20, seed=0)
        >>> round(fit.best().params["mean"])
        2
    """
    if not callable(distance):
        raise Invalid(f"fit_simulator takes a function, then the space; got {shown(distance)} first.")
    known = [*inspect.signature(Study).parameters, *inspect.signature(fit_simulator).parameters]
    table("fit_simulator", options, set(known) - {"options"})
    designer = Designer(None if threshold is None else finite("threshold", threshold))
    summaries = None if observed is None else flattened("observed", observed)
    if options.setdefault("acquisition", designer) is not designer and summaries:
        raise Invalid("acquisition does not go with observed, as it would see the summaries unscaled.")
    space, priors = ranges_and_quantiles(space)
    _check_is_distance(
        options.setdefault("goal", "minimize"), feedback_from(options.get("feedback", Number()))
    )
    if trials is None:
        trials = DEFAULT_TRIALS if seconds is None else MAX_TRIALS
    budget = Budget(whole("trials", trials, 0, MAX_TRIALS), seconds, executor, workers)
    if circular := [name for name, each in Space(space).parameters.items() if each.wraps]:
        raise Invalid(f"A simulator's intervals need ranges with ends. Leave circular out of {circular[0]}.")
    designer.study = study = Study(space, **options)
    with study.journal.reading() as history:
        changed = (history.simulator.get("observed"), history.simulator.get("priors", {})) != (
            summaries,
            priors,
        )
    if changed:
        with study.journal.writing() as entry:
            entry.append("simulator", observed=summaries, priors=priors)
    job = Summarising(distance, summaries) if summaries else Keywords(distance)
    note = "The finished runs give a fit: dialin.SimulatorFit(sys.last_value.study)"
    run_function(study, job, budget, progress, note, stacklevel=2)
    if (fit := SimulatorFit(study, threshold)).misfit:
        warnings.warn(fit.misfit, stacklevel=2)
    return fit


def _check_is_distance(goal: object, feedback: object) -> None:
    if goal != "minimize" or not isinstance(feedback, Number):
        raise Invalid(f'A distance is one Number with goal="minimize"; got {feedback}, goal={shown(goal)}.')


class SimulatorFit:
    """The posterior from a study's runs so far. Another threshold, or other summaries, need no new run.

    Args:
        study: Any study of one distance, with `goal="minimize"`.
        threshold: As for `fit_simulator`.
        observed: Other values, or another choice among the stored summaries. By default, the stored ones.

    Attributes:
        study: The `Study` of every run, for plots and export.
        misfit: `None`, or a text that says that no settings reproduce the data, and by how much.

    Raises:
        Invalid: The study is not one of distances.
        NotFound: No run has given a distance, or those summaries, yet.

    Example:
        >>> study = dialin.minimize(lambda x: abs(x - 2), {"x": (0, 5)}, trials=12, seed=0)
        >>> low, high = dialin.SimulatorFit(study, threshold=0.5).intervals()["x"]
        >>> 1 < low < 2 < high < 3
        True
    """

    def __init__(self, study: Study, threshold: float | None = None, *, observed: Any = None) -> None:
        if not isinstance(study, Study):
            raise Invalid(f"SimulatorFit takes a Study; got {shown(study)}.")
        _check_is_distance(study.spec.goal, study.spec.feedback)
        self.study, threshold = study, None if threshold is None else finite("threshold", threshold)
        history, summaries = (
            study.journal.snapshot(),
            None if observed is None else flattened("observed", observed),
        )
        with one_thread():
            self._likelihood = Likelihood(history, list(history.trials.values()), threshold, summaries)
            how = self._likelihood.misfit()
        self.misfit = how and (
            f"No settings were found that reproduce the data: {how}. The posterior is only of the least bad. "
            "Check the simulator, the ranges and the summaries."
        )
        self._rng = np.random.default_rng([study.spec.seed, 1])

    @property
    def threshold(self) -> float:
        """The threshold in use."""
        return self._likelihood.threshold

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        with one_thread():
            return draw(
                self._likelihood.log_posterior, self._likelihood.region, max(count, _USUAL_DRAWS), rng
            )[:count]

    @cached_property
    def _rows(self) -> Array:
        """The draws behind the summaries, so that reading those changes no sample."""
        return self._draw(_USUAL_DRAWS, np.random.default_rng(self.study.spec.seed))

    def sample(self, n: int, seed: int | None = None) -> list[Params]:
        """Draws from the posterior, as a list of settings. They need no further run.

        Args:
            n: How many.
            seed: Gives the same draws again. Without it, each call gives new ones.
        """
        n = whole("n", n, 0, MAX_DRAWS)
        rng = self._rng if seed is None else np.random.default_rng(whole("seed", seed, 0, 2**64))
        return self._likelihood.region.decode(self._draw(n, rng))

    def best(self) -> Estimate:
        """An `Estimate` at the posterior's mode.

        Its `value`, `low` and `high` are the typical distance there. It is `settled` once the model's doubt
        is small beside the simulator's noise.
        """
        likelihood, model = self._likelihood, self._likelihood.distances
        region, features = likelihood.region, likelihood.space.features
        with one_thread():
            closeness = partial(likelihood.log_chance_under, model.lowest)  # a wide threshold has a flat top
            score = likelihood.log_posterior if likelihood.prior else closeness
            seeds = self._rows[np.argsort(-score(self._rows))[:8]]
            row = search(score, region, seeds, np.random.default_rng(0), rounds=8)[0][:1]
            value, low, high = model.scale.distance(model.at(features(row), [0, -1.96, 1.96]))[:, 0].tolist()
            doubt = np.mean(np.diff(model.at(features(self._rows), [0, 1]), axis=0))
        tried = bool((abs(likelihood.tried - row) < 1e-12).all(1).any())
        settled = len(likelihood.tried) >= 30 and bool(doubt < 0.25 * model.noise)
        return Estimate(region.decode(row)[0], value, low, high, tried, settled)

    def intervals(self) -> dict[str, tuple[float, float]]:
        """The central 95% of the posterior, as `{name: (low, high)}` for each parameter that is a range."""
        space, intervals = self._likelihood.space, {}
        for (name, each), rows, present in zip(
            space.parameters.items(), self._rows.T, space.present(self._rows).T
        ):
            if isinstance(each, Range) and present.any():
                low, high = each.values_at(
                    np.quantile(rows[present], [0.025, 0.975], method="nearest")
                ).tolist()
                intervals[name] = low, high
        return intervals

    def plot(self, parameters: list[str] | None = None, theme: str = "light", width: float = 8) -> "Figure":
        """The corner plot, as a matplotlib `Figure`: each parameter's posterior, and that of each pair.

        Args:
            parameters: The names to draw.
            theme: `"light"` or `"dark"`.
            width: In inches.
        """
        from dialin.plots.corner import corner

        draws = self._likelihood.region.decode(self._rows)
        return corner(self._likelihood.space, draws, self.best().params, parameters, theme, width)

    def __repr__(self) -> str:
        return f"SimulatorFit({len(self._likelihood.tried)} simulations, threshold={self.threshold:.3g})"

    def __str__(self) -> str:
        space, intervals = self._likelihood.space, self.intervals()
        rows = [["", "best", "95% of the posterior"]]
        for name, value in display.with_units(space, self.best().params, 3).items():
            ends = (display.setting(space, name, end, 3) for end in intervals.get(name, ()))
            rows.append([name, value, " to ".join(ends)])
        return "\n".join(filter(None, [repr(self), display.aligned(rows), self.misfit]))
