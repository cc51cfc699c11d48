"""Tool calls: a compact rendering, and which of them are Troth's own."""

import re
from contextlib import suppress

from troth.capture.injected import strip_injected
from troth.capture.transcripts.records import Unreadable, embedded
from troth.model.shell import commands

_OWN_TOOLS = (
    *("memory_read", "memory_search", "memory_write"),
    *("session_search", "session_read", "scratchpad"),
)
_SCRIPT_KEYS = {"command", "cmd", "code"}
_NAME_KEYS = {"server", "server_name", "tool", "toolName", "tool_name"}
_LAUNCHERS = {"bash", "sh", "zsh", "env", "exec", "time", "uv", "uvx", "pipx", "poetry", "run"}
_LONG_VALUE = 2000


def parsed(arguments: object) -> object:
    """Some hosts keep the arguments as JSON inside a string."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(Unreadable):
            return embedded(arguments)
    return arguments


def is_troths(name: str, arguments: object) -> bool:
    if _names_troth(name):
        return True
    if isinstance(arguments, str):
        return "tools.mcp__troth" in arguments or _runs_troth(arguments)
    if not isinstance(arguments, dict):
        return False
    scripts = (_flat(arguments[key]) for key in _SCRIPT_KEYS & arguments.keys())
    names = (_flat(arguments[key]) for key in _NAME_KEYS & arguments.keys())
    return any(map(_runs_troth, scripts)) or any(map(_names_troth, names))


def render(name: str, arguments: object) -> str:
    """The tool's name, then one argument a line."""
    if isinstance(arguments, dict):
        lines = [f"{key}: {_short(value)}" for key, value in arguments.items() if value is not None]
        return "\n".join([name, *lines])
    return name if arguments is None else f"{name}\n{_short(arguments)}"


def _names_troth(name: str) -> bool:
    name = name.lower()
    if name == "past" or name.endswith(_OWN_TOOLS):
        return True
    return "troth" in name and "troth" in re.split("[^a-z]", name)


def _runs_troth(script: str) -> bool:
    if "troth" not in script:
        return False
    # Read as on Windows, where its path may have spaces and backslashes, and end in `.EXE`.
    if any(each.program == "troth" for each in commands(script, top="C:/")):
        return True
    for command in re.split(r"[;&|\n(`]", script):
        for word in command.split(maxsplit=20):
            program = re.split(r"[/\\]", word.strip("\"')"))[-1].removesuffix(".exe")
            if program == "troth" and "=" not in word:
                return True
            if not (program in _LAUNCHERS or "=" in word or program.startswith(("-", "python"))):
                break
    return False


def _flat(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return str(value)


def _short(value: object) -> str:
    text = strip_injected(_flat(value))
    if len(text) <= _LONG_VALUE:
        return text
    # Cutting inside a word could leave half a secret that redaction no longer knows.
    cut = text.rfind("\n", 0, _LONG_VALUE)
    return text[: cut if cut > 0 else text.rfind(" ", 0, _LONG_VALUE) + 1] + " …"
