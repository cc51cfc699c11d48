"""No byte of a deleted row stays in a SQLite file, though the file is not rewritten."""

import random
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest

from troth.store import sweeping
from troth.store.copying import abandon
from troth.store.sqlite import SqliteBackend

WORD = re.compile(rb"<(\d{7})>")
ROWS = 2000


class Notes:
    """Rows that repeat a word of their own, written so as to split, merge and free pages."""

    def __init__(self, folder, seed):
        self.file = folder / "notes.db"
        self.backend, self.random, self.made = SqliteBackend(str(self.file)), random.Random(seed), 0
        with self.backend.writing() as db:
            db.run("CREATE TABLE notes (no INTEGER PRIMARY KEY, name TEXT, body TEXT)")
            db.run("CREATE INDEX notes_by_name ON notes (name)")
            db.run("CREATE TABLE names (name TEXT PRIMARY KEY, no INTEGER) WITHOUT ROWID")

    def write(self, db):
        self.made += 1
        no, word = self.random.randrange(ROWS), f"<{self.made:07}>"
        name = f"{self.random.random()}{word * self.some_length()}"
        db.run("DELETE FROM names WHERE name = (SELECT name FROM notes WHERE no = ?)", no)
        db.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", no, name, word * self.some_length())
        db.run("INSERT INTO names VALUES (?, ?)", name, no)

    def some_length(self):
        return self.random.randint(1, 1500 if self.random.random() < 0.01 else 30)

    def churn(self, backend=None):
        with (backend or self.backend).writing() as db:
            for _ in range(ROWS // 2):
                self.write(db)
            gone = self.random.sample(range(ROWS), ROWS // 5)
            for table in ("notes", "names"):
                db.run(f"DELETE FROM {table} WHERE no IN (?*)", gone)

    def take_back_a_write(self):
        with self.backend.writing() as db:
            self.write(db)
            db.savepoint("refused")
            for _ in range(200):
                self.write(db)
            db.undo_to("refused")

    def rows(self):
        with self.backend.reading() as db:
            assert db.value("PRAGMA integrity_check") == "ok"
            return db.rows("SELECT * FROM notes")

    def pages(self):
        with self.backend.reading() as db:
            return db.value("PRAGMA page_count")

    def deleted_words_left(self):
        live = {WORD.search(body.encode())[1] for _, _, body in self.rows()}
        return set(WORD.findall(stored(self.file))) - live


def stored(file):
    """Read by another program, since closing a file drops this process's locks on it."""

    files = [str(path) for path in (file, Path(f"{file}-wal")) if path.exists()]
    cat = "import sys; [sys.stdout.buffer.write(open(f, 'rb').read()) for f in sys.argv[1:]]"
    return subprocess.run([sys.executable, "-Sc", cat, *files], capture_output=True).stdout


@pytest.fixture
def notes(tmp_path, request):
    made = Notes(tmp_path, getattr(request, "param", 0))
    yield made
    made.backend.close()


def test_what_a_savepoint_left_in_free_pages_goes_too(notes, monkeypatch):
    for _ in range(5):
        notes.churn()
    notes.take_back_a_write()
    with monkeypatch.context() as without_sweeping:  # which also takes the mark off the file
        without_sweeping.setattr(sweeping, "sweep", lambda path: None)
        notes.backend.purge()
    assert notes.deleted_words_left()
    notes.backend.purge()
    assert not notes.deleted_words_left()


@pytest.mark.parametrize("notes", [5], indirect=True)
def test_what_a_savepoint_left_goes_although_its_pages_are_used_again(notes):
    with notes.backend.writing() as db:
        for _ in range(300):
            notes.write(db)
        db.run("DELETE FROM notes; DELETE FROM names")
    with notes.backend.writing() as db:
        notes.take_back_a_write()
        notes.some_length = lambda: notes.random.randint(500, 1500)
        for _ in range(60):
            notes.write(db)
    notes.backend.purge()
    assert not notes.deleted_words_left()


def test_a_savepoint_after_which_nothing_was_written_asks_for_no_rewriting(notes):
    with notes.backend.writing() as db:
        notes.write(db)
        db.savepoint("refused")
        assert db.undo_to("refused") and db.value("PRAGMA user_version") == 0


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_store_behind_a_link_is_purged(notes, tmp_path):
    notes.churn()
    (tmp_path / "link.db").symlink_to(notes.file)
    with closing(SqliteBackend(str(tmp_path / "link.db"))) as linked:
        linked.purge()
    assert not notes.deleted_words_left()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("is_marked", [False, True])
def test_a_backup_has_nothing_that_an_unfinished_purge_left(open_troth, home, is_marked):
    with open_troth() as memory, memory.connection.home.backend.writing() as db:
        if is_marked:
            sweeping.mark_for_rewriting(db)
    with (home / "troth.db").open("r+b") as file:
        while (page := file.read(4096))[:5] != b"\x0d\0\0\0\0":  # a page with no rows
            assert page
        file.seek(-2000, 1)
        file.write(b"<9999999>")
    assert not WORD.search(stored(Path(open_troth().backup().path, "troth.db")))
    assert WORD.search(stored(home / "troth.db"))


@pytest.mark.parametrize("notes", range(4), indirect=True)
def test_a_purge_leaves_no_deleted_word_and_changes_no_row(notes):
    for _ in range(5):
        notes.churn()
        before, pages = notes.rows(), notes.pages()
        notes.backend.purge()
        assert (notes.rows(), notes.pages()) == (before, pages)
        assert not notes.deleted_words_left()


def test_a_copy_in_the_middle_of_a_page_goes_and_no_cache_brings_it_back(notes, monkeypatch):
    """Older versions of SQLite leave such copies when they split a page."""
    with notes.backend.writing() as db:
        notes.write(db)
    notes.backend.close()
    with notes.file.open("r+b") as file:
        file.seek(4096 + 100)
        file.write(b"<9999999>")
    sweep = notes.backend._sweep

    def sweep_and_let_another_write(db):
        swept = sweep(db)
        with other.writing() as theirs:
            notes.write(theirs)
        return swept

    monkeypatch.setattr(notes.backend, "_sweep", sweep_and_let_another_write)
    with closing(SqliteBackend(str(notes.file))) as other:
        with other.reading() as db:
            assert db.rows("SELECT * FROM notes") and notes.deleted_words_left()
        notes.backend.purge()
        assert not notes.deleted_words_left()


def test_a_purge_beside_a_writer_and_a_reader_loses_nothing(notes):
    done = threading.Event()

    def keep(work, *arguments):
        while not done.wait(0.02):
            work(*arguments)

    with closing(SqliteBackend(str(notes.file))) as other, ThreadPoolExecutor() as pool:
        running = [pool.submit(keep, notes.churn, other), pool.submit(keep, notes.rows)]
        try:
            while notes.made < 3 * ROWS and not wait(running, 0.05).done:
                notes.backend.purge()
        finally:
            done.set()
        assert [each.result() for each in running] == [None, None]
    notes.backend.purge()
    assert notes.rows() and not notes.deleted_words_left()


def test_the_pages_of_an_abandoned_table_go_with_the_next_purge(notes):
    notes.churn()
    with notes.backend.writing() as db:
        abandon(db, keep=["notes"])
        db.run("DELETE FROM notes")
    notes.backend.purge()
    assert not WORD.search(stored(notes.file))
    notes.backend.purge()
    with notes.backend.reading() as db:
        assert db.value("PRAGMA user_version") == 0


def test_rows_behind_a_damaged_page_header_are_not_zeroed(notes):
    with notes.backend.writing() as db:
        notes.write(db)
    notes.backend.close()
    damaged = bytearray(notes.file.read_bytes())
    damaged[4096 + 5 : 4096 + 7] = (4095).to_bytes(2)  # where the second page says its rows begin
    notes.file.write_bytes(damaged)
    with pytest.raises(sweeping.CannotSweep):
        sweeping.sweep(str(notes.file))
    assert notes.file.read_bytes() == damaged
