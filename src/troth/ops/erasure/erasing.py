"""Erasing, where the store is: the words go from its tables, its logs and its backups."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Unpack

from msgspec import Struct, structs

from troth.capture import phrases
from troth.core import lookup
from troth.model import events
from troth.model.dates import from_micros
from troth.model.errors import NotFound, TrothError
from troth.model.workarea import UNIVERSE
from troth.ops.erasure.choice import Choice, Target, require_person
from troth.ops.erasure.texts import Cuts
from troth.runtime import backups
from troth.runtime.caller import Caller
from troth.runtime.head_note import drop_sheets
from troth.runtime.home import Home
from troth.runtime.operation import operation
from troth.runtime.unfinished import clean_up
from troth.runtime.writing import Writing
from troth.store import texts
from troth.store.queries import erasure as queries
from troth.store.queries.storing import Session
from troth.store.working import answers, cursors, deliveries, scratchpad

_BEYOND_REACH = (
    "imported files, exports, proofs, and backups kept outside the home",
    "whatever an agent, its provider or another person was shown, and folders on other machines",
    "snapshots and freed blocks of the disk",
)
_POSTGRES = (
    "PostgreSQL's write-ahead log until it is recycled, and its archives, replicas and backups",
    "deleted rows and statistics in PostgreSQL's files, until VACUUM FULL rewrites them",
)


class Erasure(Struct, kw_only=True):
    """What an erasure takes. It says nothing of what the person may not see."""

    memories: list[str]
    turns: int
    sessions: int  # with their subagents
    rewritten: list[str]  # the person's other turns, from which the words are cut
    quotes: int  # the person's other quotes, notes and reasons, likewise
    remaining: list[str]  # memories that have the words or are versions of them, and stay
    resembling: list[str]  # the person's turns that have the words or a rare one of them, and stay
    backups: int  # under the home: one new backup takes their place
    beyond_reach: list[str]


class Preview(Erasure, kw_only=True):
    texts: dict[str, str]  # of the memories, by id


class Receipt(Erasure, kw_only=True):
    entry: int | None = None  # in the journal; None if there was nothing to erase
    at: datetime
    folders: list[str] = []
    unfinished: list[str] = []  # why copies may be left, which the next command then removes


@operation("governs", stepwise=True)
def preview_erasure(
    caller: Caller, id: str | None = None, *, workarea: str | None = None, **target: Unpack[Target]
) -> Preview:
    """What `erase` would take. It changes nothing."""
    with caller.reading(workarea) as request:
        choice = Choice(request, id, target)
        erasure = _describe(choice, Cuts(choice))
        seen = lookup.visible(request, erasure.memories)
        shown = {id: item.text for id, item in choice.memories.items() if id in seen}
        return Preview(**structs.asdict(erasure), texts=shown)


@operation("governs", stepwise=True)
def erase_stored(
    caller: Caller, id: str | None = None, *, workarea: str | None = None, **target: Unpack[Target]
) -> Receipt:
    """The part of `erase` that is done where the store is."""
    with _erasing(caller.home) as unfinished, caller.writing(workarea) as writing:
        receipt = _erase(writing, Choice(writing, id, target))
    receipt.unfinished = unfinished
    return receipt


@operation("governs", stepwise=True)
def purge_store(caller: Caller) -> list[str]:
    """Clear erased text from the logs, free space, own backups and a server's own folders.

    Returns why any is still left.
    """
    with caller.reading() as request:
        require_person(request)
    with _erasing(caller.home) as unfinished:
        pass  # there is nothing more to erase, only copies to remove
    return unfinished


def erase_copies(caller: Caller, due: dict[str, bool]) -> list[str]:
    """Erase what the person erased on another machine. Returns why any copy is still left.

    Each id comes with whether it was erased for its words.
    """
    with _erasing(caller.home) as unfinished, caller.writing() as writing:
        for name, by_words in due.items():
            with suppress(NotFound):  # it went with one before it
                _erase(writing, (_Copy if by_words else _Alone)(writing, name, Target()))
    return unfinished


class _Copy(Choice):
    """A session's id is `s_` and its number, since another session here may have its name."""

    def _sessions_called(self, name: str) -> list[Session]:
        if not name.startswith("s_"):
            return []
        every = queries.sessions(self.db, self.person, self._below(UNIVERSE))
        return [session for session in every if name == f"s_{session.no}"]


class _Alone(_Copy):
    """One memory or turn, without its versions and echoes. Its words may be said again."""

    def _choose_memory(self, id: str) -> None:
        self.by_words = False
        self._take(queries.memories(self.db, [id]))

    def _choose_turn(self, no: int) -> None:
        self.by_words = False
        self.episodes.add(no)


