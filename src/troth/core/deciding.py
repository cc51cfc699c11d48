"""How anything gets decided: by a person, by a person's policy, or by withdrawing it."""

from collections.abc import Sequence

from troth.core import lookup
from troth.core.lookup import Record
from troth.core.proposing import propose, reinforce_with
from troth.model import events
from troth.model.access import Key
from troth.model.errors import Conflict, TrothError
from troth.model.review import (
    REPLACING_ACTIONS,
    Case,
    Party,
    check_may_decide,
    policy_approves,
)
from troth.model.workarea import LADDER, Node, check_may_climb, lineage, within
from troth.runtime.request import Request
from troth.runtime.writing import Writing


def case_of(request: Request, record: Record, decider: Key) -> Case:
    authors = []
    if record.action in ("brief", "promote"):
        authors = [target.party for target in _targets(request, record)]
    elif record.memory and record.proposer.endswith("+upkeep"):
        # Upkeep quotes memories, so what it makes of self-signed ones is self-signed too.
        quoted = lookup.records(
            request,
            "p.id IN (SELECT premise FROM evidence WHERE memory = ?"
            " UNION SELECT target FROM targets WHERE proposal = ?)",
            *(record.id, record.id),
        )
        authors = [each.party for each in quoted if each.self_signed and not each.shared_at]
    directory, path = request.directory, record.workarea
    return Case(
        record.action,
        directory.nodes[path],
        record.party,
        authors,
        directory.private_to(decider.person, path),
        directory.in_progress(path),
    )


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
    seconding = record.awaits_second(writing.key.person)
    if record.state != "held" and not seconding:
        raise Conflict(
            "review.already_decided",
            f"{record.id} is already {record.state}.",
            "Run `troth inbox` to see what still waits.",
        )
    case = case_of(writing, record, writing.key)
    self_signed = check_may_decide(writing.key, case, approving=approving)
    if seconding:
        writing.append(events.Seconded(record.id, approving))
        return False
    if approving:
        check_fresh(writing, record)
    verdict = events.Decided(record.id, "approved" if approving else "rejected", self_signed)
    verdict.replaces, verdict.compatible = [*replaces], compatible
    _record(writing, record, verdict, reason, writing.key)
    return self_signed


def _record(
    writing: Writing, record: Record, verdict: events.Decided, reason: str | None, by: Key
) -> None:
    """Authors cannot see each other's held memories, so a repeat may show only on approval."""
    plain = verdict.verdict == "approved" and not (verdict.replaces or verdict.compatible)
    unchecked = record.action == "add" and not verdict.self_signed  # `hold` has looked for its own
    if plain and unchecked and (twin := _approved_twin(writing, record)):
        verdict.repeats = twin
        reason = f"It repeats {twin}, and reinforced it. {reason or ''}".strip()
        reinforce_with(writing, twin, record, by)
    verdict.reason = writing.seal(reason)
    writing.append(verdict, by)
    if verdict.verdict == "approved" and record.memory:
        replaced = _targets(writing, record) if record.action in REPLACING_ACTIONS else []
        _carry_brief_mark(writing, record, [*(t.id for t in replaced), *verdict.replaces], by)


def _carry_brief_mark(writing: Writing, record: Record, replaced: list[str], decider: Key) -> None:
    """The mark was ratified for other words, so the successor's waits in the inbox."""
    marked = "p.action = 'brief' AND p.id IN (SELECT proposal FROM targets WHERE target IN (?*))"
    if replaced and lookup.records(writing, f"{marked} AND p.state = 'approved'", replaced):
        # A reviewer of `universe` may decide there without being able to propose.
        upkeep = decider.service("upkeep")._replace(grants=frozenset({("grant", record.workarea)}))
        note = "It replaces a memory that was in the brief."
        propose(writing, "brief", record.workarea, [record.id], by=upkeep, note=note)


def brief_mark_waiting(request: Request, id: str) -> str | None:
    marks = "p.id IN (SELECT proposal FROM targets WHERE target = ?) AND p.action = 'brief'"
    return next((r.id for r in lookup.records(request, f"{marks} AND p.state = 'held'", id)), None)


