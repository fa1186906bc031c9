"""People, earlier studies, hunches and the rest of what steers a search. The people are simulated."""

import numpy as np
import pandas as pd
import pytest

import dialin
from benchmarks.people import Person, Taste, study_for
from dialin import BestOf, Candidates, Marks, Number, Ranking, Rating, Real, Slider, Study, YesNo

LINE, SQUARE = {"x": (0, 1)}, {"a": (0, 1), "b": (0, 1)}
KINDS = [Number(), YesNo(), Rating(), BestOf(2), BestOf(4), Ranking(3), Marks(4), Slider()]


def run(study, answer, trials, **asking):
    for _ in range(trials):
        trial = study.ask(**asking)
        study.tell(trial, answer(**trial.params))
    return study


def regret_after(answers, study, taste, seed=0, name="new"):
    Person(taste, seed).takes_part(study, answers, name)
    return taste.regret(study.best(name).params)


@pytest.mark.parametrize("feedback", KINDS, ids=str)
def test_every_kind_finds_a_favourite(feedback):
    taste = Taste.drawn("bowl", 2, 0)
    assert regret_after(25, study_for(taste, feedback, 0), taste) < 0.08


@pytest.mark.parametrize("acquisition", ["ei", "pi", "ucb", "thompson"])
@pytest.mark.parametrize("feedback", [Number(), Rating(), BestOf(3), Slider()], ids=str)
def test_every_named_rule_works_with_every_shape_of_question(acquisition, feedback):
    taste = Taste.drawn("bowl", 2, 1)
    study = study_for(taste, feedback, 0, acquisition=acquisition)
    assert regret_after(30, study, taste) < 0.7 * taste.regret({"x0": 0.5, "x1": 0.5})


def test_kinds_mix_in_one_study():
    taste = Taste.drawn("bowl", 3, 0)
    study, person = study_for(taste, Number(), 0), Person(taste, 0)
    for feedback in KINDS * 3:
        trial = study.ask(feedback=feedback)
        assert trial.feedback == feedback
        answer = person.answer(trial)  # the goal is to minimise, so a low grade and a no are better
        study.tell(
            trial, 6 - answer if feedback == Rating() else not answer if feedback == YesNo() else answer
        )
    assert taste.regret(study.best().params) < 0.08


def test_options_are_shuffled_and_can_be_told_apart():
    taste = Taste.drawn("bowl", 2, 0)
    study = study_for(taste, BestOf(4), 0)
    Person(taste, 0, noise=0.005).takes_part(study, 40)
    assert np.bincount([trial.answer for trial in study.trials], minlength=4).min() >= 4
    for trial in study.trials:
        rows = np.array([list(option.values()) for option in trial.options])
        assert np.linalg.norm(rows[:, None] - rows, axis=2)[np.triu_indices(4, 1)].min() > 0.04


@pytest.mark.parametrize("feedback", [Number(), Rating(), BestOf(4)], ids=str)
@pytest.mark.parametrize("earlier_study", [False, True])
def test_a_newcomer_starts_from_similar_people_and_leaves_opposite_ones(feedback, earlier_study):
    taste = Taste.drawn("bowl", 3, 2)

    def after_three_people():
        study = study_for(taste, feedback, 0)
        for number in range(3):
            Person(taste.similar(number), number).takes_part(study, 14, str(number))
        return study_for(taste, feedback, 0, learn_from=[study]) if earlier_study else study

    assert regret_after(1, after_three_people(), taste) < 0.12
    going_along = taste.opposite().regret(dict(zip(taste.space, taste.favourite)))
    assert regret_after(25, after_three_people(), taste.opposite()) < 0.2 * going_along


