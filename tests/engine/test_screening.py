"""Choosing among the rows of a table."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import spearmanr

from dialin import Candidates, Study
from dialin.models.frame import Frame
from dialin.models.ranked import tamed

GRID = [dict(zip("abc", row)) for row in product(np.linspace(0, 1, 8).tolist(), repeat=3)]


def screened(result, trials, rows=GRID, seed=0, **options):
    study = Study(Candidates(rows), goal="maximize", seed=seed, **options)
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, result(**trial.params))
    return study


def peak(a, b, c):
    return float(np.exp(-12 * ((a - 0.7) ** 2 + (b - 0.3) ** 2 + (c - 0.85) ** 2)))


def test_tamed_results_keep_their_order_and_no_tail_flattens_the_rest():
    results = np.array([0, 0, 0, 1, 2, 3, 5, 1e9])
    assert spearmanr(results, scores := tamed(results))[0] == pytest.approx(1)
    assert scores[6] - scores[0] > 0.2 * np.ptp(scores)
    assert tamed(3 * results - 7) == pytest.approx(scores)


@pytest.mark.parametrize("floor", [0, 0.02])
def test_a_rare_high_result_is_found_and_believed(floor):
    def result(**row):
        return 100 * max(peak(**row) - floor, 0)

    studies = [screened(result, 32, seed=seed) for seed in range(5)]
    # At random, 32 rows of 512 hold the best once in 16 runs.
    assert sum(each.best().value == max(result(**row) for row in GRID) for each in studies) >= 4
    for each in studies:
        assert len({repr(trial.params) for trial in each.trials}) >= 30


def test_every_third_trial_is_beside_the_best_and_the_log_says_so():
    trials = screened(peak, 20).trials
    beside = [place for place, trial in enumerate(trials) if "nearest to the best" in trial.strategy]
    assert len(beside) >= 3 and all(place % 3 == 0 for place in beside)
    assert "normal scores" in trials[beside[0]].model
    for place in beside:
        best = max(trials[:place], key=lambda trial: trial.answer).params
        assert max(abs(trials[place].params[name] - best[name]) for name in "abc") < 0.3


def test_a_batch_has_new_rows_that_keep_the_constraints():
    study = screened(peak, 12, constraints=["a + c <= 1.2"])
    batch = [trial.params for trial in study.ask_many(9)]
    assert len(set(map(repr, batch))) == 9 and all(row["a"] + row["c"] <= 1.2 for row in batch)


def test_many_results_are_fitted():
    study = Study(Candidates(GRID), goal="maximize", seed=0)
    far = [row for row in GRID[::3] if peak(**row) < 0.6]
    study.add_many({"params": row, "answer": peak(**row)} for row in far)
    assert max(peak(**trial.params) for trial in study.ask_many(3)) > 0.75


@pytest.mark.parametrize("mixture", [True, False])
def test_only_a_mixture_magnifies_traces(mixture):
    rows = [dict(zip("abc", row)) for row in product(range(11), repeat=3) if not mixture or sum(row) == 10]
    history = Study(Candidates(rows), goal="maximize").journal.snapshot()
    steps = np.diff(Frame(history.spec, history.space).inputs(np.linspace([0] * 3, [1] * 3, 11))[:, 0])
    assert steps[0] / steps[-1] == pytest.approx(0.1**0.5 / (1 - 0.9**0.5) if mixture else 1)
