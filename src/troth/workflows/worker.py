"""Model calls, made on the machine of whoever ran the command. No key reaches the store."""

import os
import queue
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from troth.capture.llm.answers import EXTRACTING, Reading
from troth.capture.llm.model import Model, Spent, Transport
from troth.model.errors import Conflict, TrothError, Unavailable
from troth.ops.sessions import findings, jobs
from troth.ops.sessions.extraction import Extracted, Failure
from troth.ops.sessions.jobs import Job
from troth.runtime.operation import Connection
from troth.workflows.settings import Settings

_SMALLEST = 200  # characters of a stretch
NOT_FAILURES = ("llm.budget", "llm.wait")


class Worker:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection, self.settings = connection, settings
        self.name = f"{_machine()}:{os.getpid()}:{os.urandom(6).hex()}"
        self.characters = 4 * settings.llm_input_tokens
        self.leases: set[int] = set()
        self.model = Model(
            _transport(settings), Spent(settings.llm_budget_calls, settings.llm_budget_tokens)
        )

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
        """Read these sessions, several at once, until all are done or the model is of no use."""
        todo, done = waiting[::-1], queue.SimpleQueue[Extracted | BaseException | None]()

        def work() -> None:
            try:
                while not self.model.ended:
                    try:
                        job = todo.pop()
                    except IndexError:
                        break
                    done.put(self._read(job))
                done.put(None)
            except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
                done.put(error)

        running = min(self.settings.extraction_max_concurrent, len(waiting))
        for _ in range(running):  # daemons, so that Ctrl-C does not wait for an answer
            threading.Thread(target=work, daemon=True).start()
        total, seen = Extracted(), 0
        while running:
            if isinstance(outcome := done.get(), BaseException):
                raise outcome
            if outcome is None:
                running -= 1
            else:
                total.add(outcome)
                self.connection.progress(seen := seen + 1, len(waiting))
        total.waiting = len(waiting) - total.sessions - len(total.failed)
        if (ended := self.model.ended) and total.waiting:
            total.stopped = str(ended)
        return total

    def _read(self, job: Job) -> Extracted:
        total, meter = Extracted(), Spent()
        if not self.lease(job.no):
            return total
        call, effort = self.connection.call, self.settings.extraction_reasoning_effort
        try:
            while not total.sessions:
                asked = self.characters
                stretch = call(findings.next_stretch, job.no, self.name, asked)
                reading = Reading([])
                try:
                    if stretch.data:
                        reading = self.model.ask(EXTRACTING, stretch.data, Reading, effort, meter)
                except Unavailable as error:
                    if self.shrink(error, asked, stretch.data):
                        continue
                    raise
                stored = call(
                    findings.store_reading, job.no, self.name, stretch.extent, reading, meter
                )
                total.add(stored)
                total.sessions, meter = int(stored.done), Spent()
            self.leases.discard(job.no)
        except (Unavailable, Conflict) as error:
            self.release(job.no, meter, error)
            if error.code not in (*NOT_FAILURES, "job.lost"):
                total.failed.append(Failure(job.name, error.code, str(error)))
        return total

    def shrink(self, error: Unavailable, asked: int, data: str) -> bool:
        """After an overflow, send less from now on. Says whether that is worth a try."""
        if error.code != "llm.overflow" or (half := min(asked, len(data)) // 2) < _SMALLEST:
            return False
        self.characters = min(self.characters, half)
        return True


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


def _transport(settings: Settings) -> Transport:
    timeout = settings.llm_timeout_seconds
    if settings.llm_command:
        from troth.capture.llm.command import Command

        return Command(settings.llm_command, timeout)
    from troth.capture.llm.endpoint import Endpoint

    return Endpoint(settings.llm_endpoint, settings.llm_api_key, settings.llm_model, timeout)


def _machine() -> str:
    return socket.gethostname().replace(":", "")[:100]


def _is_dead(holder: str) -> bool:
    """A killed worker of this machine need not be waited for."""
    machine, _, pid = holder.rpartition(":")[0].partition(":")
    if os.name != "posix" or machine != _machine() or not (pid.isdecimal() and len(pid) < 10):
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
