"""PostgreSQL's URLs, and the connections that are kept."""

import os
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import psycopg
import pytest

from dialin import Invalid
from dialin.storage import locate
from dialin.storage.pool import MAX_IDLE, Pool, read_url


@pytest.mark.parametrize(
    "url, title, keywords",
    [
        ("postgres://", "", {}),
        (
            "postgresql+psycopg://me:a%40/?#:%@db:54/my%20lab",
            "me:***@db:54/my%20lab",
            {"user": "me", "password": "a@/?#:%", "host": "db", "port": "54", "dbname": "my lab"},
        ),
        ("postgresql://me@[::1]:54", "me@[::1]:54", {"user": "me", "host": "::1", "port": "54"}),
        ("postgresql:///lab?host=/run/db", "/lab", {"host": "/run/db", "dbname": "lab"}),
        (
            "postgresql://db?password=p&options=-c+a=b&connect_timeout=3",
            "db",
            {"host": "db", "password": "p", "options": "-c a=b", "connect_timeout": "3"},
        ),
        (
            "postgresql://a:1,[::1]:2/lab",
            "a:1,[::1]:2/lab",
            {"host": "a,::1", "port": "1,2", "dbname": "lab"},
        ),
        ("postgresql://a,b:2", "a,b:2", {"host": "a,b", "port": "2"}),
        ("postgresql://?host=a:1&host=b&host=c:3", "", {"host": "a,b,c", "port": "1,,3"}),
        ("postgresql://?host=a,b&port=1,2", "", {"host": "a,b", "port": "1,2"}),
        ("postgresql://?host=::1&prepare_threshold=0", "", {"host": "::1"}),
    ],
)
def test_urls(url, title, keywords):
    assert read_url(locate(url)) == (f"postgresql://{title}", read_url("postgresql://")[1] | keywords)


@pytest.mark.parametrize("place", ["db", "db:5432/lab"])
def test_an_at_sign_among_the_options_is_not_taken_for_the_end_of_a_password(place):
    with pytest.raises(Invalid, match="%40"):
        locate(f"postgresql://{place}?user=me@lab&password=secret")


def test_a_list_of_servers_is_taken(postgres_url):
    url = urlsplit(postgres_url)
    who, _, server = url.netloc.rpartition("@")
    assert session(Pool(f"postgresql://{who}@{url.path}?host={server}&host={server}"))


def session(pool):
    with pool.connection() as connection:
        return connection.execute("SELECT pg_backend_pid()").fetchone()[0]


def test_a_connection_is_used_again_without_its_unfinished_transaction(postgres_url):
    first = session(pool := Pool(postgres_url))
    with pytest.raises(psycopg.DataError), pool.connection() as connection:
        connection.execute("BEGIN; SELECT 1 / 0")
    assert session(pool) == first


def test_only_a_few_stay_open_and_they_close_with_the_pool(postgres_url):
    pool = Pool(postgres_url)
    with ExitStack() as stack:
        taken = [stack.enter_context(pool.connection()) for _ in range(MAX_IDLE + 2)]
    assert sum(not each.closed for each in taken) == MAX_IDLE
    del pool
    assert all(each.closed for each in taken)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_leaves_its_parents_connections_alone(postgres_url):
    first = session(pool := Pool(postgres_url))
    if not (child := os.fork()):
        shared = True
        try:
            shared = session(pool) == first
            del pool
        finally:
            os._exit(shared)
    assert os.waitpid(child, 0)[1] == 0
    assert session(pool) == first
