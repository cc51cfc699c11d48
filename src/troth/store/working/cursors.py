"""How far a person's earlier runs got. Losing a cursor costs only repeated work."""

from collections.abc import Iterable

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


def of_person(db: Database, person: str) -> list[Cursor]:
    return [Cursor(*row) for row in db.rows("SELECT * FROM cursors WHERE person = ?", person)]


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


def drop(db: Database, cursors: Iterable[Cursor]) -> None:
    db.run_many(
        "DELETE FROM cursors WHERE person = ? AND topic = ? AND name = ?",
        [cursor[:3] for cursor in cursors],
    )
