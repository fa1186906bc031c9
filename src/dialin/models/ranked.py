"""A second view of a table's results, for choosing among its rows.

Real screens have floors, plateaus and a few results many times the rest. A model fitted to a few dozen of
those follows their accidents, so this one sees them on a tamer scale, and keeps to its prior for longer.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from dialin.feedback.likelihood import Noise
from dialin.gp import fitting
from dialin.gp.linalg import Array
from dialin.gp.process import Prior
from dialin.models.answers import Answers
from dialin.models.cache import Cache, checkpoint
from dialin.models.individual import MAX_MEASURED
from dialin.models.measurements import Measurements
from dialin.models.model import Model
from dialin.models.scale import Scale
from dialin.models.tuning import MAX_TUNED
from dialin.tuned import TUNED

_AS_IS = Scale(1)


class Ranked(Model):
    name = "a Gaussian process of the results' normal scores"


def tamed(gains: Array) -> Array:
    """Part normal scores, which no tail can stretch, and part a log that magnifies gaps near the best."""
    ordered = np.sort(gains)
    ranks = ndtri((ordered.searchsorted(gains) + ordered.searchsorted(gains, "right")) / (2 * len(gains)))
    share = TUNED.screening.ranks
    mixed = share * _standard(ranks) + (1 - share) * Scale.of(gains, 1, -1.0).forward(gains)
    return _standard(mixed)


def _standard(values: Array) -> Array:
    return Scale.of(values, 1).forward(values)


def _scored(answers: Answers) -> Measurements:
    numbers = answers.numbers
    assert numbers is not None
    return replace(numbers, values=tamed(answers.sign * numbers.values), sd=np.full(len(numbers), np.nan))


def fit_ranked(answers: Answers, firm: bool, tunings: Cache) -> Ranked:
    """A `firm` one has the prior's hyperparameters, until there are many results."""
    priors = answers.frame.shaped(TUNED.screening.shape, False)
    hyper = priors.hyper()
    if firm and len(answers) <= TUNED.screening.firm_for:
        hyper.others[Noise.NUMBER] = np.log(TUNED.screening.firm_noise)
    else:
        first = answers.first(checkpoint(len(answers), TUNED.refit_growth))

        def tune() -> fitting.Hyper:
            data = _scored(first).sampled(MAX_TUNED).statements(_AS_IS)
            return fitting.fit(priors.hyper(), priors.even, data, priors.mean, enough=0.1).hyper

        hyper = tunings.get((first.key, "ranked"), first.trials, tune)
    data = _scored(answers).thinned(MAX_MEASURED, 1, noisy=False).statements(_AS_IS)
    posterior = Prior(hyper.kernel, priors.mean).given(data, hyper.noise)
    return Ranked(
        answers.frame,
        answers.outcome,
        posterior,
        hyper,
        _AS_IS,
        answers.promising(),
        len(answers),
        exact=True,
    )
