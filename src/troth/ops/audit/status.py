"""The overview: counts, and the safest things to do next. It shows no memory text."""

from msgspec import Struct

from troth.core import deciding
from troth.core.waiting import waiting_count
from troth.model.health import FolderStatus
from troth.model.workarea import UNIVERSE, Policy
from troth.ops.sessions.jobs import Jobs, job_counts
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import episodes, memories


class Step(Struct):
    command: str
    why: str


class Totals(Struct):
    memories: int
    sessions: int
    turns: int


class Status(Struct, kw_only=True):
    key: str
    person: str
    workarea: str
    policy: Policy
    hosts: list[str]  # connected for this person
    memories: int  # approved, that a search from here covers
    unreviewed: int  # held, that it covers too
    disputes: int  # pairs, as `conflicts` lists them
    sessions: int
    turns: int
    in_all: Totals  # in every workarea that the key reads, unless one is named
    inbox: int  # in every workarea, unless one is named
    jobs: Jobs  # in every workarea too
    next: list[Step]
    folder: FolderStatus | None = None  # on the caller's machine, so never filled in by the store


def _has_model(caller: Caller) -> bool:
    setting = caller.home.setting
    has_agent = (setting("LLM_AGENT") or "none") != "none"
    return has_agent or any(map(setting, ("LLM_ENDPOINT", "LLM_COMMAND")))


@operation("reads")
def status(caller: Caller, *, workarea: str | None = None) -> Status:
    """Counts of what the caller sees from here, and what to do next."""
    with caller.reading(workarea) as request:
        key, view = request.key, request.view("search")
        approved, held = memories.count_by_review(view)
        sessions, turns = episodes.count(view)
        wide = request.view("search", at=UNIVERSE) if request.named is None and key.human else view
        node = deciding.policy_in(request, request.here)
        found = Status(
            key=key.name,
            person=key.person,
            workarea=request.here,
            policy=(node and node.policy) or "off",
            hosts=sorted(
                other.name.rpartition("+")[2]
                for other in request.directory.keys.values()
                if other.follows and other.person == key.person and not other.revoked
            ),
            memories=approved,
            unreviewed=held,
            disputes=len(view.disputes()),
            sessions=sessions,
            turns=turns,
            in_all=Totals(memories.count_by_review(wide)[0], *episodes.count(wide)),
            inbox=waiting_count(request, key),
            jobs=job_counts(request, by_model=caller.local and _has_model(caller)),
            next=[],
        )
        steps = (
            (found.inbox, Step("troth inbox", "review what waits")),
            (found.jobs.failed, Step(found.jobs.retry or "", "try the failed jobs again")),
            (found.jobs.waiting, Step("troth extract", "read the sessions that wait")),
            (found.disputes, Step("troth conflicts", "see what is in dispute")),
            (
                request.home.index.status(request.db).needs_reindex,
                Step("troth session-reindex", "the embedding model changed"),
            ),
            (not found.hosts and key.human, Step("troth connect", "give your agents this memory")),
            (not sessions, Step("troth ingest", "learn from your past sessions")),
            (found.memories, Step("troth search QUERY", "find what is remembered")),
        )
        found.next = [step for applies, step in steps if applies][:3]
        return found
