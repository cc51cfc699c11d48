"""A request that writes. Whatever it appends is committed together, or not at all."""

import os
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from troth.capture.phrases import Mark, Phrases
from troth.model import events
from troth.model.access import Key
from troth.model.project import Known, checkout_in, is_in_folder
from troth.model.review import check_may_write, check_writer
from troth.model.workarea import Node, slug
from troth.runtime.place import Place
from troth.runtime.registering import news_of
from troth.runtime.request import Request
from troth.store.queries import blocks, moving, numbers
from troth.store.working import cursors

if TYPE_CHECKING:
    from troth.runtime.caller import Caller
    from troth.store.journal import Journal


class Writing(Request):
    def __init__(self, caller: "Caller", journal: "Journal", workarea: str | None) -> None:
        self.journal = journal
        self._caught_up = journal.directory_stamp, journal.change.shelves_made
        super().__init__(caller, journal.db, workarea)
        self.act = journal.seq + 1  # what one call decides is undone together
        self._erased: dict[str, Phrases] = {}

    def check_writer(self, path: str | None = None) -> None:
        """With no path, for the person's own working state."""
        check_writer(self.key, path or self.root)

    def check_may_write(self, path: str) -> None:
        check_may_write(self.key, self.directory.nodes[path])

    def append(self, event: events.Event, by: Key | None = None) -> None:
        self.journal.append((by or self.key).name, event)
        self._catch_up()

    def known(self, place: Place) -> Known:
        self._catch_up()  # an operation called from this one may have recorded the place
        return super().known(place)

    def _catch_up(self) -> None:
        now = self.journal.directory_stamp, self.journal.change.shelves_made
        if now != self._caught_up:
            self._caught_up = now
            self.refresh()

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
            some = self.directory.has_erasures and blocks.has_phrases(db, person, path)
            marks = opening_with if some else None
            self._erased[path] = Phrases(partial(self.journal.fingerprint, person), marks)
        return self._erased[path]

    def is_blocked(self, path: str, person: str, *parts: object) -> bool:
        """Whether an erasure left the fingerprint of these parts, for a person in a workarea."""
        if not self.directory.has_erasures:
            return False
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
            self._bring_along(known, place, path)
        return path

    def notice_new_remote(self, place: Place) -> None:
        """For a session under way, whose repository may just have become another project."""
        checkout = checkout_in(place.aliases)
        record = checkout and self.known(place).earlier(checkout)
        if checkout and record and record.checkout.remote != checkout.remote:
            self.register(place)

    def _bring_along(self, known: Known, place: Place, path: str) -> None:
        """A clone that leaves its starter's project takes what was said in it."""
        checkout, person = checkout_in(place.aliases), self.key.person
        record = checkout and known.earlier(checkout)
        if not (checkout and record) or record.workarea == path:
            return
        source, folders = record.workarea, known.folders_of(checkout)
        frozen = self.directory.nodes[source].status == "validated"
        if frozen or not self.directory.private_to(person, path):
            return
        sessions = moving.sessions_in(self.db, person, [source])
        nos = [session.no for session in sessions if is_in_folder(session.cwd, folders)]
        alone = self.directory.private_to(person, source)
        learned = moving.learned_from(self.db, source, nos) if alone else []
        if nos:
            ids = moving.with_history(self.db, source, learned)
            self.append(events.Moved(source, path, person, nos, ids))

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
