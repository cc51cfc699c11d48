"""An erasure. Its texts are there when it is first applied, and gone when it is replayed.

So it sets outright every column that was copied from one of them, and removes every row that
depended on one: both ways then end in the same tables.
"""

from collections.abc import Callable

from msgspec import structs

from troth.model import events
from troth.model.workarea import UNIVERSE
from troth.store.projection import work
from troth.store.projection.change import Change, handles
from troth.store.projection.proposals import remarks

Copies = Callable[[Change, events.Digest | None], dict[str, object]]


def _details(change: Change, digest: events.Digest | None) -> dict[str, object]:
    return structs.asdict(change.words(digest, events.SessionWords))


def _branch(change: Change, digest: events.Digest | None) -> dict[str, object]:
    return {"branch": change.words(digest, events.MemoryWords).branch}


# Each column that names a text which may be replaced, with its row's key and what it copies.
_PLACES: list[tuple[str, str, str, Copies]] = [
    ("episodes", "no", "text", lambda change, _: {"changed": change.seq}),
    ("evidence", "memory, seq, position", "content", lambda c, d: {"quote": c.text(d) or ""}),
    ("proposals", "id", "content", remarks),
    ("proposals", "id", "verdict", lambda change, digest: {"reason": change.text(digest)}),
    ("memories", "no", "content", _branch),
    ("sessions", "no", "details", _details),
    ("sessions", "no", "summary", lambda *_: {}),
    ("workareas", "path", "crew", lambda *_: {}),
    ("patches", "id", "name", lambda *_: {}),
]


@handles
def _erased(change: Change, event: events.Erased) -> None:
    db = change.db
    nos = db.column("SELECT no FROM memories WHERE id IN (?*)", event.proposals)
    db.run(
        "UPDATE memories SET state = 'erased', text = '', about = NULL, token = NULL, value = NULL,"
        " negated = 0, tags = '[]', label = NULL, branch = NULL, shelf = NULL, content = NULL,"
        " triggers = NULL, changed = ? WHERE no IN (?*)",
        *(change.seq, nos),
    )
    db.run("DELETE FROM standings WHERE memory IN (?*)", nos)
    db.run("DELETE FROM disputes WHERE memory IN (?*) OR other IN (?*)", nos, nos)
    db.run("DELETE FROM evidence WHERE memory IN (?*)", event.proposals)
    db.run("DELETE FROM signals WHERE memory IN (?*)", event.proposals)
    db.run("DELETE FROM reopened WHERE id IN (?*)", event.proposals)
    db.run("UPDATE proposals SET state = 'erased' WHERE id IN (?*)", event.proposals)
    db.run(
        "UPDATE episodes SET shelf = NULL, speaker = NULL, text = NULL, changed = ?"
        " WHERE no IN (?*)",
        *(change.seq, event.episodes),
    )
    db.run(
        "UPDATE episodes SET speaker = NULL, changed = ? WHERE no IN (?*)",
        change.seq,
        event.unnamed,
    )
    db.run("UPDATE evidence SET episode = NULL WHERE episode IN (?*)", event.episodes)
    db.run(
        "UPDATE sessions SET name = '', host = NULL, path = NULL, cwd = NULL, branch = NULL,"
        " started_by = NULL, details = NULL, erased = 1 WHERE no IN (?*)",
        event.sessions,
    )
    for table, key, column, copies in _PLACES:
        where = " AND ".join(f"{part} = ?" for part in key.split(", "))
        for old, *row in db.rows(
            f"SELECT {column}, {key} FROM {table} WHERE {column} IN (?*)", list(event.texts)
        ):
            values = {column: event.texts[old], **copies(change, event.texts[old])}
            assignments = ", ".join(f"{name} = ?" for name in values)
            db.run(f"UPDATE {table} SET {assignments} WHERE {where}", *values.values(), *row)
    db.run(
        "UPDATE episodes SET unchecked = 0 WHERE unchecked = 1 AND session IN"
        " (SELECT no FROM sessions WHERE erased = 1 OR (host IS NULL AND name <> ''))"
    )
    work.record_again(change)
    for path, blocks in ((UNIVERSE, event.blocked), *event.blocked_in.items()):
        db.run_many(
            "INSERT INTO blocked VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [(*block, path) for block in blocks],
        )
