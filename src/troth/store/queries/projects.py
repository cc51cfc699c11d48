"""Workareas, and the places that lead to them."""

from collections.abc import Sequence

from troth.model.project import Binding, Checkout, Seen, checkout_in, value_of
from troth.store.database import Database


def bearing_on(
    db: Database, person: str, aliases: Sequence[str], inside: Sequence[str]
) -> tuple[list[Binding], list[Seen]]:
    """All the records of each workarea that has one of a place's aliases, folders or dates."""
    checkout = checkout_in(aliases)
    folders = [tree.removeprefix("tree:") for tree in inside]
    folders += filter(None, (value_of(aliases, "clone:"), value_of(aliases, "folder:")))
    paths = db.column(
        "SELECT workarea FROM projects WHERE person IN (?, '') AND alias IN (?*)"
        " UNION SELECT workarea FROM checkouts WHERE person = ? AND born = ?"
        " UNION SELECT workarea FROM checkouts WHERE person = ? AND path IN (?*)",
        *(person, [*aliases, *inside], person, checkout.born if checkout else -1, person, folders),
    )
    if not paths:
        return [], []
    bindings = db.rows(
        "SELECT alias, workarea, person, since FROM projects"
        " WHERE workarea IN (?*) AND person IN (?, '')",
        *(paths, person),
    )
    seen = db.rows(
        "SELECT born, inode, remote, path, workarea, since FROM checkouts"
        " WHERE workarea IN (?*) AND person = ?",
        *(paths, person),
    )
    return [Binding(*row) for row in bindings], [Seen(Checkout(*r[:4]), *r[4:]) for r in seen]


def aliases(db: Database, person: str) -> list[tuple[str, str]]:
    """Each alias that leads somewhere for a person, with its workarea."""
    sql = "SELECT alias, workarea FROM projects WHERE person IN (?, '') ORDER BY alias"
    return db.rows(sql, person)


def crew(db: Database, path: str) -> str | None:
    body: str | None = db.value(
        "SELECT t.body FROM workareas w JOIN texts t ON t.digest = w.crew WHERE w.path = ?", path
    )
    return body


def any_held(db: Database, paths: list[str]) -> bool:
    sql = "SELECT 1 FROM proposals WHERE state = 'held' AND workarea IN (?*) LIMIT 1"
    return bool(db.value(sql, paths))


def emptied(db: Database) -> set[str]:
    """The workareas that were joined to another, and have had nothing since."""
    return set(
        db.column(
            "SELECT path FROM workareas WHERE joined IS NOT NULL"
            " AND path NOT IN (SELECT workarea FROM sessions WHERE erased = 0)"
            " AND path NOT IN (SELECT workarea FROM projects)"
            " AND path NOT IN (SELECT workarea FROM checkouts)"
            " AND NOT EXISTS (SELECT 1 FROM shelves s JOIN memories m ON m.shelf = s.no"
            " WHERE s.workarea = path)"
        )
    )
