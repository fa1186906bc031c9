import itertools
import multiprocessing
import random
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import dask
import numpy as np
import pytest
from distributed import Client

import dialin

UNIT = {"x": (0, 1)}
START = [{"x": 0.1}, {"x": 0.2}, {"x": 0.3}]


def states(study):
    return [trial.state for trial in study.trials]


def test_a_slow_trial_holds_up_no_other_worker():
    calls, last_began = itertools.count(1), threading.Event()

    def function(x):
        call = next(calls)
        if call == 8:
            last_began.set()
        assert call > 1 or last_began.wait(60)
        return x

    with ThreadPoolExecutor(2) as pool:
        assert states(dialin.minimize(function, UNIT, trials=8, executor=pool)) == ["answered"] * 8


def test_workers_alone_run_that_many_at_once():
    together = threading.Barrier(3, timeout=60)
    study = dialin.minimize(lambda x: together.wait(), UNIT, trials=6, workers=3)
    assert states(study) == ["answered"] * 6
    assert len({trial.params["x"] for trial in study.trials}) == 6


def test_an_executor_that_closes_loses_no_result():
    pool, calls = ThreadPoolExecutor(1), itertools.count(1)

    def function(x):
        if next(calls) == 2:
            pool.shutdown(wait=False)
        return x

    with pytest.warns(UserWarning, match="Workers were lost"):
        study = dialin.minimize(function, UNIT, executor=pool)
    assert states(study) == ["answered", "answered", "pending"]


@pytest.mark.parametrize(
    "end, state", [(lambda: 1.0, "answered"), (lambda: 1 / 0, "pending"), (lambda: np.nan, "pending")]
)
def test_ctrl_c_keeps_an_uncollected_answer_and_fails_nothing(end, state):
    class Interrupted(ThreadPoolExecutor):
        futures = ()

        def submit(self, *arguments):
            if self.futures:
                go.set()
                self.futures[0].result()
                raise KeyboardInterrupt
            self.futures = [super().submit(*arguments)]
            return self.futures[0]

    go = threading.Event()
    with Interrupted(2) as pool, pytest.raises(KeyboardInterrupt) as raised:
        dialin.minimize(lambda x: go.wait(60) and end(), UNIT, executor=pool)
    assert states(raised.value.study) == [state, "pending"]


class Evaluates:
    """A function of x that a fresh process can load without this module."""

    def __init__(self, text, arguments="x"):
        self.text, self.arguments = text, arguments

    def __reduce__(self):
        return eval, (f"lambda {self.arguments}: {self.text}",)

    def __call__(self, x):
        raise AssertionError("This runs only on a worker.")


def test_settings_that_crash_a_pool_fail_and_their_neighbours_do_not():
    unpicklable = "(_ for _ in ()).throw(type('Local', (Exception,), {})('odd'))"
    slow, dies = "__import__('time').sleep(0.3) or x", "__import__('os')._exit(1)"
    function = Evaluates(f"{unpicklable} if x == 0.2 else {dies} if x == 0.3 else {slow}")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        study = dialin.minimize(function, UNIT, start=START, trials=5, executor=pool)
    for trial in study.trials:
        reason = {0.2: "Local: odd", 0.3: "lost its worker twice"}.get(trial.params["x"])
        assert reason in trial.reason if reason else trial.state == "answered"
    assert len(study.trials) == 5 and "failed" in states(study)


def test_a_function_that_cannot_reach_a_worker_is_no_failure(tmp_path):
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with pool, pytest.raises(dialin.Error, match=r"No trial came back.*(pickle|local)"):
        dialin.minimize(lambda x: x, UNIT, executor=pool, storage=tmp_path / "s.db")
    assert set(states(dialin.Study.open(tmp_path / "s.db"))) == {"pending"}


def assert_fresh_noise(function, executor):
    study = dialin.minimize(function, {"x": (1, 1)}, trials=4, executor=executor, workers=4)
    assert len({trial.answer for trial in study.trials} - {None}) == 4


def generators():
    return [np.random.default_rng(0), np.random.RandomState(0), random.Random(0)]


def test_a_generator_that_travels_to_a_process_gives_each_trial_its_own_noise():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for rng in generators():
            assert_fresh_noise(partial(Evaluates("rng.random()", "rng, x"), rng), pool)


SCRIPT = """
import multiprocessing, random, numpy as np, dialin
from concurrent.futures import ProcessPoolExecutor

np.random.seed(1), random.seed(1)
a, b, c = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)

def noise(x):
    return dialin.Result(0, tags={"draws": [each.random() for each in (a, b, c, np.random, random)]})

if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for trial in dialin.minimize(noise, {"x": (0, 1)}, trials=2, executor=pool).trials:
            print(*trial.tags["draws"])
"""


def test_processes_that_each_run_the_scripts_first_lines_get_different_noise(tmp_path):
    (script := tmp_path / "search.py").write_text(SCRIPT, encoding="utf-8")
    assert len(set(subprocess.check_output([sys.executable, script]).split())) == 10


def test_dask_repeats_a_noisy_setting_and_outlives_a_killed_worker():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        Client(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as client,
    ):
        noise = Evaluates("__import__('random').random()")
        for executor in (client, client.get_executor()):
            assert_fresh_noise(noise, executor)
        for rng in generators():
            assert_fresh_noise(lambda x, rng=rng: rng.random(), client)
        dies = Evaluates("__import__('os')._exit(1) if x == 0.2 else x")
        study = dialin.minimize(dies, UNIT, start=START, trials=3, executor=client)
    assert states(study) == ["answered", "failed", "answered"]
