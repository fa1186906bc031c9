"""What every served study and A/B test has: a name, tokens and links."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING
from urllib.parse import quote

from dialin.errors import Invalid, shown
from dialin.storage import Storage
from dialin.web.common.keyring import Keyring
from dialin.web.common.tokens import Tokens

if TYPE_CHECKING:
    pass


class Served:
    section: str
    # Other sites whose pages may call this one's API, like "https://shop.example". "*" is any.
    origins: frozenset[str] = frozenset()
    # Whether those pages may use the owner's token too.
    is_owned_across_sites = True

    def __init__(self, name: str, storage: Storage | None, token: str | None) -> None:
        if "/" in name or name in (".", ".."):
            raise Invalid(f"The name {shown(name)} cannot be part of a web address. Use one without a slash.")
        self.name = name
        self.keyring = Keyring(storage, name)
        self.tokens = Tokens(self.keyring, token)

    def in_background(self) -> AbstractContextManager[object]:
        """What runs for as long as it is served."""
        return nullcontext()

    def link(self, root: str, token: str, page: str = "") -> str:
        """The token goes in the fragment, which browsers send to no server and no log."""
        return f"{root}/{self.section}/{quote(self.name)}/{page}#token={quote(token, safe='')}"

    def links(self, root: str, owner: str) -> dict[str, str]:
        """What the owner is shown when the server starts."""
        return {"Dashboard": self.link(root, owner, "dashboard")}


Registry = dict[tuple[str, str], Served]


def registry_of(served: Iterable[Served]) -> Registry:
    registry: Registry = {}
    for each in served:
        if registry.setdefault((each.section, each.name), each) is not each:
            raise Invalid(f"Two of the files have the name {shown(each.name)}. Rename one.")
    return registry
