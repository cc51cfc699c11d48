"""What a repository's files do to a workarea. They propose, and only a trusted branch approves."""

from collections.abc import Collection
from typing import Final

import msgspec
from msgspec import Struct, structs

from troth.core import deciding, lookup
from troth.core.proposing import ErasedBefore, action_on
from troth.core.receiving import Ledger, Receiver, card_of, kept_in, meaning
from troth.model.access import Key
from troth.model.card import Card, Shared
from troth.model.errors import Invalid
from troth.model.memory import State
from troth.render.shared_files import FOLDER, in_force, name_of
from troth.runtime.writing import Writing
from troth.store.queries import memories, unfiltered

POLICY: Final = "default-branch"
GONE = "gone"  # the version of a file that was deleted from the default branch


class Arrivals(Struct):
    approved: int = 0  # by a trusted branch
    retired: int = 0  # likewise
    proposed: int = 0
    problems: list[str] = []


class Link(Struct, array_like=True):
    """What is known of one file."""

    versions: dict[str, str] = {}  # each content that it has had, with its memory's id, if any
    branch: str = ""  # the one on the default branch
    trusted: bool = False  # whether that one has been taken as reviewed


def links_in(writing: Writing, path: str) -> Ledger[Link]:
    return Ledger(writing, f"shared:{path}", Link)


class Files:
    """The links between a repository's files and a workarea's memories."""

    def __init__(self, writing: Writing, path: str) -> None:
        self.writing, self.path = writing, path
        self.ledger = links_in(writing, path)
        self.kept = kept_in(writing, [path])
        self.cards = {id: card_of(kept) for id, kept in self.kept.items() if kept.text}
        self.states: dict[str, State] = {id: kept.state for id, kept in self.kept.items()}
        self.twins = {
            meaning(card): id
            for state in ("rejected", "approved")
            for id, card in self.cards.items()
            if self.states[id] == state
        }

    def digest(self, *parts: object) -> str:
        return f"{self.writing.journal.fingerprint(*parts) % 2**64:x}"

    def link(self, name: str) -> Link:
        return self.ledger.rows.get(self.digest(name)) or Link()

    def version(self, card: Card, *, live: bool) -> str:
        return self.digest(msgspec.json.encode(card), live)

    def present(self, id: str) -> str:
        """The memory itself or, if it is retired, an approved one with the same meaning."""
        if self.states.get(id) != "retired":
            return id
        twin = self.twins.get(meaning(self.cards[id]), id)
        return twin if self.states[twin] == "approved" else id

    def approved(self, link: Link) -> list[str]:
        ids = dict.fromkeys(map(self.present, link.versions.values()))
        return [id for id in ids if self.states.get(id) == "approved"]


