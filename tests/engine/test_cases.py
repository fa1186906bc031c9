"""Faults that users of other optimisers report, each with the right result."""

import numpy as np
import pytest

import dialin
from dialin import BestOf, Integer, Number, Rating, Real, Study, YesNo

EXACT = Number(noise=0)
LINE, SQUARE = {"x": (0, 1)}, {"a": (0, 1), "b": (0, 1)}
ACQUISITIONS = ["auto", "ei", "pi", "ucb", "thompson", "random"]


def run(study, answer, trials, **asking):
    for _ in range(trials):
        trial = study.ask(**asking)
        study.tell(trial, answer(**trial.params))
    return study


def settings(trials):
    return [tuple(trial.params.values()) for trial in trials]


def choose(study, liking, trials, person=None):
    for _ in range(trials):
        trial = study.ask(person)
        study.tell(trial, int(np.argmax([liking(**option) for option in trial.options])))


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
def test_a_small_exact_space_is_tried_once_and_then_exhausted(acquisition):
    space = {"a": [1, 2, 3], "b": ["p", "q", "r"]}
    study = Study(space, goal="minimize", feedback=EXACT, acquisition=acquisition, seed=0)
    assert len(set(settings(run(study, lambda a, b: a + ord(b), 9).trials))) == 9
    with pytest.raises(dialin.Exhausted):
        study.ask()
    assert study.best().params == {"a": 1, "b": "p"} and study.best().settled


def test_a_small_noisy_space_is_repeated():
    rng = np.random.default_rng(0)
    study = run(
        Study({"a": [1, 2, 3]}, goal="maximize", seed=0), lambda a: -abs(a - 2) + rng.normal(0, 0.5), 25
    )
    assert study.best().params == {"a": 2}


def test_an_optimum_in_a_corner_is_not_asked_twice():
    study = run(Study(SQUARE, goal="minimize", feedback=EXACT, seed=0), lambda a, b: a + b, 30)
    assert len(set(settings(study.trials))) == 30
    assert study.best().value == 0


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
def test_a_batch_at_an_edge_has_different_points(acquisition):
    study = run(Study(LINE, goal="maximize", acquisition=acquisition, seed=0), lambda x: x, 5)
    xs = sorted(trial.params["x"] for trial in study.ask_many(6))
    assert min(np.diff(xs)) > 1e-3


def test_repeats_at_one_setting_are_all_kept():
    study = Study(LINE, goal="maximize")
    for value in (4, 6, 5):
        study.add({"x": 0.5}, value)
    assert len(study.trials) == 3
    assert study.predict([{"x": 0.5}]).mean[0] == pytest.approx(5, abs=0.2)
    assert study.best().low < study.best().value == pytest.approx(5, abs=0.2)


def test_results_almost_on_top_of_each_other():
    study = Study(SQUARE, goal="minimize", feedback=EXACT, seed=0)
    for index in range(60):
        study.add({"a": [0.1, 0.5, 0.9][index % 3] + 1e-12 * (index % 4), "b": 0.5}, index % 3)
    assert all(0 <= value <= 1 for value in study.ask().params.values())


@pytest.mark.parametrize("feedback, answer, count", [(Rating(), 3, 8), (Number(), 3, 8), (Number(), 0, 1)])
def test_answers_that_never_differ_keep_it_exploring(feedback, answer, count):
    study = run(Study(SQUARE, goal="maximize", feedback=feedback, seed=0), lambda a, b: answer, count)
    tried, new = np.array(settings(study.trials)), np.array(settings([study.ask()]))
    assert np.linalg.norm(tried - new, axis=1).min() > 0.1
    predicted = study.predict([{"a": 0, "b": 1}])
    assert np.isfinite([predicted.mean, predicted.sd]).all() and not study.best().settled


def test_it_survives_long_past_convergence():
    assert run(Study(LINE, goal="minimize", seed=0), lambda x: x, 100).best().params == {"x": 0}


