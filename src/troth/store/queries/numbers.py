"""Numbers and ids for new rows."""

from typing import Literal

from troth.store.database import Database

Numbered = Literal["sessions", "episodes", "memories"]
Identified = Literal["proposals", "patches"]


def next_no(db: Database, table: Numbered) -> int:
    return 1 + int(db.value(f"SELECT MAX(no) FROM {table}") or 0)


def is_taken(db: Database, table: Identified, id: str) -> bool:
    return bool(db.value(f"SELECT 1 FROM {table} WHERE id = ?", id))
