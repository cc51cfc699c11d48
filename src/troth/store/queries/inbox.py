"""The proposals in a key's inbox. Hooks count them, so this stays light."""

from collections.abc import Collection

from troth.model.access import Key
from troth.model.review import LASTING_ACTIONS
from troth.store.database import Database


class Inbox:
    """All that is held where the key reviews, and its own held proposals where it only reads.

    An admin also meets moves of status, and a reviewer what others have self-signed.
    """

    def __init__(
        self,
        db: Database,
        key: Key,
        *,
        reviewed: Collection[str],
        read: Collection[str],
        managed: Collection[str],
        others: Collection[str],
    ) -> None:
        held = "SELECT id, proposed_at FROM proposals WHERE state = 'held' AND workarea IN (?*)"
        self.db = db
        self.sql = (
            f"{held} UNION ALL {held} AND (proposer = ? OR action = ?)"
            f" UNION ALL {held} AND action = 'status'"
            " UNION ALL SELECT id, proposed_at FROM proposals WHERE self_signed = 1"
            " AND person IN (?*) AND workarea IN (?*) AND state = 'approved' AND seconder IS NULL"
            " AND action IN (?*)"
        )
        self.parameters = [
            list(reviewed),
            *(list(read), key.name, "status" if key.administers else ""),
            list(managed),
            *(list(others), list(reviewed), list(LASTING_ACTIONS)),
        ]

    def count(self) -> int:
        return int(self.db.value(f"SELECT COUNT(*) FROM ({self.sql}) w", *self.parameters))

    def per_period(self, period: int) -> dict[int, int]:
        sql = f"SELECT proposed_at / {period}, COUNT(*) FROM ({self.sql}) w GROUP BY 1"
        return dict(self.db.rows(sql, *self.parameters))
