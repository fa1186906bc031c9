"""One person's answers about one outcome, in the order given."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from dialin.feedback import Number
from dialin.gp.linalg import Array
from dialin.gp.statements import Statements, joined
from dialin.lazy import cached_property
from dialin.models.frame import Frame
from dialin.models.judgements import judged
from dialin.models.measurements import Measurements
from dialin.models.scale import Scale
from dialin.records import Trial

# Beyond this many judgements by one person, an even share of the older ones stands for them all.
MAX_STATEMENTS = 1500


@dataclass(frozen=True)
class Answers:
    frame: Frame
    trials: list[Trial]
    outcome: str
    sign: int
    # Which earlier study they come from, if any, and whose they are.
    source: int | None = None
    person: str | None = None

    def __len__(self) -> int:
        return len(self.trials)

    @property
    def key(self) -> Hashable:
        return self.outcome, self.sign, self.source, self.person, len(self)

    def first(self, count: int) -> "Answers":
        return self if count >= len(self) else replace(self, trials=self.trials[:count])

    def spaced(self, count: int) -> "Answers":
        """At most that many, evenly spread, with the latest among them."""
        if count >= len(self):
            return self
        return replace(
            self, trials=[self.trials[int(at)] for at in np.linspace(len(self) - 1, 0, count)[::-1]]
        )

    @property
    def size(self) -> int:
        """How many statements they make."""
        return len(self.judgements or ()) + len(self.numbers or ())

    @cached_property
    def rows(self) -> Array:
        return self.frame.all_rows(self.trials)

    @cached_property
    def _is_number(self) -> Array:
        return np.array([type(trial.feedback) is Number for trial in self.trials], bool)

    @property
    def any_judged(self) -> bool:
        return not self._is_number.all()

    def _chosen(self, places: Array) -> list[Trial]:
        return self.trials if len(places) == len(self) else [self.trials[place] for place in places]

    @cached_property
    def numbers(self) -> Measurements | None:
        if not len(places := np.flatnonzero(self._is_number)):
            return None
        return Measurements.of(self.frame, self._chosen(places), places, len(self) - places, self.outcome)

    @cached_property
    def judgements(self) -> Statements | None:
        if not len(places := np.flatnonzero(~self._is_number)):
            return None
        return judged(self.frame, self._chosen(places), len(self) - places, self.outcome, self.sign)

    def statements(
        self, scale: Scale | None, numbers: Measurements | None = None, outliers: Array | None = None
    ) -> Statements:
        numbers = numbers or self.numbers
        measured = numbers.statements(scale, outliers) if numbers and scale else None
        return joined([part for part in (self.judgements, measured) if part is not None])

    def promising(self) -> Array:
        """Rows among which the best that was tried is likely to be."""
        rows = self.frame.all_rows(self.trials[-40:] if self.any_judged else self.trials[-8:])
        if self.numbers is None:
            return rows
        level, values = self.frame.spec.levels.get(self.outcome), self.numbers.values
        gains = self.sign * (values - self.numbers.baselines()) if level is None else -abs(values - level)
        best = np.argsort(-gains, kind="stable")[:32]
        return np.vstack([self.numbers.rows[best], rows])
