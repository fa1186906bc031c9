"""Every rule on a next question: ranges, constraints, start, step, limits, failures and open trials."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dialin import display
from dialin.acquisition.search import nearby
from dialin.errors import Conflict, Exhausted, Invalid, shown
from dialin.feasibility.caution import Footholds, footholds_of
from dialin.feasibility.ground import Ground
from dialin.feasibility.pace import beyond_a_step, unused, within_a_step
from dialin.feasibility.pins import nearest_first, picked_by_hand
from dialin.feedback import Feedback, Number
from dialin.gp.linalg import Array
from dialin.lazy import cached_property
from dialin.models.frame import clear_of, distinct, marks
from dialin.models.modelling import Modeller, Models
from dialin.records import History, Trial
from dialin.records.favourites import standing
from dialin.space import Params, Space
from dialin.space.interpolation import blend
from dialin.space.region import Region
from dialin.tuned import TUNED

_MAX_AWAITED = 500


@dataclass(frozen=True)
class Request:
    person: str | None = None
    fixed: Params = field(default_factory=dict)
    feedback: Feedback | None = None
    block: str | None = None
    # The parameters of which a batch shares one value. Where they are fixed, the search chose that value.
    same: Sequence[str] = ()

    def facts(self) -> dict[str, object]:
        feedback = self.feedback and self.feedback.to_json()
        return {"person": self.person, "fixed": self.fixed or None, "feedback": feedback, "block": self.block}

    def sharing(self, lead: Params, space: Space) -> "Request":
        """With the shared parameters fixed as in these settings. One that they lack is kept absent."""
        values, names = Space.flat(lead), list(self.same)
        for name in names:  # it grows
            names += [] if name in values else space[name].when or ()
        shared = {name: value for name, value in values.items() if name in names}
        return replace(self, fixed=self.fixed | shared, same=names)

    def fits(self, trial: Trial) -> bool:
        pinned = all(
            o.get(name, v) == v for o in map(Space.flat, trial.options) for name, v in self.fixed.items()
        )
        return pinned and self.feedback in (None, trial.feedback) and self.block in (None, trial.block)


class Feasible:
    """`batch` holds the questions that are being asked along with this one."""

    def __init__(
        self, history: History, request: Request, modeller: Modeller, batch: Sequence[list[Params]] = ()
    ) -> None:
        self._history, self._request, self._modeller, self._batch = history, request, modeller, batch
        self._spec, self._frame = history.spec, modeller.frame
        self.feedback = request.feedback or history.spec.feedback
        self.region = self._frame.region(history.ranges(request.person, request.fixed))
        ended = [trial for trial in history.ended.values() if trial.person == request.person]
        self._pending = [trial for trial in history.pending.values() if trial.person == request.person]
        self._run, rows = [trial for trial in ended if trial.state != "skipped"], self._frame.all_rows
        self.tried = modeller.answers(history, self._spec.objectives[0], request.person).rows
        self.failed = rows([trial for trial in self._run if trial.state == "failed"])
        # A pending trial that later ones have overtaken may never come back.
        ids = np.sort([trial.id for trial in ended] if self._pending else [])
        open_trials = sorted(self._pending, key=lambda trial: trial.id)[-_MAX_AWAITED:]
        later = len(ids) - np.searchsorted(ids, [trial.id for trial in open_trials])
        patience = TUNED.abandoned_after + 2 * len(self._pending)
        dealt = self._frame.space.encode([option for question in batch for option in question])
        self.awaited = np.vstack([rows([t for t, n in zip(open_trials, later) if n < patience]), dealt])
        self._overtaken = rows([trial for trial, count in zip(open_trials, later) if count])

    def pinned(self, params: Params) -> "Feasible":
        """The same, with these values of the search's own choosing fixed too."""
        return self._with(fixed=self._request.fixed | params, same=[*self._request.same, *params])

    def _with(self, **changes: Any) -> "Feasible":
        return Feasible(self._history, replace(self._request, **changes), self._modeller, self._batch)

    @cached_property
    def _by_hand(self) -> Params:
        request = self._request
        given = {name: value for name, value in request.fixed.items() if name not in request.same}
        if not given or not (self._spec.max_step or self._footholds):
            return {}
        [some] = self.region.decode(self.region.sample(1, np.random.default_rng(0)))
        return picked_by_hand(self._history, request.person, given, Space.flat(some))

    @cached_property
    def _unpicked(self) -> "Feasible":
        """The rules that the search would keep, were it left to choose what was picked by hand."""
        fixed = {name: value for name, value in self._request.fixed.items() if name not in self._by_hand}
        rules = self._with(fixed=fixed)
        rules._by_hand = {}
        return rules

    def _vouched(self, rows: Array) -> Array:
        """Which rows caution allows. `reach` cannot tell: if pins leave it none, it takes the least bad."""
        if not (self._by_hand and self._footholds):
            return np.ones(len(rows), bool)
        return np.asarray(~clear_of(rows, self._unpicked.given) | self._unpicked.reach.admits(rows))

    @property
    def _overstep(self) -> str | None:
        return beyond_a_step(self._frame, self.region, self._anchors, self._by_hand)

    @property
    def _breach(self) -> str | None:
        """The rule that the values picked by hand break."""
        if (overstep := self._overstep) or not (self._by_hand and self._footholds):
            return overstep
        rows = self.given if self.starts else self.reach.sample(256, np.random.default_rng(0))
        if self._vouched(rows).any():
            return None
        outcomes = " and ".join(limit.outcome for limit in self._spec.limits)
        return (
            f"The study is cautious, and results do not yet show that {display.text(self._by_hand)} "
            f"keeps {outcomes} within limits."
        )

    def _nearest(self) -> Params | None:
        """Values in place of those picked by hand, that would not be refused."""
        for values in nearest_first(self._unpicked.reach, self._by_hand):
            with suppress(Conflict, Exhausted, Invalid):
                if not self._with(fixed=self._unpicked._request.fixed | values)._breach:
                    return values
        return None

    def _refuse_a_breach(self) -> None:
        if breach := self._breach:
            written = (
                f"{n}={v if isinstance(v, float) else display.text(v)}"
                for n, v in (self._nearest() or {}).items()
            )
            nearest = ", ".join(written)
            raise Conflict(f"{breach} The nearest settings allowed now are {nearest}." if nearest else breach)

    @cached_property
    def conditions(self) -> Models:
        return self._modeller.conditions(self._history, self._request.person)

    @cached_property
    def _footholds(self) -> list[Footholds]:
        return footholds_of(self._history, self._modeller, self._request.person, self._request.block)

    @cached_property
    def _due(self) -> list[Params]:
        """The starts that have yet to be run, as written."""
        # Without steps to keep, parallel trials need not wait for a start that is already on its way.
        underway = [t for t in self._pending if t.block == self._request.block and self._request.fits(t)]
        return unused(
            self._history, self._run if self._spec.max_step or self._footholds else [*self._run, *underway]
        )

    def _allowed(self, start: Params) -> Params:
        """As written, unless a rule of the moment forbids it."""
        near, row = (
            within_a_step(self._frame, self.region, [start], self._request.fixed),
            self._frame.space.encode([start]),
        )
        chance = TUNED.chance_of_a_start if self.feedback.size == 1 else self._chance
        ground = self._ground(
            near, chance, room=0, footholds=[] if self.feedback.size == 1 else self._footholds
        )
        if near.allows(row)[0] and ground.admits(row)[0] and self._frame.space.candidates is None:
            return start
        return near.decode(np.vstack([ground.legal(row), ground.sample(1, np.random.default_rng(0))])[:1])[0]

    @property
    def starts_held(self) -> list[Params]:
        """Those that this question stands for."""
        count = self.feedback.geometry.starts
        return self._due[count * len(self._batch) :][:count]

    @cached_property
    def starts(self) -> list[Params]:
        return list(map(self._allowed, self.starts_held)) or self._favourite

    @cached_property
    def _favourite(self) -> list[Params]:
        """One made by hand is in each comparison, or is tried once, so that answers can overrule it."""
        if self._due or not (trial := standing(self._run, self._request.person)):
            return []
        later = [each.options for each in self._history.trials_of(trial.person) if each.id > trial.id]
        if self.feedback.size == 1 and trial.options[:1] in [*later, *self._batch]:
            return []
        return trial.options[:1] if self.reach.holds(self._frame.space.encode(trial.options[:1]))[0] else []

    @cached_property
    def given(self) -> Array:
        return distinct(self._frame.space.encode(self.starts))

    @property
    def _measures_limits(self) -> bool:
        asked = self.feedback
        return isinstance(asked, Number) or all(asked.of(limit.outcome) for limit in self._spec.limits)

    @property
    def _chance(self) -> float:
        if self._footholds:
            return TUNED.chance_if_cautious
        return TUNED.chance_if_measured if self._measures_limits else TUNED.chance_if_unmeasured

    def _ground(self, region: Region, chance: float, room: int, footholds: Sequence[Footholds]) -> Ground:
        models = self.conditions
        known = np.vstack([self.tried, *(model.promising for _, model in models.limits)])
        ground = Ground(region, models, known, chance, room, footholds)
        if not (
            self._measures_limits
            or ground.found
            or Ground(region, models, known, TUNED.chance_if_measured).found
        ):
            raise Conflict(
                f"No settings that are allowed now are likely to keep to {shown(self._spec.constraints)}. "
                "Widen the ranges, or add a result that is within the limits."
            )
        return ground

    @cached_property
    def whole(self) -> Ground:
        """Where this question could go, were there no steps to keep."""
        size, chance = self.feedback.size, TUNED.chance_if_measured if self._footholds else self._chance
        return self._ground(self.region, chance, 2 * size * (size > 1), [])

    @cached_property
    def likely(self) -> Ground:
        """Where the best may be."""
        return Ground(self.region, self.conditions, self.tried, 0.5, room=1)

    @cached_property
    def recommendable(self) -> Ground:
        return Ground(self.region, self.conditions, self.tried, TUNED.chance_of_the_best, 1, self._footholds)

    @property
    def _anchors(self) -> list[Params]:
        """What a step counts from."""
        count = self.feedback.geometry.starts
        last_start = min(-(-len(self._due) // count), len(self._batch) + 1) - 1
        if last_start >= 0:
            return [self._due[last_start * count], *(each[0] for each in self._batch[last_start + 1 :])]
        return [*(trial.favourite for trial in self._run[-1:]), *(each[0] for each in self._batch)]

    @cached_property
    def reach(self) -> Ground:
        """Where this question may go. A batch may be run in any order, so its trials are all a step apart."""
        size, near = self.feedback.size, self.region
        if self._spec.max_step:
            near = within_a_step(self._frame, self.region, self._anchors, self._request.fixed)
        if near is self.region and not self._footholds:
            reach = self.whole
        else:
            reach = self._ground(near, self._chance, 2 * size * (size > 1), self._footholds)
        # A start is asked even if it failed for others, so a span from it cannot keep clear of failures.
        if self._is_checked_between and self.starts_held and not reach.admits(self.given).all():
            return self._ground(near, self._chance, 0, self._footholds)
        return reach

    @property
    def _is_checked_between(self) -> bool:
        """`Trial.at` itself keeps to the constraints between a span's corners, but not to the limits."""
        return bool(self.feedback.geometry.axes and self._spec.limits)

    @property
    def warning(self) -> str | None:
        if not self._footholds:
            return None
        trusted = self.starts and (not self._request.fixed or self.starts == self.starts_held)
        if (trusted and self.feedback.size == 1) or self.reach.is_known:
            return None
        return "Nothing here is known to be within the limits yet. This trial looks, and may cross them."

    def keeps(self, questions: Array) -> Array:
        """Which of these, given as questions by options by columns, show nothing that breaks a rule."""
        geometry, rows = self.feedback.geometry, questions.reshape(-1, questions.shape[2])
        is_start = ~clear_of(rows, self.given)
        shown_as_is = is_start if is_start.all() else is_start | self.reach.holds(rows)
        kept = (shown_as_is & self._vouched(rows)).reshape(len(questions), -1).all(1)
        if geometry.size > 1:
            kept &= np.diff(np.sort(marks(rows).reshape(len(questions), -1))).all(1)
        kept &= is_start.reshape(len(questions), -1).sum(1) >= len(self.given)
        if geometry.axes:
            kept &= self.reach.region.joins(questions)
        if self._is_checked_between:
            between = blend(self._frame.space, questions, geometry.grid(1 + 16 // geometry.axes))
            kept &= self.reach.admits(self.region.snapped(between)).reshape(len(questions), -1).all(1)
        return np.asarray(kept)

    def waiting(self) -> Trial | None:
        """The person's oldest pending trial that is still what they ask for, and still keeps every rule."""
        fitting = sorted(filter(self._request.fits, self._pending), key=lambda trial: trial.id)
        return next(filter(self.would_ask, fitting), None)

    def would_ask(self, trial: Trial) -> bool:
        """Whether a trial keeps every rule, were no start underway."""
        block = trial.block if self._footholds else "\0"
        rules = Feasible(
            self._history, Request(trial.person, trial.fixed or {}, trial.feedback, block), self._modeller
        )
        rows = self._frame.space.encode(trial.options)
        # One that was run and undone is back for its answer, which must not go to another trial for a doubt.
        is_back = bool(trial.earlier_answers) and not rules.starts and rules.reach.region.allows(rows).all()
        is_near = rules.region.allows(rows).all() and not rules._overstep
        return bool(is_near and (is_back or rules.keeps(rows[None])[0]))

    def vetted(self, proposals: Array, repeat: bool) -> list[Params]:
        """The options of the first proposal that keeps every rule. With `repeat`, one may have been tried."""
        self._refuse_a_breach()
        for questions in self._in_turn(proposals, repeat):
            if len(questions) and (kept := self.keeps(questions[:8])).any():
                rows = questions[int(kept.argmax())]
                as_written = {self._frame.space.encode([each]).tobytes(): each for each in self.starts}
                return [
                    as_written.get(row.tobytes(), each) for row, each in zip(rows, self.region.decode(rows))
                ]
        reasons = ["is pending"] * bool(len(self.awaited)) + ["is past a limit"] * bool(self._spec.limits)
        reasons += ["has been tried, and results are exact"] * self._exact
        raise Exhausted(f"Every allowed setting {' or '.join(reasons) or 'has been shown'}.")

    @property
    def _exact(self) -> bool:
        return isinstance(self.feedback, Number) and self.feedback.noise == 0 and not self._spec.drift

    def _in_turn(self, proposals: Array, repeat: bool) -> Iterator[Array]:
        """Groups of questions, from those that meet every wish to those that only keep the rules."""
        if self.starts or self.feedback.size > 1:
            yield proposals
        if self.feedback.geometry.axes:  # drawn in towards each corner
            for share in (0.5, 0.2, 0.05):
                for corner in proposals[0]:
                    shrunk = corner + share * ~self.region.unordered * (
                        self._frame.space.near(proposals[0], corner) - corner
                    )
                    yield self.region.snapped(shrunk)[None]
            for corner in proposals[0, :, None]:  # or laid afresh around one, as the ground may be in islands
                around = nearby(self.reach, corner, 48, np.random.default_rng(0), 0.003, 0.05)
                around = distinct(self.reach.legal(around))
                others = around[: len(around) - len(around) % (count := self.feedback.size - 1)]
                yield np.array([[*corner, *each] for each in others.reshape(-1, count, len(corner.T))])
        if self.feedback.size == 1:
            for wish in range(3):
                for rows in (proposals[:8, 0], proposals[:, 0], self.reach.everything):
                    rows = (
                        self.reach.sample(512, np.random.default_rng(len(self._history.trials)))
                        if rows is None
                        else rows
                    )
                    yield rows[self.fresh(rows, repeat, wish), None]

    def fresh(self, rows: Array, repeat: bool, wish: int = 0) -> Array:
        """Which rows are not open, have not failed and, unless `repeat`, were not tried.

        With each later `wish`, less is asked. An exact result is never asked for again.
        """
        reach, repeat = self.reach, (repeat or wish > 0) and not self._exact
        least, wide = np.multiply(TUNED.pending_gaps, (reach.high - reach.low).max())
        gap = wide if repeat and not wish else min(least, reach.cell[reach.cell > 0].min(initial=1) / 2)
        awaited = self.awaited[clear_of(self.awaited, self._overtaken)] if wish else self.awaited
        never = (
            self.failed[: len(self.failed) * (wish < 2)] if repeat else np.vstack([self.failed, self.tried])
        )
        return np.asarray(clear_of(rows, never) & clear_of(rows, awaited, gap))
