"""What each number of questions and of participants buys, by simulating people on the study itself."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialin.errors import Exhausted, Invalid, NotFound, finite, whole
from dialin.evaluation import intervals
from dialin.evaluation.comparison import ALPHA
from dialin.evaluation.simulated import Person, Taste
from dialin.protocol import Protocol, views
from dialin.protocol.stages import MAX_QUESTIONS
from dialin.study import Study

POWER = 0.8
SAMPLE_SIZES = (8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Assumptions:
    """Who is simulated: `groups` of `people`, who differ by `spread` and answer with `noise`."""

    people: int = 8
    groups: int = 4
    spread: float = 0.1
    noise: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        (
            whole("people", self.people, 1, 200),
            whole("groups", self.groups, 1, 200),
            whole("seed", self.seed, 0),
        )
        if not (0 <= finite("spread", self.spread) <= 1 and 0 <= finite("noise", self.noise) <= 10):
            raise Invalid("spread must be from 0 to 1, and noise from 0 to 10.")

    def in_words(self, study: Study) -> list[str]:
        extras = {
            "Every outcome is best at the favourite.": len(study.spec.signs) > 1,
            "Limits on outcomes are left out, as simulated outcomes have no units.": study.spec.limits,
            "Earlier studies are left out.": study.learns_from,
        }
        return [
            f"{self.groups} groups of {self.people} simulated people answer on a blank copy of this study.",
            "Each has one favourite setting. Regret grows with the distance from it, from 0 to 1 at a "
            "typical setting: as a bowl in half the groups, and from a sharp top in the rest.",
            "Every parameter matters, some three times as much as others. Nobody tires or drifts.",
            f"A group's favourites differ by about {self.spread:.0%} of each range (--spread), and each "
            f"impression is off by about {self.noise:g} of a typical regret (--noise).",
            "A person's questions draw on their own answers alone; pooling usually needs fewer.",
            *(sentence for sentence, applies in extras.items() if applies),
        ]


def lengths(protocol: Protocol, most: int | None = None) -> list[int]:
    """The numbers of questions to report. They include the study's own."""
    planned = [each.questions for each in protocol.stages if each.kind == "tune"] or [
        protocol.questions or 20
    ]
    most = whole("questions", most, 1, MAX_QUESTIONS) if most is not None else round(1.5 * max(planned))
    return sorted({n for n in [2, 5, 10, 20, 30, 50, 100, 200, 500, 1000, *planned, most] if n <= most})


def plan(
    study: Study,
    questions: Sequence[int],
    assumed: Assumptions = Assumptions(),
    condition: Any = None,
    progress: Callable[[], object] = lambda: None,
) -> list[dict[str, Any]]:
    """Simulate people on a blank copy of the study. The study itself is left alone.

    Args:
        study: The study.
        questions: The lengths to report, in rising order.
        assumed: Who is simulated.
        condition: A condition's options, to simulate it.
        progress: Called after each simulated person.

    Returns:
        For each length: `questions`; the median `regret` of a person's own best, and its
        `upper_quartile`; and in `population`, the median regret of the best from so many `participants`,
        for their group's central taste.

    Example:
        >>> import dialin
        >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2))
        >>> [line["questions"] for line in plan(study, [1, 3], Assumptions(people=1, groups=1))]
        [1, 3]
    """
    own: dict[int, list[float]] = defaultdict(list)
    shared: dict[int, dict[int, list[float]]] = {n: defaultdict(list) for n in questions}
    sizes = sorted({n for n in (2, 4, 8, 16, 32, 64, 128, assumed.people) if n <= assumed.people})
    options = dict(condition or {})
    fixed, rules = options.pop("fixed", None), [rule.text for rule in study.spec.rules]
    # A condition's pins are exempt from steps, and a copy does not know that they are a condition's.
    steps = {n: share for n, share in study.spec.max_step.items() if n not in study.space.flat(fixed or {})}
    options["max_step"] = steps or None

    def blank(rng: np.random.Generator) -> Study:
        return views.scratch(
            study, **options, constraints=list(dict.fromkeys(rules)), seed=int(rng.integers(2**32))
        )

    for group in range(assumed.groups):
        rng = np.random.default_rng([assumed.seed, group])
        centre, answers = Taste.drawn(study, rng, is_sharp=bool(group % 2)), []
        for _ in range(assumed.people):
            person, copy = Person(centre.varied(assumed.spread, rng), assumed.noise, rng), blank(rng)
            for done, count in zip([0, *questions], questions):
                with contextlib.suppress(Exhausted):
                    for _ in range(count - done):
                        copy.tell(trial := copy.ask(fixed=fixed), person.answer(copy.spec, trial))
                own[count].append(_regret(copy, person.taste, fixed))
            answers.append(copy.trials)
            progress()
        for count in questions:
            together = blank(rng)
            for number, trials in enumerate(answers, 1):
                for trial in trials[:count]:
                    together.add(trial.options, trial.answer, person=number, feedback=trial.feedback)
                if number in sizes:
                    shared[count][number].append(_regret(together, centre, fixed))
    return [
        {
            "questions": count,
            "regret": float(np.median(own[count])),
            "upper_quartile": float(np.percentile(own[count], 75)),
            "population": [
                {"participants": n, "regret": float(np.median(r))} for n, r in shared[count].items()
            ],
        }
        for count in questions
    ]


def _regret(study: Study, taste: Taste, fixed: Any) -> float:
    try:
        return float(taste.regrets([study.best(fixed=fixed).params])[0])
    except NotFound:
        return 1.0


def detectable(study: Study, protocol: Protocol) -> dict[int, float | None]:
    """By the number of participants: the least difference of two conditions that 80% of studies would show.

    It is in standard deviations: of a person's difference within people, or of their score between.
    It takes the report's test for a t test, which it is close to.
    """
    from scipy import stats

    count = len(protocol.conditions)
    alpha, found = ALPHA / max(count * (count - 1) // 2, 1), dict[int, float | None]()
    for total in SAMPLE_SIZES:
        each = total if protocol.within else total // count
        units = list(range(min(each, protocol.cohort_count(study.spec) or each)))
        groups = 1 if protocol.within else 2
        can_tell = units and (
            intervals.of_mean(units, alpha)
            if protocol.within
            else intervals.of_difference(units, units, alpha)
        )
        quantiles = stats.t.ppf([1 - alpha / 2, POWER], groups * (len(units) - 1))
        found[total] = float(quantiles.sum() * np.sqrt(groups / each)) if can_tell else None
    return found
