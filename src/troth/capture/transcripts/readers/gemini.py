"""Gemini CLI: one JSON document, or a log in which a message is written again as it grows."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from troth.capture.injected import strip_blocks
from troth.capture.transcripts import tools
from troth.capture.transcripts.reader import Reader, labels_of, texts_of
from troth.capture.transcripts.records import Record, dig, digest, records_in, side_file, string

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
            self.home = string(str(project.parent.parent))
            with suppress(OSError):
                root = (project / ".project_root").read_text("utf-8-sig", "replace")
                self.cwd = string(root.strip())

    def entries(self, record: Record) -> Iterable[Record]:
        if "sessionId" in record and "type" not in record and not self.recognised:
            self.name = string(record["sessionId"])
            self.delegated = record.get("kind") == "subagent"
            self.cwd = self.cwd or self._project(record.get("projectHash"))
        snapshot = records_in(dig(record, "$set", "messages") or record.get("messages"))
        horizon = self.horizon
        new = (m for m in snapshot if not horizon or str(m.get("timestamp")) > horizon)
        return new if snapshot else (record,)

    def read(self, entry: Record) -> None:
        kind, calls = entry.get("type"), []
        if kind == "user":
            content = entry.get("displayContent") or entry.get("content")
            if not any("functionResponse" in part for part in records_in(content)):
                self.say("user", "\n".join(texts_of(content)).partition(_ATTACHED)[0])
        elif kind == "info" and texts_of(entry.get("content")) == ["Request cancelled."]:
            self.stopped = self.stopped or "interruption"
        elif kind in ("gemini", "assistant", "model"):
            text = strip_blocks("".join(texts_of(entry.get("content"))), "state_snapshot")
            if text != _AFTER_SUMMARY:
                self.say("assistant", text)
            calls = records_in(entry.get("toolCalls"))
        parts = [kind] * len(self.turns)  # of the message, that each turn comes from
        for number, call in enumerate(calls):
            self._tool(call)
            parts += [call.get("id", number)] * (len(self.turns) - len(parts))
        if "id" in entry:
            said = zip(parts, self.turns, strict=True)
            self.turns[:] = [turn for part, turn in said if self._is_new(entry, part, turn.text)]

    def _is_new(self, message: Record, part: object, text: str) -> bool:
        if (key := digest(message["id"], part, text)) in self.seen:
            return False
        self.seen[key] = (string(message.get("timestamp")) or "")[:40]
        if len(self.seen) > _REMEMBERED:
            self.horizon = max(self.horizon, self.seen.pop(next(iter(self.seen))))
        return True

    def _tool(self, call: Record) -> None:
        name, call_id, status = call.get("name"), call.get("id"), call.get("status")
        results = records_in(call.get("result"))
        responses = [dig(it, "functionResponse", "response") for it in results]
        output = [dig(it, "output") or dig(it, "error") for it in responses]
        exited = name == "run_shell_command" and _EXIT.search("".join(texts_of(output))[-300:])
        self.call(name, call.get("args"), call_id)
        if status == "cancelled":
            self.decline(output or call.get("result"), call_id)
        else:
            self.result(output or call.get("result"), call_id, failed=status == "error" or exited)
        answers = dig(tools.parsed(output[0]), "answers") if name == "ask_user" and output else None
        if isinstance(answers, dict):
            offered = [*labels_of(dig(call, "args", "questions")), "Yes", "No"]
            given = (answer for answer in answers.values() if isinstance(answer, str))
            typed = [x for x in given if not all(part in offered for part in x.split(", "))]
            self.say("user", *(x for x in typed if x not in offered), kind="answer")

    def _project(self, project_hash: object) -> str | None:
        """Older folders are named by the hash of a root that the registry may still list."""
        registry = self.home and dig(side_file(Path(self.home, "projects.json")), "projects")
        for root in map(string, registry if isinstance(registry, dict) else ()):
            if root and hashlib.sha256(root.encode()).hexdigest() == project_hash:
                return root
        return None
