"""`Study`: checks each call, writes it to the log, and asks the engine. Every interface goes through it."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialin import storage as stores
from dialin.acquisition.rules import Custom, Rule
from dialin.details import DETAILS
from dialin.errors import Invalid, NotFound, label, listed, shown, whole
from dialin.feedback import BestOf, Feedback
from dialin.records import History, Trial, favourites
from dialin.records.aims import Aim
from dialin.records.facts import name_or_none, range_facts
from dialin.records.history import digest
from dialin.records.spec import OPTIONS
from dialin.space import Candidates, Params, Space
from dialin.study import recording
from dialin.study.describing import Describing
from dialin.study.journal import Journal
from dialin.study.reading import Person, StudyReader, request_of
from dialin.study.revision import KEEP, Keep, begin_or_resume, revised, sources_from

if TYPE_CHECKING:
    from dialin.strategies.strategy import Scorer

Source = stores.Storage
Kind = Feedback | str | Mapping[str, Any]

MAX_BATCH = 500
MAX_ADDED = 200_000
MAX_EARLIER = 200


class Study(StudyReader, Describing):
    """A search for the best settings, one question at a time.

    The same call later resumes a stored study. An option that it gives replaces the stored one, if that fits
    the data, and one that it leaves out keeps its stored value. A trial may be given as a `Trial` or as its
    id. A person or a block is text or a whole number, and 7 is the same as "7".

    Args:
        space: a dict from name to (low, high), a list of values, `Real`, `Integer`, `Levels`, `Category`
            or `Vector`; or `Candidates`.
        goal: "minimize", "maximize", a `Target` or a `Threshold`; or a dict of those by outcome, where
            "track" is one that is only recorded or limited. `Number` needs it. Without it, yes and higher
            ratings are better. A preferred option is better whatever the goal.
        feedback: the kind of answer; by default `Number()`. The forms of a study file, such as "yes-no",
            work too. With a dict of kinds by outcome, the answer is a dict, in which a gallery's measurements
            are lists with one for each option. An answer by outcome may leave out any but one.
        constraints: texts such as "a + b <= 1" on parameters, or "pain <= 3" on outcomes. [] removes them.
        start: each person's first settings, in order. Each is asked until it has been run. In a gallery they
            fill the first questions' options.
        max_step: the most that an ordered parameter moves from a person's last trial that was run, as a
            share of its declared range, or a dict of shares by name. After a comparison it counts from the
            preferred option. A start, and a context that `fixed` gives, are exempt. None removes it.
        acquisition: "auto" by default; or "ei", "pi", "ucb", "thompson", "random" (a control), an object
            from `dialin.acquisition`, or a function. The function gets a dict with an array of values for
            each parameter and returns a score for each row; the highest allowed row is asked.
        surrogate: for numbers, a scikit-learn ensemble in place of the Gaussian process. Of this and of an
            acquisition function only the name is stored, so `ask` needs them given again.
        cautious: with True, ask only what is very likely within every limit on an outcome, and widen that
            ground step by step. With False, a trial may cross. None, the default, is True where there is a
            `start` or a `max_step`, or the trial is for a named person.
        pool: whether people's answers inform each other; by default True.
        drift: whether the best setting may move as trials go by; by default False.
        fidelity: the name of an ordered parameter, such as epochs, that makes a trial cheaper and rougher.
            Its highest value is the real thing, and `best` is there. The search chooses how rough each trial
            is. Cost is learned from `tell`'s `cost`; without that, it is in proportion to the value.
        learn_from: earlier studies, or their paths. Their answers are copied as they stand at this call.
            [] erases the copy.
        seed: by default random, then stored. On one machine, one seed and the same answers in the same order
            give the same questions, across restarts.
        name: which of a database's studies this is; by default the file's stem.
        storage: a file's path or a PostgreSQL URL; by default, memory.

    Raises:
        Invalid: an option cannot be used, or does not fit the stored trials.
        StorageError: the database cannot be used.

    Example:
        >>> study = dialin.Study({"cadence": (80, 130)}, goal="minimize", storage="walk.db")
        >>> trial = study.tell(study.ask(), 312.5)
        >>> study.best().params
        {'cadence': 105.0}
    """

    def __init__(
        self,
        space: Mapping[str, Any] | Candidates,
        *,
        goal: Aim | Mapping[str, Any] | None = KEEP,
        feedback: Kind = KEEP,
        constraints: Iterable[str] = KEEP,
        start: Iterable[Params] = KEEP,
        max_step: float | Mapping[str, float] | None = KEEP,
        acquisition: "str | Rule | Mapping[str, Any] | Scorer" = KEEP,
        surrogate: Any = KEEP,
        cautious: bool | None = KEEP,
        pool: bool = KEEP,
        drift: bool = KEEP,
        fidelity: str | None = KEEP,
        learn_from: Iterable["Study | Source"] = KEEP,
        seed: int | None = None,
        name: str | None = None,
        storage: Source | None = None,
    ) -> None:
        given = {option: value for option, value in locals().items() if option in OPTIONS}
        given["seed"] = KEEP if seed is None else seed
        scorer = acquisition if callable(acquisition) and not isinstance(acquisition, type) else None
        if scorer:
            given["acquisition"] = Custom(getattr(scorer, "__name__", type(scorer).__name__))
        if surrogate is not None and not isinstance(surrogate, Keep):
            from dialin.models.forest import check_surrogate

            given["surrogate"] = check_surrogate(surrogate)
        self._code = (None if surrogate is KEEP else surrogate, scorer)
        name = stores.name_to_use(storage, name, "study")
        try:  # no file is made until the options have been checked
            stored = self._connect(storage, name, create=False)
        except NotFound:
            stored = History()
        spec, sources = revised(Space(space), given, stored), None
        spec.check_feasible()
        if learn_from is not KEEP:
            earlier = listed("learn_from", learn_from, MAX_EARLIER)
            earlier = [each if isinstance(each, Study) else Study.open(each) for each in earlier]
            sources = sources_from([study.journal.snapshot() for study in earlier], spec)
        if not stored.length:
            self._connect(storage, name, create=True)
        checked = {name: each if isinstance(each, Keep) else vars(spec)[name] for name, each in given.items()}
        begin_or_resume(self.journal, spec, checked, sources)

    def _connect(self, storage: Source | None, name: str, create: bool) -> History:
        self.name, self.storage = name, None if storage is None else stores.locate(storage)
        self.journal = Journal(stores.open_log(storage, name, create=create))
        return self.journal.snapshot()

    @classmethod
    def open(cls, source: Source, name: str | None = None) -> "Study":
        """A study as it was stored.

        Args:
            source: a database's path or URL, or a study file.
            name: which study, where the database has several.

        Raises:
            NotFound: there is no such file or study. Nothing is created.

        Example:
            >>> _ = dialin.Study({"x": (0, 1)}, goal="minimize", storage="lab.db")
            >>> dialin.Study.open("lab.db").spec.goal
            'minimize'
        """
        if not isinstance(source, str | os.PathLike):
            raise Invalid(f"A study is opened from a path or a URL; got {shown(source)}.")
        if Path(source).suffix.lower() == ".toml":
            from dialin.studyfile import load

            if not isinstance(study := load(source).study, Study):
                raise Invalid(f"{source} is an A/B test; use Bandit.open.")
            return study
        study = cls.__new__(cls)
        study._connect(source, stores.name_to_open(source, name, "study"), create=False)
        return study

    def ask(
        self,
        person: Person = None,
        fixed: Params | None = None,
        feedback: Kind | None = None,
        block: str | int | None = None,
    ) -> Trial:
        """The next question.

        Args:
            person: who is asked. They get their pending trial back, if it still fits request and rules.
            fixed: values to pin. Unless they are a context, they must keep to `max_step` and caution.
            feedback: another kind, this once.
            block: a day or a batch, with a baseline of its own.

        Returns:
            A pending `Trial`.

        Raises:
            Exhausted: nothing is left to try.
            Conflict: rules or pins cannot all hold, or a `surrogate` or acquisition function is missing.

        Example:
            >>> study = dialin.Study({"x": (0, 1), "slope": (0, 10)}, goal="minimize")
            >>> study.ask("ada", fixed={"slope": 2}).params
            {'x': 0.5, 'slope': 2.0}
        """
        return self._ask(1, (person, fixed, feedback, block), resume=person is not None)[0]

    def ask_many(
        self,
        n: int,
        person: Person = None,
        fixed: Params | None = None,
        feedback: Kind | None = None,
        block: str | int | None = None,
        same: Iterable[str] = (),
    ) -> list[Trial]:
        """New trials that differ from each other and from those pending, to be run in any order.

        Args:
            n: how many.
            same: parameters of which the batch shares one value, such as an oven's heat. The search chooses
                it. The other arguments, and the errors, are those of `ask`.

        Example:
            >>> len(dialin.Study({"x": (0, 1)}, goal="minimize").ask_many(3))
            3
        """
        return self._ask(whole("n", n, 1, MAX_BATCH), (person, fixed, feedback, block, same), resume=False)

    def _ask(self, n: int, wishes: tuple[Any, ...], resume: bool) -> list[Trial]:
        history = self.journal.snapshot()
        request = request_of(history, *wishes)
        if resume and (waiting := self.engine.waiting(history, request)):
            return [waiting.detached()]
        questions = self.engine.questions(history, request, n)  # the slow part, with no lock held
        with self.journal.writing() as entry:
            if self.engine.outdated(history, entry.history, request):
                request = request_of(history := entry.history.snapshot(), *wishes)
                if resume and (waiting := self.engine.waiting(history, request)):
                    return [waiting.detached()]
                questions = self.engine.questions(history, request, n)
            return [recording.begin(entry, asked=True, **each) for each in questions]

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
        reason: str | None = None,
    ) -> Trial:
        """Record the answer. The same answer again is harmless.

        Args:
            trial_or_id: the trial.
            answer: as its kind of feedback takes it.
            sd: this result's standard error, 0 if it is exact; with several outcomes, a dict. Without it,
                `Number`'s `noise` applies.
            params: the settings that were really used, where they differ. Name only those.
            gradient: the objective's slope along real parameters, as a dict, or a list with one for each.
            cost: what the trial cost, above 0, in any one unit. The search weighs gain against it.
            tags, reason: your own notes, as JSON and as text. The model ignores them.

        Returns:
            The answered `Trial`.

        Raises:
            Invalid: the answer does not fit the question.
            Conflict: the trial has ended otherwise. Use `correct` or `undo`.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.tell(study.ask(), 3.2, sd=0.1, params={"x": 0.49})
            Trial(id=1, params={'x': 0.49}, state='answered', answer=3.2)
        """
        return self._end(trial_or_id, "answered", answer, _details(locals()) | {"params": params})

    def fail(self, trial: Trial | int, reason: str | None = None) -> Trial:
        """These settings do not work. The search learns to avoid them.

        Args:
            trial: the trial. The result and the errors are those of `tell`.
            reason: a note on why.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.fail(study.ask(), "it never set").state
            'failed'
        """
        return self._end(trial, "failed", None, {"reason": reason})

    def skip(self, trial: Trial | int) -> Trial:
        """The trial was not run. The search learns nothing. The result and the errors are those of `tell`."""
        return self._end(trial, "skipped", None, {})

    def correct(self, trial: Trial | int, answer: Any, **details: Any) -> Trial:
        """Change an answer. The log keeps both.

        Args:
            trial: one that has ended.
            answer: the right one.
            details: any of `tell`'s keywords. Those left out stay as they were.

        Raises:
            Conflict: the trial is pending.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.correct(study.tell(study.ask(), 37.2), 372).earlier_answers
            (37.2,)
        """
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
        feedback: Kind | None = None,
        block: str | int | None = None,
        key: str | int | None = None,
        sd: float | Mapping[str, float] | None = None,
        gradient: Mapping[str, float] | Sequence[float] | None = None,
        cost: float | None = None,
        tags: Mapping[str, Any] | None = None,
        state: str | None = "answered",
        reason: str | None = None,
    ) -> Trial:
        """Record something that was not asked.

        Args:
            params_or_options: the settings, or a list with those of each option. Settings outside the ranges
                inform the model, and are never asked or recommended.
            answer: as for `tell`, or None.
            key: the same key again adds nothing.
            state: with None as the answer, "failed", "skipped" or "pending". The other keywords are those of
                `ask`, `tell` and `fail`.

        Returns:
            The new `Trial`.

        Raises:
            Invalid: such as for a value so far outside its range that it looks like a slip of units.

        Example:
            >>> dialin.Study({"x": (0, 1)}, goal="minimize").add({"x": 0.2}, 7.5)
            Trial(id=1, params={'x': 0.2}, state='answered', answer=7.5)
        """
        question = {"person": person, "feedback": feedback, "block": block, "key": key, "state": state}
        with self.journal.writing() as entry:
            return recording.add(entry, params_or_options, answer, question | _details(locals()))

    def add_many(self, rows: Iterable[Mapping[str, Any]], names: Sequence[str] | None = None) -> list[Trial]:
        """Record all of these, or none.

        Args:
            rows: dicts of `params`, `answer` and `add`'s keywords. To end a pending trial, a row has `trial`,
                `answer` or `state`, and `tell`'s keywords; with `correct=True` it changes an ended one.
            names: what an error calls each row.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> len(study.add_many({"params": {"x": x}, "answer": x**2} for x in (0.1, 0.9)))
            2
        """
        rows = listed("rows", rows, MAX_ADDED)
        with self.journal.writing() as entry:
            return recording.add_rows(entry, rows, names)

    def undo(self, person: Person = None, trial: Trial | int | None = None) -> Trial:
        """Put a person's last ended trial back to pending.

        Args:
            person: whose.
            trial: the trial meant. Naming it makes a repeat harmless.

        Raises:
            NotFound: there is none to undo.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> _ = study.tell(study.ask("ada"), 5)
            >>> study.undo("ada").state
            'pending'
        """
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
        """Narrow or widen a range. Earlier results still count.

        Args:
            name: the parameter.
            low, high: its ends. Equal ends lock it.
            person: for them alone. A person's own range outranks the shared one.

        Raises:
            Invalid: no settings would be left.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.set_range("x", 0, 0.2, person="ada")
            >>> study.ask("ada").params
            {'x': 0.1}
        """
        person = name_or_none("person", person)
        with self.journal.writing() as entry:
            for column in entry.history.space.columns(name):
                entry.append("range", **range_facts(entry.history, column, low, high, person))

    def prefer(self, params: Params, person: Person = None, *, key: str | int | None = None) -> Trial:
        """Record a favourite made by hand: that person's `best` until their later answers say otherwise.

        Their next comparisons include it; with other feedback, it is asked once. It falls when a comparison
        prefers something else, or when the answers since, taken alone, clearly favour other settings.
        `undo` takes it back.

        Args:
            params: the settings.
            person: whose favourite.
            key: the same key again adds nothing.

        Returns:
            A `Trial` in which they chose these settings over their best until now, or over far-off ones.

        Raises:
            Invalid: the settings are outside that person's ranges, the constraints or the likely limits; or
                the study has several objectives.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2))
            >>> _ = study.prefer({"x": 0.83}, "ada")
            >>> study.best("ada").params
            {'x': 0.83}
        """
        history = self.journal.snapshot()
        options = self.engine.preference(history, request_of(history, person), params)
        return self.add(options, 0, person=person, feedback=BestOf(2), key=key, tags={favourites.TAG: True})

    def claim(self, person: str, proof: str) -> bool:
        """Whether the name goes with this proof. The participant's page uses it to tie an id to a browser.

        Args:
            person: a name. One with no trials goes to the first proof that claims it.
            proof: a secret, of which only the SHA-256 is stored.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.claim("ada", "first"), study.claim("ada", "second")
            (True, False)
        """
        person, proof = label("person", person), digest(label("proof", proof))
        with self.journal.writing() as entry:
            history = entry.history
            if person not in history.claims and person not in history.ids_by_person:
                entry.append("claim", person=person, digest=proof)
            return secrets.compare_digest(history.claims.get(person, ""), proof)

    def forget(self, person: str | int) -> None:
        """Erase a person's data for good. docs/storage.md says what can be left, and where.

        Raises:
            NotFound: there is no such person.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="minimize")
            >>> study.forget(study.ask("ada").person)
            >>> study.people
            []
        """
        name = name_or_none("person", person)
        with self.journal.writing() as entry:
            history = entry.history
            ids = set(history.ids_by_person.get(name, ()))
            if name is None or not (ids or name in {*history.set_ranges, *history.claims, *history.steps}):
                raise NotFound(f"There is no person {shown(name)} in this study.")
            entry.erase(lambda event: event.get("person") == name or event.get("id") in ids)
        self.engine.forget()

    def serve(self, preview: Any = None, **options: Any) -> Any:
        """Run the web pages for this study. docs/web.md has examples.

        Args:
            preview: what shows the settings: a file's path, or a function that takes them as keywords.
            options: the keys of a study file's [page], and those of `dialin serve`.
        """
        from dialin.web import serve_study

        return serve_study(self, preview, **options)


def _details(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in DETAILS}
