"""A person's own sessions and their turns, in the workareas of a view."""

from typing import NamedTuple

from troth.model.episode import Role, TurnKind
from troth.store.view import View


class StoredTurn(NamedTuple):
    no: int
    session: str
    position: int
    role: Role
    text: str
    speaker: str | None
    at: int
    host: str | None
    workarea: str
    kind: TurnKind | None


_SELECT = (
    "SELECT e.no, s.name, e.position, e.role, t.body, e.speaker, e.at, s.host, s.workarea, e.kind"
)


def _turns(view: View, where: str, *parameters: object, rest: str = "") -> list[StoredTurn]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        f"{_SELECT} FROM sessions s JOIN episodes e ON e.session = s.no"
        f" JOIN texts t ON t.digest = e.text WHERE {where} AND {own} {rest}",
        *(*parameters, *bound),
    )
    return list(map(StoredTurn._make, rows))


def by_number(view: View, nos: list[int]) -> dict[int, StoredTurn]:
    return {turn.no: turn for turn in _turns(view, "e.no IN (?*)", nos)}


def stretch(
    view: View, session: int, first: int, last: int, *, tools: bool, limit: int
) -> list[StoredTurn]:
    """The turns from one position to another, both included."""
    where = "e.session = ? AND e.position >= ? AND e.position <= ?"
    where += "" if tools else " AND e.role <> 'tool'"
    return _turns(view, where, session, first, last, rest=f"ORDER BY e.position LIMIT {limit}")


def of_user(view: View, session: str | None = None, last: int = 2**31) -> list[StoredTurn]:
    """An application's user's turns in order: all of them, or the last few of one session."""
    own, bound = view.own_turns()
    named, name = ("", []) if session is None else (" AND s.name = ?", [session])
    rows = view.db.rows(
        f"{_SELECT} FROM sessions s CROSS JOIN episodes e CROSS JOIN texts t"
        f" WHERE e.session = s.no AND t.digest = e.text AND s.person = ?{named}"
        f" AND e.position >= s.turns - ? AND {own} ORDER BY e.no",
        *(view.person, *name, last, *bound),
    )
    return list(map(StoredTurn._make, rows))


def around(view: View, no: int) -> list[StoredTurn]:
    """A turn between the words or call that came before it and the agent's next words."""
    if not (found := _turns(view, "e.no = ?", no)):
        return []
    beside = "s.person = ? AND s.name = ? AND s.workarea = ? AND"
    before = f"{beside} e.position < ? AND (e.role <> 'tool' OR e.kind = 'call')"
    after = f"{beside} e.position > ? AND e.role <> 'tool'"
    at = view.person, found[0].session, found[0].workarea, found[0].position
    later = _turns(view, after, *at, rest="ORDER BY e.position LIMIT 1")
    return [
        *_turns(view, before, *at, rest="ORDER BY e.position DESC LIMIT 1"),
        *found,
        *(turn for turn in later if turn.role == "assistant"),
    ]


def replies(view: View, prompts: list[int]) -> dict[int, StoredTurn]:
    """By each prompt's number, the last thing that the agent said before the next prompt."""
    own, bound = view.own_turns()
    later = "FROM episodes x WHERE x.session = e.session AND x.position > e.position AND x.role ="
    pairs = view.db.rows(
        f"SELECT e.no, (SELECT MAX(x.no) {later} 'assistant' AND x.position <"
        f" COALESCE((SELECT MIN(x.position) {later} 'user'), {1 << 31}))"
        f" FROM episodes e WHERE e.no IN (?*) AND {own}",
        *(prompts, *bound),
    )
    found = by_number(view, [reply for _, reply in pairs if reply is not None])
    return {prompt: found[reply] for prompt, reply in pairs if reply in found}


def at_position(view: View, session: str, position: int) -> list[StoredTurn]:
    """One for each session of that name, oldest first."""
    where = "s.person = ? AND s.name = ? AND e.position = ?"
    return _turns(view, where, view.person, session, position, rest="ORDER BY s.no")


def latest(view: View, path: str, *, sessions: int, turns: int) -> list[StoredTurn]:
    """The last turns of a workarea's last sessions, newest first, without tools' output."""
    nos = view.db.column(
        "SELECT no FROM sessions WHERE person = ? AND workarea = ? AND erased = 0"
        f" ORDER BY last_at DESC LIMIT {sessions}",
        *(view.person, path),
    )
    where, last = "s.no = ? AND e.role <> 'tool'", f"ORDER BY e.position DESC LIMIT {turns}"
    return [turn for no in nos for turn in _turns(view, where, no, rest=last)]


def prompts(view: View, limit: int) -> list[str]:
    """The starts of what the person said last."""
    own, bound = view.own_turns()
    return view.db.column(
        "SELECT SUBSTR(t.body, 1, 400) FROM episodes e JOIN texts t ON t.digest = e.text"
        f" WHERE e.role = 'user' AND {own} ORDER BY e.no DESC LIMIT {limit}",
        *bound,
    )


def count(view: View) -> tuple[int, int]:
    """How many sessions there are, and how many turns."""
    [(sessions, turns)] = view.db.rows(
        "SELECT COUNT(*), CAST(COALESCE(SUM(turns), 0) AS BIGINT) FROM sessions"
        " WHERE person = ? AND erased = 0 AND workarea IN (?*)",
        *(view.person, list(view.scope.workareas)),
    )
    return sessions, turns


def per_period(view: View, period: int, since: int) -> dict[int, int]:
    own, bound = view.own_turns()
    sql = f"SELECT e.at / {period}, COUNT(*) FROM episodes e WHERE e.at >= ? AND {own} GROUP BY 1"
    return dict(view.db.rows(sql, since, *bound))


def workarea_of(view: View, session: int) -> str | None:
    sql = "SELECT workarea FROM sessions WHERE no = ? AND person = ?"
    path: str | None = view.db.value(sql, session, view.person)
    return path if path in view.scope.workareas else None


def of_own_session(view: View, name: str) -> list[StoredTurn]:
    """Oldest first."""
    return _turns(view, "s.person = ? AND s.name = ?", view.person, name, rest="ORDER BY e.no")


def of_sessions_named(view: View, prefix: str) -> list[StoredTurn]:
    where = f"s.person = ? AND SUBSTR(s.name, 1, {len(prefix)}) = ?"
    return _turns(view, where, view.person, prefix)


def after(view: View, no: int, limit: int) -> list[StoredTurn]:
    return _turns(view, "e.no > ?", no, rest=f"ORDER BY e.no LIMIT {limit}")
