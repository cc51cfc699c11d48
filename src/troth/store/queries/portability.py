"""What exporting, sharing and syncing read, and how an imported journal becomes a new home's."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from troth.model.episode import Role
from troth.model.events import ApprovingPolicy
from troth.model.memory import Kind, Layer, Source, State
from troth.model.review import Action
from troth.store import schema, texts
from troth.store.database import Database
from troth.store.pairs import grouped
from troth.store.view import NEVER, View


def has_entry(db: Database, seq: int, hash: str) -> bool:
    return bool(db.value("SELECT 1 FROM journal WHERE seq = ? AND hash = ?", seq, hash))


def has_key(db: Database, name: str) -> bool:
    return bool(db.value("SELECT 1 FROM keys WHERE name = ?", name))


def create_staging(db: Database, last: tuple[int, int, str, str] | None) -> None:
    """The tables that an export is read into, to be checked. `last` is its signed head."""
    schema.create(db, f"{schema.JOURNAL}; {schema.WORKING}")
    if last:
        db.run("INSERT INTO head VALUES (?, ?, ?, ?, ?, '')", schema.VERSION, *last)


def add_entries(db: Database, rows: Iterable[Sequence[object]]) -> None:
    db.run_many("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", rows)


def replace_journal(db: Database, staged: Database) -> None:
    from troth.store.copying import copy_journal, copy_rows

    db.run("DELETE FROM journal")
    texts.delete_all(db)
    copy_journal(staged, db)
    for table in ("scratchpad", "cursors"):
        copy_rows(staged, db, table)


def replace_tables(db: Database, replayed: Database) -> None:
    from troth.store.copying import copy_rows

    for table in schema.DERIVED_TABLES:
        db.run(f"DELETE FROM {table}")
        copy_rows(replayed, db, table)


def memories_after(view: View, no: int, awaiting: list[str], limit: int) -> dict[int, str]:
    """Ids by number: of those in view, of those that were until they were retired, and of the
    person's own held ones in `awaiting`."""
    seen, bound = view.visible()
    return dict(
        view.db.rows(
            "SELECT m.no, m.id FROM memories m CROSS JOIN proposals p"
            " WHERE p.id = m.id AND m.no > ?"
            f" AND ({seen} OR (p.state = 'held' AND p.person = ? AND m.workarea IN (?*))"
            " OR (p.state = 'retired' AND (p.shared_at IS NOT NULL OR p.self_signed = 1) AND EXISTS"
            " (SELECT 1 FROM standings s WHERE s.memory = m.no AND +s.shelf IN (?*))))"
            f" ORDER BY m.no LIMIT {limit}",  # as a parameter, SQLite would compile it each time
            *(no, *bound, view.person, awaiting, list(view.shelves)),
        )
    )


def was_imported(db: Database, importer: str, path: str, fingerprint: int, valid_from: int) -> bool:
    """Whatever became of it in review. Only the importer's own memories count."""
    return bool(
        db.value(
            "SELECT 1 FROM memories WHERE fingerprint = ? AND author = ? AND workarea = ?"
            " AND state <> 'erased' AND COALESCE(valid_from, 0) = ?",
            *(fingerprint, importer, path, valid_from),
        )
    )


class Kept(NamedTuple):
    """A memory with how it stands."""

    no: int
    id: str
    workarea: str
    state: State
    text: str
    kind: Kind
    layer: Layer
    about: str | None
    token: str
    value: str | None
    negated: int
    tags: str  # JSON
    triggers: str | None  # JSON
    certainty: float
    said_at: int
    valid_from: int | None
    valid_until: int | None
    shelf: int | None
    holds_from: int
    fingerprint: int
    action: Action
    self_signed: int
    decided_at: int  # 0 while it waits
    shared_at: int | None  # None unless it was approved for everyone
    policy: ApprovingPolicy | None

    @property
    def was_approved(self) -> bool:
        return bool(self.shared_at or self.self_signed)


# The columns of `memories m` and `proposals p` that make one.
KEPT = ", ".join(f"m.{name}" for name in Kept._fields[:-5])
KEPT += ", p.action, p.self_signed, COALESCE(p.decided_at, 0), p.shared_at, p.policy"


def kept(view: View, paths: Collection[str]) -> list[Kept]:
    """The person's own and those approved for everyone, whatever became of them. Oldest first."""
    rows = view.db.rows(
        f"SELECT {KEPT} FROM memories m JOIN proposals p ON p.id = m.id WHERE m.workarea IN (?*)"
        " AND (p.person = ? OR p.shared_at IS NOT NULL) ORDER BY m.no",
        *([path for path in paths if path in view.scope.workareas], view.person),
    )
    return list(map(Kept._make, rows))


