"""A study as it is served."""

import copy
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin.errors import Invalid
from dialin.protocol import checking, enrolment, views
from dialin.records.facts import name_or_none
from dialin.study import Study
from dialin.web.common.served import Served
from dialin.web.participant.describer import Describer
from dialin.web.participant.page import Page
from dialin.web.participant.previews import preview_from

if TYPE_CHECKING:
    pass


class ServedStudy(Served):
    section = "studies"
    is_owned_across_sites = False
    # Where the owner's walk-through is kept, if not in this process's memory.
    rehearsal_storage: Path | None = None

    def __init__(
        self,
        study: Study,
        page: Mapping[str, Any] | None = None,
        folder: Path = Path(),
        token: str | None = None,
    ) -> None:
        self.study, self.page = study, Page.from_keys(page)
        self.preview = preview_from(
            self.page.preview, folder, [*study.space.names, *study.space.vectors], self.page.preview_seconds
        )
        self.protocol, self.origins = checking.install(study, page or {}), self.page.origins
        if self.protocol.measures and self.preview.kind not in ("script", "page") and not self.origins:
            raise Invalid("measures needs a .js or .html preview to report them, or a page in origins.")
        super().__init__(study.name, study.storage, token)
        self.preview_key = self.tokens.sign("preview")
        self.describer = Describer(
            study, self.preview, self.page.describe, folder, self.keyring, bool(self.protocol.stages)
        )
        if not self.keyring.get("tickets"):
            if not self.tokens.is_new:
                enrolment.carry_over(study)
            self.keyring.keep_first("tickets", "in the log")

    @cached_property
    def rehearsal(self) -> "ServedStudy":
        """The same pages over a blank copy of the study, for the owner to walk through."""
        other = copy.copy(self)
        other.study = views.scratch(self.study, self.rehearsal_storage)
        return other

    def in_background(self) -> AbstractContextManager[object]:
        return self.describer.working()

    def token_for(self, person: object) -> str:
        """That person's token, or for None the invitation that everyone shares."""
        name = name_or_none("person", person)
        if name is None:
            return self.tokens.invitation
        return self.tokens.participant(name, enrolment.issue_ticket(self.study, name))

    def links(self, root: str, owner: str) -> dict[str, str]:
        mine = {"Answer": self.link(root, owner)}
        return mine | super().links(root, owner) | {"Participants": self.link(root, self.tokens.invitation)}
