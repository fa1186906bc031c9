import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import dialin
from dialin.loop.program import Program

PYTHON = [sys.executable, "-S", "-c"]


def write(space="x = { low = 0, high = 1 }", top='goal = "minimize"'):
    Path("s.toml").write_text(f"seed = 0\n{top}\n[space]\n{space}\n", encoding="utf-8")


def states():
    return [trial.state for trial in dialin.Study.open("s.db").trials]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_program_is_optimised_and_a_rerun_does_the_rest(cli, workers):
    write()
    program = [*PYTHON, "print('working'); print(({x} - 0.3) ** 2); print()"]
    assert len(cli(f"run s.toml --trials 4 --workers {workers} --json --", *program).objects) == 4
    assert cli(f"run s.toml --trials 12 --workers {workers} --", *program).out.count(": answered") == 8
    assert cli("best s.toml --json").objects[0]["params"]["x"] == pytest.approx(0.3, abs=0.05)


def test_values_reach_the_program_as_they_are(cli):
    text = "a b; echo {on} $HOME > made"
    write(f'text = ["{text}"]\non = [false]\nr = {{ values = [1, 2], when = {{ on = false }} }}')
    code = "import sys, json; print(json.dumps({'answer': 1, 'cost': 2, 'tags': {'got': sys.argv[1:]}}))"
    (trial,) = cli("run s.toml --trials 1 --json --", *PYTHON, code, "{text}", "--on={on}").objects
    assert (trial["tags"], trial["cost"]) == ({"got": [text, "--on=false"]}, 2)
    assert not Path("made").exists()


def test_errors_bad_output_and_overruns_fail_their_trials(cli):
    write(top='goal = "minimize"')
    code = (
        "import os, time; n = int(os.environ['DIALIN_TRIAL']);"
        "print({2: 'nan', 3: 'loss 3'}.get(n, 1)); time.sleep(99 * (n == 5)); raise SystemExit(n == 4)"
    )
    cli("run s.toml --trials 4 --", *PYTHON, code)
    cli("run s.toml --trials 5 --timeout 0.2 --", *PYTHON, code)
    reasons = [trial.reason for trial in dialin.Study.open("s.db").trials]
    assert states() == ["answered", *["failed"] * 4]
    for reason, says in zip(reasons[1:], ["finite", "'loss 3'", "status 1", "0.2 seconds"]):
        assert says in reason


def test_mistakes_in_the_command(cli):
    write()
    assert "no program" in cli("run s.toml -- no-such-program-here {x}", status=2).err
    assert "Did you mean 'x'" in cli("run s.toml --", *PYTHON, "pass", "--x={X}", status=2).err
    assert states() == []
    assert "last line" in cli("run s.toml --", *PYTHON, "pass", status=2).err
    assert set(states()) == {"pending"}


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_program_that_is_killed_once_is_run_again(cli):
    write()
    code = (
        "import os\nif not os.path.exists('killed'): open('killed', 'w'); os.kill(os.getpid(), 9)\nprint({x})"
    )
    cli("run s.toml --trials 3 --", *PYTHON, code)
    assert states() == ["answered"] * 3


@pytest.mark.parametrize("workers", [1, 3])
def test_settings_that_run_out_of_memory_fail_and_the_run_goes_on(cli, workers):
    write(top='goal = "maximize"')
    cli(
        f"run s.toml --trials 14 --workers {workers} --",
        *PYTHON,
        "print({x}); raise SystemExit(137 * ({x} > 0.7))",
    )
    trials = dialin.Study.open("s.db").trials
    assert states() == ["failed" if trial.params["x"] > 0.7 else "answered" for trial in trials]
    assert len(trials) == 14 and "failed" in states()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("ending", "workers"), [("SIGINT", "2"), ("SIGTERM", "1")])
def test_an_interrupt_keeps_results_and_ends_the_programs(cli, ending, workers):
    write()
    code = (
        "import os, time; n = int(os.environ['DIALIN_TRIAL'])\n"
        "if n > 2: open(f'began{n}', 'w').close(); time.sleep(600)\n"
        "print({x})"
    )
    command = [sys.executable, "-m", "dialin", "run", "s.toml", "--workers", workers, "--", *PYTHON, code]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while len(list(Path().glob("began*"))) < int(workers) and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(getattr(signal, ending))
    # The programs hold the same pipe, so it closes only once they have ended too.
    assert b"Stopped" in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert states() == ["answered"] * 2 + ["pending"] * int(workers)


def test_a_batch_file_is_not_given_text_that_its_shell_would_run(tmp_path):
    (script := tmp_path / "run.bat").write_text("echo 1", encoding="utf-8")
    script.chmod(0o755)
    program = Program([str(script), "{brand}"], dialin.Study({"brand": ["A&B"]}, goal="minimize").spec)
    with pytest.raises(dialin.Invalid, match="A&B"):
        program(1, {"brand": "A&B"})


def test_a_study_file_names_its_fidelity(cli):
    write(
        "x = { low = 0, high = 1 }\nepochs = { low = 1, high = 20, integer = true }",
        'goal = "minimize"\nfidelity = "epochs"',
    )
    trials = cli("run s.toml --trials 6 --json --", *PYTHON, "print({x} + 1 / {epochs})").objects
    assert trials[0]["params"]["epochs"] == 2
    assert cli("best s.toml --json").objects[0]["params"]["epochs"] == 20
