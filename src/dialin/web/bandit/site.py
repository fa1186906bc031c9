"""What connects an A/B test to the owner's site: the origins that may call it, and the script to paste."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from dialin.errors import Invalid, label, listed, shown, table

if TYPE_CHECKING:
    from dialin.bandit import Bandit


def script(root: str, test: "Bandit", token: str) -> str:
    """Whole in itself, so that it works while the server is out of reach."""
    api, arms = f"{root}/api/bandits/{quote(test.name)}/", list(test.summary())
    settings = {"name": test.name, "arms": arms, "clicks": test.kind == "click", "api": api, "token": token}
    source = Path(__file__).with_name("site.js").read_text(encoding="utf-8")
    return "\n" + source.replace("SETTINGS", json.dumps(settings).replace("<", "\\u003c"))


def security_policy(root: str, inline_script: str) -> str:
    """What a site's Content-Security-Policy must allow."""
    digest, server = b64encode(sha256(inline_script.encode()).digest()).decode(), urlsplit(root)
    return f"script-src 'sha256-{digest}'; connect-src {server.scheme}://{server.netloc}"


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
