"""The participant's page in Chromium: every widget and kind of preview, from consent to the code."""

import json
import wave

import pytest
from playwright.sync_api import expect

import dialin
from dialin.web.served import ServedStudy
from tests.web.pages import SPACE, button, expected, keep_picture, settled


def shown_size(page, preview):
    """The value of `size` that the first option shows, read from what is drawn."""
    frame = page.frame_locator(".option iframe >> nth=0")
    if preview is None:
        return int(page.locator(".option dd").first.inner_text().split()[0])
    if preview == "look.html":
        return frame.locator("p").evaluate("p => p.offsetWidth")
    if "{" in preview:
        return frame.locator("img").evaluate("image => image.naturalWidth")
    inner = frame.frame_locator("iframe").locator("p") if ".py" in preview else frame.locator("div")
    return int(inner.text_content().split()[1])


# Feedback, preview, the controls to press or fill in, the same by keyboard, and the answer that they give.
CASES = {
    "best-of": (dialin.BestOf(4), "look.js", ["Choose C"], "c", 2),
    "ranking": (dialin.Ranking(3), "look.html", ["C Put 1st", "A Put 2nd", "Submit"], "3 1 Enter", [2, 0, 1]),
    "marks": (
        dialin.Marks(4),
        "assets/{size}.svg",
        ["Next mark for B"] * 2 + ["Submit"],
        "b b Enter",
        [0, 2, 0, 0],
    ),
    "yes-no": (dialin.YesNo(), "look.py:draw", ["No"], "n", False),
    "rating": (dialin.Rating(0, 5), None, ["0"], "0", 0),
    "slider": (dialin.Slider(), "look.js", [("slider", "100"), "This is best"], "End Enter", 1),
    "long-rating": (dialin.Rating(0, 100), "look.html", [("slider", "0"), "Rate it 0"], "Home Enter", 0),
    "number": (dialin.Number(), None, [("textbox", "-2,5"), "Submit"], "- 2 . 5 Enter", -2.5),
}


@pytest.mark.parametrize(("size", "theme"), [("desktop", "light"), ("phone", "dark")])
@pytest.mark.parametrize("kind", CASES)
def test_a_study_to_its_end(start, check_accessible, kind, size, theme):
    feedback, preview, controls, keys, answer = CASES[kind]
    words = {"preview": preview, "questions": 2, "completion_code": "C0DE"}
    study, page = start(feedback, words, goal="maximize", size=size, theme=theme)
    for number in (1, 2):
        settled(page, number)
        trial = study.trial(number)
        assert shown_size(page, preview) == (trial.at(0.5) if kind == "slider" else trial.options[0])["size"]
        if number == 2:
            expect(page.locator(".leader .content")).to_be_visible()
            expect(page.get_by_role("status")).to_have_text("Question 2 of 2")
            check_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
            assert not preview or page.locator(".stage").bounding_box()["height"] > 300
            keep_picture(page, f"{size}-{kind}")
            page.wait_for_timeout(750 * (size == "phone"))  # or the next tap is half of a double tap
        if (size, number) == ("desktop", 1):
            for key in keys.split():
                page.keyboard.press(key)
            continue
        for control in controls:
            if isinstance(control, tuple):
                page.get_by_role(control[0]).fill(control[1])
            else:
                (button(page, control).tap if size == "phone" else button(page, control).click)()
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert [trial.answer for trial in study.trials] == [answer, answer]
    assert all(trial.tags["seconds"] > 0 for trial in study.trials)


def test_a_remote_participant(serve, visit, check_accessible):
    markup = "<img src=x onerror=console.error('run')>"
    study = dialin.Study({markup: [markup, "b"], "x": (0, 1)}, feedback=dialin.BestOf(2), name="<i>&?# é")
    words = {
        "consent": markup,
        "question": markup,
        "person_from": "PID",
        "questions": 1,
        "completion_code": markup,
    }
    link = serve(ServedStudy(study, words)).links["Participants"]
    page = visit(link.replace("#token", "?PID={{%25PID%25}}#token"), size="phone")
    page.get_by_label("Participant ID").fill("<b>ann")
    button(page, "Continue").click()
    expect(page.get_by_text(markup)).to_be_visible()
    check_accessible(page)
    keep_picture(page, "phone-consent")
    button(page, "I do not agree").click()
    assert study.people == []
    page.reload()
    button(page, "I agree").click()
    settled(page, 1)
    expect(page.locator("h1")).to_have_text(markup)
    expect(button(page, "Adjust")).to_have_count(0)
    button(page, "About the same").click()
    settled(page, "none")
    page.reload()
    expect(page.locator(".code strong")).to_have_text(markup)
    check_accessible(page)
    keep_picture(page, "phone-end")
    assert (page.locator("img, i, b").count(), page.title()) == (0, study.name)
    assert [(trial.person, trial.answer) for trial in study.trials] == [("<b>ann", "tie")]

    other = visit(page.url)
    button(other, "I agree").click()
    expect(other.get_by_text("already been used")).to_be_visible()
    other.goto(link.partition("#")[0] + "#token=wrong")
    expect(other.locator("h1")).to_have_text("This link does not work")
    assert all("409" in error or "401" in error for error in other.errors)
    other.errors.clear()


