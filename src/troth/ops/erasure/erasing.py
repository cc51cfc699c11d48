"""Erasing: the words go from the store, its logs, its backups and the folders that show it."""

import shutil
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, structs

from troth.capture import phrases
from troth.core import lookup
from troth.model import events
from troth.model.dates import from_micros
from troth.model.errors import Refused, TrothError
from troth.ops.erasure.choice import Choice
from troth.ops.erasure.texts import Cuts
from troth.runtime.caller import Caller, Standpoint
from troth.runtime.operation import Client, operation
from troth.runtime.writing import Writing
from troth.store.queries import answers, cursors, scratchpad
from troth.workflows import backup, syncing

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
    sessions: int
    rewritten: list[str]  # the person's other turns, from which the words are cut
    quotes: int  # the person's other quotes, notes and reasons, likewise
    remaining: list[str]  # memories that have the words or are versions of them, and stay
    backups: int  # under the home: one new backup takes their place
    beyond_reach: list[str]


class Preview(Erasure, kw_only=True):
    texts: dict[str, str]  # of the memories, by id


class Receipt(Erasure, kw_only=True):
    entry: int | None = None  # in the journal; None if there was nothing to erase
    at: datetime
    folders: list[str] = []
    unfinished: list[str] = []  # why copies may be left, which `finish_erasure` then removes


@operation("governs", stepwise=True)
def preview_erasure(
    caller: Caller,
    id: str | None = None,
    *,
    session: str | None = None,
    about: str | None = None,
    everything_in: str | None = None,
    workarea: str | None = None,
) -> Preview:
    """What `erase` would take. It changes nothing."""
    with caller.reading(workarea) as request:
        choice = Choice(request, id, session, about, everything_in)
        erasure = _describe(choice, Cuts(choice))
        seen = list(lookup.visible(request, erasure.memories))
        texts = request.db.rows("SELECT id, text FROM memories WHERE id IN (?*) ORDER BY no", seen)
        return Preview(**structs.asdict(erasure), texts=dict(texts))


def erase(
    client: Client,
    id: str | None = None,
    *,
    session: str | None = None,
    about: str | None = None,
    everything_in: str | None = None,
    workarea: str | None = None,
) -> Receipt:
    """Erase for good a memory, a turn (`e_N`), a session, a subject or what is in a workarea.

    A person erases their own words anywhere, and a reviewer others' once retired or rejected.
    """
    receipt = client.connection.call(
        erase_stored,
        id,
        session=session,
        about=about,
        everything_in=everything_in,
        workarea=workarea,
    )
    purged = _purge_folders(client, receipt.unfinished)
    receipt.folders = [*purged]
    receipt.beyond_reach[:0] = [copy for copies in purged.values() for copy in copies]
    return receipt


def finish_erasure(client: Client) -> list[str]:
    """Remove the copies that an interrupted erasure left. Returns why any is still left."""
    unfinished = client.connection.call(purge_store)
    _purge_folders(client, unfinished)
    return unfinished


@operation("governs", stepwise=True)
def erase_stored(
    caller: Caller,
    id: str | None = None,
    *,
    session: str | None = None,
    about: str | None = None,
    everything_in: str | None = None,
    workarea: str | None = None,
) -> Receipt:
    """The part of `erase` that is done where the store is."""
    with caller.writing(workarea) as writing:
        choice = Choice(writing, id, session, about, everything_in)
        cuts, journal = Cuts(choice, writing.stand_in), writing.journal
        receipt = Receipt(**structs.asdict(_describe(choice, cuts)), at=from_micros(writing.now))
        _clear_bookmarks(writing, choice)
        if cuts.left or choice.records:
            event = events.Erased(
                {old: left and journal.seal(left) for old, left in cuts.left.items()},
                proposals=sorted(choice.records),
                episodes=sorted(choice.episodes),
                sessions=sorted(choice.sessions),
                blocked=sorted(set(_blocks(writing, choice, cuts))),
                unnamed=sorted(cuts.unnamed - choice.episodes),
            )
            writing.append(event)
            writing.db.run("DELETE FROM texts WHERE digest IN (?*)", list(cuts.left))
            receipt.entry, receipt.at = journal.seq, from_micros(journal.at)
    receipt.unfinished = purge_store(caller)
    return receipt


