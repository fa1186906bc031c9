"""The study as one condition sees it, and copies of it that leave no data."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast
from weakref import WeakKeyDictionary

from dialin import storage as stores
from dialin.feedback import Feedback, feedback_from
from dialin.protocol.protocol import Protocol
from dialin.protocol.steps import Step, assignment, stages_of_trials
from dialin.records import History, Spec
from dialin.records.history import EVENT_VERSION
from dialin.study import Study
from dialin.study.journal import Journal

_VIEWS: WeakKeyDictionary[Study, dict[str, Study]] = WeakKeyDictionary()


def spec_with(spec: Spec, options: Mapping[str, Any]) -> Spec:
    """With a condition's way of asking. Its `feedback` and `fixed` go to each `ask`."""
    return Spec.from_json(
        spec.to_json() | {key: options[key] for key in options.keys() & {"acquisition", "pool"}}
    )


def feedback_in(spec: Spec, protocol: Protocol, condition: str | None) -> Feedback:
    return feedback_from(protocol.conditions.get(condition or "", {}).get("feedback", spec.feedback))


def in_condition(study: Study, protocol: Protocol, condition: str | None, cohort: int | None) -> Study:
    """For `ask` and `best`. It knows no answer from another condition, or cohort if given one."""
    if condition is None:
        return study
    options, views = protocol.conditions[condition], _VIEWS.setdefault(study, {})

    known: dict[str | None, tuple[tuple[Step, ...], int, list[int]]] = {}

    def of_one(steps: tuple[Step, ...], own: list[int]) -> list[int]:
        if (assigned := assignment(steps)) is None:  # imported, or from a pilot
            return list(own)
        met = stages_of_trials(steps, own) if cohort in (None, assigned.get("cohort")) else []
        return [each for each, step in met if not step or step.get("condition") == condition]

    def ids(history: History) -> Iterator[int]:
        """It runs under the log's lock, so only those who have moved since the last time are looked at."""
        for person in known.keys() - history.ids_by_person.keys():
            del known[person]
        for person, own in history.ids_by_person.items():
            steps, kept = history.steps.get(person or "", ()), known.get(person)
            if kept is None or kept[0] is not steps or kept[1] != own[-1]:
                kept = known[person] = steps, own[-1], of_one(steps, own)
            yield from kept[2]

    key = repr((condition, options, cohort))
    return views.get(key) or views.setdefault(key, restricted(study, ids, options))


def restricted(study: Study, ids: Callable[[History], Any], options: Mapping[str, Any]) -> Study:
    """The study with only those trials, and a condition's options. What it writes goes to the study's log."""
    return _with_journal(study, cast(Journal, _Restricted(study.journal, ids, options)))


class _Restricted:
    def __init__(self, journal: Journal, ids: Callable[[History], Any], options: Mapping[str, Any]) -> None:
        self._journal, self._ids, self._options = journal, ids, options
        # The engine keeps its models for as long as the spec is the same object.
        self._specs: tuple[Spec, Spec] | None = None

    def of(self, history: History) -> History:
        if self._specs is None or self._specs[0] is not history.spec:
            self._specs = history.spec, spec_with(history.spec, self._options)
        part = history.only(set(self._ids(history)))
        part.spec = self._specs[1]
        return part

    def snapshot(self) -> History:
        with self.reading() as history:
            return history.snapshot()

    @contextmanager
    def reading(self) -> Iterator[History]:
        with self._journal.reading() as history:
            yield self.of(history)

    @contextmanager
    def writing(self) -> Iterator[Any]:
        with self._journal.writing() as entry:
            part = copy.copy(entry)
            part.history = self.of(entry.history)

            def append(kind: str, **facts: object) -> None:
                entry.append(kind, **facts)
                vars(part.history).update(vars(self.of(entry.history)))

            part.append = append  # type: ignore[method-assign]
            yield part


def scratch(study: Study, storage: stores.Storage | None = None, **options: Any) -> Study:
    """A study with the same options, but for those given, and the same ranges. It has no trials."""
    history = study.journal.snapshot()
    other = _with_journal(study, Journal(stores.open_log(storage, study.name, create=True)))
    other.storage = None if storage is None else stores.locate(storage)
    with other.journal.writing() as entry:
        if not entry.history.length:
            entry.append("spec", version=EVENT_VERSION, spec=history.spec.to_json() | options)
            for name, (low, high) in history.set_ranges.get(None, {}).items():
                entry.append("range", name=name, low=low, high=high)
    return other


def _with_journal(study: Study, journal: Journal) -> Study:
    other = copy.copy(study)
    other.journal, other.engine = journal, copy.copy(study.engine)
    other.engine.forget()
    return other
