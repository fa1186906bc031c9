"""Conditions and designs, compared on the blind stages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from dialin.evaluation import intervals
from dialin.evaluation.records import Record, records_of
from dialin.protocol import Protocol
from dialin.protocol.protocol import OWN
from dialin.protocol.stages import BLIND, Stage
from dialin.protocol.steps import of_kind
from dialin.study import Study

ALPHA = 0.05
ByPerson = Mapping[str, float]


@dataclass(frozen=True)
class Contrast:
    """How far `first` is ahead of `second` in one blind stage.

    Attributes:
        among: The condition whose people were asked, where the stage is met in several.
        of_conditions: Whether it compares two conditions, and not just two designs.
        difference: In grades for a rating. For a comparison, in the share of choices won.
        low, high: Its interval, or None with too few people. Those of all conditions hold together in 95%
            of studies, and so do those of all designs.
        units: How many independent people, or cohorts where answers were pooled, it rests on.
    """

    stage: str
    kind: str
    first: str
    second: str
    among: str | None
    of_conditions: bool
    difference: float
    low: float | None
    high: float | None
    people: int
    units: int

    @property
    def winner(self) -> str | None:
        """The one that is better, if the interval leaves out 0."""
        if self.low is None or self.high is None or self.low <= 0 <= self.high:
            return None
        return self.first if self.low > 0 else self.second


@dataclass(frozen=True)
class _Pair:
    stage: Stage
    first: str
    second: str
    among: str | None
    of_conditions: bool
    # Each person's difference; or with `rivals`, the scores of two groups.
    values: ByPerson
    rivals: ByPerson | None = None


def compare(study: Study) -> list[Contrast]:
    """Every contrast of the blind stages, among those who finished the stage and are not excluded.

    Example:
        >>> import dialin
        >>> compare(dialin.Study({"x": (0, 1)}, goal="maximize"))
        []
    """
    history = study.journal.snapshot()
    protocol = Protocol.stored(history)
    everyone = [each for each in records_of(history, protocol) if each.status != "excluded"]
    pairs = [
        pair for stage in protocol.stages if stage.kind in BLIND for pair in _pairs(stage, protocol, everyone)
    ]
    unit = {each.person: each.cohort or each.person for each in everyone}
    return [
        _contrast(pair, unit, ALPHA / sum(each.of_conditions == pair.of_conditions for each in pairs))
        for pair in sorted(pairs, key=lambda pair: not pair.of_conditions)
        if pair.values and pair.rivals != {}
    ]


def scores(
    record: Record, stage: str, condition: str | None, among: Sequence[str] | None = None
) -> dict[str, float]:
    """Each design's mean rating, or its share of choices won, with a tie as half. Empty if unfinished."""
    given = defaultdict(list)
    if all(
        (step["stage"], step.get("condition")) != (stage, condition)
        for step in of_kind(record.steps, "leave")
    ):
        return {}
    for step, question in record.judged():
        names, answer = question.get("designs", ()), step.get("answer")
        if (step["stage"], step.get("condition")) != (stage, condition) or answer is None:
            continue
        if len(names) == 1:
            given[names[0]].append(answer)
        elif among is None or set(names) == set(among):
            for index, name in enumerate(names):
                given[name].append(0.5 if answer == "tie" else float(answer == index))
    return {name: fmean(each) for name, each in given.items()}


def _pairs(stage: Stage, protocol: Protocol, everyone: Sequence[Record]) -> Iterator[_Pair]:
    met = list(dict.fromkeys(c for order in protocol.orders for s, c in protocol.route(order) if s is stage))
    if OWN in stage.designs:
        own = {c: {r.person: s[OWN] for r in everyone if OWN in (s := scores(r, stage.name, c))} for c in met}
        for a, b in combinations(met, 2):
            if protocol.within:
                gaps = {person: own[a][person] - own[b][person] for person in own[a] if person in own[b]}
                yield _Pair(stage, str(a), str(b), None, True, gaps)
            else:
                yield _Pair(stage, str(a), str(b), None, True, own[a], own[b])
    for condition in met:
        for first, second in combinations(stage.designs, 2):
            both = {each.person: scores(each, stage.name, condition, (first, second)) for each in everyone}
            gaps = {person: s[first] - s[second] for person, s in both.items() if first in s and second in s}
            of_conditions = protocol.within and {first, second} <= protocol.conditions.keys()
            yield _Pair(stage, first, second, condition, of_conditions, gaps)


def _contrast(pair: _Pair, unit: Mapping[str, object], alpha: float) -> Contrast:
    def by_unit(values: ByPerson) -> list[float]:
        grouped = defaultdict(list)
        for person, value in values.items():
            grouped[unit[person]].append(value)
        return [fmean(each) for each in grouped.values()]

    values, rivals = by_unit(pair.values), by_unit(pair.rivals or {})
    difference = fmean(values) - fmean(rivals or [0])
    ends = intervals.of_difference(values, rivals, alpha) if rivals else intervals.of_mean(values, alpha)
    if ends and ends[0] == ends[1]:
        # All agree, yet this share of others could still differ by a step without one having shown up.
        unseen = 1 - (alpha / 2) ** (1 / (len(values) + len(rivals)))
        most = 1 if pair.stage.kind == "compare" else pair.stage.scale[1] - pair.stage.scale[0]
        ends = max(ends[0] - unseen, -most), min(ends[1] + unseen, most)
    low, high = ends or (None, None)
    people, units = len(pair.values) + len(pair.rivals or ()), len(values) + len(rivals)
    names = pair.stage.name, pair.stage.kind, pair.first, pair.second
    return Contrast(*names, pair.among, pair.of_conditions, difference, low, high, people, units)
