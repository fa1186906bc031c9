"""A simulated participant does everything at random, on a bad network. WALKS=20 tries more seeds."""

import os
import random

import pytest

import dialin
from dialin.web.served import ServedStudy
from tests.web.pages import SPACE, expected

STATUSES = [200, 301, 400, 401, 403, 404, 408, 409, 413, 422, 429, 500, 502, 503, 504]
CHOICES = {"a": ("Choose A", 0), "b": ("Choose B", 1), "c": ("Choose C", 2), "=": ("About the same", "tie")}
# The clock that tells a double tap is the test's, and the pauses between retries are short.
CLOCK = """
    window.now = 1;
    performance.now = () => now;
    window.setTimeout = ((wait) => (then, ms) => wait(then, ms <= 4000 ? ms / 10 : ms))(setTimeout);
"""
WAITING = "main[aria-busy=false][data-trial]"


class Walk:
    """`given` is what the participant did, by trial. The first answer to a question counts."""

    def __init__(self, seed, serve, visit, storage):
        self.random, self.network = random.Random(seed), random.Random(-seed - 1)
        self.serve, self.storage, self.is_phone = serve, storage, seed % 2
        self.given, self.own, self.is_cut = {}, [], False
        self.start(0)
        page = visit("about:blank", "phone" if self.is_phone else "desktop")
        expected(page, "Failed to load")
        page.context.add_init_script(CLOCK)
        page.context.route("**/turn", self.proxy)
        self.tabs = [page, page.context.new_page()]
        for tab in self.tabs:
            tab.goto(self.server.links["Participants"])
            tab.wait_for_selector(WAITING)

    def start(self, port):
        self.study = dialin.Study(
            SPACE, feedback=dialin.BestOf(3), acquisition="random", storage=self.storage
        )
        self.server = self.serve(ServedStudy(self.study, {"show_best": False}), port=port)

    def proxy(self, route):
        """One call in three gets another's reply, before or after it has reached the server."""
        luck = self.network.random()
        if self.is_cut:
            return route.abort()
        if luck > 1 / 3:
            return route.continue_()
        if luck < 1 / 6:
            route.fetch()
        body = self.network.choice(["<h1>Oops</h1>", "{}", '{"error": "Not Found"}', ""])
        return route.fulfill(status=self.network.choice(STATUSES), body=body)

    def shown(self, tab):
        tab.wait_for_selector(WAITING)
        tab.evaluate("now += 1000")
        return int(tab.get_attribute("main", "data-trial"))

    def answer(self, tab, how):
        trial, key = self.shown(tab), self.random.choice(list(CHOICES))
        name, answer = CHOICES[key]
        target = tab.get_by_role("button", name=name)
        if how == "key":
            tab.keyboard.press(key)
        else:
            target.tap() if self.is_phone else target.click()
        if trial not in self.given:
            self.given[trial] = answer
            self.own.append(trial)
        if how == "twice":  # the second half comes once the next question is there
            tab.wait_for_selector(WAITING)
            target.tap() if self.is_phone else (tab.mouse.down(click_count=2), tab.mouse.up(click_count=2))

    def step(self):
        tab, other = self.random.sample(self.tabs, 2)
        match action := self.random.choice(
            ["key", "tap", "twice", "skip", "undo", "reload", "cut", "restart"]
        ):
            case "key" | "tap" | "twice":
                self.answer(tab, action)
            case "skip":
                self.given.setdefault(self.shown(tab), None)
                tab.keyboard.press("s")
            case "undo" if self.own:
                tab.reload()
                self.given[self.shown(tab)] = None
                tab.keyboard.press("u")
                del self.given[self.own.pop()]
            case "reload":
                self.answer(tab, "key")
                tab.reload()
            case "cut" | "restart":
                self.is_cut = True
                if action == "restart":
                    self.server.stop()
                self.answer(tab, "tap")
                self.answer(other, "key")
                self.start(self.server.port) if action == "restart" else tab.reload()
                self.is_cut = False
        for each in self.tabs:
            each.wait_for_selector(WAITING)
        return action


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 2))))
def test_the_study_ends_with_exactly_the_answers_given(serve, visit, tmp_path, seed):
    walk, actions = Walk(seed, serve, visit, tmp_path / "walk.db"), []
    for _ in range(16):
        actions.append(walk.step())
        stored = {trial.id: trial.answer for trial in walk.study.trials if trial.state != "pending"}
        assert stored == walk.given, actions
    walk.tabs[0].context.unroute_all(behavior="wait")
    assert len(walk.study.people) == 1 and walk.own
