"""How anything gets decided: by a person, by a person's policy, or by withdrawing it."""

from collections.abc import Sequence

from troth.core import lookup
from troth.core.evidence import add_evidence, stored_quotes
from troth.core.proposing import propose
from troth.model import events
from troth.model.access import Key
from troth.model.errors import Conflict, TrothError
from troth.model.memory import State
from troth.model.review import (
    REPLACING_ACTIONS,
    Action,
    Case,
    Party,
    check_may_decide,
    policy_approves,
)
from troth.model.workarea import LADDER, UNIVERSE, Node, check_may_climb, is_user, lineage, within
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import memories, unfiltered
from troth.store.queries.proposals import Record, Visible
from troth.store.queries.unfiltered import targets_of


def case_of(request: Request, record: Record, decider: Key) -> Case:
    authors = []
    if record.action in ("brief", "promote"):
        authors = [target.party for target in targets_of(request.db, record.id)]
    elif record.memory and record.proposer.endswith("+upkeep"):
        # Upkeep quotes memories, so what it makes of self-signed ones is self-signed too.
        quoted = unfiltered.premises_of(request.db, record.id) + targets_of(request.db, record.id)
        authors = [each.party for each in quoted if each.self_signed and not each.shared_at]
    case = case_in(request, record.workarea, record.action, record.party, decider)
    return case._replace(authors=authors)


def case_in(request: Request, path: str, action: Action, proposer: Party, decider: Key) -> Case:
    directory = request.directory
    private = directory.private_to(decider.person, path)
    return Case(action, directory.nodes[path], proposer, (), private, directory.in_progress(path))


def party_of(key: Key) -> Party:
    return Party(key.name, key.person, key.human)


def _self_signs(decider: Key, case: Case) -> bool | None:
    """Whether the decider's approval would be self-signed. None if they may not approve."""
    try:
        return check_may_decide(decider, case, approving=True)
    except TrothError:
        return None


def decide(
    writing: Writing,
    record: Record,
    *,
    approving: bool,
    reason: str | None = None,
    replaces: Sequence[str] = (),
    compatible: bool = False,
) -> bool:
    """Apply the review rule and journal the decision. Returns whether it was self-signed."""
    self_signed = check(writing, record, approving=approving)
    if record.state != "held":
        writing.append(events.Seconded(record.id, approving, writing.act))
        return False
    verdict = events.Decided(record.id, "approved" if approving else "rejected", self_signed)
    verdict.replaces, verdict.compatible = [*replaces], compatible
    _record(writing, record, verdict, reason, writing.key)
    return self_signed


def check(request: Request, record: Record, *, approving: bool) -> bool:
    """Refuse a decision that the caller cannot make now, or say whether it is self-signed."""
    if not record.awaits_second(request.key.person):
        check_open(request, record)
    case = case_of(request, record, request.key)
    self_signed = check_may_decide(request.key, case, approving=approving)
    if approving and record.state == "held":
        check_fresh(request, record)
    return self_signed


def check_open(request: Request, record: Record) -> None:
    """Refuse a proposal that no longer waits, and say who ended the wait and how."""
    if record.state == "held":
        return
    what = f"{record.decider} {'approved' if record.was_approved else 'rejected'} it"
    if record.self_signed and record.seconder:
        what = f"{record.seconder} {'approved' if record.shared_at else 'declined'} it for others"
    elif record.state == "retired" and not record.was_approved:
        # Authors are not named in `universe`.
        what = f"{'its author' if record.workarea == UNIVERSE else record.decider} withdrew it"
        for later in _new_versions(request, record):
            if record.decider or later.decided_at == record.ended_at:
                what = f"{_author(later)} reworded it as {later.id}"
    raise Conflict(
        "review.already_decided",
        f"{record.id} is already {record.state}: {what}.",
        "Nothing was changed. The inbox shows what still waits.",
    )


def rewording_notice(request: Request, record: Record) -> str | None:
    """A notice that another person has proposed their own wording for this held memory."""
    for later in _new_versions(request, record):
        if later.state == "held" and later.by_human and later.person != request.key.person:
            return f"{_author(later)} reworded {record.id} as {later.id}, which still waits."
    return None


def _new_versions(request: Request, record: Record) -> list[Visible]:
    found = lookup.aiming_at(request, record.id)
    return [each for each in found if each.memory and each.action in REPLACING_ACTIONS]


def _author(record: Record) -> str:
    return "someone" if record.workarea == UNIVERSE else record.proposer


def _record(
    writing: Writing, record: Record, verdict: events.Decided, reason: str | None, by: Key
) -> None:
    """Authors cannot see each other's held memories, so a repeat may show only on approval."""
    plain = verdict.verdict == "approved" and not (verdict.replaces or verdict.compatible)
    unchecked = record.action == "add" and not verdict.self_signed  # `hold` checked the self-signed
    if plain and unchecked and (twin := _approved_twin(writing, record)):
        verdict.repeats = twin
        reason = f"It repeats {twin}, and reinforced it. {reason or ''}".strip()
        quotes = [quote for quote in stored_quotes(writing, record.id) if not quote.premise]
        add_evidence(writing, twin, quotes, by)
    verdict.reason, verdict.act = writing.seal(reason), writing.act
    writing.append(verdict, by)
    if verdict.verdict == "approved" and record.memory:
        replaced = targets_of(writing.db, record.id) if record.action in REPLACING_ACTIONS else []
        ids = [*(target.id for target in replaced), *verdict.replaces]
        carry_brief_mark(writing, record, ids, by)
    elif verdict.verdict == "approved" and record.names_successor:
        older, newer = lookup.targets(writing, [record.id])[record.id]
        if not brief_mark(writing, [newer], "approved"):
            carry_brief_mark(writing, unfiltered.records(writing.db, [newer])[0], [older], by)


