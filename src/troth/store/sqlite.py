"""The embedded backend: one SQLite file in WAL mode, shared by any number of processes."""

import json
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

import apsw

from troth.model.errors import TrothError, Unavailable
from troth.store.database import Database, Row

FILE_NAME = "troth.db"


@lru_cache(maxsize=1024)
def _translate(sql: str) -> str:
    return sql.replace("(?*)", "(SELECT value FROM json_each(?))")


class SqliteDatabase(Database):
    dialect = "sqlite"

    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        if "(?*)" in sql:
            sql = _translate(sql)
            parameters = tuple(json.dumps(p) if isinstance(p, list) else p for p in parameters)
        return self.connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.executemany(sql, rows)


class SqliteBackend:
    def __init__(self, path: str, *, patience: float = 120.0) -> None:
        """`patience` is how many seconds to wait for another process's write."""
        self.path = path
        self._patience = patience
        self._idle: list[SqliteDatabase] = []
        self._active = threading.local()
        # Threads queue here, because SQLite's own wait is a sleep and a retry.
        self._write_turn = threading.RLock()

    def reading(self) -> AbstractContextManager[Database]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[Database]:
        with self._write_turn, self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def purge(self) -> None:
        with self._write_turn, self._borrow() as db:
            # Secure delete misses the copies that rows leave when they move between pages.
            db.run("PRAGMA temp_store=FILE; VACUUM; PRAGMA temp_store=MEMORY")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise apsw.BusyError

    def close(self) -> None:
        while self._idle:
            self._idle.pop().connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        if outer := getattr(self._active, "db", None):
            yield outer
            return
        with self._borrow() as db:
            db.connection.execute(begin)
            self._active.db = db
            try:
                yield db
                db.connection.execute("COMMIT")
            finally:
                self._active.db = None
                if db.connection.in_transaction:
                    db.connection.execute("ROLLBACK")

    @contextmanager
    def _borrow(self) -> Iterator[SqliteDatabase]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                self._idle.append(db)
        except tuple(FAULTS) as error:
            raise explain(error, self.path) from error
        except apsw.SQLError as error:
            if not str(error).removeprefix("SQLError: ").startswith("no such table"):
                raise
            raise explain(apsw.CorruptError(), self.path) from error

    def _connect(self) -> SqliteDatabase:
        if self.path != ":memory:" and not os.path.exists(self.path):
            _create(self.path)
        connection = apsw.Connection(self.path, statementcachesize=400)
        connection.set_busy_timeout(int(self._patience * 1000))
        connection.execute(
            "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;"
            " PRAGMA cache_size=-12000"
        ).fetchall()
        return SqliteDatabase(connection)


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
    "Fix its permissions, or pass another --home.",
)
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
}


def explain(error: apsw.Error, path: str) -> TrothError:
    code, cause, hint = FAULTS[type(error)]
    return Unavailable(code, f"The store {path} {cause}.", hint)
