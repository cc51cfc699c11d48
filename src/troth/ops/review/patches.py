"""Patches: named sets of proposals, shown as a diff and decided whole or not at all."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct, structs

from troth.core import deciding, lookup
from troth.core.reverting import propose_undoing
from troth.core.waiting import inbox_of
from troth.model import events
from troth.model.dates import from_micros
from troth.model.errors import Conflict, NotFound, TrothError
from troth.model.memory import Page, Proposal, Results
from troth.model.review import REPLACING_ACTIONS, check_decides
from troth.model.workarea import UNIVERSE, is_user
from troth.ops.review.inbox import present
from troth.runtime.arguments import Limit, Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.pairs import grouped
from troth.store.queries import memories, proposals, unfiltered
from troth.store.queries.proposals import Record, Visible

Risk = Literal["low", "medium", "high"]
PatchState = Literal["proposed", "stale", "applied", "rejected", "regrouped"]

_RISKS: tuple[Risk, ...] = get_args(Risk)


class Change(Proposal, kw_only=True):
    risk: Risk
    risk_reason: str


class Patch(Struct, kw_only=True):
    id: str
    name: str
    workarea: str
    author: str
    created_at: datetime
    reverts: str | None
    state: PatchState
    stale_because: str | None
    actions: dict[str, int]  # how many proposals of each kind


class Diff(Patch, kw_only=True):
    risk: Risk
    changes: list[Change]


class Curated(Results[Diff]):
    approved: list[str]  # by a policy
    stale: list[str]  # proposals that can only be rejected now


def bundle(writing: Writing, path: str, name: str, ids: list[str], undo: str | None = None) -> str:
    """Make a patch of held proposals, at or below `path`. Its name must quote no memory."""
    id = writing.new_id("patch", "patches")
    sealed = writing.journal.seal(writing.home.redact(name))
    writing.append(events.PatchMade(id, path, sealed, ids, undo))
    return id


@operation("governs", decides=True)
def curate(caller: Caller, *, ids: list[str] | None = None, workarea: str | None = None) -> Curated:
    """Let any policy approve its share of the inbox, and group the rest by workarea and risk.

    With `ids`, exactly those proposals are grouped, by workarea alone.
    """
    with caller.writing(workarea) as writing:
        check_decides(writing.key, approving=True)
        result = Curated([], approved=[], stale=[])
        if ids is None:
            records = [*_ungrouped(writing, result)]
        else:
            records = sorted(lookup.require(writing, ids), key=lambda r: r.proposed_at)
            for record in records:
                deciding.check_open(writing, record)
                deciding.check(writing, record, approving=True)
        groups = grouped(
            ((change.workarea, 0 if ids else _RISKS.index(change.risk)), change.id)
            for change in _changes(writing, _compatible(writing, records))
        )
        for (path, risk), members in sorted(groups.items()):
            name = "chosen" if ids else f"inbox, {_RISKS[risk]} risk"
            result.results.append(diff(writing, bundle(writing, path, name, members)))
        return result


def _ungrouped(writing: Writing, result: Curated) -> Iterator[Visible]:
    """What is left for the caller to approve once any policy has, and is in no open patch."""
    held = [r for r in proposals.waiting(inbox_of(writing, writing.key)) if r.state == "held"]
    earlier = _patches(writing, list({r.patch for r in held if r.patch}))
    taken = {patch.id for patch in earlier if patch.state == "proposed"}
    result.approved = deciding.approve_by_policy(writing, [record.id for record in held])
    taken.update(result.approved)
    for record in (r for r in held if taken.isdisjoint((r.id, r.patch))):
        try:
            deciding.check(writing, record, approving=True)
            yield record
        except TrothError as refusal:
            if refusal.code == "review.stale":
                result.stale.append(record.id)


def _compatible(request: Request, records: list[Visible]) -> list[Visible]:
    """Without those that an earlier one would make stale, by ending what they concern."""
    aimed = lookup.targets(request, [r.id for r in records if r.action != "add"])
    ended: set[str] = set()
    kept = []
    for record in records:
        if ended.isdisjoint(aimed.get(record.id, ())):
            kept.append(record)
            ended.update(aimed.get(record.id, ()) if record.action in REPLACING_ACTIONS else ())
    return kept


@operation("reads")
def patches(
    caller: Caller, *, limit: Limit | None = None, offset: Offset = 0, workarea: str | None = None
) -> Page[Patch]:
    """The patches of the workareas that the caller reviews, newest first, without memory text."""
    with caller.reading(workarea) as request:
        found = [*_patches(request)]
        return Page(found[offset:][:limit], len(found))


@operation("reads")
def patch(caller: Caller, id: str, *, workarea: str | None = None) -> Diff:
    """One patch as a diff: each change with its evidence and its risk."""
    with caller.reading(workarea) as request:
        return diff(request, id)


@operation("governs", decides=True)
def apply_patch(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Patch:
    """Approve every proposal of a patch, or none. A stale patch is refused."""
    with caller.writing(workarea) as writing:
        check_decides(writing.key, approving=True)
        found = _require(writing, id, "proposed", "stale", "regrouped")
        if found.stale_because:
            raise Conflict(
                "patch.stale",
                f"{found.id} is stale: {found.stale_because}",
                "Run `troth curate` to group what still waits into a new patch.",
            )
        return _decide(writing, found.id, True, reason)


@operation("governs", decides=True)
def reject_patch(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Patch:
    """Reject every proposal of a patch that still waits, or none."""
    with caller.writing(workarea) as writing:
        check_decides(writing.key, approving=False)
        return _decide(writing, _require(writing, id, "proposed", "stale").id, False, reason)


@operation("governs")
def revert_patch(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Diff:
    """Propose a new patch that undoes an applied one. It is reviewed as any other is.

    `reason` becomes the note of its changes.
    """
    with caller.writing(workarea) as writing:
        check_decides(writing.key, approving=True)
        found = _require(writing, id, "applied")
        for earlier in _patches(writing, proposals.patches_reverting(writing.db, found.id)):
            if earlier.state == "proposed":
                return diff(writing, earlier.id)
        undoing = propose_undoing(writing, _members(writing, found.id), reason)
        if not undoing:
            raise Conflict(
                "patch.nothing_to_revert",
                f"Nothing that {found.id} did is still in effect.",
                "Run `troth timeline` to see what happened since.",
            )
        name = f"revert {found.id}"
        return diff(writing, bundle(writing, found.workarea, name, undoing, undo=found.id))


def diff(request: Request, id: str) -> Diff:
    found = _require(request, id)
    ids = [record.id for record in _members(request, found.id)]
    shown = lookup.visible(request, ids)
    changes = _changes(request, [shown[id] for id in ids if id in shown])
    risk = max((change.risk for change in changes), key=_RISKS.index, default=_RISKS[0])
    return Diff(**structs.asdict(found), risk=risk, changes=changes)


def _decide(writing: Writing, id: str, approving: bool, reason: str | None) -> Patch:
    held = [record.id for record in _members(writing, id) if record.state == "held"]
    for record in lookup.require(writing, held):
        deciding.decide(writing, record, approving=approving, reason=reason)
    return _require(writing, id)


def _require(request: Request, id: str, *states: PatchState) -> Patch:
    found = next(_patches(request, [id.strip().lower()]), None)
    if not found:
        raise NotFound(
            "patch.not_found", f"There is no patch {id[:40]!r} here.", "Run `troth patches`."
        )
    if states and found.state not in states:
        raise Conflict(
            "patch.wrong_state",
            f"{found.id} is {found.state}, and this needs one that is {states[0]}.",
            "Run `troth patches` to see each one's state.",
        )
    return found


def _members(request: Request, id: str) -> list[Record]:
    [found] = proposals.patches(request.db, request.reviewable(), [id])
    return unfiltered.records(request.db, found.members.split())


def _patches(request: Request, ids: list[str] | None = None) -> Iterator[Patch]:
    """Those that the caller reviews every part of."""
    reviewed = request.reviewable()
    for row in proposals.patches(request.db, reviewed, ids):
        members = unfiltered.records(request.db, row.members.split())
        if reviewed.issuperset(record.workarea for record in members):
            state, cause = _state(request, row.id, members, row.created_at)
            yield Patch(
                id=row.id,
                name=row.name,
                workarea=row.workarea,
                author=row.author,
                created_at=from_micros(row.created_at),
                reverts=row.reverts,
                state=state,
                stale_because=cause,
                actions=dict(Counter(record.action for record in members)),
            )


def _state(
    request: Request, id: str, members: list[Record], made_at: int
) -> tuple[PatchState, str | None]:
    if moved := next((record for record in members if record.patch != id), None):
        return "regrouped", f"{moved.id} has since joined another patch."
    held = [record for record in members if record.state == "held"]
    dropped = [r for r in members if r.state != "held" and not r.was_approved]
    if not held:
        return "rejected" if len(dropped) == len(members) else "applied", None
    if dropped:
        return "stale", f"{dropped[0].id} has since been {dropped[0].state}."
    try:
        for record in held:
            deciding.check_fresh(request, record)
    except TrothError as change:
        return "stale", change.message
    nos = [record.memory for record in held if record.memory]
    if disputed := memories.disputed_since(request.review_view(), nos, made_at):
        return "stale", f"{disputed} has since been disputed by an approved memory."
    return "proposed", None


def _changes(request: Request, records: list[Visible]) -> list[Change]:
    assessed = ((proposal, *_risk(proposal)) for proposal in present(request, records))
    return [Change(**structs.asdict(p), risk=risk, risk_reason=why) for p, risk, why in assessed]


def _risk(proposal: Proposal) -> tuple[Risk, str]:
    memory, evidence = proposal.memory, proposal.evidence
    typed = any(item.source == "user" and not item.reworded for item in evidence)
    cases: list[tuple[object, Risk, str]] = [
        (proposal.conflicts, "high", "conflicts with a memory"),
        (is_user(proposal.workarea), "high", "an application's user asked for it or claimed it"),
        (proposal.workarea == UNIVERSE, "high", "reaches everyone"),
        (proposal.action in REPLACING_ACTIONS, "high", "ends something in force"),
        (proposal.action in ("decay", "reaffirm"), "low", "moves only a confidence"),
        (memory is None, "medium", "changes how memories are used"),
        (memory and memory.layer == "L1", "high", "an identity fact"),
        (typed, "low", "in a person's own words"),
        (any(item.reworded for item in evidence), "medium", "a model worded it"),
        (True, "medium", "no person said it"),
    ]
    return next((risk, reason) for applies, risk, reason in cases if applies)
