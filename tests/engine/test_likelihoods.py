"""One contract for every kind of answer. The oracle is a sampler: draw functions, simulate, keep matches."""

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin.feedback.likelihood import Noise
from dialin.gp.kernels import Matern
from dialin.gp.process import Prior
from dialin.gp.propagation import within
from dialin.models.answers import Answers
from dialin.models.frame import Frame
from dialin.tuned import TUNED

# Each kind with an answer that favours the second option, or high settings, and one that does the reverse.
KINDS = {
    "yes-no": (dialin.YesNo(), True, False),
    "rating": (dialin.Rating(), 4, 2),
    "pair": (dialin.BestOf(2), 1, 0),
    "gallery": (dialin.BestOf(3), 2, 0),
    "ranking": (dialin.Ranking(3), [2, 1, 0], [0, 1, 2]),
    "marks": (dialin.Marks(3), [0, 1, 2], [2, 0, 0]),
    "slider": (dialin.Slider(), 0.85, 0.15),
    "plane": (dialin.Plane(), (0.85, 0.85), (0.15, 0.15)),
}
PLACES = {1: [0.8], 2: [0.2, 0.8], 3: [0.2, 0.5, 0.8], 4: [0.2, 0.4, 0.6, 0.8]}
every_kind = pytest.mark.parametrize("feedback, high, low", KINDS.values(), ids=KINDS)


def study_with(feedback, answers, **options):
    study = dialin.Study({"x": (0, 1)}, feedback=feedback, seed=0, **options)
    for answer in answers:
        study.add([{"x": x} for x in PLACES[feedback.size]], answer)
    return study


def statements_of(study):
    return Answers(Frame(study.spec, study.space), study.trials, "value", 1).judgements


def sampled(data, prior, noise, x, count=400_000):
    """The posterior at x and the evidence, by weighting draws from the prior."""
    rng, points = np.random.default_rng(0), np.vstack([data.x, x])
    f = rng.multivariate_normal(np.zeros(len(points)), prior.kernel(points, points), count, method="eigh").T
    felt = f[: len(data.x)] + np.sqrt(data.exposure @ noise)[:, None] * rng.normal(size=(len(data.x), count))
    stated = felt[data.plus] - felt[data.minus] * (data.minus >= 0)[:, None]
    stated += data.effects @ rng.normal(size=(data.effects.shape[1], count))
    holds = (stated >= data.low[:, None]) & (stated <= data.high[:, None])
    weights = np.ones(count)
    for answer in np.unique(data.answer):
        own = data.answer == answer
        weights *= holds[own].all(0) + data.careless[own][0]
    mean = np.average(f[len(data.x) :], axis=1, weights=weights)
    sd = np.sqrt(np.average((f[len(data.x) :] - mean[:, None]) ** 2, axis=1, weights=weights))
    return mean, sd, np.log(weights.mean())


@every_kind
def test_the_posterior_agrees_with_a_sampler(feedback, high, low):
    study = study_with(feedback, [high])
    study.add([{"x": 0.55 - 0.5 * x} for x in PLACES[feedback.size]], low)
    data, prior, noise = statements_of(study), Prior(Matern(0.3)), np.full(len(Noise), 0.3**2)
    x = np.linspace(-0.5, 0.5, 6)[:, None]
    mean, sd, log_evidence = sampled(data, prior, noise, x)
    posterior = prior.given(data, noise)
    np.testing.assert_allclose(posterior.at(x).mean, mean, atol=0.1)
    np.testing.assert_allclose(posterior.at(x).sd, sd, rtol=0.12)
    assert posterior.log_evidence == pytest.approx(log_evidence, abs=0.25)


