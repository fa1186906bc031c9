"""One objective: its best setting, and the settings that could still turn out to be."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from dialin.acquisition.search import nearby, search
from dialin.feasibility import Ground
from dialin.feasibility.caution import footholds_of
from dialin.goals.goal import ENOUGH_FOR_A_MODEL, Goal, Pick, Setting, seen
from dialin.gp.linalg import Array
from dialin.lazy import cached_property
from dialin.models.frame import clear_of, distinct
from dialin.models.ideal import IdealPoint
from dialin.models.model import Z95, Model
from dialin.models.modelling import Modeller
from dialin.records.favourites import standing
from dialin.space import Params
from dialin.tuned import TUNED


def peak(model: Model, ground: Ground, rng: np.random.Generator, rounds: int = 3) -> Array:
    """The row with the highest mean."""

    def score(rows: Array) -> Array:
        return model.utility(rows).mean

    seeds = ground.legal(model.promising)
    seeds = seeds[np.argsort(-score(seeds), kind="stable")[:4]] if len(seeds) else seeds
    return search(score, ground, seeds, rng, breadth=96, starts=2, rounds=rounds, enough=1e-5)[0][:1]


def contenders(model: Model, top: Array, ground: Ground, count: int, rng: np.random.Generator) -> Array:
    """Rows that could be the best: the nearest to `top`, its neighbours, rivals, and some from all over."""
    top = ground.legal(top)
    if ground.everything is not None and len(ground.everything) <= count:
        return distinct(np.vstack([top, ground.everything]))
    top = top if len(top) else ground.sample(1, rng)
    close = ground.legal(nearby(ground, top, int(0.55 * count), rng, 0.05, 0.6))
    pool = np.vstack([ground.sample(count, rng), ground.legal(nearby(ground, top, count, rng, 0.2, 1.5))])
    f = model.utility(pool)
    hope = f.mean + TUNED.hope_sds * f.sd_against(model.utility(top))
    rivals = pool[np.argsort(-hope, kind="stable")[: int(0.35 * count)]]
    return distinct(np.vstack([top, close, rivals, pool[: count // 2]]))[:count]


class Optimum(Goal):
    def describe(self) -> str:
        if self._favourite is not None:
            return "The reported best is a favourite made by hand, which no later answer has overruled."
        is_seen = self._best_seen() is not None
        return (
            f"The reported best is the best {'result seen' if is_seen else 'setting by the posterior mean'}."
        )

    @cached_property
    def _sure(self) -> Ground:
        known = np.vstack([self._rows, *(model.promising for _, model in self._models.limits)])
        footholds = footholds_of(self._history, self._modeller, self._request.person, population=True)
        return Ground(self._region, self._models, known, TUNED.chance_of_the_best, 1, footholds)

    def may_recommend(self, row: Array) -> bool:
        return bool(self._sure.admits(row)[0])

    @cached_property
    def _favourite(self) -> Params | None:
        """One made by hand stands, whatever came before it, until the answers after it say otherwise."""
        if not (trial := standing(self._trials, self._request.person)):
            return None
        row, later = self._frame.all_rows([trial])[:1], self._trials[self._trials.index(trial) + 1 :]
        if not (self._region.allows(row)[0] and self.may_recommend(row)):
            return None
        if any(trial.options[0] not in each.options or each.feedback.size == 1 for each in later):
            history, person = self._history.snapshot(), self._request.person
            history.ended, history.sources = (
                {each.id: each for each in [replace(trial, tags=None), *later]},
                [],
            )
            since = Modeller(self._frame, None).model(
                history, self._spec.objectives[0], person, person is None
            )
            rows = np.vstack([peak(since, self._sure, self._rng), row])
            there, here = since.posterior(rows).draws(512, self._rng)
            if np.mean(there > here + 1e-3) > ndtr(TUNED.overruling_sds):
                return None
        return trial.options[0]

    def _pick(self) -> Pick:
        if (params := self._favourite) is not None:
            return Pick(self._frame.space.encode([params]), params, {}, tried=True)
        if (found := self._best_seen()) is not None:
            return found
        feasible = self._feasible() if self._spec.limits or self._spec.space.candidates else []
        # A table's rows have quirks of their own, so one that was measured is the safer choice.
        listed = self._spec.space.candidates is not None and not self._model.informed and feasible
        if (listed and self._model.scale) or not self._sure.found:
            if not feasible:
                raise self._nothing_feasible()
            return self._of_setting(feasible[int(self._gains(feasible).argmax())])
        row = peak(self._model, self._sure, self._rng, rounds=4)
        if not (tried := ~clear_of(self._rows, row)).any():
            return Pick(row, self._region.decode(row)[0], {}, tried=False)
        options = [option for trial in self._trials for option in trial.options]
        return Pick(row, options[int(tried.argmax())], {}, tried=True)

    def _is_breakthrough(self, outlier: bool) -> bool:
        """A result that seems too good stands until something has come after it."""
        last, outcome = self._trials[-1], self._spec.objectives[0]
        settings = [each for each in self._settings if outcome in each.results]
        if len(settings) < 3 or settings[-1].results[outcome][0] is not last or self._model.population:
            return False
        if outlier or last.sd or not self._one_block:
            return outlier
        *before, gain = self._spec.gain(outcome, seen(settings, outcome))
        return bool(gain - max(before) > 2 * (max(before) - min(before)))

    def _best_seen(self) -> Pick | None:
        model, outcome, last = self._model, self._spec.objectives[0], self._trials[-1]
        outliers = {id(self._trials[place]) for place in model.outliers}
        if self._is_breakthrough(id(last) in outliers):
            outliers.discard(id(last))
        elif not self._trusts_results(model):
            return None
        settings = [
            Setting(each.params, each.results | {outcome: tame})
            for each in self._feasible()
            if (tame := [trial for trial in each.results.get(outcome, ()) if id(trial) not in outliers])
        ]
        if not settings:
            return None
        best = settings[int((self._spec.gain(outcome, seen(settings, outcome))).argmax())]
        if not self._trusts_results(model) and best.results[outcome][0] is not last:
            return None
        if self._request.fixed and len(self._trials) >= ENOUGH_FOR_A_MODEL:  # other contexts may know better
            there = model.utility(np.vstack([peak(model, self._sure, self._rng), self._rows_of([best])]))
            if there.mean[0] - Z95 * there.sd[0] > there.mean[1] + 0.01:
                return None
        return self._of_setting(best, trusted=True)

    def _settled(self, row: Array) -> bool:
        """Whether, in nearly every function that fits the answers, nothing is much better than this row."""
        trials, model, rng, size = self._trials, self._model, self._rng, int(self._region.free.sum())
        if self._all_known:
            return True
        if len(trials) < 6 + 2 * size or all(trial.answer == trials[0].answer for trial in trials):
            return False
        rivals = contenders(model, row, Ground(self._region, self._models, self._rows, 0.5, room=1), 96, rng)
        rows = np.vstack([row, rivals, self._region.sample(24, rng)])
        if isinstance(
            model, IdealPoint
        ):  # its utility is so steep at the top that nothing would be near enough
            draws = -(model.tastes.distances(self._frame.inputs(rows)) ** TUNED.settled_power)
        else:
            draws = model.utility(rows).draws(128, rng)
        if model.scale is not None and model.outcome not in self._spec.levels:
            draws = model.sign * model.scale.back(draws)
        top = draws[: 1 + len(rivals)].max(0)
        usual = np.maximum(top - np.median(draws[-24:], axis=0), 1e-300)
        # The more parameters, the further the best of a few rivals falls short of the true best.
        allowed = TUNED.settled_regret * min(3 / max(size, 1), 1) ** 3
        return bool(np.mean(top - draws[0] < allowed * usual) >= TUNED.settled_chance)
