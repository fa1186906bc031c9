"""Whether `importance`, `skill` and `groups` can be believed, and whether random answers pass for an effect.

python -m benchmarks.accuracy.findings [careful] [random] [camps] [spread] [--runs 20] [--kinds slider]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

import dialin
from benchmarks.people import Array, Person, Taste, study_for

KINDS = {
    "gallery": dialin.BestOf(4),
    "pair": dialin.BestOf(2),
    "ranking": dialin.Ranking(4),
    "marks": dialin.Marks(4),
    "slider": dialin.Slider(),
    "plane": dialin.Plane(),
    "number": dialin.Number(),
    "rating": dialin.Rating(),
    "yes-no": dialin.YesNo(),
}
ANSWERS = 25


def taste_of(size: int, mattering: int, seed: int) -> Taste:
    """Smooth and sharp tastes in turn. The parameters that matter interact, and matter unequally."""
    shape, rng = ("bowl", "likeness")[seed % 2], np.random.default_rng([seed, 3])
    axes, chosen = np.zeros((size, size)), rng.permutation(size)[:mattering]
    axes[np.ix_(chosen, chosen)] = Taste.drawn(shape, mattering, seed).axes * np.sqrt(size / mattering)
    return replace(Taste.drawn(shape, size, seed), axes=axes)


def true_shares(taste: Taste) -> Array:
    """Total Sobol indices, by Jansen's estimator."""
    size = len(taste.favourite)
    first, second = np.random.default_rng(0).random((2, 20_000, size))
    usual = taste._dislike(first)
    swapped = [taste._dislike(np.where(np.arange(size) == each, second, first)) for each in range(size)]
    return np.minimum(((swapped - usual) ** 2).mean(1) / 2 / usual.var(), 1)


def true_skill(taste: Taste, study: dialin.Study) -> float:
    """How far the true taste agrees with the orders that the answers state. NaN for a slider or a plane."""
    trials, feedback, signs = study.trials, study.spec.feedback, []
    if feedback.size == 1:
        gains = [-t.answer if isinstance(feedback, dialin.Number) else int(t.answer) for t in trials]
        both = zip(gains, taste.regrets([trial.params for trial in trials]))
        signs = [np.sign((a - b) * (s - r)) for (a, r), (b, s) in combinations(both, 2) if a != b]
    for trial in trials if feedback.size > 1 and not feedback.geometry.axes else ():
        regrets, claims = taste.regrets(trial.options), feedback.likelihood(trial.answer, 1).claims
        signs += [np.sign(regrets[claim.minus] - regrets[claim.plus]) for claim in claims]
    return max(float(np.mean(signs)), 0) if signs else np.nan


def predictions_covered(person: Person, study: dialin.Study) -> list[bool]:
    """At random settings. A utility is in standard deviations over the space."""
    taste, feedback = person.taste, study.spec.feedback
    settings = [
        dict(zip(taste.space, row)) for row in np.random.default_rng(1).random((500, len(taste.space)))
    ]
    truth, found = person.expected(feedback, settings), study.predict(settings[:20])
    return list((found.low <= truth[:20]) & (truth[:20] <= found.high))


def careful(feedback: object, seed: int) -> dict[str, list[bool]]:
    """Two runs in three have 2 of 8 parameters that matter, and the third has 4 of 4."""
    taste = taste_of(*((8, 2) if seed % 3 else (4, 4)), seed)
    (person := Person(taste, seed)).takes_part(study := study_for(taste, feedback, seed), ANSWERS)
    value, low, high = np.array([(s.value, s.low, s.high) for s in study.importance().values()]).T
    matters = (truth := true_shares(taste)) > 0
    covered, skill, agreement = (low <= truth) & (truth <= high), study.skill(), true_skill(taste, study)
    return {
        "shares covered": covered.tolist(),
        "of those that matter": covered[matters].tolist(),
        "skill covered": [] if np.isnan(agreement) else [skill.low <= agreement <= skill.high],
        "predictions covered": predictions_covered(person, study),
        "the two lead": [] if matters.all() else [value[matters].min() > value[~matters].max()],
        "idle said to matter": (low[~matters] > 0).tolist(),
        "effect shown": [study.best().effect],
    }


def random(feedback: object, seed: int) -> dict[str, list[bool]]:
    """One person with 2, 3 or 8 parameters; in every fourth run, 6 people with 8 answers each."""
    taste = Taste.drawn("bowl", (2, 3, 8)[seed % 3], seed)
    study, people = study_for(taste, feedback, seed), [None] if seed % 4 else list("abcdef")
    for index, name in enumerate(people):
        Person(taste, 10 * seed + index, careless=1).takes_part(study, 8 if name else ANSWERS, name)
    best = study.best()
    return {"an effect": [best.effect], "settled": [best.settled], "camps": [len(study.groups()) > 1]}


def camps(feedback: object, seed: int) -> dict[str, list[bool]]:
    """12 people, 12 answers each. All like y = 0.5; x is 0.1 or 0.9, or in odd runs scatters about 0.4."""
    rng = np.random.default_rng([seed, 4])
    favourites = rng.normal(0.4, 0.12, 12) if seed % 2 else rng.permutation([0.1, 0.9] * 6)
    tastes = [Taste("bowl", np.array([x, 0.5]), np.zeros(2), np.eye(2)) for x in favourites]
    study = study_for(tastes[0], feedback, seed)
    for index, taste in enumerate(tastes):
        Person(taste, 20 * seed + index).takes_part(study, 12, str(index))
    found = [sorted(favourites[int(name)] for name in group.people) for group in study.groups()]
    if seed % 2:
        return {"one camp split": [len(found) > 1]}
    between = abs(study.best().params["x0"] - 0.5) < 0.15
    return {"both named": [sorted(found) == [[0.1] * 6, [0.9] * 6]], "best within 0.15 of 0.5": [between]}


def spread(feedback: object, seed: int) -> dict[str, list[bool]]:
    """12 people, 12 answers each, whose favourites are drawn evenly from the whole of 1 or 2 ranges."""
    size = 1 + seed % 2
    favourites = np.random.default_rng([seed, 5]).random((12, size))
    tastes = [Taste("bowl", each, np.zeros(size), np.eye(size)) for each in favourites]
    study = study_for(tastes[0], feedback, seed)
    for index, taste in enumerate(tastes):
        Person(taste, 20 * seed + index).takes_part(study, 12, str(index))
    return {f"split with {size} parameter{'s' * (size > 1)}": [len(study.groups()) > 1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["careful", "random", "camps", "spread"])
    parser.add_argument("--kinds", nargs="*", default=list(KINDS), choices=list(KINDS))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--first", type=int, default=1000, help="seeds under 1000 were used for tuning")
    arguments = parser.parse_args()
    for part in arguments.parts:
        for kind in arguments.kinds:
            counts = defaultdict(list)
            for seed in range(arguments.first, arguments.first + arguments.runs):
                run = {"careful": careful, "random": random, "camps": camps, "spread": spread}[part]
                for name, outcomes in run(KINDS[kind], seed).items():
                    counts[name] += outcomes
            figures = "; ".join(f"{name} {sum(each)}/{len(each)}" for name, each in counts.items() if each)
            print(f"{part} {kind:8} {figures}", flush=True)


if __name__ == "__main__":
    main()
