"""Each feature's time through the command line, HTTP and the page, at a usual size and at ten times that.

    python -m benchmarks.speed.interfaces [WORD ...]    # with words, only the rows that have one

The studies have 4 parameters and 30 or 300 answers, in SQLite. With people, 5 or 50 give 6 each.
A command, from its process's start, and the dashboard are timed once. The others are the median of three,
each after a new answer, so that nothing comes from a cache. Needs the `dev` extra and Chromium.
"""

import csv
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
from playwright.sync_api import Browser

import dialin
from benchmarks.people import Person, Taste
from benchmarks.speed.web_click import chromium, serving
from dialin.display import aligned

SIZES, TOKEN = (30, 300), "a-token-for-the-benchmark"
TASTE = Taste.drawn("bowl", 4, seed=0)
# Each study's keys, and the keys to press on its page.
STUDIES = {
    "number": ('goal = "minimize"', "1 Enter"),
    "yes-no": ('feedback = "yes-no"', "y"),
    "rating": ('feedback = "rating"', "4"),
    "best-of": ('feedback = { kind = "best-of", k = 4 }', "a"),
    "ranking": ('feedback = { kind = "ranking", k = 3 }', "a b Enter"),
    "marks": ('feedback = { kind = "marks", k = 4 }', "a Enter"),
    "slider": ('feedback = "slider"', "Enter"),
    "outcomes": ('goal = { near = "minimize", far = "minimize" }', "1 Enter"),
    "people": ('feedback = { kind = "best-of", k = 4 }', "a"),
}


def answer(name: str, trial: dialin.Trial) -> Any:
    if name == "outcomes":
        return {"near": TASTE.regret(trial.params), "far": TASTE.opposite().regret(trial.params)}
    return Person(TASTE, trial.id).answer(trial)


def fill(file: Path, size: int) -> None:
    space = "".join(f"{name} = {{ low = 0, high = 1 }}\n" for name in TASTE.space)
    file.write_text(f"seed = 0\n{STUDIES[file.stem][0]}\n[space]\n{space}", encoding="utf-8")
    grow(
        dialin.Study.open(file), [f"p{i % (size // 6) if file.stem == 'people' else 0}" for i in range(size)]
    )


def grow(study: dialin.Study, people: list[str]) -> None:
    """Add a random question for each of these people, and answer all that are pending."""
    rng, shape = np.random.default_rng(study.version), (study.spec.feedback.size, len(TASTE.space))
    study.add_many(
        {"params": [dict(zip(TASTE.space, x)) for x in rng.random(shape)], "person": each, "state": "pending"}
        for each in people
    )
    pending = [trial for trial in study.trials if trial.state == "pending"]
    study.add_many({"trial": trial.id, "answer": answer(study.name, trial)} for trial in pending)


