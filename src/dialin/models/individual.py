"""A model of one person's answers, alone."""

from dataclasses import dataclass

import numpy as np

from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array
from dialin.gp.process import Posterior, Prior, Process
from dialin.models.answers import MAX_STATEMENTS, Answers
from dialin.models.cache import Cache, checkpoint
from dialin.models.frame import marks
from dialin.models.measurements import Measurements, scaled
from dialin.models.model import Model
from dialin.models.scale import Scale
from dialin.models.tuning import Tuning, retune, tune, tune_judged
from dialin.tuned import TUNED

MAX_MEASURED = 640


@dataclass(frozen=True)
class Explanation:
    """A model, and the log probability that it gave the person's answers."""

    model: Model
    log_evidence: float
    advised: bool = False


def fit_alone(answers: Answers, hunch: bool, tunings: Cache) -> Explanation:
    judged = answers.any_judged or answers.numbers is None
    priors = answers.frame.priors(answers.outcome, judged, hunch)

    def tuned(count: int, earlier: Tuning | None = None) -> Tuning:
        first = answers.first(count)

        def make() -> Tuning:
            if judged or first.numbers is None:
                return tune_judged(first, priors, answers.frame.shaped(TUNED.faint_taste, False))
            if earlier:
                return retune(first.numbers, first.sign, priors, earlier)
            # The volume under a front counts in the user's units. A sudden pain is no slip of the pen.
            spec = first.frame.spec
            is_guarded = any(each.outcome == first.outcome not in spec.objectives for each in spec.limits)
            return tune(first.numbers, first.sign, priors, len(spec.objectives) == 1, not is_guarded)

        return tunings.get((first.key, hunch, judged), [*first.trials, earlier], make)

    def explained(tuning: Tuning) -> Explanation:
        return explain(answers, Prior(tuning.hyper.kernel, tuning.mean), tuning)

    if not len(answers):
        prior = Prior((hyper := priors.hyper()).kernel, priors.mean)
        return Explanation(Model(answers.frame, answers.outcome, prior, hyper, None, answers.rows), 0.0)
    # The form is chosen now and then, or after a surprise. Its hyperparameters are fitted more often.
    chosen = checkpoint(len(answers), TUNED.form_growth)
    if judged:
        return explained(tuned(chosen))
    if (later := checkpoint(len(answers), TUNED.late_form_growth)) >= TUNED.late_from:
        chosen = later
    while True:
        tuning, refitted = tuned(chosen), checkpoint(len(answers), TUNED.refit_growth)
        found = explained(tuned(refitted, tuning) if refitted > chosen else tuning)
        if (startled := _first_startling(answers, found.model, chosen)) is None:
            return found
        chosen = startled + 1


def explain(answers: Answers, prior: Process, tuning: Tuning, scale: Scale | None = None) -> Explanation:
    """The prior, given the answers. Numbers get a scale of their own unless one is given."""
    if len(answers.judgements or ()) > MAX_STATEMENTS:
        answers = answers.spaced(len(answers) * MAX_STATEMENTS // len(answers.judgements or ()))
    frame, hyper, numbers = answers.frame, tuning.hyper, answers.numbers
    if numbers is None:
        posterior = prior.given(answers.statements(scale), hyper.noise)
        model = Model(
            frame, answers.outcome, posterior, hyper, scale, answers.promising(), count=len(answers)
        )
        return Explanation(model, posterior.log_evidence)
    tame = numbers.without(tuning.outliers)
    scale = scale or tame.scale(answers.sign, tuning.form.warp)
    slopes = scale.slope(tame.values)
    stated = np.where(tame.sd > 0, scaled(tame.sd, slopes), 0.0)[-16:]
    noise = float(np.mean(stated**2) + hyper.noise[Noise.NUMBER] * tame.exposure[-1])
    exact, proven = (False, False) if answers.any_judged else _exactness(tame, noise)
    if len(numbers) > MAX_MEASURED:
        data = answers.statements(
            scale, tame.thinned(MAX_MEASURED, answers.sign, noisy=noise > TUNED.exact_below)
        )
    else:
        data = answers.statements(
            scale, numbers, np.isin(numbers.place, tuning.outliers) if tuning.outliers else None
        )
    posterior = prior.given(data, hyper.noise)
    facts = len(answers), noise, exact, proven, tuning.outliers
    model = Model(frame, answers.outcome, posterior, hyper, scale, answers.promising(), *facts)
    return Explanation(model, posterior.log_evidence + float(np.log(slopes).mean() * len(numbers)))


def _repeats(numbers: Measurements) -> Array:
    """The differences between results at the same settings."""
    order = np.argsort(marked := marks(numbers.rows), kind="stable")
    return np.asarray(np.diff(numbers.values[order])[np.diff(marked[order]) == 0])


def _exactness(numbers: Measurements, noise: float) -> tuple[bool, bool]:
    """Whether results are or look exact, and whether stated noise or a repeat has settled it."""
    if (numbers.sd == 0).all() or (numbers.sd > 0).any():
        return bool((numbers.sd == 0).all()), True
    differences = _repeats(numbers)
    if differences.any() or not len(differences):
        return not differences.any() and noise < TUNED.exact_below, bool(differences.any())
    # Coarse results, such as counts, repeat by chance. A floor, such as no yield, is not coarseness.
    counts = np.unique(numbers.values, return_counts=True)[1]
    fine = len(counts) > 0.7 * (len(numbers) - len(differences) - max(counts[0], counts[-1]) + 1) > 2
    return noise < TUNED.exact_below or fine or len(differences) > 3, True


def _first_startling(answers: Answers, model: Model, count: int) -> int | None:
    """The place of a result since the last tuning that calls for another."""
    numbers = answers.numbers
    if numbers is None or count == len(numbers):
        return None
    known = np.delete(numbers.values[:count], [place for place in model.outliers if place < count])
    startling = abs(numbers.values[count:] - (known.min() + known.max()) / 2) > 1.5 * np.ptp(known)
    if len(numbers) <= 100 and isinstance(model.process, Posterior):
        startling |= abs(model.process.surprises[count : len(numbers)]) > TUNED.startling_sds
    return count + int(startling.argmax()) if startling.any() else None