def _erase(writing: Writing, choice: Choice) -> Receipt:
    journal = writing.journal
    cuts = Cuts(choice, writing.stand_in)
    receipt = Receipt(**structs.asdict(_describe(choice, cuts)), at=from_micros(writing.now))
    _cut_working_state(choice)
    if cuts.left or choice.memories or choice.changes:
        event = events.Erased(
            {old: left and journal.seal(left) for old, left in cuts.left.items()},
            proposals=sorted({*choice.memories, *choice.changes}),
            episodes=sorted(choice.episodes),
            sessions=sorted(session.no for session in choice.sessions),
            unnamed=sorted(cuts.unnamed - choice.episodes),
            blocked_in=_blocks(writing, choice, cuts),
        )
        writing.append(event)
        texts.delete(writing.db, cuts.left)
        receipt.entry, receipt.at = journal.seq, from_micros(journal.at)
    return receipt


@contextmanager
def _erasing(home: Home) -> Iterator[list[str]]:
    """Remove the copies after the block, and add to the list why any is still left."""
    with clean_up(home.path, "store") as unfinished:
        yield unfinished
        drop_sheets(home.path)
        try:
            home.backend.purge()
        except TrothError as error:
            unfinished.append(error.message)
        try:
            if stale := backups.own_backups(home):
                with home.backend.reading() as db:
                    stale = backups.own_backups(home, lacking=queries.last_erasure(db))
            if stale:
                backups.check_journal(home, "They may be the only sound copies.")
                backups.back_up(home, with_key=home.holds_signing_key)
            for folder in stale:
                shutil.rmtree(folder)
        except (TrothError, OSError) as error:
            cause = error.message if isinstance(error, TrothError) else error.strerror
            unfinished.append(f"The backups under the home were not replaced: {cause}")
        unfinished += home.after_erasing()


def _describe(choice: Choice, cuts: Cuts) -> Erasure:
    request, db = choice.request, choice.db
    staying = (choice.spared | choice.namesakes) - choice.memories.keys()
    seen = lookup.visible(request, [*choice.memories, *staying])
    transcripts = queries.transcripts_of(db, choice.episodes | cuts.turns)
    return Erasure(
        memories=sorted(
            id for id, item in choice.memories.items() if id in seen or item.person == choice.person
        ),
        turns=len(choice.episodes),
        sessions=len(choice.sessions),
        rewritten=[f"e_{no}" for no in sorted(cuts.turns)],
        quotes=cuts.others,
        remaining=sorted(staying & seen.keys()),
        resembling=[f"e_{no}" for no in sorted(cuts.resembling)],
        backups=len(backups.own_backups(request.home)),
        beyond_reach=[
            *(f"the transcript {path}" for path in transcripts),
            *(f"the name of {path}, until its sessions are erased" for path in sorted(cuts.paths)),
            *_BEYOND_REACH,
            *(_POSTGRES if db.dialect == "postgres" else ()),
        ],
    )


def _blocks(writing: Writing, choice: Choice, cuts: Cuts) -> dict[str, list[events.Block]]:
    """Each binds one person, so that nobody learns of another's erasure by saying the same."""
    person, fingerprint = choice.person, writing.journal.fingerprint
    keyed = partial(fingerprint, person)
    blocks: dict[str, set[events.Block]] = defaultdict(set)

    def block(paths: set[str], known: int, bound: str = person, *phrase: int) -> None:
        words, opening = phrase or (0, 0)
        for path in paths:
            blocks[path].add((known, bound, words, opening))

    # These very turns never return, in any workarea. A fork's copies have other times.
    for turn in queries.turns(writing.db, choice.episodes | cuts.turns):
        block({UNIVERSE}, turn.fingerprint)
        block({UNIVERSE}, keyed(turn.role, turn.session_name, turn.text))
    for session in choice.sessions:  # for the subagents that have not been read yet
        block({UNIVERSE}, keyed("parent", session.host, session.name))
    for text in choice.statements | choice.secrets:
        known, words, opening = phrases.mark(text, keyed, is_name=text in choice.secrets)
        if words:
            block(choice.tops, known, person, words, opening)
    for id, item in choice.memories.items():
        for said in (phrases.gist(item.text), *choice.rules[id]):
            block(choice.tops or {item.workarea}, keyed("import", said))
        for bound in {person, choice.speakers[id]} if choice.by_words else ():
            block(choice.tops, fingerprint(bound, "memory", item.fingerprint), bound)
    return {path: sorted(rows) for path, rows in sorted(blocks.items())}


def _cut_working_state(choice: Choice) -> None:
    """Scratchpads are cut. A cursor with the words is dropped, since it can be made again."""
    db, person, echoes = choice.db, choice.person, choice.echoes
    answers.drop_all(db)
    scratchpad.clear(db, person, choice.cleared)
    scratchpad.rewrite(
        db, person, lambda at, text: echoes.cut(text) if at in choice.reach else text
    )
    sessions = phrases.Phrases.of(names=(session.name for session in choice.sessions))
    names = {session.name for session in choice.sessions}
    deliveries.erase(
        db,
        person,
        choice.memories,
        choice.cleared,
        lambda name: name in names or echoes.occur_in(name),
    )
    cursors.erase(db, person, lambda said: echoes.occur_in(said) or sessions.occur_in(said))
