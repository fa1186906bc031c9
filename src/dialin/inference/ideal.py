"""What the ideal-point model adds, for one person's comparisons. It reads its own questions best."""

import numpy as np

from dialin.gp.linalg import Array
from dialin.inference.expansion import even_rows
from dialin.inference.records import is_telling
from dialin.models.answers import Answers
from dialin.models.ideal import IdealPoint, IdealPoints, places
from dialin.space.region import Region

_ROWS = 256


def log_odds(points: IdealPoints, answers: Answers) -> float:
    """Against chance. On a slider or a plane, that is any of its places or any position, whichever fits."""
    chances = np.zeros(2)
    for trial in filter(is_telling, answers.trials):
        if not (axes := trial.feedback.geometry.axes):
            chances += np.log(trial.feedback.likelihood(trial.answer, 1).chance)
            continue
        count = len(places(trial.feedback.geometry))
        gap = 1 / (round(count ** (1 / axes)) - 1)
        widths = np.where(abs(np.subtract(trial.answer, 0.5)) > (1 - gap) / 2, gap / 2, gap)
        chances += -np.log(count), np.log(widths).sum()
    return points.log_foretold(answers, is_telling) - float(chances.max())


def shares(model: IdealPoint, region: Region, columns: Array) -> Array:
    """Those columns by draws, by Jansen's estimator: how far utility moves when one alone is drawn anew."""
    rows, others = np.resize(even_rows(region), (2, _ROWS, len(region.low)))

    def utility(swapped: list[int]) -> Array:
        mixed = rows.copy()
        mixed[:, swapped] = others[:, swapped]
        return model.tastes.utility(model.frame.inputs(region.space.without_absent(mixed)))

    usual = utility([])
    moves = np.array([((utility([column]) - usual) ** 2).mean(0) for column in columns])
    return np.asarray(np.minimum(moves / (2 * usual.var(0) + 1e-9), 1))
