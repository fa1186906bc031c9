import io
import json
import os

import httpx
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

import dialin
from dialin.workbench.server import Workbench
from tests.samples import CARD, DOTS, HEADER, RINGS, baked, messy_workbook

TABLE = "x,y\n1,1\n5,3\n9,2\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lab").mkdir()
    return tmp_path / "lab"


@pytest.fixture
def workbench(folder):
    with Workbench(folder, port=0).start() as started:
        yield started


@pytest.fixture
def owner(workbench):
    headers = {"Authorization": f"Bearer {workbench.token}"}
    with httpx.Client(
        base_url=f"{workbench.url}/api/", headers=headers, timeout=60, trust_env=False
    ) as client:
        client.drop = lambda name, text: client.post("workbench/uploads", params={"name": name}, content=text)
        yield client


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def button(page, name):
    return page.get_by_role("button", name=name)


def test_every_call_needs_the_owners_token(workbench, owner):
    from dialin.workbench import bench, routes

    key = owner.drop("t.csv", TABLE).json()["key"]
    owner.post(f"workbench/tables/{key}/study", json={"name": "s"}).raise_for_status()
    guest = owner.post("studies/s/links", json={"person": "ann"}).json()["token"]
    calls = [
        route for route in [*routes.router.routes, *bench.router.routes] if route.path.startswith("/api/")
    ]
    assert len(calls) > 10
    for route in calls:
        for token in ("wrong", guest):
            url, headers = (
                workbench.url + route.path.format(name="s", key=key),
                {"Authorization": f"Bearer {token}"},
            )
            assert owner.request(*route.methods, url, headers=headers).status_code in (401, 403), route.path
    assert owner.get("workbench", headers={"Origin": "https://other.example"}).status_code == 403


def test_it_writes_only_new_files_in_its_own_folder(tmp_path, folder, owner):
    for name in ("mine.toml", "data.db", "look.html", "look-preview.html"):
        (folder / name).write_text("# mine", encoding="utf-8")
    (folder / "away.toml").write_text(
        'goal = "minimize"\nstorage = "../away.db"\nspace.x = [1, 2, 3]', encoding="utf-8"
    )
    before = contents(tmp_path)
    table, sheet = (owner.drop(*each).json()["key"] for each in [("../../t.csv", TABLE), ("c.css", CARD)])
    for name in ("mine", "data", "../out", "a/b", "a\\b", str(tmp_path / "out"), ".", ""):
        assert owner.post(f"workbench/tables/{table}/study", json={"name": name}).status_code in (409, 422)
    space = {"radius": {"low": 0, "high": 9}}
    look = {"name": "look", "space": space, "feedback": "slider"}
    assert owner.post(f"workbench/previews/{sheet}/study", json=look).status_code == 409
    for more in ({"storage": "../x.db"}, {"page": {"preview": "a.py:f"}}, {"constraints": ["radius > 99"]}):
        assert owner.post("workbench/studies", json=look | {"name": "new"} | more).status_code == 422
    (listed,) = owner.get("workbench").json()["studies"]
    assert "outside this folder" in listed["problem"]
    assert contents(tmp_path) == before


def test_python_is_neither_taken_in_nor_run_by_a_listing(folder, owner):
    code = f"open({str(folder / 'ran')!r}, 'w').close()\ndef draw(x): return '<p>'"
    for name in ("look.py", "look.toml", "look.py:draw"):
        assert owner.drop(name, code).status_code == 422
    (folder / "look.py").write_text(code, encoding="utf-8")
    study = 'feedback = "slider"\nspace.x = [1, 2, 3]\npage.preview = "look.py:draw"'
    (folder / "own.toml").write_text(study, encoding="utf-8")
    assert "Python" in owner.get("workbench").json()["studies"][0]["aim"]
    assert not (folder / "ran").exists()
    assert owner.post("workbench/open", json={"file": "own.toml"}).json() == {"page": "studies/own/"}


def test_an_upload_past_the_limits_is_refused(owner):
    assert owner.drop("t.csv", (b"0" * 10**6 for _ in range(21))).status_code == 413
    assert "2,000,000" in owner.drop("t.css", CARD * 4000).json()["detail"]
    key = owner.drop("t.csv", "x,y" + ",z" * 3000).json()["key"]
    assert "3,000 columns" in owner.post(f"workbench/tables/{key}/reading").json()["problem"]


