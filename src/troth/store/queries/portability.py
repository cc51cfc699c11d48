"""What an export reads, and how an imported journal takes the place of a new home's."""

from collections.abc import Iterable, Sequence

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