def _approved_twin(request: Request, record: Record) -> str | None:
    """A memory that already gives the same readers these words, unless others build on these."""
    alone = request.directory.private_to(record.person, record.workarea)
    twin: str | None = request.db.value(
        "SELECT t.id FROM memories m JOIN memories t ON t.fingerprint = m.fingerprint"
        " JOIN proposals p ON p.id = t.id WHERE m.no = ? AND t.workarea = m.workarea"
        " AND t.state = 'approved' AND (p.shared_at IS NOT NULL OR p.person = ?)"
        " AND t.layer <= m.layer AND (m.kind <> 'procedure' OR t.kind = m.kind)"
        " AND t.holds_from <= m.holds_from AND t.holds_until >= m.holds_until"
        " AND NOT EXISTS (SELECT 1 FROM targets WHERE target = m.id)"
        " AND NOT EXISTS (SELECT 1 FROM evidence WHERE premise = m.id) ORDER BY t.no",
        *(record.memory, record.person if alone else ""),
    )
    return twin


def signs_alone(request: Request, path: str) -> bool:
    """Whether the caller's own word is enough in a workarea."""
    key, directory = request.key, request.directory
    party = Party(key.name, key.person, key.human)
    private = directory.private_to(key.person, path)
    case = Case("retire", directory.nodes[path], party, (), private, directory.in_progress(path))
    try:
        return check_may_decide(key, case, approving=True)
    except TrothError:
        return False


def sign(writing: Writing, id: str) -> bool:
    """Approve the caller's own new proposal at once, where the review rule allows that."""
    [record] = lookup.records(writing, "p.id = ?", id)
    own = record.state == "held" and record.proposer == writing.key.name
    return own and signs_alone(writing, record.workarea) and decide(writing, record, approving=True)


def withdraw(writing: Writing, record: Record, reason: str | None = None) -> None:
    writing.append(events.Decided(record.id, "withdrawn", reason=writing.seal(reason)))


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
        for target in _targets(request, record):
            withdrawn = target.decider == record.proposer and target.decided_at == target.ended_at
            rewords = record.action in REPLACING_ACTIONS and record.memory
            gave_way = rewords and (withdrawn or target.state == "rejected")
            ending_sooner = record.action == "retire" and lookup.lingers(request, target)
            if target.state not in ("held", "approved") and not (gave_way or ending_sooner):
                known = target.id if lookup.visible(request, [target.id]) else "a memory"
                raise Conflict(
                    "review.stale",
                    f"{record.id} concerns {known}, which has since been {target.state}.",
                    "Reject it, and propose it again if it still applies.",
                )
    if record.action == "decay" and request.db.value(
        "SELECT 1 FROM targets t JOIN signals s ON s.memory = t.target"
        " WHERE t.proposal = ? AND s.at > ? AND s.signal IN ('reinforced', 'reaffirm', 'decay')",
        *(record.id, record.proposed_at),
    ):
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
    for record in lookup.records(writing, "p.id IN (?*) AND p.state = 'held'", list(ids)):
        node = policy_in(writing, record.workarea)
        if not (node and node.policy and node.policy != "off" and record.memory):
            continue
        setter = writing.directory.keys[str(node.policy_by)]
        case = case_of(writing, record, setter)
        try:
            if setter.revoked or check_may_decide(setter, case, approving=True):
                continue
        except TrothError:
            continue
        [memory] = lookup.memories(writing.review_view(setter, record.workarea), [record.memory])
        from_user = "SELECT 1 FROM evidence WHERE memory = ? AND source = 'user'"
        if policy_approves(
            node.policy,
            case,
            layer=memory.layer,
            confidence=memory.confidence,
            disputed=bool(memory.conflicts),
            user_evidence=bool(writing.db.value(from_user, record.id)),
        ):
            verdict = events.Decided(record.id, "approved", policy=node.policy)
            _record(writing, record, verdict, None, setter)
            approved.append(record.id)
    return approved


def _targets(request: Request, record: Record) -> list[Record]:
    return lookup.records(
        request, "p.id IN (SELECT target FROM targets WHERE proposal = ?)", record.id
    )
