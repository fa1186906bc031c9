"""Planes, vectors, circles, favourites and saved results, on the page."""

import io
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import dialin
from dialin import demos
from dialin.web.served import ServedStudy, from_file
from tests.web.pages import BOTH_SIZES, button, keep_picture, press, settled

SPACE = {"mix": dialin.Vector(2, 0, 1), "hue": dialin.Real(0, 360, circular=True)}
CANVAS = """export default ({ mix, hue }, element) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 48 });
  canvas.title = JSON.stringify({ mix, hue });
  const pen = element.appendChild(canvas).getContext("2d");
  pen.fillStyle = `rgb(${255 * mix[0]} ${255 * mix[1]} 0)`;
  pen.fillRect(0, 0, 64, 48);
};"""


@pytest.fixture
def begin(start, tmp_path):
    (tmp_path / "canvas.js").write_text(CANVAS, encoding="utf-8")

    def begin(preview="canvas.js", feedback="plane", **looks):
        study, page = start(feedback, {"preview": preview, "describe": False}, SPACE, "Answer", **looks)
        settled(page, 1)
        return study, page

    return begin


def drawn(page, params):
    canvas = page.frame_locator(".plane iframe").locator("canvas")
    expect(canvas).to_have_attribute("title", page.evaluate("(params) => JSON.stringify(params)", params))


@BOTH_SIZES
def test_a_pad_that_the_preview_follows(begin, check_accessible, size):
    study, page = begin(size=size)
    if button(page, "Use a pad").is_visible():  # on a machine that is very busy
        page.keyboard.press("g")
    expect(page.locator(".pad canvas")).to_have_count(9)
    box = page.locator(".pad").bounding_box()
    place = box["x"] + 0.2 * box["width"], box["y"] + 0.9 * box["height"]
    if size == "phone":
        page.touchscreen.tap(*place)
        page.wait_for_timeout(420)
    else:
        (
            page.mouse.move(box["x"] + 5, box["y"] + 5),
            page.mouse.down(),
            page.mouse.move(*place),
            page.mouse.up(),
        )
    drawn(page, study.trial(1).at((0.2, 0.9)))
    check_accessible(page)
    keep_picture(page, f"pad-{size}")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    press(page, "This is best")
    settled(page, 2)
    for key in ["ArrowRight", "Shift+ArrowRight", *["ArrowUp"] * 15]:
        page.keyboard.press(key)
    drawn(page, study.trial(2).at((0.56, 0)))
    page.keyboard.press("Enter")
    settled(page, 3)
    assert [trial.answer for trial in study.trials] == [[0.2, 0.9], [0.56, 0], None]


@BOTH_SIZES
def test_a_slow_preview_gets_a_grid_that_zooms_in(begin, check_accessible, size):
    calls = []

    def draw(mix, hue):
        calls.append({"mix": mix, "hue": hue})
        time.sleep(0.2 * (len(calls) <= 2))
        return np.full((4, 4, 3), [*mix, 0])

    def nine_are_shown():
        expect(page.locator(".plane .stale")).to_have_count(0)
        expect(page.locator(".plane iframe")).to_have_count(9)

    study, page = begin(draw, size=size)
    nine_are_shown()
    check_accessible(page)
    keep_picture(page, f"grid-{size}")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    for name in "Choose 1", "Zoom out", "Choose 3":
        press(page, name)
        nine_are_shown()
    assert study.trial(1).answer is None
    press(page, "Choose 6")
    settled(page, 2)
    assert study.trial(1).answer == [1, 0.14] and study.trial(1).favourite in calls
    for key in "75":
        nine_are_shown()
        page.keyboard.press(key)
    settled(page, 3)
    assert study.trial(2).answer == [0.14, 0.86]
    with page.expect_download() as download:
        button(page, "Save").click()
    assert (download.value.suggested_filename, Image.open(download.value.path()).size) == (
        "study.png",
        (4, 4),
    )


