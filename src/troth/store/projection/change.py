"""One entry being applied, and the steps that several kinds of entry share."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from troth.model.workarea import is_user
from troth.store.chain import Entry
from troth.store.database import Database
from troth.store.view import NEVER

E = TypeVar("E")
W = TypeVar("W", bound=msgspec.Struct)


class Change:
    def __init__(
        self,
        db: Database,
        texts: Database,
        left: dict[str, str],
        at_hand: dict[str, str],
        entry: Entry,
    ) -> None:
        self.db = db
        self._texts, self._left, self._at_hand = texts, left, at_hand
        self.seq, self.at, self.actor = entry.seq, entry.at, entry.actor
        self.directory_changed = False

    def text(self, digest: str | None) -> str | None:
        if digest in self._at_hand:
            return self._at_hand[digest]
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
        marks = ", ".join("?" * len(columns))
        self.db.run(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values()
        )

    def shelf(self, workarea: str, audience: str) -> int:
        no: int | None = self.db.value(
            "SELECT no FROM shelves WHERE workarea = ? AND audience = ?", workarea, audience
        )
        if no is None:
            no = 1 + int(self.db.value("SELECT MAX(no) FROM shelves") or 0)
            self.insert("shelves", no=no, workarea=workarea, audience=audience)
            self.directory_changed |= not is_user(workarea)
        return no

    def stand(self, no: int, state: str, shelf: int | None, holds_until: int = NEVER) -> None:
        """Move a memory to a shelf, or off them all. Where it stood before stays on record."""
        holds = self.db.rows(
            "UPDATE memories SET state = ?, shelf = ?, changed = ?,"
            " holds_until = CASE WHEN holds_until < ? THEN holds_until ELSE ? END"
            " WHERE no = ? RETURNING holds_from, holds_until",
            *(state, shelf, self.seq, holds_until, holds_until, no),
        )[0]
        self.db.run(
            "UPDATE standings SET until = ? WHERE memory = ? AND until = ?", self.at, no, NEVER
        )
        if shelf is not None:
            self.db.run(
                "INSERT INTO standings VALUES (?, ?, ?, ?, ?, ?)", no, shelf, self.at, NEVER, *holds
            )


HANDLERS: dict[type, Callable[[Change, Any], None]] = {}


def handles(handler: Callable[[Change, E], None]) -> Callable[[Change, E], None]:
    HANDLERS[handler.__annotations__["event"]] = handler
    return handler
