import csv
import re
import time
from pathlib import Path

import openpyxl
import pytest

from dialin import Bandit, demos
from dialin.bandit.wording import Standing
from dialin.demos.visitors import visiting


def write(text):
    Path("ads.toml").write_text(text, encoding="utf-8")


def test_an_ab_test_from_start_to_verdict(cli):
    write('arms = ["A", "B"]\n[page]\norigins = ["https://shop.example"]')
    assert "No visitors yet" in cli("best ads.toml").out
    arm = cli("assign ads.toml v --at 2027-01-31T09:00Z").out.strip()
    assert cli("assign ads.db v --json").objects == [{"arm": arm}]
    assert cli("reward ads.toml v --at 1801386030").out == "Counted.\n"
    assert cli("reward ads.toml v --json").objects == [{"counted": False}]
    cli("add-arm ads.toml C")
    assert cli("retire ads.toml A --json").objects[0]["A"] == 0
    cli("add-counts ads.toml B --successes 40 --exposures 1000")
    assert 'Choose "C"' in cli("add-counts ads.toml C --successes 100 --exposures 1000").out
    assert cli("best ads.db --json").objects == [{"arm": "C", "settled": True}]
    assert cli("summary ads.toml --json").objects[0]["C"]["successes"] == 100
    assert cli("weights ads.toml").out.split()[-2:] == ["C", "100.0%"]
    rows = list(csv.reader(cli("export ads.toml -").out.splitlines()))
    assert rows[1] == [
        "v",
        arm,
        "0.5",
        "2027-01-31T09:00:00.000+00:00",
        "1.0",
        "2027-01-31T09:00:30.000+00:00",
    ]
    cli("export ads.toml out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]][:3] == ["v", arm, 0.5]
    (site,) = cli("link ads.toml --url https://ab.example --json").objects
    assert site["token"] in site["snippet"] and "https://ab.example/api/bandits/ads/" in site["snippet"]


def test_min_share_holds_until_its_line_is_taken_out(cli):
    write('arms = ["A", "B"]\nmin_share = 0.05')
    cli("add-counts ads.toml A --successes 10 --exposures 1000")
    cli("add-counts ads.toml B --successes 200 --exposures 1000")
    assert cli("weights ads.db").out.split() == ["A", "5.0%", "B", "95.0%"]
    write('arms = ["A", "B"]')
    assert cli("weights ads.toml --json").objects[0]["A"] < 0.001


def test_the_verdict_is_plain_and_claims_no_more_than_it_knows(cli):
    write('arms = ["A", "B"]')
    said = cli("add-counts ads.toml A --successes 1 --exposures 2").out
    assert "Estimated rate" in said and "Too early" in said and re.findall(r"[\d.]+%", said) == ["95%"]
    cli("add-counts ads.toml A --successes 99 --exposures 998")
    said = cli("add-counts ads.toml B --successes 135 --exposures 1000").out
    assert Bandit.open("ads.db").summary()["B"].chance_best > 0.99
    assert "not settled" in said and "over 90%" in said and "99%" not in said and "under 1%" not in said
    said = cli("add-counts ads.toml B --successes 300 --exposures 1000").out
    assert 'Choose "B"' in said and "is estimated at" in said and "19 times in 20" in said
    assert "within 2%" not in said and "every 100 clicks" in said


def test_amounts(cli):
    write('arms = ["A", "B"]\nkind = "amount"')
    arm = cli("assign ads.toml v").out.strip()
    cli("reward ads.toml v 19.5 --event order-1")
    cli(f"add-counts ads.toml {arm} --exposures 9")
    (summary,) = cli(f"add-counts ads.toml {arm} --exposures 10 --amount 4 --amount 6 --json").objects
    assert (summary[arm]["exposures"], summary[arm]["successes"], summary[arm]["total"]) == (20, 3, 29.5)


def test_mistakes(cli):
    write('arms = ["A", "B"]')
    cli("init walk.toml")
    for line, words in {
        "reward ads.toml stranger": "assign first",
        "assign ads.toml v --at yesterday": "--at must be like",
        "assign walk.toml v": "is a study",
        "ask ads.toml": "is an A/B test",
        "best ads.toml --css": "for studies",
        "export ads.toml out.pdf": ".csv",
    }.items():
        assert words in cli(line, status=2).err


def test_the_demos_simulated_visitors_click(tmp_path):
    test, deadline = Bandit.open(demos.copy("ads", tmp_path)), time.monotonic() + 60
    with visiting(test):
        while not any(arm.successes for arm in test.summary().values()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert len(list(test.assignments())) >= 40


@pytest.mark.parametrize("goal", ["maximize", "minimize"])
@pytest.mark.parametrize("clicks", [30, 970])
def test_an_arm_without_visitors_neither_leads_nor_is_led(goal, clicks):
    test = Bandit(["A", "B", "C"], goal=goal)
    test.add_counts("B", clicks, 1000)
    assert test.best().arm == "B"
    for visitors in (0, 3):
        test.add_counts("A", 0, visitors)
        assert Standing.of(test).in_words()[0] == "Too early to say"
    test.add_counts("A", clicks, 997)
    assert re.match('"[AB]" leads', Standing.of(test).in_words()[0])


def test_the_help_names_every_demo(cli):
    assert set(demos.names()) <= set(re.findall(r"\w+", cli("demo --help").out))
