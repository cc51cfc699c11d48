"""A home of format 1, as the released Troth wrote it, on either store."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import pytest
from store.homes import sample
from systems import files_with

import troth
from troth import TrothError
from troth.ops.access import logins
from troth.runtime import migrating
from troth.runtime.caller import hash_secret
from troth.runtime.home import Home
from troth.store import entries, migration, schema
from troth.store.copying import copy_rows
from troth.store.sqlite import SqliteDatabase
from troth.store.working import answers, cursors

DEPLOYS = "Deploys go out on Tuesdays"
KILLED_AT = """import os, signal, troth
from troth.search import tables
from troth.store import copying, migration
def die(*arguments):
    os.kill(os.getpid(), signal.SIGTERM)  # nothing handles it, and Windows has it too
%s = die
troth.open()"""


@pytest.fixture
def old(home):
    """Opens a write transaction on the old store, without migrating it."""
    shutil.copytree(sample.V1, home)

    @contextmanager
    def writing():
        with closing(Home(home, migrate=False)) as opened, opened.backend.writing() as db:
            yield db

    if url := os.environ.get("TROTH_DATABASE_URL"):
        from troth.store.postgres import PostgresBackend

        with (
            closing(apsw.Connection(str(home / "troth.db"))) as file,
            closing(PostgresBackend(url)) as backend,
            backend.writing() as db,
        ):
            schema.create(db, migration.FORMAT_1)
            for table in schema.tables_of(migration.FORMAT_1):
                copy_rows(SqliteDatabase(file), db, table)
        (home / "troth.db").unlink()
    return writing


def truth(old):
    with old() as db:
        return [sorted(db.rows(f"SELECT * FROM {table}")) for table in ("journal", "texts")]


def version(old):
    with old() as db:
        return db.value("SELECT version FROM head")


def test_history_anchors_keys_and_erasures_are_kept(old, open_troth):
    before = truth(old)
    memory = open_troth()
    assert truth(old) == before and version(old) == schema.VERSION
    seq, *_, last = before[0][-1]
    assert memory.verify(anchor=f"{seq}:{last}").ok
    [found] = memory.search("deploys", mode="keyword")
    assert found.text == DEPLOYS and found.id in repr(before[0])
    assert {"ana", "ben"} <= {key.name for key in memory.keys()}  # noqa: SIM118
    memory.add_session("later", [troth.Turn("user", "We always call the project bluefinch")])
    assert memory.search_sessions("bluefinch", mode="keyword") == []


def test_working_state_moves_to_its_own_tables(old, open_troth):
    soon = int(time.time()) + 60
    with old() as db:
        rows = [
            ("", "login", hash_secret("token"), f"{soon} "),
            ("owner", "idempotency", "owner try 1", f'{soon} abc {{"id": 1}}'),
            ("owner", "client:transcript", "a.jsonl", "{}"),
        ]
        db.run_many("INSERT INTO bookmarks VALUES (?, ?, ?, ?)", rows)
    memory = open_troth()
    assert [item.text for item in memory.scratchpad(workarea="shop")] == ["Renew the certificate"]
    assert logins.resume(memory.connection.home, "token").keyless
    with old() as db:
        assert answers.find(db, "owner", "try 1") == ("abc", '{"id": 1}', soon * 10**6)
        assert cursors.of_topic(db, "owner", "client:transcript") == {"a.jsonl": "{}"}
        assert not schema.exists(db, "bookmarks")


def test_the_backup_is_of_format_1_and_restores(old, home, open_troth, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "_LONG", 0)  # the older Troth can read no compressed entry
    anchor = open_troth().verify().anchor
    [saved] = (home / "backups").iterdir()
    with closing(apsw.Connection(str(saved / "troth.db"))) as file:
        assert file.execute("SELECT version FROM head").fetchall() == [(1,)]
        assert file.execute("SELECT DISTINCT typeof(body) FROM journal").fetchall() == [("text",)]
    monkeypatch.delenv("TROTH_DATABASE_URL", raising=False)
    with troth.open(shutil.copytree(saved, tmp_path / "restored")) as restored:
        assert restored.verify().anchor == anchor and restored.scratchpad(workarea="shop")


def test_a_later_erasure_reaches_the_backup(old, home, open_troth):
    def copies():
        return "\n".join(files_with("Deploys go out", filter(Path.is_file, home.rglob("*"))))

    memory = open_troth()
    assert "format-1" in copies()
    assert memory.erase(memory.search("deploys", mode="keyword")[0].id).unfinished == []
    assert copies() == ""


@pytest.mark.parametrize("step", ["copying.copy_store", "migration.replay", "tables.follow"])
def test_a_kill_leaves_the_old_format_and_the_next_run_finishes(old, home, open_troth, step):
    before = truth(old)
    assert (
        abs(subprocess.run([sys.executable, "-c", KILLED_AT % step]).returncode) == signal.SIGTERM
    )
    assert version(old) == 1 and truth(old) == before
    assert open_troth().verify().ok and len(os.listdir(home / "backups")) == 1


def test_hooks_and_commands_that_start_together_migrate_once(old, home, troth_command):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/"})
    commands = [["hook", "claude-code"]] * 2 + [["remember", f"Fact {n} holds"] for n in (1, 2)]
    running = [
        subprocess.Popen([troth_command, *words], stdin=subprocess.PIPE, text=True)
        for words in commands
    ]
    for process in running:
        process.stdin.write(event)
        process.stdin.close()
    assert [process.wait() for process in running] == [0] * 4
    with troth.open(home) as memory:
        assert memory.verify().ok and len(memory.search("fact holds", mode="keyword")) == 2
    assert len(os.listdir(home / "backups")) == 1


def test_it_goes_on_after_a_caller_with_little_time_has_given_up(old, home, monkeypatch):
    monkeypatch.setattr(migrating, "_SHORT_WAIT", 0)
    with pytest.raises(TrothError) as refusal:
        Home(home, patience=0.4)
    assert refusal.value.code == "store.migrating"
    deadline = time.monotonic() + 60
    while version(old) == 1 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert version(old) == schema.VERSION


def test_a_changed_journal_is_refused_unchanged(old, open_troth):
    with old() as db:
        db.run("UPDATE journal SET actor = 'mallory' WHERE seq = 5")
    with pytest.raises(TrothError) as refusal:
        open_troth()
    assert refusal.value.code == "journal.broken" and version(old) == 1


def test_a_home_without_its_signing_key_is_still_read(old, home, open_troth):
    (home / "signing.key").unlink()
    assert open_troth().search("deploys", mode="keyword")[0].text == DEPLOYS


@pytest.mark.sqlite_only
def test_a_damaged_derived_table_does_not_stop_it(old, home, open_troth):
    with old() as db:
        page = db.value("SELECT rootpage FROM sqlite_schema WHERE name = 'memories'")
        start = (page - 1) * db.value("PRAGMA page_size")
    with open(home / "troth.db", "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 100)
    assert open_troth().verify().ok


def test_remaking_the_index_can_keep_its_vectors(memory):
    memory.remember(DEPLOYS)
    memory.add_session("s", [troth.Turn("user", "The dog is called Biscuit")])
    memory.index()
    opened = memory.connection.home
    with opened.backend.writing() as db:
        opened.index.reset(db, keep_vectors=True)
        status = opened.index.status(db)
        assert db.value("SELECT vectors FROM search_memories")
    # The turn is left for the word table, which needs no model.
    assert (status.pending, status.needs_reindex) == (1, False)
    assert memory.search_sessions("pet name") and memory.verify().ok


def test_a_running_process_stops_when_a_newer_troth_migrates_the_store(memory):
    with memory.connection.home.backend.writing() as db:
        db.run("UPDATE head SET version = version + 1")
    for work in (memory.status, lambda: memory.remember(DEPLOYS)):
        with pytest.raises(TrothError) as refusal:
            work()
        assert refusal.value.code == "store.newer_format"


def test_an_export_of_format_1_is_restored_whole(memory):
    assert memory.import_(sample.V1.with_name("v1.jsonl")).restored and memory.verify().ok
    assert memory.search("deploys", mode="keyword")[0].text == DEPLOYS
    assert [item.text for item in memory.scratchpad(workarea="shop")] == ["Renew the certificate"]
