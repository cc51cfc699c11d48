"""A model's work on each session, leased in the store so that any number of workers share it.

A row holds no words: only how far the model has read, who has the job, and what it cost.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from troth.capture.llm.model import Spent
from troth.model.errors import Conflict
from troth.ops.sessions.extraction import Pending, pending_sessions
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing

CONSOLIDATION = 0  # in place of a session's number
LEASE_SECONDS = 60
TOOL_CHARACTERS = 1000  # of each tool call or result that a model is shown

No = Annotated[int, Meta(ge=0, le=2**62)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]


class Job(Struct):
    no: int
    name: str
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
    skip: int = 0  # characters of it that are


@operation("reads")
def pending_jobs(
    caller: Caller, *, sessions: list[str] | None = None, workarea: str | None = None
) -> list[Job]:
    """The sessions with turns that no model has read, of all or of those named or filed so."""
    with caller.reading(workarea) as request:
        found = unread(request, sessions)
        sizes: dict[int, int] = dict(
            request.db.rows(
                "SELECT e.session, CAST(SUM(40 + CASE WHEN e.role = 'tool' AND LENGTH(t.body) > ?"
                " THEN ? ELSE LENGTH(t.body) END) AS BIGINT) FROM episodes e"
                " JOIN texts t ON t.digest = e.text LEFT JOIN jobs j ON j.session = e.session"
                " WHERE e.session IN (?*) AND e.position >= COALESCE(j.position, 0) GROUP BY 1",
                *(TOOL_CHARACTERS, TOOL_CHARACTERS, [pending.no for pending in found]),
            )
        )
        # Those that failed come last, so that they cannot keep the others from their turn.
        failed = set(request.db.column("SELECT session FROM jobs WHERE error IS NOT NULL"))
        found.sort(key=lambda pending: pending.no in failed)
        return [Job(pending.no, pending.name, sizes.get(pending.no, 0)) for pending in found]


def unread(request: Request, names: Sequence[str] | None = None, no: int = 0) -> list[Pending]:
    """Without observed messages, which are often someone else's words and were read as such."""
    reached = "COALESCE((SELECT position FROM jobs WHERE session = no), 0)"
    where = f"{reached} < turns AND name NOT LIKE 'observed/____-__-__'"
    return pending_sessions(request, names, where=f"no = {no:d} AND {where}" if no else where)


@operation("writes")
def lease_job(caller: Caller, no: No, holder: Name, *, instead_of: str | None = None) -> Lease:
    """Take a job that nobody has, or whose holder has gone silent or is `instead_of`."""
    with caller.writing() as writing:
        writing.check_writer()
        if no != CONSOLIDATION and not unread(writing, no=no):
            return Lease(False)
        person = writing.key.person
        writing.db.run(
            "INSERT INTO jobs VALUES (?, ?, 0, 0, NULL, 0, NULL, 0, 0, 0)"
            " ON CONFLICT (session, person) DO NOTHING",
            *(no, person),
        )
        [(other, until, retry_at)] = writing.db.rows(
            "SELECT holder, leased_until, retry_at FROM jobs WHERE session = ? AND person = ?",
            *(no, person),
        )
        if other not in (None, holder, instead_of) and until > writing.now:
            return Lease(False, other)
        writing.db.run(
            "UPDATE jobs SET holder = ?, leased_until = ? WHERE session = ? AND person = ?",
            *(holder, writing.now + LEASE_SECONDS * 10**6, no, person),
        )
        return Lease(True, not_before=max(retry_at - writing.now, 0) / 1e6)


@operation("writes")
def renew_jobs(caller: Caller, holder: Name) -> None:
    """Keep a worker's leases for another while."""
    with caller.writing() as writing:
        writing.db.run(
            "UPDATE jobs SET leased_until = ? WHERE person = ? AND holder = ?",
            *(writing.now + LEASE_SECONDS * 10**6, writing.key.person, holder),
        )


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
        settle(writing, no, holder, spent, release=True, error=error, not_before=not_before)


def settle(
    writing: Writing,
    no: int,
    holder: str,
    spent: Spent,
    *,
    release: bool,
    error: str | None = None,
    not_before: float = 0,
) -> None:
    """What was spent is counted even if the job has since gone to another worker."""
    job = no, writing.key.person
    writing.db.run(
        "UPDATE jobs SET calls = calls + ?, tokens = tokens + ? WHERE session = ? AND person = ?",
        *(min(max(spent.calls, 0), 10**9), min(max(spent.tokens, 0), 10**12), *job),
    )
    writing.db.run(
        "UPDATE jobs SET holder = ?, error = ?, retry_at = ?"
        " WHERE session = ? AND person = ? AND holder = ?",
        *(None if release else holder, error, writing.now + int(not_before * 1e6), *job, holder),
    )


def held(request: Request, no: int, holder: str) -> Cursor:
    """How far a job is. Only its holder may go on with it."""
    row = request.db.row(
        "SELECT position, skip FROM jobs WHERE session = ? AND person = ? AND holder = ?",
        *(no, request.key.person, holder),
    )
    if row is None:
        raise lost()
    return Cursor(*row)


def lost() -> Conflict:
    return Conflict("job.lost", "This job is no longer this worker's.", "Leave it to the other.")


def job_counts(request: Request, *, by_model: bool) -> Jobs:
    """`by_model` says that a model is configured, so that what only rules have read still waits."""
    waiting = {pending.no for pending in pending_sessions(request)}
    unfinished = {CONSOLIDATION, *(pending.no for pending in unread(request))}
    waiting |= unfinished - {CONSOLIDATION} if by_model else set()
    counts = Jobs()
    for no, holder, until, error, calls, tokens in request.db.rows(
        "SELECT session, holder, leased_until, error, calls, tokens FROM jobs WHERE person = ?",
        request.key.person,
    ):
        counts.calls += calls
        counts.tokens += tokens
        if holder and until > request.now:
            counts.running += 1
            waiting.discard(no)
        elif error and no in unfinished and (by_model or no in waiting):
            counts.failed += 1
            counts.retry = "troth extract" if no else counts.retry or "troth consolidate"
            counts.errors = sorted({*counts.errors, error})
            waiting.discard(no)
    counts.waiting = len(waiting)
    return counts