def replaced(view: View, paths: Collection[str]) -> dict[str, list[str]]:
    """The ids that each memory takes the place of, or would once approved."""
    rows = view.db.rows(
        "SELECT p.id, t.target FROM proposals p JOIN targets t ON t.proposal = p.id"
        " WHERE p.action <> 'add' AND p.action IN ('supersede', 'merge') AND p.memory IS NOT NULL"
        " AND p.workarea IN (?*) ORDER BY t.position",
        [path for path in paths if path in view.scope.workareas],
    )
    return dict(grouped(rows))


def trust(db: Database, person: str, path: str) -> tuple[str, str, str] | None:
    """The remote and branch that a person trusts for a workarea, and the key that said so."""
    sql = "SELECT remote, branch, set_by FROM trusts WHERE person = ? AND workarea = ?"
    row = db.row(sql, person, path)
    return (row[0], row[1], row[2]) if row else None


def quotes(view: View, paths: Collection[str]) -> dict[str, list[str]]:
    """Of the person's own memories, by id."""
    rows = view.db.rows(
        "SELECT v.memory, v.quote FROM evidence v JOIN proposals p ON p.id = v.memory"
        " WHERE v.quote <> '' AND p.person = ? AND p.workarea IN (?*) ORDER BY v.seq, v.position",
        *(view.person, [path for path in paths if path in view.scope.workareas]),
    )
    return grouped(rows)


def brief_marks(view: View, paths: Collection[str]) -> dict[str, str]:
    """The id of each memory in a brief, with that of the proposal that put it there."""
    in_force, bound = view.in_force()
    return dict(
        view.db.rows(
            "SELECT t.target, p.id FROM proposals p JOIN targets t ON t.proposal = p.id"
            f" WHERE p.action = 'brief' AND p.workarea IN (?*) AND {in_force}",
            *(list(paths), *bound),
        )
    )


def suspected(view: View, paths: Collection[str]) -> list[tuple[str, str]]:
    """The ids of the pairs in dispute, apart from those whose claims say so by themselves."""
    own = [path for path in paths if path in view.scope.workareas]
    return view.db.rows(
        "SELECT a.id, b.id FROM disputes d JOIN memories a ON a.no = d.memory"
        " JOIN memories b ON b.no = d.other WHERE d.cause <> 'claim' AND d.until = ?"
        " AND a.workarea IN (?*) AND b.workarea IN (?*)",
        *(NEVER, own, own),
    )


class SentSession(NamedTuple):
    workarea: str
    erased: int
    turns: int
    started_at: int
    words: str | None  # JSON
    changed: int  # the last journal entry that touched one of its turns


class SentTurn(NamedTuple):
    position: int
    role: Role
    source: Source
    at: int
    text: str
    speaker: str | None
    kind: str | None
    call: int | None
    utc_offset: int | None
    unchecked: int


def sessions(view: View, paths: Collection[str]) -> dict[int, SentSession]:
    """The person's own, erased ones too, by number."""
    rows = view.db.rows(
        "SELECT s.no, s.workarea, s.erased, s.turns, s.started_at, t.body,"
        " (SELECT COALESCE(MAX(changed), 0) FROM episodes WHERE session = s.no)"
        " FROM sessions s LEFT JOIN texts t ON t.digest = s.details"
        " WHERE s.person = ? AND s.workarea IN (?*) ORDER BY s.no",
        *(view.person, [path for path in paths if path in view.scope.workareas]),
    )
    return {row[0]: SentSession._make(row[1:]) for row in rows}


def turns(view: View, session: int) -> list[SentTurn]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT e.position, e.role, e.source, e.at, t.body, e.speaker, e.kind, e.call,"
        " e.utc_offset, e.unchecked FROM episodes e JOIN texts t ON t.digest = e.text"
        f" WHERE e.session = ? AND {own} ORDER BY e.position",
        *(session, *bound),
    )
    return list(map(SentTurn._make, rows))


def turn_numbers(view: View, session: int, positions: Collection[int]) -> dict[int, int]:
    own, bound = view.own_turns()
    sql = "SELECT e.position, e.no FROM episodes e WHERE e.session = ? AND e.position IN (?*)"
    return dict(view.db.rows(f"{sql} AND {own}", session, list(positions), *bound))


def erased_turns(view: View, sessions: list[int]) -> dict[int, list[int]]:
    """Their positions, in the person's sessions that are not erased whole."""
    rows = view.db.rows(
        "SELECT e.session, e.position FROM sessions s JOIN episodes e ON e.session = s.no"
        " WHERE s.no IN (?*) AND s.person = ? AND s.workarea IN (?*) AND s.erased = 0"
        " AND e.text IS NULL",
        *(sessions, view.person, list(view.scope.workareas)),
    )
    return grouped(rows)
