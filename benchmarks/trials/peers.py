"""How many evaluations, or answers, does dialin need to get where each peer gets?

    python -m benchmarks.trials.peers numbers                        # run dialin beside the recorded peers
    python -m benchmarks.trials.peers choices --who dialin-gallery --plot convergence.png
    python -m benchmarks.trials.peers tables --data FOLDER           # the files named in problems/standard.py
    python -m benchmarks.trials.peers screens --data FOLDER          # so do these, and unseen_tables
    python -m benchmarks.trials.peers wide                           # needs `pip install ioh scikit-learn`
    python -m benchmarks.trials.peers unseen_choices                 # so do wide_choices and unseen
    python -m benchmarks.trials.peers numbers --who optuna --record  # add to a peer's record, in --records

A curve is the geometric mean, over seeds, of the true regret of what the contender
recommends after each step, smoothed so that it never rises. At half, three quarters and all
of the budget, take the worse of the two curves' regrets: the speed-up on a problem is the
peer's steps over dialin's to reach those levels. Both are scored on the same seeds.
The headline is the geometric mean over problems, against the peer that makes it lowest.
Brackets hold 90% of the results when seeds are resampled. A clear loss is a problem whose
bracket lies wholly under 0.9. The gallery of four meets the peers' pairs, and BoTorch's gallery.
Choices are made by simulated people.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import warnings
from collections.abc import Sequence
from importlib import import_module
from itertools import count, product
from pathlib import Path

import numpy as np

from benchmarks.contenders import CONTENDERS
from benchmarks.measure import Array, bracketed, curve, geometric_mean, resampled_speedups
from benchmarks.problems.standard import CHOICES, NUMBERS, Problem, Table

Trace = dict  # not subscripted, for GPyOpt's Python 3.8
FEWEST_SEEDS = 4


def suite(kind: str, data: Path | None) -> Sequence[Problem | Table]:
    if kind.endswith(("tables", "screens")):
        if data is None:
            raise SystemExit(f"{kind} needs --data FOLDER, with the CSV files named in benchmarks/problems")
        module = "unseen_tables" if kind == "unseen_tables" else "standard"
        return getattr(import_module(f"benchmarks.problems.{module}"), kind)(data)
    if kind.startswith(("wide", "unseen")):  # only these need ioh and scikit-learn
        return getattr(import_module("benchmarks.problems." + kind.partition("_")[0]), kind.upper())
    return {"numbers": NUMBERS, "choices": CHOICES}[kind]


def trace(kind: str, who: str, problem: Problem | Table, seed: int) -> Trace:
    instance = problem.instance(seed)
    contender = CONTENDERS[kind][who](instance.domain, seed)
    regrets = []
    for _ in range(problem.budget):
        asked = contender.ask()
        if kind.endswith("choices"):
            contender.tell(instance.choose(asked))
        else:
            contender.tell(asked, instance.measure(asked))
        regrets.append(float(f"{instance.regret(contender.best()):.4g}"))
    return {"problem": problem.name, "seed": seed, "regret": regrets}


def read(path: Path) -> list[Trace]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []


def record(path: Path, kind: str, who: str, problems: Sequence[Problem | Table], seeds: int) -> None:
    warnings.simplefilter("ignore")
    done = {(t["problem"], t["seed"]) for t in read(path)}
    for seed, problem in product(range(seeds), problems):
        if (problem.name, seed) not in done:
            line = json.dumps(trace(kind, who, problem, seed), separators=(",", ":"))
            with path.open("a", encoding="utf-8") as out:
                print(line, file=out)


def log_regrets(traces: list[Trace], problems: Sequence[Problem | Table]) -> list[Array]:
    """For each problem, a seeds-by-steps array over the first seeds that every problem has."""
    found = {(t["problem"], t["seed"]): t["regret"] for t in traces}
    seeds = next(s for s in count() if any((p.name, s) not in found for p in problems))
    return [np.log(np.maximum([found[p.name, s] for s in range(seeds)], p.floor)) for p in problems]


def compare(names: list[str], ours: list[Array], peers: dict[str, list[Array]]) -> None:
    """Print final regrets and speed-ups, then the headline and the clear losses."""
    rng, headlines, losses = np.random.default_rng(0), {}, []
    for who, theirs in peers.items():
        seeds, draws = min(len(ours[0]), len(theirs[0])), []
        print(f"against {who}, {seeds} seeds")
        for name, a, b in zip(names, ours, theirs):
            draws.append(resampled_speedups(a, b, rng))
            finals = (f"{np.exp(curve(side[:seeds])[-1]):.4f}" for side in (a, b))
            print(f"  {name:22} regret {' vs '.join(finals)}  {bracketed(draws[-1])}")
            if np.quantile(draws[-1], 0.95) < 0.9:
                losses.append(f"{name} to {who}")
        headlines[who] = [geometric_mean(list(draw)) for draw in zip(*draws)]
    each = ", ".join(f"{who} {bracketed(values)}" for who, values in headlines.items())
    headline = min(values[0] for values in headlines.values())
    print(f"{headline:.2f}x the best peer; {each}; clear losses: {', '.join(losses) or 'none'}")


def plot(path: Path, names: list[str], contenders: dict[str, list[Array]], step: str) -> None:
    """Unsmoothed curves, on the seeds that every contender has, so that all meet the same instances."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    seeds = min(len(regrets[0]) for regrets in contenders.values())
    columns = min(4, len(names))
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(2.6 * max(columns, 2), 2.1 * rows + 0.7), layout="constrained")
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, index + 1)
        for order, (who, regrets) in enumerate(contenders.items()):
            means = np.exp(regrets[index][:seeds].mean(0))
            style = {"color": "black", "zorder": 3} if order == 0 else {"linewidth": 1.1}
            axes.semilogy(range(1, len(means) + 1), means, label=who, **style)
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 150 * low else (1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 5, 10]))
        axes.set_title(name, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel(f"{step} (geometric mean of {seeds} seeds; lower is better)", fontsize=10)
    figure.supylabel("regret", fontsize=10)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=list(CONTENDERS))
    parser.add_argument("--who", default="dialin")
    parser.add_argument("--seeds", type=int, default=32, help="at most this many")
    parser.add_argument("--only", default="", help="problems whose name matches this regular expression")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where the real tables are")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save the convergence curves here")
    parser.add_argument("--record", action="store_true", help="store the runs in place of comparing them")
    parser.add_argument("--records", type=Path, metavar="FOLDER", default=Path(__file__).parent / "recorded")
    args = parser.parse_args()
    if args.who not in CONTENDERS[args.kind]:
        parser.error(f"--who is {args.who!r}; choose from {', '.join(CONTENDERS[args.kind])}")
    problems = [problem for problem in suite(args.kind, args.data) if re.search(args.only, problem.name)]
    if not problems:
        parser.error(f"--only is {args.only!r}, which matches no problem's name")
    if args.record:
        record(args.records / f"{args.kind}-{args.who}.jsonl", args.kind, args.who, problems, args.seeds)
        return
    paths = sorted(args.records.glob(f"{args.kind}-*.jsonl"))
    paths = [path for path in paths if "gallery" in args.who or "gallery" not in path.name]
    peers = {path.stem.partition("-")[2]: log_regrets(read(path), problems) for path in paths}
    peers = {who: theirs for who, theirs in peers.items() if len(theirs[0]) >= FEWEST_SEEDS}
    if not peers:
        parser.error(f"no peer has {FEWEST_SEEDS} seeds in {args.records}; add some with --record")
    seeds = min(args.seeds, max(len(theirs[0]) for theirs in peers.values()))
    traces = [trace(args.kind, args.who, p, seed) for seed, p in product(range(seeds), problems)]
    names, ours = [problem.name for problem in problems], log_regrets(traces, problems)
    compare(names, ours, peers)
    if args.plot:
        peers = {who: theirs for who, theirs in peers.items() if 2 * len(theirs[0]) >= seeds}
        plot(args.plot, names, {args.who: ours, **peers}, "answers" if "choices" in args.kind else "trials")


if __name__ == "__main__":
    main()
