"""An A/B test as it is served, and who may call it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends

from dialin.web.bandit.group_commit import GroupCommit
from dialin.web.bandit.site import checked_page, script, security_policy
from dialin.web.common.access import Access, allow, owned
from dialin.web.common.served import Served

if TYPE_CHECKING:
    from dialin.bandit import Bandit


class ServedBandit(Served):
    section = "bandits"

    def __init__(
        self, bandit: "Bandit", page: Mapping[str, Any] | None = None, token: str | None = None
    ) -> None:
        self.bandit, self.writer = bandit, GroupCommit(bandit)
        self.title, self.origins = checked_page(page)
        super().__init__(bandit.name, bandit.storage, token)

    def site(self, root: str) -> dict[str, Any]:
        # A page is public, and with the site's token anyone could report any amount.
        token = self.tokens.site if self.bandit.kind == "click" else self.tokens.script
        source = script(root, self.bandit, token)
        return {"token": self.tokens.site, "origins": sorted(self.origins)} | {
            "snippet": f"<script>{source}</script>",
            "script": source,
            "policy": security_policy(root, source),
        }

    def links(self, root: str, owner: str) -> dict[str, str]:
        return super().links(root, owner) | {"Site's token": self.tokens.site}


OwnedBandit = Annotated[ServedBandit, owned(ServedBandit)]
AsSite = Annotated[Access[ServedBandit], Depends(allow(ServedBandit, "site"))]
AsScript = Annotated[Access[ServedBandit], Depends(allow(ServedBandit, "site", "script"))]
