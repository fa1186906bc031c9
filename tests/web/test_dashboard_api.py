import csv
import io
from urllib.parse import quote

import httpx
import pytest

from dialin.web.owner import panels
from dialin.web.served import ServedStudy
from tests.plots.studies import MARKUP, STUDIES, filled, gallery, walk

PATHS = [
    "plot",
    "export",
    "report",
    *(f"dashboard/{each}" for each in ("pulse", "overview", "people", "trials")),
]


@pytest.mark.parametrize("path", PATHS)
def test_only_the_owner_sees_results(client, path):
    served, other = ServedStudy(walk(2)), ServedStudy(gallery(0))
    http, tokens = client(served, other), served.tokens
    for token, status in [("x", 401), (other.tokens.owner, 401), (tokens.participant("ada"), 403)]:
        reply = http.get(f"/api/studies/walk/{path}", headers={"Authorization": f"Bearer {token}"})
        assert reply.status_code == status


@pytest.mark.parametrize("name", STUDIES)
def test_the_panels_serve_every_study(client, name):
    http = client(ServedStudy(study := STUDIES[name]()))
    base = f"/api/studies/{quote(study.name)}/dashboard/"
    overview, people, trials = (http.get(f"{base}{each}").json() for each in ("overview", "people", "trials"))
    assert overview["answers"] == sum(trial.state == "answered" for trial in study.trials)
    assert (people["total"], trials["total"]) == (len(study.people), len(study.trials))
    assert all(len(row["answer"]) == len(trials["results"]) for row in trials["rows"])


def test_a_long_study_comes_a_page_at_a_time(client):
    study = filled({"x": (0, 1)}, lambda p, _: p["x"], 1000, [f"p{i}" for i in range(100)], goal="minimize")
    http = client(ServedStudy(study))

    def ids(**query):
        rows = http.get("/api/studies/study/dashboard/trials", params=query).json()["rows"]
        return [row["trial"]["id"] for row in rows]

    assert ids() == list(range(1000, 988, -1))
    assert ids(page=5000) == [4, 3, 2, 1]
    assert ids(person="p0") == list(range(901, 0, -100))


def test_the_export_is_a_safe_download(client):
    reply = client(ServedStudy(gallery(2, ["=1+1", "Zoë"], name="étude"))).get("/api/studies/étude/export")
    assert reply.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%A9tude.csv"
    rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
    assert [row["person"] for row in rows] == ["'=1+1", "Zoë"]


def test_work_is_done_once_a_version_and_earns_a_rest(client, monkeypatch):
    calls, figure = [], panels.figure
    monkeypatch.setattr(panels, "figure", lambda *args, **keys: calls.append(1) or figure(*args, **keys))
    http = client(ServedStudy(study := walk(3)))
    assert http.get("/api/studies/walk/dashboard/pulse").json()["wait"] == 0
    first = http.get("/api/studies/walk/plot").json()
    assert http.app.state.analyst._rested_at > 0
    assert http.get("/api/studies/walk/plot").json() == first and len(calls) == 1
    study.add({"cadence": 100}, 1)
    assert "from 1 to" in http.get("/api/studies/walk/plot").json()["description"]
    assert http.get("/api/studies/walk/plot?kind=model&x=cadens").status_code == 422


def test_a_stored_study_is_read_by_another_process(serve, tmp_path, monkeypatch):
    study = gallery(6, storage=tmp_path / "study.db")
    expected = study.best(MARKUP).params
    monkeypatch.setattr(study, "best", None)  # the server's own copy must do none of the work
    server = serve(ServedStudy(study))
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(base_url=f"{server.url}/api/studies/study/", headers=headers, timeout=300) as http:
        assert http.get("dashboard/overview", params={"person": MARKUP}).json()["best"]["params"] == expected
        assert "Did you mean 'model'" in http.get("plot?kind=modle").json()["detail"]
        study.forget(MARKUP)
        assert http.get("dashboard/overview", params={"person": MARKUP}).json()["people"] == ["ada", "bo"]

        analyst = server._uvicorn.config.app.state.analyst
        analyst._child.kill()
        analyst._child.wait()
        assert http.get("dashboard/trials").json()["total"] == 4
    child = analyst._child
    server.stop()
    assert child.wait(60) is not None
