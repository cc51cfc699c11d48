"""What an erasure may take or cut.

These read past the visibility rule, because a person erases their words wherever they went. The
receipt names only what `lookup.visible` allows.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from troth.model.claim import JOINT
from troth.model.memory import State
from troth.store.database import Database
from troth.store.queries.storing import Session, select_sessions

_MANY_CLUES = 64  # with more, reading every text is the quicker way
_PAGE = 500


class Item(NamedTuple):
    """A memory, or with no fingerprint a proposed change."""

    id: str
    workarea: str
    state: State
    person: str
    shared_at: int | None
    fingerprint: int | None
    about: str | None
    text: str
    words: str  # its text, and every other word that it holds
    branch: str | None
    content: str | None


class Quote(NamedTuple):
    memory: str
    digest: str | None
    episode: int | None
    source: str
    given_by: str
    said_at: int
    text: str


class Note(NamedTuple):
    proposal: str
    person: str
    content: str
    note: str | None
    first_name: str | None
    second_name: str | None
    decider: str | None
    verdict: str
    reason: str | None


class Turn(NamedTuple):
    no: int
    session: int
    session_name: str
    person: str
    workarea: str
    role: str
    fingerprint: int
    digest: str
    text: str


class Aside(NamedTuple):
    """A speaker's name, a summary, a crew or a patch's name."""

    digest: str
    kind: str
    session: int | None
    workarea: str
    actor: str
    text: str


def _mentioning(column: str, clues: Collection[str] | None) -> tuple[str, list[str]]:
    """A quick, loose test for any of some folded words, if given. SQL can fold only ASCII."""
    if clues is None or len(clues) > _MANY_CLUES:
        return "TRUE", []
    tests = [f"LOWER({column}) LIKE ?"] * len(clues)
    if clues:
        tests.append(f"LENGTH({column}) <> OCTET_LENGTH({column})")
    return f"({' OR '.join(tests) or 'FALSE'})", [f"%{clue}%" for clue in clues]


_WORDS = "m.text || ' ' || m.tags" + "".join(
    f" || ' ' || COALESCE(m.{column}, '')"
    for column in ("about", "token", "value", "label", "triggers")
)


def _items(db: Database, where: str, *parameters: object) -> list[Item]:
    rows = db.rows(
        "SELECT p.id, p.workarea, p.state, p.person, p.shared_at, m.fingerprint, m.about,"
        f" COALESCE(m.text, ''), COALESCE({_WORDS}, p.first_name || ' ' || p.second_name, ''),"
        " m.branch, m.content FROM proposals p LEFT JOIN memories m ON m.no = p.memory"
        f" WHERE p.state <> 'erased' AND {where} ORDER BY p.proposed_at",
        *parameters,
    )
    return [Item(*row) for row in rows]


def _memories(db: Database, where: str, *parameters: object) -> list[Item]:
    return _items(db, f"p.id IN (SELECT m.id FROM memories m WHERE {where})", *parameters)


def memories(db: Database, ids: Collection[str]) -> list[Item]:
    """Oldest first, like every list of items here."""
    return _memories(db, "m.id IN (?*)", list(ids))


def memories_saying(db: Database, fingerprints: Collection[int | None]) -> list[Item]:
    return _memories(db, "m.fingerprint IN (?*)", [known for known in fingerprints if known])


def memories_mentioning(
    db: Database, clues: Collection[str], within: list[str] | None
) -> list[Item]:
    test, patterns = _mentioning(f"({_WORDS} || ' ' || COALESCE(m.branch, ''))", clues)
    placed, bound = ("TRUE", []) if within is None else ("m.workarea IN (?*)", [within])
    return _memories(db, f"{placed} AND {test}", *bound, *patterns) if clues else []


def memories_about(db: Database, names: Collection[str]) -> list[Item]:
    """The claims about a subject, joint ones included."""
    joint = db.column("SELECT DISTINCT about FROM memories WHERE about LIKE ?", f"%{JOINT}%")
    among = [about for about in joint if set(names).intersection(about.split(JOINT))]
    return _memories(db, "m.about IN (?*)", [*names, *among])


def memories_founded_on(db: Database, episodes: Collection[int]) -> list[Item]:
    """Those that came from the turns, and not those that the turns only reinforced."""
    return _items(
        db,
        "p.id IN (SELECT v.memory FROM evidence v WHERE v.episode IN (?*)"
        " AND v.seq = (SELECT MIN(seq) FROM evidence WHERE memory = v.memory))",
        list(episodes),
    )


def upkeep_resting_on(db: Database, ids: Collection[str]) -> list[Item]:
    resting = "p.id IN (SELECT memory FROM evidence WHERE premise IN (?*))"
    return _items(db, f"{resting} AND p.proposer LIKE ?", list(ids), "%+upkeep")


def items_in(db: Database, workareas: Collection[str]) -> list[Item]:
    return _items(db, "p.workarea IN (?*)", list(workareas))


def declarations(db: Database) -> list[Item]:
    """The merged subjects and the declared oppositions."""
    return _items(db, "p.action <> 'add' AND p.action IN ('alias', 'oppose')")


def merges_of(db: Database, names: Collection[str]) -> list[Item]:
    merging = "p.action = 'alias' AND (p.first_name IN (?*) OR p.second_name IN (?*))"
    return _items(db, merging, list(names), list(names))


def lineage(db: Database, ids: Collection[str]) -> list[tuple[str, str, bool]]:
    """Each memory made from another, that other, and whether both say the same."""
    rows = db.rows(
        "SELECT a.id, b.id, a.fingerprint = b.fingerprint FROM targets t"
        " JOIN memories a ON a.id = t.proposal JOIN memories b ON b.id = t.target"
        " WHERE t.proposal IN (?*) OR t.target IN (?*)",
        *(list(ids), list(ids)),
    )
    return [(later, earlier, bool(same)) for later, earlier, same in rows]


def built_on(db: Database, ids: Collection[str]) -> set[str]:
    """What cites these memories, or is aimed at them."""
    return {
        *db.column("SELECT memory FROM evidence WHERE premise IN (?*)", list(ids)),
        *db.column("SELECT proposal FROM targets WHERE target IN (?*)", list(ids)),
    }


def _quotes(db: Database, where: str, *parameters: object) -> list[Quote]:
    columns = "v.memory, v.content, v.episode, v.source, v.given_by, v.said_at, v.quote"
    rows = db.rows(f"SELECT {columns} FROM evidence v WHERE {where}", *parameters)
    return [Quote(*row) for row in rows]


def quotes_of(db: Database, ids: Collection[str]) -> list[Quote]:
    return _quotes(db, "v.memory IN (?*)", list(ids))


def quotes_mentioning(db: Database, clues: Collection[str], within: list[str]) -> list[Quote]:
    test, patterns = _mentioning("v.quote", clues)
    placed = "(SELECT workarea FROM memories WHERE id = v.memory) IN (?*)"
    return _quotes(db, f"{test} AND {placed}", *patterns, within)


def _notes(db: Database, where: str, *parameters: object) -> list[Note]:
    columns = "id, person, content, note, first_name, second_name, decider, verdict, reason"
    rows = db.rows(f"SELECT {columns} FROM proposals WHERE {where}", *parameters)
    return [Note(*row) for row in rows]


def notes_of(db: Database, ids: Collection[str]) -> list[Note]:
    return _notes(db, "id IN (?*)", list(ids))


def notes_mentioning(db: Database, clues: Collection[str], within: list[str]) -> list[Note]:
    (note, patterns), (reason, _) = _mentioning("note", clues), _mentioning("reason", clues)
    return _notes(db, f"({note} OR {reason}) AND workarea IN (?*)", *patterns, *patterns, within)


def texts_of(
    db: Database, ids: Collection[str], episodes: Collection[int], sessions: Collection[int]
) -> Iterator[str]:
    """The digests of all that goes whole with these memories, changes, turns and sessions."""
    for columns, rows, chosen in (
        ("content", "memories WHERE id", ids),
        ("content, verdict", "proposals WHERE id", ids),
        ("content", "evidence WHERE memory", ids),
        ("content", "evidence WHERE episode", episodes),
        ("text", "episodes WHERE no", episodes),
        ("details", "sessions WHERE no", sessions),
    ):
        for row in db.rows(f"SELECT {columns} FROM {rows} IN (?*)", list(chosen)):
            yield from filter(None, row)


def text(db: Database, digest: str) -> str:
    return str(db.value("SELECT body FROM texts WHERE digest = ?", digest))


def sessions(
    db: Database, person: str, within: list[str], clues: Collection[str] | None = None
) -> list[Session]:
    """With `clues`, those that may have one in their name, path, folder, branch or parent."""
    optional = ("path", "cwd", "branch", "started_by")
    said = "name" + "".join(f" || ' ' || COALESCE({column}, '')" for column in optional)
    test, patterns = _mentioning(f"({said})", clues)
    return select_sessions(db, person, f"workarea IN (?*) AND {test}", within, *patterns)


def turns(db: Database, nos: Collection[int]) -> Iterator[Turn]:
    """A page at a time, since one turn can be megabytes."""
    ordered = sorted(nos)
    for start in range(0, len(ordered), _PAGE):
        for row in db.rows(
            "SELECT e.no, s.no, s.name, s.person, s.workarea, e.role, e.fingerprint,"
            " e.text, t.body FROM episodes e CROSS JOIN sessions s CROSS JOIN texts t"
            " WHERE s.no = e.session AND t.digest = e.text AND e.no IN (?*) ORDER BY e.no",
            ordered[start : start + _PAGE],
        ):
            yield Turn(*row)


def transcripts_of(db: Database, episodes: Collection[int]) -> list[str]:
    return db.column(
        "SELECT DISTINCT s.path FROM episodes e JOIN sessions s ON s.no = e.session"
        " WHERE e.no IN (?*) AND s.path IS NOT NULL ORDER BY 1",
        list(episodes),
    )


def turns_in(db: Database, sessions: Collection[int], speaker: str | None = None) -> list[int]:
    sql = "SELECT no FROM episodes WHERE session IN (?*) AND text IS NOT NULL"
    if speaker is None:
        return db.column(sql, list(sessions))
    return db.column(f"{sql} AND speaker = ?", list(sessions), speaker)


def turns_with_terms(db: Database, shelves: list[int], terms: list[bytes] | None) -> list[int]:
    """The turns whose row of the search index has one of these packed terms. None finds all."""
    has = "instr(terms, ?) > 0" if db.dialect == "sqlite" else "position(? IN terms) > 0"
    wanted = terms if terms and len(terms) <= 3 * _MANY_CLUES else []
    test = " OR ".join([has] * len(wanted)) or "TRUE"
    return db.column(
        f"SELECT no FROM search_episodes WHERE shelf IN (?*) AND ({test})", shelves, *wanted
    )


def _asides(db: Database, where: str, *parameters: object) -> list[Aside]:
    rows = db.rows(
        "SELECT a.digest, a.kind, a.session, COALESCE(s.workarea, a.workarea),"
        " COALESCE(s.person, a.actor), t.body FROM asides a"
        " LEFT JOIN sessions s ON s.no = a.session CROSS JOIN texts t"
        f" WHERE t.digest = a.digest AND {where}",
        *parameters,
    )
    return [Aside(*row) for row in rows]


def asides_of(db: Database, sessions: Collection[int]) -> list[Aside]:
    return _asides(db, "a.session IN (?*)", list(sessions))


def asides_in(db: Database, within: list[str], clues: Collection[str] | None = None) -> list[Aside]:
    if not within:
        return []
    test, patterns = _mentioning("t.body", clues)
    found = _asides(db, f"COALESCE(s.workarea, a.workarea) IN (?*) AND {test}", within, *patterns)
    patches = db.rows(
        "SELECT p.name, 'patch', NULL, p.workarea, p.author, t.body FROM patches p"
        f" CROSS JOIN texts t WHERE t.digest = p.name AND p.workarea IN (?*) AND {test}",
        *(within, *patterns),
    )
    return [*found, *(Aside(*row) for row in patches)]


def last_erasure(db: Database) -> int:
    """Its place in the journal, or 0."""
    last = db.value("SELECT seq FROM journal WHERE action = 'erased' ORDER BY seq DESC LIMIT 1")
    return int(last or 0)
