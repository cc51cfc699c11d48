"""What a memory folder shows besides memories: its projects, its sessions and its layouts."""

from troth.model import NamedTuple
from troth.store.database import Database
from troth.store.pairs import grouped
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
        *(view.person, list(view.scope.workareas.intersection(paths))),
    )
    return [*map(Session._make, rows)]


def yields(view: View, paths: list[str]) -> dict[int, list[Yield]]:
    """The memories that quote each of those sessions. One that has ended comes without its text."""
    rows = view.db.rows(
        "SELECT DISTINCT s.no, m.no, m.id,"
        " CASE WHEN m.state IN ('held', 'approved') THEN m.text ELSE '' END, m.state, p.decider"
        " FROM evidence v JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
        " JOIN memories m ON m.id = v.memory JOIN proposals p ON p.id = m.id"
        f" WHERE {_READ} AND (m.state IN ('retired', 'rejected') OR +m.shelf IN (?*)) ORDER BY 2",
        *(view.person, paths, list(view.shelves)),
    )
    return grouped((session, Yield(*memory)) for session, _, *memory in rows)


File = tuple[str, str, int]  # person, workarea, and the fingerprint of the file's name

_VERSIONS = 20  # of one file, that a citation can still be checked against
_OF_FILE = "person = ? AND workarea = ? AND file = ?"


def layout(db: Database, file: File, at: int) -> list[str] | None:
    """The id on each line as the file was at a moment, or an empty string."""
    sql = f"SELECT ids FROM layouts WHERE {_OF_FILE} AND at <= ? ORDER BY at DESC LIMIT 1"
    ids = db.value(sql, *file, at)
    return None if ids is None else ids.split(" ")


def save_layout(db: Database, file: File, at: int, lines: list[str]) -> None:
    ids = " ".join(lines)
    earlier = db.rows(f"SELECT at, ids FROM layouts WHERE {_OF_FILE} ORDER BY at DESC", *file)
    if ids != earlier[0][1] if earlier else any(lines):
        db.run("INSERT INTO layouts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *file, at, ids)
        for old, _ in earlier[_VERSIONS - 1 :]:
            db.run(f"DELETE FROM layouts WHERE {_OF_FILE} AND at = ?", *file, old)
