"""Which stored texts an erasure removes, and what is left of those that it only cuts."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

import msgspec

from troth.capture.phrases import GAP, Phrases, uncommon_words
from troth.model import events
from troth.model.access import only_person
from troth.ops.erasure.choice import Choice
from troth.search.text import count_terms
from troth.store.queries import erasure as queries
from troth.store.queries.erasure import Aside, Turn

W = TypeVar("W")
_RARE = 5  # turns of a session that may share a word with the erased text, for it to be a sign


class Cuts:
    def __init__(self, choice: Choice, stand_in: Callable[[str], str] = lambda name: GAP) -> None:
        self._choice, self._db, self._echoes = choice, choice.db, choice.echoes
        ids, sessions = [*choice.memories, *choice.changes], [s.no for s in choice.sessions]
        gone = queries.texts_of(self._db, ids, choice.episodes, sessions)
        self.left: dict[events.Digest, str | None] = dict.fromkeys(gone)  # None where nothing is
        self.turns: set[int] = set()  # the person's own that are cut
        self.resembling: set[int] = set()  # the person's turns that stay, with some of the words
        self.others = 0  # the person's quotes, notes and reasons that are cut
        self.unnamed: set[int] = set()  # turns whose speaker's name has the words
        self.paths: set[str] = set()  # of sessions that stay, and have the words in them
        self._touched = {turn.session for turn in queries.turns(self._db, choice.episodes)}
        self._built_on = queries.built_on(self._db, choice.memories)
        self._cut_turns()
        self._cut_quotes()
        self._cut_notes()
        self._cut_sessions(stand_in)
        self._cut_branches()
        self._cut_asides({*sessions, *self._touched})

    def _cut_turns(self) -> None:
        """A source span goes from its author's turn. Echoes go only from the eraser's own."""
        choice = self._choice
        quoted: dict[int, list[tuple[str, str]]] = defaultdict(list)
        in_place = choice.sessions and not choice.cleared  # other sessions keep what they said
        for quote in queries.quotes_of(self._db, () if in_place else choice.memories):
            if quote.episode and quote.text:
                quoted[quote.episode].append((choice.speakers[quote.memory], quote.text))
        sources = self._touched | {turn.session for turn in queries.turns(self._db, quoted)}
        nearby = queries.turns_in(self._db, sources) if self._echoes else []
        rare = Phrases.of(names=(w for text in choice.statements for w in uncommon_words(text)))
        sharing: dict[str, set[int]] = defaultdict(set)
        for turn in queries.turns(self._db, {*quoted, *nearby, *self._candidates()}):
            if turn.no in choice.episodes:
                continue
            own = turn.person == choice.person
            spans = [text for who, text in quoted.get(turn.no, ()) if own or who == turn.person]
            text = _without(spans, turn.text) if spans else turn.text
            if own:
                # Where it was said, an agent that repeats the words is answering them.
                answers = turn.session in sources and turn.role != "user"
                text = (choice.anywhere if answers else self._echoes).cut(text)
                if choice.anywhere.occur_in(text):
                    self.resembling.add(turn.no)
                for word in rare.found_in(text) if turn.session in sources else ():
                    sharing[word].add(turn.no)
            self._replace_turn(turn, text)
        self.resembling.update(*(nos for nos in sharing.values() if len(nos) <= _RARE))

    def _candidates(self) -> list[int]:
        """The person's turns that may have the words, by the search index."""
        choice = self._choice
        mine = {(path, only_person(choice.person)) for path in choice.reach}
        shelves = [no for no, shelf in choice.request.directory.shelves.items() if shelf in mine]
        terms = _packed_terms(self._echoes.clues)
        return queries.turns_with_terms(self._db, shelves, terms) if self._echoes else []

    def _replace_turn(self, turn: Turn, text: str) -> None:
        if text != turn.text:
            self.left[turn.digest] = text
            self._touched.add(turn.session)
            if turn.person == self._choice.person:
                self.turns.add(turn.no)

    def _cut_quotes(self) -> None:
        """The person's own, and those that others made in building on an erased memory."""
        choice, db = self._choice, self._db
        # An edit copies the evidence of what it rewords, down to the moment that it was said,
        # and an approved repeat gives a copy of its own to the memory of the same words.
        said = {item.fingerprint for item in choice.memories.values()}
        copying = self._built_on | {item.id for item in queries.memories_saying(db, said)}
        erased = {(q.given_by, q.said_at, q.text) for q in queries.quotes_of(db, choice.memories)}
        related = queries.quotes_of(db, copying)
        for quote in related:
            if quote.digest and (quote.given_by, quote.said_at, quote.text) in erased:
                self.left[quote.digest] = None
        for quote in (*related, *queries.quotes_mentioning(db, self._echoes.clues, choice.reach)):
            own = choice.said_by(quote.given_by)
            if quote.memory in choice.spared or not (own or quote.memory in self._built_on):
                continue
            if quote.digest and self._cut(quote.digest, quote.text) and own:
                self.others += 1

    def _cut_notes(self) -> None:
        choice, echoes = self._choice, self._echoes
        mentioning = queries.notes_mentioning(self._db, echoes.clues, choice.reach)
        for each in (*queries.notes_of(self._db, self._built_on), *mentioning):
            built_on = each.proposal in self._built_on
            own, decided = each.person == choice.person, choice.said_by(each.decider)
            to_cut = (own or built_on) and each.content not in self.left
            if each.note and to_cut and echoes.occur_in(each.note):
                names = (each.first_name, each.second_name or "") if each.first_name else None
                self._rewrite(each.content, events.ProposalWords(echoes.cut(each.note), names))
                self.others += int(own)
            if each.reason and (decided or built_on) and self._cut(each.verdict, each.reason):
                self.others += int(decided)

    def _cut_sessions(self, stand_in: Callable[[str], str]) -> None:
        """A path stays, since it is how a transcript that grows is known again."""
        choice, echoes = self._choice, self._echoes
        for session in queries.sessions(self._db, choice.person, choice.reach, echoes.clues):
            self.paths.update(p for p in (session.path, session.cwd) if p and echoes.occur_in(p))
            if echoes.occur_in(session.name) or echoes.occur_in(session.branch or ""):
                words = self._words(session.details, events.SessionWords)
                words.name = stand_in(words.name) if echoes.occur_in(words.name) else words.name
                words.branch = words.branch and echoes.cut(words.branch)
                self._rewrite(session.details, words)

    def _cut_branches(self) -> None:
        """A memory is not about the branch that it was written on, so it stays."""
        choice = self._choice
        for item in choice.mentions:
            own = item.person == choice.person and item.workarea in choice.reach
            if own and item.content and item.branch and self._echoes.occur_in(item.branch):
                words = self._words(item.content, events.MemoryWords)
                words.branch = self._echoes.cut(item.branch)
                self._rewrite(item.content, words)

    def _cut_asides(self, touched: set[int]) -> None:
        """Summaries, crews and speakers' names go whole. A summary may reword what was erased."""
        choice, db = self._choice, self._db
        for aside in queries.asides_in(db, choice.reach, self._echoes.clues):
            if choice.said_by(aside.actor) and self._echoes.occur_in(aside.text):
                self._remove(aside, self._echoes.cut(aside.text))
                if aside.kind == "speaker":
                    self.unnamed.update(self._spoken_by(aside))
        for aside in queries.asides_in(db, [*filter(choice.is_own, choice.cleared)]):
            if aside.session is None and aside.text != GAP:
                self._remove(aside, GAP)
        for aside in queries.asides_of(db, touched):
            if aside.kind == "summary" or choice.episodes.issuperset(self._spoken_by(aside)):
                self.left[aside.digest] = None

    def _remove(self, aside: Aside, patch_name: str) -> None:
        self.left[aside.digest] = patch_name if aside.kind == "patch" else None

    def _spoken_by(self, speaker: Aside) -> list[int]:
        return queries.turns_in(self._db, [speaker.session or 0], speaker.text)

    def _words(self, digest: str, shape: type[W]) -> W:
        return msgspec.json.decode(queries.text(self._db, digest), type=shape)

    def _rewrite(self, digest: str, words: msgspec.Struct) -> None:
        self.left.setdefault(digest, msgspec.json.encode(words).decode())

    def _cut(self, digest: str, text: str) -> bool:
        if digest in self.left or (left := self._echoes.cut(text)) == text:
            return False
        self.left[digest] = left
        return True


def _without(spans: list[str], text: str) -> str:
    text = Phrases.of(names=spans).cut(text)
    for span in spans:  # one that has no word, or begins or ends inside one
        if " " in span or not any(map(str.isalnum, span)):
            text = text.replace(span, GAP)
    return text


def _packed_terms(words: Iterable[str]) -> list[bytes] | None:
    """How the search index writes these words, or None if it leaves one of them out."""
    packed = []
    for word in words:
        # In a tool's JSON, the index reads the `n` of `\n` as a letter of the next word.
        for form in (word, f"n{word}", f"t{word}") if word.isascii() else (word,):
            terms = list(count_terms(form))
            if form == word and not terms:
                return None
            packed += [struct.pack("I", term) for term in terms[:1]]
    return packed
