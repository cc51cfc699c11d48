"""The proposals in a key's inbox. Hooks count them, so this stays light."""

from collections.abc import Collection

from troth.model import NamedTuple
from troth.model.access import Key
from troth.model.review import LASTING_ACTIONS
from troth.store.database import Database


class Waiting(NamedTuple):
    """What the order of the inbox goes by. A change that carries no memory has only an id."""

    id: str
    certainty: float | None
    kind: str | None
    tags: str | None
    opening: str | None  # of its text
    sessions: int  # of the reviewer's own, that it quotes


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
        self.db, self._key = db, key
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

    def oldest_first(self) -> list[Waiting]:
        rows = self.db.rows(
            "SELECT w.id, m.certainty, m.kind, m.tags, SUBSTR(m.text, 1, 300),"
            " (SELECT COUNT(DISTINCT e.session) FROM evidence v JOIN episodes e ON e.no = v.episode"
            "  JOIN sessions s ON s.no = e.session WHERE v.memory = w.id AND s.person = ?)"
            f" FROM ({self.sql}) w LEFT JOIN memories m ON m.id = w.id ORDER BY w.proposed_at",
            *(self._key.person, *self.parameters),
        )
        return list(map(Waiting._make, rows))

    def decided(self, most: int) -> list[tuple[str, str, str, bool]]:
        """The latest memories by others that this key decided: kind, tags, opening, approved."""
        rows = self.db.rows(
            "SELECT m.kind, m.tags, SUBSTR(m.text, 1, 300), p.state FROM proposals p"
            " JOIN memories m ON m.no = p.memory WHERE p.decider = ? AND p.proposer <> p.decider"
            " AND p.policy IS NULL AND p.state IN ('approved', 'rejected')"
            f" ORDER BY p.decided_at DESC LIMIT {most}",
            self._key.name,
        )
        return [(kind, tags, text, state == "approved") for kind, tags, text, state in rows]

    def per_period(self, period: int) -> dict[int, int]:
        sql = f"SELECT proposed_at / {period}, COUNT(*) FROM ({self.sql}) w GROUP BY 1"
        return dict(self.db.rows(sql, *self.parameters))
