"""pi, OMP and OpenClaw, which share one format."""

import re
from pathlib import Path

from troth.capture import whose
from troth.capture.host_folders import HostFolders
from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, string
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

    def read(self, entry: Record) -> None:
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
                self._message(message)

    def own_words(self, text: str) -> str:
        first, *others = text.split(_INTERNAL)
        text = first + "".join(part.partition(_INTERNAL_END)[2] for part in others)
        if "(untrusted" in text:
            text = re.sub(_METADATA, "", text)
        if text.startswith('<file name="'):  # attached with @path
            text = strip_blocks(text, "file")
        return super().own_words(text)

    def _message(self, message: Record) -> None:
        content = message.get("content")
        match message.get("role"):
            case "user" if message.get("attribution") == "agent":
                self.say("assistant", *texts_of(content))
            case "user" if not message.get("synthetic") and (
                dig(message, "provenance", "kind") in (None, "external_user")
            ):
                self._received(message)
            case "assistant":
                self.message("assistant", content)
                if message.get("stopReason") == "aborted":
                    self.stopped = "interruption"
            case "toolResult":
                call_id, name = message.get("toolCallId"), message.get("toolName")
                # To OpenClaw, a command that ran and failed is no error.
                failed = message.get("isError") or dig(message, "details", "exitCode")
                self.result(content, call_id, name, failed=failed)
            case "bashExecution" | "pythonExecution":
                self.call("shell", {"command": message.get("command", message.get("code"))})
                self.result(message.get("output"), failed=message.get("exitCode"))

    def _received(self, message: Record) -> None:
        """In an OpenClaw group, only a message that is marked as the owner's is the person's."""
        texts = texts_of(message.get("content"))
        self.in_group = self.in_group or any(map(whose.is_from_group, texts))
        is_owners = dig(message, "__openclaw", "senderIsOwner")
        if is_owners is True or (is_owners is None and not self.in_group):
            self.say("user", *(text.rpartition(_CURRENT)[2] for text in texts))
        else:
            sender = string(dig(message, "__openclaw", "senderName"))
            self.say("tool", *map(self.own_words, texts), speaker=sender)
