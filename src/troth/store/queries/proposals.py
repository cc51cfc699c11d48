"""Proposals, the memories that share their ids, and patches, as one reader may see them."""

from collections.abc import Callable, Collection, Sequence
from typing import NewType

from troth.model import NamedTuple
from troth.model.access import Key
from troth.model.memory import State
from troth.model.review import LASTING_ACTIONS, Action, Party
from troth.store.database import Database
from troth.store.pairs import grouped
from troth.store.queries.inbox import Inbox
from troth.store.view import View


class Record(NamedTuple):
    """A row of `proposals`."""

    id: str
    action: Action
    workarea: str
    state: State
    proposer: str
    person: str
    by_human: int
    memory: int | None
    proposed_at: int
    label: str | None
    note: str | None
    first_name: str | None
    second_name: str | None
    decider: str | None
    decided_at: int | None
    policy: str | None
    self_signed: int
    reason: str | None
    seconder: str | None
    shared_at: int | None
    ended_at: int | None
    patch: str | None

    @property
    def party(self) -> Party:
        return Party(self.proposer, self.person, bool(self.by_human))

    @property
    def was_approved(self) -> bool:
        return bool(self.shared_at or self.self_signed)

    @property
    def names_successor(self) -> bool:
        """A supersession by a memory that is approved already. It aims at the older, then that."""
        return self.action == "supersede" and self.memory is None

    @property
    def lasts(self) -> bool:
        """Whether, once approved, it is in force until it is retired."""
        return self.action in LASTING_ACTIONS and not self.names_successor

    def awaits_second(self, person: str) -> bool:
        """Whether it is self-signed, and so still needs review before it reaches `person`."""
        return (
            bool(self.self_signed)
            and self.state == "approved"
            and self.lasts
            and self.seconder is None
            and self.person != person
        )


# A record that its reader may see. Only this module makes one, and only these can be shown.
Visible = NewType("Visible", Record)

_COLUMNS = ", ".join(f"p.{name}" for name in Record._fields)
SELECT_RECORDS = f"SELECT {_COLUMNS} FROM proposals p"


def by_id(
    view: View, key: Key, reviewed: Callable[[], Collection[str]], ids: Sequence[str]
) -> dict[str, Visible]:
    """Those that are or were in view, or that the key is asked to review."""
    rows = view.db.rows(
        f"SELECT {_COLUMNS}, (SELECT memory FROM standings WHERE memory = p.memory"
        f" AND +shelf IN (?*) AND since <= ? LIMIT 1) FROM {view.proposals} p"
        " WHERE p.id IN (?*) AND p.proposed_at <= ? AND p.state <> 'erased'",
        *(list(view.shelves), view.until, list(ids), view.until),
    )
    found, stood_in_view = [Record._make(row[:-1]) for row in rows], {row[-1] for row in rows}

    def in_view(record: Record) -> bool:
        if record.memory:
            return record.memory in stood_in_view
        signed_here = record.self_signed and record.person == key.person
        return record.workarea in view.scope.workareas and bool(
            record.shared_at or signed_here or record.proposer == key.name
        )

    def to_review(record: Record) -> bool:
        if record.action == "status" and key.administers:
            return True
        unapproved = record.shared_at > view.until if record.shared_at else not record.self_signed
        return (unapproved or record.awaits_second(key.person)) and record.workarea in reviewed()

    return {r.id: Visible(r) for r in found if in_view(r) or to_review(r)}


def erased(view: View, ids: Sequence[str]) -> dict[str, str]:
    """The workarea of each that was approved for the view's readers, and then erased."""
    sql = (
        "SELECT id, workarea FROM proposals WHERE id IN (?*) AND state = 'erased'"
        " AND shared_at IS NOT NULL AND workarea IN (?*)"
    )
    return dict(view.db.rows(sql, list(ids), list(view.scope.workareas)))


