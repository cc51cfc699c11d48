"""OpenCode: its database, and the older tree of one JSON file a session, message and part."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from troth.capture.transcripts.reader import Reader, Stored
from troth.capture.transcripts.records import Record, Unreadable, cell, dig, records_in, string
from troth.model.episode import Turn

if TYPE_CHECKING:
    import apsw

_SIZE_V1 = """SELECT total(octet_length(p.data)) FROM message m JOIN part p ON p.message_id = m.id
              WHERE m.session_id = s.id"""
_SIZE_V2 = """SELECT total(octet_length(data)) FROM session_message
              WHERE session_id = s.id AND type IN ('user', 'assistant')"""


class OpenCode(Reader):
    storage: str | None = None

    def locate(self, path: Path) -> None:
        self.storage = next((str(p.parent) for p in path.parents[:2] if p.name == "session"), None)

    def entries(self, record: Record) -> Iterator[Record]:
        if not self.storage:
            yield record
            return
        self.name, self.cwd = string(record.get("id")), string(record.get("directory"))
        self.delegated = bool(record.get("parentID"))
        for message in sorted(self._files("message", self.name), key=_created):
            yield {**message, "parts": self._files("part", message.get("id"))}

    def time(self, entry: Record) -> object:
        return dig(entry, "time", "created")

    def turns(self, entry: Record) -> Iterator[Turn]:
        role = entry.get("role")
        if role not in ("user", "assistant") or entry.get("summary") is True:
            return
        parts = records_in(entry.get("parts"))
        yield from self.message(role, [part for part in parts if _is_finished_text(part)])
        for part in parts:
            match part:
                case {"type": "tool", "state": {"status": "completed" | "error"} as state}:
                    yield from self.call(part.get("tool") or part.get("name"), dig(state, "input"))
                    output = dig(state, "output") or dig(state, "content") or dig(state, "error")
                    yield from self.result(output)

    def _files(self, kind: str, owner: object) -> list[Record]:
        folder = Path(self.storage or "", kind, Path(string(owner) or "-").name)
        return records_in([cell(path.read_bytes()) for path in sorted(folder.glob("*.json"))])


def _created(message: Record) -> float:
    created = dig(message, "time", "created")
    return created if isinstance(created, int | float) else 0


def _is_finished_text(part: Record) -> bool:
    streaming = dig(part, "time", "start") and not dig(part, "time", "end")
    return part.get("type") == "text" and not (
        streaming or part.get("synthetic") or part.get("ignored")
    )


def sessions(db: "apsw.Connection") -> Iterator[Stored]:
    """Version 2 has its own tables, and leaves version 1's in place beside them."""
    taken = set()
    for table, rows, size, messages in (
        ("session_v2", "session_message", _SIZE_V2, _messages_v2),
        ("session", "session_message", _SIZE_V2, _messages_v2),
        ("session", "part", _SIZE_V1, _messages),
    ):
        if not (db.table_exists(None, table) and db.table_exists(None, rows)):
            continue
        query = f"SELECT id, parent_id, directory, ({size}) FROM {table} s"
        for name, parent, directory, version in db.execute(query).fetchall():
            if version and name not in taken:
                taken.add(name)
                reader = OpenCode(
                    host="opencode",
                    name=string(name),
                    cwd=string(directory),
                    delegated=bool(parent),
                )
                yield Stored(reader, version, messages(db, name))


def _messages_v2(db: "apsw.Connection", session: "apsw.SQLiteValue") -> Iterator[object]:
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for role, data in db.execute(query, (session,)):
        if isinstance(message := cell(data), dict):
            parts = message.get("content", [{"type": "text", "text": message.get("text")}])
            message = {**message, "role": role, "parts": parts}
        yield message


def _messages(db: "apsw.Connection", session: "apsw.SQLiteValue") -> Iterator[object]:
    for name, data in db.execute(
        """SELECT id, data FROM message WHERE session_id = ?
           ORDER BY iif(json_valid(data), data ->> '$.time.created', 0), id""",
        (session,),
    ):
        rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
        message, parts = cell(data), [cell(part) for (part,) in rows]
        yield from (part for part in parts if isinstance(part, Unreadable))
        yield {**message, "parts": parts} if isinstance(message, dict) else message


READER = OpenCode
