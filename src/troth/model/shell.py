"""Reads a shell script as the simple commands that it would run. It runs and expands nothing.

A hook calls this before every command, so it imports little, and it accepts any text.
"""

import re
from collections import namedtuple

from troth.model.patterns import lazy
from troth.model.spelling import is_on_windows, within

# `text` is without its quotes, and `bare` has only the characters that the shell may expand.
Word = namedtuple("Word", "text bare")  # `typing` would double this module's import time
# `variables` are the names set for it, with "*" if a sourced file may have set any.
# `folder` is where it runs, from the project's top: "" there, and None elsewhere or if unknown.
Command = namedtuple("Command", "program words variables folder")

_DEEPEST = 30
_PLAIN = lazy(r"[^\s;&|()<>'\"\\$`]+")
_IN_DOUBLE_QUOTES = lazy(r'[^"\\$`]+')
_REDIRECTION = lazy(r"(<<<|<<-?|&>>?|[<>]&|>[>|]?|<>?)[ \t]*")
_IN_WINDOWS_PATH = lazy(r"\\[\w.*]")
_ASSIGNMENT = lazy(r"[A-Za-z_]\w*\+?=")
_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u",
    "nice": "-n",
    "timeout": "-k -s --signal --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
    "watch": "-n",
    "npx": "-p --package",
    "uvx": "--from --with --python",
    "uv run": "--with --python -p --project --directory --extra --group --package --env-file",
    **dict.fromkeys(("time", "nohup", "command", "builtin", "exec", "stdbuf", "bunx"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), ""),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "npm exec", "python -m", "python3 -m"), ""),
}


def commands(script: str, folder: str | None = "", top: str | None = None) -> list[Command]:
    """In order. One behind `sudo`, `env`, `bash -c` or the like follows the one that starts it.

    The script begins in `folder`. `top` is the project's own path, for following `cd /a/path`.
    """
    return _Script(script, folder, top, frozenset(), 0).found


def folder_after(script: str, folder: str | None, top: str | None) -> str | None:
    """Where a shell that began in `folder` is left."""
    return _Script(script, folder, top, frozenset(), 0).folder


