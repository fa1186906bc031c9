import copy
import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.testing import pytest_samplers as cases
from optuna.trial import TrialState

from dialin.optuna import Sampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


class OursAsSampler:
    @pytest.fixture
    def sampler(self):
        return lambda: Sampler(seed=0)


class TestBasic(OursAsSampler, cases.BasicSamplerTestCase):
    pass


class TestRelative(OursAsSampler, cases.RelativeSamplerTestCase):
    pass


class TestMultiObjective(OursAsSampler, cases.MultiObjectiveSamplerTestCase):
    pass


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 2) ** 2 + (trial.suggest_float("y", -5, 5) + 1) ** 2


def run(objective, trials, seed=0, options=None, **keywords):
    study = optuna.create_study(sampler=Sampler(seed, **options or {}), **keywords)
    study.optimize(objective, n_trials=trials, catch=ArithmeticError)
    return study


def asked(study):
    return [trial.params for trial in study.trials]


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_finds_the_optimum(direction, sign):
    study = run(lambda trial: sign * bowl(trial), 18, direction=direction)
    assert study.best_params == pytest.approx({"x": 2, "y": -1}, abs=0.05)


def test_every_kind_of_parameter_under_any_name():
    def objective(trial):
        rate, count = (
            trial.suggest_float("y0", 1e-5, 1, log=True),
            trial.suggest_int("a\nb", 10, 100, step=10),
        )
        kind, share = (
            trial.suggest_categorical("", [None, "x", 2.5]),
            trial.suggest_float("s", 0, 1, step=0.1),
        )
        return (
            (math.log10(rate) + 4) ** 2 + (count / 30 - 1) ** 2 + (kind is not None) + 9 * (share - 0.7) ** 2
        )

    assert run(objective, 35).best_value < 0.12


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_lists_as_choices_and_a_range_past_the_limits():
    def objective(trial):
        trial.suggest_int("seed", 0, 2**62)
        return sum(trial.suggest_categorical("layers", [[8, 8], [4]])) + trial.suggest_float("x", 0, 1)

    assert run(objective, 12).best_value < 4.05


def test_a_seed_repeats_a_run():
    assert asked(run(bowl, 7, 1)) == asked(run(bowl, 7, 1)) != asked(run(bowl, 7, 2))


def test_parameters_of_one_branch_are_modelled_too():
    def objective(trial):
        if trial.suggest_categorical("branch", ["plain", "tuned"]) == "plain":
            return 60 + trial.suggest_float("z", 0, 1)
        return bowl(trial)

    assert run(objective, 30).best_value < 0.01


def test_a_changed_range_keeps_the_results_that_fit():
    study = run(bowl, 15)
    study.optimize(
        lambda t: (t.suggest_float("x", -4, 6) - 2) ** 2 + (t.suggest_float("y", -5, 5) + 1) ** 2, 4
    )
    assert min(trial.value for trial in study.trials[15:]) < 0.05


def test_two_objectives_spread_along_the_front():
    def objective(trial):
        x, y = trial.suggest_float("x", -2, 3), trial.suggest_float("y", -1, 3)
        return x**2 + y**2, -((x - 1) ** 2) - y**2

    front = [t.params for t in run(objective, 25, directions=["minimize", "maximize"]).best_trials]
    on_it = [each["x"] for each in front if abs(each["y"]) < 0.1]
    assert len(on_it) >= 6
    assert np.ptp(on_it) > 0.6


@pytest.mark.parametrize("by_function", [False, True])
def test_constraints_are_learned(by_function):
    if not by_function:
        pytest.importorskip("optuna", minversion="5.0")

    def objective(trial):
        value = bowl(trial)
        if not by_function:
            trial.set_constraint("left", trial.params["x"] - 1)
        return value

    options = {"constraints_func": lambda trial: [trial.params["x"] - 1]} if by_function else {}
    assert run(objective, 22, options=options).best_params == pytest.approx({"x": 1, "y": -1}, abs=0.15)


@pytest.mark.parametrize("trouble", [optuna.TrialPruned, ArithmeticError, math.inf])
def test_trials_without_a_value_are_avoided(trouble):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if x > 0.7 and trouble is not math.inf:
            raise trouble
        return math.inf if x > 0.7 else -x

    study = run(objective, 22)
    assert study.best_value < -0.64
    assert len({each["x"] for each in asked(study)}) > 18


