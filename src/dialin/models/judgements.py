"""One person's judgements, as statements about the latent function."""

from collections.abc import Sequence

import numpy as np

from dialin.feedback import Graded
from dialin.feedback.likelihood import Noise
from dialin.gp.linalg import Array
from dialin.gp.statements import NO_POINT, Statements
from dialin.models.frame import Frame
from dialin.records import Trial
from dialin.space.interpolation import blend
from dialin.tuned import TUNED

# Rounds the edge of each statement a little, which keeps the sites finite.
_BLUR = 0.03**2


def block_effects(trials: Sequence[Trial]) -> Array:
    """Trials by blocks. They sum to 0, so f is the value on an average block."""
    blocks = {block: index for index, block in enumerate(dict.fromkeys(trial.block for trial in trials))}
    if len(blocks) < 2:
        return np.zeros((len(trials), 0))
    return np.asarray((np.eye(len(blocks)) - 1 / len(blocks))[[blocks[trial.block] for trial in trials]])


def judged(frame: Frame, trials: Sequence[Trial], ages: Array, outcome: str, sign: int) -> Statements:
    """The effects begin with those of the outcome's own scale, if it has one."""
    answers, space = [trial.feedback.likelihood(trial.answer, sign) for trial in trials], frame.space
    rows = [
        space.snap(blend(space, own, t.feedback.geometry.weights(each.positions))) if each.positions else own
        for t, own, each in zip(trials, frame.rows(trials), answers)
    ]
    sizes = [len(each) for each in rows]
    claims = [claim for each in answers for claim in each.claims]
    answer = np.repeat(np.arange(len(trials)), [len(each.claims) for each in answers])
    first = (np.cumsum(sizes) - sizes)[answer]
    minus = np.array([NO_POINT if claim.minus is None else claim.minus for claim in claims])
    effects = [np.zeros((len(claims), 0))]
    for feedback in dict.fromkeys([frame.spec.feedback_of(outcome), *(trial.feedback for trial in trials)]):
        if isinstance(feedback, Graded):
            on = [index for index, each in enumerate(answer.tolist()) if trials[each].feedback == feedback]
            effects.append(np.zeros((len(claims), feedback.shifts.shape[1])))
            effects[-1][on] = feedback.shifts[np.array([claims[index].cut for index in on], int)]
    if len(effects) > 1:  # a baseline cancels out of a comparison
        effects.append(TUNED.block_sd * block_effects(trials)[answer] * (minus == NO_POINT)[:, None])
    return Statements(
        x=frame.inputs(np.concatenate(rows), np.repeat(ages, sizes)),
        exposure=np.eye(len(Noise))[np.repeat([trial.feedback.channel for trial in trials], sizes)],
        group=np.zeros(sum(sizes), int),
        plus=first + [claim.plus for claim in claims],
        minus=np.where(minus == NO_POINT, NO_POINT, first + minus),
        low=np.array([claim.low for claim in claims]),
        high=np.array([claim.high for claim in claims]),
        variance=np.full(len(claims), _BLUR),
        effects=np.hstack(effects),
        answer=answer,
        careless=np.array([each.chance for each in answers])[answer] * TUNED.lapse / (1 - TUNED.lapse),
    )
