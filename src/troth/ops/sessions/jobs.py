"""A model's work on each session, leased in the store so that any number of workers share it.

A row has no words: only how far the model has read, who has the job, and what it cost.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from troth.capture.llm.excerpts import LINE_COST, Exchange, exchanges
from troth.capture.llm.model import Spent
from troth.model.errors import Conflict
from troth.ops.sessions.extraction import pending_sessions
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import reading
from troth.store.queries.extracting import Pending
from troth.store.working import jobs

CONSOLIDATION = 0  # in place of a session's number
LEASE_SECONDS = 60
SESSIONS_SHARE = 3 / 4  # of a call's text. The rest is for what is known, and earlier requests.
_CONTEXT_TURNS = 8  # before the first unread one, among which is the reply that it answers

No = Annotated[int, Meta(ge=0, le=2**62)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]


class Job(Struct):
    no: int
    name: str
    workarea: str
    characters: int  # that the model has yet to be shown


class Lease(Struct):
    taken: bool
    holder: str | None = None  # who has it instead
    not_before: float = 0  # what an endpoint asked of an earlier run, in seconds from now


class Jobs(Struct):
    waiting: int = 0  # sessions with turns to read
    running: int = 0
    failed: int = 0
    calls: int = 0  # to a model, ever
    tokens: int = 0
    errors: list[str] = []  # the codes of the failures
    retry: str | None = None  # the command that tries them again


class Cursor(NamedTuple):
    position: int  # of the first turn that is not wholly read
    skip: int = 0  # how many characters of that turn are read

    @property
    def begun(self) -> int:
        """How many turns are read at least in part."""
        return self.position + 1 if self.skip else self.position


@operation("reads")
def pending_jobs(
    caller: Caller, *, sessions: list[str] | None = None, workarea: str | None = None
) -> list[Job]:
    """The sessions with turns that no model has read, of all or of those named or filed so."""
    with caller.reading(workarea) as request:
        found = pending_sessions(request, sessions, by_model=True)
        rows = jobs.of_person(request.db, request.key.person)
        reached = {job.session: job.position for job in rows}
        failed, waiting = {job.session for job in rows if job.error}, []
        # Those that failed come last, so that they cannot keep the others from their turn.
        for each in sorted(found, key=lambda each: each.no in failed):
            size = sum(part.size for part in unread(request, each, reached.get(each.no, 0)))
            waiting.append(Job(each.no, each.name, each.workarea, size and size + LINE_COST))
        return waiting


def unread(request: Request, session: Pending, start: int) -> Iterator[Exchange]:
    view = request.view("search", at=session.workarea)
    first = max(start - _CONTEXT_TURNS, 0)
    return exchanges(reading.conversation(view, session.no, first, session.turns), start)


@operation("writes")
def lease_job(caller: Caller, no: No, holder: Name, *, instead_of: str | None = None) -> Lease:
    """Take a job that nobody has, or whose holder has gone silent or is `instead_of`."""
    with caller.writing() as writing:
        writing.check_writer()
        if no != CONSOLIDATION and not pending_sessions(writing, by_model=True, no=no):
            return Lease(False)
        person = writing.key.person
        job = jobs.find(writing.db, no, person) or jobs.JobRow(no, person)
        if job.holder not in (None, holder, instead_of) and job.leased_until > writing.now:
            return Lease(False, job.holder)
        until = writing.now + LEASE_SECONDS * 10**6
        jobs.save(writing.db, job._replace(holder=holder, leased_until=until))
        return Lease(True, not_before=max(job.retry_at - writing.now, 0) / 1e6)


@operation("writes")
def renew_jobs(caller: Caller, holder: Name) -> None:
    """Keep a worker's leases for another while."""
    with caller.writing() as writing:
        jobs.renew(writing.db, writing.key.person, holder, writing.now + LEASE_SECONDS * 10**6)


@operation("writes")
def release_job(
    caller: Caller,
    no: No,
    holder: Name,
    spent: Spent,
    *,
    error: Name | None = None,
    not_before: Annotated[float, Meta(ge=0, le=10**6)] = 0,
) -> None:
    """Give a job back: as failed if there is an `error` code, and otherwise to wait."""
    with caller.writing() as writing:
        if job := jobs.find(writing.db, no, writing.key.person):
            if job.holder == holder:
                retry_at = writing.now + int(not_before * 1e6)
                job = job._replace(holder=None, error=error, retry_at=retry_at)
            charge(writing, job, spent)  # even if the job has since gone to another worker


def charge(writing: Writing, job: jobs.JobRow, spent: Spent) -> None:
    """Save a job with what was spent on it."""
    calls, tokens = min(max(spent.calls, 0), 10**9), min(max(spent.tokens, 0), 10**12)
    jobs.save(writing.db, job._replace(calls=job.calls + calls, tokens=job.tokens + tokens))


def leased(request: Request, nos: list[int], worker: str) -> list[tuple[jobs.JobRow, Pending]]:
    """Jobs of one workarea, with their sessions. Only the worker that has the leases may go on."""
    found = []
    for no in nos:
        job = jobs.find(request.db, no, request.key.person)
        if job and job.holder == worker:
            found += [(job, each) for each in pending_sessions(request, by_model=True, no=no)]
    if len({*nos}) != len(found) or len({session.workarea for _, session in found}) != 1:
        raise lost()  # another worker has one, or it was erased or moved, or is out of reach now
    return found


def lost() -> Conflict:
    return Conflict("job.lost", "This job is no longer this worker's.", "Leave it to the other.")


def job_counts(request: Request, *, by_model: bool) -> Jobs:
    """`by_model` says that a model is configured, so that what only rules have read still waits."""
    unread = {session.no for session in pending_sessions(request)}
    unfinished = {session.no for session in pending_sessions(request, by_model=True)}
    rows = jobs.of_person(request.db, request.key.person)
    running = {job.session for job in rows if job.holder and job.leased_until > request.now}
    waiting = (unread | unfinished if by_model else unread) - running
    to_retry = ({CONSOLIDATION, *unfinished} if by_model else unread & unfinished) - running
    failed = {job.session: job.error for job in rows if job.error and job.session in to_retry}
    retry = "troth consolidate" if failed.keys() == {CONSOLIDATION} else "troth extract"
    return Jobs(
        waiting=len(waiting - failed.keys()),
        running=len(running),
        failed=len(failed),
        calls=sum(job.calls for job in rows),
        tokens=sum(job.tokens for job in rows),
        errors=sorted(set(failed.values())),
        retry=retry if failed else None,
    )