def test_yes_every_time_or_a_clean_split():
    assert run(Study(LINE, feedback=YesNo(), seed=0), lambda x: True, 20).ask().state == "pending"
    study = run(Study(LINE, feedback=YesNo(), seed=0), lambda x: x > 0.5, 40)
    assert study.ask().state == "pending" and study.best().params["x"] > 0.5


def test_one_option_against_forty_with_a_cycle_and_a_slip():
    study, rng = Study(SQUARE, feedback=BestOf(2), seed=0), np.random.default_rng(0)
    champion = {"a": 0.3, "b": 0.6}
    for index, (a, b) in enumerate(rng.random((40, 2))):
        study.add([champion, {"a": a, "b": b}], 1 if index == 20 else 0)
    cycle = [{"a": 0.9, "b": 0.1}, {"a": 0.9, "b": 0.9}, {"a": 0.1, "b": 0.1}]
    for index in range(3):
        study.add([cycle[index], cycle[(index + 1) % 3]], 0)
    assert study.best().params == pytest.approx(champion, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_failing_region_next_to_the_optimum_is_learned(seed):
    study = Study(SQUARE, goal="minimize", seed=seed)
    for _ in range(40):
        trial = study.ask()
        a, b = trial.params.values()
        study.fail(trial) if a > 0.6 else study.tell(trial, (a - 0.55) ** 2 + (b - 0.4) ** 2)
    assert study.best().params == pytest.approx({"a": 0.55, "b": 0.4}, abs=0.02)
    assert sum(trial.state == "failed" for trial in study.trials[-20:]) < 20 / 3


def test_a_log_range_takes_its_ends_and_refuses_zero():
    study = Study({"rate": Real(1e-5, 1, log=True)}, goal="minimize")
    with pytest.raises(dialin.Invalid, match=r"rate.*1e-05 to 1"):
        study.add({"rate": 0}, 1.0)
    assert [study.add({"rate": end}, end).params["rate"] for end in (1e-5, 1)] == [1e-5, 1]


def test_what_was_really_used_is_recorded_and_modelled():
    study = Study({"cadence": (80, 130)}, goal="minimize", feedback=EXACT, start=[{"cadence": 103.7}])
    trial = study.tell(study.ask(), 7.0, params={"cadence": 104})
    assert (trial.params, trial.suggested) == ({"cadence": 104}, [{"cadence": 103.7}])
    assert study.best().params == {"cadence": 104}


@pytest.mark.parametrize("high", [10, 30])
def test_a_rule_holds_on_whole_numbers(high):
    study = Study(
        {n: Integer(0, high) for n in "abc"}, goal="maximize", constraints=["a + b + c <= 11"], seed=0
    )
    run(study, lambda a, b, c: a * b * c, 25)
    assert max(map(sum, settings(study.trials))) <= 11
    assert study.best().value == 48


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
def test_a_rule_holds_against_the_pull_of_the_optimum(acquisition):
    study = Study(SQUARE, goal="minimize", constraints=["a + b <= 1"], acquisition=acquisition, seed=0)
    run(study, lambda a, b: 100 + (a - 1) ** 2 + (b - 1) ** 2, 15)
    assert all(a + b <= 1 for a, b in [*settings(study.trials), study.best().params.values()])


def test_ten_values_that_must_ascend():
    space = {f"x{i}": (0, 1) for i in range(10)}
    study = Study(space, goal="minimize", constraints=[" < ".join(space)], seed=0)
    rows = np.array(settings(study.ask_many(8)))
    assert (np.diff(rows) > 0).all() and rows.std(0).min() > 0.02
    with pytest.raises(dialin.Invalid, match="No settings"):
        Study(space, goal="minimize", constraints=[" < ".join(space), "x9 < x0"])


def test_only_a_feasible_best():
    goal = {"time": "minimize", "discomfort": "track"}
    study = Study(LINE, goal=goal, constraints=["discomfort <= 3"], seed=0)
    study.add({"x": 0.9}, {"time": 1, "discomfort": 5})
    with pytest.raises(dialin.NotFound, match="discomfort <= 3"):
        study.best()
    study.add({"x": 0.2}, {"time": 8, "discomfort": 1})
    assert study.best().params == {"x": 0.2}
    best = run(study, lambda x: {"time": 10 - 10 * x, "discomfort": 5.5 * x}, 12).best()
    assert 2.9 < 5.5 * best.params["x"] <= 3


def test_results_keep_the_users_sign_and_units():
    study = Study(LINE, goal="maximize")
    for x, score in [(0.1, 20), (0.5, 50), (0.9, 80)]:
        study.add({"x": x}, score)
    assert (study.best().value, [trial.answer for trial in study.trials]) == (80, [20, 50, 80])
    np.testing.assert_allclose(study.predict([{"x": 0.1}, {"x": 0.9}]).mean, [20, 80], atol=3)


@pytest.mark.parametrize("lucky_at", [0, 6, 11])
def test_the_best_is_not_the_luckiest(lucky_at):
    study, results = Study({"who": ["A", "B"]}, goal="maximize"), [("A", 2)] * 5 + [("B", 7)] * 6
    results.insert(lucky_at, ("A", 9))
    for who, score in results:
        study.add({"who": who}, score)
    best = study.best()
    assert best.params == {"who": "B"} and best.low < 7 < best.high


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_last_result_that_is_by_far_the_best_counts_at_once(noise):
    study, rng = Study(SQUARE, goal="minimize", seed=0), np.random.default_rng(0)
    for a, b in rng.random((20, 2)):
        study.add({"a": a, "b": b}, a + b + noise * rng.normal())
    study.best()
    study.add({"a": 0.8, "b": 0.7}, -50)
    assert study.best().params == {"a": 0.8, "b": 0.7}


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("wild", [-40, 1e6])
def test_one_wild_measurement_does_not_throw_the_result(noise, wild):
    study, rng = Study(SQUARE, goal="minimize", seed=0), np.random.default_rng(0)
    for step in range(25):
        trial = study.ask()
        a, b = trial.params.values()
        study.tell(trial, wild if step == 8 else (a - 0.3) ** 2 + (b - 0.7) ** 2 + noise * rng.normal())
    assert study.best().params == pytest.approx({"a": 0.3, "b": 0.7}, abs=0.06)


def test_a_real_needle_is_kept():
    study = Study(
        LINE, goal="maximize", start=[{"x": x} for x in (0.1, 0.3, 0.9, 0.5, 0.2, 0.8, 0.7)], seed=0
    )
    run(study, lambda x: x + 100 * np.exp(-(((x - 0.7) / 0.004) ** 2)), 15)
    assert study.best().params["x"] == pytest.approx(0.7, abs=0.002)


def test_a_correction_is_as_if_it_had_been_right():
    right, mended = Study(LINE, goal="maximize", seed=0), Study(LINE, goal="maximize", seed=0)
    for x, value in [(0.1, 30), (0.3, 44), (0.5, 50), (0.7, 41), (0.9, 22), (0.2, 37)]:
        right.add({"x": x}, value), mended.add({"x": x}, 0.5 if value == 50 else value)
    mended.best()
    assert mended.correct(3, 50).earlier_answers == (0.5,)
    assert (mended.best(), mended.ask().params) == (right.best(), right.ask().params)


def test_abandoned_questions_give_way_and_a_late_answer_counts():
    study = Study({"n": Integer(1, 8)}, goal="maximize", feedback=EXACT, seed=0)
    abandoned = study.ask_many(5)
    assert len(set(settings(run(study, lambda n: n, 8).trials[5:]))) == 8
    study = Study(LINE, goal="maximize", seed=0)
    abandoned = study.ask_many(5)
    assert run(study, lambda x: -((x - 0.5) ** 2), 22).best().params["x"] == pytest.approx(0.5, abs=1e-3)
    study.tell(abandoned[1], 9.0)
    assert study.best().value == 9


def test_trials_follow_the_range_of_the_moment():
    study = run(Study({"x": (0, 10)}, goal="minimize", seed=0), lambda x: (x - 14) ** 2, 10)
    study.set_range("x", 2, 4)
    assert all(2 <= x <= 4 for (x,) in settings(run(study, lambda x: (x - 14) ** 2, 4).trials[10:]))
    assert 2 <= study.best().params["x"] <= 4
    study.set_range("x", 0, 20)
    assert study.best().params == {"x": 10}
    assert run(study, lambda x: (x - 14) ** 2, 4).best().params["x"] == pytest.approx(14, abs=0.3)


def test_blas_runs_on_one_thread_inside_and_is_restored():
    from threadpoolctl import threadpool_info, threadpool_limits

    def threads(columns=None):
        seen.append({each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"})
        return columns and columns["x"]

    seen = []
    study = run(Study(LINE, goal="maximize", acquisition=threads), lambda x: x, 4)
    with threadpool_limits(2):
        study.ask(), threads()
    assert (seen[0], seen[-1]) == ({1}, {2})


def test_blas_runs_on_one_thread_whichever_thread_asked_before():
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_info

    from dialin.gp.linalg import one_thread

    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    before, limited = threads(), one_thread()(threads)
    with ThreadPoolExecutor(1) as worker:
        assert [limited(), worker.submit(limited).result(), limited(), threads()] == [{1}, {1}, {1}, before]


def test_a_parameter_that_exists_only_under_a_condition():
    space = {"shadow": [False, True], "radius": Real(0, 10, when={"shadow": True}), "size": (0, 1)}
    study = Study(space, feedback=BestOf(2), seed=0)
    choose(
        study,
        lambda shadow, size, radius=None: (1 - abs(radius - 4) / 4 if shadow else 0) - (size - 0.5) ** 2,
        30,
    )
    for trial in study.trials:
        assert trial.options[0] != trial.options[1]
        assert all(("radius" in option) == option["shadow"] for option in trial.options)
    assert study.best().params["radius"] == pytest.approx(4, abs=1)


def test_two_people_of_opposite_taste_each_get_their_own():
    study = Study(SQUARE, feedback=BestOf(4), seed=0)
    for _ in range(12):
        trials = {goal: study.ask(str(goal)) for goal in (0.2, 0.8)}
        for goal, trial in trials.items():
            study.tell(
                trial, int(np.argmin([(o["a"] - goal) ** 2 + (o["b"] - goal) ** 2 for o in trial.options]))
            )
    for goal in (0.2, 0.8):
        assert study.best(str(goal)).params == pytest.approx({"a": goal, "b": goal}, abs=0.12)


def test_raters_who_use_different_parts_of_the_scale():
    study = Study(LINE, feedback=Rating(), seed=0)
    for _ in range(12):
        for person, floor in [("harsh", 1), ("kind", 3)]:
            run(
                study,
                lambda x, floor=floor: floor + (abs(x - 0.7) < 0.3) + (abs(x - 0.7) < 0.1),
                1,
                person=person,
            )
    assert study.best().params["x"] == pytest.approx(0.7, abs=0.1)
    assert study.best("harsh").value < 3.4 and study.best("kind").value > 4.3


@pytest.mark.parametrize("noise", [0, 10])
def test_the_best_follows_a_drift(noise):
    study, rng = Study({"cadence": (80, 130)}, goal="minimize", drift=True, seed=0), np.random.default_rng(0)
    for best in np.linspace(100, 115, 60):
        run(study, lambda cadence, best=best: (cadence - best) ** 2 + noise * rng.normal(), 1)
    assert study.best().params["cadence"] == pytest.approx(115, abs=2)


def test_imported_results_replace_the_first_spread_and_steps_stay_small():
    study, rng = Study(SQUARE, goal="minimize", max_step=0.1, seed=0), np.random.default_rng(0)

    def cost(a, b):
        return (a - 0.2) ** 2 + (b - 0.3) ** 2

    for a, b in [*rng.random((19, 2)), (0.9, 0.9)]:
        study.add({"a": a, "b": b}, cost(a, b))
    rows = np.array(settings(run(study, cost, 10).trials[19:]))
    assert abs(np.diff(rows, axis=0)).max() <= 0.1
    assert (np.diff([cost(*row) for row in rows[:7]]) < 0).all()
    assert study.best().value < 1e-3
