"""The modular class, its parts, and the paths that scripts import them from."""

import subprocess
import sys

import numpy as np
import pytest
from dialin.gpyopt.acquisitions.base import AcquisitionBase
from dialin.gpyopt.acquisitions.ES import AcquisitionEntropySearch
from dialin.gpyopt.core.errors import InvalidConfigError
from dialin.gpyopt.core.evaluators import LocalPenalization, Sequential
from dialin.gpyopt.core.task.space import Design_space, bounds_to_space
from dialin.gpyopt.util.general import get_quantiles
from scipy import stats

import dialin.gpyopt as GPyOpt
from dialin.gpyopt.acquisitions import AcquisitionEI, AcquisitionLCB, AcquisitionMPI
from dialin.gpyopt.experiment_design import initial_design
from dialin.gpyopt.objective_examples import experiments1d, experiments2d, experimentsNd

SQUARE = bounds_to_space([(0, 1), (0, 1)])


def bowl(x):
    return ((x - 0.3) ** 2).sum(1)


def modular(kind, model=None, batch=1, constraints=None, **keywords):
    space = GPyOpt.Design_space(space=SQUARE, constraints=constraints)
    model = model or GPyOpt.models.GPModel(optimize_restarts=5, verbose=False)
    acquisition = kind(model, space, GPyOpt.optimization.AcquisitionOptimizer(space), **keywords)
    evaluator = (Sequential if batch == 1 else LocalPenalization)(acquisition, batch)
    objective, X = GPyOpt.core.task.SingleObjective(bowl), initial_design("random", space, 5)
    return GPyOpt.methods.ModularBayesianOptimization(model, space, objective, acquisition, evaluator, X)


class OwnEI(AcquisitionBase):
    def _compute_acq(self, x):
        mean, sd = self.model.predict(x)
        density, chance, u = get_quantiles(0, self.model.get_fmin(), mean, sd)
        return sd * (u * chance + density)


class NearTheCorner(AcquisitionBase):
    def _compute_acq(self, x):
        return -((x - 0.9) ** 2).sum(1, keepdims=True)


@pytest.mark.parametrize("kind", [AcquisitionEI, AcquisitionMPI, AcquisitionLCB, OwnEI])
def test_the_modular_class(kind, tmp_path):
    search = modular(kind)
    assert search.Y is None
    search.run_optimization(max_iter=10, report_file=tmp_path / "report")
    assert search.X.shape == (15, 2)
    assert search.x_opt == pytest.approx([0.3, 0.3], abs=0.05)
    assert "YES, 15 samples" in (tmp_path / "report").read_text()


def test_an_own_acquisition_decides_within_the_constraints_and_spreads_a_batch():
    rows = modular(
        NearTheCorner, batch=3, constraints=[{"constraint": "x[:,0] - 0.5"}]
    ).suggest_next_locations()
    assert rows[0] == pytest.approx([0.5, 0.9], abs=0.01)
    assert rows[:, 0].max() <= 0.5
    assert np.linalg.norm(rows - np.roll(rows, 1, axis=0), axis=1).min() > 0.09


def test_an_own_acquisition_is_divided_by_its_cost():
    class Flat(AcquisitionBase):
        def _compute_acq(self, x):
            return np.ones((len(x), 1))

    search = modular(Flat, cost_withGradients=lambda x: (1 + bowl(x - 0.5)[:, None], None))
    assert search.suggest_next_locations()[0] == pytest.approx([0.8, 0.8], abs=0.01)


def test_replacing_the_acquisition_changes_the_proposals():
    search = GPyOpt.methods.BayesianOptimization(bowl, SQUARE)
    search.acquisition = NearTheCorner(search.model, search.space, search.acquisition_optimizer)
    assert search.suggest_next_locations()[0] == pytest.approx([0.9, 0.9], abs=0.01)


def test_an_own_model_decides():
    class Stubborn(GPyOpt.models.BOModel):
        def updateModel(self, X_all, Y_all, X_new, Y_new):
            self.count = len(X_all)

        def predict(self, X):
            return bowl(X - 0.4)[:, None], np.zeros((len(X), 1))

    search = modular(AcquisitionLCB, Stubborn())
    search.run_optimization(1)
    assert search.X[-1] == pytest.approx([0.7, 0.7], abs=0.01)
    assert search.model.count == 6


def test_parts_work_without_an_optimiser():
    space, model = Design_space(SQUARE), GPyOpt.models.GPModel(exact_feval=True)
    X = initial_design("latin", space, 8)
    model.updateModel(X, bowl(X)[:, None], None, None)
    x = np.random.rand(50, 2)
    (mean, sd), best = model.predict(x), model.get_fmin()
    u = (best - mean - 0.02) / sd
    for acquisition, expected in [
        (AcquisitionEI(model, space, jitter=0.02), -sd * (u * stats.norm.cdf(u) + stats.norm.pdf(u))),
        (AcquisitionMPI(model, space, jitter=0.02), -stats.norm.cdf(u)),
        (AcquisitionLCB(model, space, exploration_weight=3), mean - 3 * sd),
    ]:
        np.testing.assert_allclose(acquisition.acquisition_function(x), expected, atol=1e-12)
        assert acquisition.optimize()[1] <= expected.min()


