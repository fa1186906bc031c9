"""Whole user studies in a browser: the example, a walk-through, tasks, other words, and jsPsych."""

import re
import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import dialin
from dialin import demos
from dialin.evaluation import tidy_table
from dialin.web.participant.page import own_words
from dialin.web.served import ServedStudy, from_file
from tests.web.pages import SPACE, button, expected, keep_picture, press, settled

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "user_study"
READY = "main[aria-busy=false]:is([data-trial], [data-stage])"


@pytest.fixture
def example(tmp_path):
    """With a shorter break and fewer questions."""
    file = Path(shutil.copytree(EXAMPLE, tmp_path / "study"), "reading.toml")
    text = file.read_text(encoding="utf-8")
    assert len(text.splitlines()) < 80
    file.write_text(text.replace("seconds = 10", "seconds = 1").replace("= 12\n", "= 2\n"), encoding="utf-8")
    return file


def rows(study, table):
    header, *body = tidy_table(study, table)
    return [dict(zip(header, row)) for row in body]


def place(page):
    page.wait_for_selector(READY)
    return page.locator("main").evaluate("main => main.dataset.trial ?? `stage ${main.dataset.stage}`")


def do_what_is_asked(page):
    if page.locator(".bench").count():
        page.get_by_role("slider", name="size").fill("1000")
        page.reload()  # what was set is still there
        expect(page.get_by_role("slider", name="size")).to_have_value("1000")
        return button(page, "This is best").click()
    if page.locator(".form").count():
        page.get_by_label("6", exact=True).check()
        page.get_by_label("Any remarks?").fill("<b>Zzyzx, they said")
    if page.locator(".sheet").count():
        return button(page, "Continue").click()
    return page.keyboard.press({1: "5", 2: "a", 4: "c"}[page.locator(".option").count()])


def test_the_example_with_reloads_a_restart_and_a_forgotten_person(serve, visit, example, check_accessible):
    server = serve(from_file(example))
    for person, size in (("annabel", "desktop"), ("bartholomew", "phone")):
        page = visit(server.links["Participants"] + f"?PROLIFIC_PID={person}&SESSION_ID=of-{person}", size)
        expected(page, "ERR_CONNECTION")
        press(page, "I agree")
        screens = 0
        while (here := place(page)) != "stage end":
            if size == "desktop":
                page.reload()
                assert place(page) == here
            keep_picture(page, f"{size}-stage-{(screens := screens + 1):02}")
            assert not re.search(
                "dialin|sliders|default", page.inner_text("main").replace("Move the sliders", "")
            )
            if size == "phone" and page.locator(".bench, .form").count():
                check_accessible(page)
                assert page.evaluate("document.documentElement.scrollWidth") == 390
            if screens == 4:
                server.stop()
                server = serve(from_file(example), port=server.port)
            do_what_is_asked(page)
            page.wait_for_selector(f"{READY}:not([data-trial='{here}'], [data-stage='{here[6:] or 0}'])")
        assert screens == 15
        expect(page.locator(".code strong")).to_have_text("C7K2M9QD")
        expect(page.get_by_role("link", name="Finish")).to_have_attribute("href", re.compile(f"id={person}$"))
        keep_picture(page, f"{size}-stage-end")

    study = dialin.Study.open(example)
    people = rows(study, "people")
    assert sorted(row["condition"] for row in people if row["position"] == 1) == ["dialin", "sliders"]
    assert {(row["form.effort"], row["checks_passed"], row["score.rate.default"]) for row in people} == {
        (6, 1, 5)
    }
    assert [row["best.size"] for row in people if row["condition"] == "sliders"] == [24, 24]
    assert len(study.trials) == 4 and len(rows(study, "trials")) == 20

    board = visit(server.links["Dashboard"])
    expect(board.locator("#participants")).to_contain_text("finished")
    button(board, "Exclude annabel").click()
    board.get_by_label("Reason").fill("too fast")
    button(board, "Exclude").click()
    expect(board.locator("#participants")).to_contain_text("excluded: too fast")
    check_accessible(board)
    keep_picture(board, "participants")
    with board.expect_download() as download:
        button(board, "People CSV").click()
    assert "too fast" in download.value.path().read_text(encoding="utf-8")

    study.forget("annabel")
    stored = example.with_suffix(".db").read_bytes()
    assert (b"annabel" in stored, b"too fast" in stored, stored.count(b"Zzyzx")) == (False, False, 2)


