"""Gemini CLI: one JSON document, or a log in which a message is written again as it grows."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from troth.capture import whose
from troth.capture.injected import strip_blocks
from troth.capture.transcripts import tools
from troth.capture.transcripts.reader import Reader, labels_of, outcome, texts_of
from troth.capture.transcripts.records import Record, cell, dig, digest, records_in, string
from troth.model.episode import Turn

_REMEMBERED = 300
_EXIT = re.compile(r"(?m)^Exit Code: -?[1-9]")
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"  # no model wrote it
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

    def _parts(self, message: Record) -> Iterator[tuple[object, Turn]]:
        kind = message.get("type")
        if kind == "user":
            content = message.get("displayContent") or message.get("content")
            if not any("functionResponse" in part for part in records_in(content)):
                typed = "\n".join(texts_of(content)).partition(_ATTACHED)[0]
                yield from ((kind, turn) for turn in self.say("user", typed))
        elif kind == "info" and texts_of(message.get("content")) == ["Request cancelled."]:
            self.stopped = self.stopped or "interruption"
        elif kind in ("gemini", "assistant", "model"):
            text = strip_blocks("".join(texts_of(message.get("content"))), "state_snapshot")
            if text != _AFTER_SUMMARY:
                yield from ((kind, turn) for turn in self.say("assistant", text))
            for number, call in enumerate(records_in(message.get("toolCalls"))):
                yield from ((call.get("id", number), turn) for turn in self._tool(call))

    def _tool(self, call: Record) -> Iterator[Turn]:
        name, call_id, status = call.get("name"), call.get("id"), call.get("status")
        responses = [
            dig(it, "functionResponse", "response") for it in records_in(call.get("result"))
        ]
        output = [dig(it, "output") or dig(it, "error") for it in responses]
        exited = name == "run_shell_command" and _EXIT.search("".join(texts_of(output))[-300:])
        kind = "declined" if status == "cancelled" else outcome(failed=status == "error" or exited)
        yield from self.call(name, call.get("args"), call_id)
        yield from self.result(output or call.get("result"), call_id, kind=kind)
        if status == "cancelled":
            self.stopped = "refusal"
        answers = dig(tools.parsed(output[0]), "answers") if name == "ask_user" and output else None
        if isinstance(answers, dict):
            offered = [*labels_of(dig(call, "args", "questions")), "Yes", "No"]
            picked = [a for a in answers.values() if whose.not_offered(str(a).split(", "), offered)]
            yield from self.say("user", *whose.not_offered(picked, offered), kind="answer")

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
