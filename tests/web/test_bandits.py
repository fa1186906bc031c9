"""An A/B test over HTTP, and in a browser."""

import asyncio
import csv
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from dialin import Bandit, Invalid, NotFound, StorageError
from dialin.web.bandit.group_commit import GroupCommit
from dialin.web.served import ServedBandit

API = "/api/bandits/ads"


def ads(page=None, arms=("A", "B"), **keywords):
    return ServedBandit(Bandit(arms, name="ads", seed=0, **keywords), page)


def test_every_call(client, storage):
    http = client(served := ads(storage=storage))
    arm = http.post(f"{API}/assign", json={"visitor": "=cmd()", "at": 100}).json()["arm"]
    assert arm == served.bandit.assign("=cmd()")
    told = [http.post(f"{API}/reward", json={"visitor": "=cmd()", "at": 130}).json() for _ in range(2)]
    assert told == [{"counted": True}, {"counted": False}]
    assert http.post(f"{API}/add-arm", json={"name": "C"}).json().keys() == {"A", "B", "C"}
    assert http.post(f"{API}/retire", json={"name": "A"}).json()["A"] == 0
    for name, successes in ("B", 10), ("C", 90):
        reply = http.post(f"{API}/add-counts", json={"arm": name, "successes": successes, "exposures": 500})
    assert reply.json() == http.get(f"{API}/summary").json()
    assert reply.json()["C"]["successes"] == 90
    assert http.get(f"{API}/best").json() == {"arm": "C", "settled": True}
    assert http.get(f"{API}/weights").json() == served.bandit.weights()
    assert http.get(f"{API}/traffic").json()[0]["exposures"][arm] == 1
    (row,) = csv.DictReader(http.get(f"{API}/export").text.splitlines())
    assert (row["visitor"], row["arm"], row["probability"], row["reward"]) == ("'=cmd()", arm, "0.5", "1.0")


def test_amounts(client):
    http = client(ads(kind="amount"))
    arm = http.post(f"{API}/assign", json={"visitor": 7}).json()["arm"]
    for event in 1, 2, 2:
        http.post(f"{API}/reward", json={"visitor": 7, "amount": 9.5, "event": event})
    for amounts in [], 4, [1, 2]:
        reply = http.post(f"{API}/add-counts", json={"arm": arm, "exposures": 10, "amounts": amounts})
    assert (reply.json()[arm]["exposures"], reply.json()[arm]["total"]) == (31, 26)
    assert http.post(f"{API}/reward", json={"visitor": 7, "amount": 1, "event": 1}).status_code == 409


def test_a_sites_token_assigns_and_rewards_and_no_more(client):
    http = client(served := ads(), other := ServedBandit(Bandit(["A", "B"], name="other")))
    http.headers["Authorization"] = f"Bearer {served.tokens.site}"
    paths = {
        p: m for p, m in http.get("/openapi.json").json()["paths"].items() if p.startswith("/api/bandits")
    }
    assert len(paths) > 10
    for path, (method,) in paths.items():
        url = path.format(name="ads", kind="traffic")
        allowed = path.endswith(("/assign", "/reward"))
        assert http.request(method, url, json={"visitor": "v"}).status_code == (200 if allowed else 403), path
        for wrong in "", f"Bearer {other.tokens.site}":
            assert http.request(method, url, json={}, headers={"Authorization": wrong}).status_code == 401
    assert http.post(f"{API}/assign", json={"visitor": "w", "at": 5}).status_code == 403


@pytest.mark.parametrize(
    ("call", "body", "status", "words"),
    [
        ("assign", {}, 422, "visitor is missing"),
        ("assign", ["v"], 422, "body"),
        ("assign", {"visitor": "v", "arm": "A"}, 422, "arm is not a field"),
        ("assign", {"visitor": {"id": 1}}, 422, "visitor must be"),
        ("assign", {"visitor": "v" * 201}, 422, "200 characters"),
        ("reward", {"visitor": "stranger"}, 404, "assign first"),
        ("add-counts", {"arm": "A", "exposures": 1, "successes": 2}, 422, "successes"),
        ("retire", {"name": "Z"}, 404, "no arm"),
    ],
)
def test_refusals(client, call, body, status, words):
    reply = client(served := ads()).post(f"{API}/{call}", json=body)
    assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert not any(arm.exposures for arm in served.bandit.summary().values())


