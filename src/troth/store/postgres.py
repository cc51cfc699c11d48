"""The team backend: one PostgreSQL database, shared by any number of stateless processes."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from itertools import count, islice

from troth.model.errors import Invalid, TrothError, Unavailable
from troth.store.database import Database, Row

try:
    import psycopg
    from psycopg_pool import ConnectionPool
except ImportError as error:
    raise Unavailable(
        "store.missing_extra",
        "TROTH_DATABASE_URL is set, and the PostgreSQL driver is not installed.",
        "Run `pip install '.[postgres]'` in Troth's folder.",
    ) from error

# One writer at a time keeps the journal a gapless chain, in the order that readers see it.
_WRITER_LOCK = int.from_bytes(b"troth")
# A writer that sends nothing for this long is cut off, so that it cannot block all the others.
STALL_SECONDS = 30.0
# The server's own limit misses a writer that froze in the middle of a batch or of an answer.
_END_STALLED_WRITER = """
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = %s
AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
AND state_change < now() - make_interval(secs => %s)
"""
# Every setting is local to its transaction, since a pooler passes the connection on to others.
_NO_JIT = "SET LOCAL jit = off"  # compiling takes longer than any of Troth's queries
_MOST_UNSENT = 100
_PARAMETER = re.compile(r"'[^']*'|(NOT )?IN \(\?\*\)|\?")


@lru_cache(maxsize=1024)
def _translate(sql: str) -> bytes:
    numbers = count(1)

    def numbered(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0]
        mark = f"${next(numbers)}"
        return mark if found[0] == "?" else f"<> ALL({mark})" if found[1] else f"= ANY({mark})"

    return _PARAMETER.sub(numbered, sql).encode()


class PostgresDatabase(Database):
    """Statements that return nothing wait, and travel with the next query in one round trip."""

    dialect = "postgres"

    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self._cursor = psycopg.RawCursor(connection)
        self._unsent: list[tuple[str, Sequence[object]]] = []

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        self._unsent.append((sql, parameters))
        self.flush()
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def run(self, sql: str, *parameters: object) -> None:
        self.run_many(sql, [parameters])

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        rows = iter(rows)
        self._unsent += [(sql, row) for row in islice(rows, _MOST_UNSENT)]
        if len(self._unsent) >= _MOST_UNSENT:
            self.flush()
            self._cursor.executemany(_translate(sql), rows)

    def flush(self) -> None:
        statements, self._unsent = self._unsent, []
        with self._cursor.connection.pipeline() if len(statements) > 1 else nullcontext():
            for sql, parameters in statements:
                # Binary, because vectors and postings would otherwise travel as hexadecimal.
                self._cursor.execute(_translate(sql), parameters, binary=True)

    def undo_to(self, savepoint: str) -> bool:
        try:
            with suppress(psycopg.DatabaseError):  # the savepoint may be among what is unsent
                self.flush()
            self.rows(f"ROLLBACK TO {savepoint}")
        except psycopg.Error:
            return False
        return True


class PostgresBackend:
    def __init__(self, url: str, *, patience: float = 120.0) -> None:
        """`patience` is how many seconds to wait for another process's write."""
        self._active = threading.local()
        self._write_turn = threading.RLock()  # so that waiting writers hold no connection
        self._begin_writing = (
            # At a stricter level, the snapshot would be from before the wait for the lock.
            f"BEGIN ISOLATION LEVEL READ COMMITTED; {_NO_JIT};"
            f" SET LOCAL lock_timeout = {int(patience * 1000) + 1};"
            f" SET LOCAL idle_in_transaction_session_timeout = {int(STALL_SECONDS * 1000)};"
            " SELECT set_config('synchronous_commit', 'on', true)"
            " WHERE current_setting('synchronous_commit') <> 'remote_apply';"
            f" SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
        )
        wait = min(patience, 10.0)
        options = {"autocommit": True, "connect_timeout": int(wait) + 1, "client_encoding": "utf8"}
        try:
            # The pool would hide why it cannot connect, until its time runs out.
            psycopg.connect(url, **options).close()  # type: ignore[arg-type]
        except psycopg.Error as error:
            raise _explain(error) from error
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            url,
            kwargs=options,
            min_size=1,
            max_size=16,
            timeout=wait,
            reconnect_timeout=4,  # then begin afresh, or the pause outgrows a restart by minutes
            open=True,
            configure=_configure,
        )

    def reading(self) -> AbstractContextManager[Database]:
        return self._transaction(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_NO_JIT}")

    @contextmanager
    def writing(self) -> Iterator[Database]:
        turn = nullcontext() if self.in_transaction() else self._write_turn
        with turn, self._transaction(self._begin_writing) as db:
            yield db

    @contextmanager
    def joining(self, db: Database) -> Iterator[None]:
        self._active.db = db
        try:
            yield
        except _FAULTS as error:
            raise _explain(error) from error
        finally:
            self._active.db = None

    def in_transaction(self) -> bool:
        return getattr(self._active, "db", None) is not None

    def purge(self) -> None:
        with self.reading() as db:
            tables = db.column(
                "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()"
            )
        # With ANALYZE, because the planner's statistics hold samples of texts.
        with self._borrow(f"VACUUM ANALYZE {', '.join(tables)}"):
            pass

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        if outer := getattr(self._active, "db", None):
            yield outer
            return
        with self._borrow(begin) as connection, self.joining(db := PostgresDatabase(connection)):
            yield db
            db.flush()

    @contextmanager
    def _borrow(self, first: str) -> Iterator[psycopg.Connection[Row]]:
        """A connection that has run `first`. It commits at the end, or rolls back on an error."""
        try:
            for last_try in (False, True):
                with self._pool.connection() as connection:
                    try:
                        connection.execute(first.encode())
                    except psycopg.errors.LockNotAvailable:
                        connection.rollback()
                        connection.execute(_END_STALLED_WRITER, (_WRITER_LOCK, STALL_SECONDS))
                        raise
                    except psycopg.OperationalError:
                        if last_try or not connection.broken:
                            raise
                    else:
                        yield connection
                        return
                self._pool.check()  # the database restarted, so its other connections are gone too
        except _FAULTS as error:
            raise _explain(error) from error


