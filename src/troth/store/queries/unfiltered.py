"""What proposing and deciding must know whoever is calling. None of it is shown as it is."""

from collections.abc import Sequence

from troth.model.memory import Source
from troth.store.database import Database
from troth.store.queries.details import EVIDENCE, REPEATED_ELSEWHERE
from troth.store.queries.proposals import SELECT_RECORDS, Record


def _records(db: Database, where: str, *parameters: object) -> list[Record]:
    return [Record(*row) for row in db.rows(f"{SELECT_RECORDS} WHERE {where}", *parameters)]


def records(db: Database, ids: Sequence[str]) -> list[Record]:
    """Oldest first, and erased ones too."""
    return _records(db, "p.id IN (?*) ORDER BY p.proposed_at", list(ids))


def targets_of(db: Database, id: str) -> list[Record]:
    return _records(db, "p.id IN (SELECT target FROM targets WHERE proposal = ?)", id)


def premises_of(db: Database, id: str) -> list[Record]:
    return _records(db, "p.id IN (SELECT premise FROM evidence WHERE memory = ?)", id)


def aiming_at(db: Database, ids: Sequence[str]) -> list[Record]:
    return _records(db, "p.id IN (SELECT proposal FROM targets WHERE target IN (?*))", list(ids))


def turned_down(
    db: Database, nos: list[int], person: str, paths: list[str], since: int
) -> list[Record]:
    """Those of a person's memories that were rejected, or that have ended since a moment."""
    return _records(
        db,
        "p.id IN (SELECT id FROM memories WHERE no IN (?*)) AND p.person = ?"
        " AND p.workarea IN (?*) AND (p.state = 'rejected' OR p.ended_at > ?)",
        *(nos, person, paths, since),
    )


def texts(db: Database, nos: list[int]) -> dict[int, str]:
    return dict(db.rows("SELECT no, text FROM memories WHERE no IN (?*) ORDER BY no", nos))


def ids(db: Database, nos: list[int]) -> list[str]:
    return db.column("SELECT id FROM memories WHERE no IN (?*) ORDER BY no", nos) if nos else []


def with_fingerprint(db: Database, fingerprint: int) -> list[int]:
    return db.column("SELECT no FROM memories WHERE fingerprint = ?", fingerprint)


def same_words(db: Database, no: int | None, other: int | None) -> bool:
    both = "SELECT 1 FROM memories a, memories b WHERE a.no = ? AND b.no = ?"
    return bool(db.value(f"{both} AND a.fingerprint = b.fingerprint", no, other))


def overlapping(db: Database, nos: list[int], valid: tuple[int, int]) -> list[int]:
    """Those that are valid at some point of an interval."""
    sql = "SELECT no FROM memories WHERE no IN (?*) AND holds_from < ? AND ? < holds_until"
    return db.column(sql, nos, valid[1], valid[0]) if nos else []


def said_at(db: Database, ids: list[str]) -> dict[str, int]:
    return dict(db.rows("SELECT id, said_at FROM memories WHERE id IN (?*)", ids))


def end_dates(db: Database, nos: Sequence[int]) -> dict[int, int]:
    """When each stops being valid, of those that were superseded only from a date."""
    sql = "SELECT no, holds_until FROM memories WHERE no IN (?*) AND state = 'retired'"
    return dict(db.rows(f"{sql} AND shelf IS NOT NULL", list(nos)))


def approved_twin(db: Database, no: int, self_signed_by: str) -> str | None:
    """An approved memory beside this one that says all it does, unless others build on this one."""
    twin: str | None = db.value(
        "SELECT t.id FROM memories m JOIN memories t ON t.fingerprint = m.fingerprint"
        " JOIN proposals p ON p.id = t.id WHERE m.no = ? AND t.workarea = m.workarea"
        " AND t.state = 'approved' AND (p.shared_at IS NOT NULL OR p.person = ?)"
        " AND t.layer <= m.layer AND (m.kind <> 'procedure' OR t.kind = m.kind)"
        " AND (m.triggers IS NULL OR m.triggers = t.triggers)"
        " AND t.holds_from <= m.holds_from AND t.holds_until >= m.holds_until"
        " AND NOT EXISTS (SELECT 1 FROM targets WHERE target = m.id)"
        " AND NOT EXISTS (SELECT 1 FROM evidence WHERE premise = m.id) ORDER BY t.no",
        *(no, self_signed_by),
    )
    return twin


def proposed_quotes(
    db: Database, id: str
) -> list[tuple[str, Source, str, int, int | None, str | None]]:
    """Each one's text, source, giver, time, episode and premise."""
    return db.rows(
        "SELECT v.quote, v.source, v.given_by, v.said_at, v.episode, v.premise"
        f" FROM {EVIDENCE} WHERE v.memory = ? AND NOT {REPEATED_ELSEWHERE}"
        " ORDER BY v.seq, v.position",
        id,
    )


def cited_episodes(db: Database, id: str) -> list[int]:
    return db.column("SELECT episode FROM evidence WHERE memory = ?", id)


def has_user_evidence(db: Database, id: str) -> bool:
    """A turn that format 1's readers stored does not count: it may be a host's or an agent's.

    Nor does a bare "yes" that was quoted together with the agent's words, which the memory repeats.
    """
    return bool(
        db.value(
            "SELECT 1 FROM evidence v LEFT JOIN episodes e ON e.no = v.episode"
            " WHERE v.memory = ? AND v.source = 'user' AND COALESCE(e.unchecked, 0) = 0"
            " AND NOT EXISTS (SELECT 1 FROM evidence a JOIN evidence u ON u.memory = a.memory"
            "  AND u.seq = a.seq AND u.source = 'user' WHERE a.memory = ? AND a.episode IS NOT NULL"
            "  AND a.source IN ('agent', 'tool'))",
            *(id, id),
        )
    )


def has_signalled(db: Database, key: str, id: str) -> bool:
    return bool(db.value("SELECT 1 FROM signals WHERE memory = ? AND given_by = ?", id, key))


def target_reviewed_since(db: Database, proposal: Record) -> bool:
    sql = (
        "SELECT 1 FROM targets t JOIN signals s ON s.memory = t.target"
        " WHERE t.proposal = ? AND s.at > ? AND s.signal IN ('reinforced', 'reaffirm', 'decay')"
    )
    return bool(db.value(sql, proposal.id, proposal.proposed_at))


def earlier_edits(db: Database, id: str, proposer: str) -> list[str]:
    """The wordings that a key's held or rejected proposals give a memory; empty to retire it."""
    return db.column(
        "SELECT COALESCE(m.text, '') FROM targets t JOIN proposals p ON p.id = t.proposal"
        " LEFT JOIN memories m ON m.id = p.id"
        " WHERE t.target = ? AND p.proposer = ? AND p.state IN ('held', 'rejected')",
        *(id, proposer),
    )


def lessons_from_elsewhere(db: Database, person: str, path: str) -> dict[str, tuple[str, str]]:
    """By id, the text and trigger (JSON) of the lessons that cite no turn, like synced ones."""
    rows = db.rows(
        "SELECT m.id, m.text, m.triggers FROM memories m JOIN proposals p ON p.id = m.id"
        " WHERE m.workarea = ? AND p.person = ? AND m.kind = 'lesson' AND m.triggers IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM evidence WHERE memory = m.id AND episode IS NOT NULL)",
        *(path, person),
    )
    return {id: (text, trigger) for id, text, trigger in rows}
