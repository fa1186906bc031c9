import itertools
import json
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dialin
from dialin.cli import main
from dialin.evaluation import compare, intervals
from dialin.plots.document import html
from dialin.protocol import exclude
from tests.protocol.people import staged, take_part

STAGES = [
    {"kind": "tune", "questions": 4, "conditions": "dialin"},
    {"kind": "hand", "conditions": "sliders"},
    {"kind": "form", "conditions": "each", "items": {"effort": {"question": "Effort?", "scale": [1, 5]}}},
    {"kind": "check", "question": "Choose A", "answer": "A"},
    {"kind": "compare", "designs": ["dialin", "sliders"], "rounds": 2},
    {"kind": "rate", "designs": ["dialin", "sliders"]},
]


def run(*arguments, status="0"):
    with pytest.raises(SystemExit, match=status):
        main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Those who use the sliders end far from their favourite. Of 10, one stops midway and one is excluded."""
    path = tmp_path_factory.mktemp("study") / "s.db"
    page = {"conditions": {"dialin": {}, "sliders": {}}, "within": True, "stages": STAGES}
    study, who = staged(page, dialin.BestOf(4), storage=path)
    for person in ["Zoë", "=1+1", *"abcdef"]:
        who(person).keep_parameters({"SESSION": "s, 1"})
        take_part(who(person), by_hand={"x": 1, "y": 0})
    take_part(who("careless"), by_hand={"x": 0.3, "y": 0.7})
    take_part(who("stopped"), until="form")
    exclude(study, "careless", "too fast")
    return study


def test_the_intervals_are_those_of_the_permutation_tests():
    rng = np.random.default_rng(0)
    values, rivals = rng.normal(size=9), rng.normal(size=6)

    def paired(shift):
        return stats.permutation_test((values - shift,), np.mean, permutation_type="samples").pvalue

    def unpaired(shift):
        return stats.permutation_test((values - shift, rivals), lambda a, b: a.mean() - b.mean()).pvalue

    for p, (low, high), slack in (
        (paired, intervals.of_mean(values, 0.05), 1e-6),
        (unpaired, intervals.of_difference(values, rivals, 0.05), 0.04),
    ):
        assert max(p(low - slack), p(high + slack)) <= 0.05 < min(p(low + slack), p(high - slack))
    assert intervals.of_mean([1] * 5, 0.05) is intervals.of_difference([1] * 3, [0] * 3, 0.05) is None


@pytest.mark.parametrize("people", [6, 7, 8, 9])
def test_coin_flips_are_called_a_difference_once_in_20_at_most(people):
    ends = [intervals.of_mean(flips, 0.05) for flips in itertools.product([-1, 1], repeat=people)]
    assert 0 < np.mean([low > 0 or high < 0 for low, high in ends]) <= 0.05


def test_the_report_finds_the_better_condition_and_writes_the_methods(finished):
    choices, ratings = compare(finished)
    assert (choices.winner, ratings.winner, choices.people, choices.difference) == ("dialin", "dialin", 8, 1)
    assert 0 < choices.low < 1 == choices.high
    report = html(finished)
    for words in ("dialin is better", "10 people began", "too fast (1)", "within people", "12 cohorts"):
        assert words in report


def test_the_tables_load_as_they_are(finished, tmp_path):
    for table in ("trials", "people", "codebook"):
        run("export", finished.storage, tmp_path / f"{table}.csv", "--table", table)
    trials, people, codebook = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("trials", "people", "codebook")
    )
    for name, table in (("trials", trials), ("people", people)):
        assert set(codebook[codebook.table == name].column) == set(table.columns)
    zoe = trials[trials.person == "Zoë"]
    assert list(zoe.number) == list(range(1, 10))
    assert list(zoe.kind) == ["tune"] * 4 + ["check"] + ["compare"] * 2 + ["rate"] * 2
    assert list(zoe.chosen.dropna()) == ["dialin"] * 2 and zoe.rating.dtype == float
    mine = people[people.person == "Zoë"].set_index("condition")
    assert mine.loc["sliders", "best.x"] == 1 and list(mine["form.effort"]) == [5, 5]
    assert mine.loc["dialin", "best.x"] == pytest.approx(zoe["best.x"].iloc[3], abs=0.05)
    assert set(mine["link.SESSION"]) == {"s, 1"} and sorted(mine.position) == [1, 2]
    assert list(people[people.excluded == 1].reason) == ["too fast"] * 2

    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("R is not installed")
    script = """
        trials <- read.csv("trials.csv"); people <- read.csv("people.csv")
        fit <- lm(rating ~ design, subset(trials, kind == "rate" & !excluded))
        cat(names(trials)[1], nrow(people), is.numeric(people$form.effort), sprintf("%.4f", -coef(fit)[2]))
    """
    env = os.environ | {"LC_ALL": "C.UTF-8"}
    said = subprocess.run(
        ["Rscript", "-e", script], cwd=tmp_path, env=env, stdout=subprocess.PIPE, check=True
    )
    means = trials[trials.excluded == 0].groupby("design").rating.mean()
    assert said.stdout.decode() == f"person 20 TRUE {means['dialin'] - means['sliders']:.4f}"


def test_a_table_replaces_nothing_of_the_users(finished, tmp_path):
    run("export", finished.storage, out := tmp_path / "people.csv", "--table", "people")
    run("export", finished.storage, out, "--table", "people")
    out.write_text("my,notes\n", encoding="utf-8")
    run("export", finished.storage, out, "--table", "people", status="2")


@pytest.mark.parametrize(
    "options",
    [
        'feedback = { kind = "best-of", k = 4 }',
        'feedback = "plane"',
        'goal = { fun = "maximize", time = "minimize" }\nfeedback = { fun = "rating", time = "number" }',
        'goal = { time = "minimize", pain = "track" }\nconstraints = ["pain <= 3", "x + y <= 15"]',
    ],
)
def test_plan_shows_what_questions_buy_and_leaves_no_data(tmp_path, capsys, options):
    space = '[space]\nx = { low = 0, high = 10 }\ny = { low = 1, high = 9, log = true }\nc = ["a", "b"]'
    (file := tmp_path / "s.toml").write_text(f"seed = 0\n{options}\n{space}", encoding="utf-8")
    run("plan", file, "--json", "--questions", 12, "--people", 2, "--groups", 2, "--noise", 0.03)
    printed = capsys.readouterr()
    lines = [json.loads(line) for line in printed.out.splitlines()]
    assert [line["questions"] for line in lines] == [2, 5, 10, 12] and "It assumes" in printed.err
    assert 0 <= lines[-1]["regret"] < lines[0]["regret"] / 1.5
    assert dialin.Study.open(file).trials == []
