"""The inbox, and deciding what is in it."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec import Struct

from troth.core import deciding, lookup
from troth.core.moving import move
from troth.core.proposing import check_said_later
from troth.core.waiting import inbox_of
from troth.model import events
from troth.model.dates import from_micros
from troth.model.errors import Conflict, Invalid, Refused
from troth.model.memory import Evidence, Memory, Page, Proposal, Results, State, System, tag_of
from troth.model.review import check_decides
from troth.model.workarea import UNIVERSE, Policy, is_user
from troth.model.worth import reason_for
from troth.ops.review import attention
from troth.ops.review.options import add_options, may_go_everywhere
from troth.runtime.arguments import Limit, Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.pairs import grouped
from troth.store.queries import details, memories, proposals, unfiltered
from troth.store.queries.proposals import Record, Visible

Conflicts = Literal["keep", "supersede", "compatible"]

_PART = 50  # proposals


class Decision(Struct):
    id: str
    state: State
    self_signed: bool
    brief_mark: str | None = None  # as in `Remembered`
    notice: str | None = None  # what another reviewer did with it meanwhile


class PolicyInForce(Struct):
    policy: Policy
    workarea: str  # where it was set
    set_by: str | None


@operation("reads")
def inbox(
    caller: Caller,
    *,
    source: System | None = None,
    limit: Limit | None = None,
    offset: Offset = 0,
    workarea: str | None = None,
) -> Page[Proposal]:
    """What waits for the caller's review, and their own held proposals, the most valuable first.

    `source` keeps what was imported from one system.
    """
    with caller.reading(workarea) as request:
        waiting = inbox_of(request, request.key)
        ids = attention.in_order(waiting)
        if source:
            imported = {record.id for record, _ in _imported(request, source)}
            ids = [id for id in ids if id in imported]
        place = {id: number for number, id in enumerate(ids[offset:][:limit])}
        found = proposals.waiting(waiting, [*place] if source or len(place) < len(ids) else None)
        records = sorted(found, key=lambda each: place[each.id])
        shown = present(request, records)
        add_options(request, records, shown)
        attention.add_exchanges(request, shown)
        return Page(shown, len(ids))


def _imported(request: Request, source: System) -> list[tuple[Visible, bool]]:
    """What waits from a system, and whether each is a user's instruction to the agent."""
    waiting = inbox_of(request, request.key)
    tag, found = tag_of(source), waiting.oldest_first()
    kinds = {id: kind for id, _, kind, tags in found if tag in json.loads(tags or "[]")}
    return [
        (record, is_user(record.workarea) and kinds[record.id] != "fact")
        for record in proposals.waiting(waiting, [*kinds])
        if record.proposer == f"{record.person}+import"  # any author could write the tag
    ]


def present(request: Request, records: Sequence[Visible]) -> list[Proposal]:
    """Visible proposals, each with its evidence and the memories that it touches or disputes."""
    request.meet_users(record.workarea for record in records)
    groups = grouped((request.directory.enclosure(each.workarea), each) for each in records)
    shown = {p.id: p for group in groups.values() for p in _present_together(request, group)}
    return [shown[record.id] for record in records]


def _present_together(request: Request, records: list[Visible]) -> list[Proposal]:
    view = request.review_view(at=records[0].workarea)
    aimed = lookup.targets(request, [r.id for r in records if r.action != "add"])
    target_ids = [id for ids in aimed.values() for id in ids]
    proposed = [record for record in records if record.memory]
    nos = {record.memory for record in records if record.memory}
    related = {*view.opponents(nos), *(no for no, *_ in memories.with_ids(view, target_ids))}
    shown = {each.id: each for each in lookup.memories(view, [*proposed, *(related - nos)])}
    evidence = lookup.evidence(request, view, records)
    names = _names(request, [id for id in target_ids if id not in shown], records[0].workarea)
    names.update((id, each.text) for id, each in shown.items())

    def proposal(record: Record) -> Proposal:
        memory = shown[record.id] if record.memory else None
        ids = [] if record.action == "promote" else aimed.get(record.id, [])
        replaced = ids[:1] if record.names_successor else ids
        targets = [shown[id] for id in replaced if id in shown]
        labels = ["unreviewed"] if record.state == "held" else []
        if memory:
            labels = memory.labels
        if record.awaits_second(request.key.person):
            labels = ["unreviewed", "self_signed", *(x for x in labels if x != "self_signed")]
        return Proposal(
            id=record.id,
            action=record.action,
            text=memory.text if memory else _describe(record, ids, names),
            state=record.state,
            labels=labels,
            workarea=record.workarea,
            proposer=None if record.workarea == UNIVERSE and memory else record.proposer,
            proposed_at=from_micros(record.proposed_at),
            note=record.note,
            memory=memory,
            evidence=evidence.get(record.id, []),
            targets=targets,
            conflicts=[shown[id] for id in (memory.conflicts if memory else ()) if id not in ids],
            patch=record.patch,
            reason=_reason(memory, evidence.get(record.id, [])),
        )

    return [proposal(record) for record in records]


