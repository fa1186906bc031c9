"""One person's way through a study. Each step names its trial or has a key, so a repeat is harmless."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, shown
from dialin.feedback import Gallery, feedback_from
from dialin.protocol import tasks
from dialin.protocol.enrolment import OWNER
from dialin.protocol.protocol import Protocol
from dialin.protocol.steps import Step, Withdrawn, has_consented, of_kind, tickets
from dialin.records import Estimate, History, Spec, Trial
from dialin.records.history import digest
from dialin.study import Study
from dialin.study.journal import Entry

MAX_TRIALS_EACH = 5000
_CATCH_UP_SECONDS = 0.2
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
        self._caught_up_at = -math.inf

    def reading(self) -> contextlib.AbstractContextManager[History]:
        """A turn looks at the log some twenty times, and need ask the database only once."""
        if is_due := time.monotonic() - self._caught_up_at > _CATCH_UP_SECONDS:
            self._caught_up_at = time.monotonic()
        return self.study.journal.reading(is_due)

    @property
    def steps(self) -> tuple[Step, ...]:
        with self.reading() as history:
            return history.steps.get(self.person, ())

    @property
    def trials(self) -> list[Trial]:
        """The log's own objects, which are not to be changed."""
        with self.reading() as history:
            return history.trials_of(self.person)

    @property
    def spec(self) -> Spec:
        with self.reading() as history:
            return history.spec

    def has_taken(self, key: str | None) -> bool:
        """Whether the step with this key is in the log."""
        return key is not None and any(step.get("key") == key for step in self.steps)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Entry]:
        """A transaction, unless they have been forgotten."""
        with self.study.journal.writing() as entry:
            if self._ticket is not None and self._ticket not in tickets(entry.history, self.person):
                raise Withdrawn
            yield entry

    def note(
        self, kind: str, key: str | None = None, once: Sequence[str] | None = None, **facts: Any
    ) -> None:
        """Log a step, unless one has its key, or one of its kind has the same facts named in `once`."""
        with self.writing() as entry:
            steps = entry.history.steps.get(self.person, ())
            if once is not None and any(
                all(s.get(n) == facts[n] for n in once) for s in of_kind(steps, kind)
            ):
                return
            if not (key and any(step.get("key") == key for step in steps)):
                entry.append("step", person=self.person, step=kind, key=key, **facts)

    def note_ending(self, trial: Trial, key: str | None) -> None:
        """That the person ended this trial themselves, and so may undo it."""
        self.note("ended", key, trial=trial.id, state=trial.state, revision=len(trial.earlier_answers))

    def consent(self, key: str | None = None) -> None:
        """They agree to the study's consent text."""
        if self.protocol.consent:
            self.note("consent", key, once=(), digest=digest(self.protocol.consent))

    def needs_consent(self, steps: tuple[Step, ...]) -> bool:
        return bool(self.protocol.consent) and not has_consented(steps)

    def check_consent(self, steps: tuple[Step, ...]) -> None:
        if self.needs_consent(steps):
            raise Conflict('This study asks for consent first: send turn the step {"do": "consent"}.')

    def keep_parameters(self, parameters: Mapping[str, str]) -> None:
        """Log their link's URL parameters, if the study has stages, once they have agreed."""

    def allows(self, what: str) -> bool:
        """Whether they may "undo" or "skip" now."""
        return bool(getattr(self.protocol, what))

    def check_allowed(self, what: str) -> None:
        if not self.allows(what):
            raise Invalid(f"This study does not let you {what} here.")

    def asker(self) -> tuple[Study, Mapping[str, Any]]:
        """The study that their questions come from, and their condition's options."""
        return self.study, {}

    def best(self, fixed: Any = None) -> Estimate:
        """Their best so far."""
        return self.study.best(self.person, fixed)

    def _is_finished(self, steps: tuple[Step, ...], trials: list[Trial]) -> bool:
        return bool(of_kind(steps, "finish")) or answer_count(trials) >= (self.protocol.questions or math.inf)

    def check_open(self) -> list[Trial]:
        """Their trials, if they have agreed and not yet finished."""
        steps, trials = self.steps, self.trials
        self.check_consent(steps)
        if self._is_finished(steps, trials):
            raise Exhausted("You have answered every question.")
        return trials

    def trial(self, trial_id: int) -> Trial:
        """One of their own."""
        with self.reading() as history:
            if (trial := history.trials.get(trial_id)) and trial.person == self.person:
                return trial.detached()
        raise NotFound(f"You have no trial {shown(trial_id)}.")

    def ask(self) -> Trial:
        """Their next question."""
        return self._ask(self.check_open())

    def _ask(self, trials: list[Trial]) -> Trial:
        # What the person reopened or made by hand comes first, unless a step or a limit rules it out.
        pending = [t for t in trials if t.state == "pending" and (t.earlier_answers or not t.asked)]
        pending = [trial for trial in pending if self.is_safe(trial)]
        if first := [trial for trial in pending if trial.earlier_answers] or pending:
            return first[0].detached()
        check_room(trials)
        trial = self._as_many_options_as_there_are()
        self.check_still_there()
        return trial

    def is_safe(self, trial: Trial) -> bool:
        return self.study.engine.is_safe(self.study.journal.snapshot(), trial)

    def _as_many_options_as_there_are(self) -> Trial:
        """Locks and ranges can leave fewer settings than a gallery has places."""
        study, options = self.asker()
        feedback = options.get("feedback")
        while True:
            try:
                return study.ask(self.person, options.get("fixed"), feedback)
            except Exhausted:
                feedback = feedback_from(feedback or study.spec.feedback)
                if not isinstance(feedback, Gallery) or feedback.k <= 2:
                    raise
                feedback = replace(feedback, k=feedback.k - 1)

    def check_still_there(self) -> None:
        """They may have been forgotten while the study worked, and what it then wrote must go too."""
        with self.reading() as history:  # the write has caught up
            if self._ticket is None or (held := tickets(history, self.person)).count(self._ticket):
                return
        if not held:
            with contextlib.suppress(NotFound):
                self.study.forget(self.person)
        raise Withdrawn

    def state(self) -> dict[str, Any]:
        """What the page shows next. `screen` is "consent", "question", "halted" or "end"."""
        steps, trials = self.steps, self.trials
        state = self.blank_state() | {"answered": answer_count(trials), "has_answers": _has_answers(trials)}
        if self.needs_consent(steps):
            return state | {"screen": "consent"}
        if not self._is_finished(steps, trials) and (tuning := self.tuning_state(trials)):
            return state | tuning
        # The owner goes on if they raise `questions`.
        if self.person != OWNER and not of_kind(steps, "finish"):
            self.note("finish", once=())
        return state | {"screen": "end", "completion_code": self.protocol.completion_code}

    def blank_state(self) -> dict[str, Any]:
        nothing = dict.fromkeys(["trial", "halted", "last", "completion_code"])
        return (
            nothing | {"answered": 0} | {n: getattr(self.protocol, n) for n in ("questions", "undo", "skip")}
        )

    def tuning_state(self, trials: list[Trial]) -> dict[str, Any] | None:
        """Their next question after these trials, or why there is none. None if all has been tried."""
        own = _own_endings(self.steps, trials, "answered", "failed")
        state = {"answered": answer_count(trials), "has_answers": _has_answers(trials), "is_tuning": True}
        state |= {"last": own[-1].id} if own else {}
        try:
            return state | self.showing(self._ask(trials))
        except (Exhausted, Conflict, Invalid) as reason:
            halted = {"screen": "halted", "halted": str(reason)}
            return None if self._has_tried_everything(trials) else state | halted

    def showing(self, trial: Trial) -> dict[str, Any]:
        asked = tasks.left_to_ask(self.spec, self.protocol.measures, trial)
        middle = trial.at(0.5) if trial.feedback.geometry.axes == 1 else None
        return {"screen": "question", "trial": as_shown(trial), "feedback": asked, "middle": middle}

    def _has_tried_everything(self, trials: list[Trial]) -> bool:
        space = self.spec.space
        size = (
            len(space.candidates)
            if space.candidates
            else math.prod(p.count for p in space.parameters.values())
        )
        return len({str(t.options) for t in trials if t.state == "answered" and len(t.options) == 1}) >= size

    def answer(
        self, trial_id: int, answer: Any, tags: Any = None, key: str | None = None, measured: Any = None
    ) -> Trial:
        """Their answer, with options named by label, and what the task `measured` for each option."""
        trial = self.trial(trial_id)
        answer, tags = tasks.joined(self.spec, self.protocol.measures, trial, answer, tags, measured)
        return self._end(trial, key, self.study.tell, answer, tags=tags)

    def skip(self, trial_id: int, key: str | None = None) -> Trial:
        """No answer."""
        self.check_allowed("skip")
        return self._end(self.trial(trial_id), key, self.study.skip)

    def fail(self, trial_id: int, key: str | None = None) -> Trial:
        """These settings did not work."""
        return self._end(self.trial(trial_id), key, self.study.fail)

    def _end(self, trial: Trial, key: str | None, end: Any, *answer: Any, **details: Any) -> Trial:
        if is_open := trial.state == "pending":
            self.check_open()
        with self.study.journal.writing():  # one wait for the disk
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
        self.check_allowed("undo")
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
        if target.state == "pending" and target.id > 0:
            return target
        if all(target.id != trial.id for trial in endings):
            raise Conflict(f"Trial {target.id} is not as you left it, or its stage is over.")
        if answered and ending(target) < ending(answered[-1]):
            raise Conflict(f"Trial {target.id} is not the last answer; trial {answered[-1].id} is.")
        reopened = self.study.undo(self.person, target.id)
        self.skip_pending(but=target.id)
        return reopened

    def skip_pending(self, but: int | None = None, until: float = math.inf) -> None:
        """Drop the questions that a change has overtaken. Those that the researcher added stay."""
        for trial in self.trials:
            is_theirs = trial.asked or is_by_hand(trial)
            if trial.state == "pending" and is_theirs and but != trial.id <= until:
                with contextlib.suppress(Conflict):  # it was answered meanwhile, in another tab
                    self.study.skip(trial.id)


