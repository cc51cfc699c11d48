"""What hooks choose from: triggers, the memories most worth opening with, and earlier sessions."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.store.view import View

_NAMING = 2000  # the newest memories whose words are searched for paths
_ERRORS = 500  # the latest signatures that a failure is compared with
_MAY_FORBID = ("%never%", "%not %", "%n_t %", "%dont %", "no %", "avoid %", "%forbid%", "%prohib%")


class Triggered(NamedTuple):
    no: int
    id: str
    text: str
    held: bool
    trigger: str | None  # JSON


class Candidate(NamedTuple):
    no: int
    text: str
    kind: str
    layer: str
    trigger: str | None  # JSON
    repeats: int  # how often a person said it again, or how many failures a lesson counts
    last_at: int  # of its evidence


def triggered(view: View) -> list[Triggered]:
    """The memories that have a trigger, and then those that may name a path. Newest first."""
    columns, newest = "m.no, m.id, m.text, m.state, m.triggers", "ORDER BY m.no DESC"
    rows = view.select(columns, "m.triggers IS NOT NULL", rest=newest)
    recent = [no for (no,) in view.select("m.no", "TRUE", rest=f"{newest} LIMIT {_NAMING}")]
    may_name = "m.no IN (?*) AND m.triggers IS NULL AND (m.text LIKE ? OR m.text LIKE ?)"
    rows += view.select(columns, may_name, recent, "%/%", "%._%", rest=newest)
    return [Triggered(no, id, text, state == "held", rule) for no, id, text, state, rule in rows]


def candidates(view: View, most: int) -> list[Candidate]:
    """Up to `most` each of: the newest, lessons and rules, repeated ones, and prohibitions."""
    newest = f"ORDER BY m.no DESC LIMIT {most}"
    repeated = (
        "m.id IN (SELECT memory FROM signals WHERE signal = 'reinforced'"
        " UNION SELECT memory FROM evidence WHERE position > 0 AND episode IS NOT NULL)"
    )
    forbids = " OR ".join("LOWER(m.text) LIKE ?" for _ in _MAY_FORBID)
    recent = [
        no for (no,) in view.select("m.no", "TRUE", rest=f"ORDER BY m.no DESC LIMIT {_NAMING}")
    ]
    found = [
        *view.select("m.no", "TRUE", rest=f"ORDER BY m.layer, m.no DESC LIMIT {most}"),
        *view.select("m.no", "m.triggers IS NOT NULL AND m.kind = 'lesson'", rest=newest),
        *view.select(
            "m.no", "m.triggers IS NOT NULL AND m.triggers LIKE ?", "%enforce%", rest=newest
        ),
        *view.select("m.no", repeated, rest=newest),
        *view.select("m.no", f"m.no IN (?*) AND ({forbids})", recent, *_MAY_FORBID, rest=newest),
    ]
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
        list({no for (no,) in found}),
    )
    return list(map(Candidate._make, rows))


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


def edited(view: View, among: Sequence[int]) -> list[tuple[int, str, int]]:
    """Each session's edited files as its host named them, with how often. Most edited first."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT w.session, w.subject, COUNT(*) FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session IN (?*) AND w.action = 'edit' AND w.outcome = 'ok' AND {own}"
        " GROUP BY 1, 2 ORDER BY 3 DESC, 2",
        *(list(among), *bound),
    )


def subject_terms(view: View, among: Sequence[int]) -> list[tuple[int, bytes]]:
    """The index's terms for what sessions were about: prompts, an opening plan, the last reply."""
    own, bound = view.own_turns()
    terms = (
        "SELECT e.session, i.terms FROM sessions s CROSS JOIN episodes e"
        " CROSS JOIN search_episodes i WHERE e.session = s.no AND i.no = e.no"
        f" AND s.no IN (?*) AND {own} AND"
    )
    return view.db.rows(
        f"{terms} e.role = 'user' UNION ALL"
        f" {terms} e.position IN (0, s.turns - 1) AND e.role = 'assistant'",
        *(list(among), *bound) * 2,
    )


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
    return view.db.column(
        "SELECT SUBSTR(v.quote, 1, 1000) FROM memories m JOIN evidence v ON v.memory = m.id"
        " JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
        " WHERE m.state IN ('held', 'rejected', 'retired') AND s.person = ? AND s.workarea = ?"
        " AND e.role = 'user' UNION SELECT SUBSTR(m.text, 1, 1000) FROM memories m"
        " JOIN proposals p ON p.id = m.id WHERE m.state IN ('held', 'rejected', 'retired')"
        " AND p.person = ? AND m.workarea IN (?*) AND m.kind <> 'lesson'",
        *(view.person, workarea, view.person, list(view.scope.workareas)),
    )
