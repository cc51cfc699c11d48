"""Entries about proposals, and what approving each kind does."""

import msgspec

from troth.model import events
from troth.model.access import EVERYONE, only_key, only_person
from troth.model.claim import Claim, opposed
from troth.model.review import REPLACING_ACTIONS
from troth.model.workarea import is_user, lineage, related
from troth.store.projection.access import update_workarea
from troth.store.projection.change import Change, handles
from troth.store.view import ALWAYS, NEVER


@handles
def _proposed(change: Change, event: events.Proposed) -> None:
    change.insert(
        "proposals",
        id=event.id,
        action=event.kind,
        workarea=event.workarea,
        state="held",
        proposer=change.actor,
        person=event.person,
        by_human=int(event.by_human),
        memory=event.memory and event.memory.no,
        proposed_at=change.at,
        label=event.label,
        **remarks(change, event.words),
        self_signed=0,
        content=event.words,
    )
    change.directory_changed |= event.kind in ("alias", "oppose")
    _aim(change, event.id, event.targets)
    if event.memory:
        _hold(change, event, event.memory)


def remarks(change: Change, digest: events.Digest | None) -> dict[str, object]:
    """The columns of a proposal that are copied from its words."""
    words = change.words(digest, events.ProposalWords)
    first_name, second_name = words.names or (None, None)
    return {"note": words.note, "first_name": first_name, "second_name": second_name}


def _hold(change: Change, event: events.Proposed, memory: events.NewMemory) -> None:
    words = change.words(memory.words, events.MemoryWords)
    claim = words.claim
    holds_from = ALWAYS if memory.valid_from is None else memory.valid_from
    holds_until = NEVER if memory.valid_until is None else memory.valid_until
    for other in memory.suspects:
        change.dispute(memory.no, other, "suspected")
    if claim:
        placed, shelves = "+shelf IS NOT NULL", []
        if is_user(event.workarea):  # every user may make this very claim
            near = "SELECT no FROM shelves WHERE workarea IN (?*)"
            placed, shelves = "shelf IN (?*)", [change.db.column(near, lineage(event.workarea))]
        for other, workarea, value, negated in change.db.rows(
            "SELECT no, workarea, value, negated FROM memories WHERE about = ? AND token = ?"
            f" AND {placed} AND holds_from < ? AND ? < holds_until",
            *(claim.about, claim.token, *shelves, holds_until, holds_from),
        ):
            rival = Claim(claim.about, claim.token, value, bool(negated))
            if related(workarea, event.workarea) and opposed(claim, rival):
                change.dispute(memory.no, other, "claim")
    shelf = change.shelf(event.workarea, only_key(change.actor))
    change.insert(
        "memories",
        no=memory.no,
        id=event.id,
        workarea=event.workarea,
        state="held",
        text=words.text,
        kind=memory.kind,
        layer=memory.layer,
        author=change.actor,
        about=claim and claim.about,
        token=claim and claim.token,
        value=claim and claim.value,
        negated=int(bool(claim and claim.negated)),
        tags=msgspec.json.encode(words.tags).decode(),
        label=words.label,
        branch=words.branch,
        triggers=words.trigger and msgspec.json.encode(words.trigger).decode(),
        certainty=memory.certainty,
        said_at=memory.said_at,
        recorded_at=change.at,
        valid_from=memory.valid_from,
        valid_until=memory.valid_until,
        shelf=shelf,
        holds_from=holds_from,
        holds_until=holds_until,
        fingerprint=memory.fingerprint,
        content=memory.words,
        changed=change.seq,
    )
    change.db.run(
        "INSERT INTO standings VALUES (?, ?, ?, ?, ?, ?)",
        *(memory.no, shelf, change.at, NEVER, holds_from, holds_until),
    )
    _cite(change, event.id, memory.evidence)


@handles
def _decided(change: Change, event: events.Decided) -> None:
    approved = event.verdict == "approved"
    state = "retired" if event.verdict == "withdrawn" else event.verdict
    action, workarea, person, no, label = change.db.rows(
        "UPDATE proposals SET state = ?, decider = ?, decided_at = ?, policy = ?, self_signed = ?,"
        " reason = ?, verdict = ?, shared_at = ?, ended_at = ? WHERE id = ?"
        " RETURNING action, workarea, person, memory, label",
        *(state, change.actor, change.at, event.policy, int(event.self_signed)),
        *(change.text(event.reason), event.reason),
        change.at if approved and not event.self_signed else None,
        None if approved else change.at,
        event.id,
    )[0]
    if not approved:
        if no:
            change.stand(no, state, None)
        return
    if event.replaces:
        _begin_when_said(change, event.id)
    if no:
        audience = only_person(person) if event.self_signed else EVERYONE
        change.stand(no, state, change.shelf(workarea, audience))
    if event.repeats:
        end(change, event.id, None)
    if event.compatible:
        change.settle("cause = 'suspected' AND (memory = ? OR other = ?)", no, no)
    if action != "add":
        _carry_out(change, event.id, action, workarea, label)
    if event.replaces:
        _supersede(change, event.id, event.replaces)


def _begin_when_said(change: Change, id: str) -> None:
    """Things changed, so what a memory replaces was valid until that memory was said."""
    change.db.run(
        "UPDATE memories SET holds_from = said_at"
        " WHERE id = ? AND valid_from IS NULL AND said_at < holds_until",
        id,
    )


