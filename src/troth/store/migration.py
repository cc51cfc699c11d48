"""Brings the tables of an older format up to date. No entry or text changes."""

import re

from troth.store import schema, texts
from troth.store.audit import NONSENSE, Broken, pages
from troth.store.database import Database
from troth.store.journal import replay
from troth.store.queries import head
from troth.store.sqlite import FAULTS
from troth.store.sweeping import mark_for_rewriting
from troth.store.working import bookmarks

# The tables of format 1 that its journal cannot remake.
FORMAT_1 = """
CREATE TABLE journal (
    seq {key}, at BIGINT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    body TEXT NOT NULL, hash TEXT NOT NULL);
CREATE TABLE texts (digest TEXT PRIMARY KEY, salt TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE head (
    version BIGINT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, hash TEXT NOT NULL,
    signature TEXT NOT NULL, directory_hash TEXT NOT NULL);
CREATE TABLE bookmarks (
    person TEXT NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (person, topic, name));
CREATE TABLE jobs (
    session BIGINT NOT NULL, person TEXT NOT NULL, position BIGINT NOT NULL, skip BIGINT NOT NULL,
    holder TEXT, leased_until BIGINT NOT NULL, error TEXT, retry_at BIGINT NOT NULL,
    calls BIGINT NOT NULL, tokens BIGINT NOT NULL, PRIMARY KEY (session, person));
CREATE TABLE layouts (
    person TEXT NOT NULL, workarea TEXT NOT NULL, file BIGINT NOT NULL, at BIGINT NOT NULL,
    ids TEXT NOT NULL, PRIMARY KEY (person, workarea, file, at))
"""
UNCHANGED = "The store keeps its old format, and was not changed."


def migrate(db: Database) -> None:
    """Run it inside one write transaction, so that a kill leaves the old format whole."""
    schema.create(db, re.sub("CREATE (TABLE|INDEX)", r"\g<0> IF NOT EXISTS", schema.WORKING))
    for page in pages(db, "bookmarks", ["person", "topic", "name"]):
        bookmarks.load_own(db, page)
    db.run("DROP TABLE bookmarks")
    try:
        replay(db, db)
    except tuple(FAULTS):
        raise  # the disk or the file is at fault, and the backend says how
    except NONSENSE:
        raise Broken("journal", "The journal cannot be replayed.").refusal(UNCHANGED) from None
    if db.dialect == "sqlite":
        db.run("ALTER TABLE texts RENAME TO old_texts")
        schema.create(db, schema.TEXTS["sqlite"])
        db.run("INSERT INTO stored_texts (digest, salt, body) SELECT * FROM old_texts")
        db.run("DROP TABLE old_texts")
        texts.pack_turns(db)
        mark_for_rewriting(db)  # a repair by an older Troth may have been cut short
    # A running Troth of format 1 never looks at the version again, but it does read this column.
    db.run("ALTER TABLE head RENAME COLUMN directory_hash TO directory_stamp")
    db.run("UPDATE head SET version = ?", schema.VERSION)
    head.expire_caches(db)


def backup_name(db: Database) -> str:
    version, seq, last = db.rows("SELECT version, seq, hash FROM head")[0]
    return f"format-{version}-entry-{seq}-{last[:8]}"
