"""Answers by outcome, caution and thresholds, on the page, over HTTP and on the dashboard."""

import numpy as np
from playwright.sync_api import expect

import dialin
from dialin import demos
from dialin.web.served import ServedStudy, from_file
from tests.web.pages import BOTH_SIZES, keep_picture, press, settled

MIXED = {"liking": dialin.BestOf(2), "pain": dialin.Number(), "nausea": dialin.YesNo()}


@BOTH_SIZES
def test_one_answer_holds_a_choice_and_measurements(start, size, check_accessible):
    study, page = start(
        MIXED, {"preview": "look.js"}, goal={"liking": "maximize", "pain": "minimize"}, size=size
    )
    settled(page, 1)
    press(page, "Submit")
    expect(page.get_by_text("Answer for liking first.")).to_be_visible()
    press(page, "Choose B")
    page.get_by_label("pain, A").fill("2,5")
    page.get_by_label("nausea, B").select_option("No")
    keep_picture(page, f"by-outcome-{size}")
    check_accessible(page)
    press(page, "Submit")
    expect(page.get_by_text("Submit again to leave them out")).to_be_visible()
    assert study.trial(1).state == "pending"
    press(page, "Submit")
    settled(page, 2)
    assert study.trial(1).answer == {"liking": 1, "pain": [2.5, None], "nausea": [None, False]}
    assert page.get_by_label("pain, A").input_value() == ""


def test_only_the_owner_sees_what_is_expected_of_a_trial(serve, visit):
    kinds = {"effort": dialin.Number(), "pain": dialin.Rating(0, 10)}
    study = dialin.Study({"x": (0, 1)}, goal="minimize", feedback=kinds, constraints=["pain <= 3"], seed=0)
    links = serve(ServedStudy(study, {})).links
    for turn, (link, sees) in enumerate([("Answer", 1), ("Participants", 0)]):
        settled(page := visit(links[link]), 2 * turn + 1)
        expect(page.get_by_text("This trial looks, and may cross them.")).to_be_visible()
        page.keyboard.type("310")
        page.get_by_label("pain").select_option("1")
        press(page, "Submit")
        settled(page, 2 * turn + 2)
        keep_picture(page, f"caution-{link}")
        assert page.get_by_text("This trial looks").count() == 0
        assert page.get_by_text("Chance of crossing a limit").count() == sees
    assert study.trial(1).answer == {"effort": 310, "pain": 1}


def test_an_answer_by_outcome_is_corrected_on_the_dashboard(start):
    study, page = start(MIXED, link="Dashboard")
    study.tell(study.ask("ada"), {"liking": "A", "pain": [1, 2]})
    page.locator("#trials").scroll_into_view_if_needed()
    press(page, "Correct trial 1")
    page.get_by_label("pain, B").fill("7")
    keep_picture(page, "by-outcome-correct")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert study.trial(1).answer == {"liking": 0, "pain": [1, 7]}


LOUDEST = """async () => {
  const context = new OfflineAudioContext(1, 96000, 48000);
  window.AudioContext = function () { return context; };
  const draw = (await import(URL.createObjectURL(new Blob([SOURCE], { type: "text/javascript" })))).default;
  draw({ pitch: 1000, level: LEVEL }, document.createElement("div"));
  const samples = (await context.startRendering()).getChannelData(0);
  return samples.reduce((most, each) => Math.max(most, Math.abs(each)), 0);
}"""


def test_the_hearing_demo_is_never_loud(visit):
    source = demos.study_file("hearing").with_suffix(".js").read_text(encoding="utf-8")
    for asked, played in [(-60, -60), (-30, -30), (0, -30)]:
        script = LOUDEST.replace("LEVEL", str(asked)).replace("SOURCE", repr(source))
        assert round(20 * np.log10(visit("about:blank").evaluate(script))) == played


def test_the_hearing_demo_finds_a_simulated_listeners_threshold(serve, visit, client, tmp_path):
    file = demos.copy("hearing", tmp_path)
    file.write_text(f"seed = 0\n{file.read_text()}")
    served = from_file(file)
    study, links = served.study, serve(served).links
    page = visit(links["Participants"])
    press(page, "I agree")
    settled(page, 1)
    keep_picture(page, "hearing")
    page.keyboard.press("y")
    settled(page, 2)
    for _ in range(30):
        pitch, level = (trial := study.ask("ada")).params.values()
        study.tell(trial, bool(level > -80 + 2 * np.log2(pitch / 1000) ** 2))
    query = {"along": "level", "fixed": '{"pitch": 4000}', "person": "ada"}
    found = client(served).get("/api/studies/hearing/threshold", params=query).json()
    assert found["low"] < -72 < found["high"] and abs(found["value"] + 72) < 4
    dashboard = visit(links["Dashboard"])
    expect(dashboard.locator("#threshold img")).to_be_visible()
    dashboard.locator("#threshold").scroll_into_view_if_needed()
    keep_picture(dashboard, "hearing-dashboard")
