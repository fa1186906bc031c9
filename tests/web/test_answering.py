"""The page stores the answer that was meant, to something that was seen."""

import io
import threading
import wave

import pytest
from playwright.sync_api import expect

import dialin
from dialin.cli.printing import css
from tests.web.pages import BOTH_SIZES, SPACE, button, expected, keep_picture, press, settled


def answers(study):
    return [trial.answer for trial in study.trials if trial.state == "answered"]


@BOTH_SIZES
def test_a_grade_is_the_number_typed(start, size):
    study, page = start(dialin.Rating(1, 10), size=size)
    cases = [
        ((1, 10), "1 0", 10),
        ((1, 10), "1 Enter", 1),
        ((-3, 3), "- 2", -2),
        ((0, 100), "8 0 Enter", 80),
        ((0, 100), "1 5 0 Enter 7 9 Backspace Enter", 7),
        ((1, 5), "- 2 Escape 4", 4),
    ]
    settled(page, 1)
    for scale, _, _ in cases[1:]:
        study.ask_many(1, study.people[0], feedback=dialin.Rating(*scale))
    for number, (_, keys, grade) in enumerate(cases, 1):
        for key in keys.split():
            page.keyboard.press(key)
        settled(page, number + 1)
        assert study.trial(number).answer == grade


@BOTH_SIZES
def test_enter_goes_to_the_question_and_not_to_the_last_button(start, size):
    study, page = start(dialin.Ranking(3), size=size)
    settled(page, 1)
    for tool, trial, then in (("Skip", 2, 3), ("Undo", 2, 4)):
        press(page, tool)
        settled(page, trial)
        page.keyboard.type("ca" if tool == "Skip" else "bc")
        page.keyboard.press("Enter")
        settled(page, then)
    press(page, "A Put 1st")
    press(page, "B Put 2nd")
    page.keyboard.press("Enter")
    settled(page, 5)
    assert answers(study) == [[1, 2, 0], [0, 1, 2]]


def test_s_skips_from_an_empty_field_only(start):
    study, page = start(dialin.Number(), goal="minimize")
    settled(page, 1)
    page.keyboard.press("s")
    settled(page, 2)
    page.keyboard.type("5 s")
    expect(page.get_by_role("textbox")).to_have_value("5 s")
    assert [trial.state for trial in study.trials] == ["skipped", "pending"]


@BOTH_SIZES
def test_only_dialin_can_refuse_an_answer(start, size):
    study, page = start(dialin.BestOf(2), size=size)
    settled(page, 1)
    expected(page, "Failed to load")
    replies = [(200, "<h1>Log in</h1>"), (403, ""), (404, '{"detail": "No tunnel"}'), (408, ""), (500, "{}")]

    def proxy(route):
        status, body = replies.pop() if replies else (None, None)
        route.fulfill(status=status, body=body) if status else route.continue_()

    page.evaluate("() => { const wait = setTimeout; window.setTimeout = (then, ms) => wait(then, ms / 20); }")
    page.route("**/turn", proxy)
    press(page, "Choose B")
    settled(page, 2)
    assert (answers(study), replies) == ([1], [])

    # Two tabs answer while the server is down. The first answer given is the one that counts.
    other = page.context.new_page()
    other.goto(link := page.url)
    settled(other, 2)
    page.context.route("**/turn", lambda route: route.abort())
    page.unroute_all()
    for tab, choice in ((page, "Choose A"), (other, "Choose B")):
        press(tab, choice)
        expect(tab.get_by_role("alert")).to_contain_text("Your answer is kept")
    notice, heading = other.get_by_role("alert").bounding_box(), other.locator("h1").bounding_box()
    assert notice["y"] + notice["height"] <= heading["y"]
    keep_picture(other, f"{size}-notice")
    other.close()
    page.goto("about:blank")
    page.context.unroute_all()
    page.goto(link)
    settled(page, 3)
    assert answers(study) == [1, 0]


@pytest.mark.parametrize(
    ("size", "missing"), [("phone", "assets/*.svg"), ("desktop", "previews/*/*/"), ("desktop", "look.js")]
)
def test_what_was_not_shown_cannot_be_chosen(start, size, missing):
    preview = "assets/{size}.svg" if "svg" in missing else "look.js"
    study, page = start(dialin.BestOf(2), {"preview": preview}, size=size)
    expected(page, "Failed to", "CORS")
    page.route(f"**/{missing}", lambda route: route.fulfill(status=502, body="Bad gateway"))
    page.reload()
    page.keyboard.press("a")
    expect(problem := page.locator(".option .error").first).to_be_visible()
    page.keyboard.press("a")
    problem.click(force=True)
    page.unroute_all()
    press(page, "Choose B")
    settled(page, 2)
    assert answers(study) == [1]


