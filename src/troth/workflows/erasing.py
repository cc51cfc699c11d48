"""Erasing from the store, then from this machine's memory folders, and finishing after a kill."""

import logging
from collections.abc import Collection
from contextlib import closing
from functools import partial
from typing import Unpack

from troth.model.errors import TrothError
from troth.ops.erasure.choice import Target
from troth.ops.erasure.erasing import Receipt, erase_stored, purge_store
from troth.runtime.caller import Caller, Standpoint
from troth.runtime.head_note import drop_sheets
from troth.runtime.home import Home
from troth.runtime.operation import Client
from troth.runtime.unfinished import clean_up, is_abandoned
from troth.workflows.folders import purge_folders
from troth.workflows.mirroring import purge_synced
from troth.workflows.sharing import purge_shared

_BRIEFLY = 2.0  # seconds that another command waits for the store, to finish an erasure


def erase(
    client: Client, id: str | None = None, *, workarea: str | None = None, **target: Unpack[Target]
) -> Receipt:
    """Erase for good a memory, a turn (`e_N`), a session, a subject or what is in a workarea.

    A person erases their own words anywhere, and a reviewer others' once retired or rejected.
    With `everywhere`, the same statement goes from the person's other projects too.
    """
    with clean_up(client.home, "folders") as failures:
        receipt = client.connection.call(erase_stored, id, workarea=workarea, **target)
        drop_sheets(client.home)  # a server has cleared only its own home
        purged = _purge_folders(client, failures, receipt.memories)
    receipt.folders = [*purged]
    receipt.unfinished += failures
    receipt.beyond_reach[:0] = [copy for copies in purged.values() for copy in copies]
    return receipt


def finish_erasure(client: Client) -> list[str]:
    """Remove the copies that an interrupted erasure left. Returns why any is still left."""
    with clean_up(client.home, "folders") as failures:
        unfinished = client.connection.call(purge_store)
        _purge_folders(client, failures)
    return [*unfinished, *failures]


def finish_abandoned(client: Client) -> None:
    """Finish an erasure that was killed or failed, as the home's owner if the store is here."""
    failures: list[str] = []
    try:
        if not isinstance(client.connection, Caller):
            _finish_folders(client, failures)
        else:
            with closing(Home(client.home, patience=_BRIEFLY)) as home:
                home.after_erasing = client.connection.home.after_erasing
                owner = _as_owner(home)
                if is_abandoned(home.path, "store"):
                    failures += owner.connection.call(purge_store)
                _finish_folders(owner, failures)
    except TrothError as error:
        failures.append(error.message)
    if failures:
        message = "An erasure is not finished. %s Run `troth erase --finish` to try again."
        logging.getLogger("troth").warning(message, " ".join(failures))


def serve_erasures(home: Home) -> None:
    """A server rewrites its own folders after each member's erasure, since no member can."""

    def purge_own_folders() -> list[str]:
        failures: list[str] = []
        _purge_folders(_as_owner(home), failures)
        # Where a server keeps its folders is not a member's business.
        return ["A memory folder on the server was not rewritten."] if failures else []

    home.after_erasing = purge_own_folders
    if is_abandoned(home.path, "store"):
        finish_abandoned(_as_owner(home))


def _as_owner(home: Home) -> Client:
    return Client(Caller(home, None, Standpoint()), home.path)


def _finish_folders(client: Client, failures: list[str]) -> None:
    if is_abandoned(client.home, "folders"):
        with clean_up(client.home, "folders") as left:
            _purge_folders(client, left)
        failures += left


def _purge_folders(
    client: Client, failures: list[str], erased: Collection[str] = ()
) -> dict[str, list[str]]:
    purged: dict[str, list[str]] = {}
    for purge in (purge_folders, partial(purge_shared, erased=erased), purge_synced):
        try:
            purged |= purge(client)
        except (TrothError, OSError) as error:
            failures.append(f"A memory folder was not rewritten: {error}")
    return purged
