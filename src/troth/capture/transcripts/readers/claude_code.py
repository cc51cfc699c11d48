"""Claude Code. Most of its `user` records are not the user's words."""

import re
from collections.abc import Iterator

from troth.capture import whose
from troth.capture.transcripts import tools
from troth.capture.transcripts.reader import Reader, texts_of
from troth.capture.transcripts.records import Record, dig, records_in, string

_REFUSED = (
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
)
_INTERRUPTED = "[Request interrupted by user"
_SAID = re.compile(r"the user said:\n|The user provided the following reason for the rejection: ")
_ADVICE = "\n\nNote: The user's next message may contain"  # added after what they said
_APPS = ("claude-vscode", "claude-desktop")  # a person types here, and the app calls the SDK
_SHELL = "!"  # stands for the id of a command that the user ran


class ClaudeCode(Reader):
    outside_calls: list[str] = []  # noqa: RUF012  # to MCP servers, which word their own results

    def read(self, entry: Record) -> None:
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
            is_hosts = dig(entry, "message", "model") == "<synthetic>"
            if not (is_hosts or entry.get("isApiErrorMessage")):
                for block in records_in(content):
                    if str(block.get("name")).startswith("mcp__"):
                        self.outside_calls = [*self.outside_calls[-50:], str(block.get("id"))]
                self.message("assistant", content)
        elif kind == "attachment":
            queued = dig(entry, "attachment")
            is_prompt = dig(queued, "commandMode") in (None, "prompt")
            if dig(queued, "type") == "queued_command" and is_prompt and _is_typed(queued):
                self.say("user", *texts_of(queued.get("prompt")))
        else:
            for block in records_in(content):
                if block.get("type") == "tool_result":
                    self._result(block, entry)
            if not _is_typed(entry):
                return
            if _is_programs(entry):
                self.say("assistant", *map(self.own_words, texts_of(content)))
            else:
                self._prompt(texts_of(content), entry.get("planContent"))

    def _result(self, block: Record, entry: Record) -> None:
        """A tool's result, and what the person typed to refuse the call or to answer it."""
        text, call_id = "\n\n".join(texts_of(block.get("content"))), block.get("tool_use_id")
        is_hosts = call_id not in self.outside_calls or entry.get("toolDenialKind")
        # A command cannot imitate a refusal, since its error begins with its exit code.
        if block.get("is_error") and text.startswith((*_REFUSED, _INTERRUPTED)):
            notice, *said = _SAID.split(text.partition(_ADVICE)[0], maxsplit=1)
            notice = notice.removesuffix("To tell you how to proceed, ")
            self.decline(
                notice, call_id, "interruption" if text.startswith(_INTERRUPTED) else "refusal"
            )
            self.say("user", *(said if is_hosts else ()))
            return
        self.result(block.get("content"), call_id, failed=block.get("is_error"))
        for answer in _typed_answers(entry.get("toolUseResult") if is_hosts else None):
            self.say("user", answer, kind="answer")

    def _prompt(self, texts: list[str], plan: object) -> None:
        first = texts[0].lstrip() if texts else ""
        accepted, feedback = whose.split_plan(first)
        if first.startswith(_INTERRUPTED):
            self.stopped = self.stopped or "interruption"
            self.say("user", *texts[1:])
        elif accepted or plan:
            self.say("assistant", accepted or first)
            self.say("user", feedback)
        elif first.startswith("<bash-input>"):
            self.call("shell", {"command": _inside(first, "bash-input")}, _SHELL)
        elif first.startswith("<bash-std"):
            self.result([_inside(first, f"bash-std{s}") for s in ("out", "err")], _SHELL)
        elif first.startswith("<command-") and (arguments := _inside(first, "command-args")):
            name = _inside(first, "command-name")
            if not tools.is_troths(name, None):
                self.say("tool", name)
                self.say("user", arguments)
        else:
            self.say("user", *texts)


def _typed_answers(details: object) -> Iterator[str]:
    """The answers and notes that are not options, since the agent wrote those."""
    for question in records_in(dig(details, "questions")):
        asked = string(question.get("question")) or ""
        labels = [string(option.get("label")) for option in records_in(question.get("options"))]
        answer = (string(dig(details, "answers", asked)) or "") + ", "
        # Several choices are joined by commas, with any typed one last.
        while chosen := [label for label in labels if label and answer.startswith(f"{label}, ")]:
            if not question.get("multiSelect") and answer[:-2] not in chosen:
                break
            answer = answer[max(map(len, chosen)) + 2 :]
        notes = string(dig(details, "annotations", asked, "notes")) or ""
        yield from dict.fromkeys((answer[:-2].strip(), notes.strip()))


def _is_programs(entry: Record) -> bool:
    """Whether a program may have sent this prompt, as an agent does with `claude -p`."""
    if dig(entry, "origin", "kind") == "human":
        return False
    source, entrypoint = entry.get("promptSource"), entry.get("entrypoint")
    if source is None:
        return entrypoint in ("sdk-cli", "sdk-py", "mcp", "claude-code-github-action")
    return source not in ("typed", "queued") and not (source == "sdk" and entrypoint in _APPS)


def _is_typed(record: Record) -> bool:
    return dig(record, "origin", "kind") in (None, "human") and not any(
        map(record.get, ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"))
    )


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
