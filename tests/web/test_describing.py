"""A served study learns what its preview looks like, unasked."""

import threading
import time

import numpy as np
import pytest

import dialin
from dialin.web.participant import describer
from dialin.web.served import ServedStudy, from_file

API = "/api/studies/study"
SPACE = {"seen": (0, 1), "idle": (0, 1)}
# Nothing depends on the settings at first: `seen` is the speed at which it brightens.
ANIMATION = """export default ({ seen }, element) => {
  const pen = element.appendChild(document.createElement("canvas")).getContext("2d");
  const start = performance.now();
  let frame;
  (function draw(now) {
    pen.fillStyle = `hsl(0 0% ${(seen * (now - start)) / 20}%)`;
    pen.fillRect(0, 0, 300, 150);
    frame = requestAnimationFrame(draw);
  })(start);
  return () => cancelAnimationFrame(frame);
};"""


@pytest.fixture(autouse=True)
def _few_samples(monkeypatch):
    monkeypatch.setattr(describer, "SAMPLES", 40)


def finished():
    for thread in threading.enumerate():
        if thread.name == "dialin-describe":
            thread.join(60)


def follows(description, name):
    return abs(
        np.corrcoef([each[name] for each in description.settings], np.array(description.looks)[:, 0])[0, 1]
    )


def test_a_python_preview_is_described_once_and_again_when_it_is_edited(serve, tmp_path):
    (file := tmp_path / "s.toml").write_text(
        'feedback = { kind = "best-of", k = 2 }\n[space]\nseen = { low = 0, high = 1 }\n'
        'idle = { low = 0, high = 1 }\n[page]\npreview = "look.py:draw"',
        encoding="utf-8",
    )

    def served(name):
        code = f"import numpy\ndef draw(seen, idle):\n    return numpy.full((8, 8, 3), {name})"
        (tmp_path / "look.py").write_text(code, encoding="utf-8")
        serve(each := from_file(file))
        finished()
        return each.study

    version = (study := served("seen")).version
    assert follows(study.description, "seen") > 0.98 and served("seen").version == version
    assert follows(served("idle").description, "idle") > 0.98
    study.describe(lambda seen, idle: seen, samples=25)
    assert served("1 - idle").description.samples == 25  # the owner's own is left alone


@pytest.mark.parametrize(
    ("feedback", "page", "look", "calls"),
    [("slider", {"describe": False}, None, 0), ("rating", {}, None, 0), ("slider", {}, "<p>HTML</p>", 1)],
)
def test_a_preview_is_not_called_for_nothing(serve, feedback, page, look, calls):
    study, made = dialin.Study(SPACE, feedback=feedback), []
    serve(ServedStudy(study, page | {"preview": lambda **params: made.append(params) or look}))
    finished()
    assert (len(made), study.description) == (calls, None)


def test_a_person_who_waits_comes_first_and_a_failure_is_only_logged(client, caplog):
    times = []

    def draw(seen, idle):
        times.append((time.monotonic(), seen))
        time.sleep(0.02)
        return np.full((2, 2, 3), seen) if len(times) < 30 else 1 / 0

    with client(ServedStudy(study := dialin.Study(SPACE, feedback="slider"), {"preview": draw})) as http:
        assert http.post(f"{API}/preview", json={"params": {"seen": 0.5, "idle": 0}}).status_code == 200
        finished()
    place = [seen for _, seen in times].index(0.5)
    assert times[place + 2][0] - times[place][0] > describer.QUIET_SECONDS
    assert study.description is None and "ZeroDivisionError" in caplog.text


def test_an_experiment_that_has_begun_keeps_its_method(serve):
    study = dialin.Study(SPACE, feedback="slider")
    page = {"describe": lambda seen, idle: seen, "stages": [{"kind": "tune", "questions": 3}]}
    served = ServedStudy(study, page)
    study.tell(study.ask("ann"), 0.5)
    serve(served)
    finished()
    assert study.description is None


def test_a_function_of_its_own_describes_any_preview():
    study = dialin.Study(SPACE, feedback="slider")
    with study.serve(describe=lambda seen, idle: [seen, 2 * seen], port=0, block=False):
        finished()
    assert follows(study.description, "seen") > 0.999


@pytest.mark.parametrize(
    ("link", "more", "name"),
    [
        ("Answer", "", "seen"),
        ("Dashboard", "export const describe = ({ idle }) => Float32Array.of(idle, 1);", "idle"),
    ],
)
def test_a_browser_describes_an_animation_or_takes_the_previews_word(start, tmp_path, link, more, name):
    (tmp_path / "moving.js").write_text(ANIMATION + more, encoding="utf-8")
    study, page = start(dialin.BestOf(2), {"preview": "moving.js"}, SPACE, link)
    for _ in range(600):
        if study.description:
            break
        page.wait_for_timeout(100)
    assert study.description.samples == 40 and follows(study.description, name) > 0.98


def test_over_http(client, tmp_path):
    (tmp_path / "moving.js").write_text(ANIMATION, encoding="utf-8")
    served = ServedStudy(dialin.Study(SPACE, feedback="slider"), {"preview": "moving.js"}, tmp_path)
    http, participant = client(served), {"Authorization": f"Bearer {served.token_for('ann')}"}
    settings = http.get(f"{API}/settings-to-describe", params={"samples": 30}).json()
    looks = [{"size": [each["seen"]]} for each in settings]
    for path, body in (
        ("description", {"settings": settings, "looks": looks}),
        ("description/made", {"looks": looks}),
    ):
        assert http.post(f"{API}/{path}", json=body, headers=participant).status_code == 403
    paths = {"settings": settings, "looks": [str(tmp_path / "moving.js")] * 30}
    assert "each look is a number" in http.post(f"{API}/description", json=paths).json()["detail"]
    assert "JPEG" in http.post(f"{API}/description/made", json={"sheet": "AAAA"}).json()["detail"]
    assert http.get(f"{API}/description").json() is None
    assert (
        http.post(f"{API}/description", json={"settings": settings, "looks": looks}).json()["samples"] == 30
    )
    assert http.get(f"{API}/description/wanted").json()["settings"] == []
