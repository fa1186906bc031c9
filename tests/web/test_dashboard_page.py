import re

import pytest
from playwright.sync_api import expect

import dialin
from dialin.plots.document import html
from dialin.web.owner import analyst
from dialin.web.served import ServedStudy
from tests.engine.test_pins import ankle
from tests.plots.studies import MARKUP, PLANE, filled, gallery, tradeoff, walk
from tests.web.pages import BOTH_SIZES


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr(analyst, "REST_IN_THREAD", 0)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def says(page, kind, pattern):
    page.locator(f"#{kind}").scroll_into_view_if_needed()
    expect(page.locator(f"#{kind} img")).to_have_attribute("alt", re.compile(pattern))


def correct(page, trial_id):
    page.locator("#trials").scroll_into_view_if_needed()
    button(page, f"Correct trial {trial_id}").click()


def save(page):
    button(page, "Save").click()
    expect(page.locator("dialog")).to_have_count(0)


@BOTH_SIZES
def test_try_next_refuses_a_jump_in_sight_and_names_what_is_allowed(serve, visit, check_accessible, size):
    study = ankle()
    for _ in range(4):
        study.tell(trial := study.ask(), {"watts": 320 - 50 * trial.params["torque"], "discomfort": 1})
    page = visit(serve(ServedStudy(study)).links["Dashboard"], size)
    page.locator("#what-if").scroll_into_view_if_needed()
    slider, refusal = page.get_by_role("slider", name="torque"), page.locator("#what-if [role=alert]")
    with page.expect_response(lambda reply: '"moved"' in (reply.request.post_data or "")):
        slider.fill("1000")
    button(page, "Try next").click()
    expect(refusal).to_contain_text(
        re.compile(r"max_step=0.25, torque .* to 1 .* allowed now are torque=0\.")
    )
    expect(refusal).to_be_in_viewport()
    check_accessible(page)
    page.expected.append("409")
    assert len(study.trials) == 4
    slider.fill("200")
    expect(refusal).to_be_hidden()


def test_the_owner_follows_a_study(serve, visit, check_accessible):
    study = gallery(9, name=MARKUP)
    server = serve(ServedStudy(study))
    page = visit(server.links["Dashboard"])
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#best")).to_contain_text(f"{study.best().params['speed']:.4g} s")
    assert server.token not in page.url

    says(page, "model", "by speed and bounce")
    page.locator("#model").get_by_label("Up").select_option("Nothing")
    says(page, "model", "by speed, through the best")
    says(page, "importance", r"speed \d+%")

    study.add(study.trial(1).options, "A", person="cy")
    page.locator("#people").scroll_into_view_if_needed()
    button(page, "Show cy").click()
    expect(page.locator("#best h2")).to_have_text("Best so far for cy")
    page.get_by_label("Person", exact=True).select_option("Everyone")

    button(page, f"Forget {MARKUP}").click()
    check_accessible(page)
    page.keyboard.press("Enter")  # the focus starts on Cancel
    assert MARKUP in study.people
    button(page, f"Forget {MARKUP}").click()
    button(page, "Erase for good").click()
    expect(page.locator("#people tbody")).to_have_count(3)
    assert study.people == ["ada", "bo", "cy"]

    page.locator("#trials").scroll_into_view_if_needed()
    button(page, "Next trials").click()
    correct(page, 1)
    page.get_by_label("The best").select_option("About the same")
    save(page)
    expect(page.locator("#trials tbody").last).to_contain_text("tie")
    assert study.trial(1).answer == "tie"
    expect(button(page, "Correct trial 1")).to_be_focused()
    check_accessible(page)

    button(page, "Invite").click()
    expect(page.get_by_label("The participants' link")).to_have_value(server.links["Participants"])
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        button(page, "Export CSV").click()
    assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 8


def test_a_phone_in_the_dark_with_several_outcomes(serve, visit, check_accessible):
    study = tradeoff()
    page = visit(serve(ServedStudy(study)).links["Dashboard"], "phone", "dark")
    says(page, "pareto", "between time \\$, <i>joy")
    correct(page, 20)
    page.get_by_label("heat", exact=True).fill("1e200")
    button(page, "Save").click()
    expect(page.locator("dialog [role=alert]")).to_contain_text("heat must be a finite number")
    assert len(page.errors) == 1 and "422" in page.errors.pop()
    page.get_by_label("heat", exact=True).fill("0.25")
    before = study.trial(20).answer
    save(page)
    assert study.trial(20).answer == before | {"heat": 0.25}
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    check_accessible(page)


