"""The table of a model's jobs: how far it has read, which worker has each, and what it cost."""

from typing import NamedTuple

from troth.store.database import Database


class JobRow(NamedTuple):
    session: int
    person: str
    position: int = 0
    skip: int = 0
    holder: str | None = None  # the worker that has the lease
    leased_until: int = 0
    error: str | None = None
    retry_at: int = 0
    calls: int = 0
    tokens: int = 0


_COLUMNS = ", ".join(JobRow._fields)


def of_person(db: Database, person: str) -> list[JobRow]:
    return [*map(JobRow._make, db.rows(f"SELECT {_COLUMNS} FROM jobs WHERE person = ?", person))]


def find(db: Database, session: int, person: str) -> JobRow | None:
    row = db.row(f"SELECT {_COLUMNS} FROM jobs WHERE session = ? AND person = ?", session, person)
    return JobRow(*row) if row else None


def save(db: Database, job: JobRow) -> None:
    changes = ", ".join(f"{name} = excluded.{name}" for name in JobRow._fields[2:])
    db.run(
        f"INSERT INTO jobs ({_COLUMNS}) VALUES ({', '.join('?' for _ in job)})"
        f" ON CONFLICT (session, person) DO UPDATE SET {changes}",
        *job,
    )


def renew(db: Database, person: str, worker: str, until: int) -> None:
    sql = "UPDATE jobs SET leased_until = ? WHERE person = ? AND holder = ?"
    db.run(sql, until, person, worker)
