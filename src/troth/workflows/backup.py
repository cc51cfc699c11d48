"""Backing up and rebuilding: work on the whole store, for whoever holds its files."""

import os
import shutil
import tempfile
import time
from typing import BinaryIO

from msgspec import Struct

from troth.model.errors import Conflict, Invalid, Refused, Unavailable
from troth.runtime.caller import Caller
from troth.runtime.home import REGISTER, Home, StrPath
from troth.runtime.operation import Client
from troth.store import schema
from troth.store.database import Database

FOLDER = "backups"


class BackedUp(Struct):
    path: str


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


def _require_holder(client: Client) -> Caller:
    if caller := holder(client):
        return caller
    raise Refused(
        "access.owner_required",
        "This takes in the whole store, so only its owner does it, where the store is.",
        "Run it there in a terminal of your own, without TROTH_KEY or TROTH_URL.",
    )


def backup(client: Client, folder: StrPath | None = None) -> BackedUp:
    """Copy the store and its signing key into a new folder, while others go on writing.

    The folder is itself a home, on SQLite. Unless given, it is made under the home's `backups`.
    """
    return BackedUp(back_up(_require_holder(client).home, folder))


def back_up(home: Home, folder: StrPath | None = None) -> str:
    from troth.store.copying import copy_store
    from troth.store.sqlite import FILE_NAME

    own = os.path.realpath(os.path.join(home.path, FOLDER))
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(2).hex()}"
    path = os.path.realpath(os.path.expanduser(folder or os.path.join(own, name)))
    if path.startswith(os.path.realpath(home.path) + os.sep) and os.path.dirname(path) != own:
        raise Invalid(
            "backup.inside_home",
            f"An erasure would not find a backup in {path}.",
            "Give a folder outside the home, or none.",
        )
    if os.path.exists(path) and not (os.path.isdir(path) and not os.listdir(path)):
        raise Conflict("backup.exists", f"{path} is already there.", "Give a new or empty folder.")
    draft = None
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        draft = tempfile.mkdtemp(".partial", dir=os.path.dirname(path))
        with open(home.signing_key_path, "rb") as key, _new(draft, "signing.key") as copy:
            copy.write(key.read())
            copy.flush()
            os.fsync(copy.fileno())
        # An erasure in the restored home must still find the memory folders.
        if os.path.isdir(register := os.path.join(home.path, REGISTER)):
            shutil.copytree(register, os.path.join(draft, REGISTER))
        _new(draft, FILE_NAME).close()
        with home.backend.reading() as db:
            copy_store(db, os.path.join(draft, FILE_NAME), home.index.reset)
        if os.path.isdir(path):
            os.rmdir(path)
        os.rename(draft, path)
    except OSError as error:
        raise Unavailable(
            "backup.failed",
            f"The backup {path} could not be made: {error.strerror}.",
            "Check the folder's permissions and free space, and that the signing key is there.",
        ) from error
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
    return path


def _new(folder: str, name: str) -> BinaryIO:
    return open(os.path.join(folder, name), "xb", opener=lambda p, flags: os.open(p, flags, 0o600))


def own_backups(home: Home, lacking: int | None = None) -> list[str]:
    """Those under the home, half-made ones included; with `lacking`, those without that entry."""
    from troth.store.copying import last_entry
    from troth.store.sqlite import FILE_NAME

    folder = os.path.join(home.path, FOLDER)
    found = [os.path.join(folder, n) for n in os.listdir(folder)] if os.path.isdir(folder) else []
    return sorted(
        path
        for path in found
        if os.path.isfile(file := os.path.join(path, FILE_NAME))
        and (lacking is None or last_entry(file) < lacking)
    )


def check_journal(home: Home, otherwise: str) -> int:
    """How many entries it has. A copy of a broken journal must not take a sound one's place."""
    from troth.store.audit import Audit, Broken, scratch

    with home.backend.reading() as db, scratch() as sealed:
        audit = Audit(db, sealed, lambda done, total: None)
        try:
            audit.check_journal(home.signer.public_key)
        except Broken as broken:
            raise broken.refusal(otherwise) from None
    return audit.seq


def rebuild(client: Client) -> Rebuilt:
    """Remake the tables and the search index from the journal, after checking and backing it up."""
    from troth.store.copying import abandon

    caller = _require_holder(client)
    home = caller.home
    entries = check_journal(home, "Nothing was rebuilt from it.")
    saved = back_up(home)
    try:
        with home.backend.writing() as db:
            remake(caller, db)
    except Unavailable as error:
        if error.code != "store.corrupt":
            raise
        with home.backend.writing() as db:
            abandon(db, keep=[*schema.JOURNAL_TABLES, *schema.WORKING_TABLES])
            remake(caller, db)
        home.backend.purge()
    return Rebuilt(entries, saved)


def remake(caller: Caller, db: Database) -> None:
    """Replay the journal, and make every running process drop what it has cached."""
    from troth.store.journal import replay

    total = db.value("SELECT seq FROM head")
    replay(db, db, lambda seq: caller.progress(seq, total))
    caller.home.index.reset(db)
    db.run("UPDATE head SET directory_hash = ?", os.urandom(32).hex())