def _reason(memory: Memory | None, evidence: list[Evidence]) -> str | None:
    if memory and is_user(memory.workarea):
        return f"it would apply only to the application's user {memory.label or ''}".strip()
    return reason_for(evidence, lesson=bool(memory and memory.kind == "lesson"))


def _names(request: Request, ids: list[str], beside: str) -> dict[str, str]:
    """The words for targets that are not current memories: ended ones, and changes in force."""
    if not ids:
        return {}
    enclosure = request.directory.enclosure
    found = lookup.visible(request, ids).values()
    near = [r for r in found if enclosure(r.workarea) in (None, enclosure(beside))]
    words = details.texts(request.db, near)
    words |= {each.id: each.text for each in present(request, [r for r in near if not r.memory])}
    ended = {r.id: f" ({r.state} since)" for r in near if r.state not in ("held", "approved")}
    return {r.id: words.get(r.id, r.id) + ended.get(r.id, "") for r in found}


def _describe(record: Record, ids: list[str], names: dict[str, str]) -> str:
    ends = (names.get(id, "a memory that is not shown here") for id in ids)
    first, second = [*ends, record.first_name, record.second_name][:2]
    return {
        "retire": f"Undo: {first}" if ids and ids[0].startswith("p_") else f"Retire: {first}",
        "supersede": f"Replace “{first}” with “{second}”",
        "link": f"Link: “{first}” {record.label} “{second}”",
        "brief": f"Add to the brief: {first}",
        "status": f"Move {record.workarea} to {record.label}",
        "oppose": f"Declare opposed: {first} and {second}",
        "alias": f"Treat as one subject: {first} and {second}",
        "decay": f"Lower the confidence of: {first}",
        "reaffirm": f"Confirm that it is still true: {first}",
        "topic": f"Group {len(ids)} under “{record.note}”, such as: {first}",
    }[record.action]


@operation("governs", decides=True)
def approve(
    caller: Caller,
    ids: str | list[str] | None = None,
    *,
    source: System | None = None,
    reason: str | None = None,
    conflicts: Conflicts = "keep",
    everywhere: bool | list[str] = False,
    workarea: str | None = None,
) -> Results[Decision]:
    """Approve proposals: all of them, or none if any is refused.

    A memory in conflict can `keep` both sides as disputed, `supersede` the other side, or be
    found `compatible` with it. With `everywhere` it moves to the person's root, and so applies in
    all their projects. That may also be a list of the ids that are to move.

    In place of ids, `source` takes all that was imported from a system, but for the instructions
    of an application's users. Those are approved only by id.
    """
    verdict = _Verdict(True, reason, conflicts, everywhere)
    return _decide_chosen(caller, ids, source, verdict, workarea)


@operation("governs", decides=True)
def reject(
    caller: Caller,
    ids: str | list[str] | None = None,
    *,
    source: System | None = None,
    reason: str | None = None,
    workarea: str | None = None,
) -> Results[Decision]:
    """Reject proposals: all of them, or none. Rejected text is not proposed again.

    In place of ids, `source` takes all that was imported from a system.
    """
    return _decide_chosen(caller, ids, source, _Verdict(False, reason), workarea)


class _Verdict(NamedTuple):
    approving: bool
    reason: str | None
    conflicts: Conflicts = "keep"
    everywhere: bool | list[str] = False


