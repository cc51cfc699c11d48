"""Sessions between a person's machines. Only the one that read a transcript sends it."""

import os

import msgspec
from msgspec import Struct

from troth.capture.phrases import GAP
from troth.core.receiving import Ledger
from troth.model import events
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import blocks, portability, storing
from troth.store.queries.portability import SentTurn
from troth.store.texts import to_pack


class Listed(Struct, array_like=True):
    """What a snapshot says of a session. Its turns are in a file of their own."""

    erased: bool = False
    gone: list[int] = []  # the positions of turns that were erased
    revision: int = 0  # of its file, if this machine sends it
    place: int = 0


class Transcript(Struct):
    revision: int
    words: events.SessionWords
    started_at: int
    turns: list[SentTurn]


class _Entry(Struct, array_like=True):
    no: int = 0  # the session here
    own: bool = False
    erased: bool = False
    gone: list[int] = []
    outdated: list[int] = []  # turns that went only because words were cut from their originals
    revision: int = 0  # the last that was taken


class Sessions:
    def __init__(self, writing: Writing, paths: list[str]) -> None:
        self.writing, self.view = writing, writing.review_view()
        self.ledger = Ledger(writing, "synced sessions", _Entry)
        self.entries = self.ledger.rows
        self.here = portability.sessions(self.view, paths)
        self._gone = portability.erased_turns(self.view, [e.no for e in self.entries.values()])
        for entry in self.entries.values():
            entry.erased |= entry.no in self.here and self.here[entry.no].erased == 1
            entry.gone = sorted({*entry.gone, *set(self._gone[entry.no]) - set(entry.outdated)})

    def listed(self, places: dict[str, int], *, sending: bool) -> dict[str, Listed]:
        known = {entry.no for entry in self.entries.values()}
        for no, session in self.here.items() if sending else ():
            if no not in known and not session.erased:
                self.entries[os.urandom(8).hex()] = _Entry(no, own=True)
        found = {}
        for key, entry in sorted(self.entries.items()):
            found[key] = listed = Listed(entry.erased, entry.gone)
            if sending and entry.own and not entry.erased and entry.no in self.here:
                session = self.here[entry.no]
                listed.revision, listed.place = session.changed, places[session.workarea]
        return found

    def transcript(self, request: Request, key: str) -> Transcript:
        """It takes a request of its own, so that no write waits while files are written."""
        no = self.entries[key].no
        session, turns = self.here[no], portability.turns(request.review_view(), no)
        words = msgspec.json.decode(session.words or "{}", type=events.SessionWords)
        return Transcript(session.changed, words, session.started_at, turns)

    def hear(self, theirs: dict[str, Listed]) -> list[str]:
        """Note their erasures. Returns the keys of the sessions that have something new."""
        news = []
        for key, listed in theirs.items():
            entry = self.entries.setdefault(key, _Entry())
            entry.erased |= listed.erased
            entry.gone = sorted({*entry.gone, *listed.gone})
            if listed.revision not in (0, entry.revision) and not (entry.own or entry.erased):
                news.append(key)
        return news

    def take(self, key: str, transcript: Transcript, path: str) -> int:
        """Store the turns that are new, at the positions that they have there, and count them."""
        writing, entry, words = self.writing, self.entries[key], transcript.words
        journal, person, entry.revision = writing.journal, writing.key.person, transcript.revision
        if not entry.no:
            alike = storing.sessions_named(writing.db, person, [words.name])
            if words.cwd and any(each.cwd == words.cwd for each in alike):
                return 0  # this machine has read the same transcript
            if writing.erased_in(path).occur_in(words.name):
                words.name = writing.stand_in(words.name)
            entry.no, sealed = writing.next_no("sessions"), journal.seal(words)
            writing.append(
                events.SessionOpened(entry.no, person, path, sealed, transcript.started_at)
            )
        elif entry.no not in self.here:
            return 0
        stored = portability.turns(writing.review_view(), entry.no)
        have = {turn.position: turn.text for turn in stored}
        cut = (t for t in transcript.turns if GAP in t.text and t.position in have)
        changed = {turn.position for turn in cut if have[turn.position] != turn.text}
        entry.outdated = sorted(changed.union(entry.outdated))
        first, gone = self.here[entry.no].turns if entry.no in self.here else 0, set(entry.gone)
        fresh = [t for t in transcript.turns if t.position >= first and t.position not in gone]
        return self._add(entry.no, fresh, path)

    def _add(self, no: int, turns: list[SentTurn], path: str) -> int:
        writing, journal = self.writing, self.writing.journal
        marks = [journal.fingerprint(writing.key.person, t.role, t.at, t.text) for t in turns]
        blocked, erased = blocks.blocked(writing.db, path, marks), writing.erased_in(path)
        kept = [(t, mark) for t, mark in zip(turns, marks, strict=True) if mark not in blocked]
        if not kept:
            return 0
        named = {turn.speaker for turn, _ in kept if turn.speaker}
        speakers = sorted(name for name in named if not erased.occur_in(name))
        places: dict[str | None, int] = {name: place for place, name in enumerate(speakers)}
        packed = to_pack([turn.role for turn, _ in kept])
        texts = journal.seal_all([erased.cut(turn.text) for turn, _ in kept], packed)
        new = [
            events.NewTurn(
                *(t.position, t.role, t.source, t.at, text, mark),
                *(places.get(t.speaker), t.kind, t.call, t.utc_offset),
            )
            for (t, mark), text in zip(kept, texts, strict=True)
        ]
        first, checked = writing.next_no("episodes"), not any(t.unchecked for t, _ in kept)
        writing.append(events.TurnsAdded(no, first, new, journal.seal_all(speakers), checked))
        # What it teaches is proposed where it was read, and arrives from there.
        writing.append(events.SessionExtracted(no, new[-1].position + 1))
        return len(new)

    def to_erase(self) -> dict[str, bool]:
        """The ids of sessions and turns, each with whether it was erased for its words."""
        found = {}
        for entry in self.entries.values():
            if not (session := self.here.get(entry.no)) or session.erased:
                continue
            if entry.erased:
                found[f"s_{entry.no}"] = True
            elif due := {*entry.gone, *entry.outdated} - set(self._gone[entry.no]):
                for position, no in portability.turn_numbers(self.view, entry.no, due).items():
                    found[f"e_{no}"] = position in entry.gone
        return found
