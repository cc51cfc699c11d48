"""Which memories, turns and sessions an erasure takes, and who may erase what."""

from collections.abc import Iterator
from typing import Any

import msgspec

from troth.capture.phrases import Phrases, is_telling
from troth.core import lookup
from troth.core.lookup import Record
from troth.model.claim import JOINT, names_in, normalise, parse_subject
from troth.model.errors import Invalid, NotFound, Refused
from troth.model.workarea import UNIVERSE, within
from troth.runtime.request import Request
from troth.store.database import Database, Row


def scan(db: Database, sql: str, key: str, *parameters: object, start: Any = 0) -> Iterator[Row]:
    """The rows of a query whose first column is the unique `key`, a page at a time."""
    while page := db.rows(f"{sql} AND {key} > ? ORDER BY {key} LIMIT 200", *parameters, start):
        yield from page
        start = page[-1][0]


def _is_bare(text: str, about: str | None) -> bool:
    """Whether a memory has no words but its claim's."""
    return about is not None and text.startswith(f"{about} — ")


class Choice:
    def __init__(
        self,
        request: Request,
        id: str | None,
        session: str | None,
        about: str | None,
        everything_in: str | None,
    ) -> None:
        if not request.key.human:
            raise Refused(
                "erase.human_required",
                "Only a person erases, and this is an agent's key.",
                "Ask a person to run `troth erase` in a terminal of their own.",
            )
        if [id, session, about, everything_in].count(None) != 3:
            raise Invalid(
                "erase.one_target",
                "An erasure takes one thing.",
                "Give an id, a session, a subject or a workarea.",
            )
        self.request, self.db, self.person = request, request.db, request.key.person
        self.records: dict[str, Record] = {}  # memories, and the proposals about them
        self.speakers: dict[str, str] = {}  # whose words each memory is
        self.spared: set[str] = set()  # memories that have the words, and stay
        self.episodes: set[int] = set()
        self.sessions: set[int] = set()
        self.cleared: list[str] = []  # workareas that lose all that is the person's
        self.emptied: list[str] = []  # those of them that nobody else reads
        self.names: set[str] = set()  # of a subject
        self._called: set[str] = set()
        self.phrases: set[str] = set()  # cut, and refused from now on
        self._claims: set[str] = set()  # as sentences, which are only cut: others begin alike
        self.namesakes: set[str] = set()  # memories that have a subject's name without its type
        self._named = True  # the words are the target, and not the place that they are in

        found = id.strip().lower() if id else ""
        if found.startswith("e_") and found[2:].isdecimal() and len(found) < 20:
            self._episode(int(found[2:]))
        elif found.startswith(("m_", "p_")) and not self._own_sessions(str(id)):
            self._memory(found)
        elif about is not None:
            self._subject(parse_subject(about))
        elif everything_in is not None:
            self._workarea(request.resolve(everything_in))
        else:
            self._session(str(session if id is None else id))
        self._take(self._founded_on_episodes())
        # What upkeep makes of a memory quotes it.
        resting = "p.id IN (SELECT memory FROM evidence WHERE premise IN (?*))"
        self._take(self._standing(f"{resting} AND p.proposer LIKE ?", [*self.speakers], "%+upkeep"))
        self._gather_phrases()
        self.echoes = Phrases.of(
            self.phrases | self._claims | {n for n in self.names if is_telling(n, named=True)}
        )
        self._take_likenesses()
        about_them = "p.id IN (SELECT proposal FROM targets WHERE target IN (?*))"
        for record in self._standing(f"p.memory IS NULL AND {about_them}", list(self.speakers)):
            self.records[record.id] = record

    def _memory(self, id: str) -> None:
        for record in self._standing("p.id = ? AND p.memory IS NOT NULL", id):
            self._take([record], revisions=True)
        if id in self.records:
            return
        record, _ = lookup.require_memory(self.request, id)
        raise Refused(
            "erase.not_yours",
            f"{id} is another person's words, and {record.workarea} is shared.",
            "Ask its author. Or have it retired or rejected, and then a reviewer can erase it.",
        )

    def _episode(self, no: int) -> None:
        if not self.db.value(
            "SELECT 1 FROM episodes e JOIN sessions s ON s.no = e.session"
            " WHERE e.no = ? AND e.text IS NOT NULL AND s.person = ?",
            *(no, self.person),
        ):
            raise NotFound("episode.not_found", f"There is no 'e_{no}' here.", "Check the id.")
        self.episodes.add(no)

    def _session(self, name: str) -> None:
        if not (nos := self._own_sessions(name)):
            raise NotFound(
                "session.not_found",
                f"You have no memory, turn or session {name[:200]!r}.",
                "Find one with `troth search` or `troth session-search`.",
            )
        self._take_sessions(nos)

    def _own_sessions(self, name: str) -> list[int]:
        return self.db.column(
            "SELECT no FROM sessions WHERE person = ? AND erased = 0 AND ? IN (name, path)"
            " AND workarea IN (?*)",
            *(self.person, name, self._below()),
        )

    def _subject(self, subject: str) -> None:
        self.names = set(self.request.lookup_view().names_of(subject))
        self._called = {part for name in self.names for part in names_in(name)}
        names, below = list(self.names), self._below()
        claimed = "p.id IN (SELECT id FROM memories WHERE about IN (?*)) AND p.workarea IN (?*)"
        joint = self.db.column(
            "SELECT DISTINCT about FROM memories WHERE about LIKE ?", f"%{JOINT}%"
        )
        among = [about for about in joint if not self.names.isdisjoint(about.split(JOINT))]
        self._take(self._standing(claimed, names + among, below), revisions=True)
        merging = "p.action = 'alias' AND (p.first_name IN (?*) OR p.second_name IN (?*))"
        self._take_declarations(self._standing(merging, names, names))
        turns = "FROM episodes e JOIN sessions s ON s.no = e.session WHERE s.person = ?"
        spoke = self.db.column(f"SELECT DISTINCT e.speaker {turns}", self.person)
        self.episodes.update(
            self.db.column(
                f"SELECT e.no {turns} AND e.speaker IN (?*) AND s.workarea IN (?*)",
                *(
                    self.person,
                    [name for name in spoke if normalise(name or "") in self._called],
                    below,
                ),
            )
        )

    def _workarea(self, path: str) -> None:
        below = self.cleared = self._below(path)
        self._take_sessions(
            self.db.column(
                "SELECT no FROM sessions WHERE person = ? AND erased = 0 AND workarea IN (?*)",
                *(self.person, below),
            )
        )
        there = self._standing("p.workarea IN (?*)", below)
        self._take([record for record in there if record.memory])
        self._take_declarations([record for record in there if not record.memory])
        self.emptied = [path for path in below if self._is_own(path)]

    def _below(self, top: str | None = None) -> list[str]:
        top = top or (UNIVERSE if self.request.named is None else self.request.here)
        return [path for path in self.request.directory.nodes if within(path, top)]

    def _take_sessions(self, nos: list[int]) -> None:
        self._named = False
        self.sessions.update(nos)
        sql = "SELECT no FROM episodes WHERE session IN (?*) AND text IS NOT NULL"
        self.episodes.update(self.db.column(sql, nos))

    def _take_declarations(self, records: list[Record]) -> None:
        """One that is in force for others stays, since ending it is for review to decide."""
        for record in records:
            unshared = record.shared_at is None or record.state != "approved"
            if self._is_own(record.workarea) or (record.person == self.person and unshared):
                self.records[record.id] = record

    def _founded_on_episodes(self) -> list[Record]:
        """A memory that the turns only reinforced loses just their quote."""
        return self._standing(
            "p.id IN (SELECT v.memory FROM evidence v WHERE v.episode IN (?*)"
            " AND v.seq = (SELECT MIN(seq) FROM evidence WHERE memory = v.memory))",
            list(self.episodes),
        )

    def _take(self, asked: list[Record], *, revisions: bool = False) -> None:
        """Take those of some memories that the person may erase, with their copies."""
        family = self._family({record.id for record in asked}, revisions)
        sql = "SELECT id, fingerprint FROM memories WHERE id IN (?*) ORDER BY no"
        records = {record.id: record for record in self._standing("p.id IN (?*)", family)}
        sources = lookup.targets(self.request, family)
        fingerprints: dict[str, int] = dict(self.db.rows(sql, family))
        speakers: dict[str, str] = {}
        for id in (id for id in fingerprints if id in records):
            # Promoting or restoring a memory does not make its words one's own.
            copied = (t for t in sources[id] if fingerprints.get(t) == fingerprints[id])
            speakers[id] = next((speakers[t] for t in copied if t in speakers), records[id].person)
        seen = lookup.visible(self.request, list(records))
        for id, record in records.items():
            ended = id in seen and record.state in ("retired", "rejected")
            reviews = self.request.key.reviews and self.request.key.reads(record.workarea)
            if speakers[id] == self.person or self._is_own(record.workarea) or (ended and reviews):
                self.records[id], self.speakers[id] = record, speakers[id]
            else:
                self.spared.add(id)

    def _family(self, ids: set[str], revisions: bool) -> list[str]:
        frontier = list(ids)
        while frontier:
            rows = self.db.rows(
                "SELECT a.id, b.id FROM targets t JOIN memories a ON a.id = t.proposal"
                " JOIN memories b ON b.id = t.target"
                " WHERE (t.proposal IN (?*) OR t.target IN (?*))"
                + ("" if revisions else " AND a.fingerprint = b.fingerprint"),
                *(frontier, frontier),
            )
            frontier = list({id for row in rows for id in row} - ids)
            ids.update(frontier)
        return list(ids)

    def _is_own(self, path: str) -> bool:
        key, directory = self.request.key, self.request.directory
        writes = key.role != "reader" and key.reaches(path)
        return writes and path != UNIVERSE and directory.private_to(key.person, path)

    def _standing(self, where: str, *parameters: object) -> list[Record]:
        return lookup.records(self.request, f"p.state <> 'erased' AND {where}", *parameters)

    def _gather_phrases(self) -> None:
        """The words to cut wherever else the person has them, and to refuse from now on."""
        ids = list(self.speakers)
        rows = self.db.rows("SELECT text, about FROM memories WHERE id IN (?*)", ids)
        self._claims = {text for text, about in rows if self._named and _is_bare(text, about)}
        said = [text for text, about in rows if not _is_bare(text, about)]
        self.phrases = {text for text in said if self._named and len(text.split()) > 2}
        said += self.db.column(
            "SELECT v.quote FROM evidence v JOIN episodes e ON e.no = v.episode"
            " JOIN sessions s ON s.no = e.session WHERE v.memory IN (?*) AND s.person = ?",
            *(ids, self.person),
        )
        self.phrases.update(text for text in said if is_telling(text, named=self._named))
        one = self._named and not self.names
        # What a tool printed turns up in any session that runs it again.
        for text in self.db.column(
            "SELECT t.body FROM episodes e JOIN texts t ON t.digest = e.text WHERE e.no IN (?*)"
            + ("" if one else " AND e.role <> 'tool'"),
            list(self.episodes),
        ):
            if is_telling(text, named=one):
                self.phrases.add(text)

    def _take_likenesses(self) -> None:
        """The person's other memories with the words in them. Others' are only pointed out."""
        sql = "SELECT fingerprint FROM memories WHERE id IN (?*)"
        same = set(self.db.column(sql, list(self.speakers)) if self._named else ())
        called = Phrases.of(n for n in self._called - self.names if is_telling(n, named=True))
        alike = []
        for _, id, fingerprint, tags, text, about, *words in scan(
            self.db,
            "SELECT no, id, fingerprint, tags, text, about, token, value, label FROM memories"
            " WHERE state <> 'erased'",
            "no",
        ):
            said = "\n".join(filter(None, [text, about, *words, *msgspec.json.decode(tags)]))
            if id in self.records:
                continue
            if fingerprint in same:
                alike.append(id)
            elif self.echoes.occur_in(said):
                self.spared.add(id)
                alike += [] if self._only_resembles(text, about) else [id]
            elif called.occur_in(said):
                self.namesakes.add(id)
        if self._named:
            self._take(self._standing("p.id IN (?*) AND p.person = ?", alike, self.person))
            declared = self._standing(
                "p.action IN ('alias', 'oppose') AND p.person = ?", self.person
            )
            self._take_declarations(
                [r for r in declared if self.echoes.occur_in(f"{r.first_name}\n{r.second_name}")]
            )
        self.spared = self.spared.union(alike) - self.records.keys()

    def _only_resembles(self, text: str, about: str | None) -> bool:
        """`ana_maria` is another subject than `ana`, and `plan=gold_plus` than `plan=gold`."""
        if about and self.names and self.echoes.occur_in(about):
            return self.names.isdisjoint(names_in(about))
        return not self.names and bool(self._claims) and _is_bare(text, about)

    def said_by(self, key_name: str | None) -> bool:
        """Whether a key, or an agent or service named after one, is this person's."""
        base = (key_name or "").partition("+")[0]
        key = self.request.directory.keys.get(base)
        return (key.person if key else base) == self.person
