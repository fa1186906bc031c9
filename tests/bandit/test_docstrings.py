"""The examples in `help()` run."""

import doctest
from importlib import import_module

import pytest


@pytest.mark.parametrize("module", ["bandit.bandit", "storage", "storage.address", "storage.names"])
def test_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(f"dialin.{module}"))
    assert tried and not failed
