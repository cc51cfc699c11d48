"""The generic transcript: `role` and `content`, with optional `name`, `timestamp` and `cwd`."""

from collections.abc import Iterator
from typing import Any

from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.readers import cline
from troth.capture.transcripts.records import Record, Unreadable, dig, records_in, string
from troth.model.episode import Role

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "gpt"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool_result"), "tool"),
    **dict.fromkeys(("system", "developer"), None),
}
_ROLE = ("role", "sender", "from", "type")
_CONTENT = ("content", "text", "parts", "value", "message")


def recognises(record: Record) -> bool:
    fields = _lowered(record)
    if isinstance(record.get("messages"), list):
        return bool(record["messages"]) or "cwd" in record
    return "role" in fields or (_role(fields) in _ROLES and _first(fields, _CONTENT) is not None)


class Generic(Reader):
    def entries(self, record: Record) -> Iterator[Record]:
        self.cwd = self.cwd or string(record.get("cwd"))
        nested = record.get("messages")
        return map(_lowered, records_in(nested) if isinstance(nested, list) else [record])

    def time(self, entry: Record) -> object:
        return _first(entry, ("timestamp", "created_at", "createdat", "ts", "time", "date"))

    def read(self, entry: Record) -> None:
        self.cwd = self.cwd or string(entry.get("cwd"))
        spelling, content = _role(entry), _first(entry, _CONTENT)
        if not spelling and content is None:
            return  # a line of metadata
        if spelling not in _ROLES:
            raise Unreadable("has no role that Troth knows: use user, assistant, tool or system")
        calls = records_in(entry.get("tool_calls"))
        if content is None and not calls:
            raise Unreadable("has no content")
        if isinstance(content, int | float):
            content = str(content)
        if (role := _ROLES[spelling]) == "tool":
            if isinstance(content, dict) and "text" not in content:
                content = str(content)
            failed = entry.get("is_error") or entry.get("status") == "error"
            self.result(content, entry.get("tool_call_id"), entry.get("name"), failed=failed)
        elif role == "user" and cline.recognises(texts := texts_of(content)):
            cline.user_message(self, texts)
            self.message("tool", [b for b in records_in(content) if "text" not in b])
        elif role:
            if _hides_text(content):
                raise Unreadable('has content that is no string and no block with a "text" string')
            speaker = (string(entry.get("name")) or "").strip()
            self.message(role, content, speaker or None)
        for call in calls:
            function = call.get("function", call)
            self.call(dig(function, "name"), dig(function, "arguments"), call.get("id"))


def _hides_text(content: object) -> bool:
    """Whether words are nested where they would be lost, unlike an image, which has none."""
    blocks = [content] if isinstance(content, dict) else records_in(content)
    return any(
        block.get("type") in (None, "text") and _first(block, _CONTENT) and not texts_of(block)
        for block in blocks
        if not block.get("thought")
    )


def _lowered(record: Record) -> Record:
    return {key.strip().lower(): value for key, value in record.items()}


def _first(fields: Record, keys: tuple[str, ...]) -> Any:
    return next((value for value in map(fields.get, keys) if value is not None), None)


def _role(fields: Record) -> str:
    return (string(_first(fields, _ROLE)) or "").strip().lower()
