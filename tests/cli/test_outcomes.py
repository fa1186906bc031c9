from pathlib import Path

import pytest

SPACE = "[space]\nx = { low = 0, high = 10 }\nheat = { low = 100, high = 200 }"


def test_an_answer_by_outcome_is_typed(cli):
    kinds = (
        '{ order = { kind = "ranking", k = 3 }, pain = "number", sick = { kind = "yes-no", guess = 0.1 } }'
    )
    Path("s.toml").write_text(f'feedback = {kinds}\nconstraints = ["pain <= 3"]\ncautious = true\n{SPACE}')
    assert "may cross" in cli("ask s.toml").out
    [told] = cli("tell s.toml 1 order=B C A pain=1,-,2.5 sick=no no yes --json").objects
    assert told["answer"] == {"order": ["B", "C", "A"], "pain": [1, None, 2.5], "sick": [False, False, True]}
    asked = cli("ask s.toml").out
    assert "expected pain" in asked and "Chance of crossing a limit" in asked and "may cross" not in asked
    assert "NAME=VALUE" in cli("tell s.toml 2 B", status=2).err


def test_a_threshold_and_a_shared_value(cli):
    Path("s.toml").write_text(f"goal = {{ threshold = 4 }}\nseed = 0\n{SPACE}")
    for _ in range(4):
        batch = cli("ask s.toml -n 3 --same heat --json").objects
        assert len({trial["params"]["heat"] for trial in batch}) == 1
        for trial in batch:
            cli(f"tell s.toml {trial['id']} {trial['params']['x'] * trial['params']['heat'] / 100}")
    [found] = cli("threshold s.toml x --fixed heat=160 --json").objects
    assert found["value"] == pytest.approx(2.5, abs=0.05)
    assert cli("threshold s.toml x --fixed heat=160").out.startswith("x 2.")
