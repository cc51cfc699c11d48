"""What every format's reader shares: its state, and the ways to make a turn."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from troth.capture import whose
from troth.capture.injected import strip_blocks, strip_injected
from troth.capture.redact import redact
from troth.capture.transcripts import tools
from troth.capture.transcripts.records import Record, records_in, string
from troth.capture.transcripts.templates import without_template
from troth.model.episode import Role, Turn, TurnKind

_PENDING_CALLS = 200
_PARENTS = 200
_THOUGHTS = ("thinking", "reasoning", "reasoning_text")


class Reader(Struct, kw_only=True, omit_defaults=True, dict=True):
    """Turns one session's records into turns.

    The fields go into the bookmark, so they hold no message text and do not grow with the file.
    A reader never looks ahead: that makes a resumed read equal to a whole one.
    """

    host: str = ""
    name: str | None = None
    cwd: str | None = None
    branch: str | None = None
    remote: str | None = None
    parents: list[str] = []  # the sessions whose history a fork may begin with
    delegated: bool = False  # a subagent's session, whose prompts an agent wrote
    started_by: str | None = None  # the session that this subagent works for, where it says so
    prompted: bool = False
    extraction: bool = False  # Troth's own call to a model
    recognised: bool = False
    own_calls: list[str] = []
    stopped: TurnKind | None = None  # how the person stopped the agent, until either speaks again

    def locate(self, path: Path) -> None:
        """Take from the file's place what its records do not say."""

    def is_past_end(self, record: Record) -> bool:
        """Whether this record begins another session, in a file that holds several."""
        return False

    def entries(self, record: Record) -> Iterable[Record]:
        """The messages of a record that may hold several."""
        return (record,)

    def time(self, entry: Record) -> object:
        return entry.get("timestamp")

    def read(self, entry: Record) -> None:
        """Add the entry's turns, through `say`, `call`, `result` and the like."""
        raise NotImplementedError

    @cached_property
    def turns(self) -> list[Turn]:
        """Those of the entry that is being read. Being no field, they stay out of the bookmark."""
        return []

    def note_branch(self, name: object) -> None:
        """Git takes a pasted address or token for a branch's name without complaint."""
        branch = string(name)
        self.branch = branch and redact(branch)

    def note_parent(self, name: object) -> None:
        if (parent := string(name)) and parent not in (self.name, *self.parents):
            self.parents = [*self.parents[-_PARENTS:], parent]

    def own_words(self, text: str) -> str:
        """What is left of a prompt's text without the host's additions."""
        return without_template(whose.typed(text, self.host), self.host, self.cwd)

    def say(
        self,
        role: Role,
        *texts: str,
        kind: TurnKind | None = None,
        speaker: str | None = None,
        call: int | None = None,
    ) -> None:
        self.recognised = True
        if not texts:
            return
        parts: Iterable[str] = map(strip_injected, texts)
        if role == "user":
            parts = map(self.own_words, parts)
        elif role == "tool":
            parts = (
                strip_blocks(part, "system-reminder") if "<" in part else part for part in parts
            )
        text = "\n\n".join(filter(None, map(str.strip, parts)))
        if text and role == "user" and not self.prompted:
            self.prompted = True
            self.extraction = text.startswith("<troth-extraction")
        if not text or self.extraction:
            return
        if role == "user" and self.delegated:
            role, kind = "assistant", None
        elif role == "user":
            kind, self.stopped = kind or self.stopped, None
        elif role == "assistant":
            self.stopped = None
        self.turns.append(Turn(role, text, speaker, None, kind, call))

    def call(self, name: object, arguments: object, call_id: object = None) -> None:
        name, key = string(name) or "tool", string(call_id) or ""
        arguments = tools.parsed(arguments)
        if tools.is_troths(name, arguments):
            self.recognised = True
            self.own_calls = [*self.own_calls[-_PENDING_CALLS:], key]
            return
        if key in self.own_calls:  # an id used again, or a format without ids
            self.own_calls = [other for other in self.own_calls if other != key]
        self.say("tool", tools.render(name, arguments), kind="call", call=_number(key))

    def result(
        self,
        content: object,
        call_id: object = None,
        name: object = None,
        *,
        failed: object = False,
    ) -> None:
        if tools.is_troths(string(name) or "", None):
            return
        texts = texts_of(content)
        if failed and not "".join(texts).strip():
            texts = ["(failed without output)"]
        self._output(texts, call_id, "failure" if failed else "result")

    def decline(
        self, content: object, call_id: object = None, by: TurnKind | None = "refusal"
    ) -> None:
        """The result of a call that was not let run. `by` is how the person stopped it, if so."""
        self.stopped = by or self.stopped
        self._output(texts_of(content), call_id, "declined")

    def _output(self, texts: list[str], call_id: object, kind: TurnKind) -> None:
        if (string(call_id) or "") not in self.own_calls:
            self.say("tool", *texts, kind=kind, call=_number(call_id))

    def message(self, role: Role, content: object, speaker: str | None = None) -> None:
        """A string or a list of content blocks: its prose, then its tool calls and results."""
        self.say(role, *texts_of(content), speaker=speaker)
        for block in records_in(content):
            match block.get("type"):
                case "tool_use" | "server_tool_use" | "toolCall":
                    arguments = block.get("input", block.get("arguments"))
                    self.call(block.get("name"), arguments, block.get("id"))
                case "tool_result":
                    call_id = block.get("tool_use_id")
                    self.result(block.get("content"), call_id, failed=block.get("is_error"))


def labels_of(questions: object) -> list[object]:
    """The options that an agent offered with its questions. A picked one is the agent's wording."""
    options = (option for it in records_in(questions) for option in records_in(it.get("options")))
    return [option.get("label") for option in options]


def _number(call_id: object) -> int | None:
    """The journal holds no text, so a call is known there by a checksum of its id."""
    name = string(call_id)
    return zlib.crc32(name.encode()) if name else None


def texts_of(content: object) -> list[str]:
    """The prose of a string, a block or a list of blocks, without thinking or images."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):  # a `match` takes three times as long
            texts.append(block)
        elif isinstance(block, dict) and isinstance(text := block.get("text"), str):
            is_thought = block.get("thought") is True or block.get("type") in _THOUGHTS
            texts += [] if is_thought else [text]
    return texts


class Stored(Struct):
    """A session in a host's database. `records` runs no query until it is iterated."""

    reader: Reader
    version: object  # anything that changes when the session does
    records: Iterator[object]