def test_nearly_certain_comparisons_agree_with_a_sampler():
    study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2))
    for better, worse in [(0.6, 0.1), (0.6, 0.95), (0.5, 0.3), (0.7, 0.9)]:
        study.add([{"x": better}, {"x": worse}], 0)
    data, prior, noise = statements_of(study), Prior(Matern(0.3)), np.full(len(Noise), 0.02**2)
    x = np.linspace(-0.5, 0.5, 6)[:, None]
    mean, sd, _ = sampled(data, prior, noise, x)
    belief = prior.given(data, noise).at(x)
    np.testing.assert_allclose(belief.mean, mean, atol=0.05)
    np.testing.assert_allclose(belief.sd, sd, rtol=0.06)


@every_kind
def test_an_answer_moves_the_model_its_way(feedback, high, low):
    def lead(answer):
        left, right = study_with(feedback, [answer] * 3).predict([{"x": 0.2}, {"x": 0.8}]).mean
        return right - left

    assert lead(high) > 0 > lead(low)


@every_kind
def test_one_slip_does_not_undo_many_answers(feedback, high, low):
    steady, slipped = (
        study_with(feedback, answers) for answers in ([high] * 8, [high] * 4 + [low] + [high] * 4)
    )
    at = [{"x": 0.8}]
    assert slipped.predict(at).mean[0] > steady.predict(at).mean[0] - 1.5 * steady.predict(at).sd[0] - 0.1


@every_kind
def test_contradictions_leave_finite_predictions_and_a_next_question(feedback, high, low):
    study = study_with(feedback, [high, low] * 15)
    predicted = study.predict([{"x": 0.0}, {"x": 0.8}])
    assert np.isfinite([predicted.mean, predicted.sd]).all() and (predicted.low <= predicted.high).all()
    assert len(study.ask().options) == feedback.size


@every_kind
def test_a_careless_answer_is_never_likelier_than_a_lapse(feedback, high, low):
    careless = statements_of(study_with(feedback, [high, low])).careless
    assert ((careless > 0) & (careless <= TUNED.lapse)).all()


@pytest.mark.parametrize("feedback, high, low", list(KINDS.values())[:2], ids=list(KINDS)[:2])
def test_minimize_reverses_a_grade_and_keeps_its_units(feedback, high, low):
    study = dialin.Study({"x": (0, 1)}, feedback=feedback, goal="minimize")
    for _ in range(6):
        study.add({"x": 0.2}, low), study.add({"x": 0.8}, high)
    assert study.best().params["x"] < 0.5
    np.testing.assert_allclose(study.predict([{"x": 0.2}, {"x": 0.8}]).mean, [low, high], atol=0.3)


def test_minimize_does_not_reverse_a_preference():
    assert study_with(dialin.BestOf(2), [1] * 5, goal="minimize").best().params["x"] > 0.5


def test_a_tie_brings_two_options_together():
    def gap(answers):
        return np.ptp(study_with(dialin.BestOf(2), answers).predict([{"x": 0.2}, {"x": 0.8}]).mean)

    assert gap([1, "tie", "tie", "tie"]) < 0.4 * gap([1])


def test_uneven_grades_are_learned():
    study, rng = dialin.Study({"x": (0, 1)}, feedback=dialin.Rating()), np.random.default_rng(0)
    cuts = [0.1, 0.2, 0.3, 0.9]
    for x in rng.random(80):
        study.add({"x": x}, 1 + int(np.searchsorted(cuts, x)))
    predicted = study.predict([{"x": x} for x in (0.03, 0.25, 0.45, 0.75, 0.98)]).mean
    np.testing.assert_allclose(predicted, [1, 3, 4, 4, 5], atol=0.4)


@pytest.mark.parametrize(
    "low, high", [(-1, 2), (3, np.inf), (-np.inf, -8), (7, 7.5), (-0.1, 0.1), (30, np.inf)]
)
def test_truncated_moments_agree_with_scipy(low, high):
    _, mean, shrink = within(np.array([low]), np.array([high]))
    assert mean[0] == pytest.approx(stats.truncnorm.mean(low, high), abs=1e-7)
    assert 1 - shrink[0] == pytest.approx(stats.truncnorm.var(low, high), rel=1e-3)
