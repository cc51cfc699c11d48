"""What a memory folder shows besides memories: its projects, and its person's sessions."""

from collections import defaultdict
from typing import NamedTuple

from troth.store.database import Database
from troth.store.view import View


class Session(NamedTuple):
    no: int
    name: str
    workarea: str
    host: str | None
    path: str | None
    cwd: str | None
    branch: str | None
    started_at: int
    last_at: int
    recap: str | None  # a model's, as JSON
    opening: str | None  # the start of the first request


class Yield(NamedTuple):
    id: str
    text: str
    state: str
    decider: str | None


_READ = "s.person = ? AND s.workarea IN (?*) AND s.erased = 0 AND s.extracted > 0"


def sessions(view: View, paths: list[str], opening: int) -> list[Session]:
    """The reader's own sessions in these workareas that have been read."""
    rows = view.db.rows(
        "SELECT s.no, s.name, s.workarea, s.host, s.path, s.cwd, s.branch, s.started_at, s.last_at,"
        " (SELECT body FROM texts WHERE digest = s.summary),"
        f" (SELECT SUBSTR(t.body, 1, {opening}) FROM episodes e JOIN texts t ON t.digest = e.text"
        "  WHERE e.session = s.no AND e.role = 'user' ORDER BY e.position LIMIT 1)"
        f" FROM sessions s WHERE {_READ} ORDER BY s.no",
        *(view.person, paths),
    )
    return [*map(Session._make, rows)]


def yields(view: View, paths: list[str]) -> dict[int, list[Yield]]:
    """The memories that quote each of those sessions. One that has ended comes without its text."""
    found = defaultdict(list)
    for session, _, *memory in view.db.rows(
        "SELECT DISTINCT s.no, m.no, m.id,"
        " CASE WHEN m.state IN ('held', 'approved') THEN m.text ELSE '' END, m.state, p.decider"
        " FROM evidence v JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
        " JOIN memories m ON m.id = v.memory JOIN proposals p ON p.id = m.id"
        f" WHERE {_READ} AND (m.state IN ('retired', 'rejected') OR +m.shelf IN (?*)) ORDER BY 2",
        *(view.person, paths, list(view.shelves)),
    ):
        found[session].append(Yield(*memory))
    return found


def places(view: View) -> list[tuple[str, str]]:
    """Each project of the reader's, with each name that its directory is known by."""
    sql = "SELECT workarea, alias FROM projects WHERE person IN (?, '') ORDER BY alias"
    return view.db.rows(sql, view.person)


def store_identity(db: Database) -> str:
    return str(db.value("SELECT hash FROM journal WHERE seq = 1"))


def proposed_wordings(db: Database, id: str, proposer: str) -> list[str]:
    """A key's held and rejected new texts for a memory. A retirement's is empty."""
    return db.column(
        "SELECT COALESCE(m.text, '') FROM targets t JOIN proposals p ON p.id = t.proposal"
        " LEFT JOIN memories m ON m.id = p.id"
        " WHERE t.target = ? AND p.proposer = ? AND p.state IN ('held', 'rejected')",
        *(id, proposer),
    )
