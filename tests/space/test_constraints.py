import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dialin
from dialin import Integer, Invalid, Real, Study

SPACE = {
    "a": (0, 1),
    "b": Real(0.01, 10, log=True),
    "n": Integer(0, 9),
    "shoe": ["flat", "spring"],
    "on": [True, False],
}


@pytest.mark.parametrize(
    "text",
    [
        "a + b <= 1",
        "0.2 < a * b < 0.21",
        "a ** 2 + (b - 1) ** 2 >= 1 and n % 3 == 0",
        "shoe == 'flat' or a > 0.9",
        "not (on and n < 8)",
        "max(a, b, n) <= 0.5",
        "abs(a - b) > 3 or shoe != 'spring'",
        "1e9 * a <= 1e6 * n",
        "n != 4 and -a >= -0.1",
    ],
)
def test_every_trial_and_the_best_obey_the_rule_as_python_reads_it(text):
    study = Study(SPACE, goal="maximize", constraints=[text], seed=0)
    for _ in range(7):
        trial = study.ask()
        study.tell(trial, trial.params["a"] + trial.params["b"] + trial.params["n"])
    for params in [study.best().params, *(trial.params for trial in [*study.trials, *study.ask_many(3)])]:
        assert eval(text, {}, params)


@pytest.mark.parametrize("feedback", [dialin.Number(), dialin.BestOf(3), dialin.Slider()])
@pytest.mark.parametrize("step", [None, 0.1])
def test_a_mixture_sums_to_one_and_is_varied(feedback, step):
    space = {name: Real(0, 1, step=step) for name in "pqrs"}
    study = Study(space, goal="maximize", feedback=feedback, constraints=["p + q + r + s == 1"], seed=0)
    for _ in range(8):
        trial = study.ask()
        study.tell(trial, int(trial.options[0]["p"] < 0.3))
    rows = np.array([list(option.values()) for trial in study.trials for option in trial.options])
    np.testing.assert_allclose(rows.sum(1), 1, atol=1e-9)
    assert rows.std(0).min() > 0.03


def test_a_boundary_on_a_grid_is_allowed():
    space = {name: Real(0, 0.3, step=0.1) for name in "ab"}
    study = Study(space, goal="maximize", feedback=dialin.Number(noise=0), constraints=["a + b <= 0.3"])
    assert {"a": 0.1, "b": 0.2} in [trial.params for trial in study.ask_many(10)]


def test_a_name_with_spaces_goes_in_backticks():
    study = Study({"step length": (0, 1)}, goal="maximize", constraints=["`step length` ≤ 0.1"])
    assert study.ask().params["step length"] <= 0.1


@pytest.mark.parametrize(
    "text, message",
    [
        ("__import__('os').getcwd() < a", "it can use numbers"),
        ("a.real < 1", "it can use numbers"),
        ("a = 1", "== for equal"),
        ("a + b", "needs a comparison"),
        ("1 < 2", "names no parameter"),
        ("shoe == 'flta'", "must be one of"),
        ("shoe < 1", "is text"),
        ("a < 9 ** 9 ** 9 ** 9 * -1", "No settings"),
        ("-" * 400 + "a < 1", "operations deep"),
        ("a < " + "1" * 6000, "at most 5000"),
        ("pain * 2 <= 3", "one outcome with a number"),
        ("pain <= a", "mixes parameters and outcomes"),
        ("3 < pain < 2", "no value of pain"),
    ],
)
def test_what_cannot_be_a_rule_is_refused(text, message):
    with pytest.raises(Invalid, match=message):
        Study(SPACE, goal={"time": "minimize", "pain": "track"}, constraints=[text])


