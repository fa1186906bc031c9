"""A preview that a study may be made from, and the parameters that it offers."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from dialin.errors import Invalid, table
from dialin.workbench import sources, style_sheets
from dialin.workbench.guessing import Tunable

MAX_PREVIEW_BYTES, MAX_FOUND = 2_000_000, 200
# More than this take a person long to tune, so the rest begin switched off.
MOST_CHOSEN = 10

_FINDERS: dict[str, Callable[[str], list[Tunable]]] = {
    ".css": style_sheets.custom_properties,
    ".html": style_sheets.page_properties,
    ".htm": style_sheets.page_properties,
    ".js": sources.exported_parameters,
    ".mjs": sources.exported_parameters,
    ".frag": sources.uniforms,
    ".glsl": sources.uniforms,
}
PREVIEW_SUFFIXES = tuple(_FINDERS)
_NOTHING_FOUND = {
    style_sheets.custom_properties: "custom property that is a number or a colour, such as --radius: 8px",
    style_sheets.page_properties: "number or colour in a property of :root, such as --radius: 8px",
    sources.exported_parameters: "line like: export const parameters = { size: { low: 1, high: 9 } }",
    sources.uniforms: "uniform to tune, such as: uniform float speed; // 0 to 2",
}


class Draft:
    """A preview's text, which is read and never run."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self._kind = name, PurePath(name).suffix.lower()
        if self._kind not in _FINDERS:
            raise Invalid(f"A preview's name ends in one of {', '.join(PREVIEW_SUFFIXES)}; got {name}.")
        if len(content) > MAX_PREVIEW_BYTES:
            raise Invalid(f"{name} is too large: a preview takes at most {MAX_PREVIEW_BYTES:,} bytes.")
        try:
            self._text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
        except UnicodeError:
            raise Invalid(f"{name} is not UTF-8 text. Save it with the encoding UTF-8.") from None
        found = _FINDERS[self._kind](self._text)[:MAX_FOUND]
        if not found:
            raise Invalid(f"{name} has no {_NOTHING_FOUND[_FINDERS[self._kind]]}")
        self._content = content
        self.is_css = self._kind in (".css", ".html", ".htm")
        self.suffix = ".html" if self._kind == ".css" else self._kind
        # What a style sheet is shown on.
        self.markup = style_sheets.specimen(self._text) if self._kind == ".css" else None
        first = sorted(found, key=lambda each: each.group is not None)[:MOST_CHOSEN]
        chosen = {each.group or each.name for each in first}
        self.tunables: list[Tunable] = [replace(t, chosen=(t.group or t.name) in chosen) for t in found]

    def content(self) -> bytes:
        """The file that a study shows."""
        return self._content if self.markup is None else style_sheets.page(self._text, self.markup).encode()

    def space(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Those parameters, and the others held where the preview needs a value for them."""
        table("The parameters", chosen, [each.name for each in self.tunables])
        if not chosen:
            raise Invalid("Switch on at least one parameter.")
        groups = {each.group for each in self.tunables if each.name in chosen} - {None}
        return {
            each.name: chosen.get(each.name, each.held)
            for each in self.tunables
            if each.name in chosen or each.group in groups or not self.is_css
        }
