"""Who may do what, and what the server refuses before any route sees it."""

import re
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import dialin
from dialin.web.common.access import Limiter
from dialin.web.common.keyring import Keyring
from dialin.web.served import ServedBandit, ServedStudy

# Every other route is the owner's. A new route that is more open has to be added here.
OPEN_TO = {
    "participant": {
        *(
            "GET " + route
            for route in ["trials", "trials/1", "trials/1/line", "ranges", "best", "page", "leader"]
        ),
        *(
            "POST " + route
            for route in ["ask", "trials/1/answer", "trials/1/skip", "undo", "join", "turn", "preview"]
        ),
    },
    "invitation": {"GET page", "POST join"},
    "site": set(),
}
KEY = "k" * 16


def served(name="s", storage=None, token=None, folder=Path(), **page):
    study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2), name=name, storage=storage, seed=0)
    return ServedStudy(study, page, folder, token)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def every_route(app):
    """Including those that OpenAPI leaves out."""
    for each in app.routes:
        for route in getattr(getattr(each, "original_router", None), "routes", [each]):
            if route.path.startswith("/api/"):
                yield from (
                    (method, re.sub(r"\{.*?\}", "1", route.path.replace("{name}", "s")))
                    for method in route.methods
                )


def test_every_route_with_every_kind_of_token(client):
    ours, theirs = served(), served("other")
    http = client(ours, theirs, ServedBandit(dialin.Bandit(["A", "B"], name="s")))
    del http.headers["Authorization"]
    http.app.state.limiters["wrong token"] = Limiter(1, burst=10_000)
    tokens = ours.tokens
    held = {"participant": tokens.participant("ann"), "invitation": tokens.invitation, "site": tokens.site}
    forged = f"participant.{b'bob'.hex()}.{held['participant'].rpartition('.')[2]}"
    strangers = [theirs.tokens.owner, theirs.tokens.participant("ann"), forged, ours.preview_key, "x"]
    routes = list(every_route(http.app))
    assert len(routes) >= sum(map(len, http.get("/openapi.json").json()["paths"].values())) > 25
    for method, path in routes:
        assert http.request(method, path).status_code == 401, path
        for token in strangers:
            assert http.request(method, path, headers=bearer(token)).status_code == 401, path
        for role, token in held.items():
            status = http.request(method, path, headers=bearer(token)).status_code
            if path.startswith("/api/bandits/"):
                assert status == 401, path
            else:
                is_open = f"{method} {path.removeprefix('/api/studies/s/')}" in OPEN_TO[role]
                assert status in ((200, 404, 422) if is_open else (403,)), (role, path)


def test_a_participant_reaches_only_their_own(client):
    one = served()
    bobs = one.study.tell(one.study.ask("bob"), "A")
    http = client(one)
    http.headers.update(bearer(one.tokens.participant("ann")))

    def status(route, body=None):
        return http.request(
            "GET" if body is None else "POST", f"/api/studies/s/{route}", json=body
        ).status_code

    assert http.post("/api/studies/s/ask").json()["person"] == "ann"
    assert [trial["person"] for trial in http.get("/api/studies/s/trials").json()] == ["ann"]
    for route in ("trials", "best", "ranges", "page", "leader"):
        assert status(f"{route}?person=bob") == 403
    for route in ("ask", "undo", "turn"):
        assert status(route, {"person": "bob"}) == 403
    assert (
        status("trials/1") == status("trials/1/skip", {}) == status("trials/1/answer", {"answer": "A"}) == 404
    )
    assert status("undo", {"trial": 1}) == status("turn", {"step": {"do": "undo", "trial": 1}}) == 404
    assert status("ask", {"fixed": {"x": 1}}) == status("trials/2/answer", {"answer": "A", "cost": 1}) == 403
    assert status("turn", {"step": {"do": "narrow", "name": "x", "low": 0, "high": 0}}) == 403
    assert one.study.trials_of("bob") == [bobs]


