"""From a click to the next options drawn, in each demo: Chromium, a real server and a SQLite file.

    python -m benchmarks.speed.web_click [--clicks 30] [DEMO ...]

The page takes the time itself, from the click's time stamp to the first frame after every preview has drawn.
Animations are on. Needs the `dev` extra and Chromium.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

TARGET_MS = 100


@contextmanager
def serving(*arguments: str, token: str = "") -> Iterator[dict[str, str]]:
    """Runs a dialin command, and gives the links that it prints, by title."""
    command = [sys.executable, "-m", "dialin", *arguments, "--port", "0"]
    env = os.environ | {"DIALIN_TOKEN": token}  # without one, the links are printed whole
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            links = {}
            while server.stdout and (line := server.stdout.readline()) and "Ctrl-C" not in line:
                links |= dict(re.findall(r"(\w+) +(http\S+)", line))
            yield links
        finally:
            server.terminate()


@contextmanager
def serving_afresh(*arguments: str) -> Iterator[dict[str, str]]:
    """The same, on a new database."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(*arguments, "--storage", str(Path(folder, "study.db"))) as links,
    ):
        yield links


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def play(browser: Browser, demo: str, clicks: int) -> tuple[list[float], list[float]]:
    """Milliseconds for each click: in all, and waiting for the server."""
    rng = random.Random(0)
    with serving_afresh("demo", demo, "--no-browser") as links, browser.new_page() as page:
        page.goto(links["Open"])
        for _ in range(clicks):
            page.wait_for_selector("main[data-trial][aria-busy=false]")
            page.wait_for_timeout(200)  # a very quick look
            if demo == "photo":
                page.get_by_role("slider").fill(str(rng.randrange(101)))
                page.wait_for_timeout(100)
            rng.choice(page.locator(".widget button").all()).click()
        page.wait_for_selector("main[aria-busy=false]")
        entries = page.evaluate("performance.getEntries().map((entry) => [entry.name, entry.duration])")
    whole = [duration for name, duration in entries if name == "click to drawn"]
    return whole, [duration for name, duration in entries if name.endswith("/turn")][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demos", nargs="*", default=["smoke", "colour", "photo", "spring", "match"])
    parser.add_argument("--clicks", type=int, default=30)
    arguments = parser.parse_args()
    print(f"{'demo':8} {'median':>8} {'95th':>8} {'server, median':>16} {'95th / target':>15}")
    with chromium() as browser:
        for demo in arguments.demos:
            whole, server = play(browser, demo, arguments.clicks)
            median, high = np.percentile(whole, [50, 95])
            waited = np.median(server)
            print(f"{demo:8} {median:5.0f} ms {high:5.0f} ms {waited:13.0f} ms {high / TARGET_MS:15.2f}")


if __name__ == "__main__":
    main()
