"""Gemini CLI: one JSON document, or a log in which a message is written again as it grows."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, cell, dig, digest, records_in, string
from troth.model.episode import Turn

_REMEMBERED = 300
_NOT_TYPED = ("This is the Gemini CLI. We are setting up the context", "System: Please continue.")
_ATTACHED = "--- Content from referenced files ---"


class Gemini(Reader):
    home: str | None = None
    # A snapshot repeats the whole history. Recent turns are known by digest, the rest by time.
    seen: dict[str, str] = {}  # noqa: RUF012
    horizon: str = ""

    def locate(self, path: Path) -> None:
        if project := next((p.parent for p in path.parents[:2] if p.name == "chats"), None):
            self.cwd = string(_side_file(project / ".project_root").strip())
            self.home = string(str(project.parent.parent))

    def entries(self, record: Record) -> Iterable[Record]:
        if "sessionId" in record and "type" not in record and not self.recognised:
            self.name = string(record["sessionId"])
            self.delegated = record.get("kind") == "subagent"
            self.cwd = self.cwd or self._project(record.get("projectHash"))
        snapshot = records_in(dig(record, "$set", "messages") or record.get("messages"))
        horizon = self.horizon
        new = (m for m in snapshot if not horizon or str(m.get("timestamp")) > horizon)
        return new if snapshot else (record,)

    def turns(self, entry: Record) -> Iterator[Turn]:
        when = string(entry.get("timestamp")) or ""
        for part, turn in self._parts(entry):
            key = digest(entry["id"], part, turn.text) if "id" in entry else None
            if key not in self.seen:
                yield turn
                if key:
                    self.seen[key] = when[:40]
            if len(self.seen) > _REMEMBERED:
                self.horizon = max(self.horizon, self.seen.pop(next(iter(self.seen))))

    def own_words(self, text: str) -> str:
        return "" if text.startswith(_NOT_TYPED) else super().own_words(text)

    def _parts(self, message: Record) -> Iterator[tuple[object, Turn]]:
        kind = message.get("type")
        if kind == "user":
            content = message.get("displayContent") or message.get("content")
            if not any("functionResponse" in part for part in records_in(content)):
                typed = "\n".join(texts_of(content)).partition(_ATTACHED)[0]
                yield from ((kind, turn) for turn in self.say("user", typed))
        elif kind in ("gemini", "assistant", "model"):
            text = strip_blocks("".join(texts_of(message.get("content"))), "state_snapshot")
            yield from ((kind, turn) for turn in self.say("assistant", text))
            for number, call in enumerate(records_in(message.get("toolCalls"))):
                responses = [
                    dig(part, "functionResponse", "response")
                    for part in records_in(call.get("result"))
                ]
                output = [dig(it, "output") or dig(it, "error") for it in responses]
                for turn in (
                    *self.call(call.get("name"), call.get("args")),
                    *self.result(output or call.get("result")),
                ):
                    yield call.get("id", number), turn

    def _project(self, project_hash: object) -> str | None:
        """Older folders are named by the hash of a root that the registry may still list."""
        registry = self.home and dig(cell(_side_file(Path(self.home, "projects.json"))), "projects")
        for root in map(string, registry if isinstance(registry, dict) else ()):
            if root and hashlib.sha256(root.encode()).hexdigest() == project_hash:
                return root
        return None


def _side_file(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


READER = Gemini
