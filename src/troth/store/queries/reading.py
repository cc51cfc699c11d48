"""What a model is shown of a person's own sessions, which `extracting.pending` has found."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from troth.model.episode import Role, TurnKind
from troth.model.memory import Source
from troth.store.view import View

_PAGE = 200  # turns loaded at a time
# The start of a tool call is enough to tell what it ran or touched.
_SHORTENED = "CASE WHEN e.role = 'tool' THEN SUBSTR(t.body, 1, 2000) ELSE t.body END"


class Heard(NamedTuple):
    episode: int
    session: int
    position: int
    role: Role
    kind: TurnKind | None
    source: Source
    at: int
    utc_offset: int | None
    text: str
    speaker: str | None = None


def heard(
    view: View, where: str, *parameters: object, text: str = _SHORTENED, rest: str = ""
) -> list[Heard]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT e.no, e.session, e.position, e.role, e.kind, e.source, e.at, e.utc_offset,"
        f" {text}, e.speaker FROM episodes e JOIN texts t ON t.digest = e.text"
        f" WHERE {where} AND {own} {rest}",
        *(*parameters, *bound),
    )
    return [*map(Heard._make, rows)]


def conversation(view: View, session: int, start: int, end: int) -> Iterator[Heard]:
    """What the person and the agent said, and the agent's calls without their results."""
    where = (
        "e.session = ? AND e.position >= ? AND e.position < ?"
        " AND (e.role <> 'tool' OR e.kind = 'call')"
    )
    while start < end:
        page = heard(view, where, session, start, end, rest=f"ORDER BY e.position LIMIT {_PAGE}")
        yield from page
        start = page[-1].position + 1 if len(page) == _PAGE else end


def turns(view: View, workarea: str, episodes: Sequence[int]) -> dict[int, Heard]:
    """By number. One that has since been erased or moved is left out."""
    where = "e.no IN (?*) AND e.session IN (SELECT no FROM sessions WHERE workarea = ?)"
    return {turn.episode: turn for turn in heard(view, where, list(episodes), workarea)}


def unquoted_requests(view: View, workarea: str, longest: int, limit: int) -> list[Heard]:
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
    return heard(view, where, *bound, rest=f"ORDER BY e.at DESC, e.no DESC LIMIT {limit}")


def quotes(view: View, episodes: Sequence[int]) -> list[tuple[int, str, str]]:
    """What is already quoted from some turns: the episode, the quote and its memory's id."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT v.episode, v.quote, v.memory FROM episodes e JOIN evidence v ON v.episode = e.no"
        f" WHERE e.no IN (?*) AND {own}",
        *(list(episodes), *bound),
    )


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