def test_lessons_are_stored_without_names_and_in_either_direction(tmp_path):
    earlier = run(
        Study(LINE, goal="maximize", seed=0), lambda x: 50 - 9 * (x - 0.8) ** 2, 8, person="annabel"
    )
    Study({"x": (0, 2)}, goal="minimize", learn_from=[earlier], storage=tmp_path / "new.db", seed=0)
    assert b"annabel" not in (tmp_path / "new.db").read_bytes()
    reopened = run(Study.open(tmp_path / "new.db"), lambda x: 1000 * (x - 0.8) ** 2, 5)
    assert reopened.best().params["x"] == pytest.approx(0.8, abs=0.05)
    with pytest.raises(dialin.Invalid, match="learn_from needs studies over"):
        Study(SQUARE, goal="minimize", learn_from=[earlier])


def test_without_pooling_others_change_nobodys_questions():
    def questions(with_company):
        taste = Taste.drawn("bowl", 2, 0)
        study, ann = study_for(taste, BestOf(2), 0, pool=False), Person(taste, 0)
        for step in range(5):
            Person(taste, step).takes_part(study, with_company, "bo")
            ann.takes_part(study, 1, "ann")
        return [trial.options for trial in study.trials_of("ann")]

    assert questions(True) == questions(False)


def test_people_with_very_different_baselines_share_a_best():
    study, rng = Study(LINE, goal="minimize", seed=0), np.random.default_rng(0)
    for person, base in enumerate([200, 300, 400, 500]):
        run(study, lambda x, base=base: base + 40 * (x - 0.3) ** 2 + rng.normal(0, 0.5), 7, person=person)
    best = study.best()
    assert best.params["x"] == pytest.approx(0.3, abs=0.06) and best.low < 350 < best.high
    assert study.best(3).value == pytest.approx(500, abs=2)


@pytest.mark.parametrize("hunch, trials", [(0.82, 3), (0.1, 12)])
def test_a_hunch_goes_first_and_can_be_overruled(hunch, trials):
    study = Study({name: Real(0, 1, hunch=hunch) for name in "ab"}, goal="minimize", seed=0)
    run(study, lambda a, b: (a - 0.8) ** 2 + (b - 0.8) ** 2, trials)
    assert study.trials[0].params == pytest.approx({"a": hunch, "b": hunch})
    assert study.best().value < 0.002


def test_each_person_begins_with_the_starts():
    study = Study(LINE, goal="minimize", start=[{"x": 0.123}, {"x": 0.9}])
    for person in ("ann", "bo"):
        run(study, lambda x: x, 3, person=person)
        assert [trial.params["x"] for trial in study.trials_of(person)][:2] == [0.123, 0.9]
    assert {"x": 0.123} in Study(LINE, feedback=BestOf(3), start=[{"x": 0.123}]).ask().options


def test_the_best_depends_on_the_context():
    study = Study({"cadence": (0, 1), "slope": (0, 10)}, goal="minimize", seed=0)
    for slope in [0, 5, 10] * 6:
        run(
            study,
            lambda cadence, slope: slope / 10 + (cadence - 0.2 - 0.06 * slope) ** 2,
            1,
            fixed={"slope": slope},
        )
    for slope in (0, 7.5, 10):
        expected = {"cadence": 0.2 + 0.06 * slope, "slope": slope}
        assert study.best(fixed={"slope": slope}).params == pytest.approx(expected, abs=0.06)


def test_a_lock_holds_for_one_person_and_can_be_lifted():
    study = Study({"x": (0, 1), "c": ["p", "q", "r"]}, feedback=BestOf(2), seed=0)
    study.set_range("c", "q", "q", person="ann"), study.set_range("x", 0.3, 0.3, person="bo")
    assert {option["c"] for option in study.ask("ann").options} == {"q"}
    assert {option["x"] for option in study.ask("bo").options} == {0.3}
    study.set_range("c", "p", "r", person="ann")
    assert len({o["c"] for trial in study.ask_many(4, "ann") for o in trial.options}) > 1


