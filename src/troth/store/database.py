"""The seam between Troth and a database. SQL written against it runs on every backend.

Parameters are `?`. A list parameter is `IN (?*)`. Flags are stored as 0 or 1, times as
microseconds since 1970 UTC.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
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


class Backend(Protocol):
    """Hands out transactions, to any thread. One begun inside another joins it."""

    def reading(self) -> AbstractContextManager[Database]:
        """One consistent snapshot."""

    def writing(self) -> AbstractContextManager[Database]:
        """The only writer until it ends; durable once it has ended without an error."""

    def joining(self, db: Database) -> AbstractContextManager[None]:
        """Work in the write transaction of another thread, which waits meanwhile."""

    def in_transaction(self) -> bool:
        """Whether this thread is in one."""

    def purge(self) -> None:
        """Remove what deleted rows left behind in logs and free space."""

    def close(self) -> None: ...
