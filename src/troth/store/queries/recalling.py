"""What hooks choose from: triggers, the memories most worth opening with, and earlier sessions."""

from collections.abc import Sequence

from troth.model import NamedTuple
from troth.store.database import Database
from troth.store.schema import MAY_FORBID
from troth.store.view import ALWAYS, NEVER, View

_RECENT = 2000  # the newest memories, whose words are searched for paths and prohibitions
_ERRORS = 500  # the latest signatures that a failure is compared with
_ENFORCED = "m.triggers IS NOT NULL AND m.triggers LIKE '%enforce%'"


class Candidate(NamedTuple):
    no: int
    text: str
    kind: str
    layer: str
    trigger: str | None  # JSON
    repeats: int  # how often a person said it again, or how many failures a lesson counts
    last_at: int  # of its evidence


def keep_few_pages(db: Database) -> None:
    """Fresh memory for each page costs more than reading the few that are needed twice."""
    if db.dialect == "sqlite":
        db.run("PRAGMA cache_size=-200")


def _newest(view: View, most: int, where: str = "TRUE", skip: int = 0) -> list[int]:
    visible, bound = view.visible(by_shelf=True)
    order = f"ORDER BY m.no DESC LIMIT {most} OFFSET {skip}"
    return view.db.column(
        f"SELECT m.no FROM memories m WHERE {where} AND {visible} {order}", *bound
    )


def _recent(view: View) -> str:
    """A condition on a memory: that it is among the newest, whose words are looked at."""
    return f"m.no >= {max(_newest(view, 1, skip=_RECENT - 1), default=0)}"


def triggered(view: View) -> list[tuple[int, str, str, bool, str | None]]:
    """The memories that have a trigger, and then those that may name a path. Newest first.

    Each has its number, id and text, whether it is held, and its trigger as JSON.
    """
    columns, newest = "m.no, m.id, m.text, m.state = 'held', m.triggers", "ORDER BY m.no DESC"
    may_name = f"{_recent(view)} AND m.triggers IS NULL AND (m.text LIKE ? OR m.text LIKE ?)"
    rows = view.select(columns, "m.triggers IS NOT NULL", rest=newest)
    return rows + view.select(columns, may_name, "%/%", "%._%", rest=newest)


def any_enforced(view: View) -> bool:
    return bool(view.select("1", _ENFORCED, rest="LIMIT 1"))


def identity_then_newest(view: View, most: int) -> tuple[list[int], list[int]]:
    """Identity facts, and as many other memories as make up `most`. Newest first."""
    identity = _newest(view, most, "m.layer = 'L1'")
    return identity, _newest(view, most - len(identity), "m.layer = 'L2'")


def next_change(view: View) -> int:
    """When a memory on the view's shelves next begins or stops being valid."""
    now = view.valid[0]
    found = view.db.value(
        "SELECT MIN(CASE WHEN holds_from > ? THEN holds_from ELSE holds_until END) FROM memories"
        f" WHERE +shelf IN (?*) AND (holds_from > {ALWAYS} OR holds_until < {NEVER})"  # indexed
        " AND (holds_from > ? OR holds_until BETWEEN ? AND ?)",
        *(now, list(view.shelves), now, now + 1, NEVER - 1),
    )
    return int(found or NEVER)


def candidates(view: View, most: int) -> list[Candidate]:
    """Up to `most` each of: the newest, lessons and rules, repeated ones, and prohibitions."""
    kinds = (
        "m.triggers IS NOT NULL AND m.kind = 'lesson'",
        _ENFORCED,
        "m.id IN (SELECT memory FROM signals WHERE signal = 'reinforced'"
        " UNION SELECT memory FROM evidence WHERE position > 0 AND episode IS NOT NULL)",
        f"({MAY_FORBID}) AND {_recent(view)}",
    )
    found = set[int]().union(*identity_then_newest(view, most))
    for where in kinds:
        found.update(
            no for (no,) in view.select("m.no", where, rest=f"ORDER BY m.no DESC LIMIT {most}")
        )
    rows = view.select(
        "m.no, SUBSTR(m.text, 1, 1000), m.kind, m.layer, m.triggers, CASE WHEN m.kind = 'lesson'"
        " THEN (SELECT COUNT(DISTINCT e.session) FROM evidence v JOIN episodes e"
        " ON e.no = v.episode WHERE v.memory = m.id)"
        " ELSE (SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM signals g WHERE g.memory = m.id"
        " AND g.signal = 'reinforced' UNION ALL SELECT COUNT(DISTINCT e.session) - 1"
        " FROM evidence v JOIN episodes e ON e.no = v.episode"
        " WHERE v.memory = m.id AND e.source = 'user') counts)"
        " END, COALESCE((SELECT MAX(v.said_at) FROM evidence v WHERE v.memory = m.id), m.said_at)",
        "m.no IN (?*)",
        list(found),
    )
    return list(map(Candidate._make, rows))


