"""A person's own sessions, as a model and the questions about the past read them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from troth.model.episode import Role
from troth.store.pairs import grouped
from troth.store.queries.details import SAID_BY
from troth.store.queries.extracting import Said
from troth.store.view import View

_PAGE = 200  # turns loaded at a time
# The start of a tool call is enough to tell what it ran or touched.
_SHORTENED = "CASE WHEN e.role = 'tool' THEN SUBSTR(t.body, 1, 2000) ELSE t.body END"
_OPENING = "SUBSTR(t.body, 1, 2000)"  # more than any list shows of a turn


def _said(
    view: View, where: str, *parameters: object, text: str = _SHORTENED, rest: str = ""
) -> list[Said]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        f"SELECT e.no, {text}, e.source, e.at, e.utc_offset, e.position, e.role, e.kind, e.session"
        f" FROM episodes e JOIN texts t ON t.digest = e.text WHERE {where} AND {own} {rest}",
        *(*parameters, *bound),
    )
    return [*map(Said._make, rows)]


def conversation(view: View, session: int, start: int, end: int) -> Iterator[Said]:
    """What the person and the agent said, and the agent's calls without their results."""
    where = (
        "e.session = ? AND e.position >= ? AND e.position < ?"
        " AND (e.role <> 'tool' OR e.kind = 'call')"
    )
    while start < end:
        page = _said(view, where, session, start, end, rest=f"ORDER BY e.position LIMIT {_PAGE}")
        yield from page
        start = page[-1].position + 1 if len(page) == _PAGE else end


def turns(view: View, workarea: str, episodes: Sequence[int]) -> dict[int, Said]:
    """By number. One that has since been erased or moved is left out."""
    where = "e.no IN (?*) AND e.session IN (SELECT no FROM sessions WHERE workarea = ?)"
    return {turn.episode: turn for turn in _said(view, where, list(episodes), workarea)}


def unquoted_requests(view: View, workarea: str, longest: int, limit: int) -> list[Said]:
    """The person's latest short turns that a model has read, and that no memory quotes."""
    if workarea not in view.scope.workareas:
        return []
    where = (
        "e.role = 'user' AND LENGTH(t.body) <= ?"
        " AND e.session IN (SELECT no FROM sessions WHERE workarea = ? AND person = ?)"
        " AND e.position < (SELECT position FROM jobs WHERE session = e.session AND person = ?)"
        " AND NOT EXISTS (SELECT 1 FROM evidence v WHERE v.episode = e.no)"
    )
    bound = longest, workarea, view.person, view.person
    return _said(view, where, *bound, rest=f"ORDER BY e.at DESC, e.no DESC LIMIT {limit}")


def quoting(view: View, episode: int, words: str) -> str | None:
    """The id of a memory that already quotes these words of a turn, or part of them."""
    own, bound = view.own_turns()
    sql = "SELECT v.memory, v.quote FROM episodes e JOIN evidence v ON v.episode = e.no"
    rows = view.db.rows(f"{sql} WHERE e.no = ? AND {own}", episode, *bound)
    return next((id for id, quote in rows if quote and (quote in words or words in quote)), None)


def rejected(view: View, workarea: str, extractor: str) -> dict[str, str]:
    """The texts that the person's extractor proposed there and a reviewer rejected, by id."""
    if workarea not in view.scope.workareas:
        return {}
    return dict(
        view.db.rows(
            "SELECT m.id, m.text FROM proposals p JOIN memories m ON m.id = p.id"
            " WHERE p.person = ? AND p.proposer = ? AND p.workarea = ? AND p.state = 'rejected'"
            " AND p.decider <> p.proposer ORDER BY p.decided_at DESC, m.no",
            *(view.person, extractor, workarea),
        )
    )


def talk(view: View, among: Sequence[int], role: Role) -> dict[int, list[Said]]:
    """By session, how each turn of the person, or of the agent, begins."""
    where = "e.session IN (?*) AND e.role = ?"
    found = _said(view, where, list(among), role, text=_OPENING, rest="ORDER BY e.position")
    return grouped((said.session, said) for said in found)


def openings(view: View, among: Sequence[int]) -> dict[int, Said]:
    """How each session begins, whoever spoke."""
    found = _said(view, "e.session IN (?*) AND e.position = 0", list(among), text=_OPENING)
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
