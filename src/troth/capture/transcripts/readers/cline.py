"""Cline and its forks save plain messages, and put tools' results in those of the user."""

import re
from collections.abc import Iterator

from troth.capture.injected import strip_blocks
from troth.capture.transcripts.reader import Reader, outcome
from troth.model.episode import Turn, TurnKind

_RESULT = re.compile(r"\[(\w{1,60})(?: [^\n]{0,2000}|(?<=\w))\] Result:\s*|\[execute_command for '")
_TYPED = re.compile(r"(?s)<(task|feedback|answer|user_message)>(.*?)</\1>")
_ADDED = ("<environment_details>", "[TASK RESUMPTION]", "[ERROR] You did not use a tool")
_OPENINGS = ("<task>", "<user_message>", "<feedback>", "[TASK RESUMPTION]")
_REFUSED = "The user denied this operation"
_REPLIES: dict[str, TurnKind | None] = {
    "ask_followup_question": "answer",
    "attempt_completion": None,
    "plan_mode_respond": None,
}
# What other tools return is a file's or a server's text, which could imitate a refusal.
_WORDED_BY_CLINE = ("execute_command", "write_to_file", "replace_in_file", "apply_diff")


def recognises(texts: list[str]) -> bool:
    return any(
        text.startswith(_ADDED) or _RESULT.match(text) or "\n<environment_details>" in text
        for text in texts
    )


def user_message(reader: Reader, texts: list[str]) -> Iterator[Turn]:
    """A result is a heading, then its text. The person's words are always inside an element."""
    tool = None
    for text in texts:
        text = strip_blocks(text, "environment_details").strip()
        if heading := _RESULT.match(text):
            tool = heading[1] or "execute_command"
            text = text.partition("] Result:")[2].strip()
        if tool in _REPLIES or (tool is None and text.startswith(_OPENINGS)):
            yield from reader.say("user", _typed(text), kind=_REPLIES.get(tool or ""))
        elif tool in _WORDED_BY_CLINE and text.startswith(_REFUSED):
            yield from reader.result(f"{_REFUSED}.", kind="declined")
            yield from reader.say("user", _typed(text), kind="refusal")
        elif tool and text:
            failed = text.startswith("The tool execution failed")
            yield from reader.result(text, name=tool, kind=outcome(failed=failed))


def _typed(text: str) -> str:
    """The first element only: the files that it mentions follow it."""
    opening = re.search("<(?:task|feedback|answer|user_message)>", text)
    found = opening and _TYPED.match(text, opening.start())
    return found[2] if found else ""
