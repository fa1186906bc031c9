"""When the file or the server is not as it should be, the error is clear and nothing is damaged."""

import _thread
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from dialin import Bandit, Study
from dialin.errors import Invalid, NotFound, StorageError
from dialin.storage import bandit_names, default_name, open_log, study_names
from dialin.storage.database import open_database
from tests.postgres import free_port
from tests.storage.test_contract import append

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and permissions")


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def run_python(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)


@pytest.fixture
def path(tmp_path):
    append(open_log(tmp_path / "walk.db", "walk"), "a")
    return tmp_path / "walk.db"


def test_memory_needs_no_driver():
    code = "import sys, dialin.storage as s; s.open_log(None, s.default_name('a.db')); print(*sys.modules)"
    assert not {"sqlite3", "psycopg"} & {*run_python(code).split()}


def test_default_names():
    sources = [None, "data/walk.db", Path("a.b.db"), "sqlite:///ads.db", "postgres://me@localhost/lab"]
    assert [default_name(source) for source in sources] == ["study", "walk", "a.b", "ads", "study"]


@pytest.mark.parametrize("spelling", ["Café.db", "cafe\u0301.db"], ids=ascii)
def test_each_spelling_of_a_file_resumes_what_is_in_it(tmp_path, spelling):
    study, test = tmp_path / "a" / "café.db", tmp_path / "b" / "café.db"
    study.parent.mkdir(), test.parent.mkdir()
    with_results(study, 1, None), with_results(study, 0, "other"), Bandit(["A", "B"], storage=test)
    study, test = (path.rename(path.with_name(spelling)) for path in (study, test))
    for name in (None, study.stem):
        assert len(with_results(study, 0, name).trials) == 1
    assert Study.open(study).name == Bandit(["A", "B"], storage=test).name == "café"


def test_a_renamed_file_says_that_it_begins_a_new_study(tmp_path, caplog):
    with_results(tmp_path / "walk.db", 1, None), with_results(tmp_path / "walk.db", 0, "second")
    assert not caplog.text
    assert with_results((tmp_path / "walk.db").rename(tmp_path / "run.db"), 0, None).trials == []
    assert "new study named 'run'" in caplog.text and "'walk'" in caplog.text


@pytest.mark.parametrize("look", [study_names, bandit_names, lambda at: open_log(at, "a", create=False)])
def test_looking_creates_nothing(tmp_path, look):
    with pytest.raises(NotFound, match=r"typo\.db"):
        look(tmp_path / "typo.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", [b"\n", b"x,y\n1,2\n", b"x,y\n1,2\n" * 999, "foreign", "newer"], ids=len)
def test_a_file_that_is_not_ours_is_left_alone(path, content):
    if content == "newer":
        run_sql(path, "UPDATE dialin_format SET version = 2")
    else:
        path.write_bytes(b"" if content == "foreign" else content)
        if content == "foreign":
            run_sql(path, "CREATE TABLE bookmarks (url)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="Upgrade" if content == "newer" else "not a dialin database"):
        open_log(path, "walk")
    assert path.read_bytes() == before


def test_places_that_cannot_hold_a_database(tmp_path):
    for place, message in [
        (tmp_path / "no" / "a.db", "does not exist"),
        (tmp_path, "is a folder"),
        ("", "a file's path"),
        (":memory:", "None for memory"),
        (3, "got 3"),
    ]:
        with pytest.raises(Invalid, match=message):
            open_log(place, "walk")
    assert list(tmp_path.iterdir()) == []


def test_odd_characters_in_a_path_and_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = open_log("50% #1 größe.db", "walk")
    monkeypatch.chdir(tmp_path.parent)
    append(log, "a")
    assert study_names(tmp_path / "50% #1 größe.db") == ["walk"]


def test_a_copy_of_a_live_file_is_whole_and_a_move_is_noticed(path):
    log = open_log(path, "walk")
    older = shutil.copy(path, path.with_name("copy.db"))
    append(log, "b")
    assert list(open_log(older, "walk").read(0)) == ["a"]
    path.unlink()  # Windows refuses this if a connection is open
    with pytest.raises(StorageError, match="moved or deleted"):
        log.read(2)


def with_results(storage, count, name="walk"):
    study = Study({"x": (0, 1)}, goal="minimize", storage=storage, name=name)
    study.add_many([{"params": {"x": 0.5}, "answer": 1}] * count)
    return study


@pytest.mark.parametrize("count", [0, 2, 5], ids=["shorter", "as long", "longer"])
def test_a_file_that_was_swapped_while_in_use_is_left_alone(tmp_path, count):
    study = with_results(path := tmp_path / "walk.db", 2)
    with_results(tmp_path / "other.db", count)
    before = (tmp_path / "other.db").replace(path).read_bytes()
    for call in (study.best, study.undo, study.ask):
        with pytest.raises(StorageError, match="replaced"):
            call()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "position, old, new",
    [
        (0, '"version":1', '"version":2'),
        (0, '"pool"', '"novelty"'),
        (0, '"number"', '"novelty"'),
        (2, '"result"', '"novelty"'),
        (2, '"id":1', '"id":9'),
        (2, "}", ""),
    ],
)
def test_an_event_that_is_newer_or_damaged_is_left_alone(tmp_path, position, old, new):
    with_results(path := tmp_path / "walk.db", 1)
    run_sql(
        path, f"UPDATE dialin_events SET body = replace(body, '{old}', '{new}') WHERE position = {position}"
    )
    before = path.read_bytes()
    for call in (lambda: Study.open(path), lambda: with_results(path, 1)):
        with pytest.raises(StorageError, match=r"newer dialin.*Upgrade"):
            call()
    assert path.read_bytes() == before


