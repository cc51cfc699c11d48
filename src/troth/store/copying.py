"""Whole-store steps that SQL alone cannot take."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

import apsw

from troth.model.errors import Unavailable
from troth.store import entries, migration, schema, texts
from troth.store.audit import NONSENSE, Broken, pages, primary_key
from troth.store.database import Backend, Database
from troth.store.journal import replay
from troth.store.queries import head
from troth.store.sqlite import FAULTS, SqliteDatabase, explain
from troth.store.sweeping import CannotSweep, mark_for_rewriting, sweep


def copy_store(db: Database, path: str, index: Callable[[Database], None]) -> None:
    """Write one snapshot of the store into an empty file, as a SQLite store."""
    try:
        with closing(apsw.Connection(path)) as connection:
            copy = SqliteDatabase(connection)
            is_current = head.version(db) == schema.VERSION
            if isinstance(db, SqliteDatabase):
                _copy_pages(db.connection, connection)
                if not is_current:  # a repair by an older Troth may have been cut short
                    mark_for_rewriting(copy)
            else:
                copy.run("PRAGMA secure_delete=ON")
                with connection:
                    if is_current:
                        _copy_current(db, copy, index)
                    else:
                        _copy_format_1(db, copy)
                connection.pragma("journal_mode", "wal")
        _purge(path)
    except tuple(FAULTS) as error:
        raise explain(error, path) from error
    except NONSENSE:
        raise Broken("journal", "The journal cannot be replayed.").refusal(
            "No copy was made."
        ) from None


def _copy_current(db: Database, copy: Database, index: Callable[[Database], None]) -> None:
    schema.create(copy, f"{schema.JOURNAL};{schema.WORKING}")
    for table in ("head", *schema.WORKING_TABLES):
        copy_rows(db, copy, table)
    copy_journal(db, copy)
    replay(copy, copy)
    texts.pack_turns(copy)
    index(copy)


def _copy_format_1(db: Database, copy: Database) -> None:
    """Nothing is compressed, so the older Troth can read it. Migrating makes the other tables."""
    schema.create(copy, migration.FORMAT_1)
    for table in schema.tables_of(migration.FORMAT_1):
        copy_rows(db, copy, table)


def _purge(path: str) -> None:
    """The pages may have been copied before an erasure had cleared their unused bytes."""
    try:
        sweep(path)
    except CannotSweep:
        # A damaged store is backed up too, before its repair.
        with closing(apsw.Connection(path)) as connection, suppress(apsw.CorruptError):
            # Alone, SQLite needs no shared memory, which a network drive may lack.
            connection.pragma("locking_mode", "exclusive")
            connection.execute("VACUUM; PRAGMA user_version=0")


def _copy_pages(source: apsw.Connection, target: apsw.Connection) -> None:
    with ExitStack() as stack:
        if source.txn_state() == apsw.SQLITE_TXN_WRITE:  # SQLite copies nothing from a writer
            source = stack.enter_context(closing(apsw.Connection(source.filename)))
        with target.backup("main", source, "main") as pagewise:
            pagewise.step()


def copy_rows(source: Database, target: Database, table: str) -> None:
    """One of the two is SQLite. A row whose key the target has is left out."""
    key = primary_key(source if source.dialect == "sqlite" else target, table)
    for page in filter(None, pages(source, table, key)):
        marks = ", ".join("?" * len(page[0]))
        target.run_many(f"INSERT INTO {table} VALUES ({marks}) ON CONFLICT DO NOTHING", page)


def copy_journal(source: Database, target: Database) -> None:
    """Its entries and their texts."""
    for page in pages(source, "journal", ["seq"]):
        entries.add(target, map(entries.unpacked, page))
    for page in pages(source, "texts", ["digest"]):
        texts.add_plain(target, page)


def last_entry(path: str) -> int:
    """How far the journal in a SQLite file goes, or 0 if that cannot be read."""
    try:
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)) as connection:
            return int(SqliteDatabase(connection).value("SELECT seq FROM head") or 0)
    except apsw.Error:
        return 0


def despite_damage(backend: Backend, remake: Callable[[bool], None]) -> None:
    """If `remake` meets damaged pages, tell it so in a second call. It then calls `abandon`."""
    try:
        remake(False)
    except Unavailable as error:
        if error.code != "store.corrupt":
            raise
        remake(True)
        backend.purge()


def abandon(db: Database, keep: list[str]) -> None:
    """Forget tables without reading them: SQLite cannot drop one whose pages are damaged.

    Their pages stay in the file until it is purged.
    """
    if db.dialect == "sqlite":
        db.run("PRAGMA writable_schema=ON")
        db.run("DELETE FROM sqlite_schema WHERE tbl_name NOT IN (?*)", keep)
        db.run("PRAGMA writable_schema=RESET")
        mark_for_rewriting(db)