def test_the_owner_walks_through_and_leaves_no_data(serve, visit, example):
    server = serve(served := from_file(example))
    before, page = served.study.version, visit(server.links["Answer"])
    press(page, "I agree")
    place(page)
    page.get_by_label("Conditions").select_option("sliders → dialin")
    with page.expect_navigation():
        button(page, "Start again").click()
    press(page, "I agree")
    button(page, "Continue").click()
    expect(page.locator(".bench")).to_be_visible()
    keep_picture(page, "walk-through")
    while (here := place(page)) != "stage end":
        with page.expect_response("**/turn"):
            page.keyboard.press("a") if here == "1" else button(page, "Next stage").click()
    assert served.study.version == before and served.rehearsal.study.trials[0].state == "answered"
    headers = {"Authorization": f"Bearer {served.token_for('ann')}"}
    leap = httpx.post(
        f"{server.url}/api/studies/reading/turn", json={"step": {"do": "leap"}}, headers=headers
    )
    assert leap.status_code == 403


def test_every_word_can_be_replaced_and_the_end_redirects(start):
    words = {each: re.sub(r"(\{\w+\})|[a-zA-Z]", lambda found: found[1] or "ж", each) for each in own_words()}
    stages = [{"kind": "tune", "questions": 2}, {"kind": "end", "redirect": "https://done.example/?id={SID}"}]
    keys = {"title": "Ж", "language": "ru", "words": words, "stages": stages, "skip": False, "undo": False}
    _, page = start(
        dialin.Ranking(2), keys | {"consent": "[Ж](assets/10.svg) ![Ж](assets/11.svg)"}, {"ж": (0, 1)}
    )
    page.route("https://done.example/**", lambda route: route.fulfill(body="Done"))
    page.goto(page.url.replace("#", "?SID=a%26b#"))
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 11)
    page.locator("button.primary").click()
    for trial in (1, 2):
        settled(page, trial)
        assert set(re.findall("[a-zA-Z]+", page.inner_text("body"))) == {"A", "B"}
        expect(page.locator(".tools button:visible")).to_have_count(0)
        page.keyboard.type("sub\n")
    page.wait_for_url("https://done.example/?id=a%26b")
    with pytest.raises(dialin.Invalid, match="Did you mean 'Undo'"):
        start(dialin.YesNo(), {"words": {"Undu": "Zurück"}})


TYPING = """export default (params, element, { report }) => {
    let typed = "";
    element.textContent = "Type: sub";
    const done = () => report({ time: params.size, slips: +(typed !== "sub") });
    const note = ({ key }) => (typed += key).length === 3 && done();
    addEventListener("keydown", note);
    return () => removeEventListener("keydown", note);
}"""


def test_a_task_alone_is_the_answer_and_keeps_its_keys(start, tmp_path):
    (tmp_path / "task.js").write_text(TYPING, encoding="utf-8")
    page_keys = {"preview": "task.js", "measures": ["time", "slips"], "show_best": False}
    study, page = start(dialin.Number(), page_keys, goal={"time": "minimize", "slips": "minimize"})
    for trial, text in enumerate(["sub", "sus"], 1):
        settled(page, trial)
        page.keyboard.type(text)
    settled(page, 3)
    assert [t.answer for t in study.trials[:2]] == [
        {"time": t.params["size"], "slips": t.id - 1} for t in study.trials[:2]
    ]


