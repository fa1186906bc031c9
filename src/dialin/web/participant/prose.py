"""The study's own texts, from Markdown to HTML. Markup in them stays text."""

from typing import Any

from markdown_it import MarkdownIt

# An indented paragraph in a TOML string is no block of code.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("code")


def formatted(text: str | None, assets: str) -> str | None:
    """`assets` is the address of the folder that holds `assets/`."""
    if text is None:
        return None
    blocks = _MARKDOWN.parse(text)
    for token in (token for block in blocks for token in block.children or ()):
        attributes: dict[str, Any] = token.attrs
        for name in attributes.keys() & {"src", "href"}:
            if (path := attributes[name].removeprefix("./")).startswith("assets/"):
                attributes[name] = assets + path
        if token.type == "link_open":
            attributes |= {"target": "_blank", "rel": "noopener"}
    return str(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))
