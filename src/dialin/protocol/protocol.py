"""What a study asks of each participant."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protocol:
    """The keys of `[page]` that decide what a participant does. docs/remote-studies.md describes them."""

    consent: str | None = None
    questions: int | None = None
    completion_code: str | None = None
