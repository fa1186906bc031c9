"""Who may call what of a study."""

from typing import Annotated

from fastapi import Depends

from dialin.records.facts import name_or_none
from dialin.web.common.access import Access, allow, forbidden, owned
from dialin.web.participant.served import ServedStudy

OwnedStudy = Annotated[ServedStudy, owned(ServedStudy)]
AsParticipant = Annotated[Access[ServedStudy], Depends(allow(ServedStudy, "participant"))]
AsInvited = Annotated[Access[ServedStudy], Depends(allow(ServedStudy, "participant", "invitation"))]


def whose(access: AsParticipant, person: object) -> str | None:
    """The person meant: anyone for the owner, and only themselves for a participant."""
    person = name_or_none("person", person)
    if access.caller.person and person not in (None, access.caller.person):
        raise forbidden("A participant's token is for that person alone.")
    return access.caller.person or person
