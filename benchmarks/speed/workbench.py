"""The workbench's two waits: from dropping a sheet to its batch, and from moving a slider to the prediction.

    python -m benchmarks.speed.workbench [--rows 1000] [--runs 5]

Each run is Chromium on a freshly started `dialin app`, with a simulated baker's workbook. The first wait
includes both screens, with the button pressed at once. The page times the second itself. Needs the `dev`
extra and Chromium.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.speed.web_click import serving
from tests.samples import messy_workbook

BATCH_SECONDS, WHAT_IF_MS = 2, 50
MOVE = """async (share) => {
  const slider = document.querySelector(".knob input"), start = performance.now();
  await new Promise((resolve) => {
    new MutationObserver(resolve).observe(document.querySelector(".gauges"), { childList: true });
    slider.value = share * slider.max;
    slider.dispatchEvent(new Event("input"));
  });
  return performance.now() - start;
}"""


def run(browser: Browser, rows: int) -> tuple[float, list[float]]:
    with tempfile.TemporaryDirectory() as folder, serving("app", folder, "--no-browser") as links:
        sheet, page = messy_workbook(Path(folder, "bakes.xlsx"), rows), browser.new_page()
        page.goto(links["Open"])
        page.get_by_text("Your studies").wait_for()
        start = time.perf_counter()
        page.get_by_label("Choose a table").set_input_files(sheet)
        page.get_by_role("button", name="Get the next batch").click()
        page.wait_for_function("() => document.querySelector('#batch .expectation')")
        seconds = time.perf_counter() - start
        page.locator("#pareto img").wait_for()
        moves = [page.evaluate(MOVE, share) for share in np.linspace(0.1, 0.9, 30).tolist()]
        page.close()
        return seconds, moves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        seconds, moves = zip(*(run(browser, arguments.rows) for _ in range(arguments.runs)))
    print(f"batch: median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} (target {BATCH_SECONDS})")
    print(
        f"what if: median {np.median(moves):.0f} ms, 95% {np.quantile(moves, 0.95):.0f} (target {WHAT_IF_MS})"
    )


if __name__ == "__main__":
    main()
