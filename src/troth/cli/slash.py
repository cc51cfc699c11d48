"""`/ok` in pi and OMP: the command line, with the host's dialogs in place of a terminal.

The extension starts this and sends one line of JSON. Each line that comes back is text to show, or
a question whose answer is the next line in.
"""

import io
import json
import os
import shlex
import sys
from typing import Any, TextIO

import click

from troth.cli.main import main
from troth.model.errors import Invalid

_NEVER_END = ("serve", "ui", "mcp", "hook")


class HostDialogs:
    def __init__(self, answers: TextIO, requests: TextIO, available: bool) -> None:
        self.available = available
        self.printed = io.StringIO()
        self._answers = answers
        self._requests = requests

    def before(self, context: click.Context) -> None:
        route = context.command_path.removeprefix("troth").strip()
        if route in _NEVER_END:
            raise Invalid(
                "usage", f"/ok cannot run {route}.", f"Run `troth {route}` in a terminal."
            )

    def confirm(self, question: str) -> bool:
        return self._ask("confirm", question, self._take()) is True

    def pick(self, title: str, labels: list[str]) -> int | None:
        answer = self._ask("select", f"{self._take()}\n\n{title}".strip(), options=labels)
        return labels.index(answer) if answer in labels else None

    def text(self, label: str) -> str | None:
        answer = self._ask("input", label)
        return answer if isinstance(answer, str) else None

    def finish(self, status: int) -> None:
        if text := self._take():
            self._send("error" if status else "info", "", text, [])

    def _take(self) -> str:
        text = self.printed.getvalue()
        self.printed.seek(0)
        self.printed.truncate()
        return text.strip("\n")

    def _ask(self, kind: str, title: str, text: str = "", options: list[str] | None = None) -> Any:
        self._send(kind, title, text, options or [])
        return json.loads(self._answers.readline() or "null")

    def _send(self, kind: str, title: str, message: str, options: list[str]) -> None:
        request = {"kind": kind, "title": title, "message": message, "options": options}
        print(json.dumps(request), file=self._requests, flush=True)


def _words(line: str) -> list[str]:
    """As a shell splits them, except that people type apostrophes and backslashes as they are."""
    line = line if '"' in line else line.replace("“", '"').replace("”", '"')
    for quotes in ("\"'", '"'):
        lexer = shlex.shlex(line, posix=True)
        lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
        lexer.quotes = quotes
        try:
            return list(lexer)
        except ValueError:
            continue
    return line.split()


def serve(options: list[str]) -> None:
    # pi marks its own process, where the person types. The agent's shell has a further mark.
    os.environ.pop("PI_CODING_AGENT", None)
    answers = io.TextIOWrapper(sys.stdin.buffer, "utf-8")
    opening = json.loads(answers.readline())
    host = HostDialogs(answers, sys.stdout, opening["ui"])
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), host.printed, host.printed
    try:
        host.finish(main([*options, *_words(opening["line"])], host))
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


if __name__ == "__main__":
    serve(sys.argv[1:])
