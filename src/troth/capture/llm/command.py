"""A model behind a command, such as an agent's own non-interactive mode."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from troth.capture.llm.agents import Agent
from troth.capture.llm.model import Question, Reply
from troth.capture.programs import find_program
from troth.capture.redact import redact
from troth.model.errors import Invalid, Unavailable
from troth.model.patterns import COLOUR

_REASON_LINES, _REASON_LENGTH = 3, 400
_ECHO = 20  # characters in a row that a line shares with the prompt, if it repeats it


def parse_line(line: str) -> list[str]:
    if sys.platform == "win32":  # there a backslash parts folders, and escapes nothing
        line = line.replace("\\", "\\\\")
    try:
        return [*map(os.path.expanduser, shlex.split(line))]
    except ValueError as error:
        raise Invalid(
            "settings.invalid", f"LLM_COMMAND cannot be read: {error}.", "Check its quotes."
        ) from error


class Command:
    """The prompt goes to standard input, and the answer is standard output. There is no shell."""

    def __init__(self, line: list[str], timeout: float, agent: Agent | None = None) -> None:
        program, *arguments = line
        setting = "LLM_AGENT" if agent else "LLM_COMMAND"
        if not (found := find_program(program)):
            raise Invalid(
                "settings.invalid",
                f"{setting} names {program!r}, which is no program here.",
                "Install it, or give its full path as LLM_COMMAND.",
            )
        self._arguments = [found, *arguments]
        self._environment, self._files = (agent.environment, agent.files) if agent else ({}, {})
        self._name = f"`{program}`" if agent else setting
        self._timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()

    def send(self, question: Question) -> Reply:
        prompt = f"{question.instructions}\n\n{question.data}\n"
        # An empty folder keeps an agent from a project's files. A pipe for its output would stay
        # open for as long as any child of the command did.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            for name, text in self._files.items():
                Path(empty, name).parent.mkdir(exist_ok=True)
                Path(empty, name).write_text(text, encoding="utf-8")
            process = subprocess.Popen(
                self._arguments,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                cwd=empty,
                env=os.environ | self._environment | {"TROTH_EXTRACTING": "1", "PWD": empty},
                start_new_session=True,
            )
            self._running.add(process)
            try:
                process.communicate(prompt.encode(), self._timeout)
            except subprocess.TimeoutExpired as error:
                raise Unavailable(
                    "llm.timeout", f"{self._name} took too long.", "Raise LLM_TIMEOUT_SECONDS."
                ) from error
            finally:
                _kill(process)
                process.communicate()
                self._running.discard(process)
            if process.returncode:
                # `claude -p` gives its reason on standard output.
                reason = _reason(errors, prompt) or _reason(output, prompt) or "It gave no reason."
                raise Unavailable(
                    "llm.command_failed",
                    f"{self._name} ended with status {process.returncode}. {reason}",
                    "Run it by hand in an empty folder, with a prompt on standard input.",
                )
            return Reply(_text(output))

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _reason(file: IO[bytes], prompt: str) -> str:
    """The last lines that a command printed, without secrets or any line that echoes the prompt."""
    plain = re.sub(COLOUR, "", _text(file)[-20_000:])
    lines = []
    for line in filter(None, map(str.strip, redact(plain).splitlines()[-50:])):
        line = "".join(filter(str.isprintable, line[:_REASON_LENGTH]))
        starts = range(max(len(line) - _ECHO, 0) + 1)
        if not any(line[start : start + _ECHO] in prompt for start in starts):
            lines.append(line)
    said = " ".join(lines[-_REASON_LINES:])[-_REASON_LENGTH:]
    return said and f"It said: “{said}”"


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            if process.poll() is None:  # an agent from npm is a batch file with a child
                ender = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
                subprocess.run([ender, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
