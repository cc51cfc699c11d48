"""Model calls, made on the machine of whoever ran the command. No key reaches the store."""

import os
import queue
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from troth.capture.llm.agents import AGENTS
from troth.capture.llm.answers import EXTRACTING, Reading
from troth.capture.llm.command import Command, parse_line
from troth.capture.llm.model import Model, Spent, Transport
from troth.model.errors import Conflict, TrothError, Unavailable
from troth.ops.sessions import batches, findings, jobs
from troth.ops.sessions.extraction import Extracted, Failure
from troth.ops.sessions.jobs import Job
from troth.runtime.operation import Connection
from troth.store.pairs import grouped
from troth.workflows.settings import Settings

_SMALLEST = 200  # characters of a call
_MOST_SESSIONS = 60  # in one call, since each adds a summary to the answer
NOT_FAILURES = ("llm.budget", "llm.wait")


class Worker:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection, self.settings = connection, settings
        self.name = f"{_machine()}:{os.getpid()}:{os.urandom(6).hex()}"
        self.characters = 4 * settings.llm_input_tokens
        self.leases: set[int] = set()
        budget = Spent(settings.llm_budget_calls, settings.llm_budget_tokens)
        self.model = Model(transport(settings), budget)

    def lease(self, no: int) -> bool:
        lease = self.connection.call(jobs.lease_job, no, self.name)
        if lease.holder and _is_dead(lease.holder):
            lease = self.connection.call(jobs.lease_job, no, self.name, instead_of=lease.holder)
        if lease.taken:
            self.leases.add(no)
            self.model.not_before = max(self.model.not_before, time.time() + lease.not_before)
        return lease.taken

    def release(self, no: int, spent: Spent, error: TrothError | None = None) -> None:
        self.leases.discard(no)
        self.connection.call(
            *(jobs.release_job, no, self.name, spent),
            error=error.code if error and error.code not in NOT_FAILURES else None,
            not_before=max(self.model.not_before - time.time(), 0),
        )

    def read(self, waiting: list[Job]) -> Extracted:
        """Read these sessions until all are done or the model is of no use.

        Projects are read side by side. One project's batches go in order, so that each call knows
        what the earlier ones found.
        """
        todo = by_project(waiting)
        untaken = iter(todo)  # the threads share it
        done = queue.SimpleQueue[Extracted | BaseException | None]()

        def work() -> None:
            try:
                for project in map(deque, untaken):
                    while project and not self.model.ended:
                        done.put(self._read(take_batch(project, self.characters)))
                done.put(None)
            except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
                done.put(error)

        running = min(self.settings.extraction_max_concurrent, len(todo))
        for _ in range(running):  # daemons, so that Ctrl-C does not wait for an answer
            threading.Thread(target=work, daemon=True).start()
        total = Extracted()
        while running:
            if isinstance(outcome := done.get(), BaseException):
                raise outcome
            if outcome is None:
                running -= 1
            else:
                total.add(outcome)
                self.connection.progress(total.sessions + len(total.failed), len(waiting))
        total.waiting = len(waiting) - total.sessions - len(total.failed)
        if (ended := self.model.ended) and total.waiting:
            total.stopped = str(ended)
        return total

    def _read(self, batch: list[Job]) -> Extracted:
        total, meter = Extracted(), Spent()
        left = [job for job in batch if not self.model.ended and self.lease(job.no)]
        call, effort = self.connection.call, self.settings.extraction_reasoning_effort
        try:
            while left:
                asked = self.characters
                shown = call(batches.next_batch, [job.no for job in left], self.name, asked)
                answer = Reading([])
                try:
                    if shown.data:
                        answer = self.model.ask(EXTRACTING, shown.data, Reading, effort, meter)
                except Unavailable as error:
                    if self.shrink(error, asked, shown.data):
                        continue
                    raise
                stored = call(findings.store_reading, self.name, shown.key, answer, meter)
                total.add(stored)
                self.leases.difference_update(stored.done)
                left, meter = [job for job in left if job.no not in stored.done], Spent()
        except (Unavailable, Conflict) as error:
            # One session may be the cause, and must not keep the others from being read.
            in_halves = len(left) > 1 and not self.model.ended
            for job in left:
                self.release(job.no, meter, None if in_halves else error)
                meter = Spent()
            if in_halves:
                total.add(self._read(left[: len(left) // 2]))
                total.add(self._read(left[len(left) // 2 :]))
            elif error.code not in (*NOT_FAILURES, "job.lost"):
                total.failed += [Failure(job.name, error.code, str(error)) for job in left]
        return total

    def shrink(self, error: Unavailable, asked: int, data: str) -> bool:
        """After an overflow, send less from now on. Says whether that is worth a try."""
        if error.code != "llm.overflow" or (half := min(asked, len(data)) // 2) < _SMALLEST:
            return False
        self.characters = min(self.characters, half)
        return True


def by_project(waiting: list[Job]) -> list[list[Job]]:
    return [*grouped((job.workarea, job) for job in waiting).values()]


def take_batch(project: deque[Job], characters: int) -> list[Job]:
    """The next sessions that fit in one call, or one that needs several."""
    batch = [project.popleft()]
    room = characters * jobs.SESSIONS_SHARE - batch[0].characters
    while project and len(batch) < _MOST_SESSIONS and (room := room - project[0].characters) >= 0:
        batch.append(project.popleft())
    return batch


@contextmanager
def working(connection: Connection, settings: Settings) -> Iterator[Worker]:
    """A worker that keeps its leases alive, and leaves no lease or child behind."""
    worker, stop = Worker(connection, settings), threading.Event()

    def renew() -> None:
        while not stop.wait(jobs.LEASE_SECONDS / 3):
            with suppress(TrothError):  # a lease that runs out is noticed where it is used
                connection.call(jobs.renew_jobs, worker.name)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield worker
    finally:
        stop.set()
        worker.model.close()
        for no in list(worker.leases):
            with suppress(TrothError):
                worker.release(no, Spent())


def transport(settings: Settings) -> Transport:
    timeout = settings.llm_timeout_seconds
    if settings.llm_command:
        return Command(parse_line(settings.llm_command), timeout)
    if agent := AGENTS.get(settings.agent):
        return Command(agent.arguments(), timeout, agent)
    from troth.capture.llm.endpoint import Endpoint

    return Endpoint(settings.llm_endpoint, settings.llm_api_key, settings.llm_model, timeout)


def _machine() -> str:
    return socket.gethostname().replace(":", "")[:100]


def _is_dead(holder: str) -> bool:
    """A killed worker of this machine need not be waited for."""
    machine, _, pid = holder.rpartition(":")[0].partition(":")
    if machine != _machine() or not (pid.isdecimal() and len(pid) < 10):
        return False
    try:
        if sys.platform == "win32":  # where `os.kill` would end it
            import _winapi

            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(pid))
            has_ended = _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_OBJECT_0
            _winapi.CloseHandle(process)
            return has_ended
        os.kill(int(pid), 0)
    except OSError as error:
        return not isinstance(error, PermissionError)  # that one is another user's
    return False
