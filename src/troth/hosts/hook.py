"""`troth hook HOST`: answer one event. Whatever goes wrong, the host carries on.

Most events are tool calls on which nothing bears. Those end here, without the store or its
imports, and `answering.py` takes the rest.
"""

import _thread
import os
import sys
from json import dumps, loads

from troth.hosts.dialects import Event, read_event
from troth.hosts.sheets import Sheet
from troth.hosts.state import Shown
from troth.model.errors import Invalid, TrothError, Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from troth.hosts.answering import Answering
    from troth.hosts.replies import Reply

TIME_LIMIT = 8  # seconds


def main(arguments: list[str]) -> int:
    hook = Hook(arguments)
    # `threading` and `contextlib` would add a fifth to what a silent hook costs.
    (working := _thread.allocate_lock()).acquire()

    def watch() -> None:
        if not working.acquire(timeout=TIME_LIMIT):
            hook.give_up()

    _thread.start_new_thread(watch, ())
    try:
        reply = hook.answer(_read_input())
    finally:
        working.release()
    return _send(reply)


class Hook:
    def __init__(self, arguments: list[str]) -> None:
        self.host, self._options = _parse(arguments)
        given = self._options.get("--home") or os.environ.get("TROTH_HOME") or "~/.troth"
        self.home = os.path.abspath(os.path.expanduser(given))
        self.workarea = self._options.get("--workarea")
        self.check = "--check" in arguments  # the doctor's: any event starts a session
        self._answering: Answering | None = None

    def answer(self, sent: object) -> "Reply | None":
        try:
            if not (self.host and all(self._options.values())):
                message = "The hook names no host, or has an empty option."
                raise Invalid("usage", message, "Run `troth connect` again.")
            if os.environ.get("TROTH_EXTRACTING"):
                return None
            return self._answer(read_event(sent))
        except TrothError as error:
            return self._failed(error)
        except Exception as error:  # noqa: BLE001 - only its type: its message may quote the user
            message = f"The hook failed with {type(error).__name__}."
            return self._failed(Unavailable("hook.failed", message, "Run `troth verify`."))

    def _answer(self, event: Event) -> "Reply | None":
        shown = Shown(self.home, self.host, event.session, event.agent)
        sheet = Sheet(self.home, self.host, self.workarea, event.cwd)
        is_current = not (self.check or event.prompt) and sheet.is_current()
        if is_current and sheet.passes_over(event, set(shown.read())):
            return None
        from troth.hosts.answering import Answering

        self._answering = Answering(self.home, self.host, self.workarea, event, shown, sheet)
        return self._answering.reply(check=self.check, sheet_is_current=is_current)

    def _failed(self, error: TrothError) -> "Reply | None":
        from troth.hosts.log import log_failure
        from troth.hosts.replies import Reply

        if self.check:
            return Reply(dumps(error.as_json()))
        log_failure(self.home, self.host, error)
        return self._answering.without_the_store(error) if self._answering else None

    def give_up(self) -> None:
        if self._answering and self._answering.finish_in_background():
            os._exit(0)
        message = f"The hook was stopped after {TIME_LIMIT} seconds."
        error = Unavailable("hook.timed_out", message, "Run `troth ingest` to finish any capture.")
        os._exit(_send(self._failed(error)))  # the store rolls back what was not committed


def _parse(arguments: list[str]) -> tuple[str, dict[str, str]]:
    host, options, rest = "", {}, iter(arguments)
    for argument in rest:
        name, joined, value = argument.partition("=")
        is_name = argument[:1].isalpha() and argument.replace("-", "").isalnum()
        if name in ("--home", "--workarea"):
            options[name] = value if joined else next(rest, "")
        elif not host and is_name and argument.isascii() and len(argument) <= 40:
            host = argument.lower()
    return host, options


def _read_input() -> object:
    try:
        sent = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
        return loads(sent.removeprefix(b"\xef\xbb\xbf").decode(errors="replace"))
    except (ValueError, RecursionError, OSError):
        return None


def _send(reply: "Reply | None") -> int:
    """Returns the exit status."""
    if reply and reply.output:
        from contextlib import suppress

        with suppress(OSError):
            print(reply.output, flush=True)
    if reply and reply.refusal:
        os.write(2, f"{reply.refusal}\n".encode())
        return 2
    return 0
