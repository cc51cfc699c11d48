"""A copy of the triggers that apply in one folder, so that most tool calls need not open the store.

A sheet can only say that a call may be passed over, and it says so only while the journal is
where it was when the sheet was made. `Home.writing` notes each new head before it commits it.
"""

import os
from collections.abc import Collection
from json import loads
from zlib import crc32

from troth.hosts.dialects import Event, absolute
from troth.runtime.head_note import SHEETS, load_json, noted_head, save_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from troth.model.cues import Bearing
    from troth.ops.recall.tool_calls import Triggers

_FORMAT = 1  # raise it when what is kept changes, the fields of a `Cue` included
_CHOOSE_THE_STORE = ("TROTH_URL", "TROTH_KEY", "TROTH_DATABASE_URL")
_OPENING = 600  # characters, in which the error of a command that seemed to succeed would be


class Sheet:
    def __init__(self, home: str, host: str, workarea: str | None, cwd: str) -> None:
        self._home = home
        settings = crc32(ascii([*map(os.environ.get, _CHOOSE_THE_STORE)]).encode())
        self._whose = ascii([_FORMAT, host, workarea, os.path.abspath(cwd), settings])
        self._path = os.path.join(home, SHEETS, f"{crc32(self._whose.encode()):x}")
        self._kept: dict[str, Any] = {}

    def load(self) -> bool:
        """Whether there is one, however old."""
        found = load_json(self._path)
        self._kept = found if isinstance(found, dict) and found.get("whose") == self._whose else {}
        return bool(self._kept)

    def is_current(self) -> bool:
        """Never true of a store that other machines write."""
        return self.load() and self._kept["head"] == (noted_head(self._home) or "")

    def was_made_for(self, head: str, place: object, moments: dict[str, list[str]]) -> bool:
        return [*map(self._kept.get, ("head", "place", "moments"))] == [head, ascii(place), moments]

    def save(
        self, head: str | None, place: object, moments: dict[str, list[str]], found: "Triggers"
    ) -> None:
        """`moments` says what each of the host's tool events is looked at for."""
        from contextlib import suppress

        self._kept = {"whose": self._whose, "head": head, "place": ascii(place), "moments": moments}
        self._kept |= {"top": found.top, "cues": [*map(loads, found.cues)]}
        self._kept["clues"] = found.clues
        with suppress(OSError):  # without a sheet, each call asks the store
            save_json(self._path, self._kept)

    def bearing(self, event: Event, had: Collection[str]) -> "list[Bearing]":
        from troth.model import cues

        cwd, paths = absolute(event)
        call = cues.ToolCall(event.command, paths, event.edits, cwd)
        known = [*map(cues.Cue._make, self._kept["cues"])]
        return cues.before(known, call, self._kept["top"], cues.ANY_BRANCH, had)

    def passes_over(self, event: Event, had: Collection[str]) -> bool:
        """Whether it is a tool's event on which nothing can bear."""
        if (wanted := self._kept["moments"].get(event.name)) is None:
            return False
        from troth.model import cues

        if any(each.effect in wanted for each in self.bearing(event, had)):
            return False
        if "failure" not in wanted or not event.command:
            return True
        output = event.output if event.failed else event.output[:_OPENING]
        plain = cues.flattened(output)
        if any(clue in plain for clue in self._kept["clues"]):
            return False
        return not cues.after_failure(map(cues.Cue._make, self._kept["cues"]), output, had)