def test_every_demo_opens_and_opens_again(folder, owner):
    for demo in owner.get("workbench").json()["demos"] * 2:
        page = owner.post(f"workbench/demos/{demo['name']}").json()["page"]
        assert owner.get(owner.base_url.join(f"/{page}")).status_code == 200
    assert os.listdir(folder) == ["demos"]  # noqa: PTH208


@pytest.mark.parametrize(("size", "theme"), [("desktop", "light"), ("phone", "dark")])
def test_from_a_messy_workbook_to_the_second_weeks_batch(
    workbench, folder, tmp_path, visit, check_accessible, size, theme
):
    page = visit(workbench.link, size, theme)
    expect(page.get_by_text("None in this folder yet")).to_be_visible()
    check_accessible(page)
    page.get_by_label("Choose a table").set_input_files(messy_workbook(tmp_path / "bakes.xlsx"))
    for name, role in {
        "Run": "ignored",
        "Formula": "follows",
        "Taste": "outcome",
        "Hardness (N)": "outcome",
    }.items():
        expect(page.get_by_label(f"Use of {name}")).to_have_value(role)
    page.get_by_label("At most for Hardness (N)").fill("26")
    page.get_by_label("Goal for Hardness (N)").select_option("target")
    expect(page.locator(".finish")).to_contain_text("Give the target")
    page.get_by_label("Target for Hardness (N)").fill("21")
    page.get_by_label("Step of Oven (°C)").fill("10")
    page.get_by_text("The first rows").click()
    expect(page.get_by_role("cell", name="<img src=x")).to_be_visible()
    check_accessible(page)
    button(page, "Get the next batch").click()

    rows = page.locator("#batch tbody tr")
    expect(rows).to_have_count(4)
    expect(page.locator("#fit .caption")).to_contain_text("results that it did not see")
    expect(page.locator(".gauges")).to_contain_text("Target: 21. Limit: Hardness (N) ≤ 26")
    check_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label("Taste of trial 25").fill("7,5")
    page.get_by_label("Hardness (N) of trial 25").fill("20")
    page.get_by_label("State of trial 26").select_option("failed")
    button(page, "Save 2 results").click()
    expect(rows).to_have_count(2)
    with page.expect_download() as download:
        button(page, "Download .xlsx").click()
    book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    assert [cell.value for cell in book.active[1]] == HEADER
    for cells in book.active.iter_rows(min_row=2):
        assert cells[5].value % 10 == 0
        cells[9].value, cells[10].value = results = baked({n: cell.value for n, cell in zip(HEADER, cells)})
    book.save(filled := tmp_path / download.value.suggested_filename)

    page.goto("about:blank")
    workbench.stop()
    with Workbench(folder, port=0).start() as next_week:
        page = visit(next_week.link, size, theme)
        page.get_by_label("Choose a table").set_input_files(filled)
        page.get_by_role("link", name="Add the results to bakes").click()
        expect(page.locator("#news")).to_contain_text("2 results filled in")
        page.get_by_label("All with the same").select_option("Oven (°C)")
        button(page, "Get the next batch").click()
        expect(page.locator("#batch tbody th")).to_contain_text(["29", "30", "31", "32"])
        page.goto("about:blank")
    trials = dialin.Study.open(folder / "bakes.toml").trials
    assert (trials[24].answer, trials[25].state) == ({"Taste": 7.5, "Hardness (N)": 20}, "failed")
    assert len({trial.params["Oven (°C)"] for trial in trials[28:]}) == 1
    assert tuple(trials[27].answer.values()) == results


def test_a_table_that_needs_an_answer_asks_for_it(workbench, visit, check_accessible):
    page = visit(workbench.link)
    page.get_by_label("Choose a table").set_input_files(
        file("t.csv", "<b>x</b>;y\n1.200;1\n1.500;3\n2.100;2\n")
    )
    expect(page.locator(".finish")).to_contain_text("could be 1.2 or 1200. Choose the decimal mark")
    page.get_by_label("Decimal mark").select_option(",")
    expect(page.get_by_label("Highest <b>x</b>")).to_have_value("2100")
    button(page, "Get the next batch").click()
    expect(page.locator("#batch thead")).to_contain_text("<b>x</b>")
    page.get_by_label("Add results from a sheet").set_input_files(
        file("t.csv", "<b>x</b>;y\n1200;1\n1500;8\n2100;9\n")
    )
    button(page, "It is the same table, corrected").click()
    expect(page.locator("#news")).to_contain_text("2 rows corrected")
    check_accessible(page)


