"""Applying an entry to the tables, and the steps that several kinds of entry share."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

from troth.model.events import CheckoutSeen, Digest, Erased, Event, Moved, ProjectBound
from troth.model.workarea import is_user
from troth.store.chain import Entry
from troth.store.database import Database
from troth.store.view import NEVER

E = TypeVar("E")
W = TypeVar("W", bound=msgspec.Struct)


class Change:
    """The entries of one transaction, each in turn. A handler finds its own entry's fields here."""

    def __init__(
        self, db: Database, texts: Database | None = None, left: dict[Digest, Digest] | None = None
    ) -> None:
        """`left` names what later erasures left of a text."""
        self.db = db
        self._texts, self._left = texts or db, left or {}
        # Texts that were stored for the next entry, which need not be read back.
        self.at_hand: dict[Digest, str] = {}
        self._shelves: dict[tuple[str, str], int] = {}
        self.shelves_made = 0
        self.newly_disputed: set[int] = set()

    def apply(self, entry: Entry, event: Event) -> bool:
        """Update the tables, and say whether the directory changed."""
        self.seq, self.at, self.actor = entry.seq, entry.at, entry.actor
        self.directory_changed = isinstance(event, Erased | ProjectBound | CheckoutSeen | Moved)
        HANDLERS[type(event)](self, event)
        self.at_hand.clear()
        return self.directory_changed

    def text(self, digest: str | None) -> str | None:
        if digest in self.at_hand:
            return self.at_hand[digest]
        body: str | None = digest and self._texts.value(
            "SELECT body FROM texts WHERE digest = ?", self._left.get(digest, digest)
        )
        return body

    def texts(self, digests: list[str]) -> dict[str, str]:
        """Those of which anything is left."""
        names = {self._left.get(digest, digest): digest for digest in digests}
        rows = self._texts.rows("SELECT digest, body FROM texts WHERE digest IN (?*)", list(names))
        return {names[name]: body for name, body in rows}

    def words(self, digest: str | None, shape: type[W]) -> W:
        return msgspec.json.decode(self.text(digest) or "{}", type=shape)

    def insert(self, table: str, **columns: object) -> None:
        self.db.run(_insertion(table, *columns), *columns.values())

    def shelf(self, workarea: str, audience: str) -> int:
        if no := self._shelves.get((workarea, audience)):
            return no
        sql = "SELECT no FROM shelves WHERE workarea = ? AND audience = ?"
        if (no := self.db.value(sql, workarea, audience)) is None:
            no = 1 + int(self.db.value("SELECT MAX(no) FROM shelves") or 0)
            self.insert("shelves", no=no, workarea=workarea, audience=audience)
            self.directory_changed |= not is_user(workarea)
            self.shelves_made += 1
        self._shelves[workarea, audience] = no
        return no

    def stand(self, no: int, state: str, shelf: int | None, holds_until: int = NEVER) -> None:
        """Move a memory to a shelf, or off them all. Where it stood before stays on record."""
        self.db.run(
            "UPDATE memories SET state = ?, shelf = ?, changed = ?,"
            " holds_until = CASE WHEN holds_until < ? THEN holds_until ELSE ? END WHERE no = ?",
            *(state, shelf, self.seq, holds_until, holds_until, no),
        )
        self.db.run(
            "UPDATE standings SET until = ? WHERE memory = ? AND until = ?", self.at, no, NEVER
        )
        if shelf is not None:
            self.db.run(
                "INSERT INTO standings SELECT no, shelf, CAST(? AS BIGINT), CAST(? AS BIGINT),"
                " holds_from, holds_until FROM memories WHERE no = ?",
                *(self.at, NEVER, no),
            )

    def dispute(self, later: int, earlier: int, cause: str) -> None:
        self.newly_disputed.add(later)
        self.insert(
            "disputes", memory=later, other=earlier, cause=cause, since=self.at, until=NEVER
        )

    def settle(self, where: str, *parameters: object) -> None:
        sql = f"UPDATE disputes SET until = ? WHERE until = ? AND {where}"
        self.db.run(sql, self.at, NEVER, *parameters)


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


HANDLERS: dict[type, Callable[[Change, Any], None]] = {}


def handles(handler: Callable[[Change, E], None]) -> Callable[[Change, E], None]:
    HANDLERS[handler.__annotations__["event"]] = handler
    return handler