class Arriving(Files):
    def __init__(self, writing: Writing, path: str, truster: Key | None = None) -> None:
        """`truster` is the key of a person who takes these files as reviewed."""
        super().__init__(writing, path)
        self.truster, self.receiver, self.result = truster, Receiver(writing, path), Arrivals()
        self._others = set(memories.numbers(writing.view("belief", at=path), reviewed_only=True))
        self._staying: set[str] = set()  # these have a file still, or a successor that waits
        # For each new proposal: its targets, and whether a rival is possible.
        self._new: dict[str, tuple[list[str], bool]] = {}

    def from_working_tree(self, files: dict[str, Shared]) -> Arrivals:
        """A missing file retires nothing, since it may be on another branch."""
        live, origin, ending = in_force(files), "the working tree", []
        for name, shared in files.items():
            link = self.ledger.rows.setdefault(self.digest(name), Link())
            version = self.version(shared.card, live=name in live)
            if version in link.versions:
                continue
            if name not in live:
                link.versions[version] = ""
                ending.append(link)
            elif not (twin := self._twin(link, shared.card)):
                link.versions[version] = self._hold(name, link, shared.card, origin)
            else:  # link only the name that Troth would give, or any file could retire the twin
                link.versions[version] = twin if name == name_of(shared.card) else ""
        for link in ending:
            self._end(link, origin)
        self.ledger.save()
        return self.result

    def from_branch(
        self, files: dict[str, Shared], unread: Collection[str], origins: dict[str, str], tip: str
    ) -> Arrivals:
        """`origins` has the commit that last changed each file. `tip` is used where it has none."""
        live = in_force(files)
        there = {self.digest(name) for name in (*files, *unread)}
        deleted = {self.digest(name): origins[name] for name in origins.keys() - files.keys()}
        ending = [
            (link, GONE, deleted.get(key, tip))
            for key, link in self.ledger.rows.items()
            if link.branch and key not in there and self._is_news(link, GONE)
        ]
        news = []
        for name, shared in files.items():
            link = self.ledger.rows.setdefault(self.digest(name), Link())
            version = self.version(shared.card, live=name in live)
            if not self._is_news(link, version):
                self._staying.add(link.versions.get(version, ""))
            elif name in live:
                news.append((name, link, version))
            else:
                link.versions.setdefault(version, "")
                ending.append((link, version, origins.get(name, tip)))
        # What ends in the same pull is no rival of what arrives.
        leaving = {id for link, *_ in ending for id in self.approved(link)}
        leaving = {id for id in leaving if not self.cards[id].is_enforced}
        for name, link, version in news:
            self._arrive(name, link, version, live[name], origins.get(name, tip), leaving)
            self._advance(link, version)
            if len(link.versions) > 1 and self.states.get(link.versions[version]) == "approved":
                ending.append((link, version, origins.get(name, tip)))
        for link, version, origin in ending:
            self._end(link, origin)
            self._advance(link, version)
        self.ledger.save()
        return self.result

    def _is_news(self, link: Link, version: str) -> bool:
        return link.branch != version or bool(self.truster and not link.trusted)

    def _advance(self, link: Link, version: str) -> None:
        earlier = link.versions.get(link.branch, "")
        if self.states.get(earlier) == "held" and earlier != link.versions.get(version):
            reason = "Its file has changed or gone."
            deciding.withdraw(self.writing, earlier, reason, self.receiver.importer)
            self.states[earlier] = "retired"
        link.branch, link.trusted = version, bool(self.truster)

    def _twin(self, link: Link, card: Card) -> str | None:
        """An approved or rejected memory that says the same, unless the file was reworded."""
        twin = self.twins.get(meaning(card))
        if not twin or self.states[twin] == "retired":
            return None
        same = (self.cards[twin].text, self.cards[twin].kind) == (card.text, card.kind)
        return twin if same or twin not in link.versions.values() else None

    def _replaced(self, link: Link, card: Card) -> list[str]:
        links = (link, *map(self.link, card.replaces))
        return [*dict.fromkeys(id for each in links for id in self.approved(each))]

    def _hold(self, name: str, link: Link, card: Card, origin: str) -> str:
        """The new proposal's id. It is empty if the words were erased here, or are refused."""
        targets = self._replaced(link, card)
        replaced = {self.kept[id].no for id in targets if id in self.kept}
        suspects = [no for no in self.receiver.suspects(card, self._others) if no not in replaced]
        quoted = structs.replace(card, quotes=[f"{FOLDER}/{name}:1: {card.text}"])
        note = None if self.truster else f"From {origin}."
        try:
            id = self.receiver.hold(quoted, targets, suspects, note=note)
        except ErasedBefore:
            return ""
        except Invalid as error:
            self.result.problems.append(f"{FOLDER}/{name}: {error}")
            return ""
        self.states[id], self.cards[id] = "held", card
        self._staying.update(targets)
        self._new[id] = targets, bool(card.claim or suspects)
        self.result.proposed += 1
        return id

    def _arrive(
        self, name: str, link: Link, version: str, card: Card, origin: str, leaving: set[str]
    ) -> None:
        id = link.versions.pop(version, "")
        reverted = link.branch not in ("", version) and self.states.get(id) == "retired"
        if reverted or id not in self.states:
            id = self._twin(link, card) or self._hold(name, link, card, origin)
        link.versions[version] = id
        self._staying.add(self.present(id))
        if self.states.get(id) != "held":
            return
        if id in self._new:
            targets, may_be_disputed = self._new[id]
        else:
            targets, may_be_disputed = lookup.targets(self.writing, [id])[id], True
        self._staying.update(targets)
        asks = card.is_enforced or any(self.cards.get(old, card).is_enforced for old in targets)
        if not self.truster or asks:
            return
        if may_be_disputed and self._rivals(id, self.truster) - {*targets, *leaving}:
            return
        self.receiver.decide(id, action_on(targets), self.truster, policy=POLICY, reason=origin)
        if targets:
            [record] = unfiltered.records(self.writing.db, [id])
            deciding.carry_brief_mark(self.writing, record, targets, self.truster)
        self.states[id] = "approved"
        for old in targets:
            self.states[old] = "retired"
        self.twins[meaning(card)] = id
        self.result.approved += 1
        if id in self._new:
            self.result.proposed -= 1

    def _rivals(self, id: str, reviewer: Key) -> set[str]:
        """The approved memories that dispute a held one."""
        view = self.writing.review_view(reviewer, self.path)
        [record] = unfiltered.records(self.writing.db, [id])
        lines = memories.lines(view, view.opponents([record.memory or 0])[record.memory or 0])
        return {rival for rival, _, is_held in lines.values() if not is_held}

    def _end(self, link: Link, origin: str) -> None:
        for id in self.approved(link):
            if id in self._staying:
                continue
            asked, by = unfiltered.aiming_at(self.writing.db, [id]), self.receiver.importer.name
            own = (r for r in asked if (r.action, r.state, r.proposer) == ("retire", "held", by))
            waiting = next((record.id for record in own), None)
            note = f"Its file was retired or deleted: {origin}."
            change = waiting or self.receiver.propose("retire", id, note=note)
            if self.truster and not self.cards[id].is_enforced:
                self.receiver.decide(change, "retire", self.truster, policy=POLICY, reason=origin)
                self.states[id] = "retired"
                self.result.retired += 1
            elif not waiting:
                self.result.proposed += 1
