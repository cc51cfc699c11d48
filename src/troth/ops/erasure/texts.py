"""Which stored texts an erasure removes, and what is left of those that it only cuts."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from troth.capture.phrases import GAP, Phrases
from troth.model import events
from troth.ops.erasure.choice import Choice, scan
from troth.store.journal import decode_event


class Cuts:
    def __init__(self, choice: Choice, stand_in: Callable[[str], str] = lambda name: GAP) -> None:
        self._stand_in = stand_in
        self._choice, self._db, self._echoes = choice, choice.db, choice.echoes
        self.left: dict[events.Digest, str | None] = {}  # None where nothing is
        self.turns: set[int] = set()  # the person's own that are cut
        self.others = 0  # the person's quotes, notes and reasons that are cut
        self.unnamed: set[int] = set()  # turns whose speaker's name has the words
        self.paths: set[str] = set()  # of sessions that stay, and have the words in them
        self._unsummarised = set(choice.sessions)
        self._remove_whole()
        self._cut_turns()
        self._cut_quotes()
        self._cut_notes()
        self._cut_sessions()
        self._cut_branches()
        self._search_journal()

    def _remove_whole(self) -> None:
        choice, ids = self._choice, list(self._choice.records)
        for columns, rows, chosen in (
            ("content", "memories WHERE id", ids),
            ("content, verdict", "proposals WHERE id", ids),
            ("content", "evidence WHERE memory", ids),
            ("content", "evidence WHERE episode", choice.episodes),
            ("text", "episodes WHERE no", choice.episodes),
            ("details", "sessions WHERE no", choice.sessions),
        ):
            for row in self._db.rows(f"SELECT {columns} FROM {rows} IN (?*)", list(chosen)):
                self.left.update(dict.fromkeys(filter(None, row)))
        sql = "SELECT DISTINCT session FROM episodes WHERE no IN (?*)"
        self._unsummarised.update(self._db.column(sql, list(choice.episodes)))

    def _cut_turns(self) -> None:
        """A source span goes from its author's turn. Echoes go only from the eraser's own."""
        choice = self._choice
        turns = (
            "SELECT e.no, e.session, e.text, t.body, s.person FROM episodes e"
            " CROSS JOIN sessions s CROSS JOIN texts t"
            " WHERE s.no = e.session AND t.digest = e.text AND"
        )
        quoted: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for id, episode, quote in self._db.rows(
            "SELECT memory, episode, quote FROM evidence"
            " WHERE memory IN (?*) AND episode IS NOT NULL AND quote <> ''",
            list(choice.speakers),
        ):
            quoted[episode].append((choice.speakers[id], quote))

        def cut(no: int, session: int, digest: str, body: str, person: str) -> None:
            own = person == choice.person
            text = self._echoes.cut(body) if own else body
            if spans := [
                quote for speaker, quote in quoted.get(no, ()) if own or speaker == person
            ]:
                text = Phrases.of(spans).cut(text)
                for quote in spans:  # one that has no word, or begins or ends inside one
                    if " " in quote or not any(map(str.isalnum, quote)):
                        text = text.replace(quote, GAP)
            if text != body and digest not in self.left:
                self.left[digest] = text
                self._unsummarised.add(session)
                self.turns.update([no] * own)

        for row in self._db.rows(f"{turns} e.no IN (?*)", list(quoted)):
            cut(*row)
        if self._echoes:
            for row in scan(self._db, f"{turns} s.person = ?", "e.no", choice.person):
                cut(*row)

    def _cut_quotes(self) -> None:
        """The person's own, and those that others made in building on an erased memory."""
        choice = self._choice
        ids = list(choice.speakers)
        self._built_on = {
            *self._db.column("SELECT memory FROM evidence WHERE premise IN (?*)", ids),
            *self._db.column("SELECT proposal FROM targets WHERE target IN (?*)", ids),
        }
        # An edit copies the evidence of what it rewords, down to the moment that it was said,
        # and an approved repeat gives a copy of its own to the memory of the same words.
        copying = self._built_on.union(
            self._db.column(
                "SELECT t.id FROM memories m JOIN memories t ON t.fingerprint = m.fingerprint"
                " WHERE m.id IN (?*)",
                ids,
            )
        )
        sql = "SELECT given_by, said_at, quote FROM evidence WHERE memory IN (?*)"
        erased = set(self._db.rows(sql, ids))
        for start in range(0, self._db.value("SELECT MAX(no) FROM memories") or 0, 500):
            for id, digest, *said in self._db.rows(
                "SELECT v.memory, v.content, v.given_by, v.said_at, v.quote FROM memories m"
                " JOIN evidence v ON v.memory = m.id"
                " WHERE m.no > ? AND m.no <= ? AND v.content IS NOT NULL",
                *(start, start + 500),
            ):
                if id in copying and tuple(said) in erased:
                    self.left[digest] = None
                elif choice.said_by(said[0]):
                    self.others += id not in choice.spared and self._cut(digest, said[2])
                elif id in self._built_on and id not in choice.spared:
                    self._cut(digest, said[2])

    def _cut_notes(self) -> None:
        choice = self._choice
        for id, person, content, note, first, second, decider, verdict, reason in scan(
            self._db,
            "SELECT id, person, content, note, first_name, second_name, decider, verdict, reason"
            " FROM proposals WHERE (note IS NOT NULL OR reason IS NOT NULL)",
            "id",
            start="",
        ):
            own, decided = person == choice.person, choice.said_by(decider)
            if note and (own or id in self._built_on) and self._echoes.occur_in(note):
                words = events.ProposalWords(self._echoes.cut(note), first and (first, second))
                self.others += own and content not in self.left
                self.left.setdefault(content, msgspec.json.encode(words).decode())
            if reason and (decided or id in self._built_on):
                self.others += self._cut(verdict, reason) and decided

    def _cut_sessions(self) -> None:
        """A path stays, since it is how a transcript that grows is known again."""
        person, echoes = self._choice.person, self._echoes
        sql = "SELECT no, details, name, host, path, cwd, branch FROM sessions"
        for _, digest, *said in scan(
            self._db, f"{sql} WHERE person = ? AND erased = 0", "no", person
        ):
            if digest in self.left:
                continue
            words = events.SessionWords(*said)
            self.paths.update(p for p in (words.path, words.cwd) if p and echoes.occur_in(p))
            if echoes.occur_in(words.name):
                words.name = self._stand_in(words.name)
            words.branch = words.branch and echoes.cut(words.branch)
            if words != events.SessionWords(*said):
                self.left[digest] = msgspec.json.encode(words).decode()
        turns = "FROM episodes e JOIN sessions s ON s.no = e.session WHERE s.person = ?"
        spoke = self._db.column(f"SELECT DISTINCT e.speaker {turns}", person) if echoes else []
        if named := [name for name in spoke if name and echoes.occur_in(name)]:
            self.unnamed.update(
                self._db.column(f"SELECT e.no {turns} AND e.speaker IN (?*)", person, named)
            )

    def _cut_branches(self) -> None:
        """A memory is not about the branch that it was written on, so it stays."""
        rows = "FROM memories m JOIN proposals p ON p.id = m.id WHERE p.person = ? AND m.branch"
        person = self._choice.person
        branches = self._db.column(f"SELECT DISTINCT m.branch {rows} IS NOT NULL", person)
        named = [*filter(self._echoes.occur_in, branches)]
        for digest in self._db.column(f"SELECT m.content {rows} IN (?*)", person, named):
            words = msgspec.json.decode(self._text(digest) or "{}", type=events.MemoryWords)
            words.branch = self._echoes.cut(words.branch or "")
            self.left.setdefault(digest, msgspec.json.encode(words).decode())

    def _search_journal(self) -> None:
        """Speakers, and the summaries and crews that later ones replaced: no table names them."""
        choice = self._choice
        actions = ["session.extracted", "workarea.crew_set", "patch.made"]
        actions += ["session.turns_added"] * bool(choice.episodes or self.unnamed)
        own = set(self._db.column("SELECT no FROM sessions WHERE person = ?", choice.person))
        sql = "SELECT seq, actor, body FROM journal WHERE action IN (?*)"
        for _, actor, body in scan(self._db, sql, "seq", actions):
            match event := decode_event(body):
                case events.TurnsAdded() if self.unnamed or event.session in self._unsummarised:
                    self._remove_speakers(event)
                # A summary may say the erased words in its own, so it goes whole.
                case events.SessionExtracted(summary=str(digest)) if text := self._text(digest):
                    echoes = event.session in own and self._echoes.occur_in(text)
                    if echoes or event.session in self._unsummarised:
                        self.left[digest] = None
                case events.CrewSet(crew=digest) if text := self._text(digest):
                    echoes = choice.said_by(actor) and self._echoes.occur_in(text)
                    if echoes or event.path in choice.emptied:
                        self.left[digest] = None
                case events.PatchMade():
                    digest = self._db.value("SELECT name FROM patches WHERE id = ?", event.id)
                    text = self._text(digest) or GAP
                    if event.workarea in choice.emptied and text != GAP:
                        self.left[digest] = GAP
                    elif choice.said_by(actor):
                        self._cut(digest, text)

    def _remove_speakers(self, event: events.TurnsAdded) -> None:
        sql = "SELECT no FROM episodes WHERE no >= ? AND no < ? AND speaker IS NOT NULL"
        staying = set(self._db.column(sql, event.first, event.first + len(event.turns)))
        staying = staying - self._choice.episodes - self.unnamed
        needed = {event.turns[no - event.first].speaker for no in staying}
        for place, digest in enumerate(event.speakers):
            if place not in needed and self._text(digest):
                self.left[digest] = None

    def _text(self, digest: str) -> str | None:
        body: str | None = self._db.value("SELECT body FROM texts WHERE digest = ?", digest)
        return body

    def _cut(self, digest: str, text: str) -> bool:
        if digest in self.left or (left := self._echoes.cut(text)) == text:
            return False
        self.left[digest] = left
        return True
