"""Sending several statements to PostgreSQL in one round trip.

This uses psycopg's interface to libpq, because its cursors and its pipeline take several times as
long as most of Troth's statements do.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count

import psycopg
from psycopg import generators
from psycopg.abc import PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

from troth.store.database import Row

Statement = tuple[str, Sequence[object]]

_MOST_PREPARED = 1000
_PARAMETER = re.compile(r"'[^']*'|\?")
# Never prepared, since it would fail once any connection had given its table other columns.
_ALL_COLUMNS = re.compile(r"(?:^SELECT |\.)\*")
_LIST = re.compile(r"(NOT )?IN \(\?\*\)")


class Connection(psycopg.Connection[Row]):
    def configure(self) -> None:
        """Behind a pooler such as PgBouncer, the next transaction may not find what was prepared.

        A pooler gives its clients a made-up process id, which is how it is recognised.
        """
        self._adapter = Transformer(self)
        # By SQL and types. A statement is prepared, and named, when it is sent a second time.
        self._names: dict[object, bytes | None] = {}
        self._names_given = 0
        [(process,)] = self.execute("SELECT pg_backend_pid()")
        self._is_direct = process == self.info.backend_pid

    def exchange(self, statements: list[Statement]) -> list[Row]:
        """The rows of the last statement. After one that fails, none is run."""
        self.pgconn.enter_pipeline_mode()
        try:
            for sql, parameters in statements:
                self._send(sql, parameters)
        finally:
            results = self._finish()
        self._adapter.set_pgresult(results[-1])
        rows = self._adapter.load_rows(0, results[-1].ntuples, tuple)
        self._adapter.set_pgresult(None)
        return rows

    def tidy(self) -> None:
        """Roll back any transaction, and drop the prepared statements if they are too many."""
        with suppress(psycopg.Error):  # the pool replaces a connection that is left unusable
            if self.pgconn.transaction_status != TransactionStatus.IDLE:
                self.exchange([("ROLLBACK", ())])
            if max(len(self._names), self._names_given) > _MOST_PREPARED:
                self._names.clear()
                self.exchange([("DEALLOCATE ALL", ())])
                self._names_given = 0

    def _send(self, sql: str, parameters: Sequence[object]) -> None:
        adapter, pgconn = self._adapter, self.pgconn
        if "(?*)" in sql:
            sql = _with_lists(sql, *[len(p) == 1 for p in parameters if isinstance(p, list)])
            parameters = [_as_text(p) if isinstance(p, list) else p for p in parameters]
        values = adapter.dump_sequence(parameters, [PyFormat.AUTO] * len(parameters))
        types, formats = adapter.types, adapter.formats
        # Results are binary, because vectors and postings would otherwise travel as hexadecimal.
        if (sql, types) not in self._names:
            pgconn.send_query_params(_numbered(sql), values, types, formats, Format.BINARY)
            if self._is_direct and not _ALL_COLUMNS.search(sql):
                self._names[sql, types] = None
            return
        if (name := self._names[sql, types]) is None:
            self._names_given += 1
            name = self._names[sql, types] = b"troth_%d" % self._names_given
            pgconn.send_prepare(name, _numbered(sql), types)
        pgconn.send_query_prepared(name, values, formats, Format.BINARY)

    def _finish(self) -> list[PGresult]:
        """Wait for the results of what was sent, and raise the first error among them."""
        try:
            self.pgconn.pipeline_sync()
            results = self.wait(self._results())
        except BaseException:
            self.pgconn.finish()  # it is not known what is still to be read
            raise
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                self._names.clear()  # some of them may not have been prepared
                raise psycopg.errors.error_from_result(result)
        return results

    def _results(self) -> PQGen[list[PGresult]]:
        yield from generators.send(self.pgconn)
        results: list[PGresult] = []
        try:
            while True:
                if result := (yield from generators.fetch(self.pgconn)):
                    if result.status == ExecStatus.PIPELINE_SYNC:
                        self.pgconn.exit_pipeline_mode()
                        return results
                    results.append(result)
        except psycopg.OperationalError:
            # The server says why it ends a connection, just before it does.
            if not any(result.status == ExecStatus.FATAL_ERROR for result in results):
                raise
            return results


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return _PARAMETER.sub(lambda m: f"${next(numbers)}" if m[0] == "?" else m[0], sql).encode()


@lru_cache(maxsize=1024)
def _with_lists(sql: str, *are_single: bool) -> str:
    """A list of one is sent as a value. PostgreSQL then keeps its plan, and does not plan anew."""
    for is_single in are_single:
        equal, unequal = ("= ?", "<> ?") if is_single else ("= ANY(?)", "<> ALL(?)")
        before, negated, after = _LIST.split(sql, maxsplit=1)
        sql = before + (unequal if negated else equal) + after
    return sql


def _as_text(values: list[object]) -> str | None:
    """PostgreSQL gives it the type of the column that it is compared with."""
    if len(values) == 1:
        return None if values[0] is None else str(values[0])
    return "{" + ",".join(map(_element, values)) + "}"


def _element(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "NULL" if value is None else str(value)
