"""What one of a person's machines tells the others: all that it knows, in full, every time.

A memory's marks only ever grow, so snapshots merge to the same result in any order, however old
one is. Where a person takes a decision back, the memory travels on under a new id.
"""

import os
from collections.abc import Iterator

from msgspec import Struct

from troth.core.receiving import Ledger, card_of, kept_in
from troth.model.card import Card
from troth.model.events import ApprovingPolicy
from troth.model.workarea import lineage, within
from troth.ops.sharing.sessions import Listed
from troth.runtime.writing import Writing
from troth.store.pairs import grouped
from troth.store.queries import portability, projects
from troth.store.queries.portability import Kept
from troth.store.view import ALWAYS

APPROVED = 1
REJECTED = 2
ENDED = 4
GONE = 8  # it ended outright, and is not kept for the time before a successor
ERASED = 16
BLOCKED = 32  # it was erased for its words, and not with its session or workarea

Address = list[tuple[str, list[str]]]  # each name below the person's root, with its aliases


class Travelling(Struct, array_like=True):
    card: Card
    place: int  # among the snapshot's
    moved_at: int
    self_signed: bool
    policy: ApprovingPolicy | None
    began_when_said: bool


class Snapshot(Struct):
    machine: str
    places: list[Address]
    marks: dict[str, int]
    memories: dict[str, Travelling]  # oldest first, and none that is erased
    flags: dict[str, tuple[int, bool]]  # when each was last set, and to what
    sessions: dict[str, Listed] = {}


class Entry(Struct, array_like=True):
    """What this home knows of an id that travels."""

    local: str = ""  # the memory here
    marks: int = 0
    seen: int = 0  # the memory's own marks when it was last looked at
    former: bool = False  # the memory travels under another id now
    where: int = 0  # a keyed digest of its workarea
    moved_at: int = 0


class Flag(Struct, array_like=True):
    """A memory's place in the brief, or a dispute between two. The latest change wins."""

    at: int = 0
    on: bool = False
    seen: bool = False  # whether it was on here when it was last looked at


def flag_of(*ids: str) -> str:
    return " ".join(sorted(ids))


class Mirror:
    """A person's own workareas, by the ids that their memories travel under."""

    def __init__(self, writing: Writing) -> None:
        self.writing = writing
        self._ledger, self._flags = Ledger(writing, "synced", Entry), Ledger(writing, "flags", Flag)
        self.entries, self.flags = self._ledger.rows, self._flags.rows
        self.look()

    def save(self) -> None:
        self._ledger.save()
        self._flags.save()

    def is_own(self, path: str) -> bool:
        writing = self.writing
        return within(path, writing.root) and writing.directory.private_to(writing.key.person, path)

    def look(self) -> None:
        """Bring the ledger up to date with what has happened here."""
        writing = self.writing
        self.paths = [*filter(self.is_own, writing.directory.nodes)]
        self.places = {path: number for number, path in enumerate(sorted(self.paths))}
        self.kept = kept_in(writing, self.paths)
        self.earlier = portability.replaced(writing.review_view(), self.paths)
        self.ids = {e.local: id for id, e in self.entries.items() if e.local and not e.former}
        where = {path: writing.journal.fingerprint(path) for path in self.paths}
        for local, kept in self.kept.items():
            marks, id = self._marks(kept), self.ids.get(local)
            if id and not marks & ERASED and self.entries[id].seen & ~marks:
                self.entries[id].marks |= ENDED | GONE
                self.entries[id].former, id = True, None
            if id is None:
                taken = local in self.entries and self.entries[local].local
                id = self.ids[local] = f"m_{os.urandom(6).hex()}" if taken else local
                entry = self.entries.setdefault(id, Entry())
                entry.local, entry.where = local, where[kept.workarea]
            entry = self.entries[id]
            entry.seen, entry.marks = marks, entry.marks | marks
            if entry.where != where[kept.workarea]:
                entry.where, entry.moved_at = where[kept.workarea], self._after(entry.moved_at)
        self._look_away()
        for entry in self.entries.values():
            if entry.former and entry.local in self.ids:
                both = entry, self.entries[self.ids[entry.local]]
                for each in both:
                    each.marks |= (both[0].marks | both[1].marks) & (ERASED | BLOCKED)
        self._look_at_flags()

    def _look_away(self) -> None:
        """Once a synced memory has moved to where others read, only its erasure is synced."""
        away = [e for e in self.entries.values() if e.local and e.local not in self.kept]
        others = self.writing.directory.nodes.keys() - self.paths
        self.away = kept_in(self.writing, others) if away else {}
        for entry in away:
            if kept := self.away.get(entry.local):
                entry.marks |= self._marks(kept) & (ERASED | BLOCKED)

    def _after(self, at: int) -> int:
        return max(self.writing.now, at + 1)

    def _marks(self, kept: Kept) -> int:
        if kept.state == "erased":
            person = self.writing.key.person
            blocked = self.writing.is_blocked(kept.workarea, person, "memory", kept.fingerprint)
            return ERASED | BLOCKED if blocked else ERASED
        marks = APPROVED if kept.was_approved else REJECTED if kept.state == "rejected" else 0
        if kept.state == "retired":
            marks |= ENDED if kept.shelf else ENDED | GONE
        return marks

    def live(self, id: str) -> Kept | None:
        """The memory that travels under an id, if it is held or approved."""
        entry = self.entries.get(id)
        kept = self.kept.get(entry.local) if entry and not entry.former else None
        return kept if kept and kept.state in ("held", "approved") else None

    def _look_at_flags(self) -> None:
        view = self.writing.review_view()
        self.brief = portability.brief_marks(view, self.paths)
        raised = [*((id,) for id in self.brief), *portability.suspected(view, self.paths)]
        known = (each for each in raised if all(local in self.ids for local in each))
        on = {flag_of(*(self.ids[local] for local in each)) for each in known}
        for key in {*on, *self.flags}:
            if all(map(self.live, key.split())):
                flag = self.flags.setdefault(key, Flag())
                if (key in on) not in (flag.seen, flag.on):
                    flag.on, flag.at = key in on, self._after(flag.at)
                flag.seen = key in on

    def snapshot(self, machine: str) -> Snapshot:
        known = projects.aliases(self.writing.db, self.writing.key.person)
        aliases = grouped((path, alias) for alias, path in known)
        root = self.writing.root
        below = ([each for each in lineage(path) if len(each) > len(root)] for path in self.places)
        return Snapshot(
            machine,
            [[(p.rpartition(".")[2], aliases[p]) for p in reversed(paths)] for paths in below],
            {id: entry.marks for id, entry in sorted(self.entries.items())},
            dict(self._travelling()),
            {key: (flag.at, flag.on) for key, flag in sorted(self.flags.items())},
        )

    def _travelling(self) -> Iterator[tuple[str, Travelling]]:
        quotes = portability.quotes(self.writing.review_view(), self.paths)
        for local, kept in self.kept.items():
            entry = self.entries[id := self.ids[local]]
            if entry.marks & ERASED:
                continue
            card = card_of(kept)
            card.quotes = quotes.get(local, [])
            card.replaces = [
                self.ids[old] for old in self.earlier.get(local, ()) if old in self.ids
            ]
            began = kept.valid_from is None and kept.holds_from != ALWAYS
            place, signed = self.places[kept.workarea], bool(kept.self_signed)
            yield id, Travelling(card, place, entry.moved_at, signed, kept.policy, began)
