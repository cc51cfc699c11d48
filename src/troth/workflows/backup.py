"""Backing up and rebuilding: work on the whole store, for whoever holds its files."""

from msgspec import Struct

from troth.model.errors import Refused, Unavailable
from troth.runtime.backups import back_up, check_journal, own_backups
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.store import schema
from troth.store.database import Database
from troth.store.queries import head

__all__ = ["back_up", "check_journal", "own_backups"]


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

    total = head.read(db).seq
    replay(db, db, lambda seq: caller.progress(seq, total))
    caller.home.index.reset(db)
    head.expire_caches(db)
