"""Whether a trigger's patterns match a command or an error. docs/lessons.md has the language.

A hook calls this before every command, so it imports little and takes plain strings.
"""

import re
from collections.abc import Iterable, Sequence

from troth.model.patterns import COLOUR, lazy
from troth.model.shell import Command

_PATTERN_WORD = lazy(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_PROSE_FLAGS = {"-m", "-am", "--message", "--body", "--title", "--notes", "--grep"}
# Their first word is a file like any other, and no subcommand.
_FILE_TOOLS = {"rm", "rmdir", "cp", "mv", "cat", "ls", "touch", "mkdir", "chmod", "chown", "make"}
# They spell long options with one dash, so `-race` is not four flags.
_ONE_DASH = {"go", "find", "java", "javac", "terraform", "xcodebuild", "ffmpeg", "gcc", "clang"}
_SHORT_FOR = {"--force": "-f", "--recursive": "-r"}
_SHORTENED_BY = {"git", "rm", "cp", "mv"}


def any_matches(patterns: Iterable[str], commands: Sequence[Command]) -> bool:
    return any(matches(pattern, command) for pattern in patterns for command in commands)


def matches(pattern: str, command: Command) -> bool:
    program, _, rest = pattern.strip().partition(" ")
    if "=" in program:
        return _has(program, command) and matches(rest, command)
    name = program.replace("\\", "/").rpartition("/")[2]
    if not (fits(name, command.program) or fits(name.lower(), command.program)):  # as on Windows
        return False
    wanted = []
    for word in _PATTERN_WORD.findall(rest):
        if word.startswith("<") and word.endswith(">"):
            holds = _condition(word[1:-1], command)
        elif word.startswith("!"):
            holds = not _has(_unquoted(word[1:]), command)
        elif word.startswith("-"):
            holds = _has_flag(_unquoted(word), command)
        else:
            wanted.append(_unquoted(word))
            continue
        if not holds:
            return False
    return _has_in_order(wanted, command)


def error_matches(errors: Iterable[str], output: str) -> bool:
    """Whether a line of the output contains one of the errors, whatever its case and spacing."""
    wanted = [f"*{' '.join(error.lower().split())}*" for error in errors if error.strip("* ")]
    lines = re.sub(COLOUR, "", output).lower().splitlines() if wanted else []
    return any(fits(error, " ".join(line.split())) for line in lines for error in wanted)


def fits(pattern: str, text: str) -> bool:
    """`*` stands for any characters. Nothing else is special, since paths have brackets."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    if not text.startswith(first):
        return False
    at = len(first)
    for part in middle:
        at = text.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return text.endswith(last, at)


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def _condition(condition: str, command: Command) -> bool:
    name, _, value = condition.partition(":")
    if name == "unquoted":
        return any(value in word.bare for word in command.words) and command.program[:1] != "["
    if name == "in":
        return bool(command.folder == ("" if value == "." else value.strip("/")))
    if name == "path-from-top" and command.folder:
        first = command.folder.partition("/")[0]
        paths = [word.text.removeprefix("./") for word in command.words]
        if command.program == "cd" and paths and f"/{command.folder}".endswith(f"/{paths[-1]}"):
            return True
        return any(path.startswith(f"{first}/") for path in paths)
    return False


def _has(word: str, command: Command) -> bool:
    if word.startswith("-"):
        return _has_flag(word, command)
    if "=" in word:
        return word.partition("=")[0] in command.variables or "*" in command.variables
    return any(fits(word, each.text) for each in command.words)


def _has_flag(flag: str, command: Command) -> bool:
    texts = [word.text for word in command.words]
    if "--" in texts and command.program in _SHORTENED_BY:
        texts = texts[: texts.index("--")]
    for before, text, after in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        spellings = (text, text.partition("=")[0], f"{text}={after}")
        if before not in _PROSE_FLAGS and any(fits(flag, each) for each in spellings):
            return True
    if command.program in _SHORTENED_BY:
        flag, texts = _SHORT_FOR.get(flag, flag), [_SHORT_FOR.get(text, text) for text in texts]
    if command.program in _ONE_DASH or not _is_cluster(flag):
        return False
    letters = "".join(filter(_is_cluster, texts))
    if command.program == "rm":
        letters = letters.replace("R", "r")
    return all(letter in letters for letter in flag)


def _is_cluster(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 6


def _has_in_order(wanted: list[str], command: Command) -> bool:
    """A subcommand must come first, so `git push` is not `git stash push`."""
    found, before = 0, ""
    for word in command.words:
        text, follows = word.text, before
        before = text
        if found == len(wanted):
            break
        if text.startswith("-") or follows in _PROSE_FLAGS - {"-m"}:
            continue
        if follows == "-m" and not command.program.startswith("python"):
            continue
        spellings = [text, text.removeprefix("./").rstrip("/")]
        if command.program == "git" and found:
            spellings.append(text.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/"))
        if any(fits(wanted[found], each) for each in spellings):
            found += 1
        elif not found and wanted[0].isalpha() and command.program not in _FILE_TOOLS:
            may_be_a_value = follows.startswith("-") and "=" not in follows
            if not (may_be_a_value or text.startswith("+")):
                return False
    return found == len(wanted)
