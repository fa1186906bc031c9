"""The other sites whose pages may call a study or an A/B test."""

import re

from dialin.errors import Invalid, listed, shown


def origins_from(written: object) -> frozenset[str]:
    return frozenset(map(_origin, [written] if isinstance(written, str) else listed("origins", written)))


def _origin(written: object) -> str:
    """As a browser sends it: in lower case, with no path and no default port."""
    origin = written.strip().lower().removesuffix("/") if isinstance(written, str) else ""
    if not re.fullmatch(r"\*|https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?", origin):
        raise Invalid(
            f'Each of origins must be a site with no path, like "https://shop.example", or "*" for any; '
            f"got {shown(written)}."
        )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")
