"""Predictions of real people's judgements: trained on 200 answers, tested on the rest.

    python -m benchmarks.accuracy.predictions FOLDER [--splits 5]

FOLDER holds train_pairs.csv (Ben-Akiva, Bolduc and Bradley 1993), contrast_sensitivity.csv (Letham et al.
2022) and wine_ratings.csv (Cortez et al. 2009). Lower is better: log loss for choices, root mean squared
error for grades. The peers are scikit-learn's, on standardised inputs; for pairs, on their differences.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dialin
from benchmarks.measure import Array

TRAINED_ON = 200
Table = pd.DataFrame


def study_over(inputs: Table, feedback: Any) -> dialin.Study:
    return dialin.Study(
        {name: (column.min(), column.max()) for name, column in inputs.items()}, feedback=feedback
    )


def singles(feedback: Any, inputs: Table, answers: pd.Series, train: Array, test: Array) -> Array:
    study, rows = study_over(inputs, feedback), inputs.to_dict("records")
    study.add_many({"params": rows[index], "answer": answers.iloc[index]} for index in train)
    return study.predict([rows[index] for index in test]).mean


def pairs(a: Table, b: Table, a_preferred: pd.Series, train: Array, test: Array) -> Array:
    """A utility has no unit, so its gap becomes a chance by a logistic fit to the training answers."""
    study = study_over(pd.concat([a, b]), dialin.BestOf(2))
    sides = a.to_dict("records"), b.to_dict("records")
    study.add_many({"params": [side[i] for side in sides], "answer": 1 - a_preferred.iloc[i]} for i in train)
    gaps = (study.predict(sides[0]).mean - study.predict(sides[1]).mean)[:, None]
    link = LogisticRegression(fit_intercept=False).fit(gaps[train], a_preferred.iloc[train])
    return link.predict_proba(gaps[test])[:, 1]


def compare(name: str, x: Table, y: pd.Series, ours: Callable[[Array, Array], Array], splits: int) -> None:
    graded = y.nunique() > 2
    shapes = {"GP": 1.0 * RBF(1.0), "GP, a lengthscale each": 1.0 * RBF(np.ones(x.shape[1]))}
    peers = {"linear": RidgeCV() if graded else LogisticRegression()} | {
        label: GaussianProcessRegressor(kernel + WhiteKernel(), normalize_y=True)
        if graded
        else GaussianProcessClassifier(kernel)
        for label, kernel in shapes.items()
    }
    losses: dict[str, list[float]] = {who: [] for who in ["dialin", *peers]}
    for split in range(splits):
        train, test = np.split(np.random.default_rng(split).permutation(len(y)), [TRAINED_ON])
        predicted = {"dialin": ours(train, test)}
        for who, peer in peers.items():
            fitted = make_pipeline(StandardScaler(), peer).fit(x.iloc[train], y.iloc[train])
            predicted[who] = (
                fitted.predict(x.iloc[test]) if graded else fitted.predict_proba(x.iloc[test])[:, 1]
            )
        for who, values in predicted.items():
            losses[who].append((root_mean_squared_error if graded else log_loss)(y.iloc[test], values))
    print(
        f"{name:22}", "; ".join(f"{who} {np.mean(values):.4f}" for who, values in losses.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    trips = pd.read_csv(arguments.folder / "train_pairs.csv")
    a, b = (
        trips.filter(regex=f"^{side}_(?!preferred)").rename(columns=lambda name: name[2:]) for side in "ab"
    )
    compare(
        "train_pairs",
        a - b,
        trips.a_preferred,
        lambda *split: pairs(a, b, trips.a_preferred, *split),
        arguments.splits,
    )
    for name, feedback in [("contrast_sensitivity", dialin.YesNo()), ("wine_ratings", dialin.Rating(3, 9))]:
        table = pd.read_csv(arguments.folder / f"{name}.csv").drop_duplicates()
        x, y = table.iloc[:, :-1], table.iloc[:, -1].astype(bool if feedback == dialin.YesNo() else int)
        compare(name, x, y, lambda *split: singles(feedback, x, y, *split), arguments.splits)  # noqa: B023


if __name__ == "__main__":
    main()
