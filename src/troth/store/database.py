"""The seam between Troth and a database. SQL written against it runs on every backend.

Parameters are `?`. A list parameter is `IN (?*)`. Flags are stored as 0 or 1, times as
microseconds since 1970 UTC.
"""

from _thread import RLock, _local  # importing `threading` would slow every hook
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Literal, Protocol

Row = tuple[Any, ...]


class Database(Protocol):
    """One connection, inside a transaction."""

    dialect: Literal["sqlite", "postgres"]

    def rows(self, sql: str, *parameters: object) -> list[Row]: ...

    def run(self, sql: str, *parameters: object) -> None: ...

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def flush(self) -> None:
        """Send what `run` has kept back for the next query, and raise any error that it meets."""

    def savepoint(self, name: str) -> None:
        self.run(f"SAVEPOINT {name}")

    def undo_to(self, savepoint: str) -> bool:
        """Roll back to a savepoint. False if a fault has ended the whole transaction."""

    def row(self, sql: str, *parameters: object) -> Row | None:
        found = self.rows(sql, *parameters)
        return found[0] if found else None

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.rows(sql, *parameters)
        return found[0][0] if found else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]


class Backend(ABC):
    """Hands out transactions, to any thread. One begun inside another joins it."""

    _faults: tuple[type[Exception], ...]  # the driver's errors that `_explain` knows

    def __init__(self) -> None:
        self._active = _local()
        # Threads queue here. SQLite's own wait is a sleep, and PostgreSQL's takes a connection.
        self._write_turn = RLock()

    def reading(self) -> AbstractContextManager[Database]:
        """One consistent snapshot."""
        return nullcontext(self._active.db) if self.in_transaction() else self._begun(writes=False)

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """The only writer until it ends; durable once it has ended without an error."""
        if self.in_transaction():
            yield self._active.db
        else:
            with self._write_turn, self._begun(writes=True) as db:
                yield db

    @contextmanager
    def joining(self, db: Database) -> Iterator[None]:
        """Work in a transaction. It may be another thread's, which waits meanwhile."""
        self._active.db = db
        try:
            yield
        except self._faults as error:
            raise self._explain(error) from error
        finally:
            self._active.db = None

    def in_transaction(self) -> bool:
        """Whether this thread is in one."""
        return getattr(self._active, "db", None) is not None

    @abstractmethod
    def purge(self) -> None:
        """Remove what deleted rows left behind in logs and free space."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begun(self, *, writes: bool) -> AbstractContextManager[Database]:
        """A new transaction, which this thread has joined."""

    @abstractmethod
    def _explain(self, error: Any) -> Exception: ...
