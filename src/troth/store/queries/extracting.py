"""What an extractor reads. `pending` finds a key's own sessions, and the rest take one of those."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from troth.model.access import Key
from troth.model.episode import Role, TurnKind
from troth.model.memory import Source, State
from troth.store.database import Database
from troth.store.view import View

_PAGE = 100  # turns loaded at a time


class Pending(NamedTuple):
    """A session with turns that an extractor has yet to read."""

    no: int
    name: str
    workarea: str
    branch: str | None
    extracted: int
    turns: int


class Said(NamedTuple):
    """A turn."""

    episode: int
    text: str
    source: Source
    at: int
    utc_offset: int | None = None
    position: int = 0
    role: Role = "user"
    kind: TurnKind | None = None
    session: int = 0


class Quoting(NamedTuple):
    """A memory that quotes one of the person's turns."""

    episode: int
    quote: str
    first_quote: str
    text: str
    state: State


_SAID = (
    "SELECT e.no, t.body, e.source, e.at, e.utc_offset, e.position, e.role, e.kind, e.session"
    " FROM episodes e JOIN texts t ON t.digest = e.text"
)
_FIRST_QUOTE = (
    "(SELECT f.quote FROM evidence f WHERE f.memory = m.id ORDER BY seq, position LIMIT 1)"
)


def pending(
    db: Database, key: Key, names: Sequence[str] | None, *, by_model: bool, no: int | None
) -> list[Pending]:
    """Oldest first. A model is not shown observed messages, which are often another's words."""
    where, bound = "extracted < turns", list[object]()
    if by_model:
        reached = "COALESCE((SELECT position FROM jobs WHERE session = no), 0)"
        where = f"{reached} < turns AND name NOT LIKE 'observed/____-__-__'"
    if names is not None:
        where, bound = f"{where} AND (name IN (?*) OR path IN (?*))", [[*names], [*names]]
    if no is not None:
        where, bound = f"{where} AND no = ?", [*bound, no]
    rows = db.rows(
        "SELECT no, name, workarea, branch, extracted, turns FROM sessions"
        f" WHERE person = ? AND {where} AND erased = 0 ORDER BY started_at, no",
        *(key.person, *bound),
    )
    return [session for session in map(Pending._make, rows) if key.reaches(session.workarea)]


def workareas_with_failures(db: Database, key: Key) -> list[str]:
    paths = db.column(
        "SELECT DISTINCT s.workarea FROM sessions s WHERE s.person = ?"
        " AND EXISTS (SELECT 1 FROM work w WHERE w.session = s.no AND w.error IS NOT NULL)",
        key.person,
    )
    return list(filter(key.reaches, paths))


def messages(db: Database, session: Pending, start: int, end: int) -> Iterator[Said]:
    """The person's own turns between two positions."""
    where = "e.session = ? AND e.position >= ? AND e.position < ? AND e.role = 'user'"
    while start < end:
        sql = f"{_SAID} WHERE {where} ORDER BY e.position LIMIT {_PAGE}"
        page = db.rows(sql, session.no, start, end)
        yield from map(Said._make, page)
        start = page[-1][5] + 1 if len(page) == _PAGE else end


def leading_to(db: Database, turn: Said) -> list[Said]:
    """What the agent said and called since the person's turn before this one, the latest first."""
    rows = db.rows(
        f"{_SAID} WHERE e.session = ? AND e.position < ? AND (e.role <> 'tool' OR e.kind = 'call')"
        " ORDER BY e.position DESC LIMIT 6",
        *(turn.session, turn.position),
    )
    return list(takewhile(lambda each: each.role != "user", map(Said._make, rows)))


def already_read(db: Database, person: str, path: str, *, most: int, longest: int) -> list[Said]:
    """The person's latest short messages in one workarea, oldest first."""
    rows = db.rows(
        f"{_SAID} JOIN sessions s ON s.no = e.session WHERE s.person = ? AND s.workarea = ?"
        " AND s.name NOT LIKE 'observed/____-__-__' AND e.role = 'user'"
        " AND e.position < s.extracted AND LENGTH(t.body) <= ?"
        f" ORDER BY e.at DESC, e.no DESC LIMIT {most}",
        *(person, path, longest),
    )
    return list(map(Said._make, reversed(rows)))


