"""Decisions as the journal has them, for taking them back. None of it is shown as it is."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from troth.model import events
from troth.store import entries, texts
from troth.store.database import Database
from troth.store.journal import decode_event

_ACTIONS = ["proposal.decided", "proposal.seconded", "proposal.undone"]
_BATCH = 200


class Taken(NamedTuple):
    seq: int
    by: str
    event: events.Decided | events.Seconded

    @property
    def act(self) -> int:
        """The first entry of the call that made it. In format 1, each decision was its own call."""
        return self.event.act or self.seq


def in_effect(db: Database) -> Iterator[Taken]:
    """Each proposal's latest decision that has not been taken back, newest first."""
    undone, passed, seq = Counter[str](), set(), 2**62
    while rows := db.rows(
        "SELECT seq, actor, body FROM journal WHERE seq < ? AND action IN (?*)"
        f" ORDER BY seq DESC LIMIT {_BATCH}",
        *(seq, _ACTIONS),
    ):
        for seq, by, body in rows:
            event = decode_event(body)
            if isinstance(event, events.Undone):
                undone[event.id] += 1
            elif isinstance(event, events.Decided | events.Seconded):
                if undone[event.id]:
                    undone[event.id] -= 1
                elif event.id not in passed:
                    passed.add(event.id)
                    yield Taken(seq, by, event)


def entries_between(db: Database, first: int, last: int) -> list[events.Event]:
    found = entries.select(db, "seq >= ? AND seq <= ? ORDER BY seq", first, last)
    return [decode_event(entry.body) for entry in found]


def drop_reason(db: Database, id: str) -> events.Digest | None:
    """Delete the words that were given with a decision, and return their digest."""
    digest: events.Digest | None = db.value("SELECT verdict FROM proposals WHERE id = ?", id)
    texts.delete(db, [digest] if digest else [])
    return digest


def recorded_since(db: Database, nos: Collection[int] | None, moment: int) -> list[int]:
    """Those of the memories that are newer than a moment; with none named, the newest if it is."""
    among = "no = (SELECT MAX(no) FROM memories)" if nos is None else "no IN (?*)"
    bound = [] if nos is None else [list(nos)]
    return db.column(f"SELECT no FROM memories WHERE {among} AND recorded_at > ?", *bound, moment)
