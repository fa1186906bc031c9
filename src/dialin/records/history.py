"""The log replayed. Each event is a JSON object with a `type`; docs/storage.md lists them."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from dialin.details import DETAILS
from dialin.errors import Invalid, NotFound, StorageError, shown
from dialin.feedback import ByOutcome, feedback_from
from dialin.records.description import Description
from dialin.records.spec import Spec
from dialin.records.trial import Trial, amended
from dialin.space import Params, Ranges, Space
from dialin.space.interpolation import Interpolation
from dialin.space.parameters import Range

Event = dict[str, Any]

EVENT_VERSION = 1
_DESCRIBED = ("features", "explained", "settings", "looks")
_AS_ASKED = ("person", "block", "key", "fixed", "strategy", "model", "predicted", "risk", "warning")


@dataclass(frozen=True)
class SourceTask:
    """The answers of an earlier study. Its people are numbered, not named."""

    sign: int
    trials: list[Trial]
    # None for the first objective.
    outcome: str | None = None


class History:
    spec: Spec
    # The spec's space, widened to every range that has been in force. Models and checks of facts use it.
    space: Space
    # The same, but never widened by a result: what a slip of units is judged against.
    intended: Space

    def __init__(self) -> None:
        self.length = 0
        self.last_id = 0
        self.trials: dict[int, Trial] = {}
        # Those that are no longer pending, in the order that they ended.
        self.ended: dict[int, Trial] = {}
        self.pending: dict[int, Trial] = {}
        self.ids_by_person: dict[str | None, list[int]] = {}
        self.ids_by_key: dict[str, int] = {}
        self.set_ranges: dict[str | None, Ranges] = {}
        self.sources: list[SourceTask] = []
        self.description: Description | None = None
        # By person: the digest of the proof that they first joined with.
        self.claims: dict[str, str] = {}
        # By person: their steps through the study's protocol, such as consent, in order.
        self.steps: dict[str, tuple[Event, ...]] = {}
        self.excluded: frozenset[str] = frozenset()
        # The keys of the protocol that the study was last served with.
        self.protocol: Mapping[str, Any] = {}
        self.has_erasures = False
        # By trial: the starts that it stands for, as they were written.
        self.starts_held: dict[int, list[Params]] = {}
        # What `fit_simulator` was last given: `observed` and `priors`.
        self.simulator: Event = {}
        # By trial with feedback by outcome: each part of its answer, as a trial of its own.
        self._parts: dict[int, list[tuple[str, Trial]]] = {}
        self._was_erased = False
        # Whose answers about the objectives count, if not everyone's.
        self._heard: frozenset[str] | None = None

    def snapshot(self) -> "History":
        """A copy that later events leave alone."""
        history = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict):
                setattr(history, name, value.copy())
        history.ids_by_person = {person: ids.copy() for person, ids in self.ids_by_person.items()}
        return history

    def among(self, people: Iterable[str]) -> "History":
        """With only their answers about the objectives. What others showed of limits and failures stays."""
        history = copy.copy(self)
        history._heard = frozenset(people)
        return history

    def trial(self, trial_id: int) -> Trial:
        if trial_id not in self.trials:
            known = f"The latest is {max(self.trials)}." if self.trials else "None has been asked."
            raise NotFound(f"There is no trial {shown(trial_id)}. {known}")
        return self.trials[trial_id]

    def trials_of(self, person: str | None) -> list[Trial]:
        return [self.trials[trial_id] for trial_id in self.ids_by_person.get(person, ())]

    def only(self, ids: set[int]) -> "History":
        """As if it had only those trials. Later events do not leave it alone."""
        history = copy.copy(self)
        for name in ("trials", "ended", "pending"):
            setattr(history, name, {key: each for key, each in getattr(self, name).items() if key in ids})
        history.ids_by_person = {}
        for trial in history.trials.values():
            history.ids_by_person.setdefault(trial.person, []).append(trial.id)
        return history

    def answered(self, outcome: str, person: str | None = None) -> list[Trial]:
        """The answers about that outcome, in the order given. An excluded person's count only for them."""
        left_out = self.excluded - {person}
        trials = [t for t in self.ended.values() if t.state == "answered" and t.person not in left_out]
        if self._heard is not None and outcome in self.spec.objectives:
            trials = [trial for trial in trials if trial.person in self._heard]
        if not self.spec.named:
            return trials
        judged_too, found = outcome == self.spec.objectives[0], []
        for trial in trials:
            if type(trial.feedback) is ByOutcome:
                found += [part for name, part in self._parts[trial.id] if name == outcome]
            elif outcome in trial.answer if isinstance(trial.answer, dict) else judged_too:
                found.append(trial)
        return found

    def ranges(self, person: str | None = None, fixed: Params | None = None) -> Ranges:
        pinned = {name: (value, value) for name, value in (fixed or {}).items()}
        return (
            self.spec.space.ranges()
            | self.set_ranges.get(None, {})
            | self.set_ranges.get(person, {})
            | pinned
        )

    def apply(self, event: Event) -> None:
        # After an erasure, a trial may lie in a range that only the forgotten person's events made.
        if "outside" in event or (self._was_erased and "options" in event):
            self.space = _covering(self.space, event["options"])
        match event["type"]:
            case "spec" if event["version"] <= EVENT_VERSION:
                self._revise(Spec.from_json(event["spec"]))
            case "trial":
                self._begin(event)
            case "result":
                self._end(self.trials[event["id"]], event)
            case "undo":
                self._undo(self.trials[event["id"]])
            case "range":
                self._set_range(event["name"], (event["low"], event["high"]), event.get("person"))
            case "lessons":
                self.sources = [self._source(study) for study in event["studies"]]
            case "described":
                self.description = Description(len(event["settings"]), *(event[name] for name in _DESCRIBED))
            case "claim":
                self.claims[event["person"]] = event.get("digest", "")
            case "step":
                self.steps[event["person"]] = (*self.steps.get(event["person"], ()), event)
                if event["step"] in ("exclude", "include"):
                    others = self.excluded - {event["person"]}
                    self.excluded = others | {event["person"]} if event["step"] == "exclude" else others
            case "protocol":
                self.protocol = event["keys"]
            case "simulator":
                self.simulator = event
            case "erased":
                self.last_id = max(self.last_id, event.get("id", 0))
                self._was_erased = True
            case "erasure":
                self.has_erasures = True
            case _:
                raise StorageError("This study was written by a newer dialin. Upgrade dialin to open it.")
        self.length += 1

    def _revise(self, spec: Spec) -> None:
        self.set_ranges = {person: self.ranges_after(spec.space, person)[0] for person in self.set_ranges}
        self.spec, self.space = spec, covering_trials(spec.space, self.trials.values())
        self.intended = spec.space
        for ranges in self.set_ranges.values():
            self.space, self.intended = self.space.covering(ranges), self.intended.covering(ranges)
        if self.description and not _are_settings(self.space, self.description.settings):
            self.description = None

    def ranges_after(self, space: Space, person: str | None) -> tuple[Ranges, list[str]]:
        """The ranges set for a person once the space is edited, and the names of those that no longer fit.

        An edit to a parameter's own range replaces the one set for everyone, and cuts a person's own to fit.
        """
        kept, lost = {}, []
        for name, ends in self.set_ranges[person].items():
            old, new = self.spec.space[name], space.parameters.get(name)
            if new and (new.extent, new.wraps) == (old.extent, old.wraps):
                kept[name] = ends
            elif person is not None and new and (cut := new.cut(*ends)):
                kept[name] = cut
            elif person is not None:
                lost.append(name)
        return kept, lost

    def question(self, trial_id: int, event: Event) -> Trial:
        """The pending trial that these facts describe."""
        feedback = feedback_from(event["feedback"]) if "feedback" in event else self.spec.feedback
        return Trial(
            trial_id,
            event["options"],
            feedback,
            Interpolation(self.space, self.spec.rule_texts) if feedback.geometry.axes else None,
            asked=event.get("asked", False),
            asked_at=_time(event),
            **{name: event[name] for name in _AS_ASKED if name in event},
        )

    def _begin(self, event: Event) -> None:
        trial = self.question(event["id"], event)
        self.trials[trial.id] = self.pending[trial.id] = trial
        self.last_id = trial.id
        self.ids_by_person.setdefault(trial.person, []).append(trial.id)
        if "starts" in event:
            self.starts_held[trial.id] = event["starts"]
        if trial.key is not None:
            self.ids_by_key[trial.key] = trial.id

    def _end(self, trial: Trial, event: Event) -> None:
        """A second result corrects the first: it keeps its place, its time and the details not restated."""
        changes = {name: event[name] for name in (*DETAILS, "options") if name in event}
        if "options" in changes:
            changes["suggested"] = trial.suggested or trial.options
        self.pending.pop(trial.id, None)
        self.trials[trial.id] = self.ended[trial.id] = amended(
            trial,
            state=event["state"],
            answer=event.get("answer"),
            answered_at=trial.answered_at or _time(event),
            earlier_answers=_answers(trial),
            **changes,
        )
        if type(trial.feedback) is ByOutcome:
            self._parts[trial.id] = parts_of(self.trials[trial.id])

    def _undo(self, trial: Trial) -> None:
        del self.ended[trial.id]
        cleared: dict[str, Any] = dict.fromkeys([*DETAILS, "answer", "answered_at", "suggested"])
        self.trials[trial.id] = self.pending[trial.id] = amended(
            trial,
            state="pending",
            options=trial.suggested or trial.options,
            earlier_answers=_answers(trial),
            **cleared,
        )

    def _set_range(self, name: str, ends: tuple[Any, Any], person: str | None) -> None:
        self.set_ranges[person] = self.set_ranges.get(person, {}) | {name: ends}
        self.space, self.intended = self.space.covering({name: ends}), self.intended.covering({name: ends})

    def _source(self, study: Mapping[str, Any]) -> SourceTask:
        trials = [
            amended(self.question(0, each), state="answered", answer=each["answer"], sd=each.get("sd"))
            for each in study["trials"]
        ]
        return SourceTask(study["sign"], trials, study.get("outcome"))


