"""A person's own sessions: stretches of them, and counts of what happened there."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.model.episode import Role, TurnKind
from troth.store.queries.details import SAID_BY
from troth.store.view import View

_OPENING = 2000  # characters, which is more than any list shows of a turn


class Said(NamedTuple):
    no: int
    session: int
    position: int
    role: Role
    kind: TurnKind | None
    speaker: str | None
    at: int
    text: str


def _said(view: View, text: str, where: str, *parameters: object, rest: str = "") -> list[Said]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        f"SELECT e.no, e.session, e.position, e.role, e.kind, e.speaker, e.at, {text}"
        f" FROM episodes e JOIN texts t ON t.digest = e.text WHERE {where} AND {own}"
        f" ORDER BY e.session, e.position {rest}",
        *(*parameters, *bound),
    )
    return list(map(Said._make, rows))


def stretch(
    view: View, session: int, first: int, last: int, *, tools: bool, limit: int | None
) -> list[Said]:
    """The whole turns from one position to another, both included."""
    where = "e.session = ? AND e.position >= ? AND e.position <= ?"
    if not tools:
        where += " AND e.role <> 'tool'"
    rest = "" if limit is None else f"LIMIT {limit}"
    return _said(view, "t.body", where, session, first, last, rest=rest)


def talk(view: View, among: Sequence[int], role: Role) -> list[Said]:
    """How each turn of the person, or of the agent, begins in some sessions."""
    where = "e.session IN (?*) AND e.role = ?"
    return _said(view, f"SUBSTR(t.body, 1, {_OPENING})", where, list(among), role)


def openings(view: View, among: Sequence[int]) -> dict[int, Said]:
    """How each session begins, whoever spoke."""
    where = "e.session IN (?*) AND e.position = 0"
    found = _said(view, f"SUBSTR(t.body, 1, {_OPENING})", where, list(among))
    return {said.session: said for said in found}


def lengths(view: View, among: Sequence[int]) -> dict[int, int]:
    """How many turns each session has."""
    sql = "SELECT no, turns FROM sessions WHERE no IN (?*) AND person = ? AND workarea IN (?*)"
    return dict(view.db.rows(sql, list(among), view.person, list(view.scope.workareas)))


class Cited(NamedTuple):
    """One of the person's turns, as evidence for a memory."""

    memory: str
    session: int
    position: int
    at: int
    after: int | None  # when the turn before it was


def cited(view: View, ids: Sequence[str], source: str) -> list[Cited]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT DISTINCT v.memory, e.session, e.position, e.at, (SELECT MAX(b.at) FROM episodes b"
        " WHERE b.session = e.session AND b.position = e.position - 1)"
        " FROM evidence v JOIN episodes e ON e.no = v.episode"
        f" WHERE v.memory IN (?*) AND {SAID_BY} = ? AND {own} ORDER BY 4, 3",
        *(list(ids), source, *bound),
    )
    return list(map(Cited._make, rows))


def lesson_ids(view: View) -> list[str]:
    return [id for (id,) in view.select("m.id", "m.kind = 'lesson'", rest="ORDER BY m.no")]


def outcomes(view: View, among: Sequence[int]) -> list[tuple[int, int, str]]:
    """The session, time and outcome of each command that ran."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT w.session, e.at, w.outcome FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session IN (?*) AND w.action = 'run' AND w.outcome <> 'stopped' AND {own}",
        *(list(among), *bound),
    )
