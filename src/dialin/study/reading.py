"""The calls of a `Study` that only read. None of them changes the next question."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dialin.errors import listed, one_of
from dialin.lazy import cached_property
from dialin.records import Estimate, Group, History, Prediction, Share, Skill, Spec, Trial
from dialin.records.facts import name_or_none
from dialin.space import Params, Ranges, Space
from dialin.storage import Storage
from dialin.study import printing, recording
from dialin.study.journal import Journal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dialin.feasibility import Request
    from dialin.study.engine import Engine

Person = str | int | None

MAX_PREDICTIONS, MAX_PREDICTED_VALUES = 1_000_000, 40_000_000


class StudyReader:
    name: str
    journal: Journal
    _code: tuple[Any, Any] = (None, None)  # the user's surrogate and acquisition function

    @cached_property
    def engine(self) -> "Engine":
        # On first use, as it loads SciPy and every model, and recording an answer needs neither.
        from dialin.study.engine import Engine

        return Engine(*self._code)

    def best(self, person: Person = None, fixed: Params | None = None) -> Estimate:
        """The settings to use.

        With several objectives, it is the point of the front that gives up least on any, as a share of that
        objective's span on the front.

        Args:
            person: whose best. Without one, the population's.
            fixed: values to hold, such as a context that you do not choose.

        Returns:
            An `Estimate`, within the ranges, constraints and limits in force.

        Raises:
            NotFound: there is no answer yet, or none within the limits.

        Example:
            >>> study = dialin.minimize(lambda x: (x - 0.3) ** 2, {"x": (0, 1)}, trials=10, seed=0)
            >>> round(study.best().params["x"], 1)
            0.3
        """
        history = self.journal.snapshot()
        return self.engine.best(history, request_of(history, person, fixed))

    def pareto(self, person: Person = None) -> list[Estimate]:
        """The tried settings that no other beats on every objective.

        Args:
            person: whose front. Without one, the population's.

        Returns:
            Their `Estimate`s, best first on the first objective.

        Raises:
            NotFound: as for `best`.

        Example:
            >>> study = dialin.minimize(lambda x: {"a": x, "b": -x}, {"x": (0, 1)}, goal=["a", "b"], trials=3)
            >>> len(study.pareto())
            3
        """
        history = self.journal.snapshot()
        return self.engine.pareto(history, request_of(history, person))

    def threshold(self, along: str, fixed: Params | None = None, person: Person = None) -> Estimate:
        """With a `Threshold` goal: where the outcome crosses the level, along one parameter.

        Args:
            along: an ordered parameter.
            fixed: the value of each other parameter.
            person: whose threshold. Without one, the population's.

        Returns:
            An `Estimate` whose `value`, `low` and `high` are values of that parameter. An end of the interval
            that is an end of the range means that the crossing may lie beyond it.

        Raises:
            NotFound: the answers so far show no crossing within the range.

        Example:
            >>> study = dialin.Study({"dose": (0, 10)}, goal=dialin.Threshold(49), seed=0)
            >>> for _ in range(8):
            ...     _ = study.tell(trial := study.ask(), trial.params["dose"] ** 2)
            >>> round(study.threshold("dose").value, 1)
            7.0
        """
        history = self.journal.snapshot()
        return self.engine.boundary(history, request_of(history, person, fixed)).threshold(along)

    def chance_above(self, list_of_params: Iterable[Params], person: Person = None) -> Any:
        """With a `Threshold` goal: how sure the study is that the outcome is above the level.

        Args:
            list_of_params: the settings.
            person: whose outcome. Without one, the population's.

        Returns:
            An array of chances. The boundary lies where they are one half.

        Example:
            >>> study = dialin.Study({"dose": (0, 10)}, goal=dialin.Threshold(49), seed=0)
            >>> for _ in range(8):
            ...     _ = study.tell(trial := study.ask(), trial.params["dose"] ** 2)
            >>> study.chance_above([{"dose": 5}, {"dose": 9}]).round(2).tolist()
            [0.0, 1.0]
        """
        history = self.journal.snapshot()
        rows = history.space.encode(_settings(history, list_of_params))
        return self.engine.boundary(history, request_of(history, person)).chance_above(rows)

    def predict(
        self, list_of_params: Iterable[Params], person: Person = None, outcome: str | None = None
    ) -> Prediction:
        """The true value at these settings.

        Args:
            list_of_params: the settings.
            person: whose value. Without one, the population's.
            outcome: by default, the first objective.

        Returns:
            A `Prediction`, with an entry for each.

        Raises:
            NotFound: there is no answer about that outcome yet.

        Example:
            >>> study = dialin.minimize(lambda x: 10 * x, {"x": (0, 1)}, trials=6, seed=0)
            >>> round(study.predict([{"x": 0.4}]).mean[0])
            4
        """
        history = self.journal.snapshot()
        settings = _settings(history, list_of_params)
        if outcome is not None:
            one_of("outcome", outcome, history.spec.signs)
        return self.engine.predict(history, settings, name_or_none("person", person), outcome)

    def importance(self, person: Person = None, outcome: str | None = None) -> dict[str, Share]:
        """Which parameters matter, by the answers alone, over the ranges in force.

        Args:
            person: whose answers. Without one, everyone's: a parameter that people disagree on matters.
            outcome: by default, the first objective.

        Returns:
            A `Share` for each parameter, in the space's order. While the answers could be chance, every `low`
            is 0.

        Raises:
            NotFound: there is no answer about that outcome yet.

        Example:
            >>> study = dialin.minimize(lambda x, y: 3 * x + y, {"x": (0, 1), "y": (0, 1)}, trials=12, seed=0)
            >>> round(study.importance()["x"].value, 1)
            0.9
        """
        history = self.journal.snapshot()
        if outcome is not None:
            one_of("outcome", outcome, history.spec.signs)
        return self.engine.importance(history, name_or_none("person", person), outcome)

    def groups(self) -> list[Group]:
        """The camps that people fall into, by their favourite settings for the first objective.

        Returns:
            A `Group` for each camp, the largest first. There is one, unless the answers show more. Each
            person who answered is in exactly one.

        Raises:
            NotFound: as for `best`.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, goal="maximize")
            >>> for person, favourite in enumerate([0.1, 0.9] * 5):
            ...     for x in (0, 0.2, 0.4, 0.6, 0.8, 1):
            ...         trial = study.add({"x": x}, -((x - favourite) ** 2), person=person)
            >>> [round(group.best.params["x"], 1) for group in study.groups()]
            [0.1, 0.9]
        """
        return self.engine.groups(self.journal.snapshot())

    def skill(self, person: Person = None) -> Skill:
        """How far one person's answers about the first objective beat chance, by their answers alone.

        Args:
            person: whose. Without one, the answers that name no person, or if all do, everyone's together.

        Returns:
            A `Skill`.

        Raises:
            NotFound: there is no answer from them yet.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.Rating(0, 10))
            >>> for grade in range(11):
            ...     trial = study.add({"x": grade / 10}, grade, person="ana")
            >>> study.skill("ana").beats_chance
            True
        """
        return self.engine.skill(self.journal.snapshot(), name_or_none("person", person))

    def promise(self, list_of_params: Iterable[Params], person: Person = None) -> Any:
        """The acquisition: what a trial at each of these settings could gain.

        Args:
            list_of_params: the settings.
            person: whose gain. Without one, the population's.

        Returns:
            An array, scaled so that the highest is 1.

        Example:
            >>> study = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=4, seed=0)
            >>> int(study.promise([{"x": 0}, {"x": 1}]).argmax())
            0
        """
        history = self.journal.snapshot()
        return self.engine.promise(history, _settings(history, list_of_params), request_of(history, person))

    @property
    def spec(self) -> Spec:
        """The options in force, checked, each under its own name."""
        with self.journal.reading() as history:
            return history.spec

    @property
    def space(self) -> Space:
        """The parameters, wide enough for every trial so far. `ranges` gives those in force."""
        with self.journal.reading() as history:
            return history.space

    def ranges(self, person: Person = None) -> Ranges:
        """The ranges in force for that person, or for everyone, as {name: (low, high)}."""
        with self.journal.reading() as history:
            return history.ranges(name_or_none("person", person))

    @property
    def version(self) -> int:
        """A number that grows with every change to the study."""
        with self.journal.reading() as history:
            return history.length

    @property
    def learns_from(self) -> int:
        """How many earlier studies it draws on."""
        with self.journal.reading() as history:
            return sum(source.outcome is None for source in history.sources)

    @property
    def people(self) -> list[str]:
        """Everyone who has a trial."""
        with self.journal.reading() as history:
            return [person for person in history.ids_by_person if person is not None]

    @property
    def trials(self) -> list[Trial]:
        """Every `Trial`, oldest first."""
        return [trial.detached() for trial in self.journal.snapshot().trials.values()]

    def trial(self, trial_id: int) -> Trial:
        """The `Trial` with this id. It raises `NotFound` if there is none."""
        with self.journal.reading() as history:
            return recording.find(history, trial_id).detached()

    def trials_of(self, person: Person) -> list[Trial]:
        """That person's `Trial`s, oldest first. For None, those without a person."""
        with self.journal.reading() as history:
            return [trial.detached() for trial in history.trials_of(name_or_none("person", person))]

    def to_frame(self: Any) -> Any:
        """Every trial, as a pandas data frame with the columns of `dialin export`."""
        from dialin.tables import to_frame

        return to_frame(self)

    def plot(self: Any, kind: str = "progress", **options: Any) -> "Figure":
        """A matplotlib figure.

        Args:
            kind: "progress", "model", "slices", "importance", "pareto", "fit" or "threshold".
            options: such as `person`, `outcome`, `fixed`, `parameters`, `theme` and `width`.

        Raises:
            NotFound: the answers so far give nothing to draw.

        Example:
            >>> study = dialin.minimize(lambda x: x, {"x": (0, 1)}, trials=4)
            >>> study.plot("model").savefig("model.png")
        """
        from dialin.plots import plot

        return plot(self, kind, **options)

    def report(self: Any, path: Storage) -> None:
        """Write one self-contained HTML file: the best, the figures, every trial, and the methods.

        Args:
            path: where. Only an earlier report is replaced.

        Example:
            >>> dialin.Study({"x": (0, 1)}, goal="minimize").report("report.html")
        """
        from dialin.plots import report

        report(self, path)

    __repr__ = printing.study_line
    __str__ = printing.study_text
    _repr_html_ = printing.study_html


def request_of(
    history: History,
    person: Person,
    fixed: object = None,
    feedback: object = None,
    block: object = None,
    same: object = (),
) -> "Request":
    from dialin.feasibility import Request

    shared = [same] if isinstance(same, str) else listed("same", same, len(history.space.names))
    return Request(
        name_or_none("person", person),
        {} if fixed is None else history.space.check_some("fixed", fixed),
        None if feedback is None else history.spec.check_feedback(feedback),
        name_or_none("block", block),
        [
            one_of("same", each, history.space.parameters)
            for name in shared
            for each in history.space.columns(name)
        ],
    )


def _settings(history: History, list_of_params: object) -> list[Params]:
    most = min(MAX_PREDICTIONS, MAX_PREDICTED_VALUES // len(history.space.names))
    settings = listed("The settings to predict", list_of_params, most)
    return [history.space.check("Each setting", params) for params in settings]
