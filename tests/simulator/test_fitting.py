import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

import dialin

LINE = {"x": (-10, 10)}


def noisy(form=abs, seed=0):
    """One measurement with sd 1 came out as 2, so the posterior is N(2, 1)."""
    rng = np.random.default_rng(seed)
    return lambda x: form(rng.normal(x) - 2)


def column(fit, name="x"):
    return np.array([params[name] for params in fit.sample(2000)])


def from_results(distance, count=150, space=LINE):
    study = dialin.Study(space, goal="minimize", seed=0)
    study.add_many({"params": {"x": x}, "answer": distance(x)} for x in np.linspace(-10, 10, count))
    return study


@pytest.fixture(scope="module")
def plane():
    rng = np.random.default_rng(0)

    def distance(a, rate):
        return math.hypot(rng.normal(a - 1, 0.3), rng.normal(math.log(rate / 20), 0.2))

    space = {"a": dialin.Real(-4, 4, unit="$m$"), "rate": dialin.Real(1, 1000, log=True)}
    return dialin.fit_simulator(distance, space, trials=90, seed=0)


def test_a_known_posterior(plane):
    standard = np.array([(column(plane, "a") - 1) / 0.3, np.log(column(plane, "rate") / 20) / 0.2])
    assert standard.mean(1) == pytest.approx(0, abs=0.5)
    assert standard.std(1) == pytest.approx(1, abs=0.35)
    best = plane.best()
    assert best.params == pytest.approx({"a": 1, "rate": 20}, rel=0.2)
    assert plane.threshold < best.value and best.low < best.value < best.high
    assert plane.intervals()["a"] == pytest.approx((0.41, 1.59), abs=0.3)
    assert "90 simulations" in str(plane) and len(plane.study.trials) == 90


def test_draws_are_fresh_unless_seeded(plane):
    assert plane.sample(3) != plane.sample(3)
    assert plane.sample(3, seed=1) == plane.sample(3, seed=1)
    assert plane.sample(0) == [] and type(plane.sample(1)[0]["a"]) is float


def test_the_corner_plot(plane):
    figure = plane.plot()
    assert figure.png(40).startswith(b"\x89PNG")
    assert [axes.get_xlabel() for axes in figure.axes] == ["", "a ($m$)", "rate"]
    assert len(plane.plot(["rate"], theme="dark").axes) == 1
    with pytest.raises(dialin.Invalid, match=r"parameters.*'rate'.*'b'"):
        plane.plot(["b"])


@pytest.mark.parametrize("form", [abs, np.square, lambda e: 1e-9 * abs(e), lambda e: abs(e) - 50])
def test_the_form_of_the_distance_matters_little(form):
    draws = column(dialin.SimulatorFit(from_results(noisy(form), 300)))
    assert draws.mean() == pytest.approx(2, abs=0.3)
    assert draws.std() == pytest.approx(1, abs=0.35)


def test_a_threshold_gives_the_posterior_of_rejection_abc():
    fit, grid = dialin.SimulatorFit(from_results(noisy()), threshold=4), np.linspace(-10, 10, 401)
    accepted = np.cumsum(ndtr(4 - (grid - 2)) - ndtr(-4 - (grid - 2)))
    expected = np.interp([0.1, 0.5, 0.9], accepted / accepted[-1], grid)
    assert fit.threshold == 4
    assert np.quantile(column(fit), [0.1, 0.5, 0.9]) == pytest.approx(expected, abs=0.4)
    assert fit.best().params["x"] == pytest.approx(2, abs=0.4)


def test_an_exact_distance_closes_in_on_its_minimum():
    fits = (dialin.fit_simulator(lambda x: (x - 2) ** 2, LINE, trials=25, seed=seed) for seed in range(7))
    assert np.median([fit.intervals()["x"] for fit in fits], axis=0) == pytest.approx((2, 2), abs=0.15)


def test_both_modes_are_found():
    rng = np.random.default_rng(0)
    draws = column(dialin.fit_simulator(lambda x: abs(rng.normal(abs(x), 0.5) - 5), LINE, trials=70, seed=0))
    assert 0.2 < np.mean(draws > 0) < 0.8
    assert np.mean(abs(abs(draws) - 5) < 1.5) > 0.9


@pytest.mark.parametrize("distance", [lambda x: 0, lambda x: 3.0, lambda x: 1e140 if x > 9 else abs(x)])
@pytest.mark.parametrize("count", [1, 2, 30])
def test_odd_distances_give_finite_answers(distance, count):
    fit = dialin.SimulatorFit(from_results(distance, count))
    assert np.isfinite([fit.threshold, fit.best().high, *fit.intervals()["x"]]).all()


def test_failures_are_outside_the_posterior():
    works = noisy()
    fit = dialin.fit_simulator(lambda x: works(x) if x < 2 else math.nan, LINE, trials=60, seed=0)
    assert np.mean(column(fit) > 2.5) < 0.08
    assert sum(trial.state == "failed" for trial in fit.study.trials[30:]) <= 10


