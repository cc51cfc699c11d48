"""The journal's entries. None holds anyone's words; the caller decides who is shown which."""

from collections.abc import Iterator

from troth.store.database import Database
from troth.store.view import NEVER

_BATCH = 200


def newest_first(
    db: Database, before: int, about: list[str]
) -> Iterator[list[tuple[int, str, str, str]]]:
    """Batches of time, actor, action and body: of all entries, or those `about` some ids."""
    mentions = " OR ".join(["body LIKE ?"] * len(about)) or "TRUE"
    seq = NEVER
    while rows := db.rows(
        "SELECT seq, at, actor, action, body FROM journal"
        f" WHERE seq < ? AND at < ? AND ({mentions}) ORDER BY seq DESC LIMIT {_BATCH}",
        *(seq, before, *(f'%"id":"{id}"%' for id in about)),
    ):
        seq = rows[-1][0]
        yield [row[1:] for row in rows]