def test_from_pasted_names_or_a_form_to_a_first_design(workbench, folder, visit, check_accessible):
    page = visit(workbench.link)
    button(page, "Paste cells").click()
    page.get_by_label("Cells", exact=True).fill("heat\tflour\ttaste\n")
    button(page, "Read these cells").click()
    page.get_by_label("Lowest heat").fill("150")
    page.get_by_label("Highest heat").fill("250")
    page.get_by_label("Read flour as").select_option("names")
    page.get_by_label("More values of flour").fill("rye, oat")
    button(page, "Get the next batch").click()
    expect(page.get_by_role("heading", name="First design")).to_be_visible()
    assert {t.params["flour"] for t in dialin.Study.open(folder / "pasted.toml").trials} == {"rye", "oat"}

    page.get_by_role("link", name="dialin").click()
    button(page, "Fill in a short form").click()
    for label, text in [
        ("Name of setting 1", "pH"),
        ("Lowest of setting 1", "4,5"),
        ("Name of outcome 1", "haze"),
    ]:
        page.get_by_label(label).fill(text)
    button(page, "Begin").click()
    expect(page.locator(".finish")).to_contain_text("Give pH a range")
    check_accessible(page)
    page.get_by_label("Highest of setting 1").fill("8")
    page.get_by_label("Goal for outcome 1").select_option("minimize")
    button(page, "Begin").click()
    expect(page.locator("#batch tbody tr")).to_have_count(6)
    page.get_by_label("Highest pH").fill("9,5")
    button(page, "Save the ranges").click()
    expect(page.locator("#news")).to_contain_text("saved")
    study = dialin.Study.open(folder / "study.toml")
    assert (study.spec.goal, study.ranges()["pH"]) == ({"haze": "minimize"}, (4.5, 9.5))


def test_pasting_and_dropping_work_in_firefox(workbench, firefox):
    def drop(name, text):
        firefox.evaluate(f"""(() => {{
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([{json.dumps(text)}], "{name}"));
            dispatchEvent(new DragEvent("drop", {{ dataTransfer, cancelable: true }}));
        }})()""")

    firefox.goto(workbench.link)
    firefox.click("button", "Paste cells")
    firefox.find("textarea").send_keys(TABLE)
    firefox.click("button", "Read these cells")
    firefox.click("button", "Get the next batch")
    firefox.sees("Back to the best")
    drop("more.csv", "x,y\n5,7\n")
    firefox.sees("4 answered")


def answer_twice(page):
    for number in (1, 2):
        expect(page.get_by_text(f"Question {number}")).to_be_visible()
        page.locator(".option button").first.click()
    expect(page.get_by_text("Question 3")).to_be_visible()


