import itertools
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import dialin
from dialin.evaluation import tidy_table
from dialin.evaluation.records import records_of
from dialin.protocol import Protocol, checking, exclude, include, participation_of, roster
from tests.protocol.people import SPACE, staged, take_part

TUNE = {"kind": "tune", "questions": 3}
TWO = {"conditions": {"smart": {}, "control": {"acquisition": "random"}}}


def records(study):
    history = study.journal.snapshot()
    return {each.person: each for each in records_of(history, Protocol.stored(history))}


def test_only_tuning_counts():
    stages = [
        {"kind": "practice", "questions": 2},
        TUNE,
        {"kind": "repeat", "questions": 3},
        {
            "kind": "check",
            "question": "Choose B",
            "answer": "B",
            "options": [{"x": 1, "y": 0}, {"x": 0, "y": 1}],
        },
        {"kind": "compare", "designs": ["best", "population", "default"], "rounds": 2},
    ]
    study, who = staged({"stages": stages, "completion_code": "C0DE"}, start=[{"x": 0.9, "y": 0.1}])
    *asked, end = take_part(who("ann"))
    take_part(who("bob"), favourite=(1, 0))
    assert (len(asked), len(study.trials), end["completion_code"]) == (2 + 3 + 3 + 1 + 6, 6, "C0DE")
    assert "C0DE" not in str(asked) and "population" not in str(asked)
    assert [each.checks for each in records(study).values()] == [[True], [False]]
    assert records(study)["ann"].passed("repeat") == [True] * 3
    # Each pair comes once on each side.
    sides = [tuple(q["designs"]) for _, q in records(study)["ann"].judged() if "designs" in q]
    assert sorted(sides) == sorted(itertools.permutations(["best", "population", "default"], 2))


def test_conditions_stay_balanced_and_refill(database, monkeypatch):
    page = {"conditions": {"a": {}, "b": {}, "c": {}}, "stages": [{"kind": "text", "text": "Hi"}]}
    study, who = staged(page, storage=database, name="s")
    servers = [study, dialin.Study.open(database, "s")]
    protocol = Protocol.from_keys(page)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: participation_of(servers[n % 2], protocol, f"p{n // 2}").state(), range(40)))
    everyone = records(study)
    assert sorted(Counter(each.order for each in everyone.values()).values()) == [6, 7, 7]

    # All finish but those in a. An hour later, newcomers take their places, and that of one who is excluded.
    for each in everyone.values():
        if each.order != ("a",):
            take_part(who(each.person))
    exclude(study, next(each.person for each in everyone.values() if each.order == ("b",)))
    with monkeypatch.context() as later:
        later.setattr(roster, "time", SimpleNamespace(time=lambda: time.time() + 3600))
        for number in range(11):
            take_part(who(f"new{number}"))
        counts = Counter((each.order, each.status) for each in records(study).values())
    finished = [counts[(name,), "finished"] for name in "abc"]
    assert max(finished) - min(finished) <= 1 and counts[("a",), "dropped out"] >= 6


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_condition_comes_in_each_place_and_after_each_other_equally(count):
    orders = Protocol(conditions=dict.fromkeys("abcde"[:count], {}), within=True).orders  # noqa: RUF024
    places = Counter(each for order in orders for each in enumerate(order))
    neighbours = Counter(each for order in orders for each in itertools.pairwise(order))
    assert (len(places), len(neighbours)) == (count**2, count * (count - 1))
    assert len(set(places.values())) == len(set(neighbours.values())) == 1


@pytest.mark.parametrize("within", [False, True])
def test_no_condition_or_cohort_learns_from_another(within):
    """Ann's questions in one condition are the same, whatever was answered outside it."""

    def questions(others_like):
        study, who = staged(TWO | {"within": within, "stages": [TUNE], "cohorts": 2})
        for person, order in (("bob", ["smart"]), ("cy", ["control"])):
            who(person).assign(order + ["smart", "control"][order == ["smart"] :][:within])
        (ann := who("ann")).assign(["control", "smart"] if within else ["smart"])
        everyone = records(study)
        for person in ("bob", "cy"):
            shares = everyone[person].cohort == everyone["ann"].cohort and "smart" in everyone[person].order
            take_part(who(person), (0.3, 0.7) if shares else others_like)
        for _ in range(3 * within):
            ann.answer(ann.ask().id, "AB"[others_like[0] > 0.5])
        take_part(ann)
        return study.trials_of("ann")

    first, second = questions((0.1, 0.1)), questions((0.9, 0.9))
    assert [trial.options for trial in first] == [trial.options for trial in second]
    assert ["random" in trial.strategy for trial in first] == [True] * 3 * within + [False] * 3


def test_a_condition_can_pin_a_parameter_and_ask_its_own_way():
    conditions = {"flat": {"fixed": {"y": 0}, "feedback": {"kind": "best-of", "k": 3}}, "free": {}}
    study, who = staged({"conditions": conditions, "questions": 2})
    (ann := who("ann")).assign(["flat"])
    states = take_part(ann)
    assert [[each["y"] for each in trial.options] for trial in study.trials] == [[0, 0, 0]] * 2
    assert "flat" not in json.dumps(states) and states[0]["trial"]["strategy"] is None


