"""Rules hold whatever is asked, skipped or edited, and results are not made up."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import dialin
from dialin.plots import methods

JUDGEMENTS = [dialin.BestOf(3), dialin.Ranking(3), dialin.Marks(3), dialin.Slider(), dialin.Plane()]
every_kind = pytest.mark.parametrize(
    "feedback", [dialin.Number(), dialin.YesNo(), dialin.Rating(), *JUDGEMENTS], ids=lambda each: each.kind
)


def shown(trial):
    places = {"slider": np.linspace(0, 1, 11), "plane": np.random.default_rng(0).random((20, 2))}
    return [*trial.options, *map(trial.at, places.get(trial.feedback.kind, ()))]


def wearable(**options):
    return dialin.Study({"x": (0, 10)}, goal="maximize", start=[{"x": 1}], max_step=0.1, seed=0, **options)


@every_kind
@pytest.mark.parametrize("skips", [True, False])
def test_the_start_is_asked_until_it_has_been_run(feedback, skips):
    study = wearable(feedback=feedback)
    first = study.ask("ada", block="monday")
    if skips:
        study.skip(first)
    trial = study.ask("ada", block="tuesday")
    assert trial.id == 2 and {"x": 1} in trial.options
    assert max(each["x"] for each in shown(trial)) <= 2


def test_steps_count_from_what_was_run():
    study = wearable()
    study.tell(study.ask("ada"), 1)
    for day in range(6):
        assert study.ask("ada", block=day).params["x"] <= 2


def test_a_batch_may_be_run_in_any_order():
    study = wearable()
    study.tell(study.ask(), 1)
    assert np.ptp([1, *(trial.params["x"] for trial in study.ask_many(5))]) <= 1


def test_parallel_trials_share_out_the_starts():
    study = dialin.Study({"x": (0, 10)}, goal="maximize", start=[{"x": 1}, {"x": 7}])
    first, second = study.ask(), study.ask()
    assert (first.params, second.params) == ({"x": 1}, {"x": 7})
    study.tell(second, 3), study.skip(first)
    assert study.ask().params == {"x": 1}


def heated(**options):
    study = dialin.Study(
        {"power": (0, 10), "tone": (0, 1)},
        goal={"joy": "maximize", "heat": "track"},
        feedback=dialin.Number(noise=0),
        constraints=["heat <= 5"],
        seed=0,
        **options,
    )
    for power, tone in np.random.default_rng(0).random((12, 2)) * [10, 1]:
        study.add({"power": power, "tone": tone}, {"joy": power, "heat": power})
    return study


@every_kind
@pytest.mark.parametrize("acquisition", ["auto", "ucb", "thompson", "random"])
def test_limits_hold_for_every_kind_of_question(feedback, acquisition):
    study = heated(acquisition=acquisition)
    powers = [each["power"] for trial in study.ask_many(4, feedback=feedback) for each in shown(trial)]
    assert (0 if acquisition == "random" else 3) < max(powers) < 5.5


def test_a_question_that_must_cross_a_limit_unmeasured_is_refused():
    with pytest.raises(dialin.Conflict, match="heat <= 5"):
        heated().ask(fixed={"power": 9}, feedback=dialin.BestOf(2))


@every_kind
def test_a_range_beyond_a_step_is_a_conflict(feedback):
    study = dialin.Study({"x": (0, 100)}, goal="maximize", max_step=0.1)
    study.add({"x": 90}, 1)
    study.set_range("x", 0, 20)
    with pytest.raises(dialin.Conflict, match=r"range of x.*max_step.*Widen"):
        study.ask(feedback=feedback)
    study.set_range("x", 0, 85)
    assert all(80 <= each["x"] <= 85 for each in shown(study.ask(feedback=feedback)))


@pytest.mark.parametrize(
    "edited", [dialin.Real(0, 1, hunch=0.8), dialin.Real(0, 1, unit="Nm"), (0, 0.9), (0.1, 2)], ids=str
)
def test_a_persons_range_outlives_an_edit(tmp_path, edited):
    study = dialin.Study({"torque": (0, 1)}, goal="maximize", storage=tmp_path / "a.db")
    study.set_range("torque", 0, 0.2, person="ada")
    study = dialin.Study({"torque": edited}, storage=tmp_path / "a.db")
    assert all(trial.params["torque"] <= 0.2 for trial in study.ask_many(5, "ada"))
    with pytest.raises(dialin.Invalid, match="set for 'ada'"):
        dialin.Study({"torque": (0.5, 1)}, storage=tmp_path / "a.db")


def test_an_option_left_out_keeps_its_stored_value(tmp_path):
    space, stored = {"x": (0, 10)}, {"storage": tmp_path / "a.db"}
    live = wearable(constraints=["x <= 4"], drift=True, learn_from=[wearable()], **stored)
    before = live.version
    reader = dialin.Study(space, goal="maximize", **stored)
    assert (live.version, reader.spec.to_json(), reader.learns_from) == (before, live.spec.to_json(), 1)
    dialin.Study(space, constraints=[], max_step=None, learn_from=[], **stored)
    assert (live.spec.constraints, live.spec.max_step, live.learns_from) == ([], {}, 0)
    assert live.spec.start == [{"x": 1}]


def test_a_study_file_states_every_option(tmp_path):
    file, space = tmp_path / "a.toml", "[space]\nx = { low = 0, high = 1 }"
    file.write_text(f'goal = "maximize"\nmax_step = 0.1\nacquisition = "ucb"\n{space}')
    seed = dialin.Study.open(file).spec.seed
    file.write_text(f'goal = "maximize"\n{space}')
    spec = dialin.Study.open(file).spec
    assert (spec.max_step, spec.acquisition.kind, spec.seed) == ({}, "auto", seed)


@pytest.mark.parametrize("units", [("ms", "s"), (None, None), (None, "s")])
def test_an_edit_of_units_is_refused(tmp_path, units):
    old = dialin.Study({"t": dialin.Real(0, 1000, unit=units[0])}, goal="minimize", storage=tmp_path / "a.db")
    old.add({"t": 400}, 1)
    for way in ({"storage": tmp_path / "a.db"}, {"learn_from": [old]}):
        with pytest.raises(dialin.Invalid, match="would be read in"):
            dialin.Study({"t": dialin.Real(0, 1, unit=units[1])}, goal="minimize", **way)


def lowest_first(columns):
    return -columns["x"]


@pytest.mark.parametrize(
    ("keyword", "code", "name", "usual"),
    [
        ("surrogate", RandomForestRegressor(8), "RandomForestRegressor", None),
        ("acquisition", lowest_first, "lowest_first", "auto"),
    ],
)
def test_asking_without_the_studys_own_code_is_refused(tmp_path, keyword, code, name, usual):
    space, stored, file = {"x": (0, 1)}, {"storage": tmp_path / "a.db"}, tmp_path / "a.toml"
    file.write_text('goal = "minimize"\n[space]\nx = { low = 0, high = 1 }')
    first = dialin.minimize(lambda x: x, space, trials=7, **{keyword: code}, **stored)
    assert name in methods.paragraph(first)
    for study in (
        dialin.Study(space, **stored),
        dialin.Study.open(*stored.values()),
        dialin.Study.open(file),
    ):
        with pytest.raises(dialin.Conflict, match=f"{name}.*{keyword}={usual!r}"):
            study.ask()
        proposed, _, estimated = methods.paragraph(study).partition("Estimates")
        assert "Gaussian process" in estimated and "Gaussian" not in proposed
    assert dialin.Study(space, **{keyword: usual}, **stored).ask().model == "a Gaussian process"


def test_every_shared_outcome_is_learned_from():
    options = {"goal": {"gain": "maximize", "pain": "track"}, "constraints": ["pain <= 3"], "seed": 0}
    pilot = dialin.Study({"x": (0, 1)}, **options)
    for x in np.linspace(0, 1, 12):
        pilot.add({"x": x}, {"gain": x, "pain": 10 * x})
    study = dialin.Study({"x": (0, 1)}, learn_from=[pilot], **options)
    assert study.learns_from == 1
    assert study.predict([{"x": 0.8}], outcome="pain").mean[0] == pytest.approx(8, abs=0.5)
    for _ in range(6):
        x = (trial := study.ask()).params["x"]
        assert 10 * x < 4
        study.tell(trial, {"gain": x, "pain": 10 * x})


def test_an_idle_limit_leaves_a_batch_as_varied():
    def spread(seed, limits):
        rng, parts = np.random.default_rng(seed), ["a", "b", "c"]
        study = dialin.Study(
            dict.fromkeys(parts, (0, 1)),
            goal={"taste": "maximize", "hardness": "track"},
            constraints=["a + b + c == 1", *limits],
            seed=seed,
        )
        for row in rng.dirichlet(np.ones(3), 25):
            answer = {"taste": 3 * row[0] + row[1] + 0.3 * rng.normal(), "hardness": 20 + rng.normal()}
            study.add(dict(zip(parts, row)), answer)
        rows = np.array([list(trial.params.values()) for trial in study.ask_many(6)])
        return np.linalg.norm(rows[:, None] - rows, axis=2).mean()

    free, limited = (
        np.mean([spread(seed, each) for seed in range(4)]) for each in ([], ["hardness <= 1000"])
    )
    assert limited > 0.8 * free > 0.05


def test_fine_steps_leave_a_noisy_batch_as_varied():
    rng, space = np.random.default_rng(0), dict.fromkeys("ab", dialin.Real(0, 100, step=0.1))
    study = dialin.Study(space, goal="maximize", seed=0)
    for a, b in rng.integers(0, 101, (40, 2)):
        study.add({"a": a, "b": b}, a + b + rng.normal(0, 25))
    rows = np.array([list(trial.params.values()) for trial in study.ask_many(6)])
    assert (np.linalg.norm(rows[:, None] - rows, axis=2) + 100 * np.eye(6)).min() > 3.9


def test_results_outside_the_ranges_inform_and_are_never_recommended(tmp_path):
    study = dialin.Study({"x": (0.5, 1)}, goal="minimize", storage=tmp_path / "a.db", seed=0)
    for x in (0.1, 0.3, 0.7, 0.9, 1.3):
        study.add({"x": x}, x)
    study.tell(study.ask(), 0.498, params={"x": 0.498})
    study = dialin.Study.open(tmp_path / "a.db")
    assert study.ranges() == {"x": (0.5, 1)} and study.predict([{"x": 0.2}]).mean[0] == pytest.approx(
        0.2, abs=0.03
    )
    assert min(each.params["x"] for each in [study.best(), *study.ask_many(3)]) >= 0.5


@pytest.mark.parametrize("slip", [700, 70, 7, 0.007, -40])
def test_a_slip_of_units_is_refused_with_the_remedy(slip):
    with pytest.raises(dialin.Invalid, match=r"another unit.*set_range"):
        dialin.Study({"x": (0.5, 1)}, goal="minimize").add({"x": slip}, 1)


def test_results_outside_the_range_do_not_widen_what_passes_for_near_it(tmp_path):
    study = dialin.Study({"x": (0, 1), "y": (0, 1)}, goal="minimize", storage=tmp_path / "a.db")
    study.add({"x": 4.9, "y": 0}, 1)
    for each in (study, dialin.Study.open(tmp_path / "a.db")):
        with pytest.raises(dialin.Invalid, match=r"from 0.0 to 1.0, or near that; got 5.1"):
            each.add({"x": 5.1, "y": 0}, 1)
    study.set_range("x", 0, 30)
    study.set_range("x", 0, 1)
    far = study.add({"x": 24, "y": 0}, 1)
    study = dialin.Study({"x": (0, 2), "y": (0, 1)}, goal="minimize", storage=tmp_path / "a.db")
    assert study.correct(far, 1, params={"y": 1.5}).params == {"x": 24, "y": 1.5}


@pytest.mark.parametrize("seed", range(12))
def test_a_typo_among_several_people_is_set_aside(seed):
    rng, study = (
        np.random.default_rng(seed),
        dialin.Study({"x": (0, 1), "y": (0, 1)}, goal="minimize", seed=0),
    )
    for person in range(8):
        level = rng.normal(360, 25)
        for x, y in rng.random((8, 2)):
            watts = level + 80 * ((x - 0.3) ** 2 + (y - 0.6) ** 2) + rng.normal(0, 4)
            study.add({"x": x, "y": y}, watts, person=person)
    study.add({"x": 0.9, "y": 0.1}, 37.2, person=3)
    study.add((first := study.trials_of(3)[0]).params, first.answer + 1, person=3)
    for best, near in ((study.best(), 0.25), (study.best(3), 0.45), (study.best(5), 0.45)):
        assert np.hypot(best.params["x"] - 0.3, best.params["y"] - 0.6) < near  # the typo is 0.78 away


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("noise", [0, 0.003])
def test_runs_that_crash_at_random_do_not_move_the_best(seed, noise):
    rng = np.random.default_rng(seed)

    def loss(x, y):
        crashed = rng.random() < 0.2
        return (
            1e4 * rng.uniform(0.8, 1.2) if crashed else (x - 0.3) ** 2 + (y - 0.7) ** 2 + noise * rng.normal()
        )

    best = dialin.minimize(loss, {"x": (0, 1), "y": (0, 1)}, trials=35, seed=seed).best().params
    assert np.hypot(best["x"] - 0.3, best["y"] - 0.7) < 0.05


@pytest.mark.parametrize("feedback", [dialin.BestOf(2), dialin.Rating(), dialin.YesNo()], ids=str)
def test_a_measured_outcome_keeps_its_units_beside_judgements(feedback):
    study = dialin.Study({"gain": (0, 1)}, goal={"liking": "maximize", "pain": "track"}, feedback=feedback)
    for gain in np.linspace(0, 1, 7):
        study.add({"gain": gain}, {"liking": gain, "pain": 9 * gain}, feedback=dialin.Number())
    assert study.predict([{"gain": 1 / 3}], outcome="pain").mean[0] == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("feedback", "answer"), [("yes-no", True), ("yes-no", False), ("rating", 5)])
def test_answers_that_are_all_the_same_lead_to_exploring(feedback, answer):
    study = dialin.Study({"x": (0, 1), "y": (0, 1)}, feedback=feedback, seed=0)
    rows = np.array([list(study.tell(study.ask(), answer).params.values()) for _ in range(10)])[2:]
    assert (np.linalg.norm(rows[:, None] - rows, axis=2) + np.eye(8)).min() > 0.1


def test_the_log_says_what_asked_each_question():
    study = wearable(feedback=dialin.Number(noise=0))
    trials = [study.tell(trial := study.ask(), trial.params["x"]) for _ in range(4)]
    assert [(trial.strategy, trial.model) for trial in trials] == [
        ("the given starts", None),
        ("spreading trials over the space", None),
        *[("log expected improvement", "a Gaussian process")] * 2,
    ]
    assert "log expected improvement under a Gaussian process (2 trials)" in methods.paragraph(study)


def test_a_simulator_fit_describes_its_own_design():
    fit = dialin.fit_simulator(lambda x: abs(x - 0.3), {"x": (0, 1)}, trials=12, seed=0)
    assert "BOLFI" in (paragraph := methods.paragraph(fit.study)) and "improvement" not in paragraph
