"""How far a person's earlier runs got, and what their home has shared and synced."""

from collections.abc import Callable

from troth.model import NamedTuple
from troth.store.database import Database


class Cursor(NamedTuple):
    person: str
    topic: str
    name: str
    position: str


def of_topic(db: Database, person: str, topic: str) -> dict[str, str]:
    sql = "SELECT name, position FROM cursors WHERE person = ? AND topic = ?"
    return dict(db.rows(sql, person, topic))


def named(db: Database, person: str, topic: str, names: list[str]) -> dict[str, str]:
    sql = "SELECT name, position FROM cursors WHERE person = ? AND topic = ? AND name IN (?*)"
    return dict(db.rows(sql, person, topic, names))


def outside(db: Database, topic: str) -> list[Cursor]:
    """Everyone's cursors, except those of one topic."""
    rows = db.rows("SELECT * FROM cursors WHERE topic <> ? ORDER BY 1, 2, 3", topic)
    return [Cursor(*row) for row in rows]


def put(db: Database, *cursors: Cursor) -> None:
    db.run_many(
        "INSERT INTO cursors VALUES (?, ?, ?, ?)"
        " ON CONFLICT (person, topic, name) DO UPDATE SET position = excluded.position",
        cursors,
    )


def erase(db: Database, person: str, is_erased: Callable[[str], bool]) -> None:
    """Drop those of the person's cursors that have erased words in their name or position.

    Only a client's can have any. The others hold ids and numbers, which syncing depends on.
    """
    sql = "SELECT topic, name, position FROM cursors WHERE person = ? AND topic LIKE ?"
    rows = db.rows(sql, person, "client:%")
    gone = [(person, topic, name) for topic, name, at in rows if is_erased(f"{name}\n{at}")]
    db.run_many("DELETE FROM cursors WHERE person = ? AND topic = ? AND name = ?", gone)
