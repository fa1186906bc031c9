"""History to next question, and history to estimate.

Every result is a function of the history alone: what the engine keeps between calls is only a cache.
"""

import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from dialin.acquisition import rules
from dialin.errors import Conflict, Invalid, NotFound, shown
from dialin.feasibility import Feasible, Request
from dialin.feedback import Feedback, YesNo
from dialin.goals import goal_of
from dialin.goals.boundary import Boundary
from dialin.gp.linalg import Array, one_thread
from dialin.inference import Findings
from dialin.models.frame import Frame
from dialin.models.modelling import Modeller
from dialin.records import Estimate, Group, History, Prediction, Share, Skill, Trial
from dialin.space import Params
from dialin.strategies import strategy_for
from dialin.strategies.strategy import Scorer, Situation
from dialin.tuned import TUNED


class Engine:
    """`surrogate` and `scorer` are the user's code, of which the log has only the names."""

    def __init__(self, surrogate: Any = None, scorer: Scorer | None = None) -> None:
        self._surrogate, self._scorer = surrogate, scorer
        self._kept: Modeller | None = None

    def forget(self) -> None:
        self._kept = None

    def modeller(self, history: History) -> Modeller:
        kept = self._kept
        if kept is None or kept.frame.spec is not history.spec or kept.frame.space is not history.space:
            kept = self._kept = Modeller(Frame(history.spec, history.space), self._surrogate)
        return kept

    @one_thread()
    def waiting(self, history: History, request: Request) -> Trial | None:
        if all(trial.person != request.person for trial in history.pending.values()):
            return None
        return Feasible(history, request, self.modeller(history)).waiting()

    @one_thread()
    def is_safe(self, history: History, trial: Trial) -> bool:
        """Where steps or limits guard a person, all rules hold also for what they reopen or make by hand."""
        if not (history.spec.max_step or history.spec.limits):
            return True
        return Feasible(history, Request(trial.person), self.modeller(history)).would_ask(trial)

    @staticmethod
    def outdated(before: History, now: History, request: Request) -> bool:
        """Whether questions worked out from the earlier history may no longer be asked."""
        person = request.person
        return (
            before.spec is not now.spec
            or before.ranges(person) != now.ranges(person)
            or before.ids_by_person.get(person) != now.ids_by_person.get(person)
            or (
                bool(now.spec.max_step or now.spec.limits)
                and before.trials_of(person) != now.trials_of(person)
            )
        )

    @one_thread()
    def questions(self, history: History, request: Request, count: int) -> list[dict[str, Any]]:
        """The facts of each new trial."""
        spec, modeller, person = history.spec, self.modeller(history), request.person
        self._check_code(history)
        if request.same:  # the trial most worth asking sets the values
            [first] = self.questions(
                history, replace(request, same=(), feedback=_one_option(request.feedback or spec.feedback)), 1
            )
            request = request.sharing(first["options"][0], history.space)
        answers, own = modeller.answers(history, spec.objectives[0], person), len(history.trials_of(person))
        # Advice that points to a lesser peak is never contradicted there, so now and then it is set aside.
        size = modeller.frame.region(history.ranges(person, request.fixed)).free.sum()
        advised = bool((own + 1) % TUNED.unadvised_every or own <= size)
        fit, questions = (
            cache(partial(modeller.models, history, person, advised=advised)),
            list[dict[str, Any]](),
        )
        passed = partial(Findings(history, modeller).needs_no_check, answers)
        ranked = partial(modeller.ranked, answers)
        for turn in range(count):
            # By the person's own count, so that what others do meanwhile changes nothing.
            rng = np.random.default_rng([spec.seed, zlib.crc32(repr(person).encode()), own + turn])
            feasible = Feasible(history, request, modeller, [each["options"] for each in questions])
            strategy = strategy_for(
                Situation(feasible, answers, fit, ranked, rng, self._scorer, beats_chance=passed)
            )
            proposals = strategy.propose()
            if (
                feasible.feedback.size > 1 and feasible.feedback.geometry.axes < 2
            ):  # people favour some places
                proposals = proposals[:, rng.permutation(proposals.shape[1])]
            questions.append(
                request.facts()
                | {
                    "options": (options := feasible.vetted(proposals, strategy.repeats)),
                    "warning": feasible.warning,
                    **(self._outlook(history, person, options) if spec.limits else {}),
                    "starts": feasible.starts_held or None,
                    "strategy": strategy.describe(),
                    "model": strategy.model.name if strategy.uses_model else None,
                }
            )
        return questions

    def _outlook(self, history: History, person: str | None, options: list[Params]) -> dict[str, Any]:
        modeller, rows = self.modeller(history), history.space.encode(options)
        predicted: list[dict[str, Any]] = [{} for _ in options]
        for outcome in history.spec.signs:
            if (model := modeller.model(history, outcome, person)).count:
                found = model.predict(rows)
                for each, *figures in zip(predicted, found.mean, found.low, found.high):
                    each[outcome] = dict(zip(("value", "low", "high"), (float(f"{x:.6g}") for x in figures)))
        conditions = modeller.conditions(history, person)
        risk = -np.expm1(conditions.log_within_limits(rows, widened=True).min())
        known = len(conditions.limits) == len(history.spec.limits)
        return {"predicted": predicted, "risk": round(float(risk), 4) + 0.0 if known else None}

    def _check_code(self, history: History) -> None:
        spec = history.spec
        if spec.surrogate and spec.surrogate != type(self._surrogate).__name__:
            name, keyword, usual = spec.surrogate, "surrogate", None
        elif isinstance(spec.acquisition, rules.Custom) and self._scorer is None:
            name, keyword, usual = spec.acquisition.name, "acquisition", "auto"
        else:
            return
        raise Conflict(
            f"This study asks by the {keyword} {name}, which is code and is not stored. In Python, give it "
            f"to Study again as {keyword}=..., or give {keyword}={usual!r} to go on without it."
        )

    @one_thread()
    def best(self, history: History, request: Request) -> Estimate:
        return goal_of(history, request, self.modeller(history)).best()

    @one_thread()
    def conclusion(self, history: History, request: Request) -> tuple[Params, bool]:
        return goal_of(history, request, self.modeller(history)).conclusion()

    @one_thread()
    def preference(self, history: History, request: Request, params: object) -> list[Params]:
        """The settings, if they could be this person's best; and those that they are preferred to."""
        if len(history.spec.objectives) > 1:
            raise Invalid("prefer needs one objective. With several, choose from pareto().")
        space, feasible = history.space, Feasible(history, request, self.modeller(history))
        row = space.encode([favourite := space.check("params", params)])
        for name, value in space.flat(favourite).items():
            if (ends := feasible.region.ranges.get(name)) and not space[name].encloses(ends, (value, value)):
                raise Invalid(
                    f"{name} is searched from {ends[0]} to {ends[1]}; got {value}. Widen that first."
                )
        goal = None
        with suppress(NotFound):
            goal = goal_of(history, request, self.modeller(history))
        # Without a person, the best is everyone's, and so must keep everyone's limits.
        if not feasible.recommendable.holds(row)[0] or (goal and not goal.may_recommend(row)):
            rules = shown(history.spec.constraints)
            raise Invalid(f"A favourite must be among any candidates, and keep the constraints {rules}.")
        with suppress(NotFound):
            if goal and (best := goal.best().params) != favourite:
                return [favourite, best]
        others = feasible.region.sample(8, np.random.default_rng([history.spec.seed, history.last_id]))
        furthest = ((space.features(others) - space.features(row)) ** 2).sum(1).argmax()
        return [favourite, feasible.region.decode(others)[furthest]]

    @one_thread()
    def pareto(self, history: History, request: Request) -> list[Estimate]:
        return goal_of(history, request, self.modeller(history)).pareto()

    @one_thread()
    def importance(self, history: History, person: str | None, outcome: str | None) -> dict[str, Share]:
        return Findings(history, self.modeller(history), outcome).importance(person)

    @one_thread()
    def skill(self, history: History, person: str | None) -> Skill:
        return Findings(history, self.modeller(history)).skill(person)

    @one_thread()
    def groups(self, history: History) -> list[Group]:
        camps = Findings(history, self.modeller(history)).camps()
        return [
            Group(people, self.best(history.among(people) if len(camps) > 1 else history, Request()))
            for people in camps
        ]

    @one_thread()
    def boundary(self, history: History, request: Request) -> Boundary:
        if not history.spec.has_threshold:
            raise Invalid(
                f"A threshold needs a goal such as Threshold(0.75); got goal={history.spec.goal!r}."
            )
        return Boundary(history, request, self.modeller(history))

    @one_thread()
    def account(self, history: History) -> tuple[dict[str, str], str]:
        """How each outcome's model, and the goal, describe themselves."""
        goal = goal_of(history, Request(), self.modeller(history))
        models = {outcome: goal.model_of(outcome) for outcome in history.spec.signs}
        return {outcome: each.describe() for outcome, each in models.items() if each.count}, goal.describe()

    @one_thread()
    def predict(
        self, history: History, settings: list[Params], person: str | None, outcome: str | None
    ) -> Prediction:
        outcome = outcome or history.spec.objectives[0]
        findings = Findings(history, self.modeller(history), outcome)
        if not (model := findings.model(person)).count:
            raise NotFound(f"There is no answer about {outcome} to predict from yet.")
        found = model.predict(history.space.encode(settings))
        if history.spec.feedback_of(outcome).size > 1 and not findings.effect(person, model.informed):
            # A model of taste finds a favourite in random choices too.
            return replace(found, low=np.minimum(found.low, 0), high=np.maximum(found.high, 0))
        return found

    @one_thread()
    def promise(self, history: History, settings: list[Params], request: Request) -> Array:
        spec, modeller, person = history.spec, self.modeller(history), request.person
        models, rows = modeller.models(history, person, person is None), history.space.encode(settings)
        if not len(rows) or not models.objectives[0].count:
            return np.ones(len(rows))
        feasible = Feasible(history, request, modeller)
        answers, rng = modeller.answers(history, spec.objectives[0], person), np.random.default_rng(spec.seed)
        scores = strategy_for(
            Situation(
                feasible, answers, lambda: models, partial(modeller.ranked, answers), rng, fantasizes=False
            ),
            usual=True,
        ).score(rows)
        if isinstance(spec.acquisition, rules.UCB):
            return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))
        return np.asarray(np.exp(scores - scores.max()))


def _one_option(feedback: Feedback) -> Feedback:
    return feedback if feedback.size == 1 else YesNo()
