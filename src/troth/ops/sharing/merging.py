"""Making a home agree with another machine's snapshot.

What the person decided there is decided here in their name, by the one review rule. It is done
only in workareas that nobody else reads.
"""

import hashlib
from collections import defaultdict
from itertools import combinations

from msgspec import Struct, structs

from troth.core.deciding import party_of, withdraw
from troth.core.proposing import ErasedBefore, action_on, fingerprint_of
from troth.core.receiving import Receiver, card_of, meaning, versions_of
from troth.model import events
from troth.model.errors import Conflict, Invalid, Refused, TrothError
from troth.model.review import Action, Party, check_decides
from troth.ops.portability.importing import workarea_for
from troth.ops.sharing.snapshot import (
    APPROVED,
    BLOCKED,
    ENDED,
    ERASED,
    GONE,
    REJECTED,
    Entry,
    Flag,
    Mirror,
    Snapshot,
    Travelling,
    flag_of,
)
from troth.runtime.writing import Writing
from troth.store.queries import numbers, unfiltered

_FOUND = 1  # the time of a dispute that a merge found, so that a person's decision on it is later
_CLASH = "You approved this on one machine, and rejected it on another."


class Synced(Struct):
    folder: str
    machines: list[str] = []  # the others that were heard from, by name
    waiting: list[str] = []  # files that are not whole yet
    code: str | None = None  # for pairing another machine, when this is the first
    added: int = 0  # memories, in any state
    changed: int = 0  # decisions on memories that were here, and moves
    disputes: int = 0  # disagreements that wait for the person
    erased: int = 0
    turns: int = 0
    problems: list[str] = []

    def note(self, refusal: TrothError) -> None:
        if str(refusal) not in self.problems:
            self.problems.append(str(refusal))


