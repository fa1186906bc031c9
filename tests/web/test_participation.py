"""One person's steps: each counts once, however often it is sent."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import dialin
from dialin.protocol import Participation, Protocol
from dialin.web.participant.rendering import Renderer
from dialin.web.served import ServedStudy


@pytest.fixture
def sit(client):
    def make(feedback=dialin.BestOf(2), constraints=(), **page):  # noqa: B008
        study = dialin.Study({"x": (0, 1), "y": (0, 1)}, feedback=feedback, constraints=constraints, seed=0)
        http = client(served := ServedStudy(study, page))
        http.headers["Authorization"] = f"Bearer {served.tokens.participant('ann')}"

        def turn(do=None, status=200, **step):
            reply = http.post("/api/studies/study/turn", json={"step": do and {"do": do, **step}})
            assert reply.status_code == status, reply.text
            return reply.json()

        turn.http, turn.served = http, served
        return study, turn

    return make


def states(study):
    return [trial.state for trial in study.trials]


def test_undo_skips_what_was_built_on_the_answer_and_can_go_on_back(sit):
    study, turn = sit()
    turn()
    for trial in (1, 2, 3):
        assert turn("answer", trial=trial, answer="A") == turn("answer", trial=trial, answer="A")
    turn("undo", trial=2, status=409)
    assert turn("undo", trial=3) == turn("undo", trial=3)
    assert states(study) == ["answered", "answered", "pending", "skipped"]
    state = turn("undo", trial=2)
    assert (state["trial"]["id"], state["answered"], state["last"]) == (2, 1, 1)
    assert turn("answer", trial=2, answer="B")["trial"]["id"] == 5
    turn("skip", trial=5)
    assert turn("undo", trial=5)["trial"]["id"] == 5
    assert states(study) == ["answered", "answered", "skipped", "skipped", "pending", "skipped"]


def test_two_workers_that_get_the_same_undo_take_back_one_answer(sit, monkeypatch):
    study, turn = sit()
    turn()
    turn("answer", trial=1, answer="B", seconds=2.5)
    turn("answer", trial=2, answer="A")
    undo = study.undo
    monkeypatch.setattr(study, "undo", lambda *which: undo(*which) and undo(*which))
    Participation(study, Protocol(), "ann").undo(2)
    assert [(t.answer, t.tags) for t in study.trials[:2]] == [(1, {"seconds": 2.5}), (None, None)]


def test_the_code_comes_only_after_the_last_answer(sit):
    _, turn = sit(questions=2, completion_code="C0DE")
    replies = [turn.http.get("/api/studies/study/page").text, turn(), turn("skip", trial=1)]
    assert "C0DE" not in str([*replies, turn("answer", trial=2, answer="A")])
    state = turn("answer", trial=3, answer="tie")
    assert (state["trial"], state["completion_code"]) == (None, "C0DE")
    assert turn.http.post("/api/studies/study/ask").status_code == 409


def test_a_step_with_a_key_counts_once_even_after_its_undo(sit):
    study, turn = sit()
    turn()
    late = {"trial": 1, "answer": "A", "key": "k" * 16}
    turn("answer", **late)
    turn("undo", trial=1)
    assert turn("answer", **late)["stored"] == late["key"]
    assert states(study) == ["pending", "skipped"]
    assert turn("answer", status=404, **late | {"trial": 9, "key": "j" * 16})["refused"] == "j" * 16


def test_finished_is_finished(sit, client):
    study, turn = sit(questions=1, completion_code="C0DE")
    turn()
    turn.http.post("/api/studies/study/trials/1/answer", json={"answer": "B"})
    assert turn.http.post("/api/studies/study/undo").status_code == 409
    assert turn()["last"] is None
    turn("undo", trial=1, status=409)
    longer = Participation(study, Protocol(questions=5), "ann")
    assert (longer.state()["screen"], study.trial(1).answer) == ("end", 1)


def test_only_their_own_answers_can_be_undone(sit):
    study, turn = sit(dialin.YesNo())
    study.add({"x": 0, "y": 0}, True, person="ann")
    study.tell(study.ask("ann"), True)
    assert turn()["last"] is None
    turn("answer", trial=3, answer=True)
    study.correct(3, False)
    for trial in (1, 2, 3):
        turn("undo", trial=trial, status=409)
    assert turn.http.post("/api/studies/study/undo").status_code == 404
    assert [trial.answer for trial in study.trials] == [True, True, False, None]


@pytest.mark.parametrize("error", [dialin.Conflict, dialin.Exhausted])
def test_a_study_that_cannot_ask_says_why_and_gives_no_code(sit, monkeypatch, error):
    def refuse(*_, **__):
        raise error("The range and max_step conflict.")

    study, turn = sit(questions=3, completion_code="C0DE")
    turn()
    monkeypatch.setattr(study, "ask", refuse)
    state = turn("answer", trial=1, answer="A")
    assert (state["halted"], state["completion_code"]) == ("The range and max_step conflict.", None)
    assert states(study) == ["answered"]


def test_someone_who_has_tried_every_setting_has_finished():
    study = dialin.Study({"x": ["a", "b"]}, goal="minimize", feedback=dialin.Number(noise=0))
    ann = Participation(study, Protocol(questions=9, completion_code="C0DE"), "ann")
    for result in (3, 4):
        ann.answer(ann.ask().id, result)
    assert ann.state()["completion_code"] == "C0DE"


def test_a_study_can_keep_the_best_from_participants(sit):
    _, turn = sit(show_best=False)
    turn("answer", trial=turn()["trial"]["id"], answer="A")
    assert turn.http.get("/api/studies/study/leader").json() is None
    assert turn.http.get("/api/studies/study/best").status_code == 403


def test_the_controls_keep_to_the_owners_ranges_and_constraints(sit):
    study, turn = sit(dialin.YesNo(), ["x + y <= 1"], controls=True)
    study.set_range("x", 0, 0.8)
    turn("narrow", name="x", low=0, high=0.9, status=422)
    turn("adopt", params={"x": 0.9, "y": 0}, key="k" * 16, status=422)
    turn("adopt", params={"x": 0.7, "y": 0.7}, key="k" * 16, status=422)
    assert turn("narrow", name="x", low=0.1, high=0.1)["trial"]["params"]["x"] == 0.1
    assert study.ranges("bob")["x"] == (0, 0.8)
    for _ in range(2):
        assert turn("adopt", params={"x": 0.7, "y": 0.2}, key="k" * 16)["trial"]["params"]["x"] == 0.7
    assert states(study) == ["skipped", "pending"]


def test_a_slow_preview_is_rendered_once(tmp_path):
    calls = []
    render = Renderer(lambda x: calls.append(x) or f"<b>{x}</b>", tmp_path)
    with ThreadPoolExecutor(8) as pool:
        rendered = list(pool.map(lambda params: render.submit(params).result(), [{"x": 1}, {"x": 2}] * 8))
    assert sorted(calls) == [1, 2]
    assert [each.content for each in rendered] == [b"<b>1</b>", b"<b>2</b>"] * 8


def test_a_preview_that_hangs_is_left_behind(tmp_path):
    release, calls = threading.Event(), []
    render = Renderer(lambda x: calls.append(x) or ((x or release.wait()) and "<p>"), tmp_path, seconds=0.5)
    hung, later = render.submit({"x": 0}), render.submit({"x": 1})
    assert later.result(60).content == b"<p>"
    assert "preview_seconds" in str(hung.exception()) and render.submit({"x": 0}).exception()
    release.set()
    while render.submit({"x": 0}).exception():  # what comes late is still used
        time.sleep(0.01)
    assert calls == [0, 1]


def test_what_a_python_preview_may_return(tmp_path):
    from matplotlib.figure import Figure

    def render(result):
        return Renderer(lambda: result, tmp_path).submit({}).result()

    red = Image.new("RGB", (1, 1), "red")
    assert render(np.array([[[1.0, 0, 0]]])) == render(np.array([[[255, 0, 0]]])) == render(red)
    assert render(Figure((1, 1))).content.startswith(b"\x89PNG")
    (tmp_path / "a.mp3").write_bytes(b"sound")
    assert render("a.mp3").media_type == "audio/mpeg"
    for wrong in (None, "study.db"):
        with pytest.raises(dialin.Invalid):
            render(wrong)
