"""A hook's command, as a line for the shell in which its host runs it."""

import re
import shlex
import sys

from troth.model.hosts import HOSTS

_PLAIN = re.compile(r"[\w/.-][\w/.:~-]*")  # means the same to bash, PowerShell and cmd
_IN_GIT_BASH = ("claude-code", "goose")  # on Windows, where the others use PowerShell


def command_line(host: str, words: list[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in words]
    if host in _IN_GIT_BASH:
        return " ".join(word if _PLAIN.fullmatch(word) else shlex.quote(word) for word in words)
    return for_powershell(words, keeps_status=HOSTS[host].answer in ("status", "devin"))


def for_powershell(words: list[str], *, keeps_status: bool = False) -> str:
    """Left to itself, PowerShell turns every failure into 1, and a refusal must be 2."""
    line = " ".join(map(_quoted, words))
    if line.startswith("'"):  # without the `&`, it is a string and no command
        line = f"& {line}"
    return f"{line}; exit $LASTEXITCODE" if keeps_status else line


def _quoted(word: str) -> str:
    """PowerShell takes curly quotes for straight ones."""
    return word if _PLAIN.fullmatch(word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
