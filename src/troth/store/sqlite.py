"""The embedded backend: one SQLite file in WAL mode, shared by any number of processes."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from json import dumps
from typing import Any

import apsw

from troth.model.errors import TrothError, Unavailable
from troth.store.database import Backend, Database, Row
from troth.store.packs import Garbled, Packs

FILE_NAME = "troth.db"
_CHECKPOINT_MILLISECONDS = 100


@lru_cache(maxsize=1024)
def _translate(sql: str) -> str:
    return sql.replace("(?*)", "(SELECT value FROM json_each(?))")


class SqliteDatabase(Database):
    dialect = "sqlite"

    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection
        self.packs = Packs()
        self._changes_at: dict[str, int] = {}  # by savepoint
        connection.create_scalar_function("unpacked", self.packs.text)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        if "(?*)" in sql:
            sql = _translate(sql)
            parameters = tuple([dumps(p) if isinstance(p, list) else p for p in parameters])
        return self.connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.executemany(sql, rows)

    def flush(self) -> None:
        pass

    def savepoint(self, name: str) -> None:
        self.run(f"SAVEPOINT {name}")
        self._changes_at[name] = self.connection.total_changes()

    def undo_to(self, savepoint: str) -> bool:
        from troth.store.sweeping import mark_for_rewriting

        self.packs.clear()  # a pack that comes back may have the number of one at hand
        try:
            self.run(f"ROLLBACK TO {savepoint}")
            if self.connection.total_changes() != self._changes_at[savepoint]:
                mark_for_rewriting(self)
        except apsw.Error:
            return False
        return True


class SqliteBackend(Backend):
    def __init__(self, path: str, *, patience: float = 120.0) -> None:
        """`patience` is how many seconds to wait for another process's write."""
        super().__init__()
        self.path = path
        self._patience = patience
        self._idle: list[SqliteDatabase] = []
        self._faults = tuple(FAULTS)

    def purge(self) -> None:
        from troth.store.sweeping import CannotSweep

        with self._write_turn, self._borrow() as db:
            try:
                self._keep_trying(db, lambda: self._sweep(db))
            except CannotSweep:
                db.run("PRAGMA temp_store=FILE; VACUUM; PRAGMA temp_store=MEMORY")
                db.run("PRAGMA user_version=0")
            self._keep_trying(db, lambda: not db.value("PRAGMA wal_checkpoint(TRUNCATE)"))

    def _sweep(self, db: SqliteDatabase) -> bool:
        """False if a reader still needs the file as it was, so that the log cannot be folded in."""
        from troth.store.sweeping import sweep

        # A connection of its own, since one that commits keeps the pages that it has cached.
        with closing(apsw.Connection(self.path)) as connection:
            writer = _configured(connection, self._patience)
            writer.run("BEGIN IMMEDIATE")
            if not _fold_log_in(db):
                return False
            sweep(connection.filename)  # with links resolved
            # After any commit the others drop their cached pages, which they might write back.
            writer.run("PRAGMA user_version=0; COMMIT")
        return True

    def _keep_trying(self, db: SqliteDatabase, checkpoint: Callable[[], bool]) -> None:
        """In short tries, since SQLite never waits for another checkpoint, and stops writers."""
        deadline = time.monotonic() + self._patience
        db.connection.set_busy_timeout(_CHECKPOINT_MILLISECONDS)
        try:
            while not checkpoint():
                if time.monotonic() > deadline:
                    raise apsw.BusyError
                time.sleep(_CHECKPOINT_MILLISECONDS / 1000)
        finally:
            db.connection.set_busy_timeout(int(self._patience * 1000))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().connection.close()

    @contextmanager
    def _begun(self, *, writes: bool) -> Iterator[Database]:
        with self._borrow(only_reads=not writes) as db:
            db.connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            self._active.db = db
            try:
                yield db
                db.connection.execute("COMMIT")
            finally:
                self._active.db = None
                db.packs.clear()
                if db.connection.in_transaction:
                    db.connection.execute("ROLLBACK")

    def _explain(self, error: apsw.Error) -> TrothError:
        return explain(error, self.path)

    @contextmanager
    def _borrow(self, *, only_reads: bool = False) -> Iterator[SqliteDatabase]:
        try:
            with ExitStack() as stack:
                try:
                    db = self._idle_or_new()
                    stack.callback(self._idle.append, db)
                except _CANNOT_WRITE:
                    if not (only_reads and os.path.exists(self.path)):
                        raise
                    db = stack.enter_context(_without_writing(self.path, self._patience))
                yield db
        except tuple(FAULTS) as error:
            raise explain(error, self.path) from error
        except apsw.SQLError as error:
            if not str(error).removeprefix("SQLError: ").startswith("no such table"):
                raise
            raise explain(apsw.CorruptError(), self.path) from error

    def _idle_or_new(self) -> SqliteDatabase:
        with suppress(IndexError):
            return self._idle.pop()
        if self.path != ":memory:" and not os.path.exists(self.path):
            _create(self.path)
        return _configured(apsw.Connection(self.path, statementcachesize=400), self._patience)


