"""What exporting, sharing and syncing read, and how an imported journal becomes a new home's."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from troth.model.memory import Kind, Layer, State
from troth.model.review import Action
from troth.store import schema
from troth.store.database import Database
from troth.store.view import View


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


def add_texts(db: Database, rows: Iterable[Sequence[object]]) -> None:
    db.run_many("INSERT INTO texts VALUES (?, ?, ?)", rows)


def replace_journal(db: Database, staged: Database) -> None:
    from troth.store.copying import copy_rows

    db.run("DELETE FROM journal")
    db.run("DELETE FROM texts")
    for table in ("journal", "texts", "scratchpad", "cursors"):
        copy_rows(staged, db, table)


def memories_after(view: View, no: int, awaiting: list[str], limit: int) -> dict[int, str]:
    """Ids by number: of those in view, and of the person's own held ones in `awaiting`."""
    seen, bound = view.visible()
    return dict(
        view.db.rows(
            "SELECT m.no, m.id FROM memories m CROSS JOIN proposals p"
            " WHERE p.id = m.id AND m.no > ?"
            f" AND ({seen} OR (p.state = 'held' AND p.person = ? AND m.workarea IN (?*)))"
            " ORDER BY m.no LIMIT ?",
            *(no, *bound, view.person, awaiting, limit),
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

    id: str
    no: int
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
    fingerprint: int
    action: Action
    self_signed: int
    shared_at: int | None
    policy: str | None

    @property
    def was_approved(self) -> bool:
        return bool(self.shared_at or self.self_signed)


_KEPT = ", ".join(f"{'m' if n < 19 else 'p'}.{name}" for n, name in enumerate(Kept._fields))


def kept(view: View, paths: Collection[str]) -> list[Kept]:
    """The person's own and those approved for everyone, whatever became of them. Oldest first."""
    rows = view.db.rows(
        f"SELECT {_KEPT} FROM memories m JOIN proposals p ON p.id = m.id WHERE m.workarea IN (?*)"
        " AND (p.person = ? OR p.shared_at IS NOT NULL) ORDER BY m.no",
        *([path for path in paths if path in view.scope.workareas], view.person),
    )
    return list(map(Kept._make, rows))


def replaced(view: View, paths: Collection[str]) -> dict[str, list[str]]:
    """The ids that each memory takes the place of, or would once approved."""
    found: dict[str, list[str]] = {}
    for id, target in view.db.rows(
        "SELECT p.id, t.target FROM proposals p JOIN targets t ON t.proposal = p.id"
        " WHERE p.action <> 'add' AND p.action IN ('supersede', 'merge') AND p.memory IS NOT NULL"
        " AND p.workarea IN (?*) ORDER BY t.position",
        [path for path in paths if path in view.scope.workareas],
    ):
        found.setdefault(id, []).append(target)
    return found


def trust(db: Database, person: str, path: str) -> tuple[str, str, str] | None:
    """The remote and branch that a person trusts for a workarea, and the key that said so."""
    sql = "SELECT remote, branch, set_by FROM trusts WHERE person = ? AND workarea = ?"
    row = db.row(sql, person, path)
    return (row[0], row[1], row[2]) if row else None