def waiting(inbox: Inbox, ids: Sequence[str] | None = None) -> list[Visible]:
    """All of them, oldest first, or those with some ids."""
    among, bound = ("", []) if ids is None else (" WHERE id IN (?*)", [list(ids)])
    sql = f"{SELECT_RECORDS} WHERE p.id IN (SELECT id FROM ({inbox.sql}) w{among})"
    rows = inbox.db.rows(f"{sql} ORDER BY p.proposed_at", *inbox.parameters, *bound)
    return [Visible(Record(*row)) for row in rows]


def same_change(
    view: View, proposer: str, action: Action, path: str, aimed: Sequence[str]
) -> list[Visible]:
    """Proposals of one action on these targets: the proposer's held ones, and those in force."""
    in_force, bound = view.in_force()
    if aimed:
        near, nearby = "p.id IN (SELECT proposal FROM targets WHERE target = ?)", aimed[0]
    else:
        near, nearby = "p.action <> 'add' AND p.workarea = ?", path
    rows = view.db.rows(
        f"{SELECT_RECORDS} WHERE {near} AND p.action = ?"
        f" AND ((p.state = 'held' AND p.proposer = ?) OR (p.action IN (?*) AND {in_force}))",
        *(nearby, action, proposer, [*LASTING_ACTIONS], *bound),
    )
    found = [Record(*row) for row in rows]
    theirs = targets(view.db, [record.id for record in found])
    return [Visible(r) for r in found if r.workarea == path and theirs[r.id] == [*aimed]]


def topics(view: View) -> dict[str, str]:
    """The topic of each memory that has one. The latest approval counts."""
    in_force, bound = view.in_force()
    return dict(
        view.db.rows(
            "SELECT t.target, p.note FROM proposals p JOIN targets t ON t.proposal = p.id"
            f" WHERE p.action = 'topic' AND p.note <> '' AND {in_force} ORDER BY p.decided_at",
            *bound,
        )
    )


def links(view: View, id: str) -> list[tuple[str, str, bool, str]]:
    """Each link of a memory: its id and label, whether it starts there, and its other end."""
    in_force, bound = view.in_force()
    rows = view.db.rows(
        f"SELECT p.id, p.label, t.position, o.target FROM targets t CROSS JOIN {view.proposals} p"
        " JOIN targets o ON o.proposal = p.id WHERE t.target = ? AND p.id = t.proposal"
        f" AND o.position <> t.position AND p.action = 'link' AND {in_force} ORDER BY p.decided_at",
        *(id, *bound),
    )
    return [(link, label, position == 0, other) for link, label, position, other in rows]


def targets(db: Database, ids: Sequence[str]) -> dict[str, list[str]]:
    """The ids that each proposal aims at. Like any id, they go through `by_id` to be shown."""
    sql = "SELECT proposal, target FROM targets WHERE proposal IN (?*) ORDER BY position"
    return grouped(db.rows(sql, list(ids)) if ids else ())


def aiming_at(db: Database, id: str) -> list[str]:
    """The ids of the proposals that have this one as a target."""
    return db.column("SELECT proposal FROM targets WHERE target = ?", id)


class StoredPatch(NamedTuple):
    id: str
    name: str
    workarea: str
    author: str
    created_at: int
    reverts: str | None
    members: str  # ids, between spaces


def patches(
    db: Database, paths: Collection[str], ids: list[str] | None = None
) -> list[StoredPatch]:
    """All of them, or those with these ids. Newest first."""
    where, bound = ("TRUE", []) if ids is None else ("h.id IN (?*)", [ids])
    rows = db.rows(
        "SELECT h.id, COALESCE(t.body, ''), h.workarea, h.author, h.created_at, h.reverts,"
        f" h.members FROM patches h LEFT JOIN texts t ON t.digest = h.name WHERE {where}"
        " AND h.workarea IN (?*) ORDER BY h.created_at DESC",
        *(*bound, list(paths)),
    )
    return list(map(StoredPatch._make, rows))


def patches_reverting(db: Database, id: str) -> list[str]:
    return db.column("SELECT id FROM patches WHERE reverts = ?", id)
