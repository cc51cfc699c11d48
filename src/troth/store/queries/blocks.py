"""The fingerprints that keep erased words out.

Each applies in its workarea, below it, and above it, since what is said above reaches it. It does
not apply in another project.
"""

from collections.abc import Collection

from troth.model.workarea import lineage
from troth.store.database import Database, Row


def _related(db: Database, path: str, sql: str, *parameters: object, rest: str = "") -> list[Row]:
    related = "(workarea IN (?*) OR SUBSTR(workarea, 1, CAST(? AS INTEGER)) = ?)"
    above, below = list(lineage(path)), f"{path}."
    return db.rows(f"{sql} AND {related} {rest}", *parameters, above, len(below), below)


def blocked(db: Database, path: str, fingerprints: Collection[int]) -> set[int]:
    sql = "SELECT fingerprint FROM blocked WHERE fingerprint IN (?*)"
    return {found for (found,) in _related(db, path, sql, list(fingerprints))}


def has_phrases(db: Database, person: str, path: str) -> bool:
    sql = "SELECT 1 FROM blocked WHERE person = ? AND words > 0"
    return bool(_related(db, path, sql, person, rest="LIMIT 1"))


def phrases(db: Database, person: str, path: str, openings: list[int]) -> list[Row]:
    """The fingerprint, length in words and opening of each phrase that opens in these ways."""
    sql = (
        "SELECT fingerprint, words, opening FROM blocked"
        " WHERE person = ? AND words > 0 AND opening IN (?*)"
    )
    return _related(db, path, sql, person, openings)
