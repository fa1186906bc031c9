"""How often the report's comparison claims a difference, in whole studies of simulated people.

    python -m benchmarks.user_studies.claims [--studies 100] [--first 0] [--people 48] [CASE ...]

People tune three parameters in galleries of four, with pooling on, and then rate their best from 1 to 7. In
the `equal` cases the two conditions are the same, and a claim is false.
"""

import argparse
from typing import Any

import numpy as np
from scipy import stats

import dialin
from dialin.evaluation import compare
from dialin.evaluation.comparison import scores
from dialin.evaluation.records import records_of
from dialin.evaluation.simulated import Person, Taste
from dialin.protocol import checking, participation_of

EQUAL = {"a": {}, "b": {}}
CASES: dict[str, dict[str, Any]] = {
    "equal-between": {"conditions": EQUAL},
    "equal-within": {"conditions": EQUAL, "within": True},
    "random-control": {"conditions": {"a": {}, "b": {"acquisition": "random"}}, "within": True},
    "pinned-control": {"conditions": {"a": {}, "b": {"fixed": {"x": 0}}}},
}


def run(page: dict[str, Any], seed: int, people: int, questions: int) -> tuple[str | None, bool]:
    """The condition that the report calls better, and whether a t test on people sees a difference."""
    study = dialin.Study(dict.fromkeys("xyz", (0, 1)), feedback=dialin.BestOf(4), seed=seed)
    rate = {"kind": "rate", "designs": ["best"], "conditions": "each"}
    protocol = checking.install(study, page | {"stages": [{"kind": "tune", "questions": questions}, rate]})
    rng = np.random.default_rng(seed)
    centre = Taste.drawn(study, rng, is_sharp=True)
    for number in range(people // 2 if protocol.within else people):
        person, who = (
            Person(centre.varied(0.05, rng), 0.1, rng),
            participation_of(study, protocol, f"p{number}"),
        )
        while shown := who.state()["trial"]:
            trial = who.trial(shown["id"])
            who.answer(trial.id, trial.feedback.labelled(person.answer(study.spec, trial)))
    everyone = records_of(study.journal.snapshot(), protocol)
    a, b = ([s["best"] for each in everyone if (s := scores(each, "rate", name))] for name in "ab")
    return compare(study)[0].winner, (stats.ttest_rel if protocol.within else stats.ttest_ind)(
        a, b
    ).pvalue < 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--people", type=int, default=48, help="Between people; within, half as many.")
    parser.add_argument("--questions", type=int, default=3)
    arguments = parser.parse_args()
    for case in arguments.cases:
        seeds = range(arguments.first, arguments.first + arguments.studies)
        winners, plain = zip(
            *(run(CASES[case], seed, arguments.people, arguments.questions) for seed in seeds)
        )
        print(
            f"{case:15} of {len(seeds)} studies: the report says a in {winners.count('a')} and b in "
            f"{winners.count('b')}; a t test on people sees a difference in {sum(plain)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
