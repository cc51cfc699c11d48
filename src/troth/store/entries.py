"""Storing the journal's entries, and reading them back.

Lists of turns are most of a journal, and no query looks inside them, so on SQLite the long ones are
compressed. Read through here any body that may be one. PostgreSQL compresses by itself.
"""

from collections.abc import Iterable

from troth.store.chain import Entry
from troth.store.database import Database, Row
from troth.store.packs import compress, decompress

_TURNS = "session.turns_added"
_LONG = 2000  # characters


def add(db: Database, entries: Iterable[Row]) -> None:
    rows = map(_packed, entries) if db.dialect == "sqlite" else entries
    db.run_many("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", rows)


def select(db: Database, where: str, *parameters: object) -> list[Entry]:
    """`where` may go on with an order and a limit."""
    return [*map(unpacked, db.rows(f"SELECT * FROM journal WHERE {where}", *parameters))]


def unpacked(row: Row) -> Entry:
    entry = Entry._make(row[:6])
    if entry.action == _TURNS and isinstance(row[4], bytes):
        return entry._replace(body=decompress(row[4]).decode())
    return entry


def _packed(entry: Row) -> Row:
    seq, at, actor, action, body, entry_hash = entry
    if action == _TURNS and len(body) >= _LONG:
        body = compress(body.encode(), level=1)  # more effort gains nothing on digests
    return seq, at, actor, action, body, entry_hash
