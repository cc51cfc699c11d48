"""Writes that wait for their turn in one process share a transaction, and so one commit.

The first writer opens the transaction and does its own work. It then lends the transaction to
each writer that is waiting, one at a time, and commits for all. None returns before that commit.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from troth.model.errors import Unavailable
from troth.store.database import Backend
from troth.store.journal import Journal

_MOST_GUESTS = 16  # then other processes get their turn


class _Loan(NamedTuple):
    journal: Journal
    returned: Future[bool]  # whether the guest left the transaction usable
    committed: Future[None]


class WriteGroups:
    """For a server's threads, which nothing interrupts while they wait."""

    def __init__(
        self, backend: Backend, transaction: Callable[[], AbstractContextManager[Journal]]
    ) -> None:
        self._backend, self._transaction = backend, transaction
        self._lock = threading.Lock()
        self._is_open = False
        # Each waiting writer is given a loan, or None when it is to open the next transaction.
        self._waiting = deque[Future[_Loan | None]]()

    def writing(self) -> AbstractContextManager[Journal]:
        turn = Future[_Loan | None]()
        with self._lock:
            if self._is_open:
                self._waiting.append(turn)
            else:
                self._is_open = True
                turn.set_result(None)
        loan = turn.result()
        return self._as_guest(loan) if loan else self._as_first()

    @contextmanager
    def _as_first(self) -> Iterator[Journal]:
        committed = Future[None]()
        try:
            with self._transaction() as journal:
                yield journal
                for _ in range(_MOST_GUESTS):
                    if not self._waiting:
                        break
                    journal.db.flush()  # so that no guest is told of another's fault
                    loan = _Loan(journal, Future(), committed)
                    self._waiting.popleft().set_result(loan)
                    if not loan.returned.result():
                        raise Unavailable(
                            "store.unreachable",
                            "The store failed during a write, which was rolled back.",
                            "Try again. If it fails again, run `troth doctor`.",
                        )
        except BaseException as error:
            committed.set_exception(error)
            raise
        else:
            committed.set_result(None)
        finally:
            with self._lock:
                self._is_open = bool(self._waiting)
                if self._waiting:
                    self._waiting.popleft().set_result(None)

    @contextmanager
    def _as_guest(self, loan: _Loan) -> Iterator[Journal]:
        journal, is_sound = loan.journal, False
        try:
            with self._backend.joining(journal.db):
                undo = journal.savepoint()
                try:
                    yield journal
                    journal.db.flush()
                    is_sound = True
                except BaseException:
                    is_sound = undo()
                    raise
        finally:
            loan.returned.set_result(is_sound)
            # A refusal waits too, since it may rest on a write of this group.
            loan.committed.result()
