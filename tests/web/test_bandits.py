"""An A/B test over HTTP, and in a browser."""

import asyncio
import csv
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from playwright.sync_api import expect

from dialin import Bandit, Invalid, NotFound, StorageError
from dialin.web.bandit.group_commit import GroupCommit
from dialin.web.served import ServedBandit, from_file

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
        allowed = path.endswith(("/assign", "/reward", "/offer"))
        status = 200 if allowed else 422 if path.endswith("/seen") else 403
        assert http.request(method, url, json={"visitor": "v"}).status_code == status, path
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


def test_a_page_cannot_choose_its_arm_or_report_an_amount(client):
    http = client(served := ads(kind="amount"))
    snippet = served.site("http://localhost")["snippet"]
    assert served.tokens.site not in snippet
    http.headers["Authorization"] = "Bearer " + re.search(r'"token": "(.*?)"', snippet)[1]
    offer = http.post(f"{API}/offer", json={"visitor": "v"}).json()["offer"]
    other = {"A": "B", "B": "A"}[offer["arm"]]
    for changed in (
        {"offer": offer | {"arm": other}},
        {"offer": offer | {"probability": 1e-9}},
        {"visitor": "w"},
        {"clicked": True},
        {"after": -1},
    ):
        assert http.post(f"{API}/seen", json={"visitor": "v", "offer": offer} | changed).status_code == 422
    assert list(served.bandit.assignments()) == []
    assert http.post(f"{API}/seen", json={"visitor": "v", "offer": offer}).json() == {"arm": offer["arm"]}
    assert http.post(f"{API}/reward", json={"visitor": "v", "amount": 1e9}).status_code == 403


def test_min_share_from_a_file(client, tmp_path):
    (file := tmp_path / "ads.toml").write_text('arms = ["A", "B"]\nmin_share = 0.4', encoding="utf-8")
    http = client(from_file(file))
    for arm, successes in ("A", 10), ("B", 200):
        http.post(f"{API}/add-counts", json={"arm": arm, "successes": successes, "exposures": 1000})
    assert http.get(f"{API}/weights").json() == pytest.approx({"A": 0.4, "B": 0.6})
    assert (
        "min_share can be at most 0.333" in http.post(f"{API}/add-arm", json={"name": "C"}).json()["detail"]
    )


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


@pytest.mark.parametrize(("size", "theme"), [("phone", "dark"), ("desktop", "light")])
def test_the_dashboard(serve, visit, check_accessible, size, theme):
    odd = r"<i>$\frac$</i>"
    server = serve(served := ads(arms=["A", odd]))
    page = visit(server.links["Dashboard"], size=size, theme=theme)
    expect(page.get_by_role("heading", level=1)).to_have_text("No visitors yet")
    served.bandit.add_counts("A", 1, 2)
    expect(page.get_by_role("columnheader").nth(3)).to_have_text("Estimated rate")
    expect(page.locator("#arms td").first).to_have_text("2")
    expect(page.locator("#arms td").nth(2)).to_have_text("too early")
    served.bandit.add_counts("A", 40, 1000)
    served.bandit.add_counts(odd, 100, 1000)
    expect(page.get_by_role("heading", level=1)).to_have_text(f'Choose "{odd}"')
    expect(page.locator("#advice")).to_contain_text("19 times in 20")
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
