"""How many trials does `learn_from` save, after a related real experiment?

    python -m benchmarks.trials.related --data FOLDER [--seeds 24]

Each table is split by one column, such as the substrate. For each seed, one of its values gives an earlier
study of 60 random rows, and another the new experiment of 24 trials. The measure is that of peers.py.
"""

import argparse
from pathlib import Path

import numpy as np

import dialin
from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.standard import Table, screens, tables

EARLIER, BUDGET = 60, 24
SPLIT_BY = {
    "buchwald-a": "aryl_halide",
    "suzuki": "electrophile",
    "direct-arylation": "solvent",
    "crossed-barrel": "t",
    "lipid-particles": "drug_input",
}


def log_regrets(table: Table, seed: int, learns: bool) -> Array:
    whole, column = table.instance(seed), SPLIT_BY[table.name]
    values = sorted({row[column] for row in whole.domain})
    old, new = (
        [
            ({name: cell for name, cell in row.items() if name != column}, whole.measure(index))
            for index, row in enumerate(whole.domain)
            if row[column] == values[chosen]
        ]
        for chosen in np.random.default_rng(seed).permutation(len(values))[:2]
    )
    earlier = dialin.Study(dialin.Candidates(row for row, _ in old), goal="minimize")
    earlier.add_many({"params": row, "answer": result} for row, result in old[:EARLIER])
    rows, results = [row for row, _ in new], np.array([result for _, result in new])
    study = dialin.Study(dialin.Candidates(rows), goal="minimize", seed=seed, learn_from=[earlier] * learns)
    found = []
    for _ in range(BUDGET):
        trial = study.ask()
        study.tell(trial, results[rows.index(trial.params)])
        found.append(results[rows.index(study.best().params)])
    return np.log(np.maximum((found - results.min()) / (np.median(results) - results.min()), table.floor))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, metavar="FOLDER", required=True)
    parser.add_argument("--seeds", type=int, default=24)
    args, speedups, rng = parser.parse_args(), [], np.random.default_rng(0)
    for table in (each for each in [*tables(args.data), *screens(args.data)] if each.name in SPLIT_BY):
        after, alone = (
            np.array([log_regrets(table, seed, learns) for seed in range(args.seeds)])
            for learns in (True, False)
        )
        speedups.append(resampled_speedups(after, alone, rng))
        print(f"{table.name:18} by {SPLIT_BY[table.name]:13} {bracketed(speedups[-1])}", flush=True)
    print("overall", bracketed([geometric_mean(list(draw)) for draw in zip(*speedups)]))


if __name__ == "__main__":
    main()