def parts_of(trial: Trial) -> list[tuple[str, Trial]]:
    """An answer by outcome, as one plain trial for each outcome and, in a list, each option."""
    if not isinstance(trial.feedback, ByOutcome) or trial.answer is None:
        return []
    parts = []
    for outcome, kind, index, answer in trial.feedback.parts(trial.answer):
        sole = {"options": [trial.favourite if index is None else trial.options[index]], "line": None}
        parts.append(
            (outcome, amended(trial, feedback=kind, answer=answer, **(sole if kind.size == 1 else {})))
        )
    return parts


def digest(proof: str) -> str:
    return sha256(proof.encode()).hexdigest()


def covering_trials(space: Space, trials: Iterable[Trial]) -> Space:
    """The space, widened to hold those trials."""
    return _covering(space, [each for trial in trials for each in [*trial.options, *(trial.suggested or ())]])


def _covering(space: Space, options: list[Params]) -> Space:
    extents, options = {}, list(map(space.flat, options)) if space.vectors else options
    for name, each in space.parameters.items():
        if isinstance(each, Range) and (values := [option[name] for option in options if name in option]):
            extents[name] = (min(values), max(values))
    return space.covering(extents)


def _are_settings(space: Space, settings: list[Params]) -> bool:
    """Within its ranges or not."""
    try:
        wider = _covering(space, settings)
        return all(wider.check("settings", params) == params for params in settings)
    except (Invalid, TypeError):
        return False


def _answers(trial: Trial) -> tuple[Any, ...]:
    return trial.earlier_answers if trial.answer is None else (*trial.earlier_answers, trial.answer)


def _time(event: Event) -> datetime | None:
    return datetime.fromtimestamp(event["at"], UTC) if "at" in event else None
