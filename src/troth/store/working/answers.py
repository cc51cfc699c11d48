"""The answers to writes that came with an Idempotency-Key, kept in case they are sent again."""

from typing import NamedTuple

from troth.store.database import Database


class Answer(NamedTuple):
    request_hash: str
    body: str  # empty if it must not be kept
    given_at: int


def find(db: Database, key_name: str, name: str) -> Answer | None:
    sql = "SELECT request_hash, body, given_at FROM answers WHERE key_name = ? AND name = ?"
    row = db.row(sql, key_name, name)
    return Answer(*row) if row else None


def add(db: Database, key_name: str, name: str, answer: Answer) -> bool:
    """False if that key already has an answer under the name."""
    sql = "INSERT INTO answers VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
    return bool(db.rows(sql, key_name, name, *answer))


def drop_before(db: Database, moment: int) -> None:
    db.run("DELETE FROM answers WHERE given_at < ?", moment)


def drop_all(db: Database) -> None:
    """For an erasure, since an answer may quote a memory."""
    db.run("DELETE FROM answers")
