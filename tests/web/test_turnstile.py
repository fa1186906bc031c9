import threading

import pytest

from dialin.web.common.turnstile import Turnstile


def passer(turnstile, passed):
    def go():
        with turnstile.passing():
            passed.set()

    (thread := threading.Thread(target=go, daemon=True)).start()
    return thread


def test_a_job_waits_for_the_one_ahead_even_if_that_fails():
    turnstile, passed = Turnstile(patience=600), threading.Event()
    with pytest.raises(KeyError), turnstile.passing():
        passer(turnstile, passed).join(0.05)
        assert not passed.is_set()
        raise KeyError
    assert passed.wait(60)


def test_a_slow_job_is_overtaken():
    turnstile, passed = Turnstile(patience=0.01), threading.Event()
    with turnstile.passing():
        passer(turnstile, passed)
        assert passed.wait(60)
