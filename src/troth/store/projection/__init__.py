"""What each journal entry does to the tables. Writing and replaying share this code.

A handler reads only its entry, the texts and the tables: no clock, no chance. A text may have
been erased by a later entry, so a handler is given what is left of it, which may be nothing.
"""

from troth.model.events import Digest, Event
from troth.store.chain import Entry
from troth.store.database import Database
from troth.store.projection import access, episodes, erasure, moves, proposals, repairs, undoing
from troth.store.projection.change import HANDLERS, Change

__all__ = [
    "Projection",
    "access",
    "episodes",
    "erasure",
    "moves",
    "proposals",
    "repairs",
    "undoing",
]


class Projection:
    def __init__(
        self, db: Database, texts: Database | None = None, left: dict[Digest, Digest] | None = None
    ) -> None:
        """`left` names what later erasures left of a text."""
        self._db = db
        self._texts = texts or db
        self._left = left or {}
        # Texts that were stored for the next entry, which need not be read back.
        self.at_hand: dict[Digest, str] = {}

    def apply(self, entry: Entry, event: Event) -> bool:
        """Update the tables, and say whether the directory changed."""
        change = Change(self._db, self._texts, self._left, self.at_hand, entry)
        HANDLERS[type(event)](change, event)
        self.at_hand.clear()
        return change.directory_changed
