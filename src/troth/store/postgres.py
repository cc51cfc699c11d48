"""The team backend: one PostgreSQL database, shared by any number of stateless processes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from troth.model.errors import Invalid, TrothError, Unavailable
from troth.store.database import Backend, Database, Row

try:
    import psycopg
    from psycopg import errors
    from psycopg_pool import ConnectionPool

    from troth.store.pipelining import Connection, Statement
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
WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = ?
AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
AND state_change < now() - make_interval(secs => ?)
"""
# Every setting is local to its transaction, since a pooler passes the connection on to others.
_NO_JIT = "SET LOCAL jit = off"  # compiling takes longer than any of Troth's queries
_BEGIN_READING = ("BEGIN ISOLATION LEVEL REPEATABLE READ", _NO_JIT)
_MOST_UNSENT = 200


class PostgresDatabase(Database):
    """Statements that return nothing wait, and travel with the next query in one round trip.

    So do those that begin the transaction, which takes a connection only when it first needs one.
    """

    dialect = "postgres"

    def __init__(self, pool: ConnectionPool[Connection], begin: Sequence[str]) -> None:
        self._pool = pool
        self._connection: Connection | None = None
        self._begin: list[Statement] = [(sql, ()) for sql in begin]
        self._unsent: list[Statement] = []
        self.has_ended = False

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        self._unsent.append((sql, parameters))
        return self.send()

    def run(self, sql: str, *parameters: object) -> None:
        self.run_many(sql, [parameters])

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        for row in rows:
            self._unsent.append((sql, row))
            if len(self._unsent) >= _MOST_UNSENT:
                self.send()

    def flush(self) -> None:
        if self._unsent:
            self.send()

    def undo_to(self, savepoint: str) -> bool:
        try:
            with suppress(psycopg.DatabaseError):  # the savepoint may be among what is unsent
                self.flush()
            self.rows(f"ROLLBACK TO {savepoint}")
        except psycopg.Error:
            return False
        return True

    def send(self) -> list[Row]:
        statements, self._unsent = self._unsent, []
        if self._connection:
            return self._connection.exchange(statements)
        if self.has_ended:  # a connection taken now would never be given back
            raise RuntimeError("A query was made after its transaction had ended.")
        self._connection = self._pool.getconn()
        try:
            return self._connection.exchange(self._begin + statements)
        except errors.LockNotAvailable:
            self._connection.exchange([("ROLLBACK", ())])
            self._connection.exchange([(_END_STALLED_WRITER, (_WRITER_LOCK, STALL_SECONDS))])
            raise
        except psycopg.OperationalError:
            if not self._connection.broken:
                raise
        self.release()
        self._pool.check()  # the database restarted, so its other connections are gone too
        self._connection = self._pool.getconn()
        return self._connection.exchange(self._begin + statements)

    def commit(self) -> None:
        if self._connection is None:
            self.flush()  # apart, since a first exchange may be tried twice
        if self._connection:
            self.rows("COMMIT")

    def release(self) -> None:
        """Roll back what was not committed, and give the connection back."""
        connection, self._connection = self._connection, None
        if connection:
            try:
                connection.tidy()
            finally:
                self._pool.putconn(connection)


class PostgresBackend(Backend):
    def __init__(self, url: str, *, patience: float = 120.0) -> None:
        """`patience` is how many seconds to wait for another process's write."""
        super().__init__()
        self._faults = (psycopg.OperationalError, *_EXPLAINED)
        self._begin_writing = (
            # At a stricter level, the snapshot would be from before the wait for the lock.
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            _NO_JIT,
            f"SET LOCAL lock_timeout = {int(patience * 1000) + 1}",
            f"SET LOCAL idle_in_transaction_session_timeout = {int(STALL_SECONDS * 1000)}",
            "SELECT set_config('synchronous_commit', 'on', true)"
            " WHERE current_setting('synchronous_commit') <> 'remote_apply'",
            f"SELECT 1 FROM pg_advisory_xact_lock({_WRITER_LOCK})",
        )
        wait = min(patience, 10.0)
        options = {"autocommit": True, "connect_timeout": int(wait) + 1, "client_encoding": "utf8"}
        try:
            # The pool would hide why it cannot connect, until its time runs out.
            psycopg.connect(url, **options).close()  # type: ignore[arg-type]
        except psycopg.Error as error:
            raise self._explain(error) from error
        self._pool = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs=options,
            min_size=1,
            max_size=16,
            timeout=wait,
            reconnect_timeout=4,  # then begin afresh, or the pause outgrows a restart by minutes
            open=True,
            configure=Connection.configure,
        )

    def purge(self) -> None:
        with self.reading() as db:
            tables = db.column(
                "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()"
            )
        # With ANALYZE, because the planner's statistics hold samples of texts.
        with self._borrow(()) as db:
            db.rows(f"VACUUM ANALYZE {', '.join(tables)}")

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _begun(self, *, writes: bool) -> Iterator[Database]:
        with self._borrow(self._begin_writing if writes else _BEGIN_READING) as db:
            if writes:
                db.send()  # which waits for the lock
            yield db
            db.commit()

    @contextmanager
    def _borrow(self, begin: Sequence[str]) -> Iterator[PostgresDatabase]:
        with self.joining(db := PostgresDatabase(self._pool, begin)):
            try:
                yield db
            finally:
                db.has_ended = True
                db.release()

    def _explain(self, error: psycopg.Error) -> TrothError:
        if type(error) in _EXPLAINED:
            return Unavailable(*_EXPLAINED[type(error)])
        if isinstance(error, errors.ProgramLimitExceeded):
            cause = "A name or a path is longer than PostgreSQL can index."
            return Invalid("store.too_long", cause, "Keep it under 2,000 bytes.")
        # A malformed address is echoed in its error, password and all.
        malformed = isinstance(error, psycopg.ProgrammingError)
        cause = "its address is malformed" if malformed else str(error).partition("\n")[0]
        return Unavailable(
            "store.unreachable",
            f"PostgreSQL cannot be used: {cause}.",
            "Check TROTH_DATABASE_URL, and that the server is up.",
        )


_READ_ONLY = (
    "store.read_only",
    "The database does not let this role write.",
    "Point TROTH_DATABASE_URL at the primary, as the role that owns the database.",
)
_EXPLAINED: dict[type[psycopg.Error], tuple[str, str, str]] = {
    errors.LockNotAvailable: (
        "store.locked",
        "Another process is writing to the database.",
        "Try again when it is done.",
    ),
    errors.IdleInTransactionSessionTimeout: (
        "store.stalled",
        "This process stopped for too long in the middle of a write, which was rolled back.",
        "Try again.",
    ),
    errors.DiskFull: ("store.full", "The database's disk is full.", "Free some space there."),
    errors.UndefinedTable: (
        "store.corrupt",
        "The database has lost a table.",
        "Run `troth rebuild`; if that fails too, restore a backup.",
    ),
    errors.InsufficientPrivilege: _READ_ONLY,
    errors.ReadOnlySqlTransaction: _READ_ONLY,
}