@pytest.mark.parametrize(("size", "theme"), [("desktop", "dark"), ("phone", "light")])
def test_the_designers_controls(start, check_accessible, size, theme):
    space = SPACE | {"blur": dialin.Real(0.1, 10, log=True, when={"shade": "plum"})}
    looks = {"size": size, "theme": theme, "permissions": ["clipboard-read", "clipboard-write"]}
    study, page = start(dialin.BestOf(2), {"preview": "look.js"}, space, "Answer", **looks)
    settled(page, 1)
    assert "token" not in page.url
    button(page, "Choose B").click()
    expect(page.locator(".leader .content")).to_be_visible()
    button(page, "Copy as JSON").click()
    assert json.loads(page.evaluate("navigator.clipboard.readText()")) == study.best("owner").params

    button(page, "Adjust").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Answer 1").click()
    drawn = dialog.frame_locator("> .view iframe").locator("div")
    expect(drawn).to_have_text(f"size {study.trial(1).options[1]['size']}")
    dialog.get_by_role("slider", name="size").fill("32")
    expect(drawn).to_have_text("size 42")
    dialog.get_by_label("shade", exact=True).select_option("teal")
    expect(dialog.get_by_role("slider", name="blur")).to_be_hidden()
    button(dialog, "Lock shade").click()
    for label, value in (("Lowest size", "40"), ("Highest size", "50")):
        dialog.get_by_label(label).fill(value)
        page.keyboard.press("Enter")
    for _ in range(300):  # three steps are on their way, one after another
        if study.ranges("owner")["size"] != (40, 50):
            page.wait_for_timeout(100)
    page.wait_for_selector("main[aria-busy=false]")
    assert study.ranges("owner").items() >= {"size": (40, 50), "shade": ("teal", "teal")}.items()
    check_accessible(page)
    keep_picture(page, f"{size}-controls")
    button(dialog, "Copy as CSS").click()
    assert (
        page.evaluate("navigator.clipboard.readText()") == ":root {\n  --size: 42px;\n  --shade: teal;\n}\n"
    )
    button(dialog, "Make this my favourite").click()
    expect(dialog).to_have_count(0)
    *_, kept, asked = study.trials
    assert kept.options[kept.answer] == {"size": 42, "shade": "teal"}
    assert all(40 <= option["size"] <= 50 and option["shade"] == "teal" for option in asked.options)


def test_undo_skip_replay_and_a_click_on_the_preview(start):
    study, page = start(dialin.BestOf(2), {"preview": "look.js"})
    settled(page, 1)
    expect(button(page, "Undo")).to_be_disabled()
    drawing = page.frame_locator(".option iframe >> nth=1").locator("div")
    drawing.evaluate("div => { div.textContent = 'played out'; }")
    button(page, "Replay").click()
    expect(drawing).to_contain_text("size")
    drawing.click()
    settled(page, 2)
    assert study.trial(1).answer == 1
    for key, trial in (("u", 1), ("s", 3), ("u", 1)):  # the focus is in the frame, which passes keys on
        page.keyboard.press(key)
        settled(page, trial)
    assert [trial.state for trial in study.trials] == ["pending", "skipped", "skipped"]


def test_a_click_on_html_from_python_picks_it(start):
    study, page = start(dialin.BestOf(2), {"preview": "look.py:draw"})
    settled(page, 1)
    inner = page.frame_locator(".option iframe >> nth=1").frame_locator("iframe").locator("p")
    inner.element_handle().owner_frame().wait_for_load_state()
    inner.click()
    settled(page, 2)
    assert study.trial(1).answer == 1


def test_the_slider_draws_while_it_is_dragged(start):
    study, page = start(dialin.Slider(), {"preview": "look.js"})
    settled(page, 1)
    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.down()
    for share in (0.2, 0.9):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + 20, steps=3)
        size = study.trial(1).at(int(page.get_by_role("slider").input_value()) / 100)["size"]
        expect(page.frame_locator(".option iframe").locator("div")).to_have_text(f"size {size}")


def test_several_outcomes_and_a_number_that_could_be_two(start):
    study, page = start(dialin.Number(), goal={"effort": "minimize", "pulse": "track"}, link="Answer")
    page.get_by_label("effort").fill("1,250")
    button(page, "Submit").click()
    assert "thousands" in page.get_by_label("effort").evaluate("input => input.validationMessage")
    page.get_by_label("effort").fill("1250")
    button(page, "Submit").click()
    settled(page, 2)
    button(page, "Did not work").click()
    settled(page, 3)
    assert [(t.state, t.answer) for t in study.trials[:2]] == [
        ("answered", {"effort": 1250}),
        ("failed", None),
    ]


