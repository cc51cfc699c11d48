"""What a failed command's output says went wrong: one line, its signature, and the kind of cause.

The work record stores signatures, so a change to them needs a new store format.
"""

import re
from collections.abc import Iterator
from itertools import compress
from typing import Literal

from troth.model import NamedTuple
from troth.model.patterns import COLOUR

Cause = Literal[
    "quoting",  # the shell read the command in another way than was meant
    "program",  # it is not installed
    "usage",  # a flag, subcommand, field or script that does not exist
    "setup",  # a variable, a login or a step must come first
    "refused",  # a rule of the project, the machine or the host forbids it
    "path",  # a file or folder is not there
    "work",  # a failing test, a lint finding, a compile error or a conflict
    "network",
    "other",
]


class Error(NamedTuple):
    line: str
    signature: str  # in lower case, with `*` for what varies. It is also a trigger's error.
    cause: Cause

    @property
    def is_complaint(self) -> bool:
        """Whether the line is an error message, and not just the first that was printed."""
        return self.cause != "other" or bool(re.search(_COMPLAINT, self.line, re.I))


EDGE = 6000  # characters read from each end
_LINE = 240
_THING = (
    r"(?:flag|option|argument|switch|(?:sub-?)?command|parameter|json field|script|task|target)"
)
# The wording that shells, C libraries and argument parsers share. The first that fits decides.
_CAUSES: dict[Cause, str] = {
    "quoting": r"no matches found:|bad pattern:|parse error near|syntax error near unexpected"
    r"|unexpected eof while looking|unmatched ['\"`]|bad substitution|: event not found"
    r"|shell quoting issues|failed to parse jq|read-only variable|no matches for wildcard"
    r"|is not a valid statement separator|: =+ not found",
    "program": r"command not found|^\S*sh: .*: not found$|is not recognized as (?:an|the) "
    r"|executable file not found|^env: .*no such file|^\S*python[\d.]*: no module named"
    r"|failed to spawn|could not (?:determine|locate|find) (?:an? |the )?executable",
    "usage": rf"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
    rf" (?:shorthand |global )?{_THING}s?\b(?! type| of type)|flag provided but not defined"
    rf"|{_THING} (?:\S+ )?not found|missing script|no rule to make target|is not a \S+ command"
    r"|no task .*found|must come before|requires (?:an argument|a value)|invalid choice"
    r"|arguments? (?:are|were) (?:required|not provided)|required flag|cannot be used (?:with|tog)"
    r"|mutually exclusive|accepts (?:at most )?\d+ arg|^sed: \d+: |no such (?:column|table)"
    r"|does not contain recipe|couldn't find a script|must specify|must be specified",
    "setup": r"(?i)(?-i:\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b).{0,50}(?:not set|not defined|required"
    r"|missing|must be (?:set|provided|defined)|unset|unbound)"
    r"|(?:missing|set|provide|requires?|keyerror)\b"
    r".{0,50}(?-i:\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b)|environment variable.{0,40}(?:not|missing|requ)"
    r"|not logged in|logged in to|requires you to be logged|missing required scopes"
    r"|externally.managed.environment|no upstream branch|no tracking information"
    r"|build constraints exclude|updates to go\.mod needed|cannot connect to the docker daemon"
    r"|modulenotfounderror|cannot find (?:package|module) ['\"][^./]|not a (?:tty|terminal)"
    r"|(?:must|need to|please) (?:first )?(?:run|push|install)\b|\brun\b.{3,60}\bfirst\b"
    r"|requires (?:node|python|go|ruby|java|rustc)\b|is not installed",
    "refused": r"ignored by one of your \.gitignore|protected branch|repository rule violations"
    r"|already (?:used by worktree|checked out at)|^blocked: |permission denied(?! \(publickey)"
    r"|operation not permitted|read-only file system|is not allowed|is being deprecated",
    "path": r"no such file or directory|did not match any file|directory not found"
    r"|not in the working tree|not a git repository|cannot find main module|no go files in"
    r"|could not find `?cargo\.toml|no configuration file provided|cannot find (?:the )?path"
    r"|file or directory not found|no makefile found",
}
_WORK = (
    r"^\s*(?:--- fail|fail(?:ed)?\b(?!:| to|.*\[setup failed\]|$)|\(fail\)|not ok |[✗✕×●] |panic:)"
    r"|^(?:\[\S+\] )?\S+\.\w+[:(]\d+[:,]\d+|^\s*\d+:\d+\s+(?:error|warning)|error ts\d+"
    r"|error\[e\d+\]|assertionerror|\b[1-9]\d* (?:tests? )?fail(?:ed|ing|ures?)?\b|^conflict \("
    r"|could not apply|code style issues|would reformat|^\[failed\]|^found \d+ errors?"
)
_NETWORK = (
    r"timed? ?out|econnreset|etimedout|enotfound|eai_again|could not resolve host|rate limit"
    r"|connection (?:reset|closed)|tls handshake|http 5\d\d|\b50[234] |temporary failure"
)
_COMPLAINT = r"\b(?:error|fatal|failed|cannot|can't|could not|couldn't|unable|denied|not found)\b"
_FALLBACKS: tuple[tuple[Cause, str], ...] = (
    ("network", _NETWORK),
    ("usage", r"^usage:"),
    ("other", _COMPLAINT),
    ("other", ""),
)
_LIKE_ASCII = str.maketrans("İıſ", "iis")  # as `(?i)` takes them
_NOISE = (
    r"(?:error: )?exit code:? \d+$|process exited|wall time|chunk id|original token|output:$"
    r"|[$>] |\[[\w:-]+\] (?:\$ |error task failed)|hint:|\(failed without output\)|-+$"
    r"|error: script \S+ exited|command exited with"
    r"|.*(?:command finished with error|run failed: command|elifecycle)|failed: \S+#"
)
# What a task runner puts before each line, such as `web:test: ` or `@shop/web test: `.
_LABEL = r"(?:@[\w./-]{1,60}[ :]|[\w-]{1,40}:)[a-z][\w:-]{0,40}: "
# A missing variable or package, as a test throws it.
_THROWN = (
    rf"(?m)^(?:{_LABEL}|\[\S{{1,60}}\] |E)? {{0,8}}\w{{0,30}}[Ee]rror: "
    r"(?:.{0,200}[A-Z]_[A-Z]|Cannot find (?:module|package) .[^./]|No module named).*"
)
_SHELL_PREFIX = (
    r"^(?:\(eval\)|\S*\b(?:ba|z|da)?sh)(?::(?: eval:| -c:)?(?: line)? ?\d+)?:(?:(cd):\d+:)? ?"
)
_VARYING = (
    r"(?<![^\s'\"`(=\[])[^\s'\"`=]*[/\\][^\s'\"`]*?(?=[:,.)]?(?:[\s'\"`]|$))"  # a path or address
    r"|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![\w-])\d+(?:\.\d+)*[a-z]{0,2}\b"
)