def write_table(study: dialin.Study, folder: Path) -> str:
    """The results as a new table, beside an empty study to import them into."""
    shutil.copy(folder / "number.toml", folder / "empty.toml")
    answered = [each for each in study.trials if each.state == "answered"]
    with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*TASTE.space, "y"], *([*t.params.values(), t.answer] for t in answered)])
    return "table.csv"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Bench:
    def __init__(self, folder: Path, url: str, browser: Browser) -> None:
        self.folder, self.url, self.browser = folder, url, browser
        self.studies = {name: dialin.Study.open(folder / f"{name}.toml") for name in STUDIES}
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.client = httpx.Client(base_url=f"{url}/api/studies/", headers=headers, timeout=300)

    def command(self, line: str) -> float:
        words = [sys.executable, "-m", "dialin", *line.split()]
        return timed(partial(subprocess.run, words, cwd=self.folder, check=True, stdout=subprocess.DEVNULL))

    def request(self, path: str, body: object) -> float:
        method = "GET" if body is None else "POST"
        return timed(lambda: self.client.request(method, path, json=body).raise_for_status())

    def http(self, path: str, body: object) -> float:
        def once() -> float:
            grow(self.studies[path.partition("/")[0]], ["p0"])
            return self.request(path, body)

        return median(once() for _ in range(3))

    def click(self, name: str) -> float:
        with self.browser.new_page() as page:
            page.goto(f"{self.url}/studies/{name}/?person=p0#token={TOKEN}")
            for _ in range(3):
                page.wait_for_selector("main[data-trial][aria-busy=false]")
                page.wait_for_timeout(150)
                for field in page.get_by_role("textbox").all():
                    field.fill("0.")
                for key in STUDIES[name][1].split():
                    page.keyboard.press(key)
            page.wait_for_function("() => performance.getEntriesByType('measure').length === 3")
            entries = page.evaluate("performance.getEntriesByType('measure').map((each) => each.duration)")
        return float(median(entries)) / 1000

    def dashboard(self, name: str) -> float:
        """To the last of the figures and tables, in a window that shows them all."""
        grow(self.studies[name], ["p0"])
        with self.browser.new_page(viewport={"width": 1280, "height": 4000}) as page:
            link = f"{self.url}/studies/{name}/dashboard#token={TOKEN}"
            return timed(lambda: (page.goto(link), page.wait_for_selector("#trials table", timeout=0)))

    def tell_by_command(self) -> float:
        return self.command(f"tell number.toml {self.studies['number'].ask().id} 0.5")

    def tell_by_http(self) -> float:
        paths = [f"number/trials/{trial.id}/answer" for trial in self.studies["number"].ask_many(3)]
        return median(self.request(path, {"answer": 0.5}) for path in paths)

    def rows(self) -> dict[str, list[Callable[[], float] | None]]:
        def row(line: str = "", path: str = "", body: object = None, page: Any = None) -> list[Any]:
            return [line and partial(self.command, line), path and partial(self.http, path, body), page]

        me = {"person": "p0"}
        kinds = ["progress", "model", "slices", "importance"]
        return {
            **{
                f"ask, {name}": row(
                    f"ask {name}.toml --person p0", f"{name}/ask", me, partial(self.click, name)
                )
                for name in STUDIES
            },
            "tell": [self.tell_by_command, self.tell_by_http, None],
            "ask, a batch of 8": row("ask number.toml -n 8", "number/ask-many", {"n": 8}),
            **{f"best, {name}": row(f"best {name}.toml", f"{name}/best") for name in ("number", "people")},
            **{f"plot, {kind}": row(path=f"number/plot?kind={kind}") for kind in kinds},
            "plot, pareto": row(path="outcomes/plot?kind=pareto"),
            "report": row("report people.toml out.html", "people/report"),
            "import": row(f"import empty.toml {write_table(self.studies['number'], self.folder)}"),
            "suggest": row("suggest table.csv --minimize y"),
            "export": row("export people.toml out.xlsx", "people/export"),
            "dashboard": row(page=partial(self.dashboard, "people")),
        }


def main(words: list[str]) -> None:
    table: dict[str, list[str]] = {}
    with chromium() as browser:
        for size in SIZES:
            with tempfile.TemporaryDirectory() as name:
                files = [Path(name, f"{study}.toml") for study in STUDIES]
                for file in files:
                    fill(file, size)
                with serving("serve", *map(str, files), token=TOKEN) as links:
                    bench = Bench(Path(name), links["Answer"].partition("/studies/")[0], browser)
                    for title, ways in bench.rows().items():
                        if not words or any(word in title for word in words):
                            cells = [f"{1000 * way():.0f}" if way else "" for way in ways]
                            table.setdefault(title, []).extend(cells)
    header = ["ms", *(f"{way}, {size}" for size in SIZES for way in ("command", "HTTP", "page"))]
    print(aligned([header, *([title, *cells] for title, cells in table.items())], indent=""))


if __name__ == "__main__":
    main(sys.argv[1:])
