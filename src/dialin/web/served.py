"""The studies and A/B tests that one app serves."""

from pathlib import Path
from typing import TYPE_CHECKING

from dialin.storage import Storage
from dialin.study import Study
from dialin.studyfile import open_source
from dialin.web.bandit.served import ServedBandit
from dialin.web.common.served import Served
from dialin.web.participant.served import ServedStudy

if TYPE_CHECKING:
    pass


__all__ = ["Served", "ServedBandit", "ServedStudy", "from_file"]


def from_file(path: Path | str, storage: Storage | None = None) -> Served:
    """A study file, or a database with one study or A/B test."""
    file = open_source(path, storage)
    if isinstance(file.study, Study):
        return ServedStudy(file.study, file.page, file.path.parent)
    return ServedBandit(file.study, file.page)
