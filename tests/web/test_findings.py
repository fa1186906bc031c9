"""Importance, groups and skill, wherever results are shown. The people are simulated."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import dialin
from dialin.plots import document
from dialin.web.served import ServedStudy
from tests.cli.conftest import cli as cli
from tests.web.pages import BOTH_SIZES, keep_picture

SPACE, API = {"x": (0, 1), "idle": (0, 1)}, "/api/studies/camps"


@pytest.fixture(scope="module")
def camps(tmp_path_factory):
    """Six like a low x, six a high one, and one answers at random."""
    study = dialin.Study(
        SPACE, goal="maximize", seed=0, storage=tmp_path_factory.mktemp("camps") / "camps.db"
    )
    rng = np.random.default_rng(0)
    likes = {f"<low {n}>": 0.1 for n in range(6)} | {f"high {n}": 0.9 for n in range(6)} | {"careless": None}
    study.add_many(
        {"params": {"x": x, "idle": idle}, "person": person}
        | {"answer": rng.normal(-0.3, 0.2) if aim is None else rng.normal(-((x - aim) ** 2), 0.01)}
        for person, aim in likes.items()
        for x, idle in rng.random((24, 2))
    )
    return study


def test_the_command_line_and_http(camps, cli, client):
    http, file = client(ServedStudy(camps)), str(camps.storage)
    assert re.search(r"\nx +(9\d|100)% .* matters\nidle +\d% .* may not", cli("importance", file).out)
    assert cli("importance --json", file).objects == [http.get(f"{API}/importance").json()]
    groups = http.get(f"{API}/groups").json()
    assert cli("groups --json", file).objects == groups and "2 groups" in cli("groups", file).out
    assert sorted(round(group["best"]["params"]["x"]) for group in groups) == [0, 1]
    skills = {each.pop("person"): each for each in cli("skill --json", file).objects}
    assert skills == {person: camps.skill(person).to_json() for person in camps.people}
    assert skills["high 1"]["beats_chance"] and not skills["careless"]["beats_chance"]
    assert http.get(f"{API}/skill", params={"person": "high 0"}).json() == skills["high 0"]
    assert re.search("careless +24 +not shown", cli("skill --person careless", file).out)
    assert http.get(f"{API}/skill", params={"person": "nobody"}).status_code == 404


def test_the_figure_and_the_report(camps):
    axes, shares = camps.plot("importance").axes[0], camps.importance()
    assert [bar.get_width() for bar in axes.patches] == [share.value for share in shares.values()]
    assert [tuple(line[:, 0]) for line in axes.collections[0].get_segments()] == [
        (share.low, share.high) for share in shares.values()
    ]
    report = document.html(camps)
    assert "2 groups" in report and "&lt;low 0&gt;, &lt;low 1&gt;" in report
    assert report.count("not shown") == sum(not camps.skill(each).beats_chance for each in camps.people) > 0


def test_noise_gets_no_bars_and_no_groups(cli):
    study, rng = dialin.Study(SPACE, goal="maximize", seed=0, storage="noise.db"), np.random.default_rng(0)
    for number, (x, idle, answer) in enumerate(rng.random((40, 3))):
        study.add({"x": x, "idle": idle}, answer, person=number % 4)
    assert study.plot("importance").get_label() == cli("importance noise.db").out.strip()
    assert "do not show" in cli("importance noise.db").out and "no groups" in cli("groups noise.db").out


@BOTH_SIZES
def test_the_dashboard(camps, serve, visit, check_accessible, size):
    page = visit(serve(ServedStudy(camps)).links["Dashboard"], size=size)
    page.get_by_role("heading", name="What matters").scroll_into_view_if_needed()
    expect(page.locator("#importance img")).to_have_attribute("alt", re.compile(r"x \d+% \(\d+% to \d+%\)"))
    keep_picture(page, f"importance-{size}")
    page.locator("#people").scroll_into_view_if_needed()
    expect(page.get_by_role("group", name="Table of groups")).to_contain_text("<low 0>, <low 1>")
    expect(page.get_by_role("group", name="Table of people")).to_contain_text(re.compile(r"\d+% to \d+%"))
    page.locator(".groups").scroll_into_view_if_needed()
    keep_picture(page, f"groups-{size}")
    check_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
