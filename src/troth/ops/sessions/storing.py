"""Storing sessions. Adding the same turns again adds nothing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from troth.capture.injected import strip_injected
from troth.capture.phrases import is_bare
from troth.model import events
from troth.model.episode import Role, Turn
from troth.model.errors import Invalid
from troth.model.memory import Source
from troth.model.subagents import possible_parents
from troth.runtime.arguments import Offset, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.place import Place
from troth.runtime.writing import Writing
from troth.store.queries import blocks
from troth.store.queries import storing as stored
from troth.store.queries.storing import OldTurn, Session
from troth.store.texts import to_pack
from troth.store.working import cursors

# For transcripts that do not say where they ran. The root would show them to every project.
UNPLACED = Place("unplaced", ("unplaced:",), is_project=True)


class Origin(Struct, kw_only=True):
    """The transcript that turns were read from."""

    host: str
    path: str
    cwd: str | None = None
    branch: str | None = None
    place: Place | None = None  # None for the caller's own
    parents: tuple[str, ...] = ()  # the sessions that it was forked from
    started_by: str | None = None  # the session that this subagent works for
    in_host_folder: bool = False  # as a member's machine saw it


class Added(Struct):
    session: str
    workarea: str
    added: int
    stored: bool = True  # False if the store has no turn of this session, as after its erasure


class Stored(NamedTuple):
    session: Session | None
    episodes: list[int]  # the numbers of the new turns


@operation("writes")
def add_session(
    caller: Caller,
    session: str,
    turns: Sequence[Turn],
    *,
    start: Offset = 0,
    origin: Origin | None = None,
    workarea: str | None = None,
) -> Added:
    """Add the turns that a session does not have yet. They are redacted, and private to the person.

    `start` is how many of the session's turns come before these, for one sent in parts.
    """
    session, cleaned = session_name(caller, session), clean(caller, turns)
    with caller.writing(workarea) as writing:
        found, episodes = store_turns(writing, session, cleaned, start, origin)
        return Added(session, found.workarea if found else writing.here, len(episodes), bool(found))


def session_name(caller: Caller, name: str) -> str:
    if not 0 < len(name.strip().encode()) <= 1000:
        raise Invalid(
            "session.name_invalid", "A session's name takes 1 to 1,000 bytes.", "Give another."
        )
    return caller.home.redact(name)


def clean(caller: Caller, turns: Sequence[Turn]) -> list[Turn]:
    redact = caller.home.redact
    speakers = {name: name and redact(name) for name in {turn.speaker for turn in turns}}
    texts = (redact(strip_injected(turn.text)) for turn in turns)
    return [
        structs.replace(turn, text=text, speaker=speakers[turn.speaker])
        for turn, text in zip(turns, texts, strict=True)
    ]


def store_turns(
    writing: Writing, name: str, turns: list[Turn], start: int = 0, origin: Origin | None = None
) -> Stored:
    person, journal = writing.key.person, writing.journal
    if origin and origin.place and writing.named is None:
        writing.notice_new_remote(origin.place)
    session = _find(writing, name, None if _is_anonymous(origin, turns) else origin)
    if not session and origin and _is_orphan(writing, name, origin):
        return Stored(None, [])
    path = session.workarea if session else _destination(writing, origin, turns)
    writing.check_writer(path)
    if origin and origin.parents:
        copied = _replayed(writing, origin.parents, path, turns, start)
        turns, start = turns[copied:], start + copied
    times = [micros(turn.at) for turn in turns]
    marks = [
        journal.fingerprint(person, turn.role, name if at is None else at, turn.text)
        for turn, at in zip(turns, times, strict=True)
    ]
    fresh, position = _unseen(writing, session, path, marks, start, forks=origin is not None)
    if session and origin and fresh:
        old = stored.old_turns(writing.db, session.no, start)
        fresh = _without_reread(fresh, old, times, marks, start)
    erased = writing.erased_in(path)
    texts = {i: erased.cut(turns[i].text) for i in fresh}
    fresh = [i for i in fresh if texts[i] == turns[i].text or not is_bare(texts[i])]
    if not fresh:
        return Stored(session, [])
    writing.check_may_write(path)

    at = next((at for at in times if at is not None), writing.now)
    if session is None:
        name = writing.stand_in(name) if erased.occur_in(name) else name
        words = events.SessionWords(name)
        if origin:
            branch = origin.branch and erased.cut(writing.home.redact(origin.branch))
            words = events.SessionWords(name, origin.host, origin.path, origin.cwd, branch)
            words.started_by = origin.started_by and writing.home.redact(origin.started_by)
        session = Session(writing.next_no("sessions"), path, at)
        writing.append(events.SessionOpened(session.no, person, path, journal.seal(words), at))
    sources = _sources(writing, origin)
    spoke = {turns[i].speaker for i in fresh}
    speakers = [speaker for speaker in spoke if speaker and not erased.occur_in(speaker)]
    places = {speaker: place for place, speaker in enumerate(speakers)}
    new = []
    packed = to_pack([turns[i].role for i in fresh])
    for i, text in zip(fresh, journal.seal_all([texts[i] for i in fresh], packed), strict=True):
        turn, given = turns[i], times[i]
        at = at if given is None else given
        said = turn.role, sources[turn.role], at, text, marks[i], places.get(turn.speaker or "")
        new.append(events.NewTurn(position, *said, turn.kind, turn.call, _utc_offset(turn, origin)))
        position += 1
    first = writing.next_no("episodes")
    sealed = journal.seal_all(speakers)
    writing.append(events.TurnsAdded(session.no, first, new, sealed, words_checked=True))
    return Stored(session._replace(turns=position), list(range(first, first + len(new))))


def _utc_offset(turn: Turn, origin: Origin | None) -> int | None:
    """A reader gives times by the person's clock. From anyone else, UTC says nothing about it."""
    offset = turn.at.utcoffset() if turn.at else None
    return int(offset.total_seconds() // 60) if offset is not None and (offset or origin) else None


def _without_reread(
    fresh: list[int], old: list[OldTurn], times: list[int | None], marks: list[int], start: int
) -> list[int]:
    """Leave out what format 1's readers stored already, under another role or in other words."""
    if not old:
        return fresh
    last, known = max(turn.at for turn in old), set(marks)
    changed = [t for t in old if t.fingerprint not in known and t.position < start + len(marks)]
    # Where times cannot tell old from new, each old turn that changed stands for one of these.
    untimed = [i for i in fresh if times[i] is None][: len(changed)]
    tied = [i for i in fresh if times[i] == last][: sum(turn.at == last for turn in changed)]
    reread = {*untimed, *tied, *(i for i in fresh if (times[i] or last) < last)}
    return [i for i in fresh if i not in reread]


def _is_orphan(writing: Writing, name: str, origin: Origin) -> bool:
    """Whether it is a subagent of a session that was erased."""
    return any(
        writing.is_blocked(writing.root, writing.key.person, "parent", origin.host, parent)
        for parent in possible_parents(name, origin.host, origin.path, origin.started_by)
    )


def _is_anonymous(origin: Origin | None, turns: list[Turn]) -> bool:
    """With no id, time or folder, it shares its name with any other that opens with "hi"."""
    unplaced = origin is not None and origin.host == "generic" and origin.place is None
    return unplaced and all(turn.at is None for turn in turns)


def _find(writing: Writing, name: str, origin: Origin | None) -> Session | None:
    """A transcript's session stays where it began, even once its directory is gone."""
    names = [name, writing.stand_in(name)]
    placed = origin and writing.named is None
    for session in stored.sessions_named(writing.db, writing.key.person, names):
        if (origin and session.cwd == origin.cwd) if placed else session.workarea == writing.here:
            return session
    return None


def _destination(writing: Writing, origin: Origin | None, turns: list[Turn]) -> str:
    if writing.named is None and origin and origin.place:
        began = next((micros(turn.at) for turn in turns if turn.at), None)
        return writing.register(origin.place, began) if origin.place.is_project else writing.root
    return writing.destination().path


def _unseen(
    writing: Writing, session: Session | None, path: str, marks: list[int], start: int, forks: bool
) -> tuple[list[int], int]:
    """Which turns are new, and the position of the first."""
    db, no = writing.db, session.no if session else 0
    had: Counter[int] = Counter()
    elsewhere = set()
    for mark, its_session, position, workarea in stored.copies(db, marks) if no or forks else ():
        if its_session == no:
            had[mark] += position >= start
        elif forks and workarea == path:
            elsewhere.add(mark)
    erased = blocks.blocked(db, path, marks) if writing.directory.has_erasures else set()
    fresh: list[int] = []
    copied = 0  # a fork begins with its parent's history
    for i, mark in enumerate(marks):
        if had[mark]:
            had[mark] -= 1
        elif i == copied and mark in elsewhere:
            copied += 1
        elif mark not in erased:
            fresh.append(i)
    return fresh, max(session.turns if session else 0, start + copied if forks else 0)


def _replayed(
    writing: Writing, parents: Sequence[str], path: str, turns: list[Turn], start: int
) -> int:
    """How many of these turns are a parent's. Codex gives a fork's copies the time of the fork."""
    positions = range(start, start + len(turns))
    person, erased = writing.key.person, writing.erased_in(path)
    told = stored.turns_of(writing.db, person, path, parents, positions)
    old_times = stored.unchecked_times(writing.db, person, path, parents)
    for i, turn in enumerate(turns):
        if micros(turn.at) in old_times:  # the parent may have it under another role
            continue
        text = erased.cut(turn.text)
        if (start + i, turn.role, text) in told or erased.make_up(turn.text):
            continue
        if not any(writing.is_blocked(path, person, turn.role, p, turn.text) for p in parents):
            return i
    return len(turns)


def _sources(writing: Writing, origin: Origin | None) -> dict[Role, Source]:
    """Words count as a person's only through their own key, or from a host's own folder."""
    vouched = writing.key.human or bool(writing.key.user)
    if origin and not vouched:
        from troth.capture.transcripts import in_host_folder

        # A server cannot see the member's folders, so there the member's key must vouch, or
        # the key that they gave to a host of theirs.
        members = origin.in_host_folder and bool(
            writing.presented.human or writing.presented.follows
        )
        vouched = in_host_folder(Path(origin.path)) if writing.caller.local else members
    return {"user": "user" if vouched else "import", "assistant": "agent", "tool": "tool"}


@operation("reads")
def bookmarks(caller: Caller, topic: str, names: list[str]) -> dict[str, str]:
    """Where the person's earlier runs got to, such as how far each transcript was read."""
    with caller.reading() as request:
        return cursors.named(request.db, request.key.person, f"client:{topic}", names)


@operation("writes")
def set_bookmarks(caller: Caller, topic: str, bodies: dict[str, str]) -> None:
    """Note where a run got to. Bookmarks are working state, outside the journal."""
    with caller.writing() as writing:
        for name, body in bodies.items():
            writing.keep(f"client:{topic}", name, body)