# psycopg logs a second time each error in a pipeline, and an error may quote a row.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def _configure(connection: psycopg.Connection[Row]) -> None:
    """Behind a pooler such as PgBouncer, the next transaction may not find a prepared statement.

    A pooler gives its clients a made-up process id, which is how it is recognised.
    """
    if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
        connection.prepare_threshold = None


_REFUSALS = (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction)
_FAULTS = (
    psycopg.OperationalError,
    psycopg.errors.UndefinedTable,
    psycopg.errors.IdleInTransactionSessionTimeout,
    *_REFUSALS,
)


def _explain(error: psycopg.Error) -> TrothError:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return Unavailable(
            "store.locked",
            "Another process is writing to the database.",
            "Try again when it is done.",
        )
    if isinstance(error, psycopg.errors.IdleInTransactionSessionTimeout):
        return Unavailable(
            "store.stalled",
            "This process stopped for too long in the middle of a write, which was rolled back.",
            "Try again.",
        )
    if isinstance(error, psycopg.errors.DiskFull):
        return Unavailable("store.full", "The database's disk is full.", "Free some space there.")
    if isinstance(error, psycopg.errors.ProgramLimitExceeded):
        return Invalid(
            "store.too_long",
            "A name or a path is longer than PostgreSQL can index.",
            "Keep it under 2,000 bytes.",
        )
    if isinstance(error, psycopg.errors.UndefinedTable):
        return Unavailable(
            "store.corrupt",
            "The database has lost a table.",
            "Run `troth rebuild`; if that fails too, restore a backup.",
        )
    if isinstance(error, _REFUSALS):
        return Unavailable(
            "store.read_only",
            "The database does not let this role write.",
            "Point TROTH_DATABASE_URL at the primary, as the role that owns the database.",
        )
    # A malformed address is echoed in its error, password and all.
    malformed = isinstance(error, psycopg.ProgrammingError)
    cause = "its address is malformed" if malformed else str(error).partition("\n")[0]
    return Unavailable(
        "store.unreachable",
        f"PostgreSQL cannot be used: {cause}.",
        "Check TROTH_DATABASE_URL, and that the server is up.",
    )
