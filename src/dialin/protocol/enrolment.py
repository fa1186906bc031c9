"""How someone comes to hold a ticket: by joining, by a personal link, or by a token of the first release."""

import re
import secrets
from typing import Any

from dialin.errors import Conflict, Invalid
from dialin.protocol.protocol import Protocol
from dialin.protocol.steps import has_consented, tickets
from dialin.records import History
from dialin.records.history import digest
from dialin.study import Study

# Who the owner is when answering, unless they name another person.
OWNER = "owner"
# The first release's tokens name a person and no ticket.
NO_TICKET = ""


def is_placeholder(person: str) -> bool:
    """Whether a platform left its field unfilled, like %SURVEY_CODE%, {{%PROLIFIC_PID%}} or [ID]."""
    # A browser reads the %CA of %CASE% as one broken character, so only the last % is sure to arrive.
    return bool(re.fullmatch(r"\$?\{.*\}|.*%|\[.*\]|<.*>", person))


def _is_theirs(history: History, person: str, proof: str) -> bool:
    return secrets.compare_digest(history.claims.get(person, ""), digest(proof))


def ticket_if_joined(study: Study, person: str, proof: str) -> str | None:
    """The ticket of someone who joined with this proof. Nothing is written."""
    with study.journal.reading() as history:
        return next(iter(tickets(history, person)), None) if _is_theirs(history, person, proof) else None


def join(study: Study, protocol: Protocol, person: str, proof: str, consent: bool) -> str:
    """Their ticket. An id belongs to the first proof that comes with it. A refusal records nothing."""
    with study.journal.writing() as entry:
        history = entry.history
        is_new = not _is_theirs(history, person, proof)
        known: list[Any] = [[OWNER], history.claims, history.ids_by_person, history.steps]
        if is_new and any(person in each for each in known):
            raise Conflict(
                "This ID has already been used in another browser. Go on there, or ask the researcher for "
                "a personal link."
            )
        if protocol.consent and not has_consented(history.steps.get(person, ())):
            if not consent:
                raise Invalid("consent must be true: this study asks for it.")
            entry.append("step", person=person, step="consent", digest=digest(protocol.consent))
        if is_new:
            entry.append("claim", person=person, digest=digest(proof))
        if not tickets(history, person):
            entry.append("step", person=person, step="ticket", ticket=secrets.token_hex(8))
        return tickets(history, person)[0]


def issue_ticket(study: Study, person: str) -> str:
    """For a personal link. It is the same each time, until the person is forgotten."""
    with study.journal.writing() as entry:
        if not tickets(entry.history, person):
            entry.append("step", person=person, step="ticket", ticket=secrets.token_hex(8))
        return tickets(entry.history, person)[0]


def holds(study: Study, person: str, ticket: str) -> bool:
    """Whether a token with this ticket is alive. One with none is, for as long as nobody has been erased."""
    with study.journal.reading() as history:
        if ticket in tickets(history, person):
            return True
        if ticket != NO_TICKET or history.has_erasures:
            return False
    with study.journal.writing() as entry:
        if not entry.history.has_erasures and ticket not in tickets(entry.history, person):
            entry.append("step", person=person, step="ticket", ticket=ticket)
        return ticket in tickets(entry.history, person)


def carry_over(study: Study) -> None:
    """Keep alive the tokens of everyone who is in a study that the first release served."""
    with study.journal.writing() as entry:
        history = entry.history
        for person in [*history.ids_by_person, *history.claims]:
            if person is not None and not tickets(history, person):
                answered = any(each.asked and each.state == "answered" for each in history.trials_of(person))
                begun = answered or person in history.claims
                entry.append("step", person=person, step="ticket", ticket=NO_TICKET, begun=begun or None)
