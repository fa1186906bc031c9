"""Links, ids and consent, in a browser."""

import httpx
from playwright.sync_api import expect

import dialin
from dialin.web.served import ServedStudy
from tests.web.pages import BOTH_SIZES, SPACE, button, expected, press, settled

REMOTE = {"consent": "Agreed?", "person_from": "PID", "questions": 3, "completion_code": "C0DE"}
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("Blocked", "SecurityError"); } });
}"""


def remote(storage=None):
    study = dialin.Study(SPACE, feedback=dialin.BestOf(2), seed=0, storage=storage, name="fonts")
    return study, ServedStudy(study, REMOTE)


@BOTH_SIZES
def test_someone_who_was_forgotten_is_asked_afresh(serve, visit, size):
    study, served = remote()
    page = visit(serve(served).links["Participants"].replace("#", "?PID=ann#"), size)
    expected(page, "401")
    press(page, "I agree")
    settled(page, 1)
    study.forget("ann")
    press(page, "Choose A")
    expect(page.locator("h1")).to_have_text("You are no longer in this study")
    page.reload()
    expect(button(page, "I agree")).to_be_visible()
    assert study.people == []
    press(page, "I agree")
    settled(page, 2)
    assert [trial.state for trial in study.trials] == ["pending"]


@BOTH_SIZES
def test_consent_is_always_asked_and_the_page_tells_the_truth(serve, visit, size):
    study, served = remote()
    server = serve(served)
    study.ask("ann")
    page = visit(link := served.link(server.url, token := served.token_for("ann")), size)
    expect(button(page, "I agree")).to_be_visible()
    call = httpx.post(f"{server.url}/api/studies/fonts/ask", headers={"Authorization": f"Bearer {token}"})
    assert call.status_code == 409
    other = page.context.new_page()
    other.goto(link)
    press(other, "I agree")
    settled(other, 1)
    press(page, "I do not agree")
    expect(page.locator("h1")).to_have_text("You agreed earlier")

    page.goto(server.links["Participants"].replace("#", "?PID=bob#"))
    expect(button(page, "I agree")).to_be_visible()
    slow = []
    page.route("**/join", lambda route: slow.append(route))
    press(page, "I agree")
    expect(button(page, "I do not agree")).to_have_count(0)
    while not slow:
        page.wait_for_timeout(10)
    slow[0].continue_()
    settled(page, 2)
    with study.journal.reading() as history:
        assert [[s["step"] for s in steps].count("consent") for steps in history.steps.values()] == [1, 1]


@BOTH_SIZES
def test_ids_as_platforms_and_people_get_them_wrong(serve, visit, size):
    study, served = remote()
    link = serve(served).links["Participants"]
    study.ask("taken")
    page = visit(link.replace("#", "?PID=%SURVEY_CODE%#"), size)
    expected(page, "409")
    for typed, agrees in (("anm", False), ("taken", True)):
        page.get_by_label("Participant ID").fill(typed)
        press(page, "Continue")
        if agrees:
            press(page, "I agree")
            expect(page.get_by_text("already been used")).to_be_visible()
        press(page, f"Not {typed}? Change the ID")
    expect(page.get_by_label("Participant ID")).to_be_visible()
    for number, ending in enumerate(["?PID=ann&SESSION=1", "&PID=bob"], 2):
        page.goto("about:blank")
        page.goto(link + ending)
        press(page, "I agree")
        settled(page, number)
    assert study.people == ["taken", "ann", "bob"]


@BOTH_SIZES
def test_blocked_storage_loses_neither_the_person_nor_an_answer(serve, visit, size):
    study, served = remote()
    page = visit("about:blank", size)
    expected(page, "ERR_FAILED")
    page.add_init_script(BLOCK_STORAGE)
    page.goto(serve(served).links["Participants"].replace("#", "?PID=ann#"))
    press(page, "I agree")
    settled(page, 1)
    expect(page.get_by_role("alert")).to_contain_text("Keep this tab open")
    page.route("**/turn", lambda route: route.abort())
    press(page, "Choose B")
    page.reload()
    page.unroute_all()
    settled(page, 2)
    assert [(trial.person, trial.answer) for trial in study.trials] == [("ann", 1), ("ann", None)]


@BOTH_SIZES
def test_a_remote_study_through_nginx_with_a_restart(serve, visit, proxy, tmp_path, size):
    study, served = remote(tmp_path / "fonts.db")
    server = serve(served, port=proxy.backend, url=proxy.url)
    page = visit(server.links["Participants"].replace("/#", "?PID=ann#"), size)  # with no last slash
    expected(page, "502")
    press(page, "I agree")
    settled(page, 1)
    assert page.url.startswith(f"{proxy.url}/studies/fonts/?PID=ann#")
    press(page, "Choose A")
    settled(page, 2)
    server.stop()
    page.keyboard.press("b")
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    serve(remote(tmp_path / "fonts.db")[1], port=proxy.backend, url=proxy.url)
    settled(page, 3)
    page.keyboard.press("=")
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert [trial.answer for trial in study.trials_of("ann")] == [0, 1, "tie"]


def test_the_whole_journey_in_firefox(serve, firefox, proxy, tmp_path):
    def start():
        study = dialin.Study(SPACE, feedback=dialin.Ranking(3), storage=tmp_path / "fonts.db")
        served = ServedStudy(study, REMOTE | {"preview": lambda size, shade: f"<p>{size}</p>"})
        return study, serve(served, port=proxy.backend, url=proxy.url)

    def question(number):
        firefox.until(f"document.querySelector('main[data-trial=\"{number}\"][aria-busy=false]') !== null")

    study, server = start()
    firefox.goto(server.links["Participants"] + "?PID=ann")
    firefox.click("button", "I agree")
    question(1)
    firefox.press("c", "a", "ENTER")
    question(2)
    firefox.click("button", "Undo")
    question(1)
    firefox.press("b", "a", "ENTER")
    question(3)
    server.stop()
    firefox.press("a", "c", "ENTER")
    firefox.sees("Your answer is kept")
    _, server = start()
    firefox.reload()
    question(4)
    for label in "CB":
        firefox.click(".pick", label)
    firefox.click("button", "Submit")
    firefox.sees("C0DE")
    assert [trial.answer for trial in study.trials_of("ann")] == [[1, 0, 2], None, [0, 2, 1], [2, 1, 0]]
    firefox.goto(server.links["Dashboard"])
    firefox.sees("Best so far")