@BOTH_SIZES
def test_a_drag_and_a_double_click_on_i_agree_choose_nothing(start, size):
    study, page = start(dialin.BestOf(2), {"consent": "Agreed?"}, size=size)
    expect(button(page, "I agree")).to_be_visible()
    # Time stands still, so that a slow machine cannot stretch the double click.
    page.evaluate("performance.now = ((now) => () => now)(performance.now())")
    button(page, "I agree").click()
    settled(page, 1)
    page.locator(".option .view").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    box = page.locator(".option dt").first.bounding_box()
    page.mouse.move(box["x"], box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 60, box["y"] + 5)
    page.mouse.up()
    page.keyboard.press("=")
    settled(page, 2)
    assert answers(study) == ["tie"]


def test_a_slider_takes_no_position_that_it_could_not_show(start):
    study, page = start(dialin.Slider(), {"preview": "look.js"})
    expected(page, "ERR_FAILED")
    page.route("**/line*", lambda route: route.abort())
    page.reload()
    settled(page, 1)
    page.get_by_role("slider").fill("100")
    button(page, "This is best").click()
    expect(page.locator(".notice")).to_contain_text("has not been shown")
    page.unroute_all()
    drawn = page.frame_locator(".option iframe").locator("div")
    expect(page.locator(".option .error")).to_be_hidden()
    expect(drawn).to_have_text(f"size {study.trial(1).at(1)['size']}")
    assert answers(study) == []


@BOTH_SIZES
def test_skip_and_undo_do_not_wait_for_a_preview(start, size):
    release = threading.Event()
    try:
        study, page = start(dialin.BestOf(8), {"preview": lambda **_: release.wait() and "<p>"}, size=size)
        expect(page.locator(".option")).to_have_count(8)
        for tool, states in (("Skip", ["skipped", "pending"]), ("Undo", ["pending", "skipped"])):
            with page.expect_response("**/turn"):
                press(page, tool)
            assert [trial.state for trial in study.trials] == states
    finally:
        release.set()
    settled(page, 1)


def test_each_question_and_preview_can_be_read_from_its_top(start, tmp_path):
    tall = "export default (_, element) => { element.innerHTML = \"<p style='height: 900px'>Top</p>\"; }"
    (tmp_path / "tall.js").write_text(tall, encoding="utf-8")
    _, page = start(dialin.BestOf(12), {"preview": "tall.js"}, size="phone")
    settled(page, 1)
    assert page.frame_locator(".option iframe >> nth=0").locator("p").evaluate("p => p.offsetTop") >= 0
    press(page, "About the same")
    settled(page, 2)
    assert page.evaluate("[scrollY, document.body.scrollHeight > innerHeight]") == [0, True]


@BOTH_SIZES
def test_too_few_settings_give_fewer_options_or_a_message(start, size):
    space = {"n": dialin.Integer(1, 9), "shade": ["teal", "plum"]}
    study, page = start(dialin.BestOf(4), {"questions": 1, "completion_code": "C0DE"}, space, size=size)
    settled(page, 1)
    study.set_range("n", 3, 3)
    study.set_range("shade", "teal", "teal")
    press(page, "Skip")
    expect(page.locator("h1")).to_have_text("There is no next question")
    assert "C0DE" not in page.content()
    keep_picture(page, f"{size}-halted")
    study.set_range("n", 3, 5)
    press(page, "Try again")
    expect(page.locator(".option")).to_have_count(3)
    press(page, "Choose C")
    expect(page.get_by_text("C0DE")).to_be_visible()
    page.keyboard.press("u")
    expect(button(page, "Undo")).to_be_hidden()
    page.reload()
    settled(page, "none")
    assert answers(study) == [2]