def test_a_choice_waits_for_the_task_in_each_option(start, tmp_path):
    task = "<button onclick='dialin.report({ time: 2 })'>Go</button>"
    (tmp_path / "task.html").write_text(task, encoding="utf-8")
    study, page = start(dialin.BestOf(2), {"preview": "task.html", "measures": ["time"]})
    settled(page, 1)
    for index in (0, 1):
        expect(button(page, "Choose A")).to_be_disabled()
        page.frame_locator(f".option iframe >> nth={index}").locator("button").click()
    button(page, "Choose B").click()
    settled(page, 2)
    assert (study.trial(1).answer, study.trial(1).tags["time"]) == (1, [2, 2])


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_the_keypad_demo_joins_speed_and_errors_to_a_rating(serve, visit, tmp_path, size):
    served = from_file(demos.copy("keypad", tmp_path))
    page = visit(serve(served).links["Participants"], size)
    settled(page, 1)
    task = page.frame_locator(".option iframe")
    digits = task.locator("div > span").all_inner_texts()
    page.keyboard.press("7")  # too early to be a rating
    for digit in [str((int(digits[0]) + 1) % 10), *digits]:
        expect(button(page, "5")).to_be_disabled()
        button(task, digit).click()
    expect(button(page, "5")).to_be_enabled()
    page.keyboard.press("5")
    settled(page, 2)
    expect(page.locator(".leader .content")).to_be_visible()
    keep_picture(page, f"{size}-keypad")
    answer = served.study.trial(1).answer
    assert (answer["comfort"], answer["errors"]) == (5, 1) and 0 < answer["seconds"] < 60


def test_a_jspsych_experiment_on_another_origin(serve, visit, proxy, jspsych, tmp_path):
    def start():
        study = dialin.Study(SPACE, feedback=dialin.BestOf(2), storage=tmp_path / "s.db")
        keys = {
            "origins": [proxy.site],
            "consent": "Agreed?",
            "person_from": "PID",
            "completion_code": "C0DE",
        }
        served = ServedStudy(study, keys | {"questions": 3, "conditions": {"a": {}, "b": {}}})
        return study, served, serve(served, port=proxy.backend, url=proxy.url)

    study, served, server = start()
    # The page of the manual, with this study's link.
    text = re.search(
        r'title="experiment.html"\n(.*?)```', (ROOT / "docs/own-page.md").read_text("utf-8"), re.S
    )[1]
    text = text.replace("https://lab.example/fonts/studies/fonts/#token=TOKEN", server.links["Participants"])
    (proxy.files / "index.html").write_text(
        text.replace("https://lab.example/fonts", proxy.url), encoding="utf-8"
    )
    shutil.copytree(jspsych, proxy.files / "node_modules")
    page = visit(f"{proxy.site}/?PID=ann&SESSION=7")
    expected(page, "CORS", "ERR_FAILED", "502")
    button(page, "I agree").click()
    for number, choice in enumerate((1, 0, 1), 1):
        expect(page.get_by_text(f"{number} of 3")).to_be_visible()
        if number == 2:
            server.stop()
        page.locator("#jspsych-html-button-response-btngroup button").nth(choice).click()
        if number == 2:
            page.wait_for_event("requestfailed")
            start()
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert [(trial.person, trial.answer) for trial in study.trials] == [("ann", 1), ("ann", 0), ("ann", 1)]
    assert rows(study, "people")[0]["link.SESSION"] == "7" and study.trial(1).tags["seconds"] > 0

    def status(origin, token, route):
        headers = {"Origin": origin, "Authorization": f"Bearer {token}"}
        return httpx.get(
            f"{proxy.url}/api/studies/s/{route}", headers=headers, verify=proxy.trust
        ).status_code

    ann = served.token_for("ann")
    assert status(proxy.site, ann, "trials") == 200
    assert status("https://other.example", ann, "trials") == status(proxy.site, ann, "export") == 403
    assert status(proxy.site, ann, "trials?person=bob") == status(proxy.site, server.token, "trials") == 403
    # The same page from another origin, which is plain HTTP on the server's own port.
    elsewhere = visit(f"http://127.0.0.1:{proxy.backend}/docs", bypass_csp=True)
    expected(elsewhere, "CORS", "ERR_FAILED")
    joining = (
        "([root, link]) => import(`${root}/static/client.js`).then(({ join }) => join(link)).catch(String)"
    )
    assert "origins lacks" in elsewhere.evaluate(joining, [proxy.url, server.links["Participants"]])
