"""The settings between a slider's ends, or a plane's corners."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dialin.errors import Invalid
from dialin.space.constraints import parse
from dialin.space.parameters import Array, Range
from dialin.space.region import Region
from dialin.space.space import Params, Space


def blend(space: Space, corners: Array, weights: Array) -> Array:
    """A row for each row of weights, for each set of corners. A category comes from the nearest corner."""
    rows = space.wrapped(weights @ space.laid_out(corners))
    unordered = [column for column in space.layout[1] if not space.circular[column]]
    rows[..., unordered] = corners[..., weights.argmax(1), :][..., unordered]
    return np.asarray(rows.reshape(-1, corners.shape[-1]))


@dataclass(frozen=True)
class Interpolation:
    """It holds the constraints as text, so that a trial can be sent to another process."""

    space: Space
    constraints: tuple[str, ...]

    def between(self, corners: Sequence[Params], weights: Array) -> Params:
        """What cannot blend, or would break a constraint, comes from the nearest corner."""
        space, nearest = self.space, corners[int(weights.argmax())]
        row, params = blend(space, space.encode(corners), weights[None]), {}
        corners, near = list(map(space.flat, corners)), space.flat(nearest)
        for column, (name, each) in enumerate(space.parameters.items()):
            values = [corner[name] for corner, weight in zip(corners, weights) if weight and name in corner]
            if len(set(values)) > 1 and len(values) == np.count_nonzero(weights):
                [params[name]] = each.values_at(row[:, column]).tolist()
                if isinstance(each, Range) and not each.wraps:  # round-off must not take it past a corner
                    params[name] = min(max(params[name], min(values)), max(values))
            elif values:
                params[name] = near.get(name, values[0])
        try:
            params = space.check("The position", params)
        except Invalid:  # a level in between switches on a parameter that no corner has
            return space.folded(near)
        if self.constraints and not _region(self).holds(space.encode([params]))[0]:
            return space.folded(near)
        return params


@lru_cache(8)
def _region(interpolation: Interpolation) -> Region:
    return Region(interpolation.space, parse(interpolation.constraints, interpolation.space, ())[0], {})
