import os
import random
import secrets
import shutil

import pytest

from tests.postgres import Postgres, find_programs


@pytest.fixture(autouse=True)
def repeatable_seeds(request, monkeypatch):
    """A study with no seed gets the same one on every run of its test."""
    monkeypatch.setattr(secrets, "randbits", random.Random(request.node.nodeid).getrandbits)


@pytest.fixture(scope="session")
def postgres():
    """A running server, with `stop()`, `start()` and `new_database()`."""
    if not (programs := find_programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    server = Postgres(programs)
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    return postgres.new_database()


def _empty_storage(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "study.db") if request.param == "sqlite" else None


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def storage(request, tmp_path):
    """Each kind of value for `storage=`."""
    return _empty_storage(request, tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """Each kind of storage that outlives a process."""
    return _empty_storage(request, tmp_path)
