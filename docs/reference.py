"""Writes docs/reference.md from the docstrings: python docs/reference.py"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dialin

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# Python reference

Every name here is in `dialin`, and `help()` gives the same text: `python docs/reference.py` writes this page
from the docstrings. [Limits](limits.md) lists the largest input that each takes. The modules
[`gp` and `acquisition`](gp.md), [`gpyopt`](gpyopt.md) and [`optuna`](optuna.md) have pages of their own."""
FIRST = ["Study", "Trial", "Estimate", "Prediction"]


def markdown(docstring: str) -> Iterator[str]:
    prose, *sections = re.split(r"^(Args|Attributes|Returns|Raises|Example):\n", docstring, flags=re.M)
    yield prose.strip()
    for title, section in zip(sections[::2], sections[1::2]):
        body, *after = re.split(r"\n\n(?=\S)", section, maxsplit=1)
        body = textwrap.dedent(body).strip()
        entries = [" ".join(each.split()).replace("|", r"\|") for each in re.split(r"\n(?=\S)", body)]
        if title == "Example":
            yield f"```pycon\n{body}\n```"
        elif title in ("Args", "Attributes"):
            rows = ["| `{}` | {} |".format(*each.partition(": ")[::2]) for each in entries]
            yield "\n".join(["| name | meaning |", "|---|---|", *rows])
        else:
            yield f"**{title}** {' '.join(entries)}"
        yield from map(str.strip, after)


def entry(name: str, thing: Any, level: str) -> Iterator[str]:
    yield f"{level} {name}"
    docstring = inspect.getdoc(thing) or ""
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    if callable(thing) and not is_error and ("Args:" in docstring or "Attributes:" not in docstring):
        parameters = inspect.signature(thing).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        yield f"`{name}{inspect.Signature(bare)}`"
    yield from markdown(docstring)


def members(kind: type) -> dict[str, Any]:
    """Those of a class with behaviour of its own. A parameter's or a feedback's are for dialin's use."""
    if kind.__module__.startswith(("dialin.space", "dialin.feedback", "dialin.errors")):
        return {}
    names = [name for each in kind.__mro__[:-1] for name in vars(each) if not name.startswith("_")]
    found = {name: getattr(kind, name) for name in names if name not in ("to_json", "engine")}
    return {n: each for n, each in found.items() if inspect.isroutine(each) or inspect.isdatadescriptor(each)}


def page() -> str:
    parts = [OPENING]
    for name in dict.fromkeys([*FIRST, *sorted(dialin.__all__, key=str.lower)]):
        parts += entry(name, thing := getattr(dialin, name), "##")
        for member, each in members(thing).items() if inspect.isclass(thing) else ():
            parts += entry(f"{name}.{member}", each, "###")
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
