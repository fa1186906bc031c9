"""One person's way through a study. Each step names its trial, so that sending it twice is harmless."""

import contextlib
from typing import Any

from dialin.errors import Conflict, Exhausted, Invalid, NotFound, shown
from dialin.feedback import BestOf, Slider
from dialin.records import Trial
from dialin.space import Params
from dialin.space.parameters import Range
from dialin.space.region import region_of
from dialin.web.participant.served import ServedStudy

MAX_TRIALS_EACH = 5000
MAX_FAVOURITES = 8


class Participation:
    def __init__(self, served: ServedStudy, person: str) -> None:
        self._served, self._study, self._person = served, served.study, person

    def trial(self, trial_id: int) -> Trial:
        with contextlib.suppress(NotFound):
            if (trial := self._study.trial(trial_id)).person == self._person:
                return trial
        raise NotFound(f"You have no trial {shown(trial_id)}.")

    def _trials(self) -> list[Trial]:
        return self._study.trials_of(self._person)

    def ask(self, trials: list[Trial] | None = None) -> Trial:
        trials = self._trials() if trials is None else trials
        if _answer_count(trials) >= (self._served.page.questions or MAX_TRIALS_EACH):
            raise Exhausted("You have answered every question.")
        # What the person reopened or made by hand comes first, even if it is outside their ranges.
        for trial in trials:
            if trial.state == "pending" and (trial.earlier_answers or not trial.asked):
                return trial
        _check_room(trials)
        return self._study.ask(self._person)

    def state(self) -> dict[str, Any]:
        """What the page shows next."""
        trials = self._trials()
        try:
            trial = self.ask(trials)
        except Exhausted:
            trial = None
        answered = _in_order_of_ending(trials, "answered", "failed")
        # Running out of settings finishes a study; skipping up to the limit does not.
        earned = trial is None and len(trials) < MAX_TRIALS_EACH
        return {
            "trial": trial and trial.to_json(),
            "middle": trial.at(0.5) if trial and isinstance(trial.feedback, Slider) else None,
            "answered": _answer_count(trials),
            "last": answered[-1].id if answered else None,
            "favourites": _favourites(answered),
            "completion_code": self._served.page.completion_code if earned else None,
        }

    def undo(self, trial_id: int | None) -> Trial:
        """Reopen the last answer, or a skip since then. The questions that were built on it are skipped."""
        trials = self._trials()
        answered = _in_order_of_ending(trials, "answered", "failed")
        if trial_id is None and not answered:
            raise NotFound("There is no answer to undo.")
        target = answered[-1] if trial_id is None else self.trial(trial_id)
        if target.state == "pending":
            return target
        if answered and _ending(target) < _ending(answered[-1]):
            raise Conflict(f"Trial {target.id} is not the last answer; trial {answered[-1].id} is.")
        reopened = self._study.undo(self._person, target.id)
        self._skip_pending(but=target.id)
        return reopened

    def _skip_pending(self, but: int | None = None) -> None:
        for trial in self._trials():
            if trial.state == "pending" and trial.id != but:
                with contextlib.suppress(Conflict):  # it was answered meanwhile, in another tab
                    self._study.skip(trial.id)

    def narrow(self, name: str, low: Any, high: Any) -> None:
        """Set this person's range, within the study's own."""
        self._check_within({name: low})
        self._check_within({name: high})
        _check_room(self._trials())
        if self._study.ranges(self._person).get(name) != (low, high):
            self._study.set_range(name, low, high, self._person)
            self._skip_pending()

    def adopt(self, params: Params, key: str) -> None:
        """Settings made by hand: the next question, or with galleries, preferred to the best so far."""
        study, key = self._study, "by-hand-" + self._served.tokens.sign(f"key {self._person} {key}")
        if any(trial.key == key for trial in self._trials()):
            return
        _check_room(self._trials())
        space, spec = study.space, study.spec
        self._check_within(params := space.check("params", params))
        if not region_of(space, spec.rules, space.ranges()).holds(space.encode([params]))[0]:
            raise Invalid(f"These settings are not allowed by the constraints {shown(spec.constraints)}.")
        if spec.feedback.size == 1:
            added = study.add(params, None, state="pending", person=self._person, key=key)
        elif (rival := self._rival()) != params:
            added = study.add([params, rival], "A", feedback=BestOf(2), person=self._person, key=key)
        else:
            return
        self._skip_pending(but=added.id)

    def _rival(self) -> Params:
        try:
            return self._study.best(self._person).params
        except NotFound:
            return self.ask().options[0]

    def _check_within(self, params: Params) -> None:
        space, ranges = self._study.space, self._study.ranges()
        for name, value in space.check_some("params", params).items():
            if name in ranges:
                low, high, position = space[name].positions([*ranges[name], value])
                if not low <= position <= high:
                    ends = f"from {shown(ranges[name][0])} to {shown(ranges[name][1])}"
                    raise Invalid(f"{name} must be {ends}; got {shown(value)}.")

    def parameters(self) -> list[dict[str, Any]]:
        """Each parameter, with the study's range as its `limits` and this person's as its `range`."""
        shared, own = self._study.ranges(), self._study.ranges(self._person)
        described = []
        for name, each in self._study.space.parameters.items():
            keys = {key: value for key, value in each.to_json().items() if key != "hunch"}
            limits = shared.get(name) or (keys["values"][0], keys["values"][-1])
            if not isinstance(each, Range):
                first, last = map(keys["values"].index, limits)
                keys["values"] = keys["values"][first : last + 1]
            described.append(keys | {"name": name, "limits": limits, "range": own.get(name, limits)})
        return described


def _check_room(trials: list[Trial]) -> None:
    if len(trials) >= MAX_TRIALS_EACH:
        raise Exhausted(f"One person can have {MAX_TRIALS_EACH:,} trials.")


def _answer_count(trials: list[Trial]) -> int:
    return sum(trial.asked and trial.state == "answered" for trial in trials)


def _ending(trial: Trial) -> tuple[Any, int]:
    return trial.answered_at, trial.id


def _in_order_of_ending(trials: list[Trial], *states: str) -> list[Trial]:
    return sorted((trial for trial in trials if trial.state in states), key=_ending)


def _favourites(ended: list[Trial]) -> list[dict[str, Any]]:
    """What the person picked, latest first, without repeats."""
    found: list[dict[str, Any]] = []
    for number, trial in reversed(list(enumerate(ended, 1))):
        if (params := _picked(trial)) and all(params != each["params"] for each in found):
            found.append({"number": number, "params": params})
        if len(found) == MAX_FAVOURITES:
            break
    return found


def _picked(trial: Trial) -> Params | None:
    return trial.favourite if trial.state == "answered" and trial.answer != "tie" else None
