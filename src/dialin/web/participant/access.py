"""Who may call what of a study."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends

from dialin.protocol import Participation, Withdrawn, enrolment, participation_of
from dialin.records.facts import name_or_none
from dialin.web.common.access import Access, allow, forbidden, owned
from dialin.web.participant.served import ServedStudy

StudyAccess = Access[ServedStudy]
# The ticket of the token with which the owner walks through the study as a participant.
REHEARSAL = "rehearsal"


def _is_alive(access: StudyAccess) -> bool:
    person, ticket = access.caller.person, access.caller.ticket
    return person is None or enrolment.holds(access.served.study, person, ticket or enrolment.NO_TICKET)


def _participant(access: Annotated[StudyAccess, Depends(allow(ServedStudy, "participant"))]) -> StudyAccess:
    if access.caller.ticket == REHEARSAL:
        return Access(access.served.rehearsal, access.caller)
    if not _is_alive(access):
        raise Withdrawn
    return access


def _invited(
    access: Annotated[StudyAccess, Depends(allow(ServedStudy, "participant", "invitation"))],
) -> StudyAccess:
    if access.caller.ticket == REHEARSAL:
        return _participant(access)
    if _is_alive(access):
        return access
    if access.caller.ticket:
        raise Withdrawn
    # A token of the first release, whose person either was erased or has yet to come. Nothing tells which,
    # so it opens no data, and invites them to join under that id.
    return Access(access.served, replace(access.caller, role="invitation"))


OwnedStudy = Annotated[ServedStudy, owned(ServedStudy)]
AsParticipant = Annotated[StudyAccess, Depends(_participant)]
AsInvited = Annotated[StudyAccess, Depends(_invited)]


def whose(access: StudyAccess, person: object) -> str | None:
    """The person meant: anyone for the owner, and only themselves for a participant."""
    person = name_or_none("person", person)
    if access.caller.person and person not in (None, access.caller.person):
        raise forbidden("A participant's token is for that person alone.")
    return access.caller.person or person


def participation(access: StudyAccess, person: object = None) -> Participation:
    """That of the person meant."""
    name, served = whose(access, person) or enrolment.OWNER, access.served
    ticket = None if access.caller.ticket == REHEARSAL else access.caller.ticket
    return participation_of(served.study, served.protocol, name, ticket)