def test_knowing_an_id_does_not_open_its_answers(client, database):
    one = served(storage=database, person_from="PID", consent="Agreed?")
    one.study.ask("imported")
    first, second = client(one), client(served(storage=database, person_from="PID"))

    def join(http, person, key=KEY, consent=True):
        body = {"person": person, "key": key, "consent": consent}
        return http.post("/api/studies/s/join", json=body, headers=bearer(one.tokens.invitation))

    assert join(first, "ann", consent=False).status_code == 422
    token = join(first, "ann").json()["token"]
    assert join(second, "ann", "another key, guessed").status_code == 409
    assert second.post("/api/studies/s/ask", headers=bearer(token)).json()["person"] == "ann"
    assert join(second, "ann").json()["token"] == token
    assert join(first, "imported").status_code == join(first, "owner").status_code == 409
    first.post("/api/studies/s/forget", json={"person": "ann"})
    assert join(second, "ann", "another key, guessed").status_code == 200
    one.study.forget("ann")  # she has joined, and has no trial
    assert join(second, "ann").status_code == 200


def test_links_outlast_a_restart_and_a_new_owners_token(client, database, monkeypatch):
    before = served(storage=database)
    after = served(storage=database)
    assert after.links("", after.tokens.owner) == before.links("", before.tokens.owner)
    link = client(before).post("/api/studies/s/links", json={"person": "Zoë"}).json()
    monkeypatch.setenv("DIALIN_TOKEN", "chosen-by-the-owner")
    http = client(served(storage=database))
    assert http.get("/api/studies/s", headers=bearer("chosen-by-the-owner")).status_code == 200
    assert http.get("/api/studies/s", headers=bearer(before.tokens.owner)).status_code == 401
    assert http.post("/api/studies/s/ask", headers=bearer(link["token"])).json()["person"] == "Zoë"


def test_a_short_token_is_refused_and_guessing_is_limited(client, monkeypatch):
    monkeypatch.setenv("DIALIN_TOKEN", "x")
    with pytest.raises(dialin.Invalid, match="16 or more"):
        served()
    http = client(one := served(token="correct-horse-battery"))
    assert http.get("/api/studies/s").status_code == 200
    monkeypatch.setattr(
        "dialin.web.common.access.time", SimpleNamespace(monotonic=time.monotonic().__float__)
    )
    statuses = [http.get("/api/studies/s", headers=bearer(f"guess-{n}")).status_code for n in range(310)]
    assert set(statuses[:299]) == {401} and set(statuses[302:]) == {429}
    assert http.get("/api/studies/s").status_code == 429  # a right guess looks like a wrong one
    assert http.post("/api/studies/s/ask", headers=bearer(one.token_for("ann"))).status_code == 200


def test_a_token_dies_with_its_person(client, database):
    http = client(one := served(storage=database))
    first = bearer(one.token_for("ann"))
    assert http.post("/api/studies/s/ask", headers=first).status_code == 200
    dialin.Study.open(database, "s").forget("ann")
    assert http.post("/api/studies/s/turn", headers=first).status_code == 401
    assert one.study.people == []
    assert http.post("/api/studies/s/ask", headers=bearer(one.token_for("ann"))).status_code == 200
    assert http.get("/api/studies/s/trials", headers=first).status_code == 401


def test_a_question_that_was_being_made_is_forgotten_too(client, monkeypatch):
    http, ask = client(one := served()), one.study.ask
    token = one.token_for("ann")
    monkeypatch.setattr(one.study, "ask", lambda *who, **how: one.study.forget("ann") or ask(*who, **how))
    assert http.post("/api/studies/s/turn", headers=bearer(token)).status_code == 401
    assert one.study.people == []


def test_tokens_of_the_first_release(client, tmp_path):
    study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2), storage=tmp_path / "s.db")
    Keyring(study.storage, "s").keep_first("secret", "0" * 64)
    # As that release signed them.
    tokens = {
        "ann": "participant.616e6e.o_wx0Jk2GNcUqV2XfeV-P1gN",
        "bob": "participant.626f62.sm0weIfY5LSTOSf7WPSzZvYw",
        "cy": "participant.6379.y9-G4vbCyD-T4DlF1rBndRSL",
    }
    for person in ("ann", "bob"):
        study.tell(study.ask(person), "A")
    study.forget("bob")
    http = client(one := ServedStudy(study, {"consent": "Agreed?"}))

    def post(person, route, **body):
        return http.post(f"/api/studies/s/{route}", json=body, headers=bearer(tokens[person]))

    assert post("ann", "turn").json()["screen"] == "question"
    assert post("bob", "turn").status_code == 401
    assert post("cy", "join", key=KEY, consent=True).json()["person"] == "cy"  # her link was never opened
    study.forget("ann")
    study.ask("ann"), one.token_for("ann")
    assert post("ann", "turn").status_code == 401
    assert post("ann", "join", key=KEY, consent=True).status_code == 409


