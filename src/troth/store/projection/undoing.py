"""The entry that takes a decision back. All that a decision did bears its time, and is found so."""

from troth.model import events
from troth.store.projection.change import Change, handles
from troth.store.projection.moves import review_disputes
from troth.store.projection.proposals import end
from troth.store.view import DECISION, NEVER


@handles
def _undone(change: Change, event: events.Undone) -> None:
    db, id = change.db, event.id
    moments = "SELECT decided_at, shared_at FROM proposals WHERE id = ?"
    [(decided_at, shared_at)] = db.rows(moments, id)
    then = shared_at if event.second else decided_at
    aimed = db.column("SELECT target FROM targets WHERE proposal = ?", id)
    # A successor that was approved earlier took over the target, and gives it up again.
    heirs = db.column("SELECT DISTINCT proposal FROM targets WHERE since = ?", then)
    touched = sorted({id, *aimed, *heirs})
    db.run(
        f"INSERT INTO reopened SELECT id, CAST(? AS BIGINT), {', '.join(DECISION)} FROM proposals"
        " WHERE id IN (?*) AND state <> 'erased'",
        *(change.at, touched),
    )
    if event.second:
        db.run("UPDATE proposals SET seconder = NULL, shared_at = NULL WHERE id = ?", id)
    else:
        _reopen(change, id, then, aimed)
        db.run("DELETE FROM targets WHERE since = ?", then)
        db.run(
            "UPDATE proposals SET action = 'add' WHERE id IN (?*) AND action = 'supersede'"
            " AND id NOT IN (SELECT proposal FROM targets WHERE proposal IN (?*))",
            *(heirs, heirs),
        )
    _stand_as_before(change, touched, then)
    for later, earlier in event.suspects:
        _dispute_again(change, later, earlier, "suspected")
    for each in event.ends:
        end(change, each, None)


def _reopen(change: Change, id: str, then: int, aimed: list[str]) -> None:
    db = change.db
    # A repeat ended as it was approved, just after it reinforced its twin.
    # The twin keeps the quote, which is of the same words.
    db.run(
        "DELETE FROM signals WHERE seq = (SELECT MAX(s.seq) FROM proposals p"
        " JOIN memories m ON m.id = p.id JOIN memories twin ON twin.fingerprint = m.fingerprint"
        " JOIN signals s ON s.memory = twin.id AND s.given_by = p.decider AND s.at < p.decided_at"
        " WHERE p.id = ? AND p.shared_at = p.ended_at AND twin.id <> m.id)",
        id,
    )
    db.run(
        "UPDATE proposals SET state = 'held', decider = NULL, decided_at = NULL, policy = NULL,"
        " self_signed = 0, reason = NULL, verdict = NULL, shared_at = NULL, ended_at = NULL"
        " WHERE id = ?",
        id,
    )
    db.run(
        "UPDATE proposals SET state = CASE WHEN decided_at IS NULL THEN 'held' ELSE 'approved' END,"
        " ended_at = NULL WHERE id IN (?*) AND ended_at = ? AND state = 'retired'",
        *(aimed, then),
    )
    db.run("DELETE FROM signals WHERE memory IN (?*) AND at = ?", aimed, then)
    change.settle("since = ?", then)
    for pair in db.rows("SELECT memory, other, cause FROM disputes WHERE until = ?", then):
        _dispute_again(change, *pair)


def _dispute_again(change: Change, later: int, earlier: int, cause: str) -> None:
    still = "SELECT 1 FROM disputes WHERE memory = ? AND other = ? AND until = ?"
    if not change.db.value(still, later, earlier, NEVER):
        change.dispute(later, earlier, cause)


def _stand_as_before(change: Change, ids: list[str], then: int | None) -> None:
    for no, state, workarea, shelf, holds_from, holds_until in change.db.rows(
        "SELECT m.no, p.state, m.workarea, s.shelf, s.holds_from, s.holds_until FROM memories m"
        " JOIN proposals p ON p.id = m.id JOIN standings s ON s.memory = m.no"
        " WHERE m.id IN (?*) AND s.until = ? AND s.since < s.until ORDER BY m.no",
        *(ids, then),
    ):
        change.db.run(
            "UPDATE memories SET holds_from = ?, holds_until = ? WHERE no = ?",
            *(holds_from, holds_until, no),
        )
        change.stand(no, state, shelf)
        review_disputes(change, [no], workarea)
