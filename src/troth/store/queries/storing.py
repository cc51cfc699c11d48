"""What storing a person's turns must know first: what is there already."""

from collections.abc import Sequence

from troth.model import NamedTuple
from troth.model.access import Key
from troth.store.database import Database


class Session(NamedTuple):
    """A row of `sessions`."""

    no: int
    workarea: str
    started_at: int
    turns: int = 0
    name: str = ""
    host: str | None = None
    path: str | None = None
    cwd: str | None = None
    branch: str | None = None
    started_by: str | None = None
    details: str = ""  # the digest of its words


class OldTurn(NamedTuple):
    """A turn that format 1's readers stored."""

    no: int
    position: int
    at: int
    fingerprint: int
    role: str
    kind: str | None


def select_sessions(db: Database, person: str, where: str, *parameters: object) -> list[Session]:
    """Of a person's that are not erased. `where` may go on with an order."""
    sql = f"SELECT {', '.join(Session._fields)} FROM sessions s WHERE person = ? AND erased = 0"
    return [*map(Session._make, db.rows(f"{sql} AND {where}", person, *parameters))]


def sessions_named(db: Database, person: str, names: list[str]) -> list[Session]:
    return select_sessions(db, person, "name IN (?*) ORDER BY no", names)


def copies(db: Database, fingerprints: list[int]) -> list[tuple[int, int, int, str]]:
    """The fingerprint, session, position and workarea of each stored turn that has one of them.

    A turn's fingerprint is keyed by its person, so these are all one person's.
    """
    return db.rows(
        "SELECT e.fingerprint, e.session, e.position, s.workarea FROM episodes e"
        " JOIN sessions s ON s.no = e.session WHERE e.fingerprint IN (?*)",
        list(set(fingerprints)),
    )


def old_turns(db: Database, session: int, start: int = 0) -> list[OldTurn]:
    rows = db.rows(
        "SELECT no, position, at, fingerprint, role, kind FROM episodes"
        " WHERE session = ? AND position >= ? AND unchecked = 1 ORDER BY position",
        *(session, start),
    )
    return [OldTurn(*row) for row in rows]


def old_sessions(db: Database, key: Key, no: int | None = None) -> list[Session]:
    """The key's sessions that format 1 began, and that have a transcript."""
    first = "SELECT e.unchecked FROM episodes e WHERE e.session = s.no ORDER BY e.position LIMIT 1"
    where = f"path IS NOT NULL AND no {'>' if no is None else '='} ? AND ({first}) = 1"
    return [s for s in select_sessions(db, key.person, where, no or 0) if key.reaches(s.workarea)]


def unchecked_times(db: Database, person: str, workarea: str, sessions: Sequence[str]) -> set[int]:
    """When the turns were said that format 1's readers stored in the sessions with these names."""
    return set(
        db.column(
            "SELECT e.at FROM sessions s JOIN episodes e ON e.session = s.no"
            " WHERE s.person = ? AND s.name IN (?*) AND s.workarea = ? AND e.unchecked = 1",
            *(person, [*sessions], workarea),
        )
    )


def turns_of(
    db: Database, person: str, workarea: str, sessions: Sequence[str], positions: range
) -> set[tuple[int, str, str]]:
    """The position, role and text of some turns of the sessions with these names."""
    rows = db.rows(
        "SELECT e.position, e.role, t.body FROM sessions s JOIN episodes e ON e.session = s.no"
        " JOIN texts t ON t.digest = e.text WHERE s.person = ? AND s.name IN (?*)"
        " AND s.workarea = ? AND e.position >= ? AND e.position < ?",
        *(person, [*sessions], workarea, positions.start, positions.stop),
    )
    return {(position, role, text) for position, role, text in rows}
