"""Where a person begins, and how far they may move. Both count from what was really run."""

from collections.abc import Sequence

import numpy as np

from dialin import display
from dialin.errors import Conflict, Exhausted, Invalid, shown
from dialin.models.frame import Frame
from dialin.records import History, Trial
from dialin.records.favourites import is_preference
from dialin.space import Params
from dialin.space.region import Region


def unused(history: History, trials: Sequence[Trial]) -> list[Params]:
    """The starts that these trials leave."""
    if not history.spec.start:
        return []
    # Where the log does not say which starts a trial held, the first trials held them in order.
    held = sum(trial.feedback.geometry.starts for trial in trials if trial.asked and not trial.strategy)
    seen = {
        repr(each) for trial in trials for each in [*_shown(trial), *history.starts_held.get(trial.id, ())]
    }
    return [start for start in history.spec.start[held:] if repr(start) not in seen]


def _shown(trial: Trial) -> list[Params]:
    return trial.options[:1] if is_preference(trial) else trial.options


def _step(frame: Frame, name: str) -> float:
    """A share of the range as the study gave it: `set_range` does not change a step's size."""
    declared = frame.spec.space.ranges()
    width = np.ptp(frame.space[name].positions(declared[name])) if name in declared else 1.0
    return float(frame.spec.max_step[name] * width)


def beyond_a_step(frame: Frame, region: Region, anchors: Sequence[Params], pins: Params) -> str | None:
    """Which of the region's pinned values is too far from one of these settings, in words."""
    for name, share in frame.spec.max_step.items():
        for anchor in map(frame.space.flat, anchors if name in pins else ()):
            if name in anchor and region.step_from(name, [anchor[name]], _step(frame, name)) is None:
                return (
                    f"With max_step={share}, {name} cannot move from {display.text(anchor[name])} "
                    f"to {display.text(pins[name])} in one trial."
                )
    return None


def within_a_step(frame: Frame, region: Region, anchors: Sequence[Params], fixed: Params) -> Region:
    """The part of the region within `max_step` of each of these settings, but for what is fixed."""
    spec, ranges = frame.spec, dict(region.ranges)
    if not anchors or not spec.max_step:
        return region
    anchors = list(map(spec.space.flat, anchors))
    for name, share in spec.max_step.items():
        if name not in fixed and (values := [each[name] for each in anchors if name in each]):
            if (ends := region.step_from(name, values, _step(frame, name))) is None:
                raise Conflict(
                    f"The range of {name}, {shown(ranges[name])}, and max_step={share} conflict: the last "
                    f"trial or the start has {shown(values[0])}. Widen the range and narrow it a step "
                    "after each trial, or change max_step or start."
                )
            ranges[name] = ends
    reach = frame.region(ranges)
    try:
        reach.sample(1, np.random.default_rng(0))
    except Invalid:
        raise Exhausted(
            f"No allowed settings are within max_step of the last, {shown(anchors[0])}."
        ) from None
    return reach