def as_shown(trial: Trial) -> dict[str, Any]:
    """As JSON for its participant, who is not to learn how it was chosen, nor what is expected of it."""
    hidden = [] if trial.person == OWNER else ["predicted", "risk"]
    return trial.to_json() | dict.fromkeys(["strategy", "model", "fixed", *hidden])


def _has_answers(trials: list[Trial]) -> bool:
    return any(trial.state == "answered" for trial in trials)


def check_room(trials: list[Trial]) -> None:
    if len(trials) >= MAX_TRIALS_EACH:
        raise Exhausted(f"One person can have {MAX_TRIALS_EACH:,} trials.")


def is_by_hand(trial: Trial) -> bool:
    return (trial.key or "").startswith(BY_HAND)


def ending(trial: Trial) -> tuple[Any, int]:
    return trial.answered_at, trial.id


def answer_count(trials: list[Trial]) -> int:
    return sum(trial.asked and trial.state == "answered" for trial in trials)


def _own_endings(steps: tuple[Step, ...], trials: list[Trial], *states: str) -> list[Trial]:
    """The trials that stand as the person left them: not imported, told or corrected by the researcher."""
    left = {(step["trial"], step["state"], step["revision"]) for step in of_kind(steps, "ended")}
    own = (t for t in trials if t.state in states and (t.id, t.state, len(t.earlier_answers)) in left)
    return sorted(own, key=ending)
