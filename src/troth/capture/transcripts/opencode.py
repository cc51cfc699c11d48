"""OpenCode: its database, and the older tree of one JSON file a session, message and part."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from troth.capture.transcripts.reader import Reader, Stored
from troth.capture.transcripts.records import Record, Unreadable, cell, dig, records_in, string
from troth.model.episode import Turn

if TYPE_CHECKING:
    import apsw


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
                    yield from self.call(part.get("tool"), dig(state, "input"))
                    yield from self.result(dig(state, "output") or dig(state, "error"))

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
    for name, parent, directory, size in db.execute(
        """SELECT id, parent_id, directory, (
               SELECT total(octet_length(p.data)) FROM message m JOIN part p ON p.message_id = m.id
               WHERE m.session_id = s.id)
           FROM session s"""
    ).fetchall():
        reader = OpenCode(
            host="opencode", name=string(name), cwd=string(directory), delegated=bool(parent)
        )
        yield Stored(reader, size, _messages(db, name))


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
