"""What connects an A/B test to the owner's site: the origins that may call it, and the script to paste."""

import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from dialin.errors import label, table
from dialin.web.common.origins import origins_from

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
    return title, origins_from(origins)
