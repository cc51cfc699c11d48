"""Writing and deleting the texts that the journal names. Queries read them from `texts`."""

from collections.abc import Container, Sequence

from troth.store.database import Database, Row


def add(db: Database, rows: Sequence[Row], of_tools: Container[int] = ()) -> None:
    """A row is a digest, a salt and a text. `of_tools` has the places of tools' turns in `rows`."""
    db.run_many("INSERT INTO texts VALUES (?, ?, ?)", rows)