def test_every_kind_of_answer_can_be_corrected(serve, visit):
    study = filled(PLANE, None, 0, goal="maximize")
    one, two = {"speed": 1, "bounce": 0}, {"speed": 2, "bounce": 1}
    cases = [
        (dialin.Number(), 0.5, {"Result": "-50"}, -50),
        (dialin.YesNo(), True, {"Answer": "No"}, False),
        (dialin.Rating(), 2, {"Rating, 1 to 5": "4"}, 4),
        (dialin.Ranking(2), [0, 1], {"Place 1": "Option B", "Place 2": "Option A"}, [1, 0]),
        (dialin.Marks(2), [0, 1], {"Option A": "Best"}, [2, 1]),
        (dialin.Slider(), 0.5, {"Position, from 0 (A) to 1 (B)": "0"}, 0),
    ]
    for feedback, answer, _, _ in cases:
        study.add([one, two] if feedback.size > 1 else one, answer, feedback=feedback)
    page = visit(serve(ServedStudy(study)).links["Dashboard"], viewport={"width": 1000, "height": 330})
    for trial_id, (_, _, entries, _) in enumerate(cases, 1):
        correct(page, trial_id)
        for label, value in entries.items():
            field = page.locator("dialog").get_by_label(label, exact=True)
            (field.select_option if value[0].isalpha() else field.fill)(value)
        save(page)
    assert [trial.answer for trial in study.trials] == [case[-1] for case in cases]


@BOTH_SIZES
def test_a_decimal_comma_and_someone_who_gave_no_answer(serve, visit, size):
    study = dialin.Study({"x": (0, 1)}, goal="minimize")
    study.tell(study.ask("ann"), 80)
    study.ask("bob")
    page = visit(serve(ServedStudy(study)).links["Dashboard"], size)
    correct(page, 1)
    page.get_by_label("Result").clear()
    page.get_by_label("Result").press_sequentially("82,9")
    save(page)
    assert study.trial(1).answer == 82.9
    expect(page.locator("#counts div", has_text="People").locator("b")).to_have_text("1")
    assert re.search(r"People +1\n", str(study) + "\n") and "<dt>People</dt><dd>1<" in html(study)


def test_only_what_changed_and_is_in_sight_is_fetched(serve, visit, check_accessible):
    study = walk(0)
    page = visit(serve(ServedStudy(study)).links["Dashboard"], "phone")
    says(page, "progress", "no answer yet")
    page.locator("#trials").scroll_into_view_if_needed()
    expect(page.locator("#trials")).to_contain_text("No trials yet")
    page.set_viewport_size({"width": 390, "height": 200})
    page.evaluate("scrollTo(0, 0)")
    asked = []
    page.on("request", lambda request: asked.append(request.url.partition("?")[0].rpartition("/")[2]))
    study.add({"cadence": 100}, 312.5)
    expect(page.locator("#best")).to_contain_text("100 steps/min")
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("pulse"))
    assert [each for each in asked if each != "pulse"] == ["overview"]

    page.context.set_offline(True)
    expect(page.locator("#live")).to_have_text("Reconnecting…")
    page.context.set_offline(False)
    expect(page.locator("#live")).to_have_text("Live")
    page.errors[:] = [error for error in page.errors if "ERR_INTERNET_DISCONNECTED" not in error]

    with page.expect_download() as download:
        button(page, "Report").click()
    page.set_viewport_size({"width": 390, "height": 780})
    download.value.save_as(path := download.value.path().with_suffix(".html"))
    page.goto(path.as_uri())
    expect(page.locator("h1")).to_have_text("walk")
    check_accessible(page)


def test_the_index_leads_to_each_dashboard(serve, visit, check_accessible):
    server = serve(ServedStudy(walk(0)), ServedStudy(gallery(0, name=MARKUP)))
    page = visit(f"{server.url}/studies/walk/dashboard")
    expect(page.get_by_role("alert")).to_contain_text("needs the owner's link")
    page.goto(re.search(r"All of them: (\S+)", repr(server))[1])
    expect(page.locator("main a b")).to_have_text([MARKUP, "walk"])
    assert "token" not in page.url
    check_accessible(page)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("link", name="dialin").click()
    expect(page.locator("main a")).to_have_count(2)
