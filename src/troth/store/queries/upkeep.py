"""What upkeep reads: the approved memories in a view, their use, and what was proposed before."""

from collections.abc import Collection

from troth.model.access import Key
from troth.model.memory import Signal
from troth.store.pairs import grouped
from troth.store.queries.portability import KEPT, Kept
from troth.store.view import View

Approved = Kept  # one that is approved, and valid now


def approved(view: View) -> list[Approved]:
    """Oldest first."""
    visible, bound = view.visible(by_shelf=True)
    rows = view.db.rows(
        f"SELECT {KEPT} FROM memories m CROSS JOIN proposals p"
        f" WHERE p.id = m.id AND {visible} AND m.state = 'approved'",
        *bound,
    )
    return sorted(map(Approved._make, rows))


def signals(view: View) -> dict[str, list[tuple[Signal, int]]]:
    """Each memory's signals with their times, oldest first."""
    visible, bound = view.visible()
    rows = view.db.rows(
        "SELECT m.id, g.signal, g.at FROM signals g CROSS JOIN memories m"
        f" WHERE m.id = g.memory AND {visible} ORDER BY g.seq",
        *bound,
    )
    return grouped((id, (signal, at)) for id, signal, at in rows)


def without_evidence(view: View) -> set[str]:
    where = "NOT EXISTS (SELECT 1 FROM evidence WHERE memory = m.id)"
    return {id for (id,) in view.select("m.id", where)}


def unfounded(view: View) -> set[str]:
    """The memories whose premises have all ended, counting only premises that the reader sees."""
    ids = view.db.column(
        "SELECT v.memory FROM evidence v JOIN proposals p ON p.id = v.premise"
        " WHERE v.premise IS NOT NULL AND p.workarea IN (?*) GROUP BY v.memory"
        " HAVING SUM(CASE WHEN p.state IN ('held', 'approved') THEN 1 ELSE 0 END) = 0",
        list(view.scope.workareas),
    )
    return set(ids)


def tombstones(view: View, key: Key) -> int:
    """How many of a person's memories have ended. An agent's key counts only its own."""
    count: int = view.db.value(
        "SELECT COUNT(*) FROM proposals WHERE state IN ('retired', 'rejected', 'erased')"
        " AND memory IS NOT NULL AND person = ? AND workarea IN (?*) AND ? IN ('', proposer)",
        *(key.person, list(view.scope.workareas), "" if key.human else key.name),
    )
    return count


def earlier_changes(view: View, key: Key, reviewed: Collection[str]) -> set[tuple[str, str]]:
    """Pairs of a memory's id and a purpose not to propose again, or `waiting` if a change waits.

    A purpose is an action that was rejected, `topic` once it was offered one, and `L1` or
    `procedure` once such a memory has drawn on it.
    """
    aimed = "FROM proposals p JOIN targets t ON t.proposal = p.id WHERE p.action <> 'add'"
    drawn_on = (
        "FROM evidence v JOIN memories m ON m.id = v.memory"
        " WHERE v.premise IS NOT NULL AND (m.author = ? OR +m.shelf IN (?*))"
    )
    drawer = key.service("upkeep").name, list(view.shelves)
    rows = view.db.rows(
        f"SELECT t.target, CASE p.state WHEN 'held' THEN 'waiting' ELSE p.action END {aimed}"
        " AND p.action IN ('retire', 'supersede', 'merge', 'decay', 'reaffirm')"
        # A rejected supersession by an approved memory says nothing against that memory.
        " AND (p.state = 'held' OR (p.state = 'rejected'"
        " AND (t.position = 0 OR p.memory IS NOT NULL))) AND (p.person = ? OR p.workarea IN (?*))"
        f" UNION ALL SELECT t.target, 'topic' {aimed}"
        " AND p.action = 'topic' AND (p.person = ? OR p.shared_at IS NOT NULL)"
        f" UNION ALL SELECT v.premise, 'L1' {drawn_on} AND m.layer = 'L1'"
        f" UNION ALL SELECT v.premise, 'procedure' {drawn_on} AND m.kind = 'procedure'",
        *(key.person, list(reviewed), key.person, *drawer, *drawer),
    )
    return set(rows)
