"""A copy of the triggers that apply in one folder, so that most tool calls need not open the store.

A sheet can only say that a call may be passed over, and it says so only while the journal is
where it was when the sheet was made. `Home.writing` notes each new head before it commits it.
"""

import json
import os
from collections.abc import Collection
from zlib import crc32

from troth.hosts.dialects import Event, absolute
from troth.model import cues
from troth.model.cues import Bearing, Cue, ToolCall
from troth.runtime.head_note import HEAD, SHEETS

_CHOOSE_THE_STORE = ("TROTH_URL", "TROTH_KEY", "TROTH_DATABASE_URL")
_OPENING = 600  # characters, in which the error of a command that seemed to succeed would be


class Sheet:
    def __init__(self, home: str, host: str, workarea: str | None, cwd: str) -> None:
        self._home = home
        settings = crc32(ascii([*map(os.environ.get, _CHOOSE_THE_STORE)]).encode())
        self._whose = ascii([host, workarea, os.path.abspath(cwd), settings])
        self._path = os.path.join(home, SHEETS, f"{crc32(self._whose.encode()):x}")

    def load(self) -> bool:
        """Whether there is one, however old."""
        try:
            with open(self._path, "rb") as file:
                whose, self._head, self._moments, self._top, rows, self._clues = json.load(file)
            self._cues = [Cue(*row) for row in rows]
        except (OSError, ValueError, TypeError):
            return False
        return bool(whose == self._whose)

    def is_current(self) -> bool:
        """Never true of a store that other machines write."""
        try:
            with open(os.path.join(self._home, HEAD), encoding="ascii") as file:
                return bool(self._head == file.read())
        except (OSError, ValueError):
            return False

    def save(
        self,
        head: str | None,
        moments: dict[str, list[str]],
        top: str | None,
        rows: list[str],
        clues: list[str],
    ) -> None:
        """`moments` says what each of the host's tool events is looked at for."""
        from contextlib import suppress

        draft = f"{self._path}.{os.getpid()}"
        fields = [*map(json.loads, rows)]
        content = [self._whose, head, moments, top, fields, clues]
        self._head, self._moments, self._top, self._clues = head, moments, top, clues
        self._cues = [Cue(*row) for row in fields]
        with suppress(OSError):  # without a sheet, each call asks the store
            os.makedirs(os.path.dirname(draft), 0o700, exist_ok=True)
            with open(draft, "w", opener=lambda name, how: os.open(name, how, 0o600)) as file:
                file.write(json.dumps(content))
            os.replace(draft, self._path)

    def bearing(self, event: Event, had: Collection[str]) -> list[Bearing]:
        cwd, paths = absolute(event)
        call = ToolCall(event.command, paths, event.edits, cwd)
        return cues.before(self._cues, call, self._top, cues.ANY_BRANCH, had)

    def passes_over(self, event: Event, had: Collection[str]) -> bool:
        """Whether it is a tool's event on which nothing can bear."""
        if (wanted := self._moments.get(event.name)) is None:
            return False
        if any(each.effect in wanted for each in self.bearing(event, had)):
            return False
        if "failure" not in wanted or not event.command:
            return True
        output = event.output if event.failed else event.output[:_OPENING]
        plain = cues.flattened(output)
        is_known = any(clue in plain for clue in self._clues)
        return not (is_known or cues.after_failure(self._cues, output, had))