WORDS = "a b n shoe on pain pi 0 1 2.5 1e308 'flat' None + - * / ** % ( ) ,"
WORDS += " < <= == != > and or not in is log( min( ` [ ] . lambda :"
terms = st.recursive(
    st.sampled_from(["a", "b", "n", "shoe", "on", "pain", "0", "2", "1e140", "'flat'", "True"]),
    lambda inner: (
        st.builds(
            "({} {} {})".format,
            inner,
            st.sampled_from(["+", "-", "*", "/", "**", "%", "<", "==", "or"]),
            inner,
        )
        | st.builds("{}({})".format, st.sampled_from(["log", "sqrt", "exp", "-", "not "]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.text(max_size=12)
    | st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)
    | st.builds("{} {} {}".format, terms, st.sampled_from(["<", ">=", "==", "!="]), terms)
)
def test_any_text_is_a_rule_or_is_refused(text):
    try:
        study = Study(SPACE, goal={"time": "minimize", "pain": "track"}, constraints=[text], seed=0)
    except Invalid as error:
        assert "onstraint" in str(error)
    else:
        assert study.ask().params.keys() == SPACE.keys()


@pytest.mark.parametrize("feedback", [dialin.Number(), dialin.BestOf(3), dialin.Slider()])
@pytest.mark.parametrize(
    "text",
    [
        "nonzero(a, b, c, n, on) <= 2",
        "nonzero(a, b, c) == 1",
        "1 < nonzero(a, b, c, n) < 4",
        "on or nonzero(a, b) < 1",
    ],
)
def test_a_count_of_nonzero_parameters_holds(text, feedback):
    space = {
        "a": (0, 1),
        "b": (-0.7, 2.3),
        "c": Real(-1, 1, step=0.1),
        "n": Integer(-2, 9),
        "on": [True, False],
    }
    study, shown = Study(space, goal="maximize", feedback=feedback, constraints=[text], seed=0), []
    for _ in range(6):
        trial = study.ask()
        study.tell(trial, int(trial.options[0]["a"] < 0.3))
        shown += [*trial.options, *([trial.at(0.4)] if isinstance(feedback, dialin.Slider) else [])]
    for params in [*shown, study.best().params]:
        assert eval(text, {"nonzero": lambda *values: np.count_nonzero(values)}, params)
    assert len({tuple(map(bool, params.values())) for params in shown}) > 1


def test_sliders_lead_to_other_ingredients():
    def miss(params):
        return np.linalg.norm(np.subtract(list(params.values()), [0, 0.7, 0, 0, 0.5]))

    space = dict.fromkeys("abcde", (0, 1))
    study = Study(space, feedback=dialin.Slider(), constraints=["nonzero(a, b, c, d, e) <= 2"], seed=0)
    for _ in range(15):
        trial = study.ask()
        study.tell(trial, min((miss(trial.at(t)), -abs(t - 0.5), t) for t in np.linspace(0, 1, 11))[2])
    assert [name for name, value in study.best().params.items() if value] == ["b", "e"]


def test_the_best_three_of_eight_ingredients_are_found():
    ideal = dict(zip("abcdefgh", [0, 0.3, 0.05, 0, 0.4, 0, 0.1, 0.15]))
    study = dialin.minimize(
        lambda **shares: sum((shares[name] - ideal[name]) ** 2 for name in ideal),
        dict.fromkeys(ideal, (0, 1)),
        constraints=[" + ".join(ideal) + " == 1", f"nonzero({', '.join(ideal)}) <= 3"],
        trials=35,
        seed=0,
    )
    used = {name: share for name, share in study.best().params.items() if share}
    assert used == pytest.approx({"b": 0.35, "e": 0.45, "h": 0.2}, abs=0.02)


@pytest.mark.parametrize(
    ("text", "words"), [("nonzero(a + b) < 1", "counts parameters"), ("nonzero(a, b) < 1", "No settings")]
)
def test_a_count_that_cannot_be_used_is_refused(text, words):
    with pytest.raises(Invalid, match=words):
        Study(SPACE, goal="maximize", constraints=[text])


def test_a_vector_is_counted_whole():
    study = Study({"w": dialin.Vector(6, -1, 1)}, goal="maximize", constraints=["nonzero(w) == 2"], seed=0)
    assert [np.count_nonzero(trial.params["w"]) for trial in study.ask_many(4)] == [2] * 4
