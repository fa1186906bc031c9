"""What the tests of the participant's page share."""

import os
from pathlib import Path

import pytest

import dialin

BOTH_SIZES = pytest.mark.parametrize("size", ["desktop", "phone"])
SPACE = {"size": dialin.Integer(10, 90, unit="px"), "shade": ["teal", "plum"]}
FILES = {
    "look.js": "export default (params, element) => { element.textContent = `size ${params.size}`; }",
    "look.html": "<!doctype html><p style='width: var(--size); background: var(--shade)'>&nbsp;</p>",
    "look.py": "def draw(size, shade):\n    return f'<p>size {size}</p>'",
    **{
        f"assets/{size}.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="9"/>'
        for size in range(10, 91)
    },
}


def settled(page, trial):
    page.wait_for_selector(f"main[data-trial='{trial}'][aria-busy=false]")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def keep_picture(page, name):
    """DIALIN_PICTURES=folder keeps a screenshot of each page, to look at."""
    if folder := os.environ.get("DIALIN_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def press(page, name):
    """A tap on a phone, and a click elsewhere."""
    if page.viewport_size["width"] > 500:
        return button(page, name).click()
    button(page, name).tap()
    return page.wait_for_timeout(420)  # or the next tap could be half of a double tap


def expected(page, *words):
    """Errors in the console with any of these words do not fail the test."""
    page.expected += words
