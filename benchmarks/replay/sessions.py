"""A history as the events that Claude Code would have sent, in a scratch copy of its checkouts."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from troth.model.spelling import within

EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_NO_PROMPT = ("[Request interrupted", "<local-command", "<bash-", "This session is being continued")
_LOCAL = ("/clear", "/model", "/compact", "/exit", "/login", "/resume", "/mcp", "/plugin")


class Step(NamedTuple):
    """A prompt, which has no `tool`, or a tool call with its result."""

    record: str  # of the prompt or the result
    at: str  # to the second
    cwd: str
    tool: str
    given: Any  # the prompt, or the call's input
    output: str = ""
    failed: bool = False


class Session(NamedTuple):
    id: str
    top: Path
    branch: str
    transcript: str
    steps: list[Step]

    def edited(self) -> set[str]:
        edits = (step for step in self.steps if step.tool in EDITS and not step.failed)
        paths = (within(step.given.get("file_path", "/"), str(self.top)) for step in edits)
        return set(filter(None, paths))


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def sessions_of(history: Path, scratch: Path) -> list[Session]:
    """In order. Each folder that a session began in becomes a worktree of one empty repository."""
    main = scratch / history.name
    main.mkdir(parents=True)
    git(main, "init", "-q")
    git(main, "commit", "-q", "--allow-empty", "-m", "Start")
    # Some names have a date before the id, and a session may be there twice. The longest counts.
    files = sorted(history.glob("*.jsonl"), key=lambda path: path.stat().st_size)
    texts = {path.stem[-36:]: path.read_text("utf-8") for path in files}
    firsts = {
        id: next((r for r in map(json.loads, text.split("\n")[:-1]) if "cwd" in r), None)
        for id, text in texts.items()
    }
    tops: dict[str, Path] = {}
    found, seen = [], set[str]()
    for id in sorted(filter(firsts.get, firsts), key=lambda id: (firsts[id]["timestamp"], id)):
        first = firsts[id]
        if (cwd := first["cwd"]) not in tops:
            tops[cwd] = scratch / f"{history.name}-{len(tops)}" if tops else main
            if tops[cwd] != main:
                git(main, "worktree", "add", "-q", "--detach", str(tops[cwd]))
        text = texts[id].replace(json.dumps(cwd)[1:-1], str(tops[cwd]))
        records = list(map(json.loads, text.split("\n")[:-1]))
        steps = [step for step in _steps(records) if step.record not in seen]
        seen.update(step.record for step in steps)  # a resumed session repeats records
        found.append(Session(id, tops[cwd], first.get("gitBranch") or "main", text, steps))
    return found


def _steps(records: list[dict[str, Any]]) -> Iterator[Step]:
    calls = {}
    for record in records:
        content = record.get("message", {}).get("content") or ""
        where = record.get("timestamp", "")[:19], record.get("cwd", "")
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                calls[block["id"]] = *where, block["name"], block["input"]
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                result = _text(block.get("content") or ""), bool(block.get("is_error"))
                yield Step(record["uuid"], *calls[block["tool_use_id"]], *result)
        is_sent = record.get("type") == "user" and not (
            record.get("isMeta") or record.get("isSidechain")
        )
        if is_sent and (prompt := _as_typed(_text(content))):
            yield Step(record["uuid"], *where, "", prompt)


def _text(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def _as_typed(text: str) -> str:
    if name := re.search("<command-name>(.*?)</", text):
        arguments = re.search("(?s)<command-args>(.*?)</command-args>", text)
        return "" if name[1] in _LOCAL else f"{name[1]} {arguments[1] if arguments else ''}"
    return "" if text.startswith(_NO_PROMPT) else text
