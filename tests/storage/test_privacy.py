"""Who can read a database, and what is left in it of erased events."""

import os
import sqlite3
import sys
from contextlib import closing

import psycopg
import pytest

from dialin import Bandit, StorageError, Study
from dialin.storage import backends

NAME = "Zaphod-Beeblebrox"


def answered(storage):
    study = Study({"x": (0, 1)}, goal="minimize", storage=storage, name="walk")
    for person in [NAME, "ann"] * 5:
        study.add({"x": 0.5}, 1.0, person=person)
    return study


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("make", [answered, lambda path: Bandit(["A", "B"], storage=path)])
def test_a_new_file_is_its_owners_alone_until_they_share_it(tmp_path, make):
    usual = os.umask(0)
    try:
        make(path := tmp_path / "walk.db")
    finally:
        os.umask(usual)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o660)
    make(path)
    assert path.stat().st_mode & 0o777 == 0o660


@pytest.fixture
def other_tool(tmp_path):
    answered(path := tmp_path / "walk.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        assert connection.execute("PRAGMA journal_mode = WAL").fetchall() == [("wal",)]
        connection.execute("SELECT * FROM dialin_events").fetchall()
        yield connection


def test_forgetting_in_wal_mode(tmp_path, other_tool):
    (study := answered(tmp_path / "walk.db")).forget(NAME)
    assert [file.name for file in tmp_path.iterdir() if NAME.encode() in file.read_bytes()] == []
    assert len(study.trials) == 10


def test_a_reader_that_keeps_the_old_pages_is_an_error_that_says_so(tmp_path, other_tool, monkeypatch):
    monkeypatch.setattr(backends, "PATIENCE", 0.2)
    other_tool.execute("BEGIN")
    other_tool.execute("SELECT * FROM dialin_events").fetchall()
    with pytest.raises(StorageError, match=r"copies of them may be left.*Close it.*wal_checkpoint"):
        Study.open(tmp_path / "walk.db").forget(NAME)
    assert {trial.person for trial in Study.open(tmp_path / "walk.db").trials} == {"ann"}


def test_forgetting_in_postgres(postgres_url):
    study = answered(postgres_url)
    with psycopg.connect(postgres_url, autocommit=True) as connection:

        def traces():
            connection.execute("CHECKPOINT")
            samples = "SELECT pg_stats::text FROM pg_stats WHERE tablename = 'dialin_events'"
            file = "SELECT pg_read_binary_file(pg_relation_filepath('dialin_events'))"
            return [NAME in str(connection.execute(query).fetchall()) for query in (samples, file)]

        connection.execute("ANALYZE")
        assert traces() == [False, True]
        connection.execute("ALTER TABLE dialin_events ALTER body SET STATISTICS -1")  # as 0.1.0 made it
        connection.execute("ANALYZE")
        assert traces() == [True, True]
        study.forget(NAME)
        assert traces() == [False, False]
    assert len(Study.open(postgres_url).trials) == 5


def test_a_postgres_user_who_cannot_clear_up_is_told_what_is_left(postgres_url):
    answered(postgres_url)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE ROLE clerk; GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk")
    study = Study.open(f"{postgres_url}?options=-crole%3Dclerk")
    with pytest.raises(StorageError, match=r"statistics.*must be owner.*VACUUM \(FULL, ANALYZE\)"):
        study.forget(NAME)
    assert {trial.person for trial in study.trials} == {"ann"}
