"""OpenClaw's database, whose rows are pi's entries. It holds credentials too: stay out of those."""

from collections.abc import Iterator

import apsw

from troth.capture.transcripts.reader import Stored
from troth.capture.transcripts.readers.pi import Pi
from troth.capture.transcripts.records import MAX_RECORD_BYTES, Unreadable, cell, string
from troth.store.compression import zstd


def sessions(db: apsw.Connection) -> Iterator[Stored]:
    query = "SELECT session_id, count(*), max(seq), max(rowid) FROM transcript_events GROUP BY 1"
    for name, *version in db.execute(query).fetchall():
        yield Stored(Pi(host="openclaw", name=string(name)), version, _events(db, name))


def _events(db: apsw.Connection, name: "apsw.SQLiteValue") -> Iterator[object]:
    columns = [row[1] for row in db.execute("PRAGMA table_info(transcript_events)")]
    packed = "event_zstd" if "event_zstd" in columns else "NULL"
    query = f"SELECT event_json, {packed} FROM transcript_events WHERE session_id = ? ORDER BY seq"
    for plain, compressed in db.execute(query, (name,)):
        try:
            if plain is None and isinstance(compressed, bytes):
                plain = zstd.ZstdDecompressor().decompress(compressed, MAX_RECORD_BYTES + 1)
        except zstd.ZstdError:
            plain = Unreadable("is damaged zstd data")
        yield cell(plain)
