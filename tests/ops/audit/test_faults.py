import os
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from systems import ON_WINDOWS, needs_modes, not_on_windows

import troth
from troth import Turn
from troth.client import Plumbing
from troth.runtime.unfinished import is_unfinished

PROJECT = Path(__file__).parents[3]


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@not_on_windows("has no fork")
def test_killed_writers_lose_no_acknowledged_write_and_leave_no_partial_one(home):
    line = "-m benchmarks crashes --kills 12 --keep-env TROTH_DATABASE_URL TROTH_MODEL"
    table = subprocess.check_output([sys.executable, *line.split()], cwd=PROJECT, text=True)
    counted = dict(row.strip("| ").split(" | ") for row in table.strip().splitlines())
    assert int(counted["acknowledged"]) >= 12 and counted["verified"] == "True"
    assert counted["lost"] == counted["partial"] == counted["writers_failed"] == "0"


def test_four_processes_that_make_a_home_together_keep_every_write(home, open_troth):
    script = """import sys, troth
with troth.open() as memory:
    for n in range(25):
        memory.remember(about=f"writer{sys.argv[1]}", claim=f"fact{n}")"""
    writers = [python(script, number) for number in range(4)]
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 4
    memory = open_troth()
    assert memory.learnings().total == 100 and memory.verify().ok


@pytest.mark.sqlite_only
@not_on_windows("has no limit on the size of a process's files")
def test_a_full_disk_refuses_each_write_clearly_and_harms_nothing(busy, dump, home, tmp_path):
    script = """import resource, sys, troth
memory = troth.open()
memory.remember("Imports are done")
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
for work in (
    lambda: memory.remember("No room"),
    lambda: memory.erase(session="monday"),
    memory.backup,
    memory.rebuild,
    lambda: memory.export(sys.argv[1]),
):
    try:
        work()
    except troth.TrothError as error:
        print(error.code, "space" in error.hint)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
print(memory.remember("Room again").state)"""
    before = dump(busy)
    said, _ = python(script, tmp_path / "all.jsonl").communicate()
    assert said.splitlines() == [*["store.io True"] * 4, "export.failed True", "approved"]
    assert busy.verify().entries == len(before["journal"]) + 4
    assert not [*tmp_path.glob("all.jsonl*"), *home.glob("backups/*")]
    assert not is_unfinished(home)  # the erasure never began


@pytest.mark.sqlite_only
@needs_modes
def test_a_read_only_home_says_so_and_is_left_as_it_was(tmp_path):
    script = """import os, sys, troth
with troth.open(sys.argv[2]) as warm:
    warm.remember("Imports are done")
    warm.remember("So are those that compare two memories")
if os.getuid() == 0:
    os.setuid(65534)
for home in (sys.argv[1], sys.argv[1] + "/new"):
    try:
        troth.open(home, cwd="/").remember("Anything")
    except troth.TrothError as error:
        print(error.code)"""
    with tempfile.TemporaryDirectory() as home:
        with troth.open(home) as memory:
            memory.remember("Deploys go out on Tuesdays")
        files = {path: path.read_bytes() for path in Path(home).iterdir()}
        for path in (*files, Path(home)):
            path.chmod(0o555)
        said, _ = python(script, home, tmp_path / "warm").communicate()
        assert said.split() == ["store.read_only"] * 2
        assert {path: path.read_bytes() for path in Path(home).iterdir()} == files


def test_a_missing_index_names_its_repair_and_loses_nothing(busy, sql, code_of, dump):
    sql("DROP TABLE search_state")
    before = dump(busy)
    assert code_of(busy.search, "deploys", mode="keyword") == "store.corrupt"
    assert code_of(busy.remember, about="a", claim="b") == "store.corrupt"
    busy.rebuild()
    assert dump(busy) == before and busy.search("deploys", mode="keyword")


@pytest.mark.parametrize("column", ["head", "terms", "counts"])
def test_garbled_index_rows_name_their_repair(busy, sql, code_of, column):
    for table in ("search_memories", "search_episodes"):
        sql(f"UPDATE {table} SET {column} = ?", b"abc")
    for search in (busy.search, busy.search_sessions):
        assert code_of(search, "pnpm", mode="keyword") == "store.corrupt"
    busy.rebuild()
    assert busy.search("deploys", mode="keyword")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", ["search_memories", "memories", "memories_by_shelf"])
