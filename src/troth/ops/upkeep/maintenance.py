"""Maintenance. It only ever proposes, in Troth's own name, and a person decides."""

from collections.abc import Iterable, Sequence

from troth.core import lookup
from troth.core.proposing import propose
from troth.model.memory import Results
from troth.ops.review.patches import bundle
from troth.ops.upkeep import checks
from troth.ops.upkeep.checks import Standing, Suggestion
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing


class Maintenance(Results[Suggestion]):
    workarea: str
    examined: int
    overdue: int
    tombstones: int  # the person's retired, rejected and erased texts, which do not come back
    patch: str | None = None


@operation("reads")
def plan_maintenance(
    caller: Caller, *, text: bool = False, workarea: str | None = None
) -> Maintenance:
    """What `maintain` would propose. Memories' words are included only with `text`."""
    with caller.reading(workarea) as request:
        memories = writable(request, checks.standing(request))
        review = checks.review(request, memories)
        found = [
            *checks.unfounded(request, memories),
            *checks.duplicates(request, memories),
            *review.suggestions,
        ]
        # One change a memory: the earliest in that list.
        first = {s.id: s for s in reversed(unasked(request, found))}
        if text:
            for memory in (memory for memory in memories if memory.id in first):
                first[memory.id].text = memory.text
        tombstones = request.db.value(
            "SELECT COUNT(*) FROM proposals WHERE state IN ('retired', 'rejected', 'erased')"
            " AND memory IS NOT NULL AND person = ? AND workarea IN (?*) AND ? IN ('', proposer)",
            *(request.key.person, list(request.view("search").scope.workareas)),
            "" if request.key.human else request.key.name,
        )
        suggestions = [first[m.id] for m in memories if m.id in first]
        return Maintenance(
            suggestions, request.here, len(memories), len(review.overdue), tombstones
        )


@operation("governs")
def maintain(caller: Caller, *, text: bool = False, workarea: str | None = None) -> Maintenance:
    """Propose, as one patch, to retire what is repeated or wrong, and to move confidences."""
    plan = plan_maintenance(caller, text=text, workarea=workarea)
    with caller.writing(workarea) as writing:
        writing.check_writer()
        plan.results = unasked(writing, plan.results)  # another run may have been first
        if ids := propose_suggested(writing, plan.results):
            plan.patch = bundle(writing, writing.here, "maintenance", ids)
    return plan


def writable(request: Request, memories: Iterable[Standing]) -> list[Standing]:
    nodes = request.directory.nodes.values()
    open_to = {n.path for n in nodes if n.status != "validated" and request.key.reaches(n.path)}
    return [memory for memory in memories if memory.workarea in open_to]


def unasked(request: Request, suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Without any whose memory has a change waiting, or had this same change rejected."""
    before = asked(request)
    return [s for s in suggestions if before.isdisjoint([(s.id, ""), (s.id, s.action)])]


def asked(request: Request) -> set[tuple[str, str]]:
    """Each memory's id with an action that was rejected, or with none if a change is waiting."""
    return set(
        request.db.rows(
            "SELECT t.target, CASE p.state WHEN 'held' THEN '' ELSE p.action END"
            " FROM proposals p JOIN targets t ON t.proposal = p.id WHERE p.action <> 'add'"
            " AND p.action IN ('retire', 'supersede', 'merge', 'decay', 'reaffirm')"
            " AND p.state IN ('held', 'rejected') AND (p.person = ? OR p.workarea IN (?*))",
            *(request.key.person, list(request.reviewable())),
        )
    )


def propose_suggested(writing: Writing, suggestions: Sequence[Suggestion]) -> list[str]:
    """Returns the proposals' ids, for a patch."""
    upkeep = writing.key.service("upkeep")
    found = lookup.records(writing, "p.id IN (?*)", [s.id for s in suggestions])
    approved = {record.id for record in found if record.state == "approved"}
    return [
        propose(writing, s.action, s.workarea, [s.id], by=upkeep, note=s.reason)
        for s in suggestions
        if s.id in approved
    ]
