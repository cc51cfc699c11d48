"""Copilot's chats in VS Code: one JSON document, or a log of changes to that document."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, Unreadable, dig, records_in, side_file, string

_DENIED, _SKIPPED = 0, 5  # of `ToolConfirmKind`
_PENDING, _CANCELLED, _NEEDS_INPUT = 0, 2, 4  # of `ResponseModelState`
_EMPTY_FENCE = re.compile(r"(?m)^(`{3,})\w*\n\s*\1$")  # where an edit was shown


class VSCode(Reader):
    def locate(self, path: Path) -> None:
        self.host = "copilot"
        if path.parent.name == "chatSessions":
            self.cwd = workspace_of(path.parent.parent)

    def entries(self, record: Record) -> Iterable[Record]:
        self.name, self.recognised = string(record.get("sessionId")), True
        return records_in(record.get("requests"))

    def read(self, entry: Record) -> None:
        # A confirmation's text is that of the button that was pressed.
        if not (entry.get("confirmation") or entry.get("isSystemInitiated")):
            self.message("user", entry.get("message"))
        state = dig(entry, "modelState", "value")
        if state in (_PENDING, _NEEDS_INPUT):
            return
        prose: list[str] = []
        for part in [*records_in(entry.get("response")), {"kind": "end"}]:
            match part:
                case {"kind": "inlineReference", "inlineReference": dict(target)}:
                    name = target.get("name") or dig(target, "uri", "path") or target.get("path")
                    prose.append(f"`{str(name).rpartition('/')[2]}`")
                case {"value": str(text)} if "kind" not in part:
                    prose.append(text)
                case {"kind": "toolInvocationSerialized" | "textEditGroup" | "end"}:
                    self.say("assistant", _without_lone_fence("".join(prose)))
                    prose = []
                    self._action(part)
        if state == _CANCELLED or entry.get("isCanceled"):
            self.stopped = self.stopped or "interruption"

    def _action(self, part: Record) -> None:
        if part["kind"] == "textEditGroup":
            uri = part.get("uri")
            self.call("edit", {"path": dig(uri, "fsPath") or dig(uri, "path")})
        if not part.get("toolId") or part.get("presentation") == "hidden":
            return
        data, details = part.get("toolSpecificData"), part.get("resultDetails")
        call_id, shown = part.get("toolCallId"), part.get("invocationMessage")
        command = dig(data, "commandLine", "original") or dig(data, "command")
        arguments = dig(details, "input") or dig(shown, "value") or shown
        self.call(part["toolId"], {"command": command} if command else arguments, call_id)
        confirmed = part.get("isConfirmed")
        if confirmed is False or dig(confirmed, "type") in (_DENIED, _SKIPPED):
            self.decline("The user skipped this tool call.", call_id)
            return
        output = dig(details, "output")
        texts = [it.get("value") for it in records_in(output) if it.get("isText")]
        failed = dig(data, "terminalCommandState", "exitCode") or dig(details, "isError")
        shell = texts_of(dig(data, "terminalCommandOutput"))
        self.result(shell or texts or output, call_id, failed=failed)


def _without_lone_fence(text: str) -> str:
    """An edit is shown inside a code fence, which leaves one half on each side of it."""
    text = _EMPTY_FENCE.sub("", text).strip()
    if text.count("```") % 2 == 0:
        return text
    return text.lstrip("`") if text.startswith("```") else text.rstrip("`")


def workspace_of(storage: Path) -> str | None:
    """The folder that a window had open. A remote one, or a set of several, gives none."""
    address = string(dig(side_file(storage / "workspace.json"), "folder")) or ""
    if not address.startswith("file:///"):
        return None
    path = unquote(address.removeprefix("file://"))
    return string(path[1:] if re.match(r"/[A-Za-z]:", path) else path)


def replayed(lines: Iterable[tuple[int, object]]) -> Iterator[tuple[int, object]]:
    """The log's bad lines, and then the document that its changes add up to."""
    document: object = None
    for line, change in lines:
        match change:
            case {"kind": 0, "v": value}:
                document = value
            case {"kind": 1 | 2 | 3, "k": ["requests", *_]}:
                try:
                    _apply(document, change)
                except (LookupError, TypeError, AttributeError):
                    yield line, Unreadable("changes a part of the chat that does not exist")
            case Unreadable():
                yield line, change
    yield 1, document


def _apply(node: Any, change: Any) -> None:
    *parents, last = change["k"]
    for key in parents:
        node = node[key]
    if change["kind"] != 2:
        node[last] = change.get("v")
        return
    items = node[last] = node.get(last) or []
    items[change.get("i", len(items)) :] = change.get("v") or []