class Merging(Mirror):
    def __init__(self, writing: Writing, theirs: Snapshot, result: Synced) -> None:
        check_decides(writing.key, approving=True)
        super().__init__(writing)
        self.theirs, self.result, self.reason = theirs, result, f"synced from {theirs.machine}"
        self._receivers: dict[str, Receiver] = {}
        # A place is first known by where its memories are here, and only then by name or remote.
        self._places = {
            each.place: self.kept[entry.local].workarea
            for id, each in theirs.memories.items()
            if (entry := self.entries.get(id)) and entry.local in self.kept and not entry.former
            if entry.moved_at == each.moved_at
        }
        live = (kept for kept in self.kept.values() if kept.state in ("held", "approved"))
        self._unseen = {k.no for k in live if self.ids[k.id] not in theirs.marks}
        self._were_here = set(self.kept)
        self._erased = {(k.workarea, k.fingerprint) for k in self.kept.values() if not k.text}

    def run(self) -> None:
        for id, marks in self.theirs.marks.items():
            self.entries.setdefault(id, Entry()).marks |= marks
        for key, (at, on) in self.theirs.flags.items():
            flag = self.flags.setdefault(key, Flag())
            flag.at, flag.on = max((flag.at, flag.on), (at, on))
        for step in (self._take_memories, self._take_endings, self._settle, self._take_flags):
            before = self.writing.journal.seq
            step()
            if self.writing.journal.seq != before:
                self.look()
        self.save()

    def _in(self, path: str) -> Receiver:
        if path not in self._receivers:
            self._receivers[path] = Receiver(self.writing, path, copies=True)
        return self._receivers[path]

    def place(self, number: int) -> str:
        if number not in self._places:
            self._places[number] = workarea_for(self.writing, self.theirs.places[number])
        if not self.is_own(path := self._places[number]):
            message = f"Others can read {path} here, so nothing was synced into it."
            raise Refused("sync.shared_workarea", message, "Share it with `troth share` instead.")
        self.writing.check_may_write(path)
        return path

    def _take_memories(self) -> None:
        for id, each in self.theirs.memories.items():
            entry = self.entries[id]
            if entry.marks & ERASED or entry.former:
                continue
            try:
                if not entry.local:
                    self._add(id, entry, each)
                elif entry.local in self.kept:
                    self._update(entry, each)
            except (Conflict, Invalid, Refused) as refusal:
                self.result.note(refusal)

    def _targets(self, each: Travelling) -> list[str]:
        earlier = (self.entries.get(id) or Entry() for id in each.card.replaces)
        return [e.local for e in earlier if e.local and not (e.former or e.marks & ERASED)]

    def _add(self, id: str, entry: Entry, each: Travelling) -> None:
        writing, card = self.writing, each.card
        if any(self.entries.get(old, entry).marks & BLOCKED for old in card.replaces):
            entry.marks |= ERASED | BLOCKED  # an erasure takes every version
            return
        receiver, targets = self._in(self.place(each.place)), self._targets(each)
        is_live = not entry.marks & (REJECTED | ENDED)
        suspects = receiver.suspects(card, self._unseen) if is_live else []
        for rival in unfiltered.ids(writing.db, suspects):
            self._raise_dispute(id, self.ids[rival])
        approved = entry.marks & (APPROVED | REJECTED) == APPROVED
        aimed = [] if approved and each.began_when_said else targets
        by = writing.key if approved and each.self_signed else receiver.importer
        try:
            wanted = None if numbers.is_taken(writing.db, "proposals", id) else id
            entry.local = receiver.hold(card, aimed, suspects, id=wanted, by=by)
        except ErasedBefore:
            said = fingerprint_of(writing, card.text, card.claim)
            if (receiver.path, said) in self._erased:
                entry.marks |= ERASED | BLOCKED
            elif is_live:
                message = f"{id} from {self.theirs.machine} has words that you erased here."
                raise Conflict("memory.erased", message, "Erase or reword it there.") from None
            return
        entry.where, entry.moved_at = writing.journal.fingerprint(receiver.path), each.moved_at
        self.result.added += 1
        proposer, rest = party_of(by), [] if aimed else targets
        self._decide(receiver, entry, each, action_on(aimed), rest, proposer)

    def _decide(
        self,
        receiver: Receiver,
        entry: Entry,
        each: Travelling,
        action: Action,
        replaces: list[str],
        proposer: Party,
    ) -> None:
        if entry.marks & (APPROVED | REJECTED):
            rejected = bool(entry.marks & REJECTED)
            receiver.decide(
                *(entry.local, action, self.writing.key, "rejected" if rejected else "approved"),
                proposer=proposer,
                policy=None if rejected else each.policy,
                reason=self.reason,
                replaces=[] if rejected else replaces,
            )

    def _update(self, entry: Entry, each: Travelling) -> None:
        writing, kept = self.writing, self.kept[entry.local]
        before, path = writing.journal.seq, kept.workarea
        if each.moved_at > entry.moved_at:
            if (path := self.place(each.place)) != kept.workarea:
                about = unfiltered.aiming_at(writing.db, [kept.id])
                marks = [r.id for r in about if not r.memory and r.workarea == kept.workarea]
                moved = events.Moved(kept.workarea, path, writing.key.person, [], [kept.id, *marks])
                writing.append(moved)
            entry.where, entry.moved_at = writing.journal.fingerprint(path), each.moved_at
        more = [old for old in self._targets(each) if old not in self.earlier.get(kept.id, ())]
        if kept.state == "held" and entry.marks & (APPROVED | REJECTED):
            [record] = unfiltered.records(writing.db, [kept.id])
            if record.state == "held":  # and not ended by a version that was just approved
                self._decide(self._in(path), entry, each, kept.action, more, record.party)
        elif kept.state == "approved":
            for old in (old for old in more if old in self.ids and self.live(self.ids[old])):
                self._carry_out(path, "supersede", old, kept.id)
        if writing.journal.seq != before:
            self.result.changed += 1

    def _carry_out(self, path: str, action: Action, *ids: str, label: str | None = None) -> None:
        receiver = self._in(path)
        change = receiver.propose(action, *ids, label=label)
        receiver.decide(change, action, self.writing.key, reason=self.reason)

    def _end(self, local: str, state: str, path: str) -> None:
        if state == "held":
            withdraw(self.writing, local, self.reason, self._in(path).importer)
        else:
            self._carry_out(path, "retire", local)

    def _take_endings(self) -> None:
        for local, kept in self.kept.items():
            entry = self.entries[id := self.ids[local]]
            if entry.marks == APPROVED | REJECTED:
                entry.marks |= ENDED | GONE
                self._ask_again(id, local)
            is_due = entry.marks & (ENDED | GONE) & ~entry.seen and not entry.marks & ERASED
            if is_due and kept.state != "rejected":
                self._end(local, kept.state, kept.workarea)
                if local in self._were_here:
                    self.result.changed += 1

    def _ask_again(self, id: str, local: str) -> None:
        """Every machine that meets the clash makes the same new proposal."""
        again, kept = f"m_{hashlib.sha256(id.encode()).hexdigest()[:12]}", self.kept[local]
        entry = self.entries.setdefault(again, Entry())
        if not (entry.local or entry.marks & ERASED) and self._takes_writes(kept.workarea):
            card = structs.replace(card_of(kept), quotes=[kept.text])
            entry.local = self._in(kept.workarea).hold(card, [], [], id=again, note=_CLASH)
            entry.where = self.entries[id].where
            self.result.disputes += 1

    def _takes_writes(self, path: str) -> bool:
        return self.writing.directory.nodes[path].status != "validated"

    def _settle(self) -> None:
        """What was said on two machines is kept once, and two edits of one memory are disputed."""
        first: dict[object, str] = {}
        heirs = defaultdict(list)
        # Every machine keeps the twin with the lowest id, so they cannot end both.
        for id in sorted(self.ids.values()):
            if not (kept := self.live(id)) or self.entries[id].marks & ERASED:
                continue
            said = kept.workarea, kept.kind, kept.layer, meaning(card_of(kept))
            if said in first and (kept.state == "approved" or kept.id not in self.earlier):
                self._end(kept.id, kept.state, kept.workarea)
            elif kept.state == "approved":
                first[said] = id
                for old in versions_of(kept.id, self.earlier)[1:]:
                    heirs[old, kept.workarea].append(id)
        for rivals in heirs.values():
            for pair in combinations(rivals, 2):
                self._raise_dispute(*pair)

    def _raise_dispute(self, *pair: str) -> None:
        if flag_of(*pair) not in self.flags:
            self.flags[flag_of(*pair)] = Flag(_FOUND, on=True)
            self.result.disputes += 1

    def _take_flags(self) -> None:
        for key, flag in self.flags.items():
            ends = [kept for id in key.split() if (kept := self.live(id))]
            if flag.on == flag.seen or len(ends) < len(key.split()):
                continue
            path = max((kept.workarea for kept in ends), key=len)
            if not self._takes_writes(path):
                continue
            if len(ends) == 2:
                label = "contradicts" if flag.on else "compatible"
                self._carry_out(path, "link", ends[0].id, ends[1].id, label=label)
            elif not flag.on:
                self._carry_out(path, "retire", self.brief[ends[0].id])
            elif ends[0].state == "approved":
                self._carry_out(path, "brief", ends[0].id)

    def to_erase(self) -> dict[str, bool]:
        """The memories that were erased elsewhere, each with whether it was for its words."""
        kept = self.kept | self.away
        return {
            entry.local: bool(entry.marks & BLOCKED)
            for entry in self.entries.values()
            if entry.marks & ERASED and entry.local in kept and kept[entry.local].text
        }
