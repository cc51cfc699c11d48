"""Checking a store against its own journal, a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import starmap, zip_longest
from operator import eq

import apsw
import msgspec

from troth.model import events
from troth.model.errors import Conflict
from troth.store import entries, schema, texts
from troth.store.chain import GENESIS, Entry, digest, head_message, signed_by
from troth.store.database import Database, Row
from troth.store.journal import decode_event, replay
from troth.store.packs import Garbled
from troth.store.sqlite import SqliteDatabase

RESTORE = "Restore the latest backup that verifies, and keep this store as evidence."
_PAGE = 200
_GARBLED = (UnicodeDecodeError, Garbled)
# What an entry that makes no sense can raise, when it is read or applied.
NONSENSE = (msgspec.DecodeError, apsw.Error, LookupError, TypeError, ValueError, ArithmeticError)


class Broken(Exception):
    """The first thing found wrong. It never holds anyone's words."""

    def __init__(self, part: str, message: str, entry: int | None = None) -> None:
        super().__init__(message)
        self.part = part
        self.message = message
        self.entry = entry

    def refusal(self, outcome: str) -> Conflict:
        return Conflict("journal.broken", f"{self.message} {outcome}", RESTORE)


def pages(db: Database, table: str, key: Sequence[str]) -> Iterator[list[Row]]:
    """A whole table in the order of its key, or at once if it has none."""
    if not key:
        yield db.rows(f"SELECT * FROM {table}")
        return
    columns, width = ", ".join(key), len(key)
    after = f"WHERE ({columns}) > ({', '.join('?' * width)})"
    last: Row = ()
    size = _PAGE
    while True:
        sql = f"SELECT {columns}, t.* FROM {table} t {after if last else ''} ORDER BY {columns}"
        try:
            page = db.rows(f"{sql} LIMIT {size}", *last)
        except _GARBLED:
            if size == 1:
                raise
            size = 1  # the rows before the garbled one still count
            continue
        if not page:
            return
        yield [row[width:] for row in page]
        last = page[-1][:width]


def primary_key(sqlite: Database, table: str) -> list[str]:
    return sqlite.column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)


@contextmanager
def scratch() -> Iterator[Database]:
    """A database in memory that spills to a file with no name, so a crash leaves nothing."""
    with closing(apsw.Connection("", statementcachesize=400)) as connection:
        db = SqliteDatabase(connection)
        db.run("PRAGMA cache_size=-32000; PRAGMA secure_delete=ON; PRAGMA journal_mode=OFF; BEGIN")
        yield db


