"""What macOS, Windows and the program around a server do differently, each brought about here."""

import logging
import mimetypes
import re
import socket
import sys
import threading
from pathlib import Path

import httpx
import matplotlib
import pytest
from fastapi.testclient import TestClient

import dialin
from dialin.web import listening, server
from dialin.web.app import create_app
from dialin.web.served import ServedBandit, ServedStudy


def study():
    return dialin.Study({"x": (0, 1)}, goal="minimize")


@pytest.fixture
def with_assets(tmp_path):
    (tmp_path / "assets").mkdir()
    return ServedStudy(study(), {"preview": "assets/{x}.svg"}, tmp_path)


def test_media_types_do_not_come_from_the_registry(client, with_assets, tmp_path, monkeypatch):
    http = client(with_assets)
    for suffix, wanted in {
        ".js": "text/javascript",
        ".css": "text/css",
        ".SVG": "image/svg+xml",
        ".wasm": "application/wasm",
        ".webp": "image/webp",
        ".m4a": "audio/mp4",
    }.items():
        monkeypatch.setitem(mimetypes.types_map, suffix.lower(), "text/plain")
        (tmp_path / "assets" / f"a{suffix}").touch()
        reply = http.get(f"/previews/study/{with_assets.preview_key}/assets/a{suffix}")
        assert reply.headers["content-type"].startswith(wanted)
    assert http.get("/static/icon.svg").headers["content-type"] == "image/svg+xml"


@pytest.mark.parametrize("path", [r"\\nas\share\a.png", "//nas/share/a.png", "D:a.png", r"assets/..\s.toml"])
def test_a_path_that_windows_would_follow_elsewhere_is_not_looked_up(with_assets, monkeypatch, path):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "resolve", None)
        assert with_assets.preview.public_file(path) is None


def test_the_server_listens_again_once_its_socket_is_closed(serve, monkeypatch):
    running, again = serve(ServedStudy(study())), threading.Event()
    monkeypatch.setattr(server, "listen", lambda *where: (listening.listen(*where), again.set())[0])
    (accepting,) = running._uvicorn.servers
    accepting.get_loop().call_soon_threadsafe(accepting.close)
    assert again.wait(60)
    headers = {"Authorization": f"Bearer {running.token}"}
    reply = httpx.get(f"{running.url}/api/studies/study/dashboard/overview", headers=headers, timeout=60)
    assert reply.json()["answers"] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_a_server_makes_room_for_its_connections(serve):
    import resource

    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
        serve(ServedStudy(study()))
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 1000
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize(
    ("name", "address", "shown"),
    [("DESKTOP-4F2", "192.0.2.7", "192.0.2.7"), ("lab", "127.0.1.1", "lab"), ("a.local", None, "a.local")],
)
def test_a_link_for_the_network_has_a_name_that_phones_find(monkeypatch, name, address, shown):
    monkeypatch.setattr(socket, "gethostname", lambda: name)
    monkeypatch.setattr(socket, "gethostbyname", {name: address}.get)
    assert listening.own_root("0.0.0.0", 80) == f"http://{shown}:80"


def test_behind_a_proxy_a_taken_port_is_refused(serve, monkeypatch):
    taken = serve(ServedStudy(study())).port
    for module in (listening, server):
        monkeypatch.setattr(module, "DEFAULT_PORT", taken)
    assert serve(ServedStudy(study()), port=None).port != taken
    with pytest.raises(dialin.Invalid, match="Cannot listen"):
        serve(ServedStudy(study()), port=None, url="https://lab.example")


def test_behind_a_proxy_the_sites_script_calls_the_public_address():
    served = ServedBandit(dialin.Bandit(["A", "B"], name="ads"))
    http = TestClient(create_app([served], url="https://lab.example/ab"), base_url="http://localhost")
    reply = http.get("/api/bandits/ads/site", headers={"Authorization": f"Bearer {served.tokens.owner}"})
    assert '"https://lab.example/ab/api/bandits/ads/"' in reply.json()["snippet"]


def test_serving_leaves_the_programs_log_open(tmp_path):
    handler = logging.FileHandler(tmp_path / "run.log", "w", encoding="utf-8")
    with study().serve(port=0, block=False):
        handler.handle(logging.makeLogRecord({"msg": "still here"}))
    handler.close()
    assert "still here" in (tmp_path / "run.log").read_text(encoding="utf-8")


def test_a_preview_draws_in_one_thread_and_opens_no_window(monkeypatch):
    backends, seen = ["macosx"], set()
    monkeypatch.setattr(matplotlib, "get_backend", lambda: backends[-1])
    monkeypatch.setattr(matplotlib, "use", backends.append)

    def preview(x):
        seen.add((threading.current_thread().name, matplotlib.get_backend()))
        return "<p>"

    with study().serve(preview, port=0, block=False) as running:
        for x in (0.1, 0.2):
            headers = {"Authorization": f"Bearer {running.token}"}
            httpx.post(f"{running.url}/api/studies/study/preview", json={"params": {"x": x}}, headers=headers)
    assert seen == {("dialin-preview", "agg")}
    assert backends[-1] == "macosx"


@pytest.mark.parametrize("chosen", [None, "a-token-that-the-owner-chose"])
def test_what_a_notebook_saves_opens_nothing_once_the_server_stops(tmp_path, chosen):
    def status(running, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.get(f"{running.url}/api/studies/s", headers=headers).status_code

    stored = dialin.Study({"x": (0, 1)}, goal="minimize", storage=tmp_path / "s.db")
    with stored.serve(port=0, token=chosen, block=False) as first:
        saved = repr(first) + first._repr_html_()
        (token,) = set(re.findall(r"owner\.[\w-]+", saved))
        assert first.token not in saved
        assert status(first, token) == 200
    with stored.serve(port=0, token=chosen, block=False) as second:
        assert (status(second, token), status(second, first.token)) == (401, 200)


def test_a_script_is_warned_as_the_command_is(capsys):
    with study().serve(port=0, token="hunter2-hunter2-hunter2", block=False) as running:
        running.announce()
    printed = capsys.readouterr()
    assert "hunter2" not in printed.out
    assert "only in memory" in printed.err


def test_excel_reads_the_accents_of_an_ab_tests_export(client):
    (test := dialin.Bandit(["Été", "Öl"], name="ads")).assign("ann")
    assert (
        client(ServedBandit(test)).get("/api/bandits/ads/export").content.startswith(b"\xef\xbb\xbfvisitor")
    )
