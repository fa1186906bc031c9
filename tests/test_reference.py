"""Every public name has a docstring, docs/reference.md repeats them, and every link leads somewhere."""

import inspect
import re
from pathlib import Path

import pytest

import dialin
from docs import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


PUBLIC = {name: getattr(dialin, name) for name in dialin.__all__}
PUBLIC |= {
    f"{name}.{member}": each
    for name, kind in PUBLIC.items()
    if inspect.isclass(kind)
    for member, each in reference.members(kind).items()
}


def test_the_page_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: python docs/reference.py"


@pytest.mark.parametrize("name", PUBLIC)
def test_help_is_enough(name):
    docstring = inspect.getdoc(PUBLIC[name])
    assert docstring and ("." in name or "Example:" in docstring or issubclass(PUBLIC[name], Exception))


def test_every_option_and_field_is_described():
    for kind in (dialin.Study, dialin.Trial, dialin.Estimate, dialin.Prediction):
        described = re.findall(
            r"\w+", " ".join(re.findall(r"^    ([a-z][\w, ]*):", inspect.getdoc(kind), re.M))
        )
        assert sorted(described) == sorted(inspect.signature(kind).parameters)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
