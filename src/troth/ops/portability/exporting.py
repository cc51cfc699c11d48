"""Exporting: the whole journal for whoever holds the store, and for anyone else what they see."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from troth.core import lookup
from troth.model.errors import Conflict, Unavailable
from troth.model.workarea import UNIVERSE
from troth.ops.access import keys
from troth.ops.portability import export_file
from troth.ops.portability.export_file import (
    Bookmark,
    End,
    Head,
    Header,
    Line,
    SeenMemory,
    SeenTurn,
)
from troth.ops.sessions import notes
from troth.runtime.arguments import Offset
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client, operation
from troth.store import bookmarks, schema
from troth.store.queries import cursors, scratchpad
from troth.workflows import backup, syncing

_PAGE = 200
_OF_THIS_STORE = f"client:{syncing.TOPIC}"  # how far each transcript was read


class Exported(Struct):
    path: str
    whole: bool  # with the journal, and so with everyone's content and all history
    entries: int
    memories: int


class Part(Struct):
    lines: list[SeenMemory | SeenTurn | Bookmark]
    next: tuple[int, int] | None


def export(
    client: Client, file: StrPath, *, mine: bool = False, workarea: str | None = None
) -> Exported:
    """Write JSON Lines that only the user can read.

    The owner, where the store is, gets all of it. Anyone else gets the memories, turns and
    scratchpads that they see; so does the owner with `mine`, or with a workarea named.
    """
    path = Path(os.path.abspath(os.path.expanduser(file)))
    narrowed = mine or workarea or client.connection.standpoint.workarea
    caller = None if narrowed else backup.holder(client)
    counts: Counter[type] = Counter()
    with replacing(path, "export", export_file.is_export) as out:
        for line in _whole(caller) if caller else _seen(client, workarea):
            out.write(msgspec.json.encode(line) + b"\n")
            counts[type(line)] += 1
        out.write(msgspec.json.encode(End(counts.total())) + b"\n")
    return Exported(str(path), bool(caller), counts[export_file.Entry], counts[SeenMemory])


@contextmanager
def replacing(path: Path, what: str, is_one: Callable[[Path], bool]) -> Iterator[BinaryIO]:
    """An owner-only file that appears whole or not at all, and replaces only its own kind."""
    draft = None
    try:
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_one(path))):
            raise Conflict(
                f"{what}.exists", f"{path} is there, and is no Troth {what}.", "Give another name."
            )
        handle, draft = tempfile.mkstemp(".partial", f"{path.name[:40]}.", path.parent)
        with open(handle, "wb") as out:
            yield out
            out.flush()
            os.fsync(handle)
        os.replace(draft, path)
    except OSError as error:
        raise Unavailable(
            f"{what}.failed",
            f"{path} could not be written: {error.strerror}.",
            "Check its folder, its permissions and the free space.",
        ) from error
    finally:
        if draft:
            with suppress(FileNotFoundError):
                os.unlink(draft)


def _whole(caller: Caller) -> Iterator[Line]:
    from troth.store.audit import pages

    with caller.reading() as request:  # one snapshot, which the reads below join
        backup.check_journal(caller.home, "No home could import it, so it was not exported.")
        db = request.db
        seq, at, last, signature = db.rows("SELECT seq, at, hash, signature FROM head")[0]
        head = Head(seq, at, last, signature, caller.home.signer.public_key)
        yield Header(schema.VERSION, request.key.person, head)
        for page in pages(db, "journal", ["seq"]):
            yield from (export_file.Entry(*row) for row in page)
            caller.progress(page[-1][0], head.seq)
        for page in pages(db, "texts", ["digest"]):
            yield from (export_file.Text(*row) for row in page)
        for owner in scratchpad.owners(db):
            yield Bookmark(*bookmarks.of_scratchpad(db, *owner))
        yield from (Bookmark(*cursor) for cursor in cursors.outside(db, _OF_THIS_STORE))
        # For a home with a history of its own, which cannot take this one.
        after = 0
        while memories := _memories(caller, after, None):
            after, lines = memories
            yield from lines


def _seen(client: Client, workarea: str | None) -> Iterator[Line]:
    call = client.connection.call
    yield Header(schema.VERSION, call(keys.whoami).person)
    place: tuple[int, int] | None = (0, 0)
    while place:
        part = call(export_part, *place, workarea=workarea)
        yield from part.lines
        place = part.next


@operation("reads")
def export_part(
    caller: Caller, memory: Offset = 0, turn: Offset = 0, *, workarea: str | None = None
) -> Part:
    """Part of what the caller sees. Call it again with `next`, until there is none."""
    if memories := _memories(caller, memory, workarea):
        return Part([*memories[1]], (memories[0], turn))
    with caller.reading(workarea) as request:
        view = request.lookup_view()
        turns = notes.episodes(
            request, "e.no > ?", turn, rest=f"ORDER BY e.no LIMIT {_PAGE}", shelves=view.shelves
        )
        if turns:
            return Part([*map(SeenTurn, turns)], (memory, int(turns[-1].id[2:])))
        pads = [
            bookmarks.of_scratchpad(request.db, person, path)
            for person, path in scratchpad.owners(request.db)
            if person == request.key.person and path in view.scope.workareas
        ]
        return Part([Bookmark(*row) for row in pads], None)


def _memories(
    caller: Caller, after: int, workarea: str | None
) -> tuple[int, list[SeenMemory]] | None:
    """The next memories in view, with the person's own that await review, and the last's number."""
    with caller.reading(workarea) as request:
        view, person = request.lookup_view(), request.key.person
        seen, bound = view.visible()
        awaiting = [path for path in request.reviewable() if path != UNIVERSE]
        nos = request.db.column(
            "SELECT m.no FROM memories m CROSS JOIN proposals p WHERE p.id = m.id AND m.no > ?"
            f" AND ({seen} OR (p.state = 'held' AND p.person = ? AND m.workarea IN (?*)))"
            f" ORDER BY m.no LIMIT {_PAGE}",
            *(after, *bound, person, awaiting),
        )
        if not nos:
            return None
        memories = lookup.memories(view, nos)
        ends = lookup.cut_short(request, nos)
        for no, memory in zip(nos, memories, strict=True):
            memory.valid_until = lookup.moment(ends.get(no)) or memory.valid_until
        records = lookup.records(request, "p.id IN (?*)", [memory.id for memory in memories])
        evidence = lookup.evidence(request, view, records)
        return nos[-1], [SeenMemory(memory, evidence.get(memory.id, [])) for memory in memories]
