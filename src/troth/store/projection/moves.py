"""The entry that moves sessions and memories to another workarea, with their history."""

from troth.model import events
from troth.model.claim import Claim, opposed
from troth.model.workarea import related
from troth.store.projection.change import Change, handles
from troth.store.view import NEVER


@handles
def _moved(change: Change, event: events.Moved) -> None:
    db, to = change.db, event.target
    db.run("UPDATE sessions SET workarea = ? WHERE no IN (?*)", to, event.sessions)
    db.run("UPDATE proposals SET workarea = ? WHERE id IN (?*)", to, event.proposals)
    nos = db.column(
        "UPDATE memories SET workarea = ?, changed = ? WHERE id IN (?*) RETURNING no",
        *(to, change.seq, event.proposals),
    )
    # Everything keeps its audience: what was one person's, or unreviewed, stays so.
    for old, audience in db.rows(
        "SELECT no, audience FROM shelves WHERE workarea = ? ORDER BY no", event.source
    ):
        new = change.shelf(to, audience)
        db.run(
            "UPDATE episodes SET shelf = ?, changed = ? WHERE session IN (?*) AND shelf = ?",
            *(new, change.seq, event.sessions, old),
        )
        db.run("UPDATE memories SET shelf = ? WHERE no IN (?*) AND shelf = ?", new, nos, old)
        db.run("UPDATE standings SET shelf = ? WHERE memory IN (?*) AND shelf = ?", new, nos, old)
    review_disputes(change, nos, to)
    # What was erased from the source stays out of wherever its sessions or its erased memories go.
    erased = "SELECT 1 FROM memories WHERE no IN (?*) AND state = 'erased' LIMIT 1"
    if event.sessions or event.joined or db.value(erased, nos):
        db.run(
            "INSERT INTO blocked SELECT fingerprint, person, words, opening, CAST(? AS TEXT)"
            " FROM blocked WHERE workarea = ? AND person = ? ON CONFLICT DO NOTHING",
            *(to, event.source, event.person),
        )
    if event.joined:
        for table in ("projects", "checkouts"):
            db.run(
                f"UPDATE {table} SET workarea = ? WHERE workarea = ? AND person = ?",
                *(to, event.source, event.person),
            )
        db.run("UPDATE workareas SET joined = ? WHERE path = ?", to, event.source)
        db.run("UPDATE workareas SET joined = NULL WHERE path = ?", to)


def review_disputes(change: Change, nos: list[int], to: str) -> None:
    """Claims conflict only where both apply, and a move changes where that is."""
    db = change.db
    known = set()
    for later, earlier, one, other in db.rows(
        "SELECT d.memory, d.other, a.workarea, b.workarea FROM disputes d"
        " JOIN memories a ON a.no = d.memory JOIN memories b ON b.no = d.other"
        " WHERE d.until = ? AND (d.memory IN (?*) OR d.other IN (?*))",
        *(NEVER, nos, nos),
    ):
        known.add((later, earlier))
        if not related(one, other):
            change.settle("memory = ? AND other = ?", later, earlier)
    for no, other, workarea, about, token, value, negated, other_value, other_negated in db.rows(
        "SELECT a.no, b.no, b.workarea, a.about, a.token, a.value, a.negated, b.value, b.negated"
        " FROM memories a JOIN memories b ON b.about = a.about AND b.token = a.token"
        " WHERE a.no IN (?*) AND a.about IS NOT NULL AND b.about IS NOT NULL"
        " AND a.shelf IS NOT NULL AND b.shelf IS NOT NULL"
        " AND a.holds_from < b.holds_until AND b.holds_from < a.holds_until ORDER BY 1, 2",
        nos,
    ):
        pair = max(no, other), min(no, other)
        claim = Claim(about, token, value, bool(negated))
        rival = Claim(about, token, other_value, bool(other_negated))
        if pair not in known and related(to, workarea) and opposed(claim, rival):
            known.add(pair)
            change.dispute(*pair, "claim")