@BOTH_SIZES
def test_adjust_replays_keeps_a_range_and_pictures_every_favourite(start, size):
    fonts = '"Iowan Old Style", serif'
    space = SPACE | {"font": [fonts, "a; b"]}
    looks = {"size": size, "permissions": ["clipboard-read", "clipboard-write"]}
    study, page = start(dialin.BestOf(2), {"preview": "look.js"}, space, "Answer", **looks)
    settled(page, 1)
    for number in range(10, 20):
        liked = {"size": number, "shade": "teal", "font": fonts}
        study.add([liked, liked | {"size": 90}], "A", person="owner")
    study.set_range("size", 10, 50, "owner")
    press(page, "Adjust")
    dialog = page.get_by_role("dialog")
    (first := dialog.get_by_label("Answer 1", exact=True)).click()
    expect(first.locator("../..").frame_locator("iframe").locator("div")).to_have_text("size 10")
    drawn = dialog.frame_locator("> .view iframe").locator("div")
    expect(drawn).to_have_text("size 10")
    keep_picture(page, f"{size}-favourites")
    drawn.evaluate("div => { div.textContent = 'played out'; }")
    button(dialog, "Replay").click()
    expect(drawn).to_have_text("size 10")

    button(dialog, "Copy as CSS").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert f"--font: {fonts};" in copied and f"--font: {fonts};" in css(study.space, liked)
    dialog.get_by_label("font", exact=True).select_option("a; b")
    button(dialog, "Copy as CSS").click()
    assert '--font: "a; b";' in page.evaluate("navigator.clipboard.readText()")

    for ends in ((10, 10), (10, 50)):
        with page.expect_response("**/turn"):
            button(page, "Lock size").click()
        assert study.ranges("owner")["size"] == ends
        if ends == (10, 10):
            page.reload()
            button(page, "Adjust").click()


def silence(seconds):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(int(16000 * seconds)))
    return file.getvalue()


@BOTH_SIZES
def test_sounds_play_one_at_a_time(start, tmp_path, size):
    for shade in SPACE["shade"]:
        (tmp_path / "assets" / f"{shade}.wav").write_bytes(silence(0.4))
    study, page = start(dialin.BestOf(2), {"preview": "assets/{shade}.wav"}, size=size)
    settled(page, 1)
    frames = [each.content_frame() for each in page.query_selector_all(".option iframe")]
    for frame in frames:
        frame.evaluate("""() => {
            window.times = [];
            const note = () => times.push(Date.now());
            for (const type of ["playing", "ended"]) addEventListener(type, note, true);
        }""")
    press(page, "Replay")
    frames[1].wait_for_function("times.length === 2")
    times = [time for frame in frames for time in frame.evaluate("times")]
    assert len(times) == 4 and times == sorted(times)

    for frame in frames:
        frame.locator("audio").evaluate("player => { player.loop = true; }")
        frame.locator("audio").click(position={"x": 25, "y": 27})
        frame.wait_for_function("!document.querySelector('audio').paused")
    frames[0].wait_for_function("document.querySelector('audio').paused")
    page.keyboard.press("b")
    settled(page, 2)
    assert answers(study) == [1]


def test_web_audio_takes_turns_too(start, tmp_path):
    tone = """export default () => {
        const context = (window.context ??= new AudioContext()), tone = new OscillatorNode(context);
        tone.connect(context.destination);
        tone.onended = () => { window.endedAt = Date.now(); };
        tone.start();
        tone.stop(context.currentTime + 0.4);
    }"""
    (tmp_path / "tone.js").write_text(tone, encoding="utf-8")
    _, page = start(dialin.BestOf(2), {"preview": "tone.js", "consent": "Agreed?"})
    button(page, "I agree").click()
    settled(page, 1)
    frames = [each.content_frame() for each in page.query_selector_all(".option iframe")]
    first, second = (frame.wait_for_function("window.endedAt").json_value() for frame in frames)
    assert second - first > 250


RECORD_A_FILM = """async () => {
    const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm;codecs=vp8" });
    const parts = [];
    recorder.ondataavailable = ({ data }) => data.size && parts.push(data);
    recorder.start(50);
    for (let x = 0; parts.length < 4; x += 1) {
        pen.fillRect(x, 0, 9, 9);
        await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => { recorder.onstop = resolve; recorder.stop(); });
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
}"""


def test_videos_play_side_by_side(start, visit, tmp_path):
    (tmp_path / "film.webm").write_bytes(bytes(visit("about:blank").evaluate(RECORD_A_FILM)))
    study, page = start(dialin.BestOf(2), {"preview": lambda size, shade: "film.webm"})
    settled(page, 1)
    for each in page.query_selector_all(".option iframe"):
        each.content_frame().wait_for_function(
            "(({ videoWidth, played, paused }) => videoWidth === 300 && played.length && !paused)"
            "(document.querySelector('video'))"
        )
    page.keyboard.press("a")
    settled(page, 2)
    assert answers(study) == [0]
