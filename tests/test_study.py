import pickle

import numpy as np
import pytest

import dialin
from benchmarks.people import Person, Taste, study_for
from dialin import (
    BestOf,
    Conflict,
    Invalid,
    Marks,
    NotFound,
    Number,
    Ranking,
    Rating,
    Real,
    Slider,
    Study,
    YesNo,
)
from dialin.space.region import Region

LINE = {"x": (0, 1)}
KINDS = [Number(), YesNo(), Rating(), BestOf(2), BestOf(4), Ranking(3), Marks(4), Slider()]


def measuring(**options):
    return Study(LINE, goal="minimize", seed=0, **options)


@pytest.mark.parametrize("seed", range(20))
def test_a_restart_at_any_step_and_reading_change_no_question(tmp_path, seed):
    feedback, taste = KINDS[seed % len(KINDS) if seed < 16 else 0], Taste.drawn("bowl", 2, seed)
    unbroken, person = study_for(taste, feedback, seed), Person(taste, seed, noise=0.05 * (seed < 18))
    names = ["ann", "bo"] if 8 <= seed < 16 else [None]
    for step in range(14):
        restarted = study_for(taste, feedback, seed, storage=tmp_path / "study.db")
        expected, trial = (study.ask(names[step % len(names)]) for study in (unbroken, restarted))
        assert trial.options == expected.options
        answer = person.answer(trial)
        unbroken.tell(expected, answer), restarted.tell(trial, answer)
        unbroken.predict([unbroken.best().params])
    assert Study.open(tmp_path / "study.db").best() == unbroken.best()


def test_a_seed_is_made_once_and_kept(tmp_path):
    first = Study(LINE, goal="minimize", storage=tmp_path / "a.db")
    again = Study(LINE, goal="minimize", storage=tmp_path / "a.db")
    assert (again.spec.seed, again.version, again.name) == (first.spec.seed, 1, "a")


def test_an_answer_sent_twice_counts_once_and_another_conflicts(storage):
    study = Study(LINE, feedback=BestOf(3), storage=storage, name="study")
    trial = study.ask("ann")
    assert study.ask("ann") == trial
    told = study.tell(trial, 2)
    version = study.version
    assert study.tell(trial.id, "c") == told and told.to_json()["answer"] == "C"
    for refused in (lambda: study.tell(trial, "A"), lambda: study.skip(trial), lambda: study.fail(trial)):
        with pytest.raises(Conflict, match="already answered 'C'"):
            refused()
    assert study.version == version


def test_a_pending_trial_comes_back_only_if_it_is_still_what_was_asked():
    study = Study({"x": (0, 1), "slope": (0, 10)}, goal="minimize")
    flat = study.ask("ann", fixed={"slope": 0})
    steep = study.ask("ann", fixed={"slope": 7.3})
    assert (flat.params["slope"], steep.params["slope"]) == (0, 7.3)
    assert study.ask("ann", fixed={"slope": 7.3}) == steep
    study.set_range("x", 0, 0.01)
    assert study.ask("ann").params["x"] <= 0.01


def test_undo_reopens_only_that_persons_last_trial(storage):
    study = measuring(storage=storage, name="study")
    first = study.tell(study.ask("ann"), 1.0, cost=3)
    study.tell(study.ask("bo"), 2.0)
    undone = study.undo("ann")
    assert (undone.id, undone.state, undone.cost, undone.earlier_answers) == (
        first.id,
        "pending",
        None,
        (1.0,),
    )
    assert study.ask("ann").id == first.id and study.best().value == 2
    with pytest.raises(NotFound):
        study.undo("ann")


def test_a_number_names_a_person_unless_it_is_huge():
    study = measuring()
    assert study.ask(np.int64(7)) == study.ask("7")
    with pytest.raises(Invalid, match="a huge number"):
        study.ask(10**5000)


