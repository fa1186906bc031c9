"""Fixtures for the web tests.

client(served, ...)    an in-process client that sends the first one's owner's token
serve(served, ...)     a live `Server`, with `.url`, `.token` and `.links`
visit(link, ...)       a Chromium page; an error in its console fails the test
firefox                a visitor in Firefox: `goto`, `click`, `press`, `sees`, `until`
proxy                  nginx with HTTPS and a path prefix: serve(served, port=proxy.backend, url=proxy.url)
start(feedback, page)  a new study, and a participant's page on it
check_accessible(page) fails on any axe-core violation
"""

import os
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import dialin
from dialin.web.app import create_app
from dialin.web.served import ServedStudy
from dialin.web.server import Server
from tests.web.firefox import Firefox, find_firefox
from tests.web.pages import FILES, SPACE
from tests.web.proxy import Proxy, find_nginx

SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(autouse=True)
def _no_chosen_token(monkeypatch):
    monkeypatch.delenv("DIALIN_TOKEN", raising=False)


@pytest.fixture
def client():
    def make(*served, **options):
        headers = {"Authorization": f"Bearer {served[0].tokens.owner}"}
        return TestClient(create_app(served, **options), base_url="http://localhost", headers=headers)

    return make


@pytest.fixture
def serve():
    servers = []

    def start(*served, port=0, **options):
        servers.append(Server(served, port=port, **options).start())
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def _installed(program, title):
    if not (program and Path(program).exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{title} is not installed")
    return program


@pytest.fixture
def proxy(tmp_path):
    nginx = Proxy(_installed(find_nginx(), "nginx"), tmp_path / "nginx").start()
    yield nginx
    nginx.stop()


@pytest.fixture
def firefox(serve, tmp_path):
    visitor = Firefox(_installed(find_firefox(), "Firefox"), tmp_path / "firefox")
    yield visitor
    visitor.close()


@pytest.fixture
def jspsych():
    """The `node_modules` that holds it."""
    folder = Path(__file__).parents[2] / ".venv" / "npm" / "node_modules"
    return _installed(Path(os.environ.get("JSPSYCH_MODULES", folder), "jspsych"), "jsPsych").parent


# For this folder only: while Playwright runs, its event loop would disturb other tests.
@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
        program = next(filter(None, found), playwright.chromium.executable_path)
        chromium = playwright.chromium.launch(executable_path=_installed(program, "Chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, serve):
    """Each page is a new visitor. A test that expects console errors clears `page.errors`."""
    pages = []

    def open_page(link, size="desktop", theme="light", **options):
        options = SIZES[size] | {"color_scheme": theme, "reduced_motion": "reduce"} | options
        pages.append(page := browser.new_context(ignore_https_errors=True, **options).new_page())
        page.set_default_timeout(60_000)
        page.errors, page.expected = [], []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.goto(link)
        return page

    yield open_page
    errors = [
        error for page in pages for error in page.errors if not any(each in error for each in page.expected)
    ]
    for page in pages:
        page.context.close()
    assert errors == []


@pytest.fixture
def start(serve, visit, tmp_path):
    (tmp_path / "assets").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def begin(feedback, page=(), space=SPACE, link="Participants", goal=None, **looks):
        study = dialin.Study(space, feedback=feedback, goal=goal, seed=0)
        return study, visit(serve(ServedStudy(study, dict(page), tmp_path)).links[link], **looks)

    return begin


@pytest.fixture(scope="session")
def check_accessible():
    from axe_playwright_python.sync_playwright import Axe

    axe = Axe()

    def check(page):
        # What is inside a frame is the user's preview.
        results = axe.run(page, options={"resultTypes": ["violations"], "iframes": False})
        assert results.violations_count == 0, results.generate_report()

    return check