def _fold_log_in(db: SqliteDatabase) -> bool:
    """Copy all of the log into the file, waiting a moment for readers of older snapshots."""
    for _ in range(10):
        [(busy, logged, folded_in)] = db.rows("PRAGMA wal_checkpoint(PASSIVE)")
        if not busy and folded_in == logged:
            return True
        time.sleep(_CHECKPOINT_MILLISECONDS / 10_000)
    return False


def _configured(connection: apsw.Connection, patience: float) -> SqliteDatabase:
    try:
        connection.set_busy_timeout(int(patience * 1000))
        # On macOS, a plain fsync leaves the data in the drive's cache.
        connection.execute(
            "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON;"
            " PRAGMA temp_store=MEMORY; PRAGMA cache_size=-12000"
        ).fetchall()
    except apsw.Error:
        connection.close()
        raise
    return SqliteDatabase(connection)


@contextmanager
def _without_writing(path: str, patience: float) -> Iterator[SqliteDatabase]:
    """For one read on a full disk or in a read-only home, where SQLite cannot make its lock file.

    With no log, the file alone is the store. It is then read without a lock, so the read is
    refused afterwards if a process that can write has changed the file meanwhile.
    """
    from pathlib import Path

    before = _size_and_time(path)
    has_log = _size_and_time(f"{path}-wal")[0] > 0
    address = f"{Path(path).absolute().as_uri()}?{'readonly_shm' if has_log else 'immutable'}=1"
    connection = apsw.Connection(address, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    try:
        yield _configured(connection, patience)
    finally:
        connection.close()
        if not has_log and _size_and_time(path) != before:
            raise apsw.BusyError


def _size_and_time(path: str) -> tuple[int, int]:
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return 0, 0
    return found.st_size, found.st_mtime_ns


def disk_is_full(folder: str) -> bool:
    """Whether too little is free for an ordinary write."""
    if not (hasattr(os, "statvfs") and os.path.isdir(folder)):
        return False
    disk = os.statvfs(folder)
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < 128_000


@contextmanager
def log_kept(path: str) -> Iterator[None]:
    """Leave a log that a crash left as it is. The last connection to close would fold it in."""
    with ExitStack() as stack:
        with suppress(apsw.Error):  # whoever opens the store next meets the same fault
            if os.path.exists(f"{path}-wal"):
                last = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)
                stack.callback(last.close)
                last.pragma("schema_version")
        yield


def _create(path: str) -> None:
    """Put an owner-only WAL database in place at once, since switching to WAL cannot wait."""
    draft = f"{path}.{os.urandom(6).hex()}"
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise apsw.CantOpenError from error
    try:
        connection = apsw.Connection(draft)
        connection.pragma("journal_mode", "wal")
        connection.close()
        os.link(draft, path)
    except FileExistsError:
        pass  # another process was first
    except OSError:  # the file system has no hard links
        if not os.path.exists(path):
            os.rename(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


_READ_ONLY = (
    "store.read_only",
    "cannot be written",
    "Fix its permissions, or pass another --home. In an agent's sandbox, use the MCP tools.",
)
_CANNOT_WRITE = (apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.ReadOnlyError)
_CORRUPT = (
    "store.corrupt",
    "is damaged",
    "Run `troth rebuild`; if that fails too, restore a backup.",
)
FAULTS: dict[type[apsw.Error], tuple[str, str, str]] = {
    apsw.BusyError: ("store.locked", "is locked by another process", "Try again when it is done."),
    apsw.FullError: ("store.full", "is on a full disk", "Free some space and try again."),
    apsw.IOError: (
        "store.io",
        "could not be read or written",
        "Check the disk and its free space.",
    ),
    apsw.ReadOnlyError: _READ_ONLY,
    apsw.CantOpenError: _READ_ONLY,
    apsw.CorruptError: _CORRUPT,
    apsw.NotADBError: _CORRUPT,
    Garbled: _CORRUPT,
}


def explain(error: apsw.Error, path: str) -> TrothError:
    full = isinstance(error, apsw.IOError) and disk_is_full(os.path.dirname(path))
    code, cause, hint = FAULTS[apsw.FullError if full else type(error)]
    return Unavailable(code, f"The store {path} {cause}.", hint)


def full_disk(home: str) -> TrothError:
    return explain(apsw.FullError(), os.path.join(home, FILE_NAME))
