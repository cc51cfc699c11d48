"""Agent Zero's `chat.json`. Only agent 0 talks with the person."""

from collections.abc import Iterator

from troth.capture.transcripts import tools
from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import Record, dig, embedded, records_in, string


class AgentZero(Reader):
    def entries(self, record: Record) -> Iterator[Record]:
        self.name = string(record.get("id"))
        for agent in records_in(record.get("agents"))[:1]:
            yield from _messages(embedded(agent.get("history")))

    def read(self, entry: Record) -> None:
        content = tools.parsed(entry.get("content"))
        match bool(entry.get("ai")), content:
            case False, {"user_message": str(text)} | {"user_intervention": str(text)}:
                self.say("user", text)
            case False, {"tool_result": result}:
                self.result(result, name=dig(content, "tool_name"))
            case True, {"tool_name": "response", "tool_args": {"text": str(text)}} | str(text):
                self.say("assistant", text)
            case True, {"tool_name": name}:
                self.call(name, dig(content, "tool_args"))


def _messages(node: object) -> Iterator[Record]:
    """Bulks hold topics or other bulks, and topics hold messages."""
    if isinstance(node, dict) and "ai" in node:
        yield node
    for key in ("bulks", "records", "topics", "messages", "current"):
        children = dig(node, key)
        for child in records_in(children if isinstance(children, list) else [children]):
            yield from _messages(child)
