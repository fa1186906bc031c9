"""What connects an A/B test to the owner's site: the origins that may call it, and the script to paste."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from dialin.errors import Invalid, label, listed, shown, table

_SNIPPET = """\
<script type="module">
  const visitor = localStorage.dialinVisitor ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const send = (call) => fetch(%(api)s + call, {
    method: "POST", keepalive: true, body: JSON.stringify({ visitor }),
    headers: { Authorization: %(token)s },
  });
  const { arm } = await (await send("assign")).json();
  const parts = [...document.querySelectorAll("[data-arm]")];
  if (parts.some((part) => part.dataset.arm === arm)) {
    for (const part of parts) part.hidden = part.dataset.arm !== arm;%(reward)s
  }
</script>"""
_REWARD = """
    addEventListener("click", (event) => event.target.closest("[data-reward]") && send("reward"), true);"""


def snippet(root: str, name: str, token: str, kind: str) -> str:
    """Shows the elements whose `data-arm` is the visitor's arm. On any failure the page stays as it is."""
    values = {"api": f"{root}/api/bandits/{quote(name)}/", "token": f"Bearer {token}"}
    literals = {key: json.dumps(value).replace("<", "\\u003c") for key, value in values.items()}
    return _SNIPPET % (literals | {"reward": _REWARD if kind == "click" else ""})


def checked_page(page: Mapping[str, Any] | None) -> tuple[str | None, frozenset[str]]:
    """The title and the origins of an A/B test's `[page]` table."""
    keys = table("[page]", page or {}, ["title", "origins"])
    origins = keys.get("origins", [])
    title = label("title", keys["title"]) if "title" in keys else None
    return title, frozenset(
        map(_origin, [origins] if isinstance(origins, str) else listed("origins", origins))
    )


def _origin(written: object) -> str:
    """As a browser sends it: in lower case, with no path and no default port."""
    origin = written.strip().lower().removesuffix("/") if isinstance(written, str) else ""
    if not re.fullmatch(r"\*|https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?", origin):
        raise Invalid(
            f'Each of origins must be a site with no path, like "https://shop.example", or "*" for any; '
            f"got {shown(written)}."
        )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")
