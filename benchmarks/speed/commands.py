"""Each command's time from its process's start to its end, as a share of another checkout's.

    git archive COMMIT src | tar -x -C FOLDER
    python -m benchmarks.speed.commands FOLDER [WORD ...] [--runs 9]    # with words, only the rows with one

The studies are those of `interfaces`: 4 parameters and 30 or 300 answers, in SQLite. The two checkouts take
turns on fresh copies of the same studies, and medians are reported. Both are compiled first, as pip would do.
Needs the `dev` extra, and Linux or macOS.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import dialin
from benchmarks.speed.interfaces import SIZES, fill, write_table
from dialin.display import aligned

LINES = [
    "ask number.toml --person p0",
    "ask best-of.toml --person p0",
    "tell number.toml {pending} 0.5",
    "tell best-of.toml {pending} A",
    "best number.toml",
    "trials number.toml",
    "suggest table.csv --minimize y",
    "import empty.toml table.csv",
    "export number.toml out.csv",
    "report number.toml out.html",
    "--help",
]


# Each checkout stores the answers itself, as an older dialin may not read a newer one's database.
STORE = """
import json, pathlib, sys, dialin
for file in pathlib.Path().glob("*.json"):
    study = dialin.Study.open(file.with_suffix(".toml"))
    study.add_many(json.loads(file.read_text()))
    if sys.argv[1] == "tell":
        study.ask("p0")
"""


def prepare(folder: Path, size: int, sources: list[Path]) -> None:
    """For each checkout, a folder to ask in, and one with a trial pending to tell."""
    (given := folder / "given").mkdir()
    for file in (given / "number.toml", given / "best-of.toml"):
        fill(file, size)
        trials = dialin.Study.open(file).trials
        rows = [{"params": each.options, "answer": each.answer, "person": each.person} for each in trials]
        file.with_suffix(".json").write_text(json.dumps(rows))
    write_table(dialin.Study.open(given / "number.toml"), given)
    for side, source in enumerate(sources):
        for purpose in ("ask", "tell"):
            files = shutil.copytree(
                given, folder / purpose / str(side), ignore=shutil.ignore_patterns("*.db")
            )
            python(source, ["-c", STORE, purpose], files)


def python(source: Path, words: list[str], folder: Path) -> None:
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, *words], cwd=folder, env=environment, check=True, stdout=subprocess.PIPE)


def seconds(source: Path, line: str, files: Path) -> tuple[float, float]:
    """Of the processor, and on the clock."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(files, folder, dirs_exist_ok=True)
        used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        python(source, ["-m", "dialin", *line.split()], Path(folder))
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, time.perf_counter() - began


def compared(sources: list[Path], line: str, files: Path, runs: int) -> list[str]:
    rounds = [
        [seconds(each, line, files / str(side)) for side, each in enumerate(sources)] for _ in range(runs + 1)
    ]
    theirs, ours = ([median(values) for values in zip(*side)] for side in zip(*rounds[1:]))
    return [
        cell for a, b in zip(theirs, ours) for cell in (f"{1000 * a:.0f}", f"{1000 * b:.0f}", f"{b / a:.2f}")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path, help="a folder with another commit's src/")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    sources = [args.other.resolve() / "src", Path(dialin.__file__).parents[1]]
    if not (sources[0] / "dialin").is_dir():
        parser.error(f"{args.other} has no src/dialin")
    for source in sources:
        compileall.compile_dir(source / "dialin", quiet=1)
    rows = [["ms", "answers", "processor: other", "this", "ratio", "clock: other", "this", "ratio"]]
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder), size, sources)
            for line in LINES:
                if not args.words or any(word in line for word in args.words):
                    line, files = line.format(pending=size + 1), "tell" if "{" in line else "ask"
                    rows.append([line, str(size), *compared(sources, line, Path(folder, files), args.runs)])
    print(aligned(rows, indent=""))


if __name__ == "__main__":
    main()