def carry_brief_mark(writing: Writing, record: Record, replaced: list[str], decider: Key) -> None:
    """Editing a memory takes it out of the brief until the new wording is approved for it."""
    if replaced and brief_mark(writing, replaced, "approved"):
        # A reviewer of `universe` may decide there without being able to propose.
        upkeep = decider.service("upkeep")._replace(grants=frozenset({("grant", record.workarea)}))
        note = "It replaces a memory that was in the brief."
        propose(writing, "brief", record.workarea, [record.id], by=upkeep, note=note)


def brief_mark(request: Request, ids: list[str], state: State) -> str | None:
    """The id of a proposal in that state that puts one of these memories in the brief."""
    found = unfiltered.aiming_at(request.db, ids)
    return next((r.id for r in found if r.action == "brief" and r.state == state), None)


def _approved_twin(request: Request, record: Record) -> str | None:
    """A memory that already gives the same readers these words, unless others build on these."""
    alone = request.directory.private_to(record.person, record.workarea)
    return unfiltered.approved_twin(request.db, record.memory or 0, record.person if alone else "")


def signs_alone(request: Request, path: str) -> bool:
    """Whether the caller may approve their own proposals in a workarea."""
    key = request.key
    return bool(_self_signs(key, case_in(request, path, "retire", party_of(key), key)))


def sign(writing: Writing, id: str) -> bool:
    """Approve the caller's own new proposal at once, where the review rule allows that."""
    [record] = unfiltered.records(writing.db, [id])
    own = record.state == "held" and record.proposer == writing.key.name
    return own and signs_alone(writing, record.workarea) and decide(writing, record, approving=True)


def sign_for_user(writing: Writing, id: str) -> bool:
    """Approve at once a person's own note about a user, since it reaches only that user."""
    [record], person = unfiltered.records(writing.db, [id]), writing.application
    if person is None:
        return False
    case = case_of(writing, record, person)._replace(proposer=party_of(person))
    if _self_signs(person, case) is None:
        return False
    _record(writing, record, events.Decided(id, "approved", self_signed=True), None, person)
    return True


def withdraw(writing: Writing, id: str, reason: str | None = None, by: Key | None = None) -> None:
    """`by` is one of Troth's own authors. Its withdrawal is no part of what `undo` takes back."""
    words, act = writing.seal(reason), None if by else writing.act
    writing.append(events.Decided(id, "withdrawn", reason=words, act=act), by)


def check_fresh(request: Request, record: Record) -> None:
    """Refuse a proposal whose grounds have changed since it was made."""
    if record.action == "status":
        status = request.directory.nodes[record.workarea].status
        if record.label in LADDER[: LADDER.index(status) + 1]:
            raise Conflict(
                "review.stale", f"{record.workarea} is {status} already.", f"Reject {record.id}."
            )
        check_status_move(request, record.workarea, str(record.label))
    elif record.action != "add":
        for target in targets_of(request.db, record.id):
            withdrawn = target.decider == record.proposer and target.decided_at == target.ended_at
            rewords = record.action in REPLACING_ACTIONS and record.memory
            gave_way = rewords and (withdrawn or target.state == "rejected")
            ending_sooner = record.action == "retire" and lookup.still_valid(request, target)
            if target.state not in ("held", "approved") and not (gave_way or ending_sooner):
                known = target.id if lookup.visible(request, [target.id]) else "a memory"
                raise Conflict(
                    "review.stale",
                    f"{record.id} concerns {known}, which has since been {target.state}.",
                    "Reject it, and propose it again if it still applies.",
                )
    if record.action == "decay" and unfiltered.target_reviewed_since(request.db, record):
        raise Conflict(
            "review.stale", f"The memory of {record.id} has since been reviewed.", "Reject it."
        )


def check_status_move(request: Request, path: str, to: str) -> None:
    nodes = request.directory.nodes
    below = [node for node in nodes.values() if within(node.path, path) and node.path != path]
    check_may_climb(nodes[path], to, below, in_progress=request.directory.in_progress(path))


def policy_in(request: Request, path: str) -> Node | None:
    """The nearest workarea, at or above `path`, that has a policy."""
    nodes = request.directory.nodes
    return next((nodes[p] for p in lineage(path) if p in nodes and nodes[p].policy), None)


def approve_by_policy(writing: Writing, ids: Sequence[str]) -> list[str]:
    """Approve what a policy allows, in the name of the person who set it. Returns those ids."""
    approved = []
    for record in unfiltered.records(writing.db, ids):
        if record.state != "held":
            continue
        node = policy_in(writing, record.workarea)
        no = record.memory
        if record.action == "retire" and is_user(record.workarea):
            no = targets_of(writing.db, record.id)[0].memory
        if not (node and node.policy and node.policy != "off" and no):
            continue
        setter = writing.directory.keys[str(node.policy_by)]
        case = case_of(writing, record, setter)
        if setter.revoked or _self_signs(setter, case) is not False:
            continue
        view = writing.review_view(setter, record.workarea)
        if not memories.workareas(view, [no]):
            continue  # outside the workarea that was named, where its disputes cannot be seen
        [memory] = lookup.memories(view, [no])
        if policy_approves(
            node.policy,
            case,
            layer=memory.layer,
            confidence=memory.confidence,
            disputed=bool(memory.conflicts),
            user_evidence=unfiltered.has_user_evidence(writing.db, record.id),
        ):
            verdict = events.Decided(record.id, "approved", policy=node.policy)
            _record(writing, record, verdict, None, setter)
            approved.append(record.id)
    return approved
