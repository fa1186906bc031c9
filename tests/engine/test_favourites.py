"""A favourite made by hand is the best until later answers say otherwise."""

import numpy as np
import pytest

from dialin import BestOf, Invalid, Marks, Number, Plane, Ranking, Rating, Slider, Study

SPACE, MINE = {"x": (0, 1), "y": (0, 1)}, {"x": 0.85, "y": 0.8}
KINDS = [BestOf(4), Ranking(3), Marks(3), Slider(), Plane(), Rating(1, 7), Number()]


def answer(study, aim, count, person="ann"):
    """As a simulated person who likes `aim`."""

    def liking(params):
        return -np.hypot(params["x"] - aim["x"], params["y"] - aim["y"])

    for _ in range(count):
        trial, grid = study.ask(person), np.linspace(0, 1, 11).tolist()
        likings = np.array(list(map(liking, trial.options)))
        places = {"slider": grid, "plane": [(u, v) for u in grid for v in grid]}.get(trial.feedback.kind)
        given = {
            "best-of": int(likings.argmax()),
            "ranking": np.argsort(-likings).tolist(),
            "marks": (2 * (likings == likings.max())).tolist(),
            "rating": max(round(7 + 7 * likings[0]), 1),
            "number": likings[0],
        }
        study.tell(
            trial, max(places, key=lambda p: liking(trial.at(p))) if places else given[trial.feedback.kind]
        )


@pytest.mark.parametrize("feedback", KINDS, ids=lambda each: each.kind)
def test_it_outranks_earlier_answers_and_yields_to_later_ones(feedback):
    study, usual = Study(SPACE, goal="maximize", feedback=feedback, seed=0), {"x": 0.2, "y": 0.3}
    answer(study, usual, 10)
    answer(study, usual, 2, "bob")
    study.prefer(MINE, "ann")
    assert study.best("ann").params == MINE != study.best("bob").params
    if feedback.size > 1:
        answer(study, MINE, 3)
        assert study.best("ann").params == MINE
    answer(study, usual, 12)
    assert study.best("ann").params["x"] < 0.5


def test_answers_that_never_show_it_can_overrule_it():
    study, rng = Study(SPACE, feedback=BestOf(2), seed=0), np.random.default_rng(0)
    study.prefer(MINE)
    for count in range(30):
        options = [dict(zip("xy", rng.random(2).tolist())) for _ in range(2)]
        study.add(options, int(options[1]["x"] < options[0]["x"]))
        assert count or study.best().params == MINE
    assert study.best().params["x"] < 0.4


def test_it_keeps_the_rules_and_can_be_undone(tmp_path):
    study = Study(SPACE, feedback=BestOf(2), constraints=["x + y <= 1.7"], storage=tmp_path / "s.db", seed=0)
    answer(study, {"x": 0.2, "y": 0.3}, 4)
    before = study.best("ann").params
    with pytest.raises(Invalid, match="constraints"):
        study.prefer({"x": 1, "y": 1}, "ann")
    assert study.prefer(MINE, "ann", key="once") == study.prefer(MINE, "ann", key="once")
    assert Study.open(tmp_path / "s.db").best("ann").params == MINE
    study.undo("ann")
    assert study.best("ann").params == before
    study.prefer(MINE, "ann")
    study.set_range("x", 0, 0.5, "ann")
    assert max(each["x"] for each in [study.best("ann").params, *study.ask("ann").options]) <= 0.5


def test_a_favourite_that_could_not_be_the_best_is_refused():
    study = Study({"x": (0, 1)}, goal={"y": "maximize", "pain": "track"}, constraints=["pain <= 5"], seed=0)
    for person, slope in (None, 6), ("ann", 8), ("bob", 9):
        for x in np.linspace(0, 1, 8):
            study.add({"x": x}, {"y": x, "pain": slope * x}, person=person)
    with pytest.raises(Invalid, match="keep the constraints"):
        study.prefer({"x": 0.75})
    assert study.prefer({"x": 0.1}) and study.best().params == {"x": 0.1}
