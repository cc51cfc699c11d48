"""A request that writes. Whatever it appends is committed together, or not at all."""

import os
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from troth.capture.phrases import Mark, Phrases
from troth.model import events
from troth.model.access import Key
from troth.model.review import check_may_write, check_writer
from troth.model.workarea import Node, slug
from troth.runtime.place import Place
from troth.runtime.registering import news_of
from troth.runtime.request import Request
from troth.store.journal import Journal
from troth.store.queries import blocks, cursors, numbers

if TYPE_CHECKING:
    from troth.runtime.caller import Caller


class Writing(Request):
    def __init__(self, caller: "Caller", journal: Journal, workarea: str | None) -> None:
        super().__init__(caller, journal.db, workarea)
        self.journal = journal
        self._erased: dict[str, Phrases] = {}

    def check_writer(self, path: str | None = None) -> None:
        """With no path, for the person's own working state."""
        check_writer(self.key, path or self.root)

    def check_may_write(self, path: str) -> None:
        check_may_write(self.key, self.directory.nodes[path])

    def append(self, event: events.Event, by: Key | None = None) -> None:
        self.journal.append((by or self.key).name, event)
        self.directory = self.home.directory(self.db)

    def seal(self, text: str | None) -> events.Digest | None:
        """Redact optional words, and keep them beside the journal."""
        return self.journal.seal(self.clean(text)) if text and text.strip() else None

    def clean(self, text: str) -> str:
        """The text without secrets, and without any words that the person has erased."""
        return self.erased.cut(self.home.redact(text))

    def stand_in(self, session: str) -> str:
        """What a session is called once its name has erased words, and is found again by."""
        return f"erased/{self.journal.fingerprint(self.key.person, 'session', session) % 2**64:x}"

    @property
    def erased(self) -> Phrases:
        return self.erased_in(self.here)

    def erased_in(self, path: str) -> Phrases:
        """The words that the person has erased, and that may not return to a workarea."""
        db, person = self.db, self.key.person

        def opening_with(openings: list[int]) -> list[Mark]:
            return [Mark(*row) for row in blocks.phrases(db, person, path, openings)]

        if path not in self._erased:
            marks = opening_with if blocks.has_phrases(db, person, path) else None
            self._erased[path] = Phrases(partial(self.journal.fingerprint, person), marks)
        return self._erased[path]

    def is_blocked(self, path: str, person: str, *parts: object) -> bool:
        """Whether an erasure left the fingerprint of these parts, for a person in a workarea."""
        return bool(blocks.blocked(self.db, path, [self.journal.fingerprint(person, *parts)]))

    def new_id(self, prefix: str, table: numbers.Identified = "proposals") -> str:
        while True:
            id = f"{prefix}_{os.urandom(6).hex()}"
            if not numbers.is_taken(self.db, table, id):
                return id

    def next_no(self, table: numbers.Numbered) -> int:
        return numbers.next_no(self.db, table)

    def destination(self) -> Node:
        """Where a write goes. A project's workarea appears with its first write."""
        if self.named is None and self.place and self.place.is_project:
            self.here = self.register(self.place)
        return self.directory.nodes[self.here]

    def register(self, place: Place, at: int | None = None) -> str:
        """The place's workarea, made if need be. `at` is when the work was done there."""
        known = self.known(place)
        path = known.workarea(place.aliases, place.inside, at or self.now)
        path = path or self.create_project(place.name)
        if news := list(news_of(known, place.aliases, self.key.person, path)):
            self.check_writer(path)
            for event in news:
                self.append(event)
        return path

    def create_project(self, name: str) -> str:
        self.check_may_write(self.root)
        base = f"{self.root}.{slug(name) or 'project'}"
        names = (base if n == 1 else f"{base}-{n}" for n in count(1))
        path = next(name for name in names if name not in self.directory.nodes)
        self.append(events.WorkareaCreated(path, self.key.person))
        return path

    def keep(self, topic: str, name: str, body: str) -> None:
        """Set one of the person's cursors."""
        self.check_writer()
        cursors.put(self.db, cursors.Cursor(self.key.person, topic, name, body))
