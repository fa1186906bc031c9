from pathlib import Path

import pytest

BAKES = """run,date,heat,flour,time,taste,notes
1,2024-01-02,180,rye,20.5,4,
2,2024-01-03,200,wheat,25,7,a bit dry
3,2024-01-04,220,Rye,30,5,
4,2024-01-05,190,wheat,35,failed,
5,2024-01-06,210,rye,22,,
"""


@pytest.fixture(autouse=True)
def table(cli):
    Path("bakes.csv").write_text(BAKES, encoding="utf-8")


def test_suggest_says_what_it_inferred_and_repeats_itself(cli):
    outcome = cli("suggest bakes.csv --maximize Taste -n 3 --json")
    for says in [
        "3 answered, 1 failed, 1 pending",
        "heat: numbers from 180 to 220 in steps of 10",
        "one of rye, wheat",
    ]:
        assert says in outcome.err
    assert all(f"Left out the column {name}" in outcome.err for name in ("run", "date", "notes"))
    rows = [trial["params"] for trial in outcome.objects]
    assert [list(row) for row in rows] == [["heat", "flour", "time"]] * 3
    assert rows == [t["params"] for t in cli("suggest bakes.csv --maximize taste -n 3 --json").objects]
    assert rows != [
        t["params"] for t in cli("suggest bakes.csv --maximize taste -n 3 --json --seed 1").objects
    ]
    assert [path.name for path in Path().iterdir()] == ["bakes.csv"]


def test_suggest_follows_the_users_changes(cli):
    changes = "--ignore time --range heat=230:240 --fixed flour=rye --constraint 'heat >= 235'"
    for trial in cli(f"suggest bakes.csv --maximize taste -n 2 --json {changes}").objects:
        assert trial["params"] in [{"heat": heat, "flour": "rye"} for heat in range(235, 241)]


@pytest.mark.parametrize(("flag", "near"), [("--maximize", 0.7), ("--minimize", 0.2)])
def test_suggest_goes_the_way_it_is_told(cli, flag, near):
    xs = [0, 0.1, 0.27, 0.4, 0.52, 0.63, 0.8, 0.9, 1]
    sign = 1 if flag == "--minimize" else -1
    Path("t.csv").write_text(
        "x,y\n" + "".join(f"{x},{sign * (x - near) ** 2}\n" for x in xs), encoding="utf-8"
    )
    assert cli(f"suggest t.csv {flag} y --json").objects[0]["params"]["x"] == pytest.approx(near, abs=0.08)


def test_suggest_with_two_outcomes_writes_rows_in_the_tables_order(cli):
    Path("t.csv").write_text("cost,x,gain\n1,0.5,2\n2,1.5,5\n4,2.5,6\n", encoding="utf-8")
    assert "Try next" in cli("suggest t.csv --minimize cost --maximize gain --out next.csv").out
    header, row = Path("next.csv").read_text(encoding="utf-8").split()
    assert header == "cost,x,gain"
    assert 0.5 <= float(row.removeprefix(",").removesuffix(",")) <= 2.5
    assert "already exists" in cli("suggest t.csv --minimize cost --out t.csv", status=2).err


def test_suggest_names_its_mistakes(cli):
    assert "--maximize COLUMN" in cli("suggest bakes.csv", status=2).err
    assert "Did you mean 'taste'" in cli("suggest bakes.csv --maximize tast", status=2).err
    assert "--range" in cli("suggest bakes.csv --maximize taste --fixed heat=200,time=25 -n 3", status=2).err
    assert "LOW:HIGH" in cli("suggest bakes.csv --maximize taste --range heat=3", status=2).err


def test_import_export_and_suggest_work_together(cli):
    space = "[space]\nheat = { low = 150, high = 250 }\nflour = ['rye', 'wheat']"
    Path("s.toml").write_text(f'goal = "maximize"\n{space}', encoding="utf-8")
    assert "--answer" in cli("import s.toml bakes.csv", status=2).err
    assert "Added 5 trials" in cli("import s.toml bakes.csv --answer taste").out
    assert cli("import s.toml bakes.csv --answer taste --json").objects[0]["already_there"] == 5
    assert len(cli("export s.toml -").out.splitlines()) == 6
    cli("export s.toml out.xlsx")
    (trial,) = cli("suggest out.xlsx --maximize answer --json").objects
    assert list(trial["params"]) == ["heat", "flour"]


def test_export_spares_the_studys_own_candidates(cli):
    Path("stock.csv").write_text("x\n1\n5\n", encoding="utf-8")
    Path("s.toml").write_text('goal = "maximize"\ncandidates = "stock.csv"', encoding="utf-8")
    assert "--force" in cli("export s.toml stock.csv", status=2).err
    assert cli("ask s.toml --json").objects[0]["params"]["x"] in (1, 5)
    cli("export s.toml bakes.csv --force")
    assert Path("bakes.csv").read_text(encoding="utf-8").startswith("id,state,x")
