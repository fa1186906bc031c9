"""Answers in a form whose probability under chance is known."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import betaln, ndtri

from dialin.feedback import BestOf, Number
from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array
from dialin.gp.propagation import LOG_ROOT_2PI
from dialin.gp.statements import Statements, joined
from dialin.models.answers import Answers
from dialin.models.judgements import judged
from dialin.models.measurements import outcome_of
from dialin.models.scale import Scale
from dialin.records import Trial
from dialin.records.favourites import is_preference
from dialin.tuned import TUNED

# Along a slider, and along each side of a plane.
_CELLS = {1: 7, 2: 3}
_FEWEST_TO_RANK, _DRIFT_WINDOW = 4, 16
# Student's degrees of freedom, from the longest tails to none.
_FREEDOMS = np.array([[1.0], [2.0], [4.0], [100.0]])


@dataclass(frozen=True)
class Record:
    data: Statements
    # For each statement: its part of its answer's log probability under chance, and what it is ranked
    # among, which is -1 for a comparison.
    log_chance: Array
    stratum: Array

    @classmethod
    def each_of(cls, people: Sequence[Answers]) -> "list[Record]":
        """One with numbers by value, and one by rank. There is none if no answer tells any settings apart."""
        compared, strata = list(map(_compared, people, range(len(people)))), _strata(people)
        has_numbers = any(type(each[0][1].feedback) is Number for each in strata)
        alone = [_alone(people, strata, by_value) for by_value in [True, False][not has_numbers :]]
        return [cls._joined(kept) for each in alone if (kept := [p for p in (*compared, each) if p])]

    @classmethod
    def _joined(cls, parts: "list[Record]") -> "Record":
        return cls(
            joined([part.data for part in parts]),
            np.concatenate([part.log_chance for part in parts]),
            np.concatenate([part.stratum for part in parts]),
        )


# The answers that chance would give from one distribution: whose each is, its trial, and its gain.
Stratum = list[tuple[int, Trial, float]]


def is_telling(trial: Trial) -> bool:
    """Of a comparison. A tie says nothing of chance, and a favourite made by hand answers no question."""
    return not is_preference(trial) and trial.feedback.likelihood(trial.answer, 1).chance < 1


def _compared(answers: Answers, person: int) -> Record | None:
    trials = [as_pick(trial) for trial in answers.trials if trial.feedback.size > 1 and is_telling(trial)]
    if not trials:
        return None
    data = judged(answers.frame, trials, np.zeros(len(trials)), answers.outcome, answers.sign)
    # The evidence leaves out each answer's factor of 1 less the lapse, so this does too.
    log_chance = np.log(data.careless / TUNED.lapse) / np.bincount(data.answer)[data.answer]
    # The blur that keeps sites finite would be noise that the statements of one answer do not share.
    data = replace(data, group=data.group + person, variance=data.variance / 100)
    return Record(data, log_chance, np.full(len(data), -1))


def as_pick(trial: Trial) -> Trial:
    """A position on a slider or a plane, as a pick of one of its equal cells."""
    if not (axes := trial.feedback.geometry.axes):
        return trial
    cells = np.array(list(product((np.arange(_CELLS[axes]) + 0.5) / _CELLS[axes], repeat=axes)))
    options = [trial.at(cell.tolist() if axes > 1 else cell.item()) for cell in cells]
    picked = int(((cells - trial.answer) ** 2).sum(1).argmin())
    return Trial(trial.id, options, BestOf(len(cells)), None, "answered", picked, block=trial.block)


def _strata(people: Sequence[Answers]) -> list[Stratum]:
    """People, blocks and the passing of time may each have a level of their own."""
    strata: dict[Hashable, Stratum] = defaultdict(list)
    for person, answers in enumerate(people):
        alone = [(place, trial) for place, trial in enumerate(answers.trials) if trial.feedback.size == 1]
        blocks = Counter(trial.block for _, trial in alone)
        for place, trial in alone:
            kind = Number() if type(trial.feedback) is Number else trial.feedback
            window = answers.frame.spec.drift and place // _DRIFT_WINDOW
            whose = person if len(alone) >= _FEWEST_TO_RANK else None
            block = trial.block if blocks[trial.block] >= _FEWEST_TO_RANK else None
            gain = answers.sign * outcome_of(trial.answer, answers.outcome)
            strata[kind, answers.source, whose, block, window].append((person, trial, gain))
    return [each for each in strata.values() if len({gain for _, _, gain in each}) > 1]


def _alone(people: Sequence[Answers], strata: list[Stratum], by_value: bool) -> Record | None:
    """Numbers and grades."""
    if not strata:
        return None
    frame, (persons, trials, _) = people[0].frame, zip(*(entry for each in strata for entry in each))
    low, high, log_chance = np.hstack(
        [
            (_values if by_value and type(each[0][1].feedback) is Number else _ranks)(
                np.array([gain for _, _, gain in each], float)
            )
            for each in strata
        ]
    )
    stratum = np.repeat(np.arange(len(strata)), list(map(len, strata)))
    data = replace(
        Statements.measured(frame.inputs(frame.all_rows(trials)), low, channels=len(Noise)),
        high=high,
        variance=np.where(low < high, 1e-6, 1e-10),
        group=np.array(persons),
        effects=TUNED.inference.stratum_sd * np.eye(len(strata))[stratum],
        careless=np.exp(log_chance) * TUNED.lapse / (1 - TUNED.lapse) * (low < high),
    )
    return Record(data, log_chance - np.log1p(-TUNED.lapse) * (low < high), stratum)


def _ranks(gains: Array) -> Array:
    """Each one's ends on a standard normal, which meet unless many tie, and its log probability."""
    _, level, counts = np.unique(gains, return_inverse=True, return_counts=True)
    above, shares = np.cumsum(counts)[level] / len(gains), counts[level] / len(gains)
    if counts.max() > max(1, 0.1 * len(gains)):
        return np.array([ndtri(np.maximum(above - shares, 0)), ndtri(above), np.log(shares)])
    scores = ndtri(above - shares / 2)
    scores /= np.sqrt(np.mean(scores**2))
    return np.array([scores, scores, -0.5 * scores**2 - LOG_ROOT_2PI])


def _values(gains: Array) -> Array:
    """Chance is the Student distribution that fits them best, so that a long tail is not an effect."""
    scores = Scale.of(gains, 1).forward(gains)
    centre, variance = np.median(scores) + 0 * _FREEDOMS, 1 + 0 * _FREEDOMS
    for _ in range(20):  # expectation-maximisation
        weights = (_FREEDOMS + 1) / (_FREEDOMS + (scores - centre) ** 2 / variance)
        centre = np.average(scores + 0 * weights, 1, weights, keepdims=True)
        variance = np.average((scores - centre) ** 2, 1, weights, keepdims=True) + 1e-12
    logs = -(_FREEDOMS + 1) / 2 * np.log1p((scores - centre) ** 2 / (_FREEDOMS * variance))
    logs -= 0.5 * np.log(_FREEDOMS * variance) + betaln(0.5, _FREEDOMS / 2)
    return np.array([scores, scores, logs[logs.sum(1).argmax()]])
