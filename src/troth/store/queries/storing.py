"""What storing a person's turns must know first: what is there already."""

from collections.abc import Sequence

from troth.model import NamedTuple
from troth.model.access import Key
from troth.store.database import Database


class Session(NamedTuple):
    no: int
    workarea: str
    turns: int
    last_at: int
    cwd: str | None = None


class Copy(NamedTuple):
    """A stored turn with a given fingerprint."""

    fingerprint: int
    session: int
    position: int
    workarea: str


class OldTurn(NamedTuple):
    """A turn that format 1's readers stored."""

    no: int
    position: int
    at: int
    fingerprint: int
    role: str
    kind: str | None


def sessions_named(db: Database, person: str, names: list[str]) -> list[Session]:
    rows = db.rows(
        "SELECT no, workarea, turns, last_at, cwd FROM sessions WHERE person = ? AND name IN (?*)"
        " ORDER BY no",
        *(person, names),
    )
    return [Session(*row) for row in rows]


def copies(db: Database, fingerprints: list[int]) -> list[Copy]:
    """A turn's fingerprint is keyed by its person, so these are all one person's."""
    rows = db.rows(
        "SELECT e.fingerprint, e.session, e.position, s.workarea FROM episodes e"
        " JOIN sessions s ON s.no = e.session WHERE e.fingerprint IN (?*)",
        list(set(fingerprints)),
    )
    return [Copy(*row) for row in rows]


def old_turns(db: Database, session: int, start: int = 0) -> list[OldTurn]:
    rows = db.rows(
        "SELECT no, position, at, fingerprint, role, kind FROM episodes"
        " WHERE session = ? AND position >= ? AND unchecked = 1 ORDER BY position",
        *(session, start),
    )
    return [OldTurn(*row) for row in rows]


def old_sessions(db: Database, key: Key, no: int | None = None) -> list[tuple[int, str, str, str]]:
    """The number, name, transcript and workarea of the key's sessions that format 1 began."""
    rows = db.rows(
        "SELECT no, name, path, workarea FROM sessions s WHERE person = ? AND path IS NOT NULL"
        f" AND no {'>' if no is None else '='} ? AND (SELECT e.unchecked FROM episodes e"
        " WHERE e.session = s.no ORDER BY e.position LIMIT 1) = 1",
        *(key.person, no or 0),
    )
    return [row for row in rows if key.reaches(row[3])]


def old_tool_turns(db: Database, session: int) -> list[OldTurn]:
    return [turn for turn in old_turns(db, session) if turn.role == "tool"]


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