class Audit:
    """Each check raises `Broken`, and relies on those before it."""

    def __init__(
        self, db: Database, scratch: Database, progress: Callable[[int, int], None]
    ) -> None:
        self.db = db
        self._scratch = scratch
        self._progress = progress
        self.seq, self.hash = 0, GENESIS
        self.texts = 0
        self.erasures = 0

    def check_journal(self, public_key: str | None) -> None:
        """The chain, its head, and the texts. With a key, also that it signed the head."""
        for table in ("journal", "head", "texts"):
            if not schema.exists(self.db, table):
                raise Broken("journal", f"The table {table} is missing.")
        self._scratch.run("CREATE TABLE sealed (digest TEXT PRIMARY KEY, seq INTEGER)")
        try:
            self._check_chain(public_key)
        except _GARBLED:
            raise self._at_next("is garbled") from None
        self._check_texts()

    def _check_chain(self, public_key: str | None) -> None:
        heads = self.db.rows("SELECT seq, at, hash, signature FROM head")
        if len(heads) != 1 or not isinstance(heads[0][0], int):
            raise Broken("head", "The journal's head is missing or garbled.")
        [(last, head_at, head_hash, signature)] = heads
        at = None
        for page in pages(self.db, "journal", ["seq"]):
            for entry in map(entries.unpacked, page):
                if entry.seq != self.seq + 1:
                    raise self._at_next("is missing")
                if entry.hash != entry.hashed(self.hash):
                    raise self._at_next("was changed, moved or put in")
                if entry.seq > last:
                    raise self._at_next("was added after the signed head")
                self._account(entry)
                self.seq, at, self.hash = entry.seq, entry.at, entry.hash
            self._progress(self.seq, 2 * last)
        if self.seq < last:
            raise self._at_next("is missing")
        if (head_at, head_hash) != (at, self.hash):
            raise Broken("head", "The journal does not end in the entry that was signed.")
        message = head_message(self.seq, self.hash)
        if public_key is not None and not signed_by(public_key, message, signature):
            raise Broken("head", "The journal's head was not signed with this home's key.")

    def _account(self, entry: Entry) -> None:
        try:
            event = decode_event(entry.body)
            if sealed := [(text, entry.seq) for text in events.texts_of(event)]:
                self._scratch.run_many("INSERT INTO sealed VALUES (?, ?)", sealed)
        except NONSENSE:
            raise self._at_next("cannot be read") from None
        if isinstance(event, events.Erased):
            self._scratch.run("DELETE FROM sealed WHERE digest IN (?*)", list(event.texts))
            self.erasures += 1
        elif isinstance(event, events.Undone):
            self._scratch.run("DELETE FROM sealed WHERE digest = ?", event.reason)

    def _at_next(self, what: str) -> Broken:
        return Broken("journal", f"Entry {self.seq + 1} {what}.", self.seq + 1)

    def _check_texts(self) -> None:
        for page in pages(self._scratch, "sealed", ["rowid"]):
            sound = self._sound([name for name, _ in page])
            for name, seq in page:
                if name not in sound:
                    there = self.db.value("SELECT 1 FROM texts WHERE digest = ?", name)
                    what = "was changed" if there else "is missing, and was never erased"
                    raise Broken("text", f"A text of entry {seq} {what}.", seq)
            self.texts += len(page)
        if extra := self.db.value("SELECT COUNT(*) FROM texts") - self.texts:
            raise Broken("text", f"No entry accounts for {extra} of the stored texts.")
        if schema.exists(self.db, "packs") and texts.packs_have_more(self.db):
            raise Broken("text", "The compressed texts have bytes that no entry accounts for.")

    def _sound(self, names: list[str]) -> set[str]:
        try:
            rows = self.db.rows("SELECT digest, salt, body FROM texts WHERE digest IN (?*)", names)
        except _GARBLED:
            return {name for one in names if len(names) > 1 for name in self._sound([one])}
        return {name for name, salt, body in rows if digest(salt, body) == name}

    def check_anchor(self, seq: int, entry_hash: str) -> None:
        if seq > self.seq:
            message = f"The journal was rolled back: it ends at entry {self.seq}, before {seq}."
            raise Broken("anchor", message, self.seq + 1)
        if self.db.value("SELECT hash FROM journal WHERE seq = ?", seq) != entry_hash:
            raise Broken("anchor", f"The journal up to entry {seq} is not the one anchored.", seq)

    def replay(self) -> None:
        """Make the tables as they should be, for `check_tables`."""
        applied = 0

        def count(seq: int) -> None:
            nonlocal applied
            applied = seq
            if seq % _PAGE == 0:
                self._progress(self.seq + seq, 2 * self.seq)

        try:
            replay(self.db, self._scratch, count)
        except NONSENSE:
            raise Broken("journal", f"Entry {applied + 1} cannot apply.", applied + 1) from None

    def check_tables(self) -> None:
        for table in schema.DERIVED_TABLES:
            if not schema.exists(self.db, table):
                raise Broken("table", f"The table {table} is missing.")
            try:
                self._check_table(table)
            except _GARBLED:
                raise Broken("table", f"A row of the table {table} is garbled.") from None

    def _check_table(self, table: str) -> None:
        """Unless both read alike, strike each stored row off the replayed table, to leave none."""
        expected = self._scratch
        columns = expected.column("SELECT name FROM pragma_table_info(?)", table)
        key = primary_key(expected, table)
        if all(starmap(eq, zip_longest(pages(self.db, table, key), pages(expected, table, key)))):
            return
        strike = f"DELETE FROM {table} WHERE {' AND '.join(f'{c} IS ?' for c in columns)}"
        for page in pages(self.db, table, key):
            for row in page:
                if len(row) != len(columns) or not expected.rows(f"{strike} RETURNING 1", *row):
                    where = " AND ".join(f"{part} IS ?" for part in key or columns[:1])
                    known = expected.row(
                        f"SELECT * FROM {table} WHERE {where}", *row[: len(key) or 1]
                    )
                    what = f"{_name(known, columns)} was changed" if known else "a row was put in"
                    raise Broken("table", f"In the table {table}, {what}.")
        if missing := expected.row(f"SELECT * FROM {table} LIMIT 1"):
            raise Broken("table", f"In the table {table}, {_name(missing, columns)} is missing.")


def check_journal(db: Database, public_key: str | None, otherwise: str | None = None) -> int:
    """How many entries it has. With `otherwise`, a broken one is refused, in those words too."""
    with scratch() as sealed:
        audit = Audit(db, sealed, lambda done, total: None)
        try:
            audit.check_journal(public_key)
        except Broken as broken:
            raise broken.refusal(otherwise) if otherwise else broken from None
    return audit.seq


def _name(row: Row, columns: list[str]) -> str:
    """A replayed row's id, or else its first column. Neither is ever someone's words."""
    return f"row {row[columns.index('id') if 'id' in columns else 0]}"
