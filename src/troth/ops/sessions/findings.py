"""The store's side of reading a session with a model. It believes nothing that a worker sends."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from troth.capture.citations import without_citations
from troth.capture.compare import compare
from troth.capture.llm.answers import Finding, Reading, json_lines
from troth.capture.llm.model import Spent
from troth.core import deciding, lookup
from troth.core.proposing import Draft, Quote
from troth.model import events
from troth.model.dates import local_time
from troth.model.episode import Role
from troth.model.memory import Source
from troth.ops.sessions import jobs
from troth.ops.sessions.extraction import Extracted, Pending, hold_extracted, mark_read
from troth.ops.sessions.jobs import TOOL_CHARACTERS, Cursor, Name, No
from troth.render.text import one_line
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request

_PAGE = 50  # turns loaded at a time


class Extent(Struct):
    end: Cursor
    version: int  # of the turns up to there, which an erasure changes


class Stretch(Struct):
    data: str  # empty if there is nothing in it to read
    extent: Extent


class Stored(Extracted):
    done: bool = False


class _Turn(NamedTuple):
    episode: int
    position: int
    role: Role
    source: Source
    at: int
    text: str
    utc_offset: int | None


@operation("reads")
def next_stretch(
    caller: Caller, no: No, holder: Name, characters: Annotated[int, Meta(ge=200, le=10**8)]
) -> Stretch:
    """The next part of a leased session as a model is shown it, with what was found before it."""
    with caller.reading() as request:
        start, session = _leased(request, no, holder)
        recap = request.db.value(
            "SELECT t.body FROM sessions s JOIN texts t ON t.digest = s.summary WHERE s.no = ?", no
        )
        summary = msgspec.json.decode(recap or "{}", type=events.RecapWords).summary
        records: list[object] = [{"summary": summary[: characters // 8]}] if summary else []
        room = characters // 4
        for id, text in _earlier(request, no, start).items():
            if (room := room - len(text) - 40) > 0:
                records.append({"id": id, "text": caller.home.redact(text)})
        room, end = characters - len(json_lines(records)), Cursor(session.turns)
        turns: list[object] = []
        for turn in _turns(request, no, start.position, session.turns):
            skip = start.skip if turn.position == start.position else 0
            text = _shown(caller, turn)[skip:]
            if len(text) + 40 > room and turns:
                end = Cursor(turn.position)
                break
            cut = _cut(text, max(room - 40, 100))
            turns += [{"turn": turn.position, "role": turn.role, "text": text[:cut]}] * bool(cut)
            if cut < len(text):
                end = Cursor(turn.position, skip + cut)
                break
            room -= cut + 40
        extent = Extent(end, _version(request, no, end))
        return Stretch(json_lines([*records, *turns]) if turns else "", extent)


def _version(request: Request, session: int, end: Cursor) -> int:
    sql = "SELECT MAX(changed) FROM episodes WHERE session = ? AND position < ?"
    return int(request.db.value(sql, session, end.position + bool(end.skip)) or 0)


def _shown(caller: Caller, turn: _Turn) -> str:
    # Redacted again, for what was stored while redaction was off or knew fewer secrets.
    text = caller.home.redact(without_citations(turn.text)).strip()
    if turn.role == "tool" and len(text) > TOOL_CHARACTERS:
        return f"{text[: TOOL_CHARACTERS // 2]}\n…\n{text[-TOOL_CHARACTERS // 2 :]}"
    return text


def _cut(text: str, room: int) -> int:
    """Where a turn that is too long is best parted."""
    if len(text) <= room:
        return len(text)
    return next(filter(None, (text.rfind(s, room // 2, room) + 1 for s in "\n.。 ")), room)


@operation("writes", stepwise=True)
def store_reading(
    caller: Caller, no: No, holder: Name, extent: Extent, reading: Reading, spent: Spent
) -> Stored:
    """Propose what a model found in a stretch, where the stretch supports it, and move on.

    A policy decides only once the session is read to its end, so that a correction comes first.
    """
    total, end = Stored(), extent.end
    with caller.reading() as request:
        start, session = _leased(request, no, holder)
        if not start < end <= Cursor(session.turns) or end.skip not in range(2**31):
            raise jobs.lost()
        turns = [*_turns(request, no, start.position - 1, end.position + bool(end.skip))]
        earlier = _earlier(request, no, start)
        quoted = request.db.rows(
            "SELECT v.episode, v.quote, v.memory FROM evidence v WHERE v.episode IN (?*)",
            [turn.episode for turn in turns],
        )
    found = [*_supported(reading.memories, turns, start, session, request)]
    total.dropped = len(reading.memories) - len(found)
    for finding, turn, draft in sorted(found, key=lambda each: each[1].position):
        quote = str(draft.evidence[0].text)
        # Rules, or a run that was killed, may have proposed it in other words.
        same = (id for e, q, id in quoted if e == turn.episode and q and (q in quote or quote in q))
        replaced = [id for id in finding.replaces or () if id in earlier]
        with caller.reading() as request:
            if _echoes(request, draft, session.workarea, turn):
                continue
            corrected = _correctable(request, replaced, no, turn)
        if (id := next(same, None)) is None:
            approved = [record for record in corrected if record.state == "approved"]
            kept = hold_extracted(caller, session.workarea, draft, total, approved)
            id = kept and kept.id
        if id and corrected:
            _withdraw(caller, [record.id for record in corrected], id)

    with caller.writing() as writing:
        session = _leased(writing, no, holder)[1]
        redact, recap = caller.home.redact, None
        summary = one_line(redact(reading.summary or ""))[:4000]
        if summary and extent.version == _version(writing, no, end):
            slug = one_line(redact(reading.slug or ""))[:100]
            recap = writing.journal.seal(events.RecapWords(summary, slug))
        total.cited = mark_read(writing, session, end.position, recap)
        total.done = end.position == session.turns
        writing.db.run("UPDATE jobs SET position = ?, skip = ? WHERE session = ?", *end, no)
        jobs.settle(writing, no, holder, spent, release=total.done)
        if total.done:
            total.approved = len(deciding.approve_by_policy(writing, [*_earlier(writing, no, end)]))
    return total


def _leased(request: Request, no: int, holder: str) -> tuple[Cursor, Pending]:
    cursor = jobs.held(request, no, holder)
    for session in jobs.unread(request, no=no) if no else ():
        return cursor, session
    raise jobs.lost()  # it was erased, or is out of reach now


def _turns(request: Request, session: int, start: int, end: int) -> Iterator[_Turn]:
    while page := request.db.rows(
        "SELECT e.no, e.position, e.role, e.source, e.at, t.body, e.utc_offset FROM episodes e"
        " JOIN texts t ON t.digest = e.text WHERE e.session = ? AND e.position >= ?"
        f" AND e.position < ? ORDER BY e.position LIMIT {_PAGE}",
        *(session, start, end),
    ):
        yield from map(_Turn._make, page)
        start = page[-1][1] + 1


def _earlier(request: Request, session: int, before: Cursor) -> dict[str, str]:
    """What stands of the extractor's findings in the session so far, the latest first."""
    return dict(
        request.db.rows(
            "SELECT m.id, m.text FROM episodes e JOIN evidence v ON v.episode = e.no"
            " JOIN memories m ON m.id = v.memory WHERE e.session = ? AND e.position < ?"
            " AND m.author = ? AND m.state IN ('held', 'approved') ORDER BY e.position DESC, m.no",
            *(session, before.position + bool(before.skip), request.key.service("extractor").name),
        )
    )


