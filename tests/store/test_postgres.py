import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from postgres_server import PGBOUNCER, pgbouncer

from troth import TrothError
from troth.store import pipelining
from troth.store import postgres as backend


@pytest.fixture
def url(postgres, home):

    return os.environ["TROTH_DATABASE_URL"]


def set_default(url, setting):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {url.rpartition('/')[2]} SET {setting}")


def write_together(open_troth):
    writers = [open_troth() for _ in range(4)]

    def write(number):
        for n in range(10):
            writers[number].remember(about=f"writer{number}", claim=f"fact{n}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert writers[0].learnings().total == 40 and writers[0].verify().ok


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_concurrent_writes_succeed_whatever_the_default_isolation(url, open_troth, level):
    set_default(url, f"default_transaction_isolation = '{level}'")
    write_together(open_troth)


@pytest.mark.skipif(not PGBOUNCER, reason="needs pgbouncer")
def test_it_works_behind_pgbouncer_and_leaves_no_setting(url, postgres, open_troth, monkeypatch):
    with pgbouncer(postgres, url) as pooled:
        monkeypatch.setenv("TROTH_DATABASE_URL", pooled)
        write_together(open_troth)
        memory = open_troth()
        assert memory.erase(about="writer0").unfinished == []
        with psycopg.connect(pooled) as other:
            assert other.execute("SHOW jit").fetchone() == ("on",)


def test_statements_are_prepared_on_a_direct_connection(url):
    with closing(backend.PostgresBackend(url)) as store, store.reading() as db:
        for _ in range(8):
            db.value("SELECT 1")
        assert "SELECT 1" in db.column("SELECT statement FROM pg_prepared_statements")


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_durability_is_raised_and_never_lowered(url, default, used):
    set_default(url, f"synchronous_commit = {default}")
    with closing(backend.PostgresBackend(url)) as store, store.writing() as db:
        assert db.value("SELECT current_setting('synchronous_commit')") == used


def test_a_frozen_writer_loses_the_lock_and_its_write(url, open_troth, monkeypatch):
    other = open_troth()
    monkeypatch.setattr(backend, "STALL_SECONDS", 0.3)
    with (
        closing(backend.PostgresBackend(url)) as frozen,
        pytest.raises(TrothError) as lost,
        frozen.writing() as db,
    ):
        db.run("DELETE FROM journal")
        assert other.remember("Deploys go out on Tuesdays").state == "approved"
    assert lost.value.code == "store.stalled" and other.verify().ok


def test_a_writer_frozen_inside_a_batch_is_ended_by_one_that_waits(url, monkeypatch):
    monkeypatch.setattr(backend, "STALL_SECONDS", 0.3)

    class Freezing(tuple):
        def __len__(self):
            if not got_through:
                with pytest.raises(TrothError) as refusal, waiting.writing():
                    pass
                assert refusal.value.code == "store.locked"
                with waiting.writing():
                    got_through.append(True)
            return 1

    got_through = []
    with (
        closing(backend.PostgresBackend(url)) as frozen,
        closing(backend.PostgresBackend(url, patience=1)) as waiting,
        pytest.raises(TrothError),
        frozen.writing() as db,
    ):
        # The long rows fill the client's buffer, so the server has begun on the batch.
        db.run_many("SELECT length(?)", [*[("x" * 100_000,)] * 3, Freezing(["x"])])
    assert got_through


def test_a_list_matches_exactly_its_values(url):
    words = ['a"b', "a\\b", "a,b", "{a}", "NULL", "", " a ", "a\nb", "日本"]
    with closing(backend.PostgresBackend(url)) as store, store.writing() as db:
        db.run("CREATE TABLE t (word TEXT, no BIGINT)")
        db.run_many("INSERT INTO t VALUES (?, ?)", [(w, n - 2**62) for n, w in enumerate(words)])
        for word in words:
            assert db.column("SELECT word FROM t WHERE word IN (?*)", [word, None]) == [word]
        assert db.column("SELECT word FROM t WHERE no IN (?*)", [1 - 2**62, 5]) == [words[1]]
        assert db.column("SELECT word FROM t WHERE no IN (?*)", []) == []


def test_a_statement_that_was_skipped_after_an_error_can_be_sent_again(url):
    with closing(backend.PostgresBackend(url)) as store, store.writing() as db:
        assert db.value("SELECT 1 + ?", 1) == 2
        db.run("SAVEPOINT before")
        db.run("SELECT 1 / 0")
        with pytest.raises(psycopg.errors.DivisionByZero):
            db.value("SELECT 1 + ?", 1)
        assert db.undo_to("before")
        assert [db.value("SELECT 1 + ?", n) for n in range(3)] == [1, 2, 3]


@pytest.mark.parametrize("sql", ["SELECT * FROM t", "SELECT t.* FROM t"])
def test_a_query_still_runs_after_another_process_changes_its_table(url, sql):
    with closing(backend.PostgresBackend(url)) as store, psycopg.connect(url) as other:
        other.execute("CREATE TABLE t AS SELECT 1 AS a; COMMIT")
        with store.writing() as db:
            db.run("SAVEPOINT unlocked")
            assert [db.row(sql) for _ in range(3)] == [(1,)] * 3
            db.undo_to("unlocked")
            other.execute("ALTER TABLE t ADD COLUMN b BIGINT; COMMIT")
            assert db.row(sql) == (1, None)


def test_a_transaction_that_has_ended_takes_no_connection(url):
    with closing(backend.PostgresBackend(url)) as store:
        with store.reading() as db:
            pass
        with pytest.raises(RuntimeError):
            db.value("SELECT 1")


def test_prepared_statements_do_not_pile_up(url, monkeypatch):
    monkeypatch.setattr(pipelining, "_MOST_PREPARED", 10)
    with closing(backend.PostgresBackend(url)) as store:
        for number in range(60):
            with store.reading() as db:
                assert [db.value(f"SELECT {number}") for _ in range(3)] == [number] * 3
                assert db.value("SELECT COUNT(*) FROM pg_prepared_statements") <= 15
