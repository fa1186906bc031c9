"""One person's way through a study that has stages or conditions."""

import contextlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, shown
from dialin.protocol import asides, controls, roster, tasks, views
from dialin.protocol.forms import checked_answers
from dialin.protocol.participation import Participation, answer_count
from dialin.protocol.protocol import Protocol
from dialin.protocol.stages import ASIDE, Stage
from dialin.protocol.steps import Step, assignment, of_kind, stages_of_trials, visit_of
from dialin.records import Estimate, Trial
from dialin.space import Params
from dialin.study import Study
from dialin.study.reading import request_of

# A question that is no trial has a negative id, made of its stage's number and its own.
_IDS_A_STAGE = 10_000
_VISIT = ("stage", "condition")


def participation_of(
    study: Study, protocol: Protocol, person: str, ticket: str | None = None
) -> Participation:
    """The kind of `Participation` that the protocol calls for."""
    return (StagedParticipation if protocol.stages else Participation)(study, protocol, person, ticket)


@dataclass(frozen=True)
class Visit:
    """A stage as one person meets it. `number` counts those that they have entered, from 1."""

    stage: Stage
    condition: str | None
    entered: Step
    number: int

    @property
    def place(self) -> dict[str, Any]:
        return {"stage": self.stage.name, "condition": self.condition}

    def judged(self, steps: tuple[Step, ...]) -> list[Step]:
        return [step for step in of_kind(steps, "judge") if visit_of(step) == visit_of(self.entered)]

    @property
    def wait(self) -> float:
        return float(max(self.entered["at"] + self.stage.seconds - time.time(), 0))