def test_undo_skip_breaks_and_forms_are_held_to_by_the_server():
    items = {
        "age": {"question": "Age?", "type": "number"},
        "sky": {"question": "Sky?", "choices": ["blue", "red"], "answer": "blue"},
    }
    stages = [
        TUNE | {"questions": 1},
        TUNE | {"undo": False, "skip": False},
        {"kind": "form", "items": items},
    ]
    study, who = staged({"stages": [*stages, {"kind": "break", "seconds": 600}]})
    (ann := who("ann")).answer(ann.ask().id, "A")
    ann.answer(ann.ask().id, "A")
    for refused in (
        lambda: ann.undo(1),
        lambda: ann.undo(2),
        lambda: ann.skip(ann.ask().id),
        lambda: ann.go_on(2),
    ):
        with pytest.raises(dialin.Invalid):
            refused()
    take_part(ann, until="form")
    for answers in ({"age": 30}, {"age": "x", "sky": "red"}, {"age": 30, "sky": "green"}):
        with pytest.raises(dialin.Invalid):
            ann.go_on(3, answers=answers)
    with pytest.raises(dialin.NotFound):
        ann.best()
    ann.go_on(3, answers={"age": 30, "sky": "red"})
    assert (ann.state()["screen"], records(study)["ann"].checks) == ("break", [False])
    with pytest.raises(dialin.Invalid, match="lasts another"):
        ann.go_on(4)


def test_a_stage_ends_once_it_has_settled():
    study = dialin.Study({"x": (0, 1)}, goal="minimize", feedback=dialin.Number(noise=0), seed=0)
    protocol = checking.install(study, {"stages": [{"kind": "tune", "questions": 60, "settle_after": 4}]})
    ann = participation_of(study, protocol, "ann")
    while trial := ann.state()["trial"]:
        ann.answer(trial["id"], (trial["params"]["x"] - 0.3) ** 2)
    assert 4 <= len(study.trials) < 30 and study.best("ann").settled


def test_someone_excluded_counts_for_nobody_else():
    study = dialin.Study({"x": (0, 1)}, goal="maximize")
    for x in (0.1, 0.5, 0.9):
        study.add({"x": x}, -x, person="ann"), study.add({"x": x}, 50 * x, person="bob")
    exclude(study, "bob")
    assert study.best().params["x"] < 0.2 and study.best("bob").params["x"] > 0.8
    include(study, "bob")
    assert study.best().params["x"] > 0.5 and len(study.trials) == 6


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ({"stages": [{"kind": "tunes"}]}, "Stage 1: .*Did you mean 'tune'"),
        ({"stages": [{"kind": "tune"}]}, "needs questions"),
        ({"stages": [TUNE], "questions": 3}, "goes in each tune"),
        ({"stages": [{"kind": "end"}, TUNE]}, "after the end"),
        ({"stages": [{"kind": "end", "redirect": "javascript:go()"}]}, "must be like"),
        ({"stages": [{"kind": "end", "redirect": "https://{PID}/"}]}, "must be like"),
        ({"stages": [{"kind": "rate", "designs": ["best"]}]}, "needs a tune or hand stage"),
        ({"stages": [{"kind": "rate", "designs": ["default"]}]}, "no design 'default'"),
        ({"stages": [{"kind": "check", "question": "?", "answer": "D"}]}, "must be one of"),
        (TWO | {"stages": [TUNE | {"conditions": "smrat"}]}, "Did you mean 'smart'"),
        (TWO, "need a study with an end"),
        ({"conditions": {"a": {"acquisition": "best"}, "b": {}}, "questions": 1}, "The condition a"),
        ({"designs": {"big": {"x": 2, "y": 0}}}, "x must be"),
    ],
)
def test_a_bad_protocol_is_refused_before_anyone_comes(page, words):
    with pytest.raises(dialin.Invalid, match=words):
        staged(page)


def test_no_stage_gets_round_max_step_and_no_edit_strands_a_person():
    with pytest.raises(dialin.Invalid, match="without regard to max_step"):
        staged({"stages": [{"kind": "practice", "questions": 1}]}, max_step=0.1)
    study, who = staged(TWO | {"questions": 1})
    who("ann").state()
    with pytest.raises(dialin.Conflict, match="no longer has"):
        checking.install(study, {"conditions": {"a": {}, "b": {}}, "questions": 1})


def test_measurements_join_a_choice_also_in_practice_and_repeats():
    stages = [
        {"kind": "practice", "questions": 1},
        TUNE | {"questions": 1},
        {"kind": "repeat", "questions": 1},
    ]
    study, who = staged(
        {"stages": stages, "measures": ["time"]}, {"liking": dialin.BestOf(2), "time": dialin.Number()}
    )
    while (state := (ann := who("ann")).state())["trial"]:
        assert state["feedback"] == {"kind": "best-of", "k": 2}
        ann.answer(state["trial"]["id"], "B", measured=[{"time": 1}, {"time": 2}])
    assert [trial.answer for trial in study.trials] == [{"liking": 1, "time": [1, 2]}]
    assert records(study)["ann"].passed("repeat") == [True]
    header, *rows = tidy_table(study, "trials")
    assert [row[header.index("answer.time.2")] for row in rows] == [2, 2, 2]


def test_a_tasks_measurements_join_the_answer():
    study = dialin.Study(SPACE, goal={"time": "minimize", "comfort": "maximize"})
    ann = participation_of(study, checking.install(study, {"measures": ["time", "slips"]}), "ann")
    with pytest.raises(dialin.Invalid, match="needs a number for each"):
        ann.answer(ann.ask().id, {"comfort": 3})
    trial = ann.answer(ann.ask().id, {"comfort": 3}, measured=[{"time": 1.5, "slips": 2}])
    assert (trial.answer, trial.tags) == ({"comfort": 3, "time": 1.5}, {"slips": 2})
