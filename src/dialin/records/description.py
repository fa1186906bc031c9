"""What a sample of settings look or sound like, as the log holds it."""

from dataclasses import dataclass, field

from dialin.space import Params


@dataclass(frozen=True, eq=False)
class Description:
    """What a study knows of how its settings look or sound.

    Attributes:
        samples: how many settings were described.
        features: how many independent ways in which their looks differ the search can use.
        explained: the share of the looks' variation that the settings foretell, from 0 (noise) to 1.
        settings: those that were described.
        looks: for each, its place along the looks' principal components.

    Example:
        >>> study = dialin.Study({"x": (0, 1), "y": (0, 1)}, feedback=dialin.BestOf(2))
        >>> study.describe(lambda x, y: x + y, samples=40)
        Description(samples=40, features=1, explained=1.0)
    """

    samples: int
    features: int
    explained: float
    settings: list[Params] = field(repr=False)
    looks: list[list[float]] = field(repr=False)
