"""pi, OMP and OpenClaw, which share one format."""

import re
from collections.abc import Iterator
from pathlib import Path

from troth.capture.injected import strip_blocks
from troth.capture.transcripts.folders import host_of
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, string
from troth.model.episode import Turn
from troth.model.hosts import HOSTS

_INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
_INTERNAL_END = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
_NOT_TYPED = (
    "Read HEARTBEAT.md",
    "[cron:",
    "[Subagent Context]",
    "A new session was started via /new",
    "Pre-compaction memory flush",
)
_METADATA = r"(?m)^[\w ]{1,40} \(untrusted[\w ,]{0,40}\):\n```json\n[^`]{0,4000}+```"


class Pi(Reader):
    def locate(self, path: Path) -> None:
        if (host := host_of(path)) and HOSTS[host].reader == "pi":
            self.host = host

    def time(self, entry: Record) -> object:
        return entry.get("timestamp") or dig(entry, "message", "timestamp")

    def turns(self, entry: Record) -> Iterator[Turn]:
        match entry:
            case {"type": "session"} if not self.recognised:
                self.name = self.name or string(entry.get("id"))
                self.cwd = string(entry.get("cwd"))
                if parent := string(entry.get("parentSession") or entry.get("branchedFrom")):
                    # An id, or the path of a file named <time>_<id>.jsonl.
                    self.note_parent(re.split(r"[/\\_]", parent)[-1].removesuffix(".jsonl"))
            case {"type": "title" | "session_init"} if self.host == "pi" and not self.recognised:
                self.host = "omp"
        match entry:
            case {"type": "session_init", "task": str()}:  # only OMP's subagents are given one
                self.delegated = True
            case {"type": "message", "message": dict(message)}:
                yield from self._message(message)

    def own_words(self, text: str) -> str:
        first, *others = text.split(_INTERNAL)
        text = first + "".join(part.partition(_INTERNAL_END)[2] for part in others)
        if "(untrusted" in text:
            text = re.sub(_METADATA, "", text)
        if text.startswith('<file name="'):  # attached with @path
            text = strip_blocks(text, "file")
        return "" if text.lstrip().startswith(_NOT_TYPED) else super().own_words(text)

    def _message(self, message: Record) -> Iterator[Turn]:
        content = message.get("content")
        match message.get("role"):
            case "user" if message.get("attribution") == "agent":
                yield from self.say("assistant", *texts_of(content))
            case "user" if not message.get("synthetic") and (
                dig(message, "provenance", "kind") in (None, "external_user")
            ):
                yield from self.say("user", *texts_of(content))
            case "assistant":
                yield from self.message("assistant", content)
            case "toolResult":
                yield from self.result(content, message.get("toolCallId"), message.get("toolName"))
            case "bashExecution" | "pythonExecution":
                yield from self.call(
                    "shell", {"command": message.get("command", message.get("code"))}
                )
                yield from self.result(message.get("output"))


READER = Pi
