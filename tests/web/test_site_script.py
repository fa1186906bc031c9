"""The script that an owner pastes into their site: in real browsers, on HTTPS, behind a proxy's prefix."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from dialin import Bandit
from dialin.web.bandit.served import ServedBandit

BANNER = """
<a class="btn" data-arm="A" data-reward href="sale.html">Free shipping</a>
<a class="btn" data-arm="B" data-reward href="sale.html" hidden><b>20% off</b></a>
"""
WORDS = {"A": "Free shipping", "B": "20% off"}


class Shop:
    """A site whose pages share a layout with the scripts of its tests."""

    def __init__(self, proxy, serve, folder):
        self.proxy, self.serve, self.folder = proxy, serve, folder
        (proxy.files / "site.css").write_text("body a.btn { display: inline-block !important }", "utf-8")

    def start(self, **arms):
        self.arms = arms or getattr(self, "arms", {"ads": "AB"})
        self.tests = {
            name: Bandit(list(each), name=name, storage=self.folder / "site.db")
            for name, each in self.arms.items()
        }
        served = [ServedBandit(test, {"origins": [self.proxy.site]}) for test in self.tests.values()]
        self.server = self.serve(*served, port=self.proxy.backend, url=self.proxy.url)
        self.sites = [each.site(self.server.url) for each in served]
        self.scripts = "".join(site["snippet"] for site in self.sites)
        self.page("sale", "<h1>Sale</h1>")
        return next(iter(self.tests.values()))

    def page(self, name, body):
        head = '<meta name="viewport" content="width=device-width"><link rel="stylesheet" href="site.css">'
        text = f"<!doctype html><head>{head}{self.scripts}</head><body>{body}</body>"
        (self.proxy.files / f"{name}.html").write_text(text, "utf-8")
        return f"{self.proxy.site}/{name}.html"


@pytest.fixture
def shop(proxy, serve, tmp_path):
    return Shop(proxy, serve, tmp_path)


@pytest.fixture(params=["desktop", "phone"])
def come(request, visit):
    return lambda link: visit(link, size=request.param)


def rows(test):
    return [(row.arm, row.reward) for row in test.assignments()]


def until(page, test, wanted):
    """`wanted` is the rows, or how many there are."""
    for _ in range(1200):
        if wanted in (found := rows(test), len(found)):
            return found
        page.wait_for_timeout(50)
    raise AssertionError(f"{found} never became {wanted}")


def shows(page, *words):
    expect(page.locator("[data-arm]:visible")).to_have_text(list(words))


def quiet(page):
    page.wait_for_load_state("networkidle")


def test_one_version_shows_whatever_the_css_and_the_site_can_dismiss_it(shop, come):
    (test := shop.start()).retire("A")
    page = come(shop.page("index", BANNER))
    until(page, test, [("B", 0)])
    shows(page, "20% off")
    page.evaluate("document.querySelector('[data-arm=B]').hidden = true")
    shows(page)
    page.reload()
    page.get_by_text("20% off").click()
    until(page, test, [("B", 1)])


@pytest.mark.parametrize("named", [False, True])
def test_two_tests_on_a_page_stay_apart(shop, come, named):
    first, second = arms = "AB" if named else "CD"
    shop.start(ads="AB", footer=arms)
    ads, footer = shop.tests.values()
    ads.retire("B"), footer.retire(first)
    other = (
        f'<p data-arm="{first}">Call</p><p data-arm="{second}" hidden><button data-reward>Write</button></p>'
    )
    if named:
        page = come(shop.page("unclear", BANNER + other))
        quiet(page)
        assert (rows(ads), rows(footer)) == ([], []) and "data-dialin" in page.errors.pop()
    body = f'<div data-dialin="ads">{BANNER}</div><div data-dialin="footer">{other}</div>'
    page = come(shop.page("index", body if named else BANNER + other))
    shows(page, "Free shipping", "Write")
    page.get_by_text("Write").click()
    until(page, footer, [(second, 1)])
    quiet(page)
    until(page, ads, [("A", 0)])


def test_a_visitor_counts_when_shown_and_is_rewarded_from_any_page(shop, come):
    test = shop.start(ads="ABC")
    test.add_counts("C", 900, 1000), test.add_counts("A", 9, 1000), test.add_counts("B", 9, 1000)
    cart = shop.page("cart", "<button data-reward>Pay</button>")
    page = come(cart)
    page.get_by_text("Pay").click()
    page.goto(shop.page("one", '<p data-arm="C" hidden>Only C is here</p>'))
    quiet(page)
    page.goto(shop.page("index", "<dialog></dialog>"))
    page.evaluate("(html) => document.querySelector('dialog').innerHTML = html", BANNER)
    page.wait_for_timeout(500)
    assert rows(test) == []
    page.evaluate("document.querySelector('dialog').show()")
    ((arm, _),) = until(page, test, 1)
    shows(page, WORDS[arm])  # never C, which has nearly all the weight, and which this page lacks
    assert rows(test) == [(arm, 0)]
    page.goto(cart)
    page.get_by_text("Pay").press("Enter")
    until(page, test, [(arm, 1)])


def test_a_middle_click_and_a_page_that_is_its_own_reward(shop, come):
    (test := shop.start()).retire("A")
    page = come(index := shop.page("index", BANNER))
    page.get_by_text("20% off").click(button="middle")
    until(page, test, [("B", 1)])
    page = come(index)
    until(page, test, 2)
    page.goto(shop.page("thanks", '<h1 data-reward="view">Thanks</h1>'))
    until(page, test, [("B", 1)] * 2)


def test_a_slow_server_flips_no_version_and_credits_no_unseen_arm(shop, come):
    (test := shop.start()).retire("A")
    index = shop.page("index", BANNER.replace("sale.html", "#"))
    returning, new, held = come(index), come(f"{shop.proxy.site}/sale.html"), []
    until(returning, test, [("B", 0)])
    for page in returning, new:
        page.route("**/api/**", lambda route: held.append(route))
        page.goto(index)
    shows(returning, "20% off")
    returning.get_by_text("20% off").click()
    new.get_by_text("Free shipping").click()
    for route in held:
        route.continue_()
    for page in returning, new:
        page.unroute("**/api/**")
        page.reload()
        quiet(page)
    shows(new, "Free shipping")
    until(returning, test, [("B", 1)])


def test_a_browser_that_stores_nothing_sees_one_version_and_is_not_counted(shop, visit):
    test = shop.start()
    page = visit(f"{shop.proxy.site}/sale.html")
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw Error('denied') } })")
    page.goto(shop.page("index", BANNER))
    shows(page, "Free shipping")
    page.get_by_text("Free shipping").click()
    quiet(page)
    assert rows(test) == []


def test_the_script_of_the_first_release_still_works_and_its_visitors_keep_their_arms(shop, visit):
    (test := shop.start()).retire("A")
    current, body = shop.scripts, BANNER.replace('class="btn"', "")
    released = (Path(__file__).parents[1] / "fixtures" / "snippet-0.1.0.html").read_text("utf-8")
    shop.scripts = released.replace("ROOT", shop.server.url).replace("TOKEN", shop.sites[0]["token"])
    clicker, reader = (visit(shop.page("index", body)) for _ in range(2))
    clicker.get_by_text("20% off").click()
    shows(reader, "20% off")
    test.add_arm("A"), test.retire("B")
    shop.scripts = current
    reader.goto(shop.page("index", body))
    reader.get_by_text("20% off").click()
    until(reader, test, [("B", 1)] * 2)


def strict(shop):
    (test := shop.start()).retire("A")
    policy = f"default-src 'none'; style-src 'self'; img-src 'self'; {shop.sites[0]['policy']}"
    shop.proxy.start({"Content-Security-Policy": policy})
    return test, shop.page("index", BANNER + "<script>document.title = 'no policy'</script>")


def test_a_site_with_a_security_policy_loses_nothing_to_a_restart(shop, come):
    test, index = strict(shop)
    page = come(index)
    until(page, test, [("B", 0)])
    assert page.title() == ""
    shop.server.stop()
    page.reload()
    shows(page, "20% off")
    page.get_by_text("20% off").click()
    expect(page.get_by_role("heading")).to_have_text("Sale")
    stranger = come(index)
    shows(stranger, "Free shipping")
    assert rows(test) == [("B", 0)]
    until(page, test := shop.start(), [("B", 1)])
    page.errors.clear(), stranger.errors.clear()
    dashboard = come(shop.server.links["Dashboard"])
    expect(dashboard.get_by_role("row").nth(2)).to_contain_text("B11")
    expect(dashboard.locator("#snippet")).to_contain_text(f"{shop.proxy.url}/api/bandits/ads/")


def test_the_main_journey_in_firefox(shop, firefox):
    test, index = strict(shop)
    firefox.goto(index)
    firefox.until(lambda: rows(test) == [("B", 0)])
    shop.server.stop()
    firefox.reload()
    assert (firefox.text().strip(), firefox.evaluate("document.title")) == ("20% off", "")
    firefox.click("a", "20% off")
    firefox.sees("Sale")
    test = shop.start()
    firefox.until(lambda: rows(test) == [("B", 1)])
    firefox.goto(shop.server.links["Dashboard"])
    firefox.sees('Only "B" is running')
    firefox.click("button", "Bring back")
    firefox.sees("Too early to say")