def test_a_key_adds_once():
    study = measuring()
    assert study.add({"x": 0.1}, 1, key="row 1") == study.add({"x": 0.1}, 1, key="row 1")
    assert len(study.trials) == 1


def test_many_are_added_all_or_none(storage):
    study = measuring(storage=storage, name="study")
    with pytest.raises(Invalid, match=r"Row 2: x must be from"):
        study.add_many([{"params": {"x": 0.1}, "answer": 1}, {"params": {"x": 7}, "answer": 1}])
    assert study.trials == []


def test_what_a_caller_changes_is_only_their_copy():
    study = Study(LINE, goal={"a": "minimize"})
    trial = study.add({"x": 0.1}, {"a": 1}, tags={"list": [1]})
    trial.params["x"], trial.answer["a"] = 9, 9
    trial.tags["list"].append(2), study.best().params.clear()
    [kept] = study.trials
    assert (kept.params, kept.answer, kept.tags) == ({"x": 0.1}, {"a": 1}, {"list": [1]})


def test_values_come_back_plain():
    space = {"r": (0, 1), "n": dialin.Integer(1, 99, log=True), "l": np.array([1, 2, 4]), "c": ["a", True]}
    study = Study(space | {"s": Real(0, 1, step=0.1), "k": (3, 3)}, goal="minimize", seed=0)
    for _ in range(8):
        params = study.tell(study.ask(), np.float32(len(study.trials) % 3)).params
        assert [type(params[name]) for name in "rnls"] == [float, int, int, float]
        assert params["s"] == round(params["s"], 1) and params["k"] == 3


def test_forget_erases_a_person_for_good(tmp_path):
    path = tmp_path / "study.db"
    study = measuring(storage=path)
    other_process = Study.open(path)
    study.add({"x": 0.2}, 5.0, person="bo")
    secret = study.add({"x": 0.123456789}, 0.987654321, person="annabel", tags={"note": "limps"})
    study.set_range("x", 0, 0.5, person="annabel")
    assert other_process.best("annabel").value == 0.987654321
    study.forget("annabel")
    for each in (study, other_process, Study.open(path)):
        assert (each.people, each.best().value) == (["bo"], 5.0)
    assert not any(word in path.read_bytes() for word in (b"annabel", b"123456789", b"987654321", b"limps"))
    assert study.ask().id > secret.id


def test_an_edit_that_fits_takes_effect(database):
    Study({"x": (0, 10), "c": ["a", "b"]}, goal="minimize", storage=database, name="study").add(
        {"x": 9, "c": "a"}, 1.0
    )
    edited = Study({"x": (0, 2), "c": ["a", "b", "new"]}, goal="minimize", storage=database, name="study")
    assert edited.ask().params["x"] <= 2 and edited.trials[0].params == {"x": 9, "c": "a"}
    assert Study.open(database).ranges() == {"x": (0, 2)}