def quoting(view: View, author: str, episodes: list[int]) -> list[Quoting]:
    """The memories in view that quote some turns, and the author's own that have ended."""
    visible, bound = view.visible()
    rows = view.db.rows(
        f"SELECT v.episode, v.quote, {_FIRST_QUOTE}, m.text, m.state FROM evidence v"
        " JOIN memories m ON m.id = v.memory WHERE v.episode IN (?*) AND m.about IS NULL"
        f" AND ({visible} OR (m.author = ? AND m.state = 'rejected')) ORDER BY m.state, m.no",
        *(episodes, *bound, author),
    )
    return list(map(Quoting._make, rows))


def verdicts(view: View, author: str, most: int) -> list[tuple[str, str, str, bool]]:
    """The author's memories that a person decided, latest first: quote, kind, tags, approved."""
    rows = view.db.rows(
        f"SELECT {_FIRST_QUOTE}, m.kind, m.tags, p.state FROM proposals p"
        " JOIN memories m ON m.no = p.memory WHERE p.proposer = ? AND p.decider <> p.proposer"
        " AND p.policy IS NULL AND p.state IN ('approved', 'rejected') AND p.workarea IN (?*)"
        f" ORDER BY p.decided_at DESC LIMIT {most}",
        *(author, list(view.scope.workareas)),
    )
    return [(quote or "", kind, tags, state == "approved") for quote, kind, tags, state in rows]


def citing_replies(db: Database, session: Pending, start: int, end: int) -> list[tuple[str, int]]:
    """The text and time of each reply that cites memories."""
    return db.rows(
        "SELECT t.body, e.at FROM episodes e JOIN texts t ON t.digest = e.text"
        " WHERE e.session = ? AND e.position >= ? AND e.position < ? AND e.role = 'assistant'"
        " AND t.body LIKE ? ORDER BY e.position",
        *(session.no, start, end, "%mem-citation>%"),
    )


def reached(db: Database, session: Pending) -> int:
    """How many turns are read by now, which may be more than when it was found."""
    return int(db.value("SELECT extracted FROM sessions WHERE no = ?", session.no))


def recap(db: Database, session: Pending) -> str | None:
    sql = "SELECT t.body FROM sessions s JOIN texts t ON t.digest = s.summary WHERE s.no = ?"
    body: str | None = db.value(sql, session.no)
    return body


def version(db: Database, session: Pending, end: int) -> int:
    """A number that changes when a turn before `end` is erased."""
    sql = "SELECT MAX(changed) FROM episodes WHERE session = ? AND position < ?"
    return int(db.value(sql, session.no, end) or 0)


def findings(db: Database, session: Pending, end: int, extractor: str) -> list[str]:
    """The ids of the extractor's held memories from the turns before `end`."""
    return db.column(
        "SELECT DISTINCT m.id FROM episodes e JOIN evidence v ON v.episode = e.no"
        " JOIN memories m ON m.id = v.memory WHERE e.session = ? AND e.position < ?"
        " AND m.author = ? AND m.state = 'held'",
        *(session.no, end, extractor),
    )


def correctable(db: Database, session: Pending, ids: list[str], by: Said) -> list[str]:
    """The held ones that rest only on this session before this turn. Only users correct users."""
    return db.column(
        "SELECT p.id FROM proposals p WHERE p.id IN (?*) AND p.state = 'held' AND NOT EXISTS"
        " (SELECT 1 FROM evidence v LEFT JOIN episodes e ON e.no = v.episode WHERE v.memory = p.id"
        " AND (e.no IS NULL OR e.session <> ? OR e.position > ? OR e.at > ? OR e.role = ?))",
        *(ids, session.no, by.position, by.at, "" if by.role == "user" else "user"),
    )
