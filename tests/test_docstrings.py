"""Every example in a docstring runs, in an empty folder, with `dialin` imported."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

import dialin

SOURCE = Path(dialin.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch):
    module, report = importlib.import_module(name), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for number, test in enumerate(doctest.DocTestFinder().find(module, extraglobs={"dialin": dialin})):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        runner.run(test, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)


@pytest.mark.parametrize("module", [dialin.gp, dialin.acquisition], ids=["gp", "acquisition"])
def test_every_public_name_has_an_example(module):
    assert [name for name in module.__all__ if ">>> " not in inspect.getdoc(getattr(module, name))] == []