def error_of(output: str) -> Error:
    """The line that best names the failure. Without any output, every part is empty."""
    lines = {line: line.translate(_LIKE_ASCII).lower() for line in _lines(output)}
    if finding := next(_having(_WORK, lines), None):
        # Among failing tests any words may appear. Only a missing variable or package counts.
        thrown = {line: lower for line, lower in lines.items() if re.match(_THROWN, line)}
        line = next(filter(_is_message, _having(_CAUSES["setup"], thrown)), None)
        return _error(line, "setup") if line else _error(finding, "work")
    for cause, wording in _CAUSES.items():
        for line in filter(_is_message, _having(wording, lines)):
            return _error(line, cause)
    for cause, wording in _FALLBACKS:
        for line in _having(wording, lines):
            if cause != "other" or _is_message(line):
                return _error(line, cause)
    return Error("", "", "other")


def _error(line: str, cause: Cause) -> Error:
    return Error(line, signature(line), cause)


def _having(wording: str, lines: dict[str, str]) -> Iterator[str]:
    """`lines` has each one's lower case, which is searched three times as fast as with `(?i)`."""
    is_cased = wording.startswith("(?i)")
    return compress(lines, map(re.compile(wording).search, lines if is_cased else lines.values()))


def hidden_error(output: str) -> Error | None:
    """The error of a command that a pipe made look successful, if its output opens with it."""
    for line in output[:600].split("\n", 5)[:5]:
        if re.match(r"(?i)\(eval\):|(?:/\w+)*/?[a-z][\w-]*: |unknown |\w+ error: ", line):
            error = error_of(line)
            is_help = error.signature.startswith("usage:")
            if error.cause in ("quoting", "program", "usage", "setup") and not is_help:
                return error
    if "rror: " in output and (thrown := re.search(_THROWN, output[-2 * EDGE :])):
        error = error_of(thrown[0])
        return error if error.cause == "setup" else None
    return None


def signature(line: str) -> str:
    line = re.sub(_SHELL_PREFIX, lambda found: "cd: " if found[1] else "", line).lower()
    line = re.sub(r"^/\S*/(?=[\w.-]+: )", "", line)  # a program that names itself by its path
    line = re.sub(r"(no matches found|bad pattern): .*", r"\1: *", line)
    return re.sub(r"\*(?:[ :,]*\*)+", "*", re.sub(_VARYING, "*", line)).strip()


def _lines(output: str) -> list[str]:
    if len(output) > 2 * EDGE:
        output = f"{output[:EDGE]}\n{output[-EDGE:]}"
    output = re.sub(f"{COLOUR}|</?tool_use_error>", "", output)
    output = re.sub(f"(?m)^{_LABEL}", "", output)
    lines = (" ".join(line[: 2 * _LINE].split())[:_LINE] for line in output.splitlines())
    return [line for line in dict.fromkeys(lines) if line and not re.match(_NOISE, line, re.I)]


def _is_message(line: str) -> bool:
    """Not a line of source code, a diff or a passing test that happens to have the words."""
    code = r"(?:\S+: )?\d+ \||\d+:|[+✓✔]|\(pass\)|ok |\S+\.\w+[:(]\d+|throw |raise |//|#"
    return not re.match(code, line)