def copied(page, label):
    button(page, label).first.click()
    expect(page.get_by_text("Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_from_a_style_sheet_to_copied_css(workbench, visit, check_accessible):
    page = visit(workbench.link, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Choose a preview").set_input_files(file("card.css", CARD))
    card = page.frame_locator("iframe").locator(".card")
    expect(card).to_have_css("border-radius", "12px")
    for label, text in [("Lowest radius", "20"), ("Highest lift", "30")]:
        page.get_by_label(label).fill(text)
        page.keyboard.press("Tab")
    expect(card).to_have_css("border-radius", "20px")
    expect(card).to_have_css("box-shadow", "rgba(0, 0, 0, 0.2) 0px 30px 90px 0px")
    page.get_by_label("Tune padding").uncheck()
    page.get_by_text("The markup").click()
    page.get_by_label("Markup").fill('<div class="card">My own words</div>')
    page.get_by_label("Study name").click()
    expect(card).to_have_text("My own words")
    check_accessible(page)
    button(page, "Start tuning").click()
    answer_twice(page)
    css = dict(line.strip(" ;").split(": ") for line in copied(page, "Copy as CSS").splitlines()[1:-1])
    assert 20 <= int(css["--radius"].removesuffix("px")) <= 32
    assert css["--accent"].startswith("hsl(")
    assert "--padding" not in css


def test_from_a_shader_to_a_copied_result(workbench, visit, check_accessible):
    page = visit(workbench.link, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Choose a preview").set_input_files(file("rings.frag", RINGS.replace(" - u_time", "")))
    expect(page.frame_locator("iframe").locator("canvas")).to_be_visible()
    picture = Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("RGB")
    across = [picture.getpixel((x, picture.height // 2)) for x in range(20, picture.width - 20)]
    assert max(across) == pytest.approx((0xFF, 0x7A, 0x45), abs=5)
    check_accessible(page)
    page.get_by_label("Tune softness").uncheck()
    button(page, "Start tuning").click()
    answer_twice(page)
    best = json.loads(copied(page, "Copy as JSON"))
    assert best["softness"] == 0.4
    assert 4 <= best["rings"] <= 40


def test_a_module_and_a_shadertoy_draw_and_a_broken_shader_says_why(workbench, visit):
    toy = "uniform bool on; // true\nuniform vec2 at = vec2(0.2, 0.4);\n"
    toy += "void mainImage(out vec4 colour, vec2 place) { colour = vec4(on ? at.y : 0.0, 0, 0, 1); }"
    page = visit(workbench.link)
    frame, chooser = page.frame_locator("iframe"), page.get_by_label("Choose a preview")
    chooser.set_input_files(file("dots.js", DOTS))
    expect(frame.locator("body")).to_have_text("●●●●")
    button(page, "Home").click()
    chooser.set_input_files(file("toy.glsl", toy))
    expect(frame.locator("canvas")).to_be_visible()
    picture = Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("RGB")
    assert picture.getpixel((99, 99)) == pytest.approx((102, 0, 0), abs=2)
    button(page, "Home").click()
    chooser.set_input_files(file("bad.frag", RINGS.replace("float wave", "flaot wave")))
    expect(page.locator(".view .error")).to_contain_text("0:11: 'flaot'")


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_the_dashboards_figures_answer_back(serve, visit, check_accessible, size):
    from dialin.web.served import ServedStudy

    study = dialin.Study({"x": (0, 10)}, goal={"a": "maximize", "b": "minimize"}, constraints=["b <= 70"])
    study.add_many([{"params": {"x": x}, "answer": {"a": 2 * x, "b": x * x}} for x in range(0, 11, 2)])
    page = visit(serve(ServedStudy(study)).links["Dashboard"], size)
    page.locator("#pareto").scroll_into_view_if_needed()
    with page.expect_response(lambda response: "kind=pareto" in response.url) as reply:
        page.reload()
        page.locator("#pareto").scroll_into_view_if_needed()
    point = next(
        p for p in reply.value.json()["points"] if p["title"] == "On the front" and p["params"]["x"] == 4
    )
    figure = page.locator("#pareto .pointable")
    box = figure.bounding_box()
    position = {"x": point["x"] * box["width"] + 3, "y": point["y"] * box["height"] - 3}
    (figure.tap if size == "phone" else figure.click)(position=position)
    expect(page.locator(".point-settings")).to_have_text("x4")
    check_accessible(page)
    button(page, "What if…").click()
    slider, gauges = page.get_by_role("slider", name="x"), page.locator(".gauge")
    expect(slider).to_have_attribute("aria-valuetext", "4")
    slider.fill("1000")
    expect(gauges.nth(1)).to_contain_text("Past the limit: b ≤ 70")
    slider.fill("500")
    expect(gauges.nth(1)).not_to_contain_text("Past")
    assert float(gauges.first.locator("b").inner_text()) == pytest.approx(10, abs=0.5)
    with page.expect_response("**/ask"):
        button(page, "Try next").click()
    assert (study.trials[-1].state, study.trials[-1].params) == ("pending", {"x": 5})
    figure.press("Home")
    expect(page.locator(".point-settings")).to_have_text("x0")
    page.keyboard.press("Escape")
    expect(page.locator(".point")).to_be_hidden()