def _decide_chosen(
    caller: Caller,
    ids: str | list[str] | None,
    source: System | None,
    verdict: _Verdict,
    workarea: str | None,
) -> Results[Decision]:
    if (ids is None) == (source is None):
        raise Invalid("review.which", "Give either ids or a source.", "Pass --ids or --source.")
    ids = [ids] if isinstance(ids, str) else ids or []
    with caller.writing(workarea) as whole:
        check_decides(whole.key, approving=verdict.approving)
        if source is None and len(ids) <= _PART:
            return Results(_decide(whole, ids, verdict))
        if source is None:
            ids = [record.id for record in lookup.require(whole, ids)]
        else:
            found = _imported(whole, source)
            ids = [each.id for each, instructs in found if not (verdict.approving and instructs)]
        decisions = []
        # In parts of one transaction, since each step costs more for every user that it has met.
        for start in range(0, len(ids), _PART):
            with caller.writing(workarea) as part:
                part.act = whole.act
                decisions += _decide(part, ids[start : start + _PART], verdict)
        return Results(decisions)


def _decide(writing: Writing, ids: list[str], verdict: _Verdict) -> list[Decision]:
    approving, reason, conflicts, everywhere = verdict
    decide = partial(deciding.decide, writing, approving=approving, reason=reason)
    records, decisions, ended = lookup.require(writing, ids), [], set[str]()
    for record in records:
        if record.id in ended:  # by an earlier decision of this call
            [record] = lookup.require(writing, [record.id])
        try:
            replaces = rivals_of(writing, record) if conflicts == "supersede" else []
            if everywhere is True or record.id in (everywhere or ()):
                record = move_to_root(writing, record)
            self_signed = decide(record, replaces=replaces, compatible=conflicts == "compatible")
        except (Refused, Conflict) as refusal:
            if len(records) > 1 and record.id not in refusal.message:
                refusal.message = f"{record.id}: {refusal.message}"
            raise
        decision = Decision(record.id, "approved" if approving else "rejected", self_signed)
        if record.memory and record.state == "held":
            decision.notice = deciding.rewording_notice(writing, record)
        if replaces or record.action != "add":
            ended.update(lookup.targets(writing, [record.id])[record.id])
            decision.brief_mark = deciding.brief_mark(writing, [record.id], "held")
        decisions.append(decision)
    return decisions


def move_to_root(writing: Writing, record: Visible) -> Visible:
    """Move a held memory to where it applies in all of the person's projects."""
    deciding.check_open(writing, record)
    if record.workarea == writing.root:
        return record
    if not (record.memory and may_go_everywhere(writing, record)):
        raise Refused(
            "review.not_everywhere",
            f"{record.id} is not a memory in a workarea that is yours alone.",
            "Approve it where it is. Moving it afterwards is a proposal of its own.",
        )
    move(writing, record.workarea, writing.root, [], [record.id])
    return lookup.require(writing, [record.id])[0]


def rivals_of(request: Request, record: Visible) -> list[str]:
    deciding.check_open(request, record)
    [proposal] = present(request, [record])
    rivals = [m.id for m in proposal.conflicts if m.workarea == record.workarea]
    if not rivals:
        raise Invalid(
            "review.nothing_to_supersede",
            f"{record.id} is not a held memory with a conflict in its own workarea.",
            "Approve it as it is, and retire what it replaces.",
        )
    said_at = unfiltered.said_at(request.db, [record.id])[record.id]
    check_said_later(request, said_at, rivals)
    return rivals


@operation("reads")
def policy(caller: Caller, *, workarea: str | None = None) -> PolicyInForce:
    """The policy that approves extracted memories here without asking."""
    with caller.reading(workarea) as request:
        return _policy_at(request, request.here)


@operation("governs")
def set_policy(caller: Caller, policy: Policy, *, workarea: str | None = None) -> PolicyInForce:
    """Set the policy for a workarea and those below it; with none named, for the person's root."""
    with caller.writing(workarea) as writing:
        path = writing.root if writing.named is None else writing.here
        if path == UNIVERSE:
            cause, hint = "No policy applies to universe.", "Name a workarea below it."
            raise Refused("policy.reviewer_required", cause, hint)
        if not (writing.key.reviews and writing.key.reaches(path)):
            raise Refused(
                "policy.reviewer_required",
                f"Only a person who reviews {path} sets its policy.",
                "Ask such a person to run this in a terminal of their own.",
            )
        writing.append(events.PolicySet(path, policy))
        return _policy_at(writing, path)


def _policy_at(request: Request, path: str) -> PolicyInForce:
    node = deciding.policy_in(request, path)
    if node is None or node.policy is None:
        return PolicyInForce("off", request.root, None)
    return PolicyInForce(node.policy, node.path, node.policy_by)