def test_each_block_has_its_own_baseline():
    study, rng = Study(LINE, goal="minimize", seed=0), np.random.default_rng(0)
    for day, base, low in [("mon", 300, 0.0), ("tue", 250, 0.5), ("wed", 330, 0.25)]:
        for x in np.linspace(low, low + 0.5, 6):
            study.add({"x": x}, base + 60 * (x - 0.3) ** 2 + rng.normal(0, 0.3), block=day)
    assert study.best().params["x"] == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("feedback", [Number(), Rating(), BestOf(3), Slider()], ids=str)
def test_no_step_is_larger_than_max_step(feedback):
    taste = Taste.drawn("bowl", 2, 3)
    space = {"x0": (0, 1), "x1": Real(0, 1, step=0.04)}
    study = study_for(taste, feedback, 0, space=space, max_step=0.1, start=[{"x0": 0.0, "x1": 1.0}])
    Person(taste, 0).takes_part(study, 25)
    for before, after in zip(study.trials, study.trials[1:]):
        stands = (
            before.at(before.answer)
            if feedback == Slider()
            else before.options[before.answer if feedback.size > 1 else 0]
        )
        assert all(
            abs(option[name] - stands[name]) <= 0.1 + 1e-12 for option in after.options for name in space
        )
    assert taste.regret(study.best().params) < 0.25


def test_a_stated_sd_weighs_each_result():
    study = Study(LINE, goal="minimize")
    study.add({"x": 0.5}, 10, sd=0.1), study.add({"x": 0.5}, 20, sd=10), study.add({"x": 0.9}, 14, sd=0.1)
    assert study.predict([{"x": 0.5}]).mean[0] == pytest.approx(10, abs=0.2)
    assert study.best().value == pytest.approx(10, abs=0.3)


def test_a_gradient_is_in_the_users_units():
    study = Study({"rate": Real(1, 100, log=True), "b": (0, 50)}, goal="minimize")
    for rate, b in [(2, 10), (40, 30), (10, 45)]:
        value = np.log(rate) ** 2 + 0.1 * b
        study.add({"rate": rate, "b": b}, value, gradient=[2 * np.log(rate) / rate, 0.1])
    here, along, across = study.predict(
        [{"rate": r, "b": b} for r, b in [(40, 30), (40.4, 30), (40, 30.5)]]
    ).mean
    assert [(along - here) / 0.4, (across - here) / 0.5] == pytest.approx([2 * np.log(40) / 40, 0.1], rel=0.1)


def test_cost_steers_to_cheap_settings():
    def spent(told, seed):
        study = Study(SQUARE, goal="minimize", seed=seed)
        for _ in range(20):
            trial, rng = study.ask(), np.random.default_rng(len(study.trials))
            a, b = trial.params.values()
            study.tell(trial, np.sin(9 * a) + 0.2 * rng.normal(), cost=100**b if told else None)
        return sum(100 ** trial.params["b"] for trial in study.trials[4:])

    with_cost, without = (sum(spent(told, seed) for seed in range(5)) for told in (True, False))
    assert with_cost < 0.5 * without


def test_the_front_is_found_and_nothing_on_it_is_beaten():
    study = Study(SQUARE, goal={"speed": "maximize", "effort": "minimize"}, seed=0)
    front = run(study, lambda a, b: {"speed": a, "effort": a**2 + (b - 0.4) ** 2}, 20).pareto()
    speeds, efforts = (np.array([each.value[name] for each in front]) for name in ("speed", "effort"))
    assert len(front) >= 10 and (np.diff(speeds) < 0).all() and (np.diff(efforts) < 0).all()
    assert np.median(efforts - speeds**2) < 0.003 and np.ptp(speeds) > 0.8
    assert 0.3 < study.best().value["speed"] < 0.8


