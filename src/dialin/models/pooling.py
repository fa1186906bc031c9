"""Other people and earlier studies, as a prior for one person or a model of them all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dialin.feedback import Graded
from dialin.feedback.likelihood import Noise
from dialin.gp import fitting
from dialin.gp.crowd import Crowd
from dialin.gp.fitting import Hyper
from dialin.gp.process import Process
from dialin.gp.statements import Statements, joined
from dialin.models.answers import Answers
from dialin.models.frame import Frame
from dialin.models.individual import Explanation, explain
from dialin.models.measurements import scaled
from dialin.models.model import Model
from dialin.models.outliers import far_out
from dialin.models.scale import Scale
from dialin.models.tuning import Tuning
from dialin.tuned import TUNED

MAX_ANSWERS, MAX_PEOPLE, MAX_ANSWERS_EACH = 4000, 500, 300
_MAX_TUNED = 240


class Hierarchical(Model):
    """One person's function, as a shared one plus their own."""

    name, informed = "a hierarchical Gaussian process", True


class Population(Hierarchical):
    """The shared function."""

    population = True

    def _grade_noise(self, feedback: Graded) -> float:
        hyper = self.hyper
        personal = (1 - hyper.share) * hyper.kernel.diagonal(self.frame.inputs(self.promising)).mean()
        return float(
            self.answer_noise(feedback) + personal + hyper.offset + (feedback.shifts**2).sum(1).mean()
        )


def _scales(people: Sequence[Answers]) -> tuple[dict[int | None, Scale], float]:
    """A scale for each study, set by the spread within its people; and the variance between people on it."""
    scales, between = {}, 0.0
    for source in dict.fromkeys(each.source for each in people):
        if numbers := [each.numbers for each in people if each.source == source and each.numbers]:
            sign = next(each.sign for each in people if each.source == source)
            scale = Scale.of(np.concatenate([each.values for each in numbers]), sign)
            deviations = np.concatenate([each.values - each.baselines() for each in numbers])
            freedom = len(deviations) - len(numbers)
            if freedom >= 2 and (within := np.sqrt(deviations @ deviations / freedom)) > 1e-6 * scale.spread:
                scale = replace(scale, spread=float(within))
            scales[source] = scale
            between = max(between, float(np.var([each.values.mean() / scale.spread for each in numbers])))
    return scales, between


def without_outliers(people: Sequence[Answers]) -> list[Answers]:
    """Each result is measured from its person's median, and set beside everyone's in its study."""
    kept = list(people)
    for source in {each.source for each in people}:
        own = {i: p.numbers for i, p in enumerate(people) if p.source == source and p.numbers and len(p) > 2}
        gains = [people[i].sign * (each.values - np.median(each.values)) for i, each in own.items()]
        if not own:
            continue
        far = far_out(np.concatenate(gains), np.vstack([each.rows for each in own.values()]))
        for (index, numbers), theirs in zip(own.items(), np.split(far, np.cumsum(list(map(len, gains))))):
            if theirs.any():
                trials = np.delete(np.array(people[index].trials), numbers.place[theirs])
                kept[index] = replace(people[index], trials=trials.tolist())
    return kept


def _statements(people: Sequence[Answers], scales: dict[int | None, Scale]) -> Statements:
    return joined([each.statements(scales.get(each.source)) for each in people], range(len(people)))


def _at_most(people: Sequence[Answers], count: int, answers: int) -> list[Answers]:
    people = [people[int(index)] for index in np.linspace(0, len(people) - 1, min(count, len(people)))]
    share = min(answers / sum(map(len, people)), 1.0)
    return [each.spaced(min(max(int(share * len(each)), 1), MAX_ANSWERS_EACH)) for each in people]


