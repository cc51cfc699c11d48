"""A person's own sessions: stretches of them, and the turns that memories quote."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.model.episode import Role
from troth.store.pairs import grouped
from troth.store.queries.details import SAID_BY
from troth.store.queries.reading import Heard, heard
from troth.store.view import View

_OPENING = "SUBSTR(t.body, 1, 2000)"  # more than any list shows of a turn
_IN_ORDER = "ORDER BY e.session, e.position"


def stretch(
    view: View, session: int, first: int, last: int, *, tools: bool, limit: int | None
) -> list[Heard]:
    """The whole turns from one position to another, both included."""
    where = "e.session = ? AND e.position >= ? AND e.position <= ?"
    if not tools:
        where += " AND e.role <> 'tool'"
    rest = _IN_ORDER if limit is None else f"{_IN_ORDER} LIMIT {limit}"
    return heard(view, where, session, first, last, text="t.body", rest=rest)


def talk(view: View, among: Sequence[int], role: Role) -> dict[int, list[Heard]]:
    """By session, how each turn of the person, or of the agent, begins."""
    where = "e.session IN (?*) AND e.role = ?"
    found = heard(view, where, list(among), role, text=_OPENING, rest=_IN_ORDER)
    return grouped((said.session, said) for said in found)


def openings(view: View, among: Sequence[int]) -> dict[int, Heard]:
    """How each session begins, whoever spoke."""
    found = heard(view, "e.session IN (?*) AND e.position = 0", list(among), text=_OPENING)
    return {said.session: said for said in found}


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