@pytest.mark.parametrize(
    "edit, reason",
    [
        ({"goal": "maximize"}, "goal='minimize'"),
        ({"space": {"x": (0, 10)}}, r"\['c'\] would be added or gone"),
        ({"space": {"x": (0, 10), "c": ["b", "d"]}}, "c must be one of"),
        ({"space": {"x": (0, 10), "c": (0, 1)}}, "do not fit"),
        ({"space": {"x": dialin.Integer(0, 10), "c": ["a", "b"]}}, "whole number"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(tmp_path, edit, reason):
    keys = {"space": {"x": (0, 10), "c": ["a", "b"]}, "goal": "minimize", "storage": tmp_path / "s.db"}
    Study(**keys).add({"x": 2.5, "c": "a"}, 1.0)
    before = (tmp_path / "s.db").read_bytes()
    with pytest.raises(Invalid, match=reason):
        Study(**keys | edit)
    assert (tmp_path / "s.db").read_bytes() == before


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"space": {}}, "1 to 200 parameters"),
        ({"space": {"x": [0, 1]}}, "could be a range or two values"),
        ({"space": {"x": (1, 0)}}, "x: low must not be above high"),
        ({"space": {"x": (0, float("inf"))}}, "finite"),
        ({"space": {"x": {"low": 0, "hihg": 1}}}, "Did you mean 'high'"),
        ({"space": {"x": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ({"space": {"x": ["a", "a"]}}, "different values"),
        ({"space": {"x": range(10**9)}}, "over 1000 values"),
        ({"space": {"x": Real(0, 1, when={"y": 1})}}, "unknown name"),
        ({"space": {n: dialin.Category([0, 1], when={m: 1}) for n, m in ["ab", "ba"]}}, "each other"),
        ({"goal": None}, "goal is needed"),
        ({"goal": "min"}, "minimize"),
        ({"goal": {"x": "minimize"}}, "both a parameter and an outcome"),
        ({"feedback": "bestof"}, "Did you mean 'best-of'"),
        ({"feedback": BestOf}, "BestOf\\(4\\)"),
        ({"constraints": "x < 1"}, "must be a list"),
        ({"constraints": ["y < 1"]}, "'y' is not a parameter"),
        ({"constraints": ["x < 0.5"], "start": [{"x": 0.7}]}, "breaks the constraints"),
        ({"space": {"x": [1, 2, 3]}, "max_step": 0.1}, "could never move"),
        ({"acquisition": "eii"}, "Did you mean 'ei'"),
        ({"seed": -1}, "seed must be from"),
        ({"surrogate": object()}, "scikit-learn ensemble"),
    ],
)
def test_a_bad_study_gets_one_clear_message_and_no_file(tmp_path, keys, message):
    with pytest.raises(Invalid, match=message):
        Study(**{"space": LINE, "goal": "minimize", "storage": tmp_path / "s.db"} | keys)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "feedback, answers",
    [
        (Number(), [float("nan"), float("inf"), "3", True, None, [1], {"a": 1}, 10**400]),
        (YesNo(), [1, "yes", None]),
        (Rating(), [0, 6, 2.5, True]),
        (BestOf(3), [3, -1, "D", True, 1.0, ["A"]]),
        (Ranking(3), [[0, 1], [0, 1, 1], "ABC", 1]),
        (Marks(2), [[0], [0, 3], {"A": 1}, {"A": 1, "Z": 1}]),
        (Slider(), [-0.1, 1.1, "A"]),
    ],
)
def test_a_bad_answer_changes_nothing(feedback, answers):
    study = measuring(feedback=feedback)
    trial = study.ask()
    for answer in answers:
        with pytest.raises(Invalid, match=r"got|unknown"):
            study.tell(trial, answer)
    assert study.trials == [trial]


def test_a_trial_of_another_study_is_refused():
    ours, theirs = measuring(start=[{"x": 0.1}]), measuring(start=[{"x": 0.9}])
    ours.ask()
    with pytest.raises(Invalid, match="another study"):
        ours.tell(theirs.ask(), 1.0)


def test_a_slider_keeps_to_the_rules_all_along_and_can_be_pickled():
    space = {"a": (0, 1), "b": dialin.Integer(0, 10), "c": ["p", "q"]}
    study = Study(space, feedback=Slider(), constraints=["(a - 0.5)**2 + (b/10 - 0.5)**2 >= 0.1"], seed=0)
    for _ in range(5):
        trial = pickle.loads(pickle.dumps(study.ask()))
        assert [trial.at(0), trial.at(1)] == trial.options
        for params in map(trial.at, np.linspace(0, 1, 40)):
            assert (params["a"] - 0.5) ** 2 + (params["b"] / 10 - 0.5) ** 2 >= 0.1 and type(
                params["b"]
            ) is int
        study.tell(trial, 0.3)


def test_threads_never_get_the_same_question():
    from concurrent.futures import ThreadPoolExecutor

    study = measuring()
    with ThreadPoolExecutor(6) as threads:
        anonymous = list(threads.map(lambda _: study.ask().params["x"], range(12)))
        named = set(threads.map(lambda _: study.ask("ann").id, range(6)))
    assert (len(set(anonymous)), len(named)) == (12, 1)


def test_a_study_in_memory_loads_nothing_heavy():
    import subprocess
    import sys

    script = """
import sys, dialin
dialin.minimize(lambda x: x * x, {"x": (-1, 1)}, trials=7).best()
heavy = "psycopg pydantic fastapi matplotlib scipy.stats scipy.optimize pandas sklearn rich torch"
print([name for name in heavy.split() if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_add_many_ends_pending_trials_with_the_rest_or_not_at_all(storage):
    study = measuring(storage=storage, name="study")
    first, second = study.ask_many(2)
    rows = [{"params": {"x": 0.1}, "answer": 1}, {"trial": first.id, "answer": 2, "sd": 0.5}]
    with pytest.raises(Conflict, match="Row 3: Trial 1 is already answered 2"):
        study.add_many([*rows, {"trial": first.id, "answer": 3}])
    assert study.trials == [first, second]
    study.add_many([*rows, {"trial": second, "state": "failed", "reason": "smoke"}])
    assert [(t.answer, t.sd, t.reason) for t in study.trials] == [
        (2, 0.5, None),
        (None, None, "smoke"),
        (1, None, None),
    ]


def test_forgetting_frees_a_claim_and_keeps_others_trials_in_the_space(storage):
    study = measuring(storage=storage, name="study")
    assert study.claim("ann", "hers") and not study.claim("ann", "another")
    study.set_range("x", 0, 5, "ann")
    trial = study.add({"x": 4}, None, state="pending", person="bob")
    assert not study.claim("bob", "too late")
    study.forget("ann")
    assert study.claim("ann", "another")
    assert study.tell(trial, 1, params={"x": 4}).params == {"x": 4}
    assert study.ranges("bob") == {"x": (0, 1)}


def test_a_proof_is_not_stored(tmp_path):
    assert measuring(storage=tmp_path / "s.db").claim("ann", "her secret")
    assert b"her secret" not in (tmp_path / "s.db").read_bytes()
    assert Study.open(tmp_path / "s.db").claim("ann", "her secret")


def test_each_construction_brings_the_copy_of_an_earlier_study_up_to_date(tmp_path):
    earlier, path = measuring(), tmp_path / "sequel.db"
    trial = earlier.add({"x": 0.2}, 1.5, sd=0.125, block="day 1")
    earlier.add({"x": 0.123456789}, 2, person="ann")
    earlier.add([{"x": 0.1}, {"x": 0.2}], [1, 0], feedback=Ranking(2))
    version = measuring(learn_from=[earlier], storage=path).version
    assert measuring(learn_from=[earlier], storage=path).version == version
    earlier.correct(trial, 1.5, sd=0.375)
    measuring(learn_from=[earlier], storage=path)
    assert b'"sd":0.375' in path.read_bytes() and b"123456789" in path.read_bytes()
    earlier.forget("ann")
    measuring(learn_from=[earlier], storage=path)
    assert b"123456789" not in path.read_bytes()


def test_steps_on_a_log_grid_stay_within_max_step():
    space = {"n": dialin.Integer(1, 10**6, log=True)}
    study = Study(space, goal="minimize", max_step=0.35, seed=0)
    region = Region(study.space, [], study.ranges())
    assert region.step_from("n", 2281, 0.35) == (19, 287_160)
    with pytest.raises(Invalid, match="could never move"):
        Study(space, goal="minimize", max_step=0.01)


def test_a_log_range_may_span_every_size():
    values = Real(1e-300, 1e100, log=True).values_at(np.array([0, 0.5, 0.9, 1]))
    assert values == pytest.approx([1e-300, 1e-100, 1e60, 1e100], rel=1e-9, abs=0)
