import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from systems import needs_modes

import troth
from troth.store import copying, sqlite

pytestmark = pytest.mark.sqlite_only

# It runs each read once on a home that it can write, so that every module is already imported.
READER = """import os, resource, sys, troth
def read(home):
    with troth.open(home, cwd="/") as memory:
        found = [hit.text for hit in memory.search("deploys", mode="keyword")]
        return found, memory.status().turns, memory.verify().ok
with troth.open(sys.argv[2]) as warm:
    warm.remember("Deploys are imported")
read(sys.argv[2])
import pathlib, urllib.parse
if sys.argv[3] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
elif os.getuid() == 0:
    os.setuid(65534)
print(*read(sys.argv[1]))"""

KILLED_WRITER = """import os, sys, troth
troth.open(sys.argv[1]).remember("Deploys go out on Tuesdays")
os._exit(0)"""


@pytest.mark.parametrize("fault", ["read-only", "full"])
@pytest.mark.parametrize("log", ["folded in", "left by a crash"])
@needs_modes
def test_a_home_that_cannot_be_written_is_still_read(tmp_path, fault, log):
    with tempfile.TemporaryDirectory(suffix=" 100% ?#") as home:
        subprocess.run([sys.executable, "-c", KILLED_WRITER, home], check=True)
        if log == "folded in":
            troth.open(home).close()
        assert Path(home, "troth.db-wal").exists() == (log != "folded in")
        if fault == "read-only":
            for path in (*Path(home).iterdir(), Path(home)):
                path.chmod(0o555)
        command = [sys.executable, "-c", READER, home, tmp_path / "warm", fault]
        ran = subprocess.run(command, capture_output=True, text=True)
        assert ran.stdout == "['Deploys go out on Tuesdays'] 0 True\n", ran.stderr


def test_a_read_without_a_lock_is_refused_if_the_file_changed(home):
    troth.open(home).close()
    file = str(home / "troth.db")
    with pytest.raises(sqlite.apsw.BusyError), sqlite._without_writing(file, 1) as db:
        assert db.value("SELECT seq FROM head") == 3
        os.utime(file, (1, 1))


def test_commits_reach_the_drive_on_macos_too(tmp_path):
    with closing(sqlite.SqliteBackend(str(tmp_path / "a.db"))) as store, store.writing() as db:
        assert (db.value("PRAGMA fullfsync"), db.value("PRAGMA synchronous")) == (1, 2)


def test_a_store_that_is_read_without_a_lock_can_be_copied(home, tmp_path):
    troth.open(home).close()
    with sqlite._without_writing(str(home / "troth.db"), 1) as db:
        copying.copy_store(db, copy := str(tmp_path / "copy.db"), index=lambda db: None)
    assert copying.last_entry(copy) == 3 and not (home / "troth.db-shm").exists()
