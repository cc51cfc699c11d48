"""pi, OMP and OpenClaw, which share one format."""

import re
from collections.abc import Iterator
from pathlib import Path

from troth.capture import whose
from troth.capture.host_folders import HostFolders
from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader, outcome, texts_of
from troth.capture.transcripts.records import Record, dig, string
from troth.model.episode import Turn
from troth.model.hosts import HOSTS

_INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
_INTERNAL_END = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
_CURRENT = "[Current message - respond to this]"  # others' messages come before it
_METADATA = r"(?m)^[\w ]{1,40} \(untrusted[\w ,]{0,40}\):\n```json\n[^`]{0,4000}+```"


class Pi(Reader):
    in_group: bool = False

    def locate(self, path: Path) -> None:
        if (host := HostFolders().host_of(path)) and HOSTS[host].reader == "pi":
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
        return super().own_words(text)

    def _message(self, message: Record) -> Iterator[Turn]:
        content = message.get("content")
        match message.get("role"):
            case "user" if message.get("attribution") == "agent":
                yield from self.say("assistant", *texts_of(content))
            case "user" if not message.get("synthetic") and (
                dig(message, "provenance", "kind") in (None, "external_user")
            ):
                yield from self._received(message)
            case "assistant":
                yield from self.message("assistant", content)
                if message.get("stopReason") == "aborted":
                    self.stopped = "interruption"
            case "toolResult":
                call_id, name = message.get("toolCallId"), message.get("toolName")
                # To OpenClaw, a command that ran and failed is no error.
                kind = outcome(failed=message.get("isError") or dig(message, "details", "exitCode"))
                yield from self.result(content, call_id, name, kind=kind)
            case "bashExecution" | "pythonExecution":
                yield from self.call(
                    "shell", {"command": message.get("command", message.get("code"))}
                )
                kind = outcome(failed=message.get("exitCode"))
                yield from self.result(message.get("output"), kind=kind)

    def _received(self, message: Record) -> Iterator[Turn]:
        """In an OpenClaw group, only a message that is marked as the owner's is the person's."""
        texts = texts_of(message.get("content"))
        self.in_group = self.in_group or any(map(whose.is_from_group, texts))
        is_owners = dig(message, "__openclaw", "senderIsOwner")
        if is_owners is True or (is_owners is None and not self.in_group):
            yield from self.say("user", *(text.rpartition(_CURRENT)[2] for text in texts))
        else:
            sender = string(dig(message, "__openclaw", "senderName"))
            yield from self.say("tool", *map(self.own_words, texts), speaker=sender)


READER = Pi