def test_the_pad_in_firefox(serve, firefox, tmp_path):
    (tmp_path / "canvas.js").write_text(CANVAS, encoding="utf-8")
    study = dialin.Study(SPACE, feedback="plane", seed=0)
    firefox.goto(
        serve(ServedStudy(study, {"preview": "canvas.js", "describe": False}, tmp_path)).links["Answer"]
    )
    firefox.find("main[data-trial='1'][aria-busy=false]")
    if "Use a pad" in firefox.text():
        firefox.press("g")
    firefox.until("document.querySelectorAll('.pad canvas').length === 9")
    firefox.press("ARROW_LEFT", "ARROW_DOWN", "ENTER")
    firefox.find("main[data-trial='2']")
    assert study.trial(1).answer == [0.46, 0.54]


def test_a_favourite_made_by_hand_is_the_best_and_is_compared_with_the_start(begin, check_accessible):
    study, page = begin(feedback=dialin.BestOf(2))
    for trial in range(2, 6):
        page.keyboard.press("a")
        settled(page, trial)
    button(page, "Adjust").click()
    for name, value in {"mix[0]": "1000", "mix[1]": "200", "hue": "25"}.items():
        page.get_by_role("slider", name=name, exact=True).fill(value)
    for name, value in {"Highest hue": "20", "Lowest hue": "350"}.items():
        page.get_by_label(name).fill(value), page.get_by_label(name).blur()
    expect(page.locator(".over-the-end")).to_be_visible()
    button(page, "Make this my favourite").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    mine = {"mix": [1, 0.2], "hue": 9}
    assert study.best("owner").params == mine and mine in study.trials[-1].options
    assert study.ranges("owner")["hue"] == (350, 20)
    expect(page.locator(".leader .content > div > .values dd")).to_have_text(["1", "0.2", "9"])
    button(page, "Compare").click()
    for side, params in enumerate([study.trial(1).options[0], mine]):
        with page.expect_download() as download:
            page.locator("dialog section").nth(side).get_by_role("button", name="Save").click()
        pixel = Image.open(download.value.path()).getpixel((63, 47))
        assert pixel[:2] == pytest.approx(255 * np.array(params["mix"]), abs=1)
    check_accessible(page)


def test_a_graded_photo_is_saved_at_its_own_size(serve, visit, tmp_path):
    Image.new("RGB", (3001, 1500), (200, 100, 50)).save(picture := tmp_path / "holiday.png")
    served = from_file(demos.copy("photo", tmp_path / "mine", picture))
    served.study.prefer(served.study.spec.start[0] | {"saturation": 0.2}, "owner")
    page = visit(serve(served).links["Answer"])
    expect(page.locator(".scale canvas")).to_have_count(7)
    with page.expect_download() as download:
        button(page, "Save").click()
    saved, grey = Image.open(io.BytesIO(download.value.path().read_bytes())), 117.65
    assert saved.size == (3001, 1500)
    assert saved.getpixel((9, 9))[:3] == pytest.approx(0.8 * grey + 0.2 * np.array([200, 100, 50]), abs=1)


def test_over_http(client):
    http, api = (
        client(ServedStudy(study := dialin.Study(SPACE, feedback="plane", seed=0))),
        "/api/studies/study",
    )
    trial = http.post(f"{api}/ask", json={}).json()
    line = http.get(f"{api}/trials/1/line", params={"steps": 2, "v": 1}).json()
    assert [line[0], line[2]] == trial["options"][2:] and len(line[1]["mix"]) == 2
    assert http.get(f"{api}/trials/1/line").status_code == 422
    assert http.post(f"{api}/trials/1/answer", json={"answer": [0.5, 1]}).json()["answer"] == [0.5, 1]
    assert study.trial(1).favourite == line[1]
    http.post(f"{api}/prefer", json={"params": {"mix": [0.1, 0.2], "hue": 370}})
    assert http.get(f"{api}/best").json()["params"] == {"mix": [0.1, 0.2], "hue": 10}


def test_the_dashboard_shows_and_corrects_a_plane(serve, visit):
    study = dialin.Study(SPACE, feedback="plane", seed=0)
    study.tell(study.ask(), (0.25, 0.5))
    page = visit(serve(ServedStudy(study)).links["Dashboard"])
    page.get_by_role("heading", name="Trials").scroll_into_view_if_needed()
    expect(page.get_by_text("25% across, 50% down")).to_be_visible()
    page.get_by_role("button", name="Correct").click()
    page.get_by_label("Down").fill("0,75")
    page.get_by_label("Down").press("Enter")
    expect(page.get_by_text("25% across, 75% down")).to_be_visible()