def test_a_sound_gets_a_player(start, tmp_path):
    with wave.open(str(tmp_path / "beep.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    _, page = start(dialin.YesNo(), {"preview": lambda size, shade: "beep.wav"})
    assert page.frame_locator(".option iframe").locator("audio").evaluate("audio => audio.duration") == 1


def test_a_video_is_never_tried_as_an_image_which_safari_would_accept(start, tmp_path):
    for shade in SPACE["shade"]:
        with wave.open(str(tmp_path / "assets" / f"{shade}.mp4"), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(16000))
    _, page = start(dialin.YesNo(), {"preview": "assets/{shade}.mp4"})
    settled(page, 1)
    loaders = (
        page.frame_locator(".option iframe")
        .locator("body")
        .evaluate("() => performance.getEntriesByType('resource').map((each) => each.initiatorType)")
    )
    assert "video" in loaders and "img" not in loaders


@pytest.mark.parametrize("preview", ["broken.js", lambda size, shade: {}["<b>no ink"]], ids=["js", "python"])
def test_a_preview_that_throws_shows_its_error(start, tmp_path, preview):
    (tmp_path / "broken.js").write_text(
        "export default () => { throw Error('<b>no ink'); }", encoding="utf-8"
    )
    _, page = start(dialin.YesNo(), {"preview": preview}, link="Answer")
    expect(page.locator(".option").get_by_role("alert")).to_contain_text("<b>no ink")
    button(page, "Skip").click()
    settled(page, 2)
    expected(page, "422")


def test_a_preview_cannot_read_a_token(start):
    _, page = start(dialin.YesNo(), {"preview": "look.js"})
    settled(page, 1)
    frame = page.query_selector(".option iframe").content_frame()
    for reach in (
        "parent.location.hash",
        "parent.document.title",
        "localStorage.length",
        "sessionStorage.length",
    ):
        assert (
            frame.evaluate(f"(() => {{ try {{ return {reach}; }} catch (e) {{ return e.name; }} }})()")
            == "SecurityError"
        )
    frame.evaluate("window.heard = []; addEventListener('message', (event) => heard.push(event.data))")
    button(page, "Yes").click()
    settled(page, 2)
    seen = frame.evaluate("JSON.stringify([heard, location.href, document.referrer, document.baseURI, name])")
    assert "size" in seen
    assert "invitation." not in seen and "participant." not in seen


def test_a_double_click_a_lost_reply_and_a_reload_each_count_once(start):
    study, page = start(dialin.BestOf(2))
    settled(page, 1)
    # Time stands still, so that a slow machine cannot stretch the double click.
    page.evaluate("performance.now = ((now) => () => now)(performance.now())")
    button(page, "Choose A").click()
    settled(page, 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    page.route("**/turn", lambda route: (route.fetch(), route.abort()))  # the request arrives
    button(page, "Choose B").click()
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    page.unroute_all(behavior="wait")
    settled(page, 3)

    page.route("**/turn", lambda route: route.abort())  # it does not
    button(page, "About the same").click()
    expect(page.get_by_role("alert")).to_be_visible()
    link = page.url
    page.goto("about:blank")
    page.unroute_all(behavior="wait")
    assert study.trial(3).state == "pending"
    page.goto(link)
    settled(page, 4)
    assert [trial.answer for trial in study.trials] == [0, 1, "tie", None]
    page.errors[:] = [error for error in page.errors if "ERR_FAILED" not in error]


def test_the_page_works_under_a_proxys_path(serve, visit):
    study = dialin.Study(SPACE, feedback=dialin.YesNo())
    server = serve(served := ServedStudy(study, {"preview": lambda size, shade: "<p>drawn</p>"}))
    page, paths = visit("about:blank"), []

    def strip_the_path(route):
        paths.append(route.request.url.removeprefix(server.url))
        route.fulfill(response=route.fetch(url=route.request.url.replace("/lab/", "/", 1)))

    page.route(f"{server.url}/**", strip_the_path)
    page.goto(served.link(f"{server.url}/lab", served.tokens.invitation))
    settled(page, 1)
    expect(page.frame_locator(".option iframe").frame_locator("iframe").locator("p")).to_have_text("drawn")
    page.unroute_all(behavior="wait")
    assert {path.split("/")[1] for path in paths} == {"lab"}


def test_the_front_page_and_the_api_page(serve, visit, check_accessible):
    page = visit(serve(ServedStudy(dialin.Study(SPACE, goal="minimize"))).url)
    check_accessible(page)
    page.get_by_role("link", name="The HTTP API").click()
    expect(page.get_by_role("heading", name="POST /api/studies/{name}/ask-many")).to_be_visible()
    check_accessible(page)
    keep_picture(page, "docs")
