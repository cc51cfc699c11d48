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
        proposals = "SELECT id, memory, proposed_at FROM proposals"
        held = f"{proposals} WHERE state = 'held' AND workarea IN (?*)"
        self.db, self._key = db, key
        # A part with no workarea or person to look for is left out, since each costs a search.
        parts: list[tuple[str, list[object]]] = [(held, [list(reviewed)])]
        if read:
            status = "status" if key.administers else ""
            own = f"{held} AND (proposer = ? OR action = ?)"
            parts.append((own, [list(read), key.name, status]))
        if managed:
            parts.append((f"{held} AND action = 'status'", [list(managed)]))
        if others:
            signed = (
                f"{proposals} WHERE self_signed = 1 AND person IN (?*) AND workarea IN (?*)"
                " AND state = 'approved' AND seconder IS NULL AND action IN (?*)"
            )
            parts.append((signed, [list(others), list(reviewed), list(LASTING_ACTIONS)]))
        self.sql = " UNION ALL ".join(sql for sql, _ in parts)
        self.parameters = [value for _, values in parts for value in values]

    def count(self) -> int:
        return int(self.db.value(f"SELECT COUNT(*) FROM ({self.sql}) w", *self.parameters))

    def oldest_first(self) -> list[tuple[str, float | None, str, str]]:
        """Each one's id, and the certainty, kind and tags of its memory if it has one."""
        return self.db.rows(
            "SELECT w.id, m.certainty, COALESCE(m.kind, ''), COALESCE(m.tags, '')"
            f" FROM ({self.sql}) w LEFT JOIN memories m ON m.no = w.memory ORDER BY w.proposed_at",
            *self.parameters,
        )

    def openings(self) -> dict[str, str]:
        """How the text of each memory begins."""
        sql = f"SELECT w.id, SUBSTR(m.text, 1, 300) FROM ({self.sql}) w JOIN memories m"
        return dict(self.db.rows(f"{sql} ON m.no = w.memory", *self.parameters))

    def sessions(self) -> dict[str, int]:
        """How many of the reviewer's own sessions each memory quotes, if any."""
        rows = self.db.rows(
            f"SELECT w.id, COUNT(DISTINCT e.session) FROM ({self.sql}) w CROSS JOIN evidence v"
            " CROSS JOIN episodes e CROSS JOIN sessions s WHERE v.memory = w.id"
            " AND e.no = v.episode AND s.no = e.session AND s.person = ? GROUP BY w.id",
            *(*self.parameters, self._key.person),
        )
        return dict(rows)

    def decided(self, most: int) -> list[tuple[str, str, str, bool]]:
        """The latest memories by others that this key decided: kind, tags, opening, approved."""
        return self.db.rows(
            "SELECT m.kind, m.tags, SUBSTR(m.text, 1, 300), p.state = 'approved' FROM proposals p"
            " JOIN memories m ON m.no = p.memory WHERE p.decider = ? AND p.proposer <> p.decider"
            " AND p.policy IS NULL AND p.state IN ('approved', 'rejected')"
            f" ORDER BY p.decided_at DESC LIMIT {most}",
            self._key.name,
        )

    def per_period(self, period: int) -> dict[int, int]:
        sql = f"SELECT proposed_at / {period}, COUNT(*) FROM ({self.sql}) w GROUP BY 1"
        return dict(self.db.rows(sql, *self.parameters))


def targeted(db: Database, ids: list[str]) -> set[str]:
    """Those at which any proposal aims."""
    return set(db.column("SELECT target FROM targets WHERE target IN (?*)", ids))
