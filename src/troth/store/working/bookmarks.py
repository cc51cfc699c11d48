"""Working state as rows of person, topic, name and body: how exports and format 1 have it."""

from collections.abc import Iterable

import msgspec

from troth.store.database import Database
from troth.store.working import answers, cursors, logins, scratchpad

Bookmark = tuple[str, str, str, str]


def of_scratchpad(db: Database, person: str, workarea: str) -> Bookmark:
    items = scratchpad.read(db, person, workarea)
    return person, "scratchpad", workarea, msgspec.json.encode(items).decode()


def load(db: Database, bookmarks: Iterable[Bookmark]) -> None:
    """Store scratchpads and cursors. Logins and answers are left out: an export is not signed."""
    for person, topic, name, body in bookmarks:
        if topic == "scratchpad":
            items = msgspec.json.decode(body, type=list[scratchpad.Item])
            scratchpad.replace(db, person, name, items)
        elif person and topic != "idempotency":
            cursors.put(db, cursors.Cursor(person, topic, name, body))


def load_own(db: Database, bookmarks: list[Bookmark]) -> None:
    """Store the rows that this same store had in format 1. Its times were in seconds."""
    load(db, bookmarks)
    for person, topic, name, body in bookmarks:
        if not person:
            ends, _, secret_hash = body.partition(" ")
            logins.add(db, topic, name, logins.Login(secret_hash, int(ends) * 10**6))
        elif topic == "idempotency":
            key_name, _, name = name.partition(" ")
            at, request_hash, answer = body.split(" ", 2)
            answers.add(db, key_name, name, answers.Answer(request_hash, answer, int(at) * 10**6))
