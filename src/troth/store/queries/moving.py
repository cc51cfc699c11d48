"""What there is to move from a workarea. Only for one that is the person's alone, or their own
sessions: these queries do not go through a view."""

from collections.abc import Collection, Sequence

from troth.store.database import Database
from troth.store.queries.storing import Session, select_sessions

_LONGEST_TURN = 4000  # characters: enough for a command and the start of its output


def sessions_in(db: Database, person: str, workareas: Sequence[str]) -> list[Session]:
    """The newest first."""
    where = "workarea IN (?*) ORDER BY started_at DESC, no"
    return select_sessions(db, person, where, [*workareas])


def tool_turns(db: Database, session: int) -> list[tuple[int | None, str]]:
    return db.rows(
        "SELECT e.call, substr(t.body, 1, ?) FROM episodes e JOIN texts t ON t.digest = e.text"
        " WHERE e.session = ? AND e.role = 'tool' ORDER BY e.position",
        *(_LONGEST_TURN, session),
    )


def proposals_in(db: Database, workarea: str) -> list[str]:
    """Whatever their state. A step of the workarea's own status is not one."""
    sql = "SELECT id FROM proposals WHERE workarea = ? AND action <> 'status' ORDER BY proposed_at"
    return db.column(sql, workarea)


def typed_in(db: Database, workarea: str, since: int) -> list[str]:
    """The memories that were made from that time on, and quote no session."""
    return db.column(
        "SELECT id FROM memories m WHERE workarea = ? AND recorded_at >= ? AND NOT EXISTS"
        " (SELECT 1 FROM evidence v WHERE v.memory = m.id AND v.episode IS NOT NULL) ORDER BY no",
        *(workarea, since),
    )


def learned_from(db: Database, workarea: str, sessions: Sequence[int]) -> list[str]:
    """The memories that quote these sessions and no other."""
    quotes = "SELECT v.memory FROM evidence v JOIN episodes e ON e.no = v.episode WHERE e.session"
    return db.column(
        f"SELECT id FROM memories WHERE workarea = ? AND id IN ({quotes} IN (?*))"
        f" AND id NOT IN ({quotes} NOT IN (SELECT no FROM sessions WHERE no IN (?*))) ORDER BY no",
        *(workarea, [*sessions], [*sessions]),
    )


def with_history(db: Database, workarea: str, ids: Sequence[str]) -> list[str]:
    """These memories, their other versions, and the proposals about any of them."""
    found, new = set(ids), set(ids)
    while new:
        around = db.column(
            "SELECT p.id FROM targets t JOIN proposals p ON p.id = t.proposal"
            " WHERE t.target IN (?*) AND p.workarea = ? AND p.action <> 'topic'"
            " UNION SELECT old.id FROM targets t JOIN proposals p ON p.id = t.proposal"
            " JOIN proposals old ON old.id = t.target WHERE t.proposal IN (?*)"
            " AND p.action IN ('supersede', 'merge') AND old.workarea = ?",
            *([*new], workarea, [*new], workarea),
        )
        new = {*around, *restored_from(db, new)} - found
        found |= new
    return sorted(found)


def restored_from(db: Database, ids: Collection[str]) -> list[str]:
    """The retired memories that these brought back, where no successor was left to replace.

    No entry links the two, so they are known by having the same words, person and workarea.
    """
    return db.column(
        "WITH RECURSIVE heirs (origin, id, state) AS ("
        " SELECT old.id, old.id, old.state FROM memories m"
        " JOIN memories old ON old.fingerprint = m.fingerprint AND old.workarea = m.workarea"
        " JOIN proposals a ON a.id = m.id JOIN proposals b ON b.id = old.id"
        " WHERE m.id IN (?*) AND old.id <> m.id AND old.state = 'retired' AND a.person = b.person"
        " UNION SELECT h.origin, p.id, p.state FROM heirs h JOIN targets t ON t.target = h.id"
        " JOIN proposals p ON p.id = t.proposal WHERE p.action IN ('supersede', 'merge'))"
        " SELECT origin FROM heirs EXCEPT SELECT origin FROM heirs WHERE state = 'approved'",
        [*ids],
    )


def current_memories(db: Database, ids: Sequence[str]) -> list[str]:
    sql = "SELECT id FROM memories WHERE id IN (?*) AND state IN ('held', 'approved') ORDER BY no"
    return db.column(sql, [*ids])


def with_decisions(db: Database, workareas: Sequence[str]) -> set[str]:
    """Those of the workareas where anything was approved."""
    sql = "SELECT DISTINCT workarea FROM memories WHERE state = 'approved' AND workarea IN (?*)"
    return set(db.column(sql, [*workareas]))
