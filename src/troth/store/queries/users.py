"""An application's users: their keys, and what is known of them. Hooks import this."""

from troth.model import NamedTuple
from troth.store.database import Database
from troth.store.view import View


class UserKey(NamedTuple):
    workarea: str
    follows: str  # the key that issued it


class Known(NamedTuple):
    no: int
    id: str
    text: str
    state: str
    kind: str
    layer: str
    tags: str  # JSON
    said_at: int


def key(db: Database, secret_hash: str) -> UserKey | None:
    row = db.row("SELECT workarea, follows FROM user_keys WHERE secret_hash = ?", secret_hash)
    return UserKey(*row) if row else None


def count_keys(db: Database, path: str) -> int:
    return int(db.value("SELECT COUNT(*) FROM user_keys WHERE workarea = ?", path))


def any_in(db: Database, application: str) -> bool:
    sql = "SELECT 1 FROM shelves WHERE SUBSTR(workarea, 1, CAST(? AS INTEGER)) = ? LIMIT 1"
    return bool(db.value(sql, len(application) + 2, f"{application}.@"))


def with_held(db: Database) -> list[str]:
    """The workareas of the users who have something that waits for review."""
    return db.column(
        "SELECT DISTINCT workarea FROM proposals WHERE state = 'held' AND workarea LIKE '%@%'"
    )


def user_workareas(db: Database, ids: list[str]) -> list[str]:
    """Those of users that these ids are in. The visibility rule then decides what is shown."""
    return db.column("SELECT workarea FROM proposals WHERE id IN (?*) AND workarea LIKE '%@%'", ids)


def known(view: View, nos: list[int] | None = None) -> list[Known]:
    """The memories in view, or some of them. Newest first."""
    columns = ", ".join(f"m.{name}" for name in Known._fields)
    where, bound = ("TRUE", []) if nos is None else ("m.no IN (?*)", [nos])
    return [Known(*row) for row in view.select(columns, where, *bound, rest="ORDER BY m.no DESC")]


def ever_had(view: View, path: str) -> list[str]:
    """The ids of all the memories that a user's workarea has or had. Oldest first."""
    sql = "SELECT id FROM memories WHERE workarea = ? AND workarea LIKE '%@%' ORDER BY no"
    return view.db.column(sql, path) if path in view.scope.workareas else []