def test_whole_numbers_categories_and_constraints_on_workers():
    def distance(n, share, kind, extra=0):
        noise = np.random.default_rng([n, int(1e9 * share)]).normal(size=2)
        return math.hypot(n - 6 + noise[0], 10 * share - 3 + noise[1], 8 * (kind == "b"))

    space = {
        "n": dialin.Integer(1, 20),
        "share": (0, 1),
        "kind": ["a", "b"],
        "extra": dialin.Real(0, 1, when={"kind": "b"}),
    }
    with ThreadPoolExecutor(3) as pool:
        fit = dialin.fit_simulator(
            distance, space, constraints=["n * share <= 2"], trials=50, executor=pool, seed=0
        )
    draws = fit.sample(500)
    for params in draws + [trial.params for trial in fit.study.trials]:
        assert type(params["n"]) is int and params["n"] * params["share"] <= 2
    assert np.mean([params["kind"] == "a" for params in draws]) > 0.7
    assert fit.plot(width=5).png(30)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def distance(x):
        return abs(x - 2 + math.sin(1e4 * x))

    whole = dialin.fit_simulator(distance, LINE, trials=20, seed=0)
    for trials in (13, 20):
        resumed = dialin.fit_simulator(distance, LINE, trials=trials, seed=0, storage=tmp_path / "fit.db")
    assert [trial.params for trial in resumed.study.trials] == [trial.params for trial in whole.study.trials]
    assert dialin.SimulatorFit(dialin.Study.open(tmp_path / "fit.db")).sample(5) == whole.sample(5)


def test_ctrl_c_keeps_the_finished_runs():
    answers = [3.0, 1.0, 2.0]

    def distance(x):
        if not answers:
            raise KeyboardInterrupt
        return answers.pop()

    with pytest.raises(KeyboardInterrupt) as caught:
        dialin.fit_simulator(distance, LINE)
    assert "3 simulations" in repr(dialin.SimulatorFit(caught.value.study))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"threshold": math.nan}, "threshold must be a finite"),
        ({"treshold": 1}, "Did you mean 'threshold'"),
        ({"goal": "maximize"}, "minimize"),
        ({"feedback": dialin.YesNo()}, "one Number"),
        ({"trials": 10**6}, "trials must be from 0 to 5000"),
    ],
)
def test_bad_options_are_refused_before_anything_is_stored(options, words, tmp_path):
    with pytest.raises(dialin.Invalid, match=words):
        dialin.fit_simulator(noisy(), LINE, storage=tmp_path / "fit.db", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "prior",
    [stats.norm(0, 1), stats.lognorm(0.8), stats.uniform(1, 5), stats.beta(2, 5, scale=4), stats.poisson(4)],
    ids=lambda prior: prior.dist.name,
)
def test_a_prior_is_multiplied_in_and_stored(prior, tmp_path):
    fit = dialin.fit_simulator(noisy(), {"x": prior}, 1.0, trials=90, seed=0, storage=tmp_path / "fit.db")
    draws = prior.rvs(100_000, random_state=0)
    accepted = draws[abs(np.random.default_rng(0).normal(draws) - 2) <= 1]
    assert column(fit).mean() == pytest.approx(accepted.mean(), abs=0.35 * accepted.std())
    assert column(fit).std() == pytest.approx(accepted.std(), rel=0.25)
    again = dialin.SimulatorFit(dialin.Study.open(tmp_path / "fit.db"), 1.0)
    assert again.sample(5, seed=0) == fit.sample(5, seed=0)


@pytest.mark.parametrize(
    "prior", [stats.norm(0, -1), stats.norm([0, 1]), stats.gamma, stats.multivariate_normal([0, 0])]
)
def test_what_is_no_prior_of_one_number_is_refused(prior):
    with pytest.raises(dialin.Invalid, match="prior of x"):
        dialin.fit_simulator(noisy(), {"x": prior})


def summarised(seed=0):
    """a and b are each measured with sd 0.3, in units a million times apart. `twice` measures 2a."""
    rng = np.random.default_rng(seed)
    return lambda a, b: {
        "a": 1e3 * rng.normal(a, 0.3),
        "b": 1e-3 * rng.normal(b, 0.3),
        "twice": [rng.normal(2 * a, 0.3)],
    }


SQUARE = {"a": (-4, 4), "b": (-4, 4)}


def test_summaries_are_scaled_by_their_noise_and_can_be_changed_with_no_new_run(tmp_path):
    options = {"trials": 120, "seed": 0, "storage": tmp_path / "fit.db"}
    fit = dialin.fit_simulator(summarised(), SQUARE, observed={"a": 1e3, "b": -2e-3}, **options)
    for name, centre in [("a", 1), ("b", -2)]:
        assert column(fit, name).mean() == pytest.approx(centre, abs=0.15)
        assert column(fit, name).std() == pytest.approx(0.3, rel=0.4)
    assert fit.misfit is None
    assert dialin.SimulatorFit(dialin.Study.open(options["storage"])).intervals() == fit.intervals()
    other = dialin.fit_simulator(lambda a, b: 1 / 0, SQUARE, observed={"twice": [2.4], "b": -2e-3}, **options)
    assert column(other, "a").mean() == pytest.approx(1.2, abs=0.15)
    assert column(other, "a").std() < 0.75 * column(fit, "a").std()
    with pytest.raises(dialin.NotFound, match="'c'"):
        dialin.SimulatorFit(fit.study, observed={"c": 1})


@pytest.mark.parametrize(
    ("observed", "words"), [({"A": 1}, "Did you mean 'a'"), ({"a": "x"}, "a in observed"), ({}, "1 to 200")]
)
def test_summaries_that_cannot_be_used_are_named(observed, words):
    with pytest.raises(dialin.Invalid, match=words):
        dialin.fit_simulator(summarised(), SQUARE, observed=observed)


def test_data_that_no_setting_reproduces_are_called_so(plane):
    with pytest.warns(UserWarning, match=r"No settings were found.*(a|twice\[0\]) is \d+ sds too"):
        fit = dialin.fit_simulator(
            summarised(), SQUARE, observed={"a": 2e3, "twice": [-3]}, trials=60, seed=0
        )
    assert fit.misfit in str(fit)
    out_of_range = noisy(lambda error: abs(error - 30))
    with pytest.warns(UserWarning, match="the distance is at best"):
        dialin.fit_simulator(out_of_range, LINE, trials=40, seed=0)
    assert plane.misfit is None
