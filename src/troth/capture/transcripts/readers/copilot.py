"""Copilot CLI's `events.jsonl`. VS Code gives its hooks a transcript in the same format."""

import re
from pathlib import Path

from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.readers.vscode import workspace_of
from troth.capture.transcripts.records import Record, dig, string

_EXIT = re.compile(r"<[^<>\n]{0,80} with exit code -?[1-9]\d*>\s*\Z")
_REFUSED = "The user rejected this tool call"
# A picked option reads "User selected", and a form's answer is `field=value`.
_ANSWER = re.compile(r"User responded: (?![\w-]+=)")


class Copilot(Reader):
    question: str | None = None  # the call of `ask_user` that waits for its answer
    decided_by_program: bool = False  # the last request for permission

    def locate(self, path: Path) -> None:
        if path.parent.name == "transcripts":
            self.cwd = workspace_of(path.parent.parent.parent)

    def read(self, entry: Record) -> None:
        data = entry.get("data")
        if not isinstance(data, dict) or entry.get("checkpoint"):
            return
        match entry.get("type"):
            case "session.start":
                self.name = string(data.get("sessionId"))
                self.cwd = string(dig(data, "context", "cwd")) or self.cwd
                self.note_branch(dig(data, "context", "branch"))
                self.started_by = string(data.get("detachedFromSpawningParentSessionId"))
                self.delegated = bool(self.started_by)
                self.recognised = True
            case "user.message" if not _is_generated(entry, data):
                self.message("user", data.get("content"))
            case "assistant.message":
                self.message("assistant", data.get("content"))
            case "abort" if "credit" not in str(data.get("reason")):
                self.stopped = self.stopped or "interruption"
            case "permission.completed":
                self.decided_by_program = data.get("decisionSource") not in (None, "human_response")
            case "tool.execution_start":
                name, call_id = data.get("toolName"), data.get("toolCallId")
                if name == "ask_user":
                    self.question = string(call_id)
                self.call(name, data.get("arguments"), call_id)
            case "tool.execution_complete":
                self._result(data, data.get("toolCallId"))

    def _result(self, data: Record, call_id: object) -> None:
        text = string(dig(data, "result", "content") or dig(data, "error", "message")) or ""
        if dig(data, "error", "code") in ("denied", "rejected") and text.startswith(_REFUSED):
            self.decline(f"{_REFUSED}.", call_id, None if self.decided_by_program else "refusal")
            if not self.decided_by_program:
                self.say("user", text.partition("User feedback: ")[2])
            return
        exited = dig(data, "shellExecution", "exitCode") or _EXIT.search(text[-200:])
        self.result(text, call_id, failed=data.get("success") is False or exited)
        if call_id and call_id == self.question and (answer := _ANSWER.match(text)):
            self.say("user", text[answer.end() :], kind="answer")


def _is_generated(event: Record, data: Record) -> bool:
    """Skills, other agents, schedules and autopilot all send messages under the user's name."""
    from_agent = event.get("agentId") or data.get("isAutopilotContinuation")
    return bool(from_agent) or data.get("source") not in (None, "user")
