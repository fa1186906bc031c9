"""`Study`: checks each call, writes it to the log, and asks the engine. Every interface goes through it."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin import display
from dialin import storage as stores
from dialin.acquisition.rules import Rule
from dialin.engine import Engine, Request, Scorer
from dialin.errors import Invalid, NotFound, label, listed, one_of, shown, whole
from dialin.feedback import Feedback, Number
from dialin.records import Estimate, History, Prediction, Spec, Trial
from dialin.records.facts import name_or_none, range_facts
from dialin.records.history import digest
from dialin.space import Candidates, Params, Ranges, Space
from dialin.study import recording
from dialin.study.journal import Journal
from dialin.study.revision import begin_or_resume, lessons_from

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Source = stores.Storage
Person = str | int | None

MAX_BATCH = 500
MAX_ADDED = 200_000
MAX_EARLIER = 200
MAX_PREDICTIONS, MAX_PREDICTED_VALUES = 1_000_000, 40_000_000


class Study:
    """A search for the best settings, one question at a time. docs/reference.md describes each option."""

    def __init__(
        self,
        space: Mapping[str, Any] | Candidates,
        *,
        goal: str | Mapping[str, str] | None = None,
        feedback: Feedback | str | Mapping[str, Any] = Number(),  # noqa: B008
        constraints: Iterable[str] = (),
        start: Iterable[Params] = (),
        max_step: float | Mapping[str, float] | None = None,
        acquisition: str | Rule | Mapping[str, Any] | Scorer = "auto",
        surrogate: Any = None,
        pool: bool = True,
        drift: bool = False,
        learn_from: Iterable["Study | Source"] = (),
        seed: int | None = None,
        name: str | None = None,
        storage: Source | None = None,
    ) -> None:
        scorer = acquisition if callable(acquisition) and not isinstance(acquisition, type) else None
        spec = Spec(
            space,
            goal=goal,
            feedback=feedback,
            constraints=constraints,
            start=start,
            max_step=max_step,
            acquisition="auto" if scorer else acquisition,
            pool=pool,
            drift=drift,
            seed=secrets.randbits(32) if seed is None else seed,
        )
        earlier = [
            s if isinstance(s, Study) else Study.open(s)
            for s in listed("learn_from", learn_from, MAX_EARLIER)
        ]
        lessons = lessons_from([study.journal.snapshot() for study in earlier], spec)
        self.surrogate, self.scorer, self._engine = surrogate, scorer, Engine(surrogate, scorer)
        self._engine.check(spec)
        spec.check_feasible()  # before a file is made
        self._connect(storage, stores.name_to_use(storage, name, "study"), create=True)
        begin_or_resume(self.journal, spec, seed is None, lessons)

    def _connect(self, storage: Source | None, name: str, create: bool) -> None:
        self.name, self.storage = name, None if storage is None else stores.locate(storage)
        self.journal = Journal(stores.open_log(storage, name, create=create))

    @classmethod
    def open(cls, source: Source, name: str | None = None) -> "Study":
        """A stored study, from a database, a database URL or a study file."""
        if not isinstance(source, str | os.PathLike):
            raise Invalid(f"A study is opened from a path or a URL; got {shown(source)}.")
        if Path(source).suffix.lower() == ".toml":
            from dialin.studyfile import load

            if not isinstance(study := load(source).study, Study):
                raise Invalid(f"{source} is an A/B test; use Bandit.open.")
            return study
        study = cls.__new__(cls)
        study.surrogate, study.scorer, study._engine = None, None, Engine()
        study._connect(source, stores.name_to_open(source, name, "study"), create=False)
        study.journal.snapshot()
        return study

    def ask(
        self,
        person: Person = None,
        fixed: Params | None = None,
        feedback: Feedback | str | Mapping[str, Any] | None = None,
        block: str | int | None = None,
    ) -> Trial:
        """The next question. A named person gets their pending trial back."""
        return self._ask(1, person, fixed, feedback, block, resume=person is not None)[0]

    def ask_many(
        self,
        n: int,
        person: Person = None,
        fixed: Params | None = None,
        feedback: Feedback | str | Mapping[str, Any] | None = None,
        block: str | int | None = None,
    ) -> list[Trial]:
        """n new trials that differ from each other and from those pending."""
        return self._ask(whole("n", n, 1, MAX_BATCH), person, fixed, feedback, block, resume=False)

    def _ask(
        self, n: int, person: Person, fixed: object, feedback: object, block: object, resume: bool
    ) -> list[Trial]:
        history = self.journal.snapshot()
        request = self._request(history, person, fixed, feedback, block)
        waiting = self._engine.waiting(history, request) if resume else None
        if waiting:
            return [waiting.detached()]
        questions = self._engine.questions(history, request, n)  # the slow part, with no lock held
        with self.journal.writing() as entry:
            now = entry.history
            if resume and (waiting := self._engine.waiting(now, request)):
                return [waiting.detached()]
            if self._engine.outdated(history, now, request):
                request = self._request(now, person, fixed, feedback, block)
                questions = self._engine.questions(now.snapshot(), request, n)
            return [recording.begin(entry, options=each, asked=True, **request.facts()) for each in questions]

    @staticmethod
    def _request(
        history: History, person: Person, fixed: object, feedback: object = None, block: object = None
    ) -> Request:
        return Request(
            name_or_none("person", person),
            {} if fixed is None else history.space.check_some("fixed", fixed),
            None if feedback is None else history.spec.check_feedback(feedback),
            name_or_none("block", block),
        )

    def tell(
        self,
        trial_or_id: Trial | int,
        answer: Any,
        *,
        sd: float | Mapping[str, float] | None = None,
        params: Params | Sequence[Params] | None = None,
        gradient: Mapping[str, float] | Sequence[float] | None = None,
        cost: float | None = None,
        tags: Mapping[str, Any] | None = None,
    ) -> Trial:
        """Record the answer. The same answer again is harmless; another raises `Conflict`."""
        details = {"sd": sd, "params": params, "gradient": gradient, "cost": cost, "tags": tags}
        return self._end(trial_or_id, "answered", answer, details)

    def fail(self, trial: Trial | int, reason: str | None = None) -> Trial:
        """These settings do not work. The search learns to avoid them."""
        return self._end(trial, "failed", None, {"reason": reason})

    def skip(self, trial: Trial | int) -> Trial:
        """No answer. The search learns nothing."""
        return self._end(trial, "skipped", None, {})

    def correct(self, trial: Trial | int, answer: Any, **details: Any) -> Trial:
        """Change an answer, and any of `tell`'s details. The log keeps both."""
        return self._end(trial, "answered", answer, details, correcting=True)

    def _end(
        self, which: Trial | int, state: str, answer: Any, details: dict[str, Any], correcting: bool = False
    ) -> Trial:
        with self.journal.writing() as entry:
            return recording.end(entry, which, state, answer, details, correcting)

    def add(
        self,
        params_or_options: Params | Sequence[Params],
        answer: Any,
        *,
        person: Person = None,
        feedback: Feedback | str | Mapping[str, Any] | None = None,
        block: str | int | None = None,
        key: str | int | None = None,
        sd: float | Mapping[str, float] | None = None,
        gradient: Mapping[str, float] | Sequence[float] | None = None,
        cost: float | None = None,
        tags: Mapping[str, Any] | None = None,
        state: str | None = "answered",
        reason: str | None = None,
    ) -> Trial:
        """Record something that was not asked. The same `key` again adds nothing.

        With None for the answer, `state` is "failed", "skipped" or "pending".
        """
        question = {"person": person, "feedback": feedback, "block": block, "key": key, "state": state}
        details = {"sd": sd, "gradient": gradient, "cost": cost, "tags": tags, "reason": reason}
        with self.journal.writing() as entry:
            return recording.add(entry, params_or_options, answer, question | details)

    def add_many(self, rows: Iterable[Mapping[str, Any]], names: Sequence[str] | None = None) -> list[Trial]:
        """Record all of these or none. An error calls its row by its entry in `names`.

        A row has `params`, `answer` and `add`'s keywords. To end a pending trial, it has `trial`,
        `answer` or `state`, and `tell`'s keywords; with `correct=True` it changes an ended one.
        """
        rows = listed("rows", rows, MAX_ADDED)
        with self.journal.writing() as entry:
            return recording.add_rows(entry, rows, names)

    def undo(self, person: Person = None, trial: Trial | int | None = None) -> Trial:
        """Put that person's last trial back to pending. Naming the trial makes a repeat harmless."""
        person = name_or_none("person", person)
        with self.journal.writing() as entry:
            history = entry.history
            ended = (each for each in reversed(history.ended.values()) if each.person == person)
            target = next(ended, None) if trial is None else recording.find(history, trial)
            if target is None or person not in (None, target.person):
                whose = "without a person" if person is None else f"by {shown(person)}"
                raise NotFound(f"There is no answer {whose} to undo.")
            if target.state != "pending":
                entry.append("undo", id=target.id)
            return history.trial(target.id).detached()

    def set_range(self, name: str, low: Any, high: Any, person: Person = None) -> None:
        """Narrow or widen a range, or lock it with equal ends. Earlier results still count."""
        with self.journal.writing() as entry:
            entry.append(
                "range", **range_facts(entry.history, name, low, high, name_or_none("person", person))
            )

    def claim(self, person: str, proof: str) -> bool:
        """Whether the name goes with this proof. One with no trials goes to the first who claims it."""
        person, proof = label("person", person), digest(label("proof", proof))
        with self.journal.writing() as entry:
            history = entry.history
            if person not in history.claims and person not in history.ids_by_person:
                entry.append("claim", person=person, digest=proof)
            return secrets.compare_digest(history.claims.get(person, ""), proof)

    def forget(self, person: str | int) -> None:
        """Erase that person's data for good."""
        name = name_or_none("person", person)
        with self.journal.writing() as entry:
            history = entry.history
            ids = set(history.ids_by_person.get(name, ()))
            if name is None or not (ids or name in {*history.set_ranges, *history.claims, *history.steps}):
                raise NotFound(f"There is no person {shown(name)} in this study.")
            entry.erase(lambda event: event.get("person") == name or event.get("id") in ids)
        self._engine.forget()

    def best(self, person: Person = None, fixed: Params | None = None) -> Estimate:
        """The settings to use. Without `person`, the population's."""
        history = self.journal.snapshot()
        return self._engine.best(history, self._request(history, person, fixed))

    def pareto(self, person: Person = None) -> list[Estimate]:
        """The estimates that no other beats on every objective."""
        history = self.journal.snapshot()
        return self._engine.pareto(history, self._request(history, person, None))

    def predict(
        self, list_of_params: Iterable[Params], person: Person = None, outcome: str | None = None
    ) -> Prediction:
        """The true value at these settings. `outcome` defaults to the first objective."""
        history = self.journal.snapshot()
        settings = _settings(history, list_of_params)
        if outcome is not None:
            one_of("outcome", outcome, history.spec.signs)
        return self._engine.predict(history, settings, name_or_none("person", person), outcome)

    def promise(self, list_of_params: Iterable[Params], person: Person = None) -> Any:
        """The acquisition: what the next trial could gain at these settings, from 0 to 1 at the highest."""
        history = self.journal.snapshot()
        return self._engine.promise(
            history, _settings(history, list_of_params), self._request(history, person, None)
        )

    @property
    def spec(self) -> Spec:
        with self.journal.reading() as history:
            return history.spec

    @property
    def space(self) -> Space:
        """The parameters, wide enough for every trial so far. `ranges` gives those in force."""
        with self.journal.reading() as history:
            return history.space

    def ranges(self, person: Person = None) -> Ranges:
        with self.journal.reading() as history:
            return history.ranges(name_or_none("person", person))

    @property
    def version(self) -> int:
        """Grows with every change to the study."""
        with self.journal.reading() as history:
            return history.length

    @property
    def learns_from(self) -> int:
        """How many earlier studies."""
        with self.journal.reading() as history:
            return len(history.lessons)

    @property
    def people(self) -> list[str]:
        with self.journal.reading() as history:
            return [person for person in history.ids_by_person if person is not None]

    @property
    def trials(self) -> list[Trial]:
        return [trial.detached() for trial in self.journal.snapshot().trials.values()]

    def trial(self, trial_id: int) -> Trial:
        with self.journal.reading() as history:
            return recording.find(history, trial_id).detached()

    def trials_of(self, person: Person) -> list[Trial]:
        with self.journal.reading() as history:
            return [trial.detached() for trial in history.trials_of(name_or_none("person", person))]

    def to_frame(self) -> Any:
        """Every trial, as a pandas data frame."""
        from dialin.tables import to_frame

        return to_frame(self)

    def plot(self, kind: str = "progress", **options: Any) -> "Figure":
        from dialin.plots import plot

        return plot(self, kind, **options)

    def report(self, path: Source) -> None:
        """Write one self-contained HTML file."""
        from dialin.plots import report

        report(self, path)

    def serve(self, preview: Any = None, **options: Any) -> Any:
        """The web pages for this study."""
        from dialin.web import serve_study

        return serve_study(self, preview, **options)

    __repr__ = display.study_line
    __str__ = display.study_text
    _repr_html_ = display.study_html


def _settings(history: History, list_of_params: object) -> list[Params]:
    most = min(MAX_PREDICTIONS, MAX_PREDICTED_VALUES // len(history.space.names))
    settings = listed("The settings to predict", list_of_params, most)
    return [history.space.check("Each setting", params) for params in settings]
