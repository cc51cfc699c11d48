"""Writing and deleting the texts that the journal names. Queries read them from `texts`.

Tools' calls and output are nine tenths of a coding session's bytes, and repeat each other. On
SQLite, those that arrive together are compressed together with the agent's replies, in packs, and
`texts` is a view that unpacks them. All else stays plain, so a hook that reads unpacks nothing.
PostgreSQL compresses by itself, and there `texts` is a plain table.
"""

from collections.abc import Collection, Container, Iterable, Sequence

from troth.store.database import Database, Row
from troth.store.packs import compress, decompress
from troth.store.sqlite import SqliteDatabase

_SMALLEST_PACK = 2_000  # characters: less gains too little
_FULL_PACK = 200_000  # more takes too long to unpack for one text
_PAGE = 200
_MEMBERS = "stored_texts t WHERE t.no BETWEEN p.first AND p.last AND t.pack = p.no"


def to_pack(roles: Sequence[str]) -> set[int]:
    """Which of some turns to compress, by their places. A chat without tools is small as it is."""
    return {n for n, role in enumerate(roles) if role != "user"} if "tool" in roles else set()


def add(db: Database, rows: Sequence[Row], packed: Container[int] = ()) -> None:
    """A row is a digest, a salt and a text. `packed` has the places of those to compress."""
    if not (packed and isinstance(db, SqliteDatabase)):
        add_plain(db, rows)
        return
    add_plain(db, [row for place, row in enumerate(rows) if place not in packed])
    pack, size = [], 0
    for row in (row for place, row in enumerate(rows) if place in packed):
        pack.append(row)
        size += len(row[2])
        if size >= _FULL_PACK:
            _add_pack(db, pack)
            pack, size = [], 0
    if size >= _SMALLEST_PACK:
        _add_pack(db, pack)
    else:
        add_plain(db, pack)


def add_plain(db: Database, rows: Iterable[Row]) -> None:
    table = "stored_texts" if db.dialect == "sqlite" else "texts"
    db.run_many(f"INSERT INTO {table} (digest, salt, body) VALUES (?, ?, ?)", rows)


def _add_pack(db: SqliteDatabase, rows: list[Row]) -> None:
    pack = db.value("SELECT COALESCE(MAX(no), 0) + 1 FROM packs")
    first = db.value("SELECT COALESCE(MAX(no), 0) + 1 FROM stored_texts")
    data, members = bytearray(), []
    for no, (digest, salt, text) in enumerate(rows, first):
        start = len(data)
        data += text.encode()
        members.append((no, digest, salt, pack, start, len(data) - start))
    # A salt takes half the room as bytes. One from an import need not be hexadecimal.
    salt = "IIF(LOWER(HEX(UNHEX(?3))) = ?3, UNHEX(?3), ?3)"
    db.run_many(f"INSERT INTO stored_texts VALUES (?1, ?2, {salt}, NULL, ?4, ?5, ?6)", members)
    db.run("INSERT INTO packs VALUES (?, ?, ?, ?)", pack, first, members[-1][0], compress(data))
    db.packs.clear()
    db.packs[pack] = bytes(data)  # the index is about to read it


def delete(db: Database, digests: Collection[str]) -> None:
    """A pack that had one of them is made anew from its other texts."""
    if db.dialect != "sqlite":
        db.run("DELETE FROM texts WHERE digest IN (?*)", list(digests))
        return
    packs = db.column("DELETE FROM stored_texts WHERE digest IN (?*) RETURNING pack", list(digests))
    for pack in sorted(set(packs) - {None}):
        _pack(db, db.column(f"SELECT digest FROM packs p, {_MEMBERS} AND p.no = ?", pack))
        db.run("DELETE FROM packs WHERE no = ?", pack)


def delete_all(db: Database) -> None:
    for table in ("stored_texts", "packs") if db.dialect == "sqlite" else ("texts",):
        db.run(f"DELETE FROM {table}")


def pack_turns(db: Database) -> None:
    """Compress the turns that are still plain, as they are after an import."""
    for session in db.column("SELECT no FROM sessions") if db.dialect == "sqlite" else ():
        turns = db.rows(
            "SELECT e.text, e.role FROM episodes e CROSS JOIN stored_texts t"
            " WHERE t.digest = e.text AND e.session = ? AND t.pack IS NULL ORDER BY e.position",
            session,
        )
        digests = [turns[place][0] for place in sorted(to_pack([role for _, role in turns]))]
        for start in range(0, len(digests), _PAGE):
            _pack(db, digests[start : start + _PAGE])


def _pack(db: Database, digests: list[str]) -> None:
    found = db.rows("SELECT digest, salt, body FROM texts WHERE digest IN (?*)", digests)
    by_digest = {row[0]: row for row in found}
    rows = [by_digest[digest] for digest in digests]
    db.run("DELETE FROM stored_texts WHERE digest IN (?*)", digests)
    add(db, rows, range(len(rows)))


def packs_have_more(db: Database) -> bool:
    """Whether any pack has bytes that belong to no text, as it would if an erased one stayed."""
    return any(
        len(decompress(db.value("SELECT data FROM packs WHERE no = ?", pack))) != size
        for pack, size in db.rows(f"SELECT no, (SELECT SUM(size) FROM {_MEMBERS}) FROM packs p")
    )