def _supported(
    findings: list[Finding], turns: list[_Turn], start: Cursor, session: Pending, request: Request
) -> Iterator[tuple[Finding, _Turn, Draft]]:
    from troth.capture.llm.support import check, find_quote

    before = {turn.position + 1: turn.text for turn in turns if turn.role == "assistant"}
    shown = [turn for turn in reversed(turns) if turn.position >= start.position]
    for finding in findings:
        # A model often miscounts, so the other turns are tried too.
        for turn in sorted(shown, key=lambda t: (t.position != finding.turn, t.role != "user")):
            text, by_user = without_citations(turn.text), turn.role == "user"
            if not (span := find_quote(finding.quote, text)):
                continue
            previous, said = before.get(turn.position, ""), local_time(turn.at, turn.utc_offset)
            if found := check(finding, span, text, previous, said, by_user=by_user):
                # The model's wording is an agent's, whoever is quoted for it.
                source = "agent" if by_user and not found.own_words else turn.source
                draft = Draft(
                    text=found.text,
                    evidence=[
                        Quote(found.quote, source, request.key.person, turn.at, turn.episode)
                    ],
                    said_at=min(turn.at, request.now),
                    kind=found.kind,
                    layer=found.layer,
                    certainty=found.certainty,
                    branch=session.branch,
                    valid_from=micros(found.valid_from),
                )
                yield finding, turn, draft
            break


def _echoes(request: Request, draft: Draft, path: str, turn: _Turn) -> bool:
    """Whether an agent or a tool only says again what is known, and so was likely shown."""
    from troth.capture.llm.support import share

    if turn.role == "user" and draft.evidence[0].source != "agent":
        return False
    view = request.view("search", at=path, key=request.key.service("extractor"))
    near = request.home.index.neighbours(draft.text, shelves=view.shelves)
    known = [text for (text,) in view.select("m.text", "m.no IN (?*)", near)]
    if "[m_" in turn.text:  # a memory folder's file, which may show what has since ended
        known += [line for line in turn.text.splitlines() if "[m_" in line]
    return any(
        verdict == "duplicate" or (verdict != "conflict" and share(draft.text, text) >= 2 / 3)
        for text, verdict in zip(known, compare(draft.text, known), strict=True)
    )


def _correctable(request: Request, ids: list[str], session: int, by: _Turn) -> list[lookup.Record]:
    """Those that rest only on this session before this turn. Only a user corrects a user."""
    if not ids:
        return []
    return lookup.records(
        request,
        "p.id IN (?*) AND p.state IN ('held', 'approved') AND NOT EXISTS (SELECT 1 FROM evidence v"
        " LEFT JOIN episodes e ON e.no = v.episode WHERE v.memory = p.id"
        " AND (e.no IS NULL OR e.session <> ? OR e.position > ? OR e.at > ? OR e.role = ?))",
        *(ids, session, by.position, by.at, "" if by.role == "user" else "user"),
    )


def _withdraw(caller: Caller, ids: list[str], correction: str) -> None:
    with caller.writing() as writing:
        extractor = writing.key.service("extractor")
        if lookup.records(writing, "p.id = ? AND p.state IN ('held', 'approved')", correction):
            where = "p.id IN (?*) AND p.id <> ? AND p.state = 'held'"
            for record in lookup.records(writing, where, ids, correction):
                reason = writing.seal(f"Corrected later in its session, by {correction}.")
                writing.append(events.Decided(record.id, "withdrawn", reason=reason), extractor)
