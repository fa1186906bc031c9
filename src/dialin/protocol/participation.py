"""One person's way through a study. Each step names its trial or has a key, so a repeat is harmless."""

import contextlib
import math
from dataclasses import replace
from typing import Any

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, shown
from dialin.protocol.enrolment import OWNER
from dialin.protocol.protocol import Protocol
from dialin.protocol.steps import Step, Withdrawn, has_consented, of_kind, tickets
from dialin.records import Trial
from dialin.records.history import digest
from dialin.study import Study

MAX_TRIALS_EACH = 5000
# How the key of a trial begins, if the person made it with the controls.
BY_HAND = "by-hand-"


class Participation:
    """What one person may do now, and the record of what they did.

    Args:
        study: The study.
        protocol: What it asks of each participant.
        person: Whose participation it is.
        ticket: That of their token. Without one, the owner acts for them.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.YesNo())
        >>> ann = Participation(study, Protocol(questions=1, completion_code="C0DE"), "ann")
        >>> _ = ann.answer(ann.ask().id, True)
        >>> ann.state()["completion_code"]
        'C0DE'
    """

    def __init__(self, study: Study, protocol: Protocol, person: str, ticket: str | None = None) -> None:
        self.study, self.protocol, self.person, self._ticket = study, protocol, person, ticket

    @property
    def steps(self) -> tuple[Step, ...]:
        with self.study.journal.reading() as history:
            return history.steps.get(self.person, ())

    @property
    def trials(self) -> list[Trial]:
        return self.study.trials_of(self.person)

    def has_taken(self, key: str | None) -> bool:
        """Whether the step with this key is in the log."""
        return key is not None and any(step.get("key") == key for step in self.steps)

    def note(self, kind: str, key: str | None = None, *, once: bool = False, **facts: Any) -> None:
        """Log a step, unless one has its key, or it comes `once` and has come."""
        with self.study.journal.writing() as entry:
            if self._ticket is not None and self._ticket not in tickets(entry.history, self.person):
                raise Withdrawn
            steps = entry.history.steps.get(self.person, ())
            if not (once and of_kind(steps, kind)) and not (key and any(s.get("key") == key for s in steps)):
                entry.append("step", person=self.person, step=kind, key=key, **facts)

    def note_ending(self, trial: Trial, key: str | None) -> None:
        """That the person ended this trial themselves, and so may undo it."""
        self.note("ended", key, trial=trial.id, state=trial.state, revision=len(trial.earlier_answers))

    def consent(self, key: str | None = None) -> None:
        """They agree to the study's consent text."""
        if self.protocol.consent:
            self.note("consent", key, once=True, digest=digest(self.protocol.consent))

    def _needs_consent(self, steps: tuple[Step, ...]) -> bool:
        return bool(self.protocol.consent) and not has_consented(steps)

    def _is_finished(self, steps: tuple[Step, ...], trials: list[Trial]) -> bool:
        return bool(of_kind(steps, "finish")) or _answer_count(trials) >= (
            self.protocol.questions or math.inf
        )

    def check_open(self) -> list[Trial]:
        """Their trials, if they have agreed and not yet finished."""
        steps, trials = self.steps, self.trials
        if self._needs_consent(steps):
            raise Conflict('This study asks for consent first: send turn the step {"do": "consent"}.')
        if self._is_finished(steps, trials):
            raise Exhausted("You have answered every question.")
        return trials

    def trial(self, trial_id: int) -> Trial:
        """One of their own."""
        with contextlib.suppress(NotFound):
            if (trial := self.study.trial(trial_id)).person == self.person:
                return trial
        raise NotFound(f"You have no trial {shown(trial_id)}.")

    def ask(self) -> Trial:
        """Their next question."""
        return self._ask(self.check_open())

    def _ask(self, trials: list[Trial]) -> Trial:
        # What the person reopened or made by hand comes first, even if it is outside their ranges.
        pending = [trial for trial in trials if trial.state == "pending"]
        if first := [t for t in pending if t.earlier_answers] or [t for t in pending if not t.asked]:
            return first[0]
        check_room(trials)
        trial = self._as_many_options_as_there_are()
        self.check_still_there()
        return trial

    def _as_many_options_as_there_are(self) -> Trial:
        """Locks and ranges can leave fewer settings than a gallery has places."""
        feedback: Any = None
        while True:
            try:
                return self.study.ask(self.person, feedback=feedback)
            except Exhausted:
                feedback = feedback or self.study.spec.feedback
                if getattr(feedback, "k", 2) <= 2:
                    raise
                feedback = replace(feedback, k=feedback.k - 1)

    def check_still_there(self) -> None:
        """They may have been forgotten while the study worked, and what it then wrote must go too."""
        with self.study.journal.reading() as history:
            if self._ticket is None or (held := tickets(history, self.person)).count(self._ticket):
                return
        if not held:
            with contextlib.suppress(NotFound):
                self.study.forget(self.person)
        raise Withdrawn

    def state(self) -> dict[str, Any]:
        """What the page shows next. `screen` is "consent", "question", "halted" or "end"."""
        steps, trials = self.steps, self.trials
        own = _own_endings(steps, trials, "answered", "failed")
        state = dict.fromkeys(["trial", "middle", "halted", "completion_code"]) | {
            "answered": _answer_count(trials),
            "questions": self.protocol.questions,
            "last": own[-1].id if own else None,
            "has_answers": any(trial.state == "answered" for trial in trials),
        }
        if self._needs_consent(steps):
            return state | {"screen": "consent"}
        if not self._is_finished(steps, trials):
            try:
                trial = self._ask(trials)
            except (Exhausted, Conflict, Invalid) as reason:
                if not self._has_tried_everything(trials):
                    return state | {"screen": "halted", "halted": str(reason)}
            else:
                middle = trial.at(0.5) if trial.feedback.kind == "slider" else None
                return state | {"screen": "question", "trial": trial.to_json(), "middle": middle}
        # The owner goes on if they raise `questions`.
        if self.person != OWNER and not of_kind(steps, "finish"):
            self.note("finish", once=True)
        return state | {"screen": "end", "last": None, "completion_code": self.protocol.completion_code}

    def _has_tried_everything(self, trials: list[Trial]) -> bool:
        space = self.study.spec.space
        size = (
            len(space.candidates)
            if space.candidates
            else math.prod(p.count for p in space.parameters.values())
        )
        return len({str(t.options) for t in trials if t.state == "answered" and len(t.options) == 1}) >= size

    def answer(self, trial_id: int, answer: Any, tags: Any = None, key: str | None = None) -> Trial:
        """Their answer, with options named by label."""
        trial = self.trial(trial_id)
        return self._end(trial, key, self.study.tell, trial.feedback.check_labelled(answer), tags=tags)

    def skip(self, trial_id: int, key: str | None = None) -> Trial:
        """No answer."""
        return self._end(self.trial(trial_id), key, self.study.skip)

    def fail(self, trial_id: int, key: str | None = None) -> Trial:
        """These settings did not work."""
        return self._end(self.trial(trial_id), key, self.study.fail)

    def _end(self, trial: Trial, key: str | None, end: Any, *answer: Any, **details: Any) -> Trial:
        if is_open := trial.state == "pending":
            self.check_open()
        ended: Trial = end(trial.id, *answer, **details)
        if is_open:
            self.note_ending(ended, key)
        return ended

    def undo(self, trial_id: int | None, key: str | None = None) -> Trial:
        """Reopen their own last answer, or a skip since then. The questions built on it are skipped."""
        try:
            trials = self.check_open()
        except Exhausted:
            raise Conflict("You have finished, so your answers can no longer be changed.") from None
        target = None if trial_id is None else self.trial(trial_id)
        reopened = self.reopen(target, _own_endings(self.steps, trials, "answered", "failed", "skipped"))
        if key:
            self.note("undo", key, trial=reopened.id)
        return reopened

    def reopen(self, target: Trial | None, endings: list[Trial]) -> Trial:
        """`undo`, among these trials of theirs."""
        answered = sorted((trial for trial in endings if trial.state in ("answered", "failed")), key=ending)
        if (target := target or (answered[-1] if answered else None)) is None:
            raise NotFound("There is no answer to undo.")
        if target.state == "pending":
            return target
        if all(target.id != trial.id for trial in endings):
            raise Conflict(f"Trial {target.id} is not as you left it, so you cannot undo it.")
        if answered and ending(target) < ending(answered[-1]):
            raise Conflict(f"Trial {target.id} is not the last answer; trial {answered[-1].id} is.")
        reopened = self.study.undo(self.person, target.id)
        self.skip_pending(but=target.id)
        return reopened

    def skip_pending(self, but: int | None = None) -> None:
        """Drop the questions that a change has overtaken. Those that the researcher added stay."""
        for trial in self.trials:
            if trial.state == "pending" and trial.id != but and (trial.asked or is_by_hand(trial)):
                with contextlib.suppress(Conflict):  # it was answered meanwhile, in another tab
                    self.study.skip(trial.id)


def check_room(trials: list[Trial]) -> None:
    if len(trials) >= MAX_TRIALS_EACH:
        raise Exhausted(f"One person can have {MAX_TRIALS_EACH:,} trials.")


def is_by_hand(trial: Trial) -> bool:
    return (trial.key or "").startswith(BY_HAND)


def ending(trial: Trial) -> tuple[Any, int]:
    return trial.answered_at, trial.id


def _answer_count(trials: list[Trial]) -> int:
    return sum(trial.asked and trial.state == "answered" for trial in trials)


def _own_endings(steps: tuple[Step, ...], trials: list[Trial], *states: str) -> list[Trial]:
    """The trials that stand as the person left them: not imported, told or corrected by the researcher."""
    left = {(step["trial"], step["state"], step["revision"]) for step in of_kind(steps, "ended")}
    own = (t for t in trials if t.state in states and (t.id, t.state, len(t.earlier_answers)) in left)
    return sorted(own, key=ending)
