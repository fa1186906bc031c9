"""Favourites made by hand. Each is stored as a choice with a tag, so tables, undo and models work as ever."""

from collections.abc import Sequence

import numpy as np

from dialin.records.history import parts_of
from dialin.records.trial import Trial

TAG = "preferred_by_hand"
# A pick this near to a corner, as a share of the slider or the plane, is a pick of that corner.
_AT_THE_CORNER = 0.9


def is_preference(trial: Trial) -> bool:
    return not trial.asked and trial.answer == 0 and trial.feedback.size > 1 and TAG in (trial.tags or ())


def standing(ended: Sequence[Trial], person: str | None) -> Trial | None:
    """The person's latest preference, unless a later answer put other settings above its first option."""
    for place in reversed(range(len(ended))):
        if ended[place].person == person and is_preference(trial := ended[place]):
            later = (part for each in ended[place + 1 :] for _, part in parts_of(each) or [("", each)])
            shown = (each for each in later if each.answer is not None and each.feedback.size > 1)
            beaten = any(
                _lost(each, each.options.index(trial.options[0]))
                for each in shown
                if trial.options[0] in each.options
            )
            return None if beaten else trial
    return None


def _lost(trial: Trial, option: int) -> bool:
    if trial.feedback.geometry.axes:
        return bool(trial.feedback.geometry.weights(np.array(trial.answer))[0, option] < _AT_THE_CORNER)
    claims = trial.feedback.likelihood(trial.answer, 1).claims
    return any(claim.minus == option and claim.low >= 0 for claim in claims)
