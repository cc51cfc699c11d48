"""Which memories, turns and sessions an erasure takes, and who may erase what."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import takewhile
from typing import TypedDict

from troth.capture.phrases import Phrases, gist, repeated_secrets, secrets_in, uncommon_words
from troth.core import lookup
from troth.model.claim import names_in, normalise, parse_subject
from troth.model.errors import Invalid, NotFound, Refused
from troth.model.subagents import possible_parents
from troth.model.workarea import UNIVERSE, within
from troth.runtime.request import Request
from troth.store.queries import erasure as queries
from troth.store.queries import unfiltered
from troth.store.queries.erasure import Item, Turn
from troth.store.queries.moving import restored_from
from troth.store.queries.storing import Session


class Target(TypedDict, total=False):
    """What to erase, where no id says it: one of the first three."""

    session: str | None
    about: str | None
    everything_in: str | None
    everywhere: bool | None


def require_person(request: Request) -> None:
    if not (request.key.human or request.key.user):
        raise Refused(
            "erase.human_required",
            "Only a person erases, and this is an agent's key.",
            "Ask a person to run `troth erase` in a terminal of their own.",
        )


class Choice:
    """A memory, a turn or a subject is erased for its words, so their echoes go too.

    A session or a workarea is erased as a place, and what was said there may be said again.
    """

    def __init__(self, request: Request, id: str | None, target: Target) -> None:
        require_person(request)
        session, about = target.get("session"), target.get("about")
        everything_in, self._everywhere = target.get("everything_in"), target.get("everywhere")
        if [id, session, about, everything_in].count(None) != 3:
            raise Invalid(
                "erase.one_target",
                "An erasure takes one thing.",
                "Give an id, a session, a subject or a workarea.",
            )
        self.request, self.db, self.person = request, request.db, request.key.person
        self.memories: dict[str, Item] = {}
        self.speakers: dict[str, str] = {}  # whose words each of the memories is
        self.changes: set[str] = set()  # proposals about the memories, and declarations
        self.spared: set[str] = set()  # memories that have the words, and stay as they are
        self.namesakes: set[str] = set()  # memories that have a subject's name without its type
        self.episodes: set[int] = set()
        self.sessions: list[Session] = []
        self.cleared: list[str] = []  # workareas that lose all that is the person's
        self.by_words = True
        self.tops = {UNIVERSE} if self._everywhere else set()  # the words are blocked below these
        self.statements: set[str] = set()  # cut where they are said whole, and blocked
        self.secrets: set[str] = set()  # cut anywhere, and blocked
        self._names: set[str] = set()  # of a subject: cut anywhere, and may be said again
        self._claims: set[str] = set()  # as sentences: cut, and blocked by their own fingerprint

        found = id.strip().lower() if id else ""
        if found.startswith("e_") and found[2:].isdecimal() and len(found) < 20:
            self._choose_turn(int(found[2:]))
        elif found.startswith(("m_", "p_")) and not self._sessions_called(str(id)):
            self._choose_memory(found)
        elif about is not None:
            self._choose_subject(parse_subject(about))
        elif everything_in is not None:
            self._choose_workarea(request.resolve(everything_in))
        else:
            self._choose_session(str(session if id is None else id))
        self._take(queries.memories_founded_on(self.db, self.episodes))
        if self.by_words:
            self._gather_words()
        self.reach = self._below(*self.tops)
        self._take_repeats()
        self._take(queries.upkeep_resting_on(self.db, self.memories))  # it quotes them

        self.rules: dict[str, set[str]] = defaultdict(set)  # imported, without their headings
        for quote in queries.quotes_of(self.db, self.memories):
            if quote.source == "import" and (item := self.memories[quote.memory]).about is None:
                self.rules[item.id].add(gist(item.text, quote.text))
        if self.by_words:
            self.statements.update(*(filter(uncommon_words, own) for own in self.rules.values()))

        statements, names = self.statements | self._claims, self.secrets | self._names
        self.echoes = Phrases.of(statements, names=names)
        self.anywhere = Phrases.of(names=statements | names)
        self.mentions = self._mentioning(self.echoes.clues)
        self.spared |= {item.id for item in self.mentions if self.anywhere.occur_in(item.words)}
        self.spared -= self.memories.keys()
        aimed = unfiltered.aiming_at(self.db, [*self.memories])
        self.changes |= {each.id for each in aimed if not each.memory and each.state != "erased"}

    def said_by(self, key_name: str | None) -> bool:
        """Whether a key, or an agent or service named after one, is this person's."""
        base = (key_name or "").partition("+")[0]
        key = self.request.directory.keys.get(base)
        return (key.person if key else base) == self.person

    def is_own(self, path: str) -> bool:
        """Whether the person writes in a workarea, and nobody else reads it or it is a user's."""
        key, directory = self.request.key, self.request.directory
        writes = key.role != "reader" and key.reaches(path)
        alone = bool(key.user) or directory.private_to(key.person, path)
        return writes and path != UNIVERSE and alone

    def _choose_memory(self, id: str) -> None:
        self._take(queries.memories(self.db, [id]), revisions=True)
        if id not in self.memories:
            record, _ = lookup.require_memory(self.request, id)
            raise Refused(
                "erase.not_yours",
                f"{id} is another person's words, and {record.workarea} is shared.",
                "Ask its author. Or have it retired or rejected, and then a reviewer can erase it.",
            )
        while retired := {*restored_from(self.db, self.memories)} - {*self.memories, *self.spared}:
            self._take(queries.memories(self.db, retired), revisions=True)

    def _choose_turn(self, no: int) -> None:
        turn = next(queries.turns(self.db, [no]), None)
        if turn is None or turn.person != self.person:
            raise NotFound("episode.not_found", f"There is no 'e_{no}' here.", "Check the id.")
        self.episodes.add(no)
        self.tops.add(turn.workarea)
        if uncommon_words(turn.text):
            self.statements.add(turn.text)
        if turn.role == "user":  # other turns are full of hashes and ids
            self.secrets |= secrets_in(turn.text)
            self._find_redacted(turn, turn.text)

    def _choose_session(self, name: str) -> None:
        if not (found := self._sessions_called(name)):
            raise NotFound(
                "session.not_found",
                f"You have no memory, turn or session {name[:200]!r}.",
                "Find one with `troth search` or `troth session-search`. A session needs its whole"
                " name, which `troth sessions --json` gives too.",
            )
        anywhere = self._below(UNIVERSE)  # a subagent may have worked in another folder
        for parent in found:  # which grows, so that a subagent's own subagents are found
            found += [
                other
                for other in queries.sessions(self.db, self.person, anywhere, _clues(parent.name))
                if other.host == parent.host
                and parent.name
                in possible_parents(other.name, other.host, other.path, other.started_by)
                and other not in found
            ]
        self._take_sessions(found)

    def _sessions_called(self, name: str) -> list[Session]:
        alike = queries.sessions(self.db, self.person, self._below(self._asked), _clues(name))
        return [session for session in alike if name in (session.name, session.path)]

    def _choose_subject(self, subject: str) -> None:
        db, below = self.db, self._below(self._asked)
        names = set(self.request.lookup_view().names_of(subject))
        called = {part for name in names for part in names_in(name)}
        self._names = set(filter(uncommon_words, names))
        self.tops.add(self._asked)
        claims = [item for item in queries.memories_about(db, names) if item.workarea in below]
        self._take(claims, revisions=True)
        self._take_declarations(queries.merges_of(db, names))
        for aside in queries.asides_in(db, below):
            spoke = aside.kind == "speaker" and normalise(aside.text) in called
            if spoke and aside.session and aside.actor == self.person:
                self.episodes.update(queries.turns_in(db, [aside.session], aside.text))

        named = Phrases.of(names=self._names)
        loosely = Phrases.of(names=filter(uncommon_words, called - names))

        def names_it(item: Item) -> bool:
            # `ana_maria` is another subject than `ana`.
            another = item.about and named.occur_in(item.about) and item not in claims
            own = item.person == self.person and item.workarea in below
            return own and not another and named.occur_in(item.words)

        mentions = self._mentioning({*named.clues, *loosely.clues})
        self._take([*filter(names_it, mentions)])
        self._take_declarations([*filter(names_it, queries.declarations(db))])
        self.namesakes = {item.id for item in mentions if loosely.occur_in(item.words)}

    def _choose_workarea(self, path: str) -> None:
        self.cleared = self._below(path)
        self._take_sessions(queries.sessions(self.db, self.person, self.cleared))
        there = queries.items_in(self.db, self.cleared)
        self._take([item for item in there if item.fingerprint is not None])
        self._take_declarations([item for item in there if item.fingerprint is None])

    def _mentioning(self, clues: Set[str]) -> list[Item]:
        """An application's user can neither see nor erase another's, so those are not read."""
        known = [*self.request.directory.nodes] if self.request.key.user else None
        return queries.memories_mentioning(self.db, clues, known)

    @property
    def _asked(self) -> str:
        return UNIVERSE if self.request.named is None else self.request.here

    def _below(self, *tops: str) -> list[str]:
        return [path for path in self.request.directory.nodes if _is_below(path, tops)]

    def _take_sessions(self, sessions: list[Session]) -> None:
        self.by_words, self.sessions = False, sessions
        self.episodes.update(queries.turns_in(self.db, [session.no for session in sessions]))

    def _take_declarations(self, items: list[Item]) -> None:
        """One that is in force for others stays, since ending it is for review to decide."""
        for item in items:
            unshared = item.shared_at is None or item.state != "approved"
            if self.is_own(item.workarea) or (item.person == self.person and unshared):
                self.changes.add(item.id)

    def _take(self, asked: list[Item], *, revisions: bool = False) -> None:
        """Take those of some memories that the person may erase, with their copies."""
        family, originals = {item.id for item in asked}, dict[str, str]()
        frontier = set(family)
        while frontier:
            links = [link for link in queries.lineage(self.db, frontier) if revisions or link[2]]
            originals |= {later: earlier for later, earlier, same in links if same}
            frontier = {id for link in links for id in link[:2]} - family
            family |= frontier
        key, seen = self.request.key, lookup.visible(self.request, list(family))
        speakers: dict[str | None, str] = {}
        for item in queries.memories(self.db, family):
            # Promoting or restoring a memory does not make its words one's own.
            speaker = speakers[item.id] = speakers.get(originals.get(item.id), item.person)
            ended = item.id in seen and item.state in ("retired", "rejected")
            reviews = key.reviews and key.reads(item.workarea)
            if speaker == self.person or self.is_own(item.workarea) or (ended and reviews):
                self.memories[item.id], self.speakers[item.id] = item, speaker
            else:
                self.spared.add(item.id)

    def _gather_words(self) -> None:
        """What the memories say, in their own words and in the person's, and where it was said."""
        for item in self.memories.values():
            self.tops.add(item.workarea)
            self.secrets |= secrets_in(item.text)
            if item.about and item.text.startswith(f"{item.about} — "):
                self._claims.add(item.text)
            elif len(item.text.split()) > 2 or uncommon_words(item.text):
                self.statements.add(item.text)
        quotes = queries.quotes_of(self.db, self.memories)
        cited = queries.turns(self.db, {quote.episode for quote in quotes if quote.episode})
        own = {turn.no: turn for turn in cited if turn.person == self.person}
        for quote in quotes:
            if turn := own.get(quote.episode or 0):
                self.tops.add(turn.workarea)
                self._find_redacted(turn, quote.text)
                if uncommon_words(quote.text):
                    self.statements.add(quote.text)

    def _find_redacted(self, turn: Turn, said: str) -> None:
        """A secret that was redacted where it was said may be in plain words in the answer."""
        if "[redacted:" not in said:
            return
        later = [no for no in queries.turns_in(self.db, [turn.session]) if no > turn.no]
        for answer in takewhile(lambda next: next.role != "user", queries.turns(self.db, later)):
            self.secrets |= repeated_secrets(answer.text)

    def _take_repeats(self) -> None:
        """The same statement in the same project goes too. Another project keeps its own."""
        places = {item.workarea for item in self.memories.values()}
        projects = {UNIVERSE} if self._everywhere else places - {UNIVERSE, self.request.root}
        said = {item.fingerprint for item in self.memories.values()}
        same = queries.memories_saying(self.db, said)
        own = [item for item in same if item.person == self.person]
        near = [m for m in own if m.workarea in places or _is_below(m.workarea, projects)]
        if self.by_words or self._everywhere:
            self._take(near)
        self.spared |= {item.id for item in same}
        kept = {item.workarea for item in own if item.id not in self.memories} - places
        self.reach = [path for path in self.reach if path not in kept]


def _is_below(path: str, tops: Iterable[str]) -> bool:
    return any(within(path, top) for top in tops)


def _clues(name: str) -> set[str]:
    return set(Phrases.of(names=[name]).clues) or {""}
