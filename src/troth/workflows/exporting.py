"""Files that leave a home: an export of the whole journal or of what a key sees, and a proof."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, starmap
from pathlib import Path
from typing import BinaryIO

import msgspec

from troth.model.errors import Conflict, Unavailable
from troth.ops.access import keys
from troth.ops.audit.proof import proof
from troth.ops.portability import export_file
from troth.ops.portability.exporting import Exported, export_part, memories_after
from troth.render.files import replacing
from troth.runtime.arguments import When
from troth.runtime.backups import check_journal
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.store import entries, schema
from troth.store.audit import pages
from troth.store.queries import head as stored_head
from troth.store.working import bookmarks, cursors, scratchpad
from troth.workflows import backup, syncing
from troth.workflows.effects import workflow

_OF_THIS_STORE = f"client:{syncing.TOPIC}"  # how far each transcript was read


@workflow("writes")
def export(
    client: Client, file: StrPath, *, mine: bool = False, workarea: str | None = None
) -> Exported:
    """Write JSON Lines that only the user can read.

    The owner, where the store is, gets all of it. Anyone else gets the memories, turns and
    scratchpads that they see, and so does the owner with `mine`. With a workarea named and
    without `mine`, it has only the memories seen there, so that it can be handed to someone.
    """
    path = Path(os.path.abspath(os.path.expanduser(file)))
    named = bool(workarea or client.connection.standpoint.workarea)
    caller = None if mine or named else backup.holder(client)
    counts: Counter[type] = Counter()
    with _saving(path, "export") as out:
        lines = _whole(caller) if caller else _seen(client, workarea, mine or not named)
        while some := [*islice(lines, 100)]:
            out.write(msgspec.json.Encoder().encode_lines(some))
            counts.update(map(type, some))
        out.write(msgspec.json.encode(export_file.End(counts.total())) + b"\n")
    counted = (export_file.Entry, export_file.SeenMemory, export_file.SeenTurn)
    return Exported(str(path), bool(caller), *(counts[kind] for kind in counted))


@contextmanager
def _saving(path: Path, what: str) -> Iterator[BinaryIO]:
    """An export replaces only an export, and a proof only a proof."""
    try:
        if path.exists() and not _is_blank_or(what, path):
            raise Conflict(
                f"{what}.exists", f"{path} is there, and is no Troth {what}.", "Give another name."
            )
        with replacing(path) as out:
            yield out
    except OSError as error:
        raise Unavailable(
            f"{what}.failed",
            f"{path} could not be written: {error.strerror}.",
            "Check its folder, its permissions and the free space.",
        ) from error


def _is_blank_or(what: str, path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not (start := file.read(100)) or f'"troth.{what}"'.encode() in start


def _whole(caller: Caller) -> Iterator[export_file.Line]:
    with caller.reading() as request:  # one snapshot, which the reads below join
        check_journal(caller.home, "No home could import it, so it was not exported.")
        db = request.db
        last = stored_head.read(db)
        public_key = caller.home.signer.public_key
        head = export_file.Head(last.seq, last.at, last.hash, last.signature, public_key)
        yield export_file.Header(schema.VERSION, request.key.person, head)
        for page in pages(db, "journal", ["seq"]):
            yield from starmap(export_file.Entry, map(entries.unpacked, page))
            caller.progress(page[-1][0], head.seq)
        for page in pages(db, "texts", ["digest"]):
            yield from starmap(export_file.Text, page)
        for owner in scratchpad.owners(db):
            yield export_file.Bookmark(*bookmarks.of_scratchpad(db, *owner))
        yield from (export_file.Bookmark(*cursor) for cursor in cursors.outside(db, _OF_THIS_STORE))
        # For a home with a history of its own, which cannot take this one.
        after = 0
        while memories := memories_after(caller, after, None):
            after, lines = memories
            yield from lines


def _seen(client: Client, workarea: str | None, private: bool) -> Iterator[export_file.Line]:
    call = client.connection.call
    yield export_file.Header(schema.VERSION, call(keys.whoami).person)
    place: tuple[int, int] | None = (0, 0)
    while place:
        part = call(export_part, *place, private=private, workarea=workarea)
        yield from part.lines
        place = part.next


@workflow("writes")
def save_proof(
    client: Client,
    id: str,
    file: StrPath,
    *,
    as_of: When | None = None,
    workarea: str | None = None,
) -> None:
    """Write a memory's proof to a file that only the user can read."""
    made = client.connection.call(proof, id, as_of=as_of, workarea=workarea)
    with _saving(Path(os.path.expanduser(file)).absolute(), "proof") as out:
        out.write(msgspec.json.format(msgspec.json.encode(made)) + b"\n")