def test_overwritten_text_is_gone_from_the_file(path):
    log = open_log(path, "walk")
    for number in range(40):
        append(log, f"SECRET-{number} " * (1 + number**2), f"kept {number}")
    with log.change(0) as change:
        change.overwritten = {at: "{}" for at, text in enumerate(change.news) if "SECRET" in text}
    assert list(path.parent.iterdir()) == [path]
    assert b"SECRET" not in path.read_bytes()
    assert b"kept 39" in path.read_bytes()


def test_ctrl_c_ends_the_wait_for_a_lock(path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    log = open_log(path, "walk")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, _thread.interrupt_main).start()
            append(log, "b")
    assert list(log.read(0)) == ["a"]


TRY_TO_APPEND = """
import os, resource, sys
from dialin.errors import StorageError
from dialin.storage import open_log
open_log(sys.argv[1], "walk").read(0)  # loads every module while that is still allowed
{obstacle}
log = open_log(sys.argv[1], "walk")
try:
    with log.change(1) as change:
        change.appended.append("x" * 200_000)
except StorageError as error:
    print(error, log.read(0))
"""


@posix_only
def test_a_full_disk(path):
    obstacle = "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert "has space. ['a']" in run_python(TRY_TO_APPEND.format(obstacle=obstacle), path)
    append(open_log(path, "walk"), "b")
    assert list(open_log(path, "walk").read(0)) == ["a", "b"]


def test_a_study_and_a_test_go_on_once_the_disk_has_room(tmp_path, monkeypatch):
    path, connect = tmp_path / "lab.db", sqlite3.connect
    study, test = with_results(path, 1), Bandit(["A", "B"], storage=path)

    def unable_to_grow(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", unable_to_grow)
        with pytest.raises(StorageError, match="Free some space"):
            study.add({"x": 0}, 0, tags={"note": "x" * 9000})
        with pytest.raises(StorageError, match="Free some space"), test.batch():
            for visitor in range(500):
                test.assign(visitor)
    assert (study.add({"x": 1}, 2).id, study.best().value) == (2, 1)
    test.assign("first")
    assert sum(arm.exposures for arm in test.summary().values()) == 1


@posix_only
def test_a_read_only_folder_can_be_read(path):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        copy.chmod(0o666)
        copy.parent.chmod(0o555)
        printed = run_python(TRY_TO_APPEND.format(obstacle="os.geteuid() or os.setuid(65534)"), copy)
    assert "read-only" in printed and "['a']" in printed


def test_no_error_shows_the_password(postgres):
    for url in [
        f"postgres://me:hunter2@127.0.0.1:{free_port()}/lab",
        f"postgresql://dialin:hunter2@127.0.0.1:{postgres.port}/postgres",
        f"postgresql://dialin@127.0.0.1:{postgres.port}/postgres?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1/lab",
        "postgresql://me:hunter2",
        "mysql://me:hunter2@127.0.0.1/lab",
        Path("postgresql://me:hunter2@127.0.0.1/lab"),
    ]:
        with pytest.raises((StorageError, Invalid)) as caught:
            open_log(url, "walk")
        assert "hunter2" not in str(caught.value)


def test_a_missing_driver_names_its_extra(postgres, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "dialin.storage.pool", raising=False)
    with pytest.raises(StorageError, match=r"\.\[postgres\]"):
        open_log(postgres.url(), "walk")


def test_service_resumes_after_postgres_restarts(postgres, postgres_url):
    busy, idle = open_log(postgres_url, "walk"), open_log(postgres_url, "walk")
    append(busy, "a")
    postgres.stop()
    try:
        with pytest.raises(StorageError, match="server is running"):
            append(busy, "lost, and reported")
    finally:
        postgres.start()
    append(idle, "b")
    assert list(busy.read(0)) == ["a", "b"]


def test_more_studies_can_be_open_than_postgres_has_connections(postgres_url):
    logs = [open_log(postgres_url, f"walk {number}") for number in range(120)]
    for log in logs:
        append(log, "a")
    assert len(study_names(postgres_url)) == 120


def test_commits_are_synced_and_leave_nothing_in_the_session(postgres_url):
    url = f"{postgres_url}?options=-csynchronous_commit%3Doff"
    log = open_log(url, "walk")
    for text in "abcdefgh":
        append(log, text)
    with open_database(url, create=False).writing("walk") as connection:
        assert connection.value("SHOW synchronous_commit") == "on"
        assert connection.value("SELECT count(*) FROM pg_prepared_statements") == 0


def test_a_postgres_user_who_may_not_write_is_told_so(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE ROLE guest; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(StorageError, match="right to create tables"):
        with_results(f"{postgres_url}?options=-crole%3Dguest", 1)
    with_results(postgres_url, 1)
    study = Study.open(f"{postgres_url}?options=-cdefault_transaction_read_only%3Don")
    assert study.best().value == 1
    with pytest.raises(StorageError, match="who may write"):
        study.ask()


@pytest.mark.parametrize(
    "make", [lambda **k: Study({"x": (0, 1)}, goal="minimize", **k), lambda **k: Bandit(["A", "B"], **k)]
)
def test_storage_names_the_same_file_after_a_change_of_folder(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kept = make(storage="walk.db")
    monkeypatch.chdir(tmp_path.parent)
    assert (tmp_path / "walk.db").samefile(kept.storage)