@pytest.mark.parametrize("count", [300, 30_000])
def test_only_a_tables_rows_are_tried_and_the_best_is_found(count):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "sku": [f"item {n}" for n in range(count)],
            "a": rng.random(count),
            "n": rng.integers(9, size=count),
            "c": rng.choice(list("pqr"), count),
        }
    )

    def cost(sku, a, n, c):
        return (a - 0.3) ** 2 + (n - 5) ** 2 / 50 + 0.2 * (c != "q")

    study = run(Study(Candidates(table), goal="minimize", constraints=["n != 4"], seed=0), cost, 25)
    rows = {row["sku"]: row for row in table.to_dict("records")}
    assert all(rows[t.params["sku"]] == t.params and t.params["n"] != 4 for t in study.trials)
    assert study.best().value < min(cost(**row) for row in rows.values() if row["n"] != 4) + 0.003


def test_thousands_of_noisy_results_all_count():
    study, rng = Study(SQUARE, goal="minimize", seed=0), np.random.default_rng(0)
    rows = rng.random((4000, 2))
    values = ((rows - [0.3, 0.6]) ** 2).sum(1) + 0.3 * rng.normal(size=4000)
    study.add_many({"params": dict(zip("ab", row)), "answer": value} for row, value in zip(rows, values))
    best = study.best()
    assert best.params == pytest.approx({"a": 0.3, "b": 0.6}, abs=0.06)
    assert best.low < 0 < best.high < best.low + 0.07


def test_settled_turns_true_once_little_is_left_to_gain():
    study = run(Study(SQUARE, goal="minimize", seed=0), lambda a, b: (a - 0.3) ** 2 + b**2, 4)
    assert not study.best().settled
    assert run(study, lambda a, b: (a - 0.3) ** 2 + b**2, 16).best().settled


@pytest.mark.parametrize("feedback", [Number(), BestOf(2), BestOf(4), Slider()], ids=str)
def test_a_favourite_in_a_corner_is_found(feedback):
    from dataclasses import replace

    taste = replace(Taste.drawn("bowl", 3, 0), favourite=np.array([1.0, 0.0, 1.0]))
    assert regret_after(30, study_for(taste, feedback, 0), taste) < 0.05


def test_a_step_is_not_measured_from_a_trial_that_was_left():
    study = Study(LINE, goal="maximize", max_step=0.1, start=[{"x": 0.0}], seed=0)
    stands = run(study, lambda x: x, 5, person="ann", block="mon").trials[-1].params["x"]
    study.ask("ann", block="mon")
    assert abs(study.ask("ann", block="tue").params["x"] - stands) <= 0.1


def test_a_hunch_on_a_lesser_peak_is_left_for_the_higher():
    taste = Taste.drawn("peaks", 2, 0)
    space = {name: Real(0, 1, hunch=x) for name, x in zip(taste.space, taste.rival)}
    assert regret_after(30, study_for(taste, BestOf(4), 0, space=space), taste) < 0.1


@pytest.mark.parametrize("at", [0.025, 6.0])
def test_a_gradient_keeps_its_units_where_a_table_is_crowded_or_sparse(at):
    study = Study(Candidates([{"x": x} for x in (0, 0.01, 0.02, 0.03, 0.04, 10)]), goal="minimize", seed=0)
    for x in (0.0, at, 10.0):
        study.add({"x": x}, 3 * x, **({"gradient": [3.0]} if x == at else {}))
    below, above = study.predict([{"x": at - 1e-3}, {"x": at + 1e-3}]).mean
    assert (above - below) / 2e-3 == pytest.approx(3, rel=0.2)


def test_noisy_results_from_a_table_are_not_taken_at_their_luckiest():
    for seed in range(16):
        rng = np.random.default_rng(seed)
        table, best = rng.random((150, 3)), rng.uniform(0.1, 0.9, 3)
        study = Study(
            Candidates([dict(zip("abc", row)) for row in table.tolist()]), goal="minimize", seed=seed
        )
        for _ in range(30):
            trial = study.ask()
            study.tell(trial, ((list(trial.params.values()) - best) ** 2).sum() + 0.15 * rng.normal())
        assert study.best().value > min(trial.answer for trial in study.trials)
