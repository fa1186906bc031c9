"""Outcomes with kinds and goals of their own."""

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import BestOf, Number, Rating, Study, Target, Threshold, YesNo
from dialin.gp.kernels import Matern
from dialin.gp.process import Prior
from dialin.models.closeness import Closeness, expected_excess
from dialin.tables import export, import_table

LINE = {"x": (0, 1)}
MIXED = {"liking": BestOf(2), "pain": Number(), "ease": Rating(), "nausea": YesNo()}


def mixed_answer(options, rng):
    x = np.array([option["x"] for option in options])
    return {
        "liking": int(abs(x - 0.8).argmin()),
        "pain": (9 * x).tolist(),
        "ease": np.rint(5 - 4 * x).astype(int).tolist(),
        "nausea": (rng.random(2) < (x > 0.6) * 0.9).tolist(),
    }


@pytest.fixture(scope="module")
def mixed():
    study, rng = Study(LINE, feedback=MIXED, seed=0), np.random.default_rng(0)
    for pair in rng.random((30, 2)):
        study.add(options := [{"x": x} for x in pair], mixed_answer(options, rng))
    return study


def test_each_outcome_is_in_its_own_units(mixed):
    def at(outcome):
        return mixed.predict([{"x": 0.25}, {"x": 0.8}], outcome=outcome).mean

    assert at("pain") == pytest.approx([2.25, 7.2], abs=0.02) and at("ease") == pytest.approx([4, 2], abs=0.4)
    assert at("nausea")[0] < 0.1 and at("nausea")[1] > 0.7
    assert mixed.best().params["x"] == pytest.approx(0.8, abs=0.1) and set(mixed.best().value) == set(MIXED)


@pytest.mark.parametrize(
    ("limit", "most"), [("pain <= 3", 1 / 3), ("ease >= 3", 0.55), ("nausea <= 0.1", 0.6)]
)
def test_a_limit_holds_on_each_kind(limit, most):
    study = Study(LINE, feedback=MIXED, constraints=[limit], start=[{"x": 0.05}], seed=0)
    rng, shown = np.random.default_rng(0), []
    for _ in range(20):
        shown += (trial := study.ask()).options
        study.tell(trial, mixed_answer(trial.options, rng))
    assert max(each["x"] for each in shown) < most + 0.1 and 0.4 * most < study.best().params["x"] <= most


def test_a_table_holds_an_answer_by_outcome(mixed, tmp_path):
    study = Study(LINE, feedback=MIXED)
    for trial in mixed.trials[:3]:
        study.add(trial.options, trial.answer)
    study.add(trial.options, {"pain": [None, 1.25], "liking": "tie"})
    for name in ("a.csv", "a.xlsx"):
        export(study, tmp_path / name)
        import_table(copy := Study(LINE, feedback=MIXED), tmp_path / name)
        assert [trial.answer for trial in copy.trials] == [trial.answer for trial in study.trials]


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        ({}, "one or more"),
        ({"pain": [None, None]}, "one or more"),
        ({"pain": 3}, "pain.*list"),
        ({"pain": [3]}, "each of 2"),
        ({"nausea": [1.5, True]}, "nausea.*true or false"),
        ({"likeing": "A"}, "Did you mean 'liking'"),
        ("A", "dict"),
    ],
)
def test_a_bad_answer_names_its_outcome(answer, says):
    study = Study(LINE, feedback=MIXED)
    with pytest.raises(dialin.Invalid, match=says):
        study.tell(study.ask(), answer)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"feedback": MIXED, "constraints": ["liking >= 1"]}, "no units"),
        ({"feedback": BestOf(2), "goal": Target(1)}, "no units"),
        ({"feedback": {"a": BestOf(2), "b": BestOf(3)}}, "same options"),
        ({"feedback": {"a": Number()}}, "goal is needed"),
        ({"feedback": YesNo(0.5), "goal": Threshold(0.4)}, "between 0.5 and 1"),
        ({"goal": {"a": Threshold(1), "b": "minimize"}}, "only objective"),
        ({"goal": {"a": {"targt": 3}}}, "target = 22"),
    ],
)
def test_what_has_no_meaning_is_refused(options, says):
    with pytest.raises(dialin.Invalid, match=says):
        Study(LINE, **options)


def test_outcomes_may_be_missing_from_any_row():
    goal = {"yield": "maximize", "cost": "minimize", "heat": "track"}
    study = Study(LINE, goal=goal, constraints=["heat <= 6"], seed=0)
    for turn, x in enumerate(np.linspace(0, 1, 18)):
        values = {"yield": x, "cost": x**2, "heat": 10 * x}
        study.add({"x": x}, values | {list(goal)[turn % 3]: None})
    front = [each.params["x"] for each in study.pareto()]
    assert len(front) > 8 and 0.5 < max(front) <= 0.6 and study.ask().params["x"] <= 0.62


def test_a_preference_trades_off_against_a_measurement():
    goal, kinds = {"liking": "maximize", "cost": "minimize"}, {"liking": BestOf(2), "cost": Number()}
    study = Study(LINE, goal=goal, feedback=kinds, seed=0)
    for _ in range(12):
        trial = study.ask()
        x = np.array([option["x"] for option in trial.options])
        study.tell(trial, {"liking": int(abs(x - 0.6).argmin()), "cost": x.tolist()})
    front = [each.params["x"] for each in study.pareto()]
    assert min(front) < 0.2 and 0.4 < max(front) < 0.8


