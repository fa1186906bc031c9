"""How many yes-or-no trials does it take to find where the chance of yes is 0.75, beside AEPsych?

    python -m benchmarks.trials.thresholds --data FOLDER
    python -m benchmarks.trials.thresholds --data FOLDER --record    # in an environment with aepsych

The error is the share of the space that a method puts on the wrong side, taken every five trials. AEPsych
has the settings of its threshold example: 10 Sobol trials, then EAVC, refitting from scratch every fifth.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import logging
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Array, bracketed, geometric_mean, resampled_speedups
from benchmarks.problems.thresholds import Observer, Surface, observers

RECORD = Path(__file__).parent / "recorded" / "thresholds-aepsych.jsonl"
EVERY, FLOOR = 5, 0.005


class Dialin:
    def __init__(self, observer: Observer, seed: int) -> None:
        import dialin

        self.names, self.level = [f"x{i}" for i in range(observer.dim)], observer.level
        self.no_crossing = dialin.NotFound
        goal, feedback = dialin.Threshold(observer.level), dialin.YesNo(observer.guess)
        self.study = dialin.Study(dict.fromkeys(self.names, (0, 1)), goal=goal, feedback=feedback, seed=seed)

    def ask(self) -> Array:
        self.trial = self.study.ask()
        return np.array([list(self.trial.params.values())])

    def tell(self, x: Array, yes: bool) -> None:
        self.study.tell(self.trial, yes)

    def above(self, x: Array) -> Array:
        return self.study.chance_above([dict(zip(self.names, row)) for row in x.tolist()]) > 0.5

    def covered(self, chance: Surface, rng: np.random.Generator) -> list[bool]:
        """On random lines that truly cross once: whether the 95% interval holds the crossing."""
        verdicts, places = [], np.linspace(0, 1, 401)
        for axis, x in zip(rng.integers(len(self.names), size=60), rng.random((60, len(self.names)))):
            line = np.where(np.arange(len(x)) == axis, places[:, None], x)
            if len(at := np.flatnonzero(np.diff(chance(line) > self.level))) == 1 and len(verdicts) < 6:
                held = {name: value for name, value in zip(self.names, x) if name != self.names[axis]}
                with contextlib.suppress(self.no_crossing):
                    found = self.study.threshold(self.names[axis], held)
                    verdicts.append(bool(found.low <= places[at[0] + 1] and places[at[0]] <= found.high))
        return verdicts[: 1 if len(self.names) == 1 else None]


class AEPsych:
    def __init__(self, observer: Observer, seed: int) -> None:
        import torch
        from aepsych.config import Config
        from aepsych.strategy import SequentialStrategy

        logging.disable(logging.CRITICAL)
        torch.manual_seed(seed)
        time.monotonic = time.process_time  # its search has a time limit, which a busy machine must not cut
        names = [f"x{i}" for i in range(observer.dim)]
        listed = {"parnames": f"[{', '.join(names)}]", "strategy_names": "[first, later]"}
        later = {"generator": "OptimizeAcqfGenerator", "model": "GPClassificationModel"}
        sections: dict[str, Any] = {
            "common": listed | {"stimuli_per_trial": 1, "outcome_types": "[binary]"},
            **{name: {"par_type": "continuous", "lower_bound": 0, "upper_bound": 1} for name in names},
            "first": {"min_asks": 10, "generator": "SobolGenerator"},
            "SobolGenerator": {"seed": seed},
            "later": later | {"min_asks": 1000, "refit_every": 5},
            "OptimizeAcqfGenerator": {"acqf": "EAVC", "restarts": 10, "samps": 1000, "max_gen_time": 0.1},
            "EAVC": {"target": observer.level, "objective": "ProbitObjective"},
        }
        self.strategy, self.level = (
            SequentialStrategy.from_config(Config(config_dict=sections)),
            observer.level,
        )
        self.tensor = torch.tensor

    def ask(self) -> Array:
        return self.strategy.gen().detach().numpy().astype(float)

    def tell(self, x: Array, yes: bool) -> None:
        self.strategy.add_data(self.tensor(x), self.tensor([float(yes)]))

    def above(self, x: Array) -> Array | None:
        from scipy.special import ndtri

        if self.strategy.model is None:
            return None
        return self.strategy.predict(self.tensor(x))[0].detach().numpy() > ndtri(self.level)


def trace(kind: type, observer: Observer, seed: int) -> dict[str, Any]:
    chance, rng, method = observer.chance(seed), np.random.default_rng(seed), kind(observer, seed)
    places = np.random.default_rng(0).random((1000, observer.dim))
    truth, errors, seconds = chance(places) > observer.level, [], 0.0
    for count in range(1, observer.budget + 1):
        start = time.process_time()
        x = method.ask()
        method.tell(x, bool(rng.random() < chance(x)[0]))
        seconds += (time.process_time() - start) * (count > 10)
        if count % EVERY == 0:
            above = method.above(places)  # a method with no model yet has no more than a coin
            errors.append(0.5 if above is None else round(float((above != truth).mean()), 4))
    return ({"covered": method.covered(chance, rng)} if kind is Dialin else {}) | {
        "problem": observer.name,
        "seed": seed,
        "errors": errors,
        "step": round(seconds / (count - 10), 4),
    }


def log_errors(traces: list[dict[str, Any]]) -> Array:
    """For every trial from the 15th, when both have a model. Earlier ones count as that one."""
    logs = np.log(np.maximum([each["errors"][2:] for each in traces], FLOOR))
    counts = EVERY * np.arange(3, logs.shape[1] + 3)
    return np.array([np.interp(np.arange(1, counts[-1] + 1), counts, each, left=0) for each in logs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where contrast_sensitivity.csv is")
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    recorded = [json.loads(line) for line in RECORD.read_text().splitlines()] if RECORD.exists() else []
    compared = [each for each in observers(args.data) if each.name != "flicker-3d"]
    if args.record:
        warnings.simplefilter("ignore")
        done = {(each["problem"], each["seed"]) for each in recorded}
        for seed in range(args.seeds):
            for observer in (each for each in compared if (each.name, seed) not in done):
                line = json.dumps(trace(AEPsych, observer, seed), separators=(",", ":"))
                with RECORD.open("a") as out:
                    print(line, file=out)
        return
    speedups, rng = [], np.random.default_rng(0)
    for observer in compared:
        theirs = [each for each in recorded if each["problem"] == observer.name][: args.seeds]
        every = [trace(Dialin, observer, seed) for seed in range(args.seeds)]
        ours, covered = every[: len(theirs)], [verdict for each in every for verdict in each["covered"]]
        speedups.append(resampled_speedups(log_errors(ours), log_errors(theirs), rng))
        finals = (np.exp(log_errors(side)[:, -1].mean()) for side in (ours, theirs))
        steps = (1e3 * np.mean([each["step"] for each in side]) for side in (ours, theirs))
        print(
            "{:14} {} seeds  error {:.3f} vs {:.3f}  ".format(observer.name, len(ours), *finals)
            + "{}  {:.1f} ms vs {:.0f} ms".format(bracketed(speedups[-1]), *steps)
            + f"  intervals cover {np.mean(covered):.0%} of {len(covered)}"
        )
    print("overall", bracketed([geometric_mean(list(draw)) for draw in zip(*speedups)]))


if __name__ == "__main__":
    main()