def test_damaged_pages_outside_the_journal_are_rebuilt(busy, sql, dump, open_other, tmp_path, name):
    [(page,)] = sql("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)
    with open(Path(busy.backup(tmp_path / "damaged").path, "troth.db"), "r+b") as file:
        file.seek((page - 1) * sql("PRAGMA page_size")[0][0])
        file.write(b"\xff" * 100)
    damaged = open_other("damaged")
    assert "troth rebuild" in damaged.verify().fault.hint
    damaged.rebuild()
    assert damaged.verify().ok and dump(damaged) == dump(busy)


@pytest.mark.sqlite_only
def test_a_file_that_is_no_store_is_left_alone(home, open_troth, code_of):
    home.mkdir()
    (home / "troth.db").write_bytes(b"not a database" * 100)
    assert code_of(open_troth) == "store.corrupt"
    assert (home / "troth.db").read_bytes() == b"not a database" * 100


def test_a_newer_store_is_refused_unchanged(busy, sql, dump, cli):
    sql("UPDATE head SET version = version + 1")
    before = dump(busy)
    for command in (["remember", "x"], ["rebuild"], ["verify"], ["erase", "e_1"]):
        assert cli(*command, "--yes", "--json").json["error"]["code"] == "store.newer_format"
    assert dump(busy) == before


def test_a_backup_made_while_others_write_is_a_whole_home(memory, open_troth, open_other, tmp_path):
    stop, written, writer = threading.Event(), [], open_troth()

    def write():
        while not stop.is_set():
            written.append(writer.add_session(f"s{len(written)}", [Turn("user", "Hello")] * 3))

    memory.remember("Deploys go out on Tuesdays")
    thread = threading.Thread(target=write)
    thread.start()
    try:
        made = [(len(written), memory.backup(tmp_path / f"b{n}").path) for n in range(4)]
    finally:
        stop.set()
        thread.join()
    for acknowledged, path in made:
        modes = {stat.S_IMODE(os.stat(p).st_mode) for p in (path, *Path(path).iterdir())}
        copy = open_other(path)
        assert ON_WINDOWS or modes == {0o700, 0o600}
        assert copy.verify().ok
        assert copy.status().turns >= 3 * acknowledged
        assert memory.verify(anchor=copy.verify().anchor).ok


def test_a_lost_home_is_restored_by_copying_its_backup(busy, dump, open_other, tmp_path, code_of):
    shutil.copytree(busy.backup(tmp_path / "saved").path, tmp_path / "restored")
    restored = open_other("restored")
    assert dump(restored) == dump(busy) and restored.verify() == busy.verify()
    assert restored.remember("It signs with the same key").state == "approved"
    assert code_of(busy.backup, tmp_path / "saved") == "backup.exists"
    assert code_of(busy.backup, busy.connection.home.path + "/old") == "backup.inside_home"


@pytest.mark.parametrize(
    ("config", "code"),
    [
        (b"\xef\xbb\xbf\r\nSecret_Redaction_Enabled = false\r\n", None),
        ('model = "a"'.encode("utf-16"), "config.invalid"),
        (b"model = a", "config.invalid"),
    ],
)
def test_a_config_file_is_read_as_saved_or_named(cli, home, config, code):
    home.mkdir()
    (home / "config.toml").write_bytes(config)
    ran = cli("remember", "DB_PASSWORD=fake-pw-7731", "--json").json
    assert ran.get("error", {}).get("code") == code
    assert code or "fake-pw-7731" in cli("learnings", "--json").out


def test_a_broken_journal_takes_the_place_of_no_sound_copy(memory, sql, tmp_path, code_of):
    memory.remember("Deploys go out on Tuesdays")
    gone = memory.remember("Mail goes through the postfix relay").id
    saved, file = Path(memory.backup().path), tmp_path / "export.jsonl"
    memory.export(file)
    sound = file.read_bytes()
    sql("UPDATE texts SET body = 'x' WHERE body LIKE '%Tuesdays%'")
    assert code_of(memory.export, file) == "journal.broken" and file.read_bytes() == sound
    assert "only sound copies" in "".join(memory.erase(gone).unfinished) and saved.is_dir()


def test_a_name_too_long_for_postgresql_is_not_called_an_outage(postgres, memory, code_of):
    name = "".join(str(number**7) for number in range(600))  # so that it does not compress
    assert code_of(Plumbing(memory).set_bookmarks, "topic", {name: "x"}) == "store.too_long"
