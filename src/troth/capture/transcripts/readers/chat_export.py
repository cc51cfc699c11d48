"""The `conversations.json` in ChatGPT's and claude.ai's data exports: one record a chat."""

from collections.abc import Iterable, Iterator

from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, number, records_in, string

_SPOKEN = ("text", "multimodal_text")


class ChatExport(Reader):
    def is_past_end(self, record: Record) -> bool:
        return True

    def entries(self, record: Record) -> Iterable[Record]:
        self.recognised = True
        if "chat_messages" in record:
            self.host, self.name = "claude-ai", string(record.get("uuid"))
            return records_in(record["chat_messages"])
        self.host = "chatgpt"
        self.name = string(record.get("conversation_id") or record.get("id"))
        return _in_order(record["mapping"])

    def time(self, entry: Record) -> object:
        return entry.get("created_at") or entry.get("create_time")

    def read(self, entry: Record) -> None:
        if self.host == "chatgpt":
            self._chatgpt(entry)
        elif entry.get("sender") == "human":  # attached files are in other fields
            self.say("user", *texts_of(entry.get("content") or entry.get("text")))
        else:
            for block in records_in(entry.get("content")) or [{"text": entry.get("text")}]:
                self.message("assistant", [block])
            if entry.get("stop_reason") == "user_canceled":
                self.stopped = "interruption"

    def _chatgpt(self, message: Record) -> None:
        content, metadata = message.get("content"), message.get("metadata")
        if dig(metadata, "is_visually_hidden_from_conversation"):
            return
        texts = texts_of(dig(content, "parts") or dig(content, "text"))
        spoken = dig(content, "content_type") in _SPOKEN
        match dig(message, "author", "role"), message.get("recipient") or "all":
            case "user", _ if spoken and not dig(metadata, "is_user_system_message"):
                self.say("user", *texts)
            case "assistant", "all" if spoken:
                self.say("assistant", *texts)
            case "assistant", tool if tool != "all":
                self.call(tool, "\n".join(texts))
            case "tool", _:
                self.result(texts, failed=dig(content, "content_type") == "system_error")
        if dig(metadata, "finish_details", "type") == "interrupted":
            self.stopped = "interruption"


def _in_order(mapping: Record) -> Iterator[Record]:
    """Editing a prompt starts a branch. What was said stays said, so all branches are read."""
    children: dict[str | None, list[str]] = {}
    for name, node in mapping.items():
        parent = string(dig(node, "parent"))
        children.setdefault(parent if parent in mapping else None, []).append(name)
    waiting = children.get(None, [])[::-1]
    created = {name: number(dig(node, "message", "create_time")) for name, node in mapping.items()}
    while waiting:
        name = waiting.pop()
        yield from records_in([dig(mapping[name], "message")])
        waiting += sorted(children.get(name, []), key=created.__getitem__)[::-1]