def tune_together(frame: Frame, people: Sequence[Answers]) -> Hyper:
    """Also how much of their taste people share. A few people with many answers each tell that best."""
    judged = any(each.any_judged for each in people)
    scales, between = _scales(people)
    size = sum(each.size for each in people)
    share = min(_MAX_TUNED / size, 1.0)
    some = _at_most(people, max(int(share * len(people)), 6), int(share * sum(map(len, people))))
    priors = frame.priors(people[0].outcome, judged)
    start = priors.hyper()
    start.others[fitting.OFFSET] = np.log(start.offset + between)
    prior = replace(priors.even, centre=start.logs)
    return fitting.fit(start, prior, _statements(some, scales), priors.mean, 8, 0.2).hyper


class Pool:
    def __init__(self, frame: Frame, people: Sequence[Answers], hyper: Hyper) -> None:
        self._frame, self._people, self._hyper = frame, _at_most(people, MAX_PEOPLE, MAX_ANSWERS), hyper
        self._scales, _ = _scales(self._people)
        judged = any(each.any_judged for each in people)
        self._crowd = Crowd(
            hyper, frame.priors(people[0].outcome, judged).mean, _statements(self._people, self._scales)
        )
        self._promising = np.vstack(
            [
                each.promising()[:4] if each.numbers else frame.rows(each.trials[-1:])[0]
                for each in self._people[-12:]
            ]
        )

    def _model(self, kind: type[Hierarchical], process: Process) -> Model:
        sign = self._frame.sign(outcome := self._people[0].outcome)
        scale = self._scales.get(None) or next(iter(self._scales.values()), None)
        noise, exact = float(self._hyper.noise[Noise.NUMBER]), False
        if scale:
            if stated := [
                each.numbers.sd[-1] for each in self._people if each.numbers and each.numbers.sd[-1] > 0
            ]:
                noise += float(np.mean(scaled(np.array(stated), 1 / scale.spread) ** 2))
            scale = replace(scale, sign=sign, centre=scale.centre * sign * scale.sign)
            exact = not kind.population and noise < TUNED.exact_below
        count = sum(map(len, self._people))
        return kind(self._frame, outcome, process, self._hyper, scale, self._promising, count, noise, exact)

    def population(self) -> Model:
        return self._model(Population, self._crowd.population())

    def outliers(self, answers: Answers) -> tuple[int, ...]:
        """The places of this person's results that stand apart from everyone's."""
        numbers = answers.numbers
        if numbers is None or not far_out(answers.sign * numbers.values, numbers.rows).any():
            return ()
        others = [each for each in self._people if each.person != answers.person]
        kept = set(map(id, without_outliers([*others, answers])[-1].trials))
        return tuple(place for place, trial in enumerate(answers.trials) if id(trial) not in kept)

    def explanations(self, answers: Answers, outliers: tuple[int, ...]) -> list[Explanation]:
        """This person as one of the crowd. Their numbers may be on its scale, or on one of their own."""
        own = [
            i for i, each in enumerate(self._people) if each.source is None and each.person == answers.person
        ]
        prior = self._model(Hierarchical, self._crowd.newcomer(np.array(own), TUNED.newcomer_sd))
        if not len(answers):
            return [Explanation(prior, 0.0)]
        scales = [prior.scale]
        if answers.numbers and prior.scale:
            # Their level is set by where their results stand against what the crowd expects there.
            expected = float(prior.posterior(answers.numbers.rows).mean.mean())
            mine = float(np.median(answers.numbers.values)) * answers.sign
            scales = [replace(prior.scale, centre=mine - expected * prior.scale.spread)]
            if len(answers.numbers) > 3:
                scales.append(None)
        found = [
            explain(answers, prior.process, Tuning(self._hyper, outliers=outliers), scale) for scale in scales
        ]
        promising = np.vstack([found[0].model.promising, self._promising])
        count = 2 * len(answers) + 10  # the crowd vouches for the hyperparameters, but not for this person
        models = [Hierarchical.refining(each.model, promising=promising, count=count) for each in found]
        return [Explanation(model, each.log_evidence) for model, each in zip(models, found)]
