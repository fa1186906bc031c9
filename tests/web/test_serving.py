"""The commands, the demos and the examples, as a user runs them."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import dialin
from dialin import demos
from dialin.cli import main
from dialin.web.served import from_file

EXAMPLES = Path(__file__).parents[2] / "examples" / "http"


@pytest.fixture
def command(tmp_path):
    """Starts a dialin command, and gives its process with the `links` that it printed."""
    processes = []

    def start(*arguments):
        home = dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA", "HOME"], str(tmp_path))
        line = [sys.executable, "-m", "dialin", *map(str, arguments)]
        processes.append(process := subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | home))
        process.links = {}
        while "Ctrl-C" not in (text := process.stdout.readline().decode()):
            assert text, "The command ended early."
            process.links |= dict(re.findall(r"(\w+) +(http\S+)", text))
        return process

    yield start
    for process in processes:
        process.terminate()
        process.communicate()


def ready(page, question):
    expect(page.get_by_role("status")).to_have_text(f"Question {question}")
    page.wait_for_selector("main[aria-busy=false]")


def colour_of(view):
    text = (
        view.frame_locator("iframe")
        .locator("html")
        .evaluate("html => getComputedStyle(html).backgroundColor")
    )
    return np.array(re.findall(r"[\d.]+", text)[:3], float) / 255


def test_a_simulated_person_finds_their_colour_in_15_clicks(serve, visit, tmp_path):
    file = demos.copy("match", tmp_path)
    file.write_text("seed = 0\n" + file.read_text(encoding="utf-8"), encoding="utf-8")
    page, target = visit(serve(from_file(file)).links["Participants"]), np.array([0.85, 0.35, 0.15])
    for click in range(15):
        ready(page, click + 1)
        options = page.locator(".option").all()
        min(options, key=lambda option: np.linalg.norm(colour_of(option) - target)).click()
    ready(page, 16)
    page.reload()
    page.wait_for_selector(".leader .content:visible .view:not(.stale)")
    assert np.linalg.norm(colour_of(page.locator(".leader")) - target) < 0.15


def test_the_demo_is_killed_and_restarted_and_loses_nothing(command, visit, tmp_path):
    first = command("demo", "--port", 0)
    page = visit(first.links["Open"])
    ready(page, 1)
    lit = "c => c.getContext('2d').getImageData(0, 0, 999, 999).data.filter(v => v % 255 > 80).length"
    assert page.frame_locator(".option iframe >> nth=0").locator("canvas").evaluate(lit) > 500
    page.keyboard.press("a")
    ready(page, 2)
    first.kill()
    first.wait()
    page.keyboard.press("d")
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    assert command("demo", "--port", httpx.URL(page.url).port).links["Open"] == first.links["Open"]
    ready(page, 3)
    for choice, question in (("Cancel", 3), ("Start afresh", 1)):
        page.get_by_role("button", name="New visitor").click()
        page.get_by_role("button", name=choice).click()
        ready(page, question)
    study = dialin.Study.open(next(tmp_path.rglob("smoke.db")))
    assert [[t.answer for t in study.trials_of(each)] for each in study.people] == [[0, 3, None], [None]]
    page.errors[:] = [error for error in page.errors if "net::ERR" not in error]


@pytest.mark.parametrize(
    ("name", "key"), [("colour", "4"), ("photo", "Enter"), ("spring", "b"), ("poster", "Enter")]
)
def test_the_other_demos_draw_and_take_an_answer(serve, visit, tmp_path, name, key):
    page = visit(serve(from_file(demos.copy(name, tmp_path))).links["Participants"], size="phone")
    ready(page, 1)
    page.keyboard.press(key)
    ready(page, 2)
    page.wait_for_selector(".leader .content:visible .view:not(.stale)")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_photo_grades_the_users_own_picture(serve, visit, tmp_path):
    Image.new("RGB", (30, 20), "teal").save(picture := tmp_path / "My picture.JPG")
    page = visit(serve(from_file(demos.copy("photo", tmp_path / "mine", picture))).links["Participants"])
    expect(page.frame_locator(".option iframe").locator("canvas")).to_have_attribute("width", "30")
    with pytest.raises(dialin.Conflict, match="already has"):
        demos.copy("photo", tmp_path / "mine")


def test_each_picture_has_a_study_of_its_own(tmp_path):
    def study(folder, colour):
        Image.new("RGB", (3, 2), colour).save(picture := tmp_path / "picture.png")
        return from_file(demos.copy("photo", tmp_path / folder, picture), tmp_path / "all.db").study

    study("first", "teal").ask()
    assert (len(study("other", "plum").trials), len(study("again", "teal").trials)) == (0, 1)


def test_a_log_gets_no_lasting_token(command, tmp_path, capsys):
    file = shutil.copy(EXAMPLES / "walk.toml", tmp_path)
    logged = command("serve", file, "--port", 0, "--workers", 2).links["Dashboard"]
    page, _, token = logged.partition("dashboard#token=")
    assert from_file(file).tokens.caller(token) is None
    with pytest.raises(SystemExit, match="0"):
        main(["link", file, "--owner", "--json"])
    with httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=60) as http:
        for each in (token, json.loads(capsys.readouterr().out)["token"]):
            headers = {"Authorization": f"Bearer {each}"}
            http.get(
                page.replace("/studies/", "/api/studies/") + "trials", headers=headers
            ).raise_for_status()


def test_ctrl_c_does_not_wait_for_a_preview_that_hangs(command, tmp_path):
    hang = "def draw(x):\n    print('drawing', flush=True)\n    __import__('time').sleep(999)"
    (tmp_path / "look.py").write_text(hang, encoding="utf-8")
    text = (
        'feedback = "yes-no"\nspace.x = [1, 2, 3]\npage = { preview = "look.py:draw", preview_seconds = 0.1 }'
    )
    (file := tmp_path / "s.toml").write_text(text, encoding="utf-8")
    server = command("serve", file, "--port", 0)
    page, _, token = server.links["Answer"].replace("/studies/", "/api/studies/").partition("#token=")
    headers = {"Authorization": f"Bearer {token}"}
    reply = httpx.post(f"{page}preview", json={"params": {"x": 1}}, headers=headers, timeout=60)
    assert "took over 0.1 seconds" in reply.text
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0


def test_workers_share_a_study_and_honour_a_link_made_beforehand(command, tmp_path, capsys, monkeypatch):
    file = shutil.copy(EXAMPLES / "walk.toml", tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["link", file, "--person", "ann", "--json"])
    headers = {"Authorization": f"Bearer {json.loads(capsys.readouterr().out)['token']}"}
    monkeypatch.setenv("DIALIN_TOKEN", "a/secret+kept-out-of-logs")
    link = command("serve", file, "--port", 0, "--workers", 2).links["Answer"]
    assert link.endswith("#token=$DIALIN_TOKEN")
    api = link.partition("#")[0].replace("/studies/", "/api/studies/")
    transport = httpx.HTTPTransport(retries=8, limits=httpx.Limits(max_keepalive_connections=0))
    with httpx.Client(base_url=api, headers=headers, transport=transport, timeout=60) as http:
        for number in range(1, 6):
            assert http.post("ask").json()["id"] == http.post("ask").json()["id"] == number
            http.post(f"trials/{number}/answer", json={"answer": number}).raise_for_status()
    assert [trial.answer for trial in dialin.Study.open(file).trials_of("ann")] == [1, 2, 3, 4, 5]


def test_a_mistake_in_the_command_is_one_message(serve, tmp_path, capsys):
    file = shutil.copy(EXAMPLES / "walk.toml", tmp_path)
    taken = str(serve(from_file(file)).port)
    for arguments, words in [
        (["serve", file, "--port", taken], "Cannot listen"),
        (["serve", file, file], "Rename one"),
        (["link", file, "--url", "lab.example"], "url must be like"),
        (["demo", "smoek"], "Did you mean 'smoke'"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            main(arguments)
        assert words in capsys.readouterr().err


def test_a_misspelt_keyword_of_serve_gets_the_nearest():
    with pytest.raises(dialin.Invalid, match="Did you mean 'port'"):
        dialin.Study({"x": (0, 1)}, goal="minimize").serve(prot=0)


def test_in_a_notebook_serve_returns_and_shows_itself():
    study = dialin.Study({"x": (0, 1)}, feedback=dialin.YesNo())

    async def cell():
        return study.serve(lambda x: f"<p>{x}</p>", port=0, question="Good?")

    with ThreadPoolExecutor() as kernel, kernel.submit(asyncio.run, cell()).result() as server:
        assert f'<iframe src="{server.url}/studies/study/#token=owner.' in server._repr_html_()
        headers = {"Authorization": f"Bearer {server.token}"}
        assert httpx.post(f"{server.url}/api/studies/study/ask", headers=headers).json()["id"] == 1
    assert len(study.trials) == 1


@pytest.mark.parametrize(
    "line", [["sh", "walk.sh"], ["octave", "--no-gui", "-q", "walk.m"]], ids=["curl", "octave"]
)
def test_the_examples_find_the_best_cadence(serve, tmp_path, line):
    if not os.environ.get("CI") and not all(map(shutil.which, [line[0], "curl", "jq"])):
        pytest.skip(f"{line[0]}, curl or jq is not installed")
    server = serve(from_file(EXAMPLES / "walk.toml", tmp_path / "walk.db"))
    env = os.environ | {"DIALIN_URL": server.url, "DIALIN_TOKEN": server.token}
    printed = subprocess.run(line, cwd=EXAMPLES, env=env, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed)["params"]["cadence"] == pytest.approx(112, abs=2)