class StagedParticipation(Participation):
    """A `Participation` that moves through the protocol's stages, in the conditions that it assigns."""

    def assign(self, order: list[str] | None = None) -> None:
        """Give them their conditions, unless they have them. Counting and logging are one transaction."""
        with self.writing() as entry:
            if not assignment(entry.history.steps.get(self.person, ())):
                facts = roster.next_assignment(entry.history, self.protocol)
                entry.append(
                    "step", person=self.person, step="assign", **facts | ({"order": order} if order else {})
                )

    def _where(self, steps: tuple[Step, ...]) -> tuple[Stage, str | None] | None:
        """The first stage of their route that they have not left."""
        left, assigned = set(map(visit_of, of_kind(steps, "leave"))), assignment(steps)
        if assigned is None or of_kind(steps, "finish"):
            return None
        return next(
            ((s, c) for s, c in self.protocol.route(assigned["order"]) if (s.name, c) not in left), None
        )

    def _visit(self, steps: tuple[Step, ...]) -> Visit | None:
        if where := self._where(steps):
            for number, step in enumerate(of_kind(steps, "enter"), 1):
                if visit_of(step) == (where[0].name, where[1]):
                    return Visit(*where, step, number)
        return None

    def _advance(self) -> Visit | None:
        """Log every move that is due, and give the stage that they are then in. None at the end."""
        while True:
            if of_kind(steps := self.steps, "finish"):
                return None
            if not assignment(steps):
                self._begin()
            elif (where := self._where(steps)) is None:
                self.note("finish", once=())
            elif (visit := self._visit(steps)) is None:
                self._enter(*where)
            elif self._is_over(visit, steps):
                self.leave(visit)
            else:
                return visit

    def _begin(self) -> None:
        """With one wait for the disk, unless the first stage has questions to work out."""
        with self.writing():
            self.assign()
            if (where := self._where(self.steps)) and where[0].kind not in ASIDE:
                self._enter(*where)

    def _enter(self, stage: Stage, condition: str | None) -> None:
        trials, questions = self.trials, None
        if stage.kind in ASIDE:
            met = dict(stages_of_trials(self.steps, [trial.id for trial in trials]))
            answered = (t for t in trials if t.asked and t.state == "answered" and met[t.id])
            tuned = [t for t in answered if condition in (None, (met[t.id] or {}).get("condition"))]
            questions = asides.asides_for(self.study, self.protocol, self.person, stage, condition, tuned)
        after = trials[-1].id if trials else 0
        self.note("enter", once=_VISIT, stage=stage.name, condition=condition, after=after, asides=questions)

    def _is_over(self, visit: Visit, steps: tuple[Step, ...]) -> bool:
        stage = visit.stage
        if stage.kind in ASIDE:
            return len(visit.judged(steps)) >= len(visit.entered.get("asides", ()))
        if stage.kind != "tune":
            return False
        count = answer_count(trials := self._trials_in(visit))
        may_settle = stage.settle_after and count >= stage.settle_after and trials[-1].state != "pending"
        return count >= stage.questions or bool(may_settle and self._conclusion(visit)[1])

    def leave(self, visit: Visit, key: str | None = None, **facts: Any) -> None:
        if visit.stage.kind == "tune":
            self.skip_pending(until=max((trial.id for trial in self._trials_in(visit)), default=0))
            with contextlib.suppress(NotFound):
                facts["params"], facts["settled"] = self._conclusion(visit)
        self.note("leave", key, once=_VISIT, **visit.place, **facts)

    def leap(self, key: str | None) -> None:
        """Leave the stage as it stands. Only a walk-through may."""
        if not self.needs_consent(self.steps) and (visit := self._advance()):
            self.leave(visit, key)

    def _trials_in(self, visit: Visit) -> list[Trial]:
        trials = self.trials
        met = dict(stages_of_trials(self.steps, [trial.id for trial in trials]))
        return [trial for trial in trials if met[trial.id] == visit.entered]

    def _model(self, visit: Visit) -> tuple[Study, Mapping[str, Any]]:
        cohort = (assignment(self.steps) or {}).get("cohort")
        options = self.protocol.conditions.get(visit.condition or "", {})
        return views.in_condition(self.study, self.protocol, visit.condition, cohort), options

    def _tuning(self) -> Visit:
        if (visit := self._visit(self.steps)) is None or visit.stage.kind != "tune":
            raise Conflict("That belongs to a stage which you are not in. turn says what comes next.")
        return visit

    def asker(self) -> tuple[Study, Mapping[str, Any]]:
        return self._model(self._tuning())

    def _conclusion(self, visit: Visit) -> tuple[Params, bool]:
        study, options = self._model(visit)
        history = study.journal.snapshot()
        return study.engine.conclusion(history, request_of(history, self.person, options.get("fixed")))

    def best(self, fixed: Any = None) -> Estimate:
        """Only while they tune: later it would tell them which of the blind designs is theirs."""
        try:
            study, options = self.asker()
            return study.best(self.person, fixed or options.get("fixed"))
        except Conflict:
            raise NotFound("Your best is shown only while you tune.") from None

    def _open_visit(self) -> Visit:
        self.check_consent(self.steps)
        if (visit := self._advance()) is None:
            raise Exhausted("You have answered every question.")
        return visit

    def check_open(self) -> list[Trial]:
        self._open_visit()
        return self._trials_in(self._tuning())

    def allows(self, what: str) -> bool:
        return self._allows(what, visit.stage) if (visit := self._visit(self.steps)) else True

    def _allows(self, what: str, stage: Stage) -> bool:
        usual = getattr(self.protocol, what) and (
            stage.kind == "tune" or (stage.kind, what) == ("practice", "skip")
        )
        return bool(usual if getattr(stage, what) is None else getattr(stage, what))

    def trial(self, trial_id: int) -> Trial:
        if trial_id > 0:
            return super().trial(trial_id)
        number, index = divmod(-trial_id, _IDS_A_STAGE)
        entered, visit = of_kind(steps := self.steps, "enter"), self._visit(steps)
        aside = entered[number - 1].get("asides", [])[index:] if 0 < number <= len(entered) else []
        if not aside or (visit and visit.number == number and index > len(visit.judged(steps))):
            raise NotFound(f"You have no trial {shown(trial_id)}.")
        with self.reading() as history:
            return history.question(trial_id, aside[0] | {"person": self.person, "asked": True})

    def ask(self) -> Trial:
        visit = self._open_visit()
        return self._next_aside(visit) if visit.stage.kind in ASIDE else super().ask()

    def _next_aside(self, visit: Visit) -> Trial:
        last = len(visit.entered["asides"]) - 1  # another tab may have answered that too by now
        return self.trial(-(visit.number * _IDS_A_STAGE + min(len(visit.judged(self.steps)), last)))

    def answer(
        self, trial_id: int, answer: Any, tags: Any = None, key: str | None = None, measured: Any = None
    ) -> Trial:
        if trial_id > 0:
            return super().answer(trial_id, answer, tags, key, measured)
        trial = self.trial(trial_id)
        answer, tags = tasks.joined(self.spec, self.protocol.measures, trial, answer, tags, measured)
        return self._judge(replace(trial, state="answered", answer=answer, tags=tags), key)

    def skip(self, trial_id: int, key: str | None = None) -> Trial:
        if trial_id > 0:
            return super().skip(trial_id, key)
        self.check_allowed("skip")
        return self._judge(replace(self.trial(trial_id), state="skipped"), key)

    def fail(self, trial_id: int, key: str | None = None) -> Trial:
        return super().fail(trial_id, key) if trial_id > 0 else self.skip(trial_id, key)

    def _judge(self, trial: Trial, key: str | None) -> Trial:
        number, index = divmod(-trial.id, _IDS_A_STAGE)
        entered, visit = of_kind(steps := self.steps, "enter")[number - 1], self._visit(steps)
        if visit and visit.number == number:
            passed, aside = None, entered["asides"][index]
            if visit.stage.kind == "check":
                passed = trial.answer == trial.feedback.check_labelled(visit.stage.answer)
            elif "repeats" in aside and trial.answer is not None:
                passed = asides.is_consistent(self.study.trial(aside["repeats"]), trial)
            facts = {"index": index, "answer": trial.answer, "tags": trial.tags, "passed": passed}
            self.note("judge", key, once=(*_VISIT, "index"), **visit.place, **facts)
        stored = (
            s for s in of_kind(self.steps, "judge") if (visit_of(s), s["index"]) == (visit_of(entered), index)
        )
        if not any(step.get("answer") == trial.answer for step in stored):
            raise Conflict("That question has been answered already.")
        return trial

    def go_on(self, number: int, key: str | None = None, answers: Any = None, params: Any = None) -> None:
        """Leave the stage with this number: a text, a break, a form with `answers`, or hand's `params`."""
        self.check_consent(steps := self.steps)
        if (visit := self._visit(steps)) is None or visit.number != number:
            if answers or params:
                raise Conflict("That stage is over.")
            return
        stage, facts = visit.stage, dict[str, Any]()
        if stage.kind in ("tune", *ASIDE):
            raise Invalid("This stage ends with its last question.")
        if visit.wait > 0.5:
            raise Invalid(f"This stage lasts another {visit.wait:.0f} seconds.")
        if stage.kind == "hand":
            facts["params"] = controls.allowed(self.study, {**(params or {}), **self._fixed(visit)})
        if stage.kind == "form":
            given = facts["answers"] = checked_answers(stage.items, answers)
            facts["checks"] = [given[i.name] == i.answer for i in stage.items if i.answer is not None] or None
        self.leave(visit, key, **facts)

    def _fixed(self, visit: Visit) -> dict[str, Any]:
        return dict(self.protocol.conditions.get(visit.condition or "", {}).get("fixed", {}))

    def keep_parameters(self, parameters: Mapping[str, str]) -> None:
        if parameters and not self.needs_consent(steps := self.steps) and not of_kind(steps, "link"):
            self.note("link", once=(), parameters=dict(parameters))

    def state(self) -> dict[str, Any]:
        """Also "text", "break", "form" and "hand". It names neither the stage nor the condition."""
        state = self.blank_state()
        if self.needs_consent(self.steps):
            return state | {"screen": "consent"}
        if (visit := self._advance()) is None:
            return state | self._ending()
        stage, steps = visit.stage, self.steps
        route = self.protocol.route((assignment(steps) or {})["order"])
        state |= {"stage": visit.number, "stages": max(len(route), visit.number), "question": stage.question}
        state |= {what: self._allows(what, stage) for what in ("undo", "skip")}
        if stage.kind == "tune":
            if (tuning := self.tuning_state(self._trials_in(visit))) is None:
                self.leave(visit)
                return self.state()
            return state | tuning | {"questions": stage.questions}
        if stage.kind in ASIDE:
            counts = {"answered": len(visit.judged(steps)), "questions": len(visit.entered["asides"])}
            more = {"ends": stage.ends, "is_practice": stage.kind == "practice"}
            return state | self.showing(self._next_aside(visit)) | counts | more
        state |= {
            "screen": stage.kind,
            "title": stage.title,
            "text": stage.text,
            "wait": round(visit.wait, 1),
        }
        if stage.kind == "hand":
            start = self.protocol.design(self.spec, "default") or {}
            return state | {"start": start | self._fixed(visit), "fixed": list(self._fixed(visit))}
        return state | {"items": [item.to_show() for item in stage.items]}

    def _ending(self) -> dict[str, Any]:
        end, links = self.protocol.end, of_kind(self.steps, "link")
        values = (links[0]["parameters"] if links else {}) | {"person": self.person}
        address = end.redirect and re.sub(
            r"\{([^{}]*)\}", lambda name: quote(values.get(name[1], ""), ""), end.redirect
        )
        return {
            "screen": "end",
            "title": end.title,
            "text": end.text,
            "completion_code": end.code,
            "redirect": address,
        }
