"""How much of the real thing a rough trial is, from the parameter that `fidelity` names."""

import numpy as np

from dialin.space.parameters import Array, Choice, Parameter, Range

# The least effort of a range that reaches down to 0.
_LEAST = 0.02


def effort(parameter: Parameter, positions: Array) -> Array:
    """From above 0 to 1 at the highest value: in proportion to positive numbers, and to any other's place."""
    if isinstance(parameter, Range) and parameter.low > 0:
        least = parameter.low / parameter.high
        shares = least ** (1 - positions) if parameter.log else least + (1 - least) * positions
        return np.asarray(np.maximum(shares, least / 2))  # a search probes a little past the ends
    if isinstance(parameter, Choice):
        values = parameter.values
        positive = all(not isinstance(value, str) and value > 0 for value in values)
        sizes = np.array(values, float) if positive else np.arange(1.0, len(values) + 1)
        return np.asarray(np.interp(positions, parameter.every_position(), sizes / sizes[-1]))
    return np.asarray(np.maximum(_LEAST + (1 - _LEAST) * positions, _LEAST / 2))
