"""Why something is believed: the whole chain, as far as the reader may see it."""

from datetime import datetime

from msgspec import Struct

from troth.core import lookup
from troth.model.claim import BeliefState
from troth.model.dates import from_micros
from troth.model.memory import Evidence, Memory
from troth.ops.memories.beliefs import belief_in
from troth.runtime.arguments import When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import details, proposals
from troth.store.queries.proposals import Record
from troth.store.view import View


class Review(Struct, kw_only=True):
    by: str
    at: datetime
    approved: bool
    self_signed: bool
    policy: str | None  # then `by` is who set it
    seconded_by: str | None
    reason: str | None


class Link(Struct):
    id: str
    label: str
    outgoing: bool
    other: Memory


class Ending(Struct):
    at: datetime
    by: str | None  # the id of the proposal that retired or replaced it
    reason: str | None


class Premise(Struct):
    memory: Memory
    supports: str  # the id of the memory that rests on it
    evidence: list[Evidence]


class Explanation(Struct, kw_only=True):
    memory: Memory
    belief: BeliefState
    author: str | None
    approver: str | None
    review: Review | None
    ending: Ending | None
    evidence: list[Evidence]
    revisions: list[Memory]  # every version, this one included, oldest first
    premises: list[Premise]  # all that it rests on, nearest first
    opponents: list[Memory]
    links: list[Link]
    warnings: list[str]
    brief_mark: str | None = None  # what keeps it in the brief; retire that to take it out


@operation("reads")
def why(
    caller: Caller, id: str, *, as_of: When | None = None, workarea: str | None = None
) -> Explanation:
    """A memory's quotes and their sessions, author, approver, versions, premises and opponents."""
    with caller.reading(workarea) as request:
        when = micros(as_of)
        record, _ = lookup.require_memory(request, id, when)
        view = request.lookup_view(when)
        [memory] = lookup.memories(view, [record])
        evidence = lookup.evidence(request, view, [record]).get(record.id, [])
        premises = _premises(request, view, record.id, evidence)
        review = _review(record, view.until)
        told = Explanation(
            memory=memory,
            belief=belief_in(request.view("belief", at=record.workarea, as_of=when), memory),
            author=memory.author,
            approver=review.by if review and review.approved else None,
            review=review,
            ending=_ending(request, view, record),
            evidence=evidence,
            revisions=[memory],
            premises=premises,
            opponents=_by_id(request, view, memory.conflicts),
            links=[],
            warnings=[warning for p in premises if (warning := _warning(p.memory))],
        )
        if record.action == "add" and not proposals.aiming_at(request.db, record.id):
            return told
        if len(versions := details.versions(view, record)) > 1:
            told.revisions = _by_id(request, view, list(versions)) or [memory]
        told.links = _links(request, view, record.id)
        marks = proposals.same_change(view, request.key.name, "brief", record.workarea, [record.id])
        told.brief_mark = next((mark.id for mark in marks if mark.state != "held"), None)
        return told


@operation("reads")
def evidence(
    caller: Caller, ids: list[str], *, as_of: When | None = None, workarea: str | None = None
) -> dict[str, list[Evidence]]:
    """The evidence of many memories at once, by id. One that has none to show is left out."""
    with caller.reading(workarea) as request:
        when = micros(as_of)
        records = list(lookup.visible(request, ids, when).values())
        return lookup.evidence(request, request.lookup_view(when), records)


def _by_id(request: Request, view: View, ids: list[str]) -> list[Memory]:
    found = lookup.visible(request, ids, view.as_of).values()
    return lookup.memories(
        view, sorted((r for r in found if r.memory), key=lambda r: r.memory or 0)
    )


def _review(record: Record, until: int) -> Review | None:
    if record.decider is None or record.decided_at is None or record.decided_at > until:
        return None
    if not record.was_approved and record.state != "rejected":
        return None  # withdrawn
    seconded = record.self_signed and record.shared_at and record.shared_at <= until
    return Review(
        by=record.decider,
        at=from_micros(record.decided_at),
        approved=record.was_approved,
        self_signed=bool(record.self_signed),
        policy=record.policy,
        seconded_by=record.seconder if seconded else None,
        reason=record.reason,
    )


def _ending(request: Request, view: View, record: Record) -> Ending | None:
    if record.state != "retired" or record.ended_at is None or record.ended_at > view.until:
        return None
    changes = lookup.aiming_at(request, record.id, view.as_of)
    cause = next((each for each in changes if each.decided_at == record.ended_at), None)
    withdrawn = record.decided_at == record.ended_at
    reason = cause.note if cause else record.reason if withdrawn else None
    by = cause.id if cause else None
    if cause and cause.memory is None:  # it may have named a successor that was approved before
        successors = (
            each.id
            for each in changes
            if each.memory and each.was_approved and each.action != "promote"
            if (each.decided_at or 0) < record.ended_at
        )
        by = next(successors, by)
    return Ending(from_micros(record.ended_at), by, reason)


def _premises(request: Request, view: View, id: str, evidence: list[Evidence]) -> list[Premise]:
    found: list[Premise] = []
    queue, seen = [(id, evidence)], {id}
    for supported, cited in queue:
        for premise in (item.premise for item in cited):
            if premise and premise not in seen:
                seen.add(premise)
                record, _ = lookup.require_memory(request, premise, view.as_of)
                its_own = lookup.evidence(request, view, [record]).get(premise, [])
                found.append(Premise(lookup.memories(view, [record])[0], supported, its_own))
                queue.append((premise, its_own))
    return found


def _warning(premise: Memory) -> str | None:
    if premise.state in ("retired", "rejected"):
        return f"It rests on {premise.id}, which was {premise.state}."
    doubts = [label for label in premise.labels if label in ("disputed", "unreviewed")]
    return f"It rests on {premise.id}, which is {' and '.join(doubts)}." if doubts else None


def _links(request: Request, view: View, id: str) -> list[Link]:
    rows = proposals.links(view, id)
    ends = {memory.id: memory for memory in _by_id(request, view, [row[3] for row in rows])}
    return [
        Link(link, label, outgoing, ends[other])
        for link, label, outgoing, other in rows
        if other in ends
    ]
