"""Cline: its sessions, and the tasks of its older editor extension.

The older extension and its forks save plain messages, and put tools' results in those of the user.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, digest, records_in, side_file, string
from troth.model.episode import TurnKind

TASK_FILE = "api_conversation_history.json"
_RESULT = re.compile(r"\[(\w{1,60})(?: [^\n]{0,2000}|(?<=\w))\] Result:\s*|\[execute_command for '")
_TYPED = re.compile(r"(?s)<(task|feedback|answer|user_message)>(.*?)</\1>")
_ADDED = ("<environment_details>", "[TASK RESUMPTION]", "[ERROR] You did not use a tool")
_OPENINGS = ("<task>", "<user_message>", "<feedback>", "[TASK RESUMPTION]")
_REFUSED = "The user denied this operation"
_REPLIES: dict[str, TurnKind | None] = {
    "ask_followup_question": "answer",
    "attempt_completion": None,
    "plan_mode_respond": None,
}
# What other tools return is a file's or a server's text, which could imitate a refusal.
_WORDED_BY_CLINE = ("execute_command", "write_to_file", "replace_in_file", "apply_diff")
_INPUT = re.compile(r"(?s)<user_input\b[^>]{0,100}>(.*)</user_input>")
_REJECTED = "This tool call was rejected by the user"
_TOOLS = (
    "execute_command|read_file|write_to_file|replace_in_file|search_files|list_files"
    "|use_mcp_tool|ask_followup_question|attempt_completion|plan_mode_respond"
)
_CALL = re.compile(rf"(?m)^<({_TOOLS})>")
_ARGUMENT = re.compile(r"(?m)^<(command|path|regex|server_name|tool_name|question)>")


class Cline(Reader):
    is_task: bool = False  # of the older extension
    wraps_input: bool = False  # then a message without the wrapping is a notice of Cline's
    offered: list[str] = []  # noqa: RUF012  Digests of the last question's options.

    def locate(self, path: Path) -> None:
        self.is_task = path.name == TASK_FILE
        if not self.is_task:
            manifest = side_file(path.parent / f"{path.parent.name}.json")
            self.cwd = string(dig(manifest, "cwd") or dig(manifest, "workspace_root"))
        elif path.parent.parent.name == "tasks":
            self.name = string(path.parent.name)
            for task in records_in(side_file(path.parents[2] / "state" / "taskHistory.json")):
                if task.get("id") == self.name:
                    self.cwd = string(task.get("cwdOnTaskInitialization"))

    def entries(self, record: Record) -> Iterable[Record]:
        if "messages" not in record:
            return (record,)
        self.name = string(record.get("sessionId"))
        by_person = dig(record, "origin", "mode") in (None, "user")
        self.delegated = record.get("agent") != "lead" or not by_person
        self.started_by = string(dig(record, "origin", "parentThreadId"))
        return records_in(record["messages"])

    def time(self, entry: Record) -> object:
        return entry.get("ts")

    def read(self, entry: Record) -> None:
        content, metadata = entry.get("content"), entry.get("metadata")
        if dig(metadata, "displayRole") in ("system", "status", "error"):
            return
        blocks = records_in(content)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if entry.get("role") == "assistant":
            for text in texts_of(content):
                self._reply(text)
            for block in (block for block in blocks if block.get("type") == "tool_use"):
                self.offered = [digest(it) for it in texts_of(dig(block, "input", "options"))]
                self.call(block.get("name"), block.get("input"), block.get("id"))
        elif entry.get("role") == "user" and self.is_task:
            for result in results:
                user_message(self, texts_of(result.get("content")))
            user_message(self, texts_of(content))
        elif entry.get("role") == "user":
            for result in results:
                self._result(result)
            if not results and not dig(metadata, "kind") and dig(metadata, "userRunSpan") != 0:
                self.say("user", *map(self._input, texts_of(content)))

    def _input(self, text: str) -> str:
        text = strip_blocks(text, "mode_notice|user_command").strip()
        wrapped = _INPUT.match(text)
        self.wraps_input |= bool(wrapped)
        return wrapped[1] if wrapped else "" if self.wraps_input else text

    def _reply(self, text: str) -> None:
        """The older extension has the model write its tool calls as elements."""
        prose, *calls = _CALL.split(strip_blocks(text, "thinking"))
        self.say("assistant", prose)
        for name, body in zip(calls[::2], calls[1::2], strict=True):
            if name in ("attempt_completion", "plan_mode_respond"):
                said = strip_blocks(body, "task_progress|command")
                self.say("assistant", re.sub(rf"</?(?:result|response|{name})>", "", said))
                continue
            _, *parts = _ARGUMENT.split(body)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            self.call(name, {key: it.partition(f"</{key}>")[0] for key, it in pairs})

    def _result(self, block: Record) -> None:
        """Tools that take several commands or files return one record for each."""
        content, name = block.get("content"), block.get("name")
        each, call_id = records_in(content), block.get("tool_use_id")
        parts = [it.get(key) for it in each for key in ("result", "error")]
        texts = texts_of(content) + texts_of(parts)
        failed = block.get("is_error") or any(it.get("success") is False for it in each)
        if failed and _REJECTED in "".join(texts)[:300]:
            self.decline(texts, call_id)
        else:
            self.result(texts, call_id, name, failed=failed)
        if name == "ask_question" and not failed:
            typed = [text for text in texts if digest(text) not in self.offered]
            self.say("user", *typed, kind="answer")


def recognises(texts: list[str]) -> bool:
    return any(
        text.startswith(_ADDED) or _RESULT.match(text) or "\n<environment_details>" in text
        for text in texts
    )


def user_message(reader: Reader, texts: list[str]) -> None:
    """A result is a heading, then its text. The person's words are always inside an element."""
    tool = None
    for text in texts:
        text = strip_blocks(text, "environment_details").strip()
        if heading := _RESULT.match(text):
            tool = heading[1] or "execute_command"
            text = text.partition("] Result:")[2].strip()
        if tool in _REPLIES or (tool is None and text.startswith(_OPENINGS)):
            reader.say("user", _typed(text), kind=_REPLIES.get(tool or ""))
        elif tool in _WORDED_BY_CLINE and text.startswith(_REFUSED):
            reader.decline(f"{_REFUSED}.", by=None)
            reader.say("user", _typed(text), kind="refusal")
        elif tool and text:
            failed = text.startswith(("The tool execution failed", "Command failed with exit code"))
            reader.result(text, name=tool, failed=failed)


def _typed(text: str) -> str:
    """The first element only: the files that it mentions follow it."""
    opening = re.search("<(?:task|feedback|answer|user_message)>", text)
    found = opening and _TYPED.match(text, opening.start())
    return found[2] if found else ""
