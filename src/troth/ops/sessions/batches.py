"""What a model is shown in one call: excerpts of several sessions, and what is known already."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Annotated
from zlib import crc32

from msgspec import Meta, Struct, json

from troth.capture.llm import excerpts
from troth.capture.llm.answers import json_lines
from troth.capture.llm.excerpts import LINE_COST, Exchange, Line
from troth.model.dates import local_time
from troth.model.events import RecapWords
from troth.ops.sessions import jobs
from troth.ops.sessions.jobs import SESSIONS_SHARE, Cursor, Name, No
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import extracting, memories, reading
from troth.store.queries.extracting import Pending

_KNOWN_CHARACTERS = 400  # of each memory
_REQUEST_CHARACTERS = 300  # a longer message is unlikely to be a habitual request
_LOOK_BACK = 2000  # requests


class Extent(Struct):
    """How far a batch goes into one session."""

    no: No
    end: Cursor
    version: int  # of the turns up to there, which an erasure changes


class Key(Struct):
    """What the numbers and names in a batch stand for. Short ones are cheap and easy to copy."""

    sessions: list[Extent]  # those that are shown come first
    turns: list[No]  # episodes
    known: dict[str, str]  # memories' ids


class Batch(Struct):
    data: str  # empty if there is nothing in it to read
    key: Key


@operation("reads")
def next_batch(
    caller: Caller,
    nos: Annotated[list[No], Meta(min_length=1)],
    holder: Name,
    characters: Annotated[int, Meta(ge=200, le=10**8)],
) -> Batch:
    """As much of these leased sessions of one workarea as fits, in order."""
    # Everything is redacted again, for what was stored while redaction was off or knew less.
    redact, key = caller.home.redact, Key([], [], {})
    records: list[object] = []
    said: list[str] = []
    blank: list[Extent] = []

    def show(line: Line, **more: object) -> dict[str, object]:
        key.turns.append(line.turn.episode)
        how = {"after": line.turn.kind} if line.turn.role == "user" and line.turn.kind else {}
        turn = {"turn": len(key.turns) - 1, "role": line.turn.role}
        return turn | how | more | {"text": line.text}

    with caller.reading() as request:
        leases = jobs.leased(request, nos, holder)
        room = int(characters * SESSIONS_SHARE)
        for job, session in leases:
            start = Cursor(job.position, job.skip)
            lines, end = _fitting(request, session, start, room, must=not records)
            if end == start:
                break
            extent = Extent(session.no, end, extracting.version(request.db, session, end.begun))
            if lines:
                records.append(_heading(request, session, len(key.sessions), lines[0], characters))
                records += map(show, lines)
                said += [line.text for line in lines if line.turn.role == "user"]
                room -= sum(len(line.text) + LINE_COST for line in lines) + LINE_COST
            (key.sessions if lines else blank).append(extent)
            if end.position < session.turns:
                break
        key.sessions += blank
        if not records:
            return Batch("", key)

        path, room = leases[0][1].workarea, characters - int(characters * SESSIONS_SHARE)
        known: list[object] = []
        for id, state, text in _known(request, path, said, room * 2 // 3):
            digest = f"k{crc32(text.encode(errors='replace')):08x}"
            name = id if digest[:5] in key.known else digest[:5]
            key.known[name] = id
            known.append({"id": name, "state": state, "text": redact(text)})
            room -= len(text) + LINE_COST
        view = request.view("search", at=path)
        earlier = reading.unquoted_requests(view, path, _REQUEST_CHARACTERS, _LOOK_BACK)
        for turn in excerpts.resembling(said, earlier):
            if (room := room - len(turn.text) - 2 * LINE_COST) >= 0:
                day = local_time(turn.at, turn.utc_offset).date()
                records.append(show(Line(turn, redact(turn.text)), earlier=day))
    return Batch(json_lines([*known, *records]), key)


def _fitting(
    request: Request, session: Pending, start: Cursor, room: int, *, must: bool
) -> tuple[list[Line], Cursor]:
    """A session's next lines, and where they end. `must` asks for some, however little fits."""
    lines: list[Line] = []
    reached, redact = start, request.home.redact
    for context, last in jobs.unread(request, session, start.position):
        skip = start.skip if last.turn.position == start.position else 0
        exchange = Exchange(
            [] if skip else [Line(turn, redact(text)) for turn, text in context],
            Line(last.turn, redact(last.text)[skip:]),
        )
        if (room := room - exchange.size) >= 0:
            lines += [*exchange.context, exchange.last]
            reached = Cursor(last.turn.position + 1)
        elif lines or not must:
            return lines, reached
        else:
            text = exchange.last.text
            cut = excerpts.cut(text, max(room + exchange.size - LINE_COST, 100))
            position = last.turn.position
            reached = Cursor(position, skip + cut) if cut < len(text) else Cursor(position + 1)
            return [Line(last.turn, text[:cut])], reached
    return lines, Cursor(session.turns)


def _heading(request: Request, session: Pending, number: int, first: Line, size: int) -> object:
    day = local_time(first.turn.at, first.turn.utc_offset).date()
    heading: dict[str, object] = {"session": number, "date": day}
    recap = extracting.recap(request.db, session)  # of the part that a model has already read
    if summary := recap and json.decode(recap, type=RecapWords).summary:
        heading["summary"] = request.home.redact(summary)[: size // 8]
    return heading


def _known(
    request: Request, path: str, said: list[str], room: int
) -> Iterator[tuple[str, str, str]]:
    """Memories' ids, states and texts: all that fit, led by those like what was said."""
    extractor = request.key.service("extractor")
    view = request.view("belief", at=path, key=extractor)
    nos, total = memories.page(view, room // LINE_COST + 1, 0)
    size = sum(len(text) + LINE_COST for _, text, _ in memories.lines(view, nos).values())
    if total > len(nos) or size > room:
        near = (request.home.index.neighbours(text, shelves=view.shelves, limit=3) for text in said)
        nos = [*dict.fromkeys(filter(None, chain(*zip_longest(*near), nos)))]
    lines = memories.lines(view, nos)
    current = [
        (id, "proposed" if held else "approved", text)
        for id, text, held in (lines[no] for no in nos if no in lines)
    ]
    refused = reading.rejected(view, path, extractor.name)
    rejections = [(id, "rejected", text) for id, text in refused.items()]
    for id, state, text in filter(None, chain(*zip_longest(current, rejections))):
        text = text[:_KNOWN_CHARACTERS]
        if room >= len(text) + LINE_COST:
            room -= len(text) + LINE_COST
            yield id, state, text
