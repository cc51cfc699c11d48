"""The index as stored: one row a memory or turn, in plain tables that every backend accepts.

A row holds its packed attributes (`head`), its terms with their counts, and one int8 vector a
passage (null until embedded). `stamp` rises with each write, so a reader fetches only what is new.
No numpy here: every write runs this, the hooks' included.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from zlib import crc32

from troth.model import NamedTuple
from troth.search.neural import word_table
from troth.search.text import count_terms, name_term
from troth.store import schema
from troth.store.database import Database, Row

OFF_SHELF = -1  # retired memories stay indexed, for searches of the past
MAX_COUNT = 15
ASKS, TELLS_TIME, BY_ASSISTANT, BY_TOOL = 1, 2, 4, 8

_PAGE = 256
_RECENT_TURNS = 3
_TIME_WORDS = "yesterday today tomorrow last next ago recently since"

# What a second process has just made of some texts: see `capture/transcripts/ahead.py`.
done_ahead: dict[str, tuple[bytes, bytes, int]] = {}


class Table(NamedTuple):
    name: str
    fields: dict[str, str]  # of `head`, with their `struct` codes

    @property
    def head(self) -> struct.Struct:
        return _layout("".join(self.fields.values()))


@lru_cache
def _layout(codes: str) -> struct.Struct:
    return struct.Struct("<" + codes)


MEMORIES = Table(
    "search_memories",
    {"no": "q", "holds_from": "q", "holds_until": "q", "at": "q"}
    | {"length": "I", "kind": "I", "layer": "I"},
)
EPISODES = Table(
    "search_episodes",
    {"no": "q", "session": "q", "at": "q", "position": "I", "length": "I"}
    | {"host": "I", "role": "I", "speaker": "I", "fresh": "B", "flags": "B"},
)
TABLES = (MEMORIES, EPISODES)
# Which memories have each term, for the prompt hook: it has no time to load a shelf.
HOLDERS = "search_holders"
NAMES = (MEMORIES.name, EPISODES.name, HOLDERS, "search_state")


class State(NamedTuple):
    epoch: str  # changes when whatever a process has cached must be thrown away
    stamp: int
    model: str | None  # what made the vectors, once there are any
    fingerprint: str | None


class _Entry(NamedTuple):
    no: int
    shelf: int | None
    text: str
    head: bytes
    terms: bytes
    counts: bytes
    is_tools: bool = False  # a call or its output, which is found by its words and gets no vector


def create(db: Database) -> None:
    key, blob = ("INTEGER", "BLOB") if db.dialect == "sqlite" else ("BIGINT", "BYTEA")
    for name, _ in TABLES:
        db.run(
            f"CREATE TABLE {name} (no {key} PRIMARY KEY, shelf BIGINT NOT NULL, "
            f"stamp BIGINT NOT NULL, checksum BIGINT NOT NULL, head {blob} NOT NULL, "
            f"terms {blob} NOT NULL, counts {blob} NOT NULL, vectors {blob})"
        )
        db.run(f"CREATE INDEX {name}_by_shelf ON {name} (shelf, no)")
        db.run(f"CREATE INDEX {name}_by_stamp ON {name} (stamp, shelf)")
        db.run(f"CREATE INDEX {name}_pending ON {name} (shelf, no) WHERE vectors IS NULL")
    layout = "WITHOUT ROWID" if db.dialect == "sqlite" else ""
    db.run(
        f"CREATE TABLE {HOLDERS} (term BIGINT NOT NULL, shelf BIGINT NOT NULL, no BIGINT NOT NULL, "
        f"PRIMARY KEY (term, shelf, no)) {layout}"
    )
    db.run(
        "CREATE TABLE search_state (epoch TEXT NOT NULL, stamp BIGINT NOT NULL, "
        "followed BIGINT NOT NULL, model TEXT, fingerprint TEXT)"
    )
    db.run("INSERT INTO search_state VALUES (?, 0, -1, NULL, NULL)", os.urandom(8).hex())


def drop(db: Database) -> None:
    for name in NAMES:
        db.run(f"DROP TABLE IF EXISTS {name}")


@contextmanager
def vectors_kept(db: Database) -> Iterator[None]:
    """Set the vectors aside while the index is made anew, and then give them to the same texts.

    Turns that the default model embedded are left for the word table, which makes their queries'
    vectors. Beside the turns that it embeds later, they would always seem further from a query.
    """
    names = [name for name, _ in TABLES]
    if not all(schema.exists(db, name) for name in (*names, "search_state")):
        yield
        return
    before = state(db)
    if before.fingerprint == word_table.FINGERPRINT:
        names.remove(EPISODES.name)
    for name in names:
        db.run(
            f"CREATE TABLE kept_{name} AS SELECT no, checksum, vectors FROM {name} "
            "WHERE vectors IS NOT NULL"
        )
    yield
    for name in names:
        db.run(
            f"UPDATE {name} AS i SET vectors = kept.vectors FROM kept_{name} kept "
            "WHERE kept.no = i.no AND kept.checksum = i.checksum AND i.vectors IS NULL"
        )
        db.run(f"DROP TABLE kept_{name}")
    db.run("UPDATE search_state SET model = ?, fingerprint = ?", before.model, before.fingerprint)


def state(db: Database) -> State:
    return State(*db.rows("SELECT epoch, stamp, model, fingerprint FROM search_state")[0])


def count_pending(db: Database) -> int:
    return sum(db.value(f"SELECT count(*) FROM {name} WHERE vectors IS NULL") for name, _ in TABLES)


def forget_vectors(db: Database) -> None:
    for name, _ in TABLES:
        db.run(f"UPDATE {name} SET vectors = NULL WHERE length(vectors) > 0")
    db.run("UPDATE search_state SET epoch = ?, fingerprint = NULL", os.urandom(8).hex())


def facet(value: str | None) -> int:
    return crc32(value.encode(errors="replace")) if value else 0


def follow(db: Database) -> None:
    """Index the memories and turns that changed since the last call."""
    followed, stamp, last_memory, last_episode = db.rows(
        "SELECT followed, stamp + 1, (SELECT coalesce(max(changed), -1) FROM memories), "
        "(SELECT coalesce(max(changed), -1) FROM episodes) FROM search_state"
    )[0]
    if last_memory > followed:
        for page in _changed(db, "memories", followed):
            _write(db, MEMORIES, stamp, page)
    if last_episode > followed:
        for page in _changed(db, "episodes", followed):
            _write(db, EPISODES, stamp, _after_moving(db, stamp, page, followed))
    if (latest := max(last_memory, last_episode)) > followed:
        db.run("UPDATE search_state SET followed = ?, stamp = ?", latest, stamp)


def _changed(db: Database, source: str, followed: int) -> Iterator[list[int]]:
    nos = sorted(db.column(f"SELECT no FROM {source} WHERE changed > ?", followed))
    return (nos[start : start + _PAGE] for start in range(0, len(nos), _PAGE))


def _after_moving(db: Database, stamp: int, nos: list[int], followed: int) -> list[int]:
    """Give moved turns their new shelves, and return the turns that are left to index."""
    moved = db.rows(
        "SELECT e.shelf, e.no FROM episodes e JOIN search_episodes i ON i.no = e.no "
        "WHERE e.no IN (?*) AND e.shelf <> i.shelf",
        nos,
    )
    if not moved or db.value("SELECT 1 FROM journal WHERE seq > ? AND action = 'erased'", followed):
        return nos  # an erasure may have changed their words too
    sql = "UPDATE search_episodes SET stamp = ?, shelf = ? WHERE no = ?"
    db.run_many(sql, [(stamp, *each) for each in moved])
    return sorted(set(nos).difference(no for _, no in moved))


def _memories(db: Database, nos: list[int]) -> Iterator[_Entry]:
    for no, shelf, text, kind, layer, *times in db.rows(
        "SELECT no, shelf, text, kind, layer, holds_from, holds_until, said_at "
        "FROM memories WHERE no IN (?*)",
        nos,
    ):
        terms, counts, length = packed_terms(text)
        head = MEMORIES.head.pack(no, *times, length, facet(kind), facet(layer))
        yield _Entry(no, shelf, text, head, terms, counts)


def _episodes(db: Database, nos: list[int]) -> Iterator[_Entry]:
    time_terms = set(count_terms(_TIME_WORDS))
    recent: list[set[int]] = []
    expected = None
    for no, shelf, text, session, position, at, host, role, speaker in db.rows(
        "SELECT e.no, e.shelf, t.body, e.session, e.position, e.at, s.host, e.role, e.speaker "
        "FROM episodes e LEFT JOIN sessions s ON s.no = e.session "
        "LEFT JOIN texts t ON t.digest = e.text WHERE e.no IN (?*) ORDER BY e.no",
        nos,
    ):
        if shelf is None or text is None:
            recent, expected = [], None
            yield _Entry(no, None, "", bytes(EPISODES.head.size), b"", b"")
            continue
        if (session, position) != expected:
            recent = _terms_before(db, session, position)
        packed, counts, length = done_ahead.get(text) or packed_terms(text)
        terms = set(memoryview(packed).cast("I"))
        fresh = min(len(terms.difference(*recent)), 255)
        recent, expected = [*recent, terms][-_RECENT_TURNS:], (session, position + 1)
        name = name_term(speaker) if speaker and speaker != role and role != "tool" else 0
        flags = (
            (ASKS if role != "tool" and any(mark in text[-200:] for mark in "?？") else 0)
            | (0 if terms.isdisjoint(time_terms) else TELLS_TIME)
            # Two people's chat is often stored as user and assistant, with their names.
            | (BY_ASSISTANT if role == "assistant" and not name else 0)
            | (BY_TOOL if role == "tool" else 0)
        )
        head = EPISODES.head.pack(
            no, session, at, position, length, facet(host), facet(role), name, fresh, flags
        )
        yield _Entry(no, shelf, text, head, packed, counts, role == "tool")


def _terms_before(db: Database, session: int, position: int) -> list[set[int]]:
    found = position and db.column(
        "SELECT i.terms FROM episodes e JOIN search_episodes i ON i.no = e.no "
        "WHERE e.session = ? AND e.position >= ? AND e.position < ? ORDER BY e.position",
        *(session, position - _RECENT_TURNS, position),
    )
    return [set(memoryview(terms).cast("I")) for terms in found or ()]


def rows_for(db: Database, table: Table, nos: list[int], stamp: int = 0) -> list[Row]:
    """The rows that the index should have for these memories or turns, before embedding."""
    entries = _memories(db, nos) if table is MEMORIES else _episodes(db, nos)
    return [
        (
            *(no, OFF_SHELF if shelf is None else shelf, stamp, facet(text), head, terms, counts),
            None if text.strip() and not is_tools else b"",
        )
        for no, shelf, text, head, terms, counts, is_tools in entries
    ]


def packed_terms(text: str) -> tuple[bytes, bytes, int]:
    """A row's `terms` and `counts`, and the text's length in terms.

    Terms go from rarest to commonest. Each count is paired with how many in a row have it.
    """
    counts = count_terms(text)
    terms = sorted(counts, key=counts.__getitem__)
    runs: list[int] = []
    for count, run in groupby(sorted(counts.values())):
        count, length = min(count, MAX_COUNT), len([*run])
        runs += [count, 255] * (length // 255) + [count, length % 255]
    return struct.pack(f"{len(terms)}I", *terms), bytes(runs), counts.total()


def holders(rows: Iterable[Row]) -> set[tuple[int, int, int]]:
    """What `HOLDERS` should have for some memories' `no`, `shelf` and `terms`."""
    return {
        (term, shelf, no)
        for no, shelf, terms in rows
        if shelf != OFF_SHELF
        for term in memoryview(terms).cast("I")
    }


def _write(db: Database, table: Table, stamp: int, nos: list[int]) -> None:
    rows = rows_for(db, table, nos, stamp)
    if table is MEMORIES:
        old = holders(db.rows(f"SELECT no, shelf, terms FROM {table.name} WHERE no IN (?*)", nos))
        new = holders((no, shelf, terms) for no, shelf, *_, terms, _, _ in rows)
        gone = sorted(old - new)
        db.run_many(f"DELETE FROM {HOLDERS} WHERE term = ? AND shelf = ? AND no = ?", gone)
        db.run_many(f"INSERT INTO {HOLDERS} VALUES (?, ?, ?)", sorted(new - old))
    db.run_many(
        f"INSERT INTO {table.name} AS kept VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (no) DO UPDATE SET shelf = excluded.shelf, stamp = excluded.stamp, "
        "checksum = excluded.checksum, head = excluded.head, terms = excluded.terms, "
        "counts = excluded.counts, vectors = CASE WHEN kept.checksum = excluded.checksum "
        "THEN kept.vectors ELSE excluded.vectors END",
        rows,
    )
