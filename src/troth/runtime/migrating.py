"""Opening a store of an older format: back it up, then migrate it in one transaction."""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from troth.model.errors import Unavailable
from troth.runtime import background, backups
from troth.store import migration, schema
from troth.store.audit import check_journal
from troth.store.copying import abandon, despite_damage
from troth.store.database import Database
from troth.store.queries import head

if TYPE_CHECKING:
    from troth.runtime.home import Home

_ENOUGH_PATIENCE = 30.0  # seconds
_SHORT_WAIT = 4.0  # seconds: half of a hook's time limit


def bring_up_to_date(home: "Home", patience: float) -> None:
    """A caller with little time, such as a hook, leaves the work to a process that outlives it."""
    if patience >= _ENOUGH_PATIENCE:
        migrate(home, wait=True)
        return
    background.start("troth.runtime.migrate_in_background", home.path)
    deadline = time.monotonic() + _SHORT_WAIT
    while time.monotonic() < deadline:
        time.sleep(0.05)
        with suppress(Unavailable), home.backend.reading() as db:  # PostgreSQL may make it wait
            if head.version(db) == schema.VERSION:
                return
    raise Unavailable(
        "store.migrating",
        "The store is being upgraded in the background, and memory is back when that is done.",
        "If this lasts, run `troth status` in a terminal: it finishes the upgrade or says why not.",
    )


def migrate(home: "Home", *, wait: bool) -> None:
    """Without `wait`, do nothing if another process of this home is already migrating."""
    # Waiting here has no time limit, whereas waiting for the store's write lock has.
    lock = FileLock(os.path.join(home.path, "migration.lock"), blocking=wait, mode=0o600)
    try:
        with suppress(Timeout), lock:
            despite_damage(home.backend, partial(_migrate, home))
            with suppress(Unavailable):  # it only gives back the old tables' room
                home.backend.purge()
    except OSError as error:
        raise Unavailable(
            "store.older_format",
            f"The store in {home.path} must be upgraded, and cannot be: {error.strerror}.",
            "Run `troth status` once where the home can be written, outside any sandbox.",
        ) from error


def _migrate(home: "Home", damaged: bool) -> None:
    with home.backend.writing() as db:
        if (found := head.version(db) or 0) >= schema.VERSION:  # another process was first
            schema.check_version(found)
            return
        # Tables made from a damaged journal would replace sound ones.
        check_journal(db, None, migration.UNCHANGED)
        saved = _back_up_once(home, db)
        if sys.stderr and sys.stderr.isatty():
            print(f"Upgrading the store, once. Its backup is {saved}", file=sys.stderr)
        if damaged:
            abandon(db, keep=schema.tables_of(migration.FORMAT_1))
        migration.migrate(db)
        home.index.reset(db, keep_vectors=True)


def _back_up_once(home: "Home", db: Database) -> str:
    """The name says what is in it, so an attempt that was killed leaves no second copy."""
    path = os.path.join(home.path, backups.FOLDER, migration.backup_name(db))
    if os.path.isdir(path):
        return path
    backups.remove_drafts(path)
    return backups.back_up(home, path, with_key=home.holds_signing_key)