def has_session(view: View, name: str) -> bool:
    sql = "SELECT 1 FROM sessions WHERE person = ? AND name = ?"
    return bool(view.db.value(sql, view.person, name))


def earliest_start(view: View, workarea: str, branch: str | None, most: int) -> tuple[int, bool]:
    """When the first of the latest sessions there began, and whether there are no others."""
    since, count = view.db.rows(
        "SELECT MIN(started_at), COUNT(*) FROM (SELECT started_at FROM sessions WHERE person = ?"
        " AND workarea = ? AND erased = 0 AND ? IN ('', branch)"
        f" ORDER BY last_at DESC, no DESC LIMIT {most}) latest",
        *(view.person, workarea, branch or ""),
    )[0]
    return (NEVER if since is None else since), count < most


def errors(view: View, workarea: str) -> list[tuple[str, str]]:
    """The signature and cause of the latest errors in the person's sessions there."""
    if workarea not in view.scope.workareas:
        return []
    return view.db.rows(
        "SELECT w.error, MIN(w.cause) FROM sessions s JOIN work w ON w.session = s.no"
        " WHERE s.person = ? AND s.workarea = ? AND s.erased = 0 AND w.error IS NOT NULL"
        f" GROUP BY w.error ORDER BY MAX(w.episode) DESC LIMIT {_ERRORS}",
        *(view.person, workarea),
    )


def commands_after(view: View, session: int, episode: int, most: int) -> list[str]:
    """Of the next commands that a session ran, those that succeeded."""
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT w.subject, w.outcome FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session = ? AND w.action = 'run' AND w.episode > ? AND {own}"
        f" ORDER BY w.episode LIMIT {most}",
        *(session, episode, *bound),
    )
    return [command for command, outcome in rows if outcome == "ok"]


def edited(view: View, among: Sequence[int]) -> list[tuple[int, str]]:
    """Each session's edited files as its host named them. Most edited first."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT w.session, w.subject FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session IN (?*) AND w.action = 'edit' AND w.outcome = 'ok' AND {own}"
        " GROUP BY 1, 2 ORDER BY COUNT(*) DESC, 2",
        *(list(among), *bound),
    )


def subject_terms(view: View, among: Sequence[int]) -> dict[int, Sequence[int]]:
    """The index's terms for what sessions were about: prompts, an opening plan, the last reply."""
    own, bound = view.own_turns()
    turns = "SELECT t.no FROM episodes t WHERE t.session = s.no AND"
    blob = "BLOB" if view.db.dialect == "sqlite" else "BYTEA"
    # The index repeats each turn's shelf, so `e` is its row, and prompts' own rows are not read.
    rows = view.db.rows(
        f"SELECT s.no, (SELECT CAST(STRING_AGG(e.terms, '') AS {blob})"
        f" FROM ({turns} t.role = 'user'"
        f" UNION ALL {turns} t.position IN (0, s.turns - 1) AND t.role = 'assistant') said"
        f" CROSS JOIN search_episodes e WHERE e.no = said.no AND {own})"
        " FROM sessions s WHERE s.no IN (?*)",
        *(*bound, list(among)),
    )
    return {no: memoryview(terms).cast("I") for no, terms in rows if terms}


def typed(view: View, session: int, *, most: int) -> list[str]:
    """A session's first prompts, of those that the person is known to have typed."""
    own, bound = view.own_turns()
    return view.db.column(
        "SELECT SUBSTR(t.body, 1, 20000) FROM episodes e JOIN texts t ON t.digest = e.text"
        " WHERE e.session = ? AND e.role = 'user' AND e.source = 'user' AND e.unchecked = 0"
        f" AND {own} ORDER BY e.position LIMIT {most}",
        *(session, *bound),
    )


def unapproved_words(view: View, workarea: str) -> list[str]:
    """The texts and quotes of the held, rejected and retired memories that came of the person's
    turns there, or are their own. They are for leaving words out, and are never shown."""
    unapproved = "m.state <> 'approved' AND m.state <> 'erased'"
    return view.db.column(
        "SELECT SUBSTR(v.quote, 1, 1000) FROM memories m CROSS JOIN evidence v"
        " CROSS JOIN episodes e CROSS JOIN sessions s WHERE v.memory = m.id AND e.no = v.episode"
        f" AND s.no = e.session AND {unapproved} AND s.person = ? AND s.workarea = ?"
        " AND e.role = 'user' UNION ALL SELECT SUBSTR(m.text, 1, 1000) FROM memories m"
        f" CROSS JOIN proposals p WHERE p.id = m.id AND {unapproved}"
        " AND p.person = ? AND m.workarea IN (?*) AND m.kind <> 'lesson'",
        *(view.person, workarea, view.person, list(view.scope.workareas)),
    )
