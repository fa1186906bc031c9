"""From a study's history to its models: whose answers count for whom, and which explanation wins."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from dialin.feedback import Feedback, Number, YesNo
from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array
from dialin.models import ideal
from dialin.models.answers import Answers
from dialin.models.cache import Cache, checkpoint
from dialin.models.forest import fit_forest
from dialin.models.frame import Frame
from dialin.models.individual import Explanation, fit_alone
from dialin.models.model import Model
from dialin.models.pooling import Pool, tune_together, without_outliers
from dialin.models.ranked import fit_ranked
from dialin.records import Description, History, Trial
from dialin.records.history import SourceTask
from dialin.space.constraints import Limit
from dialin.tuned import TUNED

# The people whose comparisons shape a newcomer's ideal point, and the answers of each.
_MAX_ADVISERS, _MIN_ADVICE, _MAX_ADVICE = 6, 5, 42


@dataclass(frozen=True)
class Models:
    """All that bears on a choice of settings."""

    objectives: list[Model]
    limits: list[tuple[Limit, Model]]
    works: Model | None = None
    cost: Model | None = None

    def log_within_limits(self, rows: Array, widened: bool = False) -> Array:
        chances = (model.log_chance_within(limit, rows, widened) for limit, model in self.limits)
        return sum(chances, np.zeros(len(rows)))

    def log_works(self, rows: Array) -> Array:
        if self.works is None:
            return np.zeros(len(rows))
        predictive = self.works.posterior(rows)
        return np.asarray(
            log_ndtr(predictive.mean / np.sqrt(predictive.variance + self.works.hyper.noise[Noise.VERDICT]))
        )

    def log_weight(self, rows: Array, limits: bool = True) -> Array:
        """What a gain at these rows is multiplied by."""
        weight = TUNED.failure_weight * self.log_works(rows) + (self.log_within_limits(rows) if limits else 0)
        if self.cost is not None and self.cost.scale is not None:
            weight -= self.cost.scale.back(self.cost.posterior(rows).mean)
        return np.asarray(weight)

    def fantasize(self, rows: Array, feedback: Feedback) -> "Models":
        return replace(
            self,
            objectives=[model.fantasize(rows, feedback) for model in self.objectives],
            limits=[
                (limit, model.fantasize(rows, model.frame.spec.feedback_of(limit.outcome)))
                for limit, model in self.limits
            ],
        )


def _advisers(answers: Answers, trials: list[Trial], sources: list[SourceTask]) -> list[Answers]:
    """Those who compared most before this person began, so that the person's prior stands still.

    Their answers are taken in a few at a time, so that many newcomers share one prior.
    """
    if not ideal.suits(answers):
        return []
    began = next((at for at, trial in enumerate(trials) if trial.person == answers.person), len(trials))
    studies = [*(each.trials for each in sources), trials[: checkpoint(began, TUNED.form_growth)]]
    by_person = defaultdict(list)
    for study, earlier in enumerate(studies):
        for trial in (trial for trial in earlier if trial.feedback.size > 1):
            by_person[study, trial.person].append(trial)
    most = sorted(by_person.values(), key=len, reverse=True)[:_MAX_ADVISERS]
    return [replace(answers, trials=own[:_MAX_ADVICE]) for own in most if len(own) >= _MIN_ADVICE]


class Modeller:
    """For one spec and space."""

    def __init__(self, frame: Frame, surrogate: Any) -> None:
        self.frame, self._surrogate = frame, surrogate if frame.spec.surrogate else None
        self._tunings, self._pools, self._models, self._answers = Cache(512), Cache(6), Cache(12), Cache(12)
        self._ideal, self._advised, self._rivals = Cache(1), Cache(16), Cache(32)
        # For `dialin.inference`, whose entries are small.
        self.findings = Cache(4096)
        self._derived: dict[tuple[int, str], tuple[Trial, Trial]] = {}

    def conditions(self, history: History, person: str | None, population: bool = False) -> Models:
        """Only what bears on whether settings may be used."""
        spec = history.spec
        counted = [t for t in history.ended.values() if spec.pool or population or t.person == person]
        limits = [(limit, self.model(history, limit.outcome, person, population)) for limit in spec.limits]
        limits = [(limit, model) for limit, model in limits if model.has_units]
        return Models([], limits, self._works(counted), None if population else self._cost(counted))

    def models(
        self, history: History, person: str | None, population: bool = False, advised: bool = True
    ) -> Models:
        objectives = [
            self.model(history, name, person, population, advised) for name in history.spec.objectives
        ]
        return replace(self.conditions(history, person, population), objectives=objectives)

    def answers(self, history: History, outcome: str, person: str | None) -> Answers:
        own = [trial for trial in history.answered(outcome, person) if trial.person == person]
        return self._answers.get(
            (outcome, person),
            own,
            lambda: Answers(self.frame, own, outcome, self.frame.sign(outcome), person=person),
        )

    def model(
        self,
        history: History,
        outcome: str,
        person: str | None,
        population: bool = False,
        advised: bool = True,
    ) -> Model:
        """With `population`, of everyone who answered; if that is one person, it is theirs.

        Hunches, other people and earlier studies are advice, and so is the belief in a single peak.
        """
        trials = history.answered(outcome, person)
        people = {trial.person for trial in trials}
        if population and len(people) > 1:
            return self._models.get(outcome, trials, lambda: self._pool(outcome, trials, []).population())
        answers = self.answers(history, outcome, people.pop() if population and people else person)
        # The others' answers are taken in a few at a time, so that most questions reuse the pool.
        others = (
            trials[: checkpoint(len(trials), TUNED.crowd_growth)]
            if history.spec.pool and len(answers) < len(trials)
            else []
        )
        if all(trial.person == answers.person for trial in others):
            others = []
        first = history.spec.objectives[0]
        sources = [each for each in history.sources if each.trials and outcome == (each.outcome or first)]
        description = history.description
        aside = not advised and len(answers) > 1 and self._surrogate is None
        is_advised = bool(others or sources or self.frame.hunched.any())
        if aside and is_advised and not ideal.suits(answers):
            return fit_alone(answers, False, self._tunings).model
        advisers = _advisers(answers, trials if history.spec.pool else [], sources)
        model = self._models.get(
            answers.key,
            [*answers.trials, *others, *sources, description, *(each.trials[-1] for each in advisers)],
            lambda: self._personal(
                answers,
                self._pool(outcome, others, sources) if others or sources else None,
                description,
                advisers,
            ),
        )
        # An ideal point knows of one peak. Once that is found, the Gaussian process looks for a higher.
        if aside and (model.spares_turns(is_advised) if isinstance(model, ideal.IdealPoint) else is_advised):
            return fit_alone(answers, False, self._tunings).model
        return model

    def ranked(self, answers: Answers, firm: bool) -> Model:
        return self._models.get(
            (answers.key, "ranked", firm), answers.trials, lambda: fit_ranked(answers, firm, self._tunings)
        )

    def ideal_points(self, description: Description | None) -> ideal.IdealPoints:
        return self._ideal.get(None, [description], lambda: ideal.IdealPoints(self.frame, description))

    def _personal(
        self, answers: Answers, pool: Pool | None, description: Description | None, advisers: list[Answers]
    ) -> Model:
        """The ideal point or a Gaussian process. That is decided at checkpoints; between, one is fitted."""
        if not ideal.suits(answers):
            return self._process(answers, pool).model
        points = alone = self.ideal_points(description)
        first = answers.first(checkpoint(min(len(answers), TUNED.ideal.decided_after), TUNED.form_growth))
        rival = self._rivals.get(first.key, [*first.trials, pool], lambda: self._process(first, pool))
        log_evidence, odds = alone.log_evidence(first), TUNED.ideal.log_odds * len(self.frame.space.names)
        advice = [alone, *(trial for each in advisers for trial in each.trials)]
        if advisers and (advised := self._advised.get(None, advice, lambda: alone.after(advisers))):
            if (with_advice := advised.log_evidence(first) + TUNED.crowd_log_odds) > log_evidence:
                points, log_evidence = advised, with_advice
        elif rival.advised:  # then only the Gaussian process takes advice, which is worth most at first
            odds = min(odds, TUNED.ideal.advice_fades * len(first))
        if log_evidence + odds > rival.log_evidence:
            return points.model(answers)
        return (rival if first is answers else self._process(answers, pool)).model

    def _process(self, answers: Answers, pool: Pool | None) -> Explanation:
        found = fit_alone(answers, False, self._tunings)
        if self._surrogate is not None and len(answers) > 1 and not answers.any_judged:
            return replace(found, model=fit_forest(self._surrogate, answers, found.model))
        options = [(found.log_evidence, found.model)]
        if self.frame.hunched.any() and answers.outcome == self.frame.spec.objectives[0]:
            hunched = fit_alone(answers, True, self._tunings)
            options.append((hunched.log_evidence + TUNED.hunch_log_odds, hunched.model))
        # A scale of their own fits a person's first few numbers by construction, which is no evidence.
        odds = np.inf if answers.numbers and len(answers) < 4 else TUNED.crowd_log_odds
        outliers = found.model.outliers
        if pool and (unseen := set(pool.outliers(answers)) - set(outliers)):  # alone, they pass for a peak
            options, outliers = [], (*outliers, *unseen)
        options += [
            (each.log_evidence + odds, each.model)
            for each in (pool.explanations(answers, outliers) if pool else ())
        ]
        log_odds, model = max(options, key=lambda option: option[0])
        return Explanation(model, log_odds, advised=model is not found.model)

    def _pool(self, outcome: str, trials: list[Trial], sources: list[SourceTask]) -> Pool:
        def make() -> Pool:
            first = trials[: checkpoint(len(trials), TUNED.crowd_refit_growth)]
            # A fit to numbers holds only on its own scale, which settles slowly.
            if len({t.person for t in first}) < 2 or (
                len(trials) < 200 and any(type(t.feedback) is Number for t in trials)
            ):
                first = trials
            hyper = self._tunings.get(
                ("pool", outcome),
                [*first, *sources],
                lambda: tune_together(self.frame, self._people(outcome, first, sources)),
            )
            return Pool(self.frame, self._people(outcome, trials, sources), hyper)

        return self._pools.get(outcome, [*trials, *sources], make)

    def _people(self, outcome: str, trials: list[Trial], sources: list[SourceTask]) -> list[Answers]:
        people = []
        for source, study in [*enumerate(sources), (None, SourceTask(self.frame.sign(outcome), trials))]:
            by_person = defaultdict(list)
            for trial in study.trials:
                by_person[trial.person if source is None else f"\0{source} {trial.person}"].append(trial)
            # An outcome that is carried by its name is in this study's units.
            units = None if study.outcome else source
            people += [
                Answers(self.frame, own, outcome, study.sign, units, who) for who, own in by_person.items()
            ]
        return without_outliers(people)

    def _recast(self, trial: Trial, outcome: str, feedback: Feedback, answer: Any) -> Trial:
        """The trial as an answer to another question. It is the same object each time, for the caches."""
        made = (Trial(trial.id, trial.options[:1], feedback, None, "answered", answer), trial)
        return self._derived.setdefault((id(trial), outcome), made)[0]

    def _side_model(self, outcome: str, trials: list[Trial]) -> Model:
        answers = Answers(self.frame, trials, outcome, 1)
        return self._models.get(answers.key, trials, lambda: fit_alone(answers, False, self._tunings).model)

    def _works(self, trials: list[Trial]) -> Model | None:
        if not any(trial.state == "failed" for trial in trials):
            return None
        tried = [trial for trial in trials if trial.state != "skipped"][-400:]
        return self._side_model(
            "\0works", [self._recast(t, "works", YesNo(), t.state == "answered") for t in tried]
        )

    def _cost(self, trials: list[Trial]) -> Model | None:
        costs = [self._recast(t, "cost", Number(), float(np.log(t.cost))) for t in trials if t.cost]
        return self._side_model("\0cost", costs) if len(costs) > 1 else None
