"""OpenCode: its database, and the older tree of one JSON file a session, message and part."""

import re
from collections.abc import Iterator
from pathlib import Path

import apsw

from troth.capture.transcripts.reader import Reader, Stored, labels_of, texts_of
from troth.capture.transcripts.records import (
    Record,
    Unreadable,
    cell,
    dig,
    number,
    records_in,
    string,
)

_SIZE_V1 = """SELECT total(octet_length(p.data)) FROM message m JOIN part p ON p.message_id = m.id
              WHERE m.session_id = s.id"""
_SIZE_V2 = """SELECT total(octet_length(data)) FROM session_message
              WHERE session_id = s.id AND type IN ('user', 'assistant')"""
_QUOTED = re.compile(r'\s*"((?:\\"|[^"])++)"(?=\n|\Z)')
_REFUSED = "The user rejected permission to use this specific tool call"
# An MCP server words its own errors, and so could imitate a refusal.
_OWN_TOOLS = ("bash", "shell", "edit", "write", "patch", "apply_patch", "read", "task", "webfetch")


class OpenCode(Reader):
    storage: str | None = None
    from_run: bool = False

    def locate(self, path: Path) -> None:
        self.storage = next((str(p.parent) for p in path.parents[:2] if p.name == "session"), None)

    def entries(self, record: Record) -> Iterator[Record]:
        if not self.storage:
            yield record
            return
        self.begin(*map(record.get, ("id", "parentID", "directory", "permission")))
        messages = self._files("message", self.name)
        for message in sorted(messages, key=lambda each: number(self.time(each))):
            yield {**message, "parts": self._files("part", message.get("id"))}

    def begin(self, name: object, parent: object, directory: object, rules: object) -> None:
        self.name, self.cwd, self.started_by = string(name), string(directory), string(parent)
        self.delegated = bool(self.started_by)
        # `opencode run` forbids its sessions to ask questions, since nobody is there to answer.
        asking = (rule for rule in records_in(rules) if rule.get("permission") == "question")
        self.from_run = any(rule.get("action") == "deny" for rule in asking)

    def time(self, entry: Record) -> object:
        return dig(entry, "time", "created")

    def read(self, entry: Record) -> None:
        role = entry.get("role")
        if role not in ("user", "assistant") or entry.get("summary") is True:
            return
        parts = records_in(entry.get("parts"))
        self.message(role, [part for part in parts if _is_finished_text(part)])
        for part in parts:
            match part:
                case {"type": "tool", "state": {"status": "completed" | "error"} as state}:
                    self._tool(part.get("tool") or part.get("name"), state)
        if dig(entry, "error", "name") == "MessageAbortedError":
            self.stopped = "interruption"

    def own_words(self, text: str) -> str:
        """`opencode run` quotes an argument that has a space, and adds what was piped to it."""
        quoted = _QUOTED.match(text)
        if quoted and (self.from_run or not text[quoted.end() :].strip()):
            text = quoted[1].replace('\\"', '"')
        return super().own_words(text)

    def _tool(self, name: object, state: Record) -> None:
        self.call(name, state.get("input"))
        error = string(state.get("error")) or ""
        if error.startswith(_REFUSED):
            self.decline(f"{_REFUSED}.")
            if name in _OWN_TOOLS:
                self.say("user", error.partition("with the following feedback: ")[2])
            return
        failed = state["status"] == "error" or dig(state, "metadata", "exit")
        self.result(
            state.get("output") or state.get("content") or state.get("error"), failed=failed
        )
        if name == "question" and isinstance(given := dig(state, "metadata", "answers"), list):
            offered = labels_of(dig(state, "input", "questions"))
            typed = [answer for each in given for answer in texts_of(each) if answer not in offered]
            self.say("user", *typed, kind="answer")

    def _files(self, kind: str, owner: object) -> list[Record]:
        folder = Path(self.storage or "", kind, Path(string(owner) or "-").name)
        return records_in([cell(path.read_bytes()) for path in sorted(folder.glob("*.json"))])


def _is_finished_text(part: Record) -> bool:
    streaming = dig(part, "time", "start") and not dig(part, "time", "end")
    return part.get("type") == "text" and not (
        streaming or part.get("synthetic") or part.get("ignored")
    )


def sessions(db: apsw.Connection) -> Iterator[Stored]:
    """Version 2 has its own tables, and leaves version 1's in place beside them."""
    taken = set()
    for table, rows, size, messages in (
        ("session_v2", "session_message", _SIZE_V2, _messages_v2),
        ("session", "session_message", _SIZE_V2, _messages_v2),
        ("session", "part", _SIZE_V1, _messages),
    ):
        if not (db.table_exists(None, table) and db.table_exists(None, rows)):
            continue
        columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
        permission = "permission" if "permission" in columns else "NULL"
        query = f"SELECT id, parent_id, directory, {permission}, ({size}) FROM {table} s"
        for name, parent, directory, rules, version in db.execute(query).fetchall():
            if version and name not in taken:
                taken.add(name)
                reader = OpenCode(host="opencode")
                reader.begin(name, parent, directory, cell(rules))
                yield Stored(reader, version, messages(db, name))


def _messages_v2(db: apsw.Connection, session: "apsw.SQLiteValue") -> Iterator[object]:
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for role, data in db.execute(query, (session,)):
        if isinstance(message := cell(data), dict):
            parts = message.get("content", [{"type": "text", "text": message.get("text")}])
            message = {**message, "role": role, "parts": parts}
        yield message


def _messages(db: apsw.Connection, session: "apsw.SQLiteValue") -> Iterator[object]:
    for name, data in db.execute(
        """SELECT id, data FROM message WHERE session_id = ?
           ORDER BY iif(json_valid(data), data ->> '$.time.created', 0), id""",
        (session,),
    ):
        rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
        message, parts = cell(data), [cell(part) for (part,) in rows]
        yield from (part for part in parts if isinstance(part, Unreadable))
        yield {**message, "parts": parts} if isinstance(message, dict) else message