def _supersede(change: Change, id: str, older: list[str]) -> None:
    """Make an approved memory the next version of others."""
    _aim(change, id, older)
    change.db.run("UPDATE proposals SET action = 'supersede' WHERE id = ? AND action = 'add'", id)
    _replace(change, id, older)


def _approved_successor(change: Change, id: str, action: str, targets: list[str]) -> str | None:
    """The memory, approved earlier, that a proposal puts in place of its first target."""
    if action == "supersede" and id.startswith("p_"):
        return targets[1]
    if action != "retire":
        return None
    # Format 1 journalled this as an `amends` link and a retirement, in one patch of upkeep's.
    linked: str | None = change.db.value(
        "SELECT m.id FROM targets o JOIN proposals l ON l.id = o.proposal"
        " JOIN targets n ON n.proposal = l.id JOIN memories m ON m.id = n.target"
        " JOIN proposals r ON r.id = ? AND r.patch = l.patch AND r.proposer = l.proposer"
        " WHERE o.target = ? AND o.position = 1 AND n.position = 0 AND l.label = 'amends'"
        " AND l.proposer LIKE ? AND l.state = 'approved' AND m.state = 'approved'",
        *(id, targets[0], "%+upkeep"),
    )
    return linked


def _carry_out(change: Change, id: str, action: str, workarea: str, label: str | None) -> None:
    targets = change.db.column(
        "SELECT target FROM targets WHERE proposal = ? ORDER BY position", id
    )
    if successor := _approved_successor(change, id, action, targets):
        _begin_when_said(change, successor)
        no, shelf = change.db.rows("SELECT no, shelf FROM memories WHERE id = ?", successor)[0]
        change.stand(no, "approved", shelf)
        _supersede(change, successor, targets[:1])
    elif action in REPLACING_ACTIONS:
        _replace(change, id, targets)
    elif action == "status":
        update_workarea(change, workarea, status=label)
    elif action in ("decay", "reaffirm"):
        _signal(change, targets[0], action)
    elif action == "link":
        earlier, later = sorted(
            change.db.column("SELECT no FROM memories WHERE id IN (?*)", targets)
        )
        if label == "contradicts":
            change.dispute(later, earlier, id)
        elif label == "compatible":
            change.settle("cause <> 'claim' AND memory = ? AND other = ?", later, earlier)


def _replace(change: Change, id: str, targets: list[str]) -> None:
    successor_from = change.db.value("SELECT holds_from FROM memories WHERE id = ?", id)
    for target in targets:
        end(change, target, successor_from)


def end(change: Change, id: str, successor_from: int | None) -> None:
    """Retire something. A memory stays valid for the time before its successor began."""
    ended = change.db.row(
        "UPDATE proposals SET state = 'retired', ended_at = ?"
        " WHERE id = ? AND state IN ('held', 'approved') RETURNING memory",
        *(change.at, id),
    )
    if not ended:
        lingering = "SELECT no FROM memories WHERE id = ? AND shelf IS NOT NULL"
        if successor_from is None and (no := change.db.value(lingering, id)):
            change.stand(no, "retired", None)
        return
    if (no := ended[0]) is None:
        change.settle("cause = ?", id)
        return
    state, shelf, holds_from = change.db.rows(
        "SELECT state, shelf, holds_from FROM memories WHERE no = ?", no
    )[0]
    if state == "approved" and successor_from is not None and holds_from < successor_from:
        change.stand(no, "retired", shelf, successor_from)
        apart = "(SELECT holds_from FROM memories WHERE no = disputes.{}) >= ?"
        change.settle(f"other = ? AND {apart.format('memory')}", no, successor_from)
        change.settle(f"memory = ? AND {apart.format('other')}", no, successor_from)
    else:
        change.stand(no, "retired", None)


@handles
def _seconded(change: Change, event: events.Seconded) -> None:
    workarea, no = change.db.rows(
        "UPDATE proposals SET seconder = ?, shared_at = ? WHERE id = ? RETURNING workarea, memory",
        *(change.actor, change.at if event.shared else None, event.id),
    )[0]
    if no and event.shared:
        change.stand(no, "approved", change.shelf(workarea, EVERYONE))


@handles
def _signalled(change: Change, event: events.Signalled) -> None:
    _signal(change, event.id, event.signal)
    _cite(change, event.id, event.evidence)


@handles
def _patch_made(change: Change, event: events.PatchMade) -> None:
    change.insert(
        "patches",
        id=event.id,
        workarea=event.workarea,
        name=event.name,
        author=change.actor,
        created_at=change.at,
        reverts=event.reverts,
        members=" ".join(event.proposals),
    )
    change.db.run("UPDATE proposals SET patch = ? WHERE id IN (?*)", event.id, event.proposals)


def _aim(change: Change, id: str, targets: list[str]) -> None:
    if targets:
        first = change.db.value("SELECT COUNT(*) FROM targets WHERE proposal = ?", id)
        rows = [(id, position, target, change.at) for position, target in enumerate(targets, first)]
        change.db.run_many("INSERT INTO targets VALUES (?, ?, ?, ?)", rows)


def _cite(change: Change, id: str, citations: list[events.Citation]) -> None:
    for position, cited in enumerate(citations):
        change.db.run(
            "INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(id, change.seq, position, cited.source, cited.given_by),
            *(change.text(cited.quote) or "", cited.episode, cited.premise, cited.said_at),
            cited.quote,
        )


def _signal(change: Change, id: str, signal: str) -> None:
    change.insert(
        "signals", memory=id, seq=change.seq, signal=signal, given_by=change.actor, at=change.at
    )