def test_the_models_columns():
    space = Design_space(
        [
            {"name": "a", "domain": (-1, 1), "dimensionality": 2},
            {"name": "c", "type": "categorical", "domain": (0, 1, 2)},
            {"type": "discrete", "domain": (1, 10)},
        ]
    )
    assert (space.dimensionality, space.model_dimensionality) == (4, 6)
    assert space.get_bounds() == [(-1, 1), (-1, 1), (0, 1), (0, 1), (0, 1), (1, 10)]
    assert (space.get_continuous_dims(), space.get_discrete_dims()) == ([0, 1], [3])
    assert [each.name for each in space.space_expanded] == ["a_1", "a_2", "c", "var_2"]
    assert space.unzip_inputs([[0.1, 0.2, 2, 10]]).tolist() == [[0.1, 0.2, 0, 0, 1, 10]]
    assert space.zip_inputs([[0.1, 0.2, 0, 0, 1, 10]]).tolist() == [[0.1, 0.2, 2, 10]]
    assert space.round_optimum([[3, 0.2, 0.3, 0.6, 0.1, 5]]).tolist() == [[1, 0.2, 0, 1, 0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "-x[:,1] -.5 + abs(x[:,0]) - np.sqrt(1-x[:,0]**2) + 1",
        "np.sum(x**2, axis=1) - 1",
        "x[:, :2].sum(1) - x[:, -1] * np.pi",
        "np.linalg.norm(x - 0.5, axis=1) - 0.5",
        "np.maximum(x[:,0], np.square(x[:,1])) - np.mean(x[:, [0, 2]], axis=-1) - 0.1",
        "np.power(x[:,0], 2) % 0.3 - np.max(x, axis=1) * np.prod(x, 1) / np.log2(3)",
    ],
)
def test_constraints_mean_what_numpy_says(text):
    space, x = Design_space(bounds_to_space([(0, 1)] * 3), [{"constraint": text}]), np.random.rand(300, 3)
    expected = eval(text, {"np": np, "x": x}) <= 0
    assert 0 < expected.mean() < 1
    np.testing.assert_array_equal(space.indicator_constraints(x), expected[:, None])


@pytest.mark.parametrize(
    "text", ["open('made', 'w')", "np.save('made', x)", "x[:,2]", "x[:,0] +", "y", "np.sum(x)"]
)
def test_constraints_are_not_executed(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidConfigError, match="cannot be read"):
        Design_space(SQUARE, [{"constraint": text}])
    assert not list(tmp_path.iterdir())


def test_designs():
    space = Design_space(SQUARE)
    assert np.sort(initial_design("latin", space, 5), axis=0).T.tolist() == [[0.1, 0.3, 0.5, 0.7, 0.9]] * 2
    assert initial_design("sobol", space, 3).tolist() == [[0.5, 0.5], [0.75, 0.25], [0.25, 0.75]]
    assert sorted(initial_design("grid", space, 5).tolist()) == [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize("design", ["random", "latin"])
def test_a_design_finds_a_tiny_feasible_part(design):
    space = Design_space(bounds_to_space([(0, 1)] * 10), [{"constraint": "x[:, :-1] - x[:, 1:]"}])
    X = initial_design(design, space, 6)
    assert len(np.unique(X, axis=0)) == 6
    assert (np.diff(X) >= 0).all()


@pytest.mark.parametrize(
    "example",
    [
        experiments1d.forrester(),
        *(kind() for name, kind in vars(experiments2d).items() if not name.startswith("_")),
        *(kind(3) for kind in (experimentsNd.alpine1, experimentsNd.alpine2, experimentsNd.ackley)),
        experimentsNd.gSobol([1, 2]),
    ],
    ids=lambda example: example.name,
)
def test_examples_have_the_minimum_that_they_state(example):
    assert example.f(example.min) == pytest.approx(example.fmin, rel=1e-5, abs=1e-9)
    values = example.f(np.random.uniform(*np.transpose(example.bounds), (5000, example.input_dim)))
    assert values.shape == (5000, 1)
    assert values.min() >= example.fmin - 1e-6


def test_what_is_not_offered_names_the_nearest():
    with pytest.raises(InvalidConfigError, match="nearest is acquisition_type='EI'"):
        AcquisitionEntropySearch(None, None, None)


def test_a_deep_path_can_be_the_first_import():
    code = (
        "from dialin.gpyopt.core.task.cost import CostModel; import dialin.gpyopt.models.gpmodel, sys;"
        "dialin.gpyopt.fmodels.experiments2d.branin(); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["alpine1", "alpine2", "ackley"])
@pytest.mark.parametrize("width", [1, 2, 9])
def test_an_example_of_any_width_takes_the_width_of_its_rows(name, width):
    kind, rows = getattr(experimentsNd, name), np.random.default_rng(0).uniform(1, 9, (5, width))
    assert kind(5).f(rows) == pytest.approx(np.vstack([kind(width).f(row) for row in rows]))
    assert experimentsNd.alpine1(5).f(rows)[:, 0] == pytest.approx(
        abs(rows * np.sin(rows) + 0.1 * rows).sum(1)
    )
