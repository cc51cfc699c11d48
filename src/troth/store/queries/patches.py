"""Patches: named sets of proposals."""

from collections.abc import Collection
from typing import NamedTuple

from troth.store.database import Database


class StoredPatch(NamedTuple):
    id: str
    name: str
    workarea: str
    author: str
    created_at: int
    reverts: str | None
    members: str  # ids, between spaces


def in_workareas(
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


def reverting(db: Database, id: str) -> list[str]:
    return db.column("SELECT id FROM patches WHERE reverts = ?", id)
