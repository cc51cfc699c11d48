"""The store's side of reading a session with a model. It believes nothing that a worker sends."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from troth.capture.citations import without_citations
from troth.capture.compare import compare
from troth.capture.llm.answers import Finding, Reading, json_lines
from troth.capture.llm.model import Spent
from troth.core import deciding
from troth.core.proposing import Draft, Quote
from troth.model import events
from troth.model.dates import local_time
from troth.ops.sessions import jobs
from troth.ops.sessions.extraction import Extracted, hold_extracted, mark_read
from troth.ops.sessions.jobs import TOOL_CHARACTERS, Cursor, Name, No
from troth.render.text import one_line
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import extracting, memories, unfiltered
from troth.store.queries.extracting import Pending, Said


class Extent(Struct):
    end: Cursor
    version: int  # of the turns up to there, which an erasure changes


class Stretch(Struct):
    data: str  # empty if there is nothing in it to read
    extent: Extent


class Stored(Extracted):
    done: bool = False


@operation("reads")
def next_stretch(
    caller: Caller, no: No, holder: Name, characters: Annotated[int, Meta(ge=200, le=10**8)]
) -> Stretch:
    """The next part of a leased session as a model is shown it, with what was found before it."""
    with caller.reading() as request:
        job, session = jobs.leased(request, no, holder)
        start = Cursor(job.position, job.skip)
        recap = extracting.recap(request.db, session)
        summary = msgspec.json.decode(recap or "{}", type=events.RecapWords).summary
        records: list[object] = [{"summary": summary[: characters // 8]}] if summary else []
        room = characters // 4
        for id, text in _earlier(request, session, start).items():
            if (room := room - len(text) - 40) > 0:
                records.append({"id": id, "text": caller.home.redact(text)})
        room, end = characters - len(json_lines(records)), Cursor(session.turns)
        turns: list[object] = []
        for turn in extracting.turns(request.db, session, start.position, session.turns):
            skip = start.skip if turn.position == start.position else 0
            text = _shown(caller, turn)[skip:]
            if len(text) + 40 > room and turns:
                end = Cursor(turn.position)
                break
            cut = _cut(text, max(room - 40, 100))
            if cut:
                turns.append({"turn": turn.position, "role": turn.role, "text": text[:cut]})
            if cut < len(text):
                end = Cursor(turn.position, skip + cut)
                break
            room -= cut + 40
        extent = Extent(end, extracting.version(request.db, session, end.begun))
        return Stretch(json_lines([*records, *turns]) if turns else "", extent)


def _shown(caller: Caller, turn: Said) -> str:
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
        job, session = jobs.leased(request, no, holder)
        start = Cursor(job.position, job.skip)
        if not start < end <= Cursor(session.turns) or end.skip not in range(2**31):
            raise jobs.lost()
        turns = [*extracting.turns(request.db, session, start.position - 1, end.begun)]
        earlier = _earlier(request, session, start)
        quoted = extracting.quotes(request.db, session, start.position - 1, end.begun)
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
            corrected = extracting.correctable(request.db, session, replaced, turn)
        if (id := next(same, None)) is None:
            approved = [record for record in corrected if record.state == "approved"]
            kept = hold_extracted(caller, session.workarea, draft, total, approved)
            id = kept.id if kept else None
        if id and corrected:
            _withdraw(caller, [record.id for record in corrected], id)

    with caller.writing() as writing:
        job, session = jobs.leased(writing, no, holder)
        redact, recap = caller.home.redact, None
        summary = one_line(redact(reading.summary or ""))[:4000]
        if summary and extent.version == extracting.version(writing.db, session, end.begun):
            slug = one_line(redact(reading.slug or ""))[:100]
            recap = writing.journal.seal(events.RecapWords(summary, slug))
        total.cited = mark_read(writing, session, end.position, recap)
        total.done = end.position == session.turns
        job = job._replace(position=end.position, skip=end.skip, error=None, retry_at=writing.now)
        jobs.charge(writing, job._replace(holder=None) if total.done else job, spent)
        if total.done:
            total.approved = len(
                deciding.approve_by_policy(writing, [*_earlier(writing, session, end)])
            )
    return total


def _earlier(request: Request, session: Pending, before: Cursor) -> dict[str, str]:
    extractor = request.key.service("extractor").name
    return extracting.findings(request.db, session, before.begun, extractor)


def _supported(
    findings: list[Finding], turns: list[Said], start: Cursor, session: Pending, request: Request
) -> Iterator[tuple[Finding, Said, Draft]]:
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


def _echoes(request: Request, draft: Draft, path: str, turn: Said) -> bool:
    """Whether an agent or a tool only says again what is known, and so was likely shown."""
    from troth.capture.llm.support import share

    if turn.role == "user" and draft.evidence[0].source != "agent":
        return False
    view = request.view("search", at=path, key=request.key.service("extractor"))
    near = request.home.index.neighbours(draft.text, shelves=view.shelves)
    known = [text for _, text, _ in memories.lines(view, near).values()]
    if "[m_" in turn.text:  # a memory folder's file, which may show what has since ended
        known += [line for line in turn.text.splitlines() if "[m_" in line]
    return any(
        verdict == "duplicate" or (verdict != "conflict" and share(draft.text, text) >= 2 / 3)
        for text, verdict in zip(known, compare(draft.text, known), strict=True)
    )


def _withdraw(caller: Caller, ids: list[str], correction: str) -> None:
    with caller.writing() as writing:
        extractor = writing.key.service("extractor")
        [correcting] = unfiltered.records(writing.db, [correction])
        if correcting.state not in ("held", "approved"):
            return
        for record in unfiltered.records(writing.db, ids):
            if record.state == "held" and record.id != correction:
                reason = writing.seal(f"Corrected later in its session, by {correction}.")
                writing.append(events.Decided(record.id, "withdrawn", reason=reason), extractor)