def test_only_the_listed_origins_may_call(client):
    http = client(ads({"origins": ["HTTPS://Shop.example:443/"]}))
    for origin, status in ("https://shop.example", 200), ("https://shop.example.net", 403):
        reply = http.post(f"{API}/assign", json={"visitor": "v"}, headers={"Origin": origin})
        assert reply.status_code == status
        assert reply.headers.get("Access-Control-Allow-Origin") == (origin if status == 200 else None)
    for page in {"origins": ["shop.example"]}, {"origins": ["https://a.example/cart"]}, {"origin": "*"}:
        with pytest.raises(Invalid, match="origins"):
            ads(page)


def test_a_group_shares_a_commit_and_a_refusal_spoils_nothing(tmp_path):
    test, groups = Bandit(["A", "B"], storage=(path := tmp_path / "ads.db")), []
    batch, test.batch = test.batch, lambda visitors: groups.append(1) or batch(visitors)

    async def together(*calls):
        writer = GroupCommit(test)
        replies = (writer.submit(visitor, partial(call, visitor)) for call, visitor in calls)
        return await asyncio.gather(*replies, return_exceptions=True)

    calls = [
        (test.assign, "v"),
        (test.reward, "w"),
        (test.assign, "v"),
        (test.reward, "v"),
        (test.reward, "v"),
    ]

    def replies():
        with ThreadPoolExecutor() as thread:  # Playwright may have a loop running in this one
            return thread.submit(asyncio.run, together(*calls)).result()

    arm, refusal, *rest = replies()
    assert (type(refusal), rest, groups) == (NotFound, [arm, True, False], [1])
    assert [(row.arm, row.reward) for row in Bandit.open(path).assignments()] == [(arm, 1)]
    path.unlink()
    assert [type(reply) for reply in replies()] == [StorageError] * 5


@pytest.fixture
def shop(tmp_path):
    """Another site, which serves the files of tmp_path."""
    (tmp_path / "favicon.ico").touch()
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://127.0.0.1:{site.server_port}"
    site.shutdown()
    site.server_close()


def test_the_pasted_script_shows_an_arm_and_reports_its_click(serve, visit, shop, tmp_path):
    server = serve(served := ads({"origins": [shop]}))
    served.bandit.retire("A")
    (tmp_path / "index.html").write_text(
        '<p data-arm="A">Plain</p><p data-arm="B" hidden><a data-reward href="bought.html"><b>Buy</b></a></p>'
        + served.site(server.url)["snippet"],
        encoding="utf-8",
    )
    (tmp_path / "bought.html").write_text("Thanks", encoding="utf-8")
    page = visit(shop)
    expect(page.get_by_text("Plain")).to_be_hidden()
    page.reload()
    page.get_by_text("Buy").click()
    expect(page.get_by_text("Thanks")).to_be_visible()
    for _ in range(600):  # the report outlives the page that sent it
        if served.bandit.summary()["B"].successes:
            break
        page.wait_for_timeout(50)
    assert [(row.arm, row.reward) for row in served.bandit.assignments()] == [("B", 1)]


def test_the_dashboard(serve, visit, check_accessible):
    odd = r"<i>$\frac$</i>"
    server = serve(served := ads(arms=["A", odd]))
    page = visit(server.links["Dashboard"], size="phone", theme="dark")
    expect(page.get_by_role("heading", level=1)).to_have_text("No visitors yet")
    served.bandit.add_counts("A", 40, 1000)
    served.bandit.add_counts(odd, 100, 1000)
    expect(page.get_by_role("heading", level=1)).to_have_text(f'Choose "{odd}"')
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    page.get_by_text("Put it on your site").click()
    expect(page.locator("#snippet")).to_contain_text(served.tokens.site)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    check_accessible(page)
    page.get_by_label("A new arm's name").fill("C")
    page.get_by_role("button", name="Add arm").click()
    page.get_by_role("button", name="Retire A").click()
    expect(page.get_by_role("button", name="Bring back A")).to_be_visible()
    expect(page.get_by_role("rowheader", name="C", exact=True)).to_be_visible()
    assert served.bandit.arms == [odd, "C"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    assert download.value.path().read_text(encoding="utf-8").startswith("visitor,arm,probability")