class _Script:
    def __init__(
        self, text: str, folder: str | None, top: str | None, exported: frozenset[str], depth: int
    ) -> None:
        self.text, self.at = text.replace("\r\n", "\n"), 0
        self.on_windows = is_on_windows(top)  # where the script may be PowerShell's
        if self.on_windows:
            self.text = self.text.replace(" `\n", " ")
        self.folder, self.top, self.exported, self.depth = folder, top, exported, depth
        self.found: list[Command] = []
        self.documents: list[tuple[str, bool]] = []  # each one's last line, and if a shell runs it
        self._read("")

    def _read(self, closer: str) -> None:
        """Read commands up to `closer`, or to the end."""
        text, words = self.text, list[Word]()
        while self.at < len(text):
            char = text[self.at]
            if char == closer:
                self.at += 1
                break
            if text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.at = self._find("\n")
            elif text.startswith(("<(", ">("), self.at):
                self.at += 2
                self._nested(")")
            elif char in "<>&" and (redirection := _REDIRECTION.match(text, self.at)):
                if words and words[-1].bare.isdigit() and text[self.at - 1].isdigit():
                    words.pop()
                self.at = redirection.end()
                target = self._word(closer)
                if redirection[1] in ("<<", "<<-"):
                    runs = bool(words) and words[0].text in _SHELLS and len(words) == 1
                    self.documents.append((target.text, runs))
            elif char in ";&|()\n":
                self._finish(words)
                words = []
                self.at += 1
                if char == "(":
                    self._nested(")")
                elif char == "\n":
                    self._skip_documents()
            elif char.isspace():
                self.at += 1
            else:
                words.append(self._word(closer))
        self._finish(words)

    def _find(self, mark: str) -> int:
        place = self.text.find(mark, self.at)
        return len(self.text) if place < 0 else place

    def _nested(self, closer: str) -> None:
        """A subshell, whose `cd` and variables end with it."""
        if self.depth < _DEEPEST:
            before = self.folder, self.exported, self.depth
            self.depth += 1
            self._read(closer)
            self.folder, self.exported, self.depth = before

    def _skip_documents(self) -> None:
        documents, self.documents = self.documents, []
        for last, runs in documents:
            start = end = self.at
            while self.at < len(self.text):
                line = self.text[self.at : self._find("\n")]
                if line.lstrip().startswith(f"{last})"):
                    self.at += line.index(")")
                    break
                self.at += len(line) + 1
                if line.strip() == last:
                    break
                end = self.at
            if runs:
                self._script(self.text[start:end], self.exported)

    def _word(self, closer: str) -> Word:
        text, parts, bare, quoted = self.text, [], [], False
        while self.at < len(text):
            start, char = self.at, text[self.at]
            if plain := (_IN_DOUBLE_QUOTES if quoted else _PLAIN).match(text, start):
                self.at = plain.end()
                parts.append(plain[0])
                bare.append("" if quoted else plain[0])
            elif char == '"':
                self.at, quoted = start + 1, not quoted
            elif char == "'":
                self.at += 1
                parts.append(text[self.at : self._find("'")])
                self.at += len(parts[-1]) + 1
            elif self.on_windows and _IN_WINDOWS_PATH.match(text, start):
                self.at += 1
                parts.append(char)  # it parts folders
            elif char == "\\":
                self.at += 2
                escaped = text[start + 1 : self.at].replace("\n", "")
                parts.append(f"\\{escaped}" if quoted and escaped not in '"\\$`' else escaped)
            elif char == "$" or (char == "`" and closer != "`"):
                self._expansion(quoted)
                parts.append(text[start : min(self.at, start + 200)])
            elif char == "(" and parts and "/" in parts[-1] and (group := self._group()):
                parts.append(group)  # as in app/(shop)/page.tsx, which the shell refuses
                bare.append(group)
            else:
                break
        return Word("".join(parts), "".join(bare))

    def _group(self) -> str:
        inside, closed, _ = self.text[self.at : self.at + 100].partition(")")
        if not (closed and _PLAIN.fullmatch(inside[1:])):
            return ""
        self.at += len(inside) + 1
        return inside + closed

    def _expansion(self, quoted: bool) -> None:
        opening = self.text[self.at : self.at + 3]
        self.at += 1
        if opening.startswith("`"):
            self._nested("`")
        elif opening == "$((":
            self.at = self._find("))") + 2
        elif opening.startswith("$("):
            self.at += 1
            self._nested(")")
        elif opening.startswith("${"):
            self.at = self._find("}") + 1
        elif opening[1:2] in ("?", "*", "#"):
            self.at += 1
        elif opening.startswith("$'") and not quoted:
            self.at += 1
            while self.at < len(self.text) and self.text[self.at] != "'":
                self.at += 2 if self.text[self.at] == "\\" else 1
            self.at += 1

    def _script(self, script: str, variables: frozenset[str]) -> None:
        if self.depth < _DEEPEST:
            self.found += _Script(script, self.folder, self.top, variables, self.depth + 10).found

    def _finish(self, words: list[Word]) -> None:
        variables = self.exported
        for _ in range(_DEEPEST):
            first = 0
            while first < len(words) and (
                words[first].bare in _KEYWORDS or _ASSIGNMENT.match(words[first].bare)
            ):
                first += 1
            variables |= {w.bare.partition("=")[0] for w in words[:first] if "=" in w.bare}
            if first == len(words):
                return
            program = words[first].text.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
            if self.on_windows:
                program = re.sub(r"\.(exe|cmd)$", "", program.lower())
            words = words[first + 1 :]
            self.found.append(Command(program, tuple(words), variables, self.folder))
            words = self._follow(program, words, variables)

    def _follow(self, program: str, words: list[Word], variables: frozenset[str]) -> list[Word]:
        """Note what a command does to the shell, and return the command that it starts, if any."""
        texts = [word.text for word in words]
        if program in ("cd", "pushd", "popd", "set-location", "push-location", "pop-location"):
            known = texts and texts[-1] != "-"
            self.folder = within(texts[-1], self.top, self.folder) if known else None
        elif program == "export":
            self.exported |= frozenset(text.partition("=")[0] for text in texts)
        elif program in ("source", "."):
            self.exported |= {"*"}
        elif program == "find":
            starts = (at for at, text in enumerate(texts, 1) if text in ("-exec", "-execdir"))
            return words[next(starts, len(words)) :]
        elif program == "eval":
            self._script(" ".join(texts), variables)
        elif program in ("powershell", "pwsh", "cmd"):
            for place, text in enumerate(texts, 1):
                if text.lower() in ("-c", "-command", "/c", "//c"):
                    self._script(" ".join(texts[place:]), variables)
                    break
        elif program in _SHELLS:
            for place, text in enumerate(texts[:-1], 1):
                if text.startswith("-") and not text.startswith("--") and "c" in text:
                    if len(texts[place].split()) == 1:  # some hosts record it without its quotes
                        return words[place:]
                    self._script(texts[place], variables)
                    break
        elif program != "command" or texts[:1] not in (["-v"], ["-V"]):
            return _wrapped(program, words)
        return []


def _wrapped(program: str, words: list[Word]) -> list[Word]:
    if words and f"{program} {words[0].text}" in _WRAPPERS:
        program, words = f"{program} {words[0].text}", words[1:]
    if program not in _WRAPPERS:
        return []
    place, valued = 0, _WRAPPERS[program].split()
    while place < len(words) and words[place].text.startswith("-"):
        place += 2 if words[place].text in valued else 1
    return words[place + 1 :] if program == "timeout" else words[place:]
