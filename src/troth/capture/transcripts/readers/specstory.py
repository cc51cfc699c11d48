"""SpecStory's Markdown copies of other hosts' sessions, in a project's `.specstory/history`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from troth.capture import whose
from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import Record, string

_SESSION = re.compile(r"<!-- ([\w ]{1,40}) Session (\S{1,200}) ")
_HEADING = re.compile(
    r"_\*\*(User|Agent|Assistant)( - sidechain)?(?: \(([^\n]{0,200})\))?\*\*_\s*$"
)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]{5,15}(?:Z|[+-][\d:]{4,5})?$")
_TOOL = re.compile(r'(?m)^<tool-use [^>\n]{0,100}?data-tool-name="([^"\n]{0,200})">')
_MARKUP = re.compile(r"</?(?:details|summary)>|</tool-use>")
_COMMAND = re.compile(r"(?ms)^ ?`([^`\n]+)`$|^```(?:bash|sh)\n(.*?)^```$")
_ARGUMENTS = re.compile(r"(?s)<command-args>(.*)</command-args>")
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "read_file", "edit_file")
_HOSTS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini"}


class SpecStory(Reader):
    source: str = ""  # the host whose session this is a copy of
    after_command: bool = False

    def locate(self, path: Path) -> None:
        if path.parent.parts[-2:] == (".specstory", "history"):
            self.cwd = string(str(path.parents[2]))

    def read(self, entry: Record) -> None:
        if session := _SESSION.search(entry.get("specstory", "")):
            self.source, self.name = _HOSTS.get(session[1].lower().split(" ")[0], ""), session[2]
        text = entry.get("text", "")
        if entry.get("role") == "user":
            self._prompt(text)
        elif text:
            self.after_command = False
            prose, *calls = _TOOL.split(strip_blocks(text, "think"))
            self.say("assistant", prose)
            for name, rest in zip(calls[::2], calls[1::2], strict=True):
                body, _, after = rest.rpartition("</tool-use>")
                self._tool(name, _MARKUP.sub("", body or rest).strip())
                self.say("assistant", after if body else "")

    def _prompt(self, text: str) -> None:
        # The copy does not mark a saved prompt's text, which follows the command that names it.
        expanded, self.after_command = self.after_command, text.startswith("<command-message>")
        if text.startswith("[Request interrupted"):
            self.stopped = "refusal" if "for tool use" in text[:60] else "interruption"
        elif self.after_command and (arguments := _ARGUMENTS.search(text)):
            self.say("user", arguments[1])
        elif not expanded and not text.startswith("[Image: "):
            self.say("user", whose.typed(text, self.source))

    def _tool(self, name: str, body: str) -> None:
        """The copy does not say whether a call failed."""
        body = body.removeprefix(f"Tool use: **{name}**").strip()
        if command := _COMMAND.search(body[:2000]):
            key = "path" if name in _FILE_TOOLS else "command"
            self.call(name, {key: (command[1] or command[2]).strip()})
            body = body[command.end() :]
        else:
            self.call(name, None)
        self.result(body)


def records(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, object]]:
    """The header, then each message. A heading inside a tool's output starts no message."""
    start, texts, in_tool, previous = 1, list[str](), False, ""
    message: Record = {}
    for number, line in lines:
        heading = None if in_tool else _HEADING.match(line)
        # A rule stands between a reply and a prompt, so a heading without one is only quoted.
        is_quoted = message.get("role") == "assistant" and previous != "---"
        if heading and not (heading[1] == "User" and is_quoted):
            yield start, _finished(message, texts)
            time = _TIME.search(heading[3] or "")
            role = "user" if heading[1] == "User" and not heading[2] else "assistant"
            start, texts, message = number, [], {"role": role, "timestamp": time and time[0]}
            continue
        if line.startswith("<tool-use ") and message.get("role") == "assistant":
            in_tool = True
        if line.strip() in ("</details></tool-use>", "</tool-use>"):
            in_tool = False
        texts.append(line.rstrip())
        previous = line.strip() or previous
    yield start, _finished(message, texts)


def _finished(message: Record, lines: list[str]) -> Record:
    text = "\n".join(lines).strip().removesuffix("---").strip()
    return {**message, "text": text} if message else {"specstory": text}
