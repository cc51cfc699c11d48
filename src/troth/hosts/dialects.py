"""How hosts send a hook its event. Every tool call imports this, so it does without `typing`."""

import os
from json import loads

from troth.model import NamedTuple
from troth.model.errors import Invalid
from troth.model.patterns import EDITING
from troth.model.spelling import ordinary

_PATHS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_RESULTS = ("tool_response", "tool_output", "tool_result", "error")
_OUTPUTS = ("stderr", "stdout", "output", "llmContent", "text_result_for_llm", "error", "message")
_EDGE = 6000  # characters of an output that are kept from each end


class Event(NamedTuple):
    name: str
    session: str
    agent: str  # a subagent's id
    cwd: str
    prompt: str
    transcript: str
    source: str  # why a session starts, such as `resume` or `compact`
    command: str
    paths: list[str]  # as sent
    edits: bool
    output: str
    failed: bool  # whether the call is known to have


def read_event(sent: object) -> Event:
    match sent:
        case {"tool_info": dict(details)} if isinstance(sent, dict):  # Windsurf
            sent = {**sent, **details, "tool_input": details}
        case {"workspace_roots": list(roots)} if isinstance(sent, dict):
            # Cursor, whose hooks do not run in the project
            sent = {"tool_input": sent, **sent, "cwd": sent.get("cwd") or next(iter(roots), "/")}
        case {"event": str(event), "session_id": _} if isinstance(sent, dict):  # Goose
            sent = {"hook_event_name": event, "cwd": sent.get("working_dir"), **sent}
    fields = sent if isinstance(sent, dict) else {}
    if not (name := _text(fields, "hook_event_name", "agent_action_name")):
        raise Invalid(
            "hook.no_event",
            "The hook was sent no event.",
            "Send one JSON object with a hook_event_name on standard input.",
        )
    tool = (_text(fields, "tool_name") or name).lower()
    command, paths, is_patch = _call(None if tool.startswith("mcp") else fields.get("tool_input"))
    return Event(
        name,
        _text(fields, "session_id", "conversation_id", "trajectory_id"),
        _text(fields, "agent_id"),
        ordinary(_text(fields, "cwd") or os.environ.get("DEVIN_PROJECT_DIR", "")),
        _text(fields, "prompt"),
        _whole_transcript(ordinary(_text(fields, "transcript_path"))),
        _text(fields, "source"),
        command,
        [*map(ordinary, paths)],
        is_patch or any(word in tool for word in EDITING),
        *_result(fields),
    )


def absolute(event: Event) -> tuple[str, list[str]]:
    """The call's folder and files. A file behind a link is listed under both names."""
    cwd = os.path.realpath(event.cwd.replace("\0", "") or ".")
    given = [os.path.join(cwd, os.path.expanduser(p.replace("\0", ""))) for p in event.paths]
    both = (name(path) for path in given for name in (os.path.normpath, os.path.realpath))
    return cwd, list(dict.fromkeys(both))


def _whole_transcript(path: str) -> str:
    """VS Code names a copy without tools' results. `troth ingest` reads the chat, so hooks do."""
    storage, is_copy, name = path.replace("\\", "/").partition("/GitHub.copilot-chat/transcripts/")
    return f"{storage}/chatSessions/{name}" if is_copy else path


def _text(fields: dict[str, object], *names: str) -> str:
    for text in map(fields.get, names):
        if text and isinstance(text, str):
            return text.encode(errors="replace").decode()  # JSON can hold half a character
    return ""


def _call(given: object) -> tuple[str, list[str], bool]:
    """The command that a tool is to run, the files that it is to use, and if it patches them."""
    fields: dict[str, object] = given if isinstance(given, dict) else {"input": given}
    command = _text(fields, "command", "cmd", "command_line")
    if isinstance(words := fields.get("command"), list):
        from shlex import join

        command = join(map(str, words))
    patch = command or _text(fields, "input", "patch", "patchText")
    if "*** Begin Patch" in patch[:200]:
        lines = (line for line in patch.splitlines() if line.startswith(_PATCHED))
        script = "" if command.lstrip().startswith("***") else command
        return script, [line.partition(": ")[2].strip() for line in lines], True
    if path := _text(fields, *_PATHS):
        return "", [path], False
    folder = _text(fields, "workdir", "working_directory", "dir_path", "directory")
    return (f"cd '{folder}'\n{command}" if command and folder else command), [], False


def _result(fields: dict[str, object]) -> tuple[str, bool]:
    """What a command printed, and whether its host says that it failed."""
    if not (given := next(filter(None, map(fields.get, _RESULTS)), None)):
        return "", False
    if isinstance(given, str) and given.startswith('{"'):
        from contextlib import suppress

        with suppress(ValueError, RecursionError):
            given = loads(given)
    parts: dict[str, object] = given if isinstance(given, dict) else {"output": given}
    output = "\n".join(filter(None, (_text(parts, name) for name in _OUTPUTS)))
    if len(output) > 2 * _EDGE:
        output = f"{output[:_EDGE]}\n{output[-_EDGE:]}"
    failed = any(parts.get(name) for name in ("exit_code", "exitCode", "error"))
    for line in (*output[:300].splitlines(), *output[-300:].splitlines()):
        said, _, code = line.lower().replace(":", "").rpartition(" ")
        failed |= said in ("exit code", "process exited with code") and code != "0"
        failed |= said.startswith("<") and said.endswith("with exit code") and code != "0>"
    return output, (failed or bool(fields.get("error"))) and not fields.get("is_interrupt")
