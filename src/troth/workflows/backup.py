"""Backing up and rebuilding: work on the whole store, for whoever holds its files."""

import os
import time
from contextlib import suppress

from msgspec import Struct

from troth.model import events
from troth.model.access import OWNER
from troth.model.errors import Conflict, Refused, Unavailable
from troth.runtime.backups import back_up, check_journal
from troth.runtime.caller import Caller
from troth.runtime.head_note import drop_sheets, note_head
from troth.runtime.home import Home, StrPath
from troth.runtime.operation import Client
from troth.store import schema, texts
from troth.store.chain import Signer
from troth.store.copying import abandon, despite_damage
from troth.store.database import Database
from troth.store.journal import Journal, replay
from troth.store.queries import head, portability
from troth.workflows.effects import workflow


class BackedUp(Struct):
    path: str
    signing_key: bool = True  # False if the home has lost its key, so that the copy has none


class Rebuilt(Struct):
    entries: int
    backup: str


def holder(client: Client) -> Caller | None:
    """The caller, if it is the owner in person with the store's own files or address."""
    caller = client.connection
    if not (isinstance(caller, Caller) and caller.local):
        return None
    if caller.keyless and not (caller.standpoint.agent or caller.standpoint.shell):
        return caller  # asks no table, since they may be what is broken
    with caller.reading() as request:
        return caller if request.key.role == "owner" else None


def require_holder(client: Client) -> Caller:
    if caller := holder(client):
        return caller
    raise Refused(
        "access.owner_required",
        "This takes in the whole store, so only its owner does it, where the store is.",
        "Run it there in a terminal of your own, without TROTH_KEY or TROTH_URL.",
    )


@workflow("writes")
def backup(client: Client, folder: StrPath | None = None) -> BackedUp:
    """Copy the store and its signing key into a new folder, while others go on writing.

    The folder is itself a home, on SQLite. Unless given, it is made under the home's `backups`.
    """
    home = require_holder(client).home
    return BackedUp(back_up(home, folder), os.path.exists(home.signing_key_path))


@workflow("governs")
def rebuild(client: Client, *, new_key: bool = False, fix_clock: bool = False) -> Rebuilt:
    """Remake the tables and the search index from the journal, after checking and backing it up.

    `new_key` replaces a signing key that is lost. `fix_clock` takes this machine's clock to be
    right, and dates today whatever was recorded as happening later. The journal records both.
    """
    caller = require_holder(client)
    home = caller.home
    if new_key:
        _require_lost_key(home)
    entries = check_journal(home, "Nothing was rebuilt from it.", signed=not new_key)
    saved = back_up(home, with_key=not new_key)
    # The new key takes its name only after the commit, so a run that was killed can be repeated.
    draft = f"{home.signing_key_path}.new"
    signer = Signer(draft, create=True) if new_key else home.signer

    def repair(damaged: bool) -> None:
        with home.backend.writing() as db:
            if damaged:
                abandon(db, keep=[*schema.JOURNAL_TABLES, *schema.WORKING_TABLES])
            if new_key or fix_clock:
                _record_repairs(db, signer, new_key=new_key, fix_clock=fix_clock)
            remake(caller, db)

    despite_damage(home.backend, repair)
    drop_sheets(home.path)  # they were copied from the old tables, under the same head
    if new_key:
        with suppress(FileNotFoundError):
            os.replace(home.signing_key_path, f"{home.signing_key_path}.unreadable")
        os.replace(draft, home.signing_key_path)
        home.signer = signer
    return Rebuilt(entries, saved)


def _require_lost_key(home: Home) -> None:
    """A head that the present key did not sign may be forged, and must not be signed anew."""
    try:
        Signer(home.signing_key_path, create=False)
    except Unavailable:
        return
    raise Conflict(
        "journal.key_not_lost",
        f"The signing key {home.signing_key_path} is there and can be read.",
        "If you are sure that it is another home's, move it away first.",
    )


def _record_repairs(db: Database, signer: Signer, *, new_key: bool, fix_clock: bool) -> None:
    last = head.read(db)
    if new_key:
        head.write(db, last._replace(signature=signer.sign(last.seq, last.hash)))
    journal = Journal(db, signer)
    if new_key:
        journal.append(OWNER, events.SigningKeyReplaced(signer.public_key))
    if fix_clock and last.at > time.time_ns() // 1000:
        journal.append(OWNER, events.ClockCorrected())
    journal.finish()


def remake(caller: Caller, db: Database, replayed: Database | None = None) -> None:
    """Replay the journal, and make every running process drop what it has cached.

    `replayed` has the tables of a replay that was just made, which are copied instead.
    """
    last = head.read(db)
    if replayed:
        portability.replace_tables(db, replayed)
    else:
        replay(db, db, lambda seq: caller.progress(seq, last.seq))
    texts.pack_turns(db)
    caller.home.index.reset(db)
    head.expire_caches(db)
    if caller.home.notes_its_head:
        note_head(caller.home.path, last.hash)
