"""Each person's checklist, one for each workarea. It is private and outside the journal."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from troth.store.database import Database


class Item(Struct):
    number: int
    text: str
    done: bool = False


def read(db: Database, person: str, workarea: str) -> list[Item]:
    rows = db.rows(
        "SELECT number, text, done FROM scratchpad WHERE person = ? AND workarea = ?"
        " ORDER BY number",
        *(person, workarea),
    )
    return [Item(number, text, bool(done)) for number, text, done in rows]


def owners(db: Database) -> list[tuple[str, str]]:
    """The person and workarea of every checklist that has an item."""
    return db.rows("SELECT DISTINCT person, workarea FROM scratchpad ORDER BY 1, 2")


def replace(db: Database, person: str, workarea: str, items: Iterable[Item]) -> None:
    clear(db, person, [workarea])
    db.run_many(
        "INSERT INTO scratchpad VALUES (?, ?, ?, ?, ?)",
        [(person, workarea, item.number, item.text, int(item.done)) for item in items],
    )


def clear(db: Database, person: str, workareas: Iterable[str]) -> None:
    db.run("DELETE FROM scratchpad WHERE person = ? AND workarea IN (?*)", person, list(workareas))


def rewrite(db: Database, person: str, edit: Callable[[str, str], str]) -> None:
    """Replace the text of each of the person's items with `edit(workarea, text)`."""
    rows = db.rows("SELECT workarea, number, text FROM scratchpad WHERE person = ?", person)
    db.run_many(
        "UPDATE scratchpad SET text = ? WHERE person = ? AND workarea = ? AND number = ?",
        [(edit(workarea, text), person, workarea, number) for workarea, number, text in rows],
    )
