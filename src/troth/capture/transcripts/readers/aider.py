"""Aider's `.aider.chat.history.md`, to which every launch adds a session."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path

from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import Record, digest, string

_START = re.compile(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$")
_WITH_PROSE = re.compile(r"/(?:ask|code|architect|context)\s")
_COMMAND = re.compile(r"(?s)(?:!|/run\s|/test\s|/(?=git\s))(.+)")
_OTHER_INPUT = re.compile(r"/[\w-]+(?:\s|$)|<blank>$")
_QUESTION = "(Y)es/(N)o"


class Aider(Reader):
    started: str | None = None
    asked: str | None = None  # a digest of the words after `/ask`, which Aider then logs again

    def locate(self, path: Path) -> None:
        if path.name == ".aider.chat.history.md":
            self.cwd = string(str(path.parent))

    def is_past_end(self, record: Record) -> bool:
        return "aider" in record

    def time(self, entry: Record) -> object:
        return self.started

    def read(self, entry: Record) -> None:
        self.started, self.recognised = entry.get("aider", self.started), True
        match entry:
            case {"role": "user", "text": str(text)}:
                self._input(text)
            case {"role": "assistant", "text": str(text)}:
                self.say("assistant", text)
            case {"role": "tool", "text": str(text)} if self.prompted:
                self._notices(text.splitlines())

    def _input(self, text: str) -> None:
        repeated, self.asked = digest(text.strip()) == self.asked, None
        if prefix := _WITH_PROSE.match(text):
            self.asked = digest(text[prefix.end() :].strip())
            self.say("user", text[prefix.end() :])
        elif command := _COMMAND.match(text):
            self.call("run", {"command": command[1].strip()})
        elif not (repeated or _OTHER_INPUT.match(text) or _QUESTION in text):
            self.say("user", text)

    def _notices(self, lines: list[str]) -> None:
        """Aider records the commands that it ran, but neither their output nor how they ended."""
        rest = []
        for line in lines:
            if line.startswith("Applied edit to "):
                self.call("edit", {"path": line.removeprefix("Applied edit to ")})
            elif line.startswith("Running "):
                self.call("run", {"command": line.removeprefix("Running ")})
            elif line.startswith("^C"):
                self.stopped = "interruption"
            elif line.startswith("Run shell command") and line.endswith((": n", ": s", ": d")):
                self.decline(line)
            elif not line.startswith("Tokens: ") and _QUESTION not in line:
                rest.append(line)
        self.result("\n".join(rest))


def records(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, object]]:
    for role, group in groupby(_with_roles(lines), key=lambda line: line[0]):
        _, numbers, texts = zip(*group, strict=True)
        if role == "start":
            # The time is on the clock of the person's machine.
            at = datetime.fromisoformat(texts[-1].strip()[-19:]).astimezone()
            yield numbers[-1], {"aider": at.isoformat()}
        elif any(map(str.strip, texts)):
            mark = {"user": 5, "tool": 2}.get(role, 0)
            text = "\n".join(text[mark:].rstrip() for text in texts)
            yield numbers[0], {"role": role, "text": text}


def _with_roles(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str, int, str]]:
    """Aider ends its own lines with two spaces, which tells them from a reply's headings.

    Where an editor has trimmed those, a heading is the person's only after a notice of Aider's.
    """
    role, last_speaker, trimmed = "start", "start", True
    for number, line in lines:
        marked = line.endswith("  ")
        if _is_start(line):
            role, trimmed = "start", True
        elif line.startswith(">") and (marked or trimmed):
            role, trimmed = "tool", trimmed and not marked
        elif line.partition(" ")[0] == "####" and (
            marked or (trimmed and (role == "user" or last_speaker in ("start", "tool")))
        ):
            role, trimmed = "user", trimmed and not marked
        else:
            role = "assistant"
        last_speaker = role if line.strip() else last_speaker
        yield role, number, line


def _is_start(line: str) -> bool:
    try:
        return bool((found := _START.match(line)) and datetime.fromisoformat(found[1]).astimezone())
    except (ValueError, OSError, OverflowError):
        return False
