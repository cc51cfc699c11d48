"""The store's `head` row, with its format and signed last entry, and the entries before it."""

import os
from collections.abc import Iterator

from troth.model import NamedTuple
from troth.store import schema
from troth.store.database import Database

_BATCH = 200


class Head(NamedTuple):
    seq: int
    at: int
    hash: str
    signature: str
    directory_stamp: str  # changes with anything that a `Directory` caches

    def is_ahead_of(self, now: int) -> bool:
        """Whether new entries would be dated over an hour late, to keep them after this one."""
        return self.at > now + 3600 * 10**6


def version(db: Database) -> int | None:
    """The store's format, or None if it has no tables yet. It works on every format."""
    found: int | None = db.value("SELECT version FROM head") if schema.exists(db, "head") else None
    return found


def read(db: Database) -> Head:
    """It also stops a process that was already running when a newer Troth migrated the store."""
    found, *rest = db.rows("SELECT version, seq, at, hash, signature, directory_stamp FROM head")[0]
    schema.check_version(found)
    return Head(*rest)


def write(db: Database, head: Head) -> None:
    db.run("UPDATE head SET seq = ?, at = ?, hash = ?, signature = ?, directory_stamp = ?", *head)


def expire_caches(db: Database) -> None:
    db.run("UPDATE head SET directory_stamp = ?", os.urandom(32).hex())


def file_is_sound(db: Database, *, thorough: bool = False) -> bool:
    """A check of SQLite's pages. PostgreSQL checks its own as it reads them."""
    check = "PRAGMA integrity_check(1)" if thorough else "PRAGMA quick_check(1)"
    return db.dialect != "sqlite" or db.value(check) == "ok"


def entries_back_from(
    db: Database, before: int, about: list[str]
) -> Iterator[list[tuple[int, str, str, str]]]:
    """Batches of time, actor, action and body: of all entries, or those `about` some ids."""
    from troth.store import entries  # which no hook needs

    mentions = " OR ".join(["body LIKE ?"] * len(about)) or "TRUE"
    seq = 2**62
    while rows := entries.select(
        db,
        f"seq < ? AND at < ? AND ({mentions}) ORDER BY seq DESC LIMIT {_BATCH}",
        *(seq, before, *(f'%"id":"{id}"%' for id in about)),
    ):
        seq = rows[-1].seq
        yield [(row.at, row.actor, row.action, row.body) for row in rows]