def test_participants_are_told_nothing_of_the_servers_files(client, tmp_path):
    http = client(one := served(storage=tmp_path / "s.db", preview=lambda x: (tmp_path / "gone").read_text()))
    theirs, body = bearer(one.tokens.participant("ann")), {"params": {"x": 0}}
    assert "gone" in http.post("/api/studies/s/preview", json=body).text
    assert "gone" not in http.post("/api/studies/s/preview", json=body, headers=theirs).text
    (tmp_path / "s.db").unlink()
    assert "s.db" in http.get("/api/studies/s/trials").text
    assert "s.db" not in http.get("/api/studies/s/trials", headers=theirs).text


def test_only_the_owner_learns_which_studies_there_are(client):
    http = client(served())
    assert "['s']" in http.get("/api/studies/typo/best").json()["detail"]
    assert http.get("/api/studies/typo/best", headers=bearer("x")).status_code == 401


def test_host_origin_and_size(client):
    def status(http, **headers):
        return http.post("/api/studies/s/ask", headers=headers).status_code

    local, proxied = client(served()), client(served(), url="https://lab.example/tune")
    assert status(local, host="[::1]:8000") == status(local, origin="http://localhost") == 200
    assert status(local, host="lab.example") == status(proxied, host="other.example") == 400
    assert status(local, origin="https://other.example") == status(local, origin="null") == 403
    assert status(proxied, host="lab.example") == status(proxied, origin="https://lab.example") == 200
    assert status(client(served(), hosts=None), host="laptop.lan:8000") == 200
    assert (
        proxied.post("/api/studies/s/links").json()["link"].startswith("https://lab.example/tune/studies/s/#")
    )
    in_chunks = (b" " * 100_000 for _ in range(11))
    assert local.post("/api/studies/s/ask", content=in_chunks).status_code == 413


def test_a_redirect_keeps_a_proxys_prefix(client):
    http = client(served())
    for path, there in [("/studies/s?PID=a", "s/?PID=a"), ("/studies/s/dashboard/", "../dashboard")]:
        assert http.get(path, follow_redirects=False).headers["location"] == there


def test_a_flood_from_one_participant_stops_only_them(client):
    http = client(one := served())
    http.app.state.limiters["participant"] = Limiter(0.001, burst=3)
    statuses = [
        http.get("/api/studies/s/trials", headers=bearer(one.tokens.participant(person))).status_code
        for person in ["ann"] * 5 + ["bob"]
    ]
    assert statuses[:3] + statuses[4:] == [200, 200, 200, 429, 200]


def test_only_the_preview_and_its_assets_can_be_fetched(client, tmp_path):
    (assets := tmp_path / "assets").mkdir()
    for name in ("look.js", "s.toml", "assets/a.png", "assets/.env"):
        (tmp_path / name).write_text("text", encoding="utf-8")
    (assets / "link.txt").symlink_to(tmp_path / "s.toml")
    dialin.Study({"x": (0, 1)}, goal="minimize", storage=assets / "old.data")
    one = served(storage=tmp_path / "s.db", folder=tmp_path, preview="look.js")
    http, base = client(one), f"/previews/s/{one.preview_key}"
    for path in ("", "look.js", "assets/a.png"):
        assert http.get(f"{base}/{path}").headers["Content-Security-Policy"] == "sandbox allow-scripts"
    private = ["s.db", "s.toml", "assets/..%2Fs.db", "assets/link.txt", "assets/.env", "assets/old.data"]
    for path in [*private, "assets", "assets/%00", "assets/" + "a" * 5000, str(tmp_path / "s.db")]:
        assert http.get(f"{base}/{path}").status_code == 404, path
    for path in ("/s.db", "/studies/s/s.db", "/static/..%2Fapp.py", "/previews/s/guess/look.js"):
        assert http.get(path).status_code == 404, path


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ({"questoin": "?"}, "Did you mean 'question'"),
        ({"questions": 0}, "questions must be from 1"),
        ({"completion_code": "X"}, "set questions"),
        ({"controls": "yes"}, "true or false"),
        ({"ends": ["one"]}, "two labels"),
        ({"preview": "gone.js"}, "does not exist"),
        ({"preview": "notes.txt"}, ".js or .html"),
        ({"preview": "https://cdn.example/{y}.png"}, "unknown name, 'y'"),
        ({"preview": "javascript:{x}"}, "starts with"),
    ],
)
def test_a_bad_page_is_refused(page, words):
    with pytest.raises(dialin.Invalid, match=words):
        served(**page)
