"""Logins to the console and the links that give them, by the hash of their token."""

from typing import NamedTuple

from troth.store.database import Database


class Login(NamedTuple):
    secret_hash: str  # of the key that logged in; empty for the owner, who has no secret
    expires_at: int


def add(db: Database, kind: str, token_hash: str, login: Login) -> None:
    db.run("INSERT INTO logins VALUES (?, ?, ?, ?)", token_hash, kind, *login)


def find(db: Database, kind: str, token_hash: str) -> Login | None:
    sql = "SELECT secret_hash, expires_at FROM logins WHERE token_hash = ? AND kind = ?"
    row = db.row(sql, token_hash, kind)
    return Login(*row) if row else None


def take(db: Database, kind: str, token_hash: str) -> Login | None:
    """Find it and remove it."""
    sql = "DELETE FROM logins WHERE token_hash = ? AND kind = ? RETURNING secret_hash, expires_at"
    row = db.row(sql, token_hash, kind)
    return Login(*row) if row else None


def drop_all_of(db: Database, secret_hash: str) -> None:
    db.run("DELETE FROM logins WHERE secret_hash = ?", secret_hash)


def drop_expired(db: Database, now: int) -> None:
    db.run("DELETE FROM logins WHERE expires_at < ?", now)