def test_workers_that_share_a_database_take_different_points(tmp_path):
    url = f"sqlite:///{tmp_path / 'optuna.db'}"
    run(bowl, 5, storage=url, study_name="shared")
    workers = [optuna.load_study(study_name="shared", storage=url, sampler=Sampler(0)) for _ in range(3)]
    trials = [worker.ask() for worker in workers]
    for trial in trials:  # each has drawn only part of its point when the next one starts
        trial.suggest_float("x", -5, 5)
    points = np.array([[trial.params["x"], trial.suggest_float("y", -5, 5)] for trial in trials])
    assert min(np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1)) > 0.015


def test_threads():
    study = optuna.create_study(sampler=Sampler(0))
    study.optimize(bowl, n_trials=24, n_jobs=3)
    assert {trial.state for trial in study.trials} == {TrialState.COMPLETE}
    assert study.best_value < 0.1


def test_an_exhausted_space_goes_on():
    study = run(lambda t: t.suggest_int("n", 0, 3), 7, options={"deterministic_objective": True})
    assert sorted(each["n"] for each in asked(study)[:4]) == [0, 1, 2, 3]
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 7


def test_enqueued_values_and_hyperband():
    def objective(trial):
        trial.report(value := bowl(trial), 1)
        if trial.should_prune():
            raise optuna.TrialPruned
        return value

    study = run(objective, 14, pruner=optuna.pruners.HyperbandPruner(1, 9), study_name="brackets")
    study.enqueue_trial({"x": -3.0})
    study.optimize(bowl, 1)
    assert study.trials[-1].params["x"] == -3
    assert study.best_value < 2


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda study: pickle.loads(pickle.dumps(study))])
def test_a_copy_carries_on(duplicate):
    study = duplicate(run(bowl, 9))
    study.optimize(bowl, 9)
    assert study.best_value < 0.01


def test_one_sampler_keeps_studies_apart():
    sampler = Sampler(0)
    for target in (0.2, 0.9):
        study = optuna.create_study(sampler=sampler, study_name="same")
        study.optimize(lambda trial, target=target: (trial.suggest_float("x", 0, 1) - target) ** 2, 10)
        assert study.best_params["x"] == pytest.approx(target, abs=0.02)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_search_cv():
    from optuna_integration import OptunaSearchCV
    from sklearn.base import clone
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    x = rng.standard_normal((60, 30))
    y = x @ rng.standard_normal(30) + 3 * rng.standard_normal(60)
    alphas = {"alpha": optuna.distributions.FloatDistribution(1e-4, 1e4, log=True)}
    study = optuna.create_study(direction="maximize", sampler=Sampler(0))
    search = clone(OptunaSearchCV(Ridge(), alphas, study=study, n_trials=12, cv=3)).fit(x, y)
    assert isinstance(search.study_.sampler, Sampler)
    assert 2 < search.best_params_["alpha"] < 40


def regret_with_halving(sampler, seed):
    """Of the best full trial, after 400 epochs in all."""
    rng, spent = np.random.default_rng(seed), 0
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.SuccessiveHalvingPruner())

    def objective(trial):
        nonlocal spent
        rate, decay = (
            trial.suggest_float("rate", 1e-5, 1, log=True),
            trial.suggest_float("decay", 1e-6, 0.1, log=True),
        )
        dropout, width = (
            trial.suggest_float("dropout", 0, 0.8),
            trial.suggest_int("width", 16, 1024, log=True),
        )
        regret = 0.08 * (math.log10(rate) + 3.3) ** 2 + 0.02 * (math.log10(decay) + 4.5) ** 2
        regret += 0.6 * (dropout - 0.2) ** 2 + 0.02 * (math.log2(width) - 8.5) ** 2
        trial.set_user_attr("regret", regret)
        for epoch in range(1, 21):
            spent += 1
            trial.report(loss := regret + math.exp(-epoch / 4) + rng.normal(0, 0.005), epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    while spent < 400:
        study.optimize(objective, 1)
    return study.best_trial.user_attrs["regret"]


def test_the_values_of_pruned_trials_inform_the_model():
    ours, theirs = (
        np.median([regret_with_halving(kind(seed=seed), seed) for seed in range(3)])
        for kind in (Sampler, optuna.samplers.TPESampler)
    )
    assert ours < theirs