def test_closeness_agrees_with_simulation():
    f, rng = Prior(Matern(0.3)).at(np.array([[0.0], [0.2]])), np.random.default_rng(0)
    near, gaps = Closeness(f, np.array([0.3, -2.0]), np.ones(2)), rng.normal([0.3, -2.0], 1, (400_000, 2))
    assert near.mean == pytest.approx(-abs(gaps).mean(0), abs=0.01)
    assert near.variance == pytest.approx(abs(gaps).var(0), abs=0.01)
    for edge, excess in zip([-1.5, -0.2, 0.5], expected_excess(near, np.array([-1.5, -0.2, 0.5]))):
        assert excess == pytest.approx(np.maximum(-abs(gaps) - edge, 0).mean(0), abs=0.005)


@pytest.mark.parametrize("acquisition", ["auto", "ei", "ucb", "thompson"])
def test_a_target_is_met_in_the_outcomes_own_units(acquisition):
    study = Study({"x": (0, 1), "y": (0, 1)}, goal=Target(22), acquisition=acquisition, seed=0)
    for _ in range(14):
        x, y = (trial := study.ask()).params.values()
        study.tell(trial, 10 + 30 * x**2 + 5 * y)
    best = study.best()
    assert 10 + 30 * best.params["x"] ** 2 + 5 * best.params["y"] == pytest.approx(22, abs=0.2)
    assert best.value == pytest.approx(22, abs=0.2) and "bring a number to 22" in str(study)


def test_a_target_among_other_objectives():
    study = Study({"x": (0, 1), "y": (0, 1)}, goal={"ph": Target(7), "cost": "minimize"}, seed=0)
    for _ in range(20):
        x, y = (trial := study.ask()).params.values()
        study.tell(trial, {"ph": 2 + 10 * x + 2 * y, "cost": x + y})
    nearest, *rest = study.pareto()
    assert nearest.value["ph"] == pytest.approx(7, abs=0.1) and nearest.value["cost"] < 0.7
    assert rest and all(each.value["ph"] < 7.1 for each in rest)


def test_a_target_may_move_and_is_stored(tmp_path):
    Study(LINE, goal=Target(2), storage=tmp_path / "a.db").add({"x": 0.2}, 2)
    Study(LINE, goal={"target": 5}, storage=tmp_path / "a.db")
    assert Study.open(tmp_path / "a.db").spec.goal == Target(5)
    assert Study(LINE, goal={"target": "minimize"}).spec.objectives == ["target"]


@pytest.mark.parametrize(("guess", "level"), [(0, 0.5), (0, 0.8), (0.5, 0.75)])
@pytest.mark.parametrize("rising", [1, -1])
def test_a_threshold_of_yes_and_no(guess, level, rising):
    study, rng = Study(LINE, goal=Threshold(level), feedback=YesNo(guess), seed=0), np.random.default_rng(1)
    curve = stats.norm(0.35 * rising, 0.05)
    for _ in range(60):
        trial = study.ask()
        study.tell(trial, bool(rng.random() < guess + (1 - guess) * curve.cdf(rising * trial.params["x"])))
    found, truth = study.threshold("x"), rising * curve.ppf((level - guess) / (1 - guess))
    assert found.low < truth < found.high and found.value == pytest.approx(truth, abs=0.04)
    assert guess < study.predict([{"x": (1 - rising) / 2}]).mean[0] < guess + 0.15


def test_a_threshold_of_numbers_follows_the_other_parameters():
    study = Study({"x": (0, 1), "dose": dialin.Real(1, 100, log=True)}, goal=Threshold(1), seed=0)
    for _ in range(20):
        x, dose = (trial := study.ask()).params.values()
        study.tell(trial, np.log10(dose) - x**2 + 0.3)
    for x in (0.1, 0.9):
        assert study.threshold("dose", {"x": x}).value == pytest.approx(10 ** (0.7 + x**2), rel=0.02)
    assert study.best().settled
    with pytest.raises(dialin.Invalid, match=r"depends on \['x'\]"):
        study.threshold("dose")
    with pytest.raises(dialin.NotFound, match="no crossing"):
        study.threshold("x", {"dose": 100})


@pytest.mark.parametrize("feedback", [Number(), BestOf(3), dialin.Slider()], ids=str)
def test_a_batch_shares_the_value_that_the_search_chooses(feedback):
    study = Study({"heat": (100, 300), "x": (0, 1)}, goal="minimize", seed=0)
    for heat, x in np.random.default_rng(0).random((15, 2)) * [200, 1] + [100, 0]:
        study.add({"heat": heat, "x": x}, (heat - 240) ** 2 / 1e4 + 0.1 * (x - 0.5) ** 2)
    options = [
        each for trial in study.ask_many(4, feedback=feedback, same=["heat"]) for each in trial.options
    ]
    [heat] = {each["heat"] for each in options}
    assert heat == pytest.approx(240, abs=30) and len({each["x"] for each in options}) >= 4
