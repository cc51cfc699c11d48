"""Claude Code. Most of its `user` records are not the user's words."""

from collections.abc import Iterator

from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, records_in, string
from troth.model.episode import Turn

_NOT_TYPED = (
    "[Request interrupted",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Base directory for this skill:",
)
_SHELL = "!"  # stands for the id of a command that the user ran


class ClaudeCode(Reader):
    def turns(self, entry: Record) -> Iterator[Turn]:
        if self.cwd is None:
            self.cwd = string(entry.get("cwd"))
            self.note_branch(entry.get("gitBranch"))
        kind = entry.get("type")
        if kind not in ("user", "human", "assistant", "attachment"):
            return
        if self.name is None:
            session = string(entry.get("sessionId") or entry.get("session_id"))
            agent = string(entry.get("agentId")) if entry.get("isSidechain") else None
            self.name = f"{session}.{agent}" if session and agent else session
            self.note_parent(dig(entry, "forkedFrom", "sessionId"))
        self.delegated = bool(entry.get("isSidechain") or entry.get("parent_tool_use_id"))
        content = dig(entry, "message", "content")
        if kind == "assistant":
            if (
                not entry.get("isApiErrorMessage")
                and dig(entry, "message", "model") != "<synthetic>"
            ):
                yield from self.message("assistant", content)
        elif kind == "attachment":
            queued = dig(entry, "attachment")
            is_prompt = dig(queued, "commandMode") in (None, "prompt")
            if dig(queued, "type") == "queued_command" and is_prompt and _is_typed(queued):
                yield from self.say("user", *texts_of(queued.get("prompt")))
        elif any(block.get("type") == "tool_result" for block in records_in(content)):
            # Text beside a result comes from the tool or the host.
            yield from self.message("tool", [b for b in records_in(content) if "text" not in b])
        elif _is_typed(entry):
            yield from self._prompt(texts_of(content))

    def own_words(self, text: str) -> str:
        return "" if text.lstrip().startswith(_NOT_TYPED) else super().own_words(text)

    def _prompt(self, texts: list[str]) -> Iterator[Turn]:
        first = texts[0].lstrip() if texts else ""
        if first.startswith("<bash-input>"):
            yield from self.call("shell", {"command": _inside(first, "bash-input")}, _SHELL)
        elif first.startswith("<bash-std"):
            yield from self.result([_inside(first, f"bash-std{s}") for s in ("out", "err")], _SHELL)
        elif first.startswith("<command-") and (arguments := _inside(first, "command-args")):
            yield from self.call(_inside(first, "command-name"), arguments)
        else:
            yield from self.say("user", *texts)


def _is_typed(record: Record) -> bool:
    return dig(record, "origin", "kind") in (None, "human") and not any(
        map(record.get, ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"))
    )


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


READER = ClaudeCode