@operation("governs", stepwise=True)
def purge_store(caller: Caller) -> list[str]:
    """Clear erased text from the logs, free space, own backups and a server's own folders.

    Returns why any is still left.
    """
    with caller.reading() as request:
        if not request.key.human:
            raise Refused("erase.human_required", "Only a person erases.", "Ask one to.")
        sql = "SELECT MAX(seq) FROM journal WHERE action = 'erased'"
        stale = backup.own_backups(caller.home, lacking=request.db.value(sql) or 0)
    unfinished = []
    try:
        caller.home.backend.purge()
    except TrothError as error:
        unfinished.append(error.message)
    try:
        if stale:
            backup.check_journal(caller.home, "They may be the only sound copies.")
            backup.back_up(caller.home)
        for folder in stale:
            shutil.rmtree(folder)
    except (TrothError, OSError) as error:
        cause = error.message if isinstance(error, TrothError) else error.strerror
        unfinished.append(f"The backups under the home were not replaced: {cause}")
    if not caller.local:  # a local caller rewrites these next, as their own
        failures: list[str] = []
        _purge_folders(Client(Caller(caller.home, None, Standpoint()), caller.home.path), failures)
        # Where a server keeps its folders is not a member's business.
        unfinished += ["A memory folder on the server was not rewritten."] * bool(failures)
    return unfinished


def _purge_folders(client: Client, unfinished: list[str]) -> dict[str, list[str]]:
    from troth.workflows.folders import purge_folders

    try:
        return purge_folders(client)
    except (TrothError, OSError) as error:
        unfinished.append(f"A memory folder was not rewritten: {error}")
        return {}


def _describe(choice: Choice, cuts: Cuts) -> Erasure:
    request, db = choice.request, choice.db
    staying = (choice.spared | choice.namesakes) - choice.records.keys()
    seen = lookup.visible(request, [*choice.speakers, *staying])
    transcripts = db.column(
        "SELECT DISTINCT s.path FROM sessions s JOIN episodes e ON e.session = s.no"
        " WHERE e.no IN (?*) AND s.path IS NOT NULL",
        [*choice.episodes, *cuts.turns],
    )
    return Erasure(
        memories=sorted(
            id for id in choice.speakers if id in seen or choice.records[id].person == choice.person
        ),
        turns=len(choice.episodes),
        sessions=len(choice.sessions),
        rewritten=[f"e_{no}" for no in sorted(cuts.turns)],
        quotes=cuts.others,
        remaining=sorted(staying & seen.keys()),
        backups=len(backup.own_backups(request.home)),
        beyond_reach=[
            *(f"the transcript {path}" for path in sorted(transcripts)),
            *(f"the name of {path}, until its sessions are erased" for path in sorted(cuts.paths)),
            *_BEYOND_REACH,
            *(_POSTGRES if db.dialect == "postgres" else ()),
        ],
    )


def _blocks(writing: Writing, choice: Choice, cuts: Cuts) -> Iterator[tuple[int, str, int, int]]:
    """Each binds one person, so that nobody learns of another's erasure by saying the same."""
    person, fingerprint = choice.person, writing.journal.fingerprint
    for text in choice.phrases:
        known, words, opening = phrases.mark(text, lambda run: fingerprint(person, run))
        if words:
            yield known, person, words, opening
    sql = "SELECT id, fingerprint FROM memories WHERE id IN (?*)"
    for id, said in writing.db.rows(sql, list(choice.speakers)):
        for bound in {person, choice.speakers[id]}:
            yield fingerprint(bound, "memory", said), bound, 0, 0
    sql = "SELECT fingerprint FROM episodes WHERE no IN (?*)"
    # A subject's name may be said again, so the turns that it was cut from are blocked instead.
    for turn in writing.db.column(sql, [*choice.episodes, *(cuts.turns if choice.names else ())]):
        yield turn, person, 0, 0


def _clear_bookmarks(writing: Writing, choice: Choice) -> None:
    """Scratchpads are cut. Other working state is dropped, since it can be made again."""
    db, person = writing.db, choice.person
    answers.drop_all(db)
    scratchpad.clear(db, person, choice.cleared)
    scratchpad.rewrite(db, person, lambda workarea, text: choice.echoes.cut(text))
    stale = [
        cursor
        for cursor in cursors.of_person(db, person)
        if cursor.topic == f"client:{syncing.TOPIC}"
        or choice.echoes.occur_in(f"{cursor.name}\n{cursor.position}")
    ]
    cursors.drop(db, stale)
