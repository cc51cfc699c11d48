"""A trigger's paths: whether they match a file, which ones a text names, which a command uses.

A hook calls this before every tool call, so it imports little and compiles nothing.
"""

import re
from collections.abc import Iterator

from troth.model.shell import Command
from troth.model.spelling import within
from troth.model.triggers import fits

_LONGEST = 2000  # characters of a memory in which paths are looked for
# After the first line, the names in each are PowerShell's.
_READERS = (
    *("cat", "head", "tail", "less", "more", "nl", "bat", "sed", "source", "."),
    *("get-content", "gc", "type"),
)
_SEARCHERS = ("grep", "egrep", "rg", "awk", "jq")  # they take a pattern, and then the files
_WRITERS = (
    *("rm", "mv", "tee", "touch", "truncate", "unlink", "rmdir"),
    *("remove-item", "move-item", "rename-item", "new-item", "del", "move", "out-file"),
    *("set-content", "add-content", "clear-content"),
)
_QUOTED_OR_DOCUMENT = r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*).*?(?:\n\s*\1\b|\Z)|\"[^\"]*\"|'[^']*'"


def path_matches(pattern: str, path: str) -> bool:
    """As in `.gitignore`: a folder covers what is in it, and a bare name matches at any depth."""
    wanted = pattern.rstrip("/").split("/")
    if "*" not in wanted[-1] and wanted[-1] not in path:
        return False
    if len(wanted) == 1:
        wanted.insert(0, "**")
    parts, reached = path.split("/"), {0}
    for each in wanted:
        if each == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fits(each, parts[at])}
        if not reached:
            return False
    return True


def named_in(text: str) -> list[str]:
    """Patterns for the files and folders that a memory's words name, from any folder."""
    found = []
    for word in re.findall(r"[\w.*@:/\[\]-]*[./][\w.*@:/\[\]-]*", text[:_LONGEST]):
        name = word.rstrip(".:").removeprefix("@").removeprefix("./").partition(":")[0]
        is_file = re.search(r"(?:^|[\w*\]]{2}|[/*])\.[A-Za-z]\w{0,9}$", name)
        is_local = "://" not in word and not name.startswith(("/", "../"))
        if (is_file or "/" in name) and is_local and re.search("[A-Za-z]{2}", name):
            found.append(f"**/{name.rstrip('/')}")
    return list(dict.fromkeys(found))


def used_by(script: str, commands: list[Command], top: str | None) -> Iterator[tuple[str, bool]]:
    """The project's files that a script plainly reads or changes, each with whether it changes."""
    for command in commands:
        texts = [word.text for word in command.words]
        names = [text for text in texts if text and not text.startswith("-")]
        in_place = any(text.startswith(("-i", "-pi", "--in-place")) for text in texts)
        if command.program == "git" and names[:1] in (["rm"], ["mv"]):
            used = [(name, True) for name in names[1:]]
        elif command.program in _WRITERS or (command.program in ("sed", "perl") and in_place):
            used = [(name, True) for name in names]
        elif command.program in ("cp", "copy-item", "copy"):
            used = [(name, place == len(names)) for place, name in enumerate(names, 1)]
        elif command.program in _SEARCHERS:
            used = [(name, False) for name in names[1:]]
        else:
            used = [(name, False) for name in names if command.program in _READERS]
        for name, changes in used:
            if path := within(name, top, command.folder):
                yield path, changes
    for name in _redirected_to(script) if ">" in script and commands else ():
        if path := within(name, top, commands[-1].folder):
            yield path, True


def _redirected_to(script: str) -> list[str]:
    def without_prose(found: re.Match[str]) -> str:
        is_target = script[max(found.start() - 3, 0) : found.start()].rstrip().endswith(">")
        return found[0][1:-1] if is_target and not found[1] else found[2] or " "

    if all(rest.lstrip().startswith(("&", "/dev/")) for rest in script.split(">")[1:]):
        return []
    plain = re.sub(_QUOTED_OR_DOCUMENT, without_prose, script)
    return re.findall(r">[ \t]*([^\s;&|<>()]+)", plain)
