"""The store's side of reading sessions with a model. It believes nothing that a worker sends."""

from typing import NamedTuple

from msgspec import field

from troth.capture.citations import without_citations
from troth.capture.compare import compare
from troth.capture.llm.answers import Finding, Reading, Recap, Reference
from troth.capture.llm.model import Spent
from troth.core import deciding
from troth.core.proposing import Draft, ErasedBefore, Quote, add_quotes, hold, survey
from troth.model import events
from troth.model.dates import local_time
from troth.model.review import Action
from troth.ops.sessions import jobs
from troth.ops.sessions.batches import Key
from troth.ops.sessions.challenges import challenges_in
from troth.ops.sessions.extraction import Extracted, hold_extracted, mark_read
from troth.ops.sessions.jobs import Cursor, Name
from troth.ops.sessions.lessons import learn_lessons
from troth.render.text import one_line
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import extracting, memories, reading, unfiltered
from troth.store.queries.extracting import Pending
from troth.store.queries.proposals import Record
from troth.store.queries.reading import Heard


class Stored(Extracted):
    done: list[int] = field(default_factory=list)  # the sessions that are now read to their end


class _Place(NamedTuple):
    """Where a model's quote really stands."""

    turn: Heard
    start: int
    end: int
    session: str  # the turns of its session that the model was shown

    @property
    def quote(self) -> str:
        return self.turn.text[self.start : self.end]


@operation("writes", stepwise=True)
def store_reading(caller: Caller, holder: Name, key: Key, answer: Reading, spent: Spent) -> Stored:
    """Propose what a model found in a batch, where the batch supports it, and move on.

    A policy decides only once a session is read to its end, so that a correction comes first.
    """
    total, nos = Stored(), [extent.no for extent in key.sessions]
    with caller.reading() as request:
        leases = jobs.leased(request, nos, holder)
        for (job, session), extent in zip(leases, key.sessions, strict=True):
            start, end = Cursor(job.position, job.skip), extent.end
            if not start < end <= Cursor(session.turns) or end.skip not in range(2**31):
                raise jobs.lost()
        path = leases[0][1].workarea
        there = reading.turns(request.view("search", at=path), path, key.turns)
    shown = {
        number: there[episode]._replace(text=without_citations(there[episode].text))
        for number, episode in enumerate(key.turns)
        if episode in there
    }
    sessions = {session.no: session for _, session in leases}
    placed = [(finding, _places(finding, shown)) for finding in answer.memories]
    total.dropped = sum(not places for _, places in placed)
    for finding, places in sorted((x for x in placed if x[1]), key=lambda x: _when(x[1][0])):
        _propose(caller, path, finding, places, key, sessions.get(places[0].turn.session), total)
    for (job, session), extent in zip(leases, key.sessions, strict=True):
        with caller.reading() as request:
            said = [
                *extracting.turns(request.db, session, job.position, extent.end.position, "user")
            ]
        for challenge in challenges_in(caller, session, said):
            hold_extracted(caller, path, challenge, total)
    proposed, reinforced = learn_lessons(caller, [path])
    total.add(Extracted(proposed=proposed, reinforced=reinforced))
    with caller.writing() as writing:
        _move_on(writing, holder, key, answer, spent, total)
    return total


def _when(place: _Place) -> tuple[int, int]:
    return place.turn.at, place.turn.episode


def _places(finding: Finding, shown: dict[int, Heard]) -> list[_Place]:
    """Each of a finding's quotes that is really there, one a turn."""
    from troth.capture.llm.support import find_quote

    places: dict[int, _Place] = {}
    for cited in (Reference(finding.turn, finding.quote), *finding.also):
        # A model often miscounts, so the other turns are tried too.
        for number in sorted(shown, key=lambda n: (n != cited.turn, shown[n].role != "user", -n)):
            turn = shown[number]
            if span := find_quote(cited.quote, turn.text):
                beside = (each.text for each in shown.values() if each.session == turn.session)
                places.setdefault(turn.episode, _Place(turn, *span, "\n".join(beside)))
                break
    return [*places.values()]


def _propose(
    caller: Caller,
    path: str,
    finding: Finding,
    places: list[_Place],
    key: Key,
    session: Pending | None,
    total: Stored,
) -> None:
    with caller.reading() as request:
        lead = places[0].turn
        known = _known(request, path, key, [finding.repeats, *finding.replaces])
        quoted = reading.quotes(request.view("search", at=path), [p.turn.episode for p in places])
        # Rules, or a run that was killed, may have proposed it in other words.
        same = next(
            (id for e, q, id in quoted if e == lead.episode and _overlap(q, places[0].quote)), None
        )
        replaced = [known[name] for name in finding.replaces if name in known]
        repeated = known.get(finding.repeats)
        draft = _draft(request, finding, places, session, [text for _, text in known.values()])
        if repeated and compare(finding.text or places[0].quote, [repeated[1]]) == ["conflict"]:
            repeated = None  # a model does not settle what may be a conflict
        if not (draft or repeated or same):
            total.dropped += 1
            return
        if draft and lead.role != "user" and _echoes(request, draft, path, lead):
            return

    if id := same or (repeated and repeated[0].id):
        with caller.writing() as writing:
            total.reinforced += _reinforce(writing, id, path, places)
    elif draft:
        id = _hold(caller, path, draft, [record for record, _ in replaced], lead, session, total)
    if id and replaced:
        with caller.writing() as writing:
            _withdraw(writing, _corrected(writing, session, [r.id for r, _ in replaced], lead), id)


def _hold(
    caller: Caller,
    path: str,
    draft: Draft,
    replaced: list[Record],
    lead: Heard,
    session: Pending | None,
    total: Stored,
) -> str | None:
    """A change of mind supersedes what it can, and is flagged as a conflict with the rest."""
    with caller.reading() as request:
        extractor, ids = request.key.service("extractor"), [record.id for record in replaced]
        withdrawn = _corrected(request, session, ids, lead)
        said_at = unfiltered.said_at(request.db, ids)
        likeness = survey(request, draft, path, extractor)
    targets = []
    for record in replaced if lead.role == "user" else ():  # only a person changes their mind
        if record.state == "rejected" or record.id in withdrawn:
            continue
        if record.workarea == path and said_at[record.id] <= draft.said_at:
            targets.append(record)
        elif record.memory and record.memory not in likeness.suspects:
            likeness.suspects.append(record.memory)
    action: Action = "supersede" if targets else "add"
    try:
        with caller.writing() as writing:
            held = hold(
                writing, draft, path, likeness, by=extractor, action=action, targets=targets
            )
    except ErasedBefore:
        return None
    total.proposed += held.duplicate_of is None
    total.reinforced += held.duplicate_of is not None and held.state in ("held", "approved")
    return held.id


def _overlap(one: str, other: str) -> bool:
    return bool(one) and (one in other or other in one)


def _known(
    request: Request, path: str, key: Key, names: list[str]
) -> dict[str, tuple[Record, str]]:
    """The memories that a finding names, with their texts, if the extractor may see them."""
    ids = {name: key.known[name] for name in names if name in key.known}
    if not ids:
        return {}
    extractor = request.key.service("extractor")
    view = request.view("belief", at=path, key=extractor)
    records = {record.id: record for record in unfiltered.records(request.db, [*ids.values()])}
    lines = memories.lines(view, [record.memory or 0 for record in records.values()])
    texts = reading.rejected(view, path, extractor.name) | {x[0]: x[1] for x in lines.values()}
    return {name: (records[id], texts[id]) for name, id in ids.items() if id in texts}


def _draft(
    request: Request,
    finding: Finding,
    places: list[_Place],
    session: Pending | None,
    known: list[str],
) -> Draft | None:
    from troth.capture.llm.support import check

    turn, start, end, _ = places[0]
    context = [*known, *dict.fromkeys(place.session for place in places)]
    said, by_user = local_time(turn.at, turn.utc_offset), turn.role == "user"
    found = check(finding, (start, end), turn.text, "\n".join(context), said, by_user=by_user)
    if not found:
        return None
    quotes = [_quote(request, place, own_words=found.own_words) for place in places]
    quotes[0].text = found.quote
    return Draft(
        text=found.text,
        evidence=quotes,
        said_at=min(max(place.turn.at for place in places), request.now),
        kind=found.kind,
        layer=found.layer,
        certainty=found.certainty,
        branch=session and session.branch,
        valid_from=micros(found.valid_from),
    )


def _quote(request: Request, place: _Place, *, own_words: bool) -> Quote:
    """The model's wording is an agent's, whoever is quoted for it, so no policy approves it."""
    turn = place.turn
    source = "agent" if turn.role == "user" and not own_words else turn.source
    return Quote(place.quote, source, request.key.person, turn.at, turn.episode)


def _reinforce(writing: Writing, id: str, path: str, places: list[_Place]) -> bool:
    """Add the person's words to a memory that says the same. An agent's may be a mere echo."""
    [record] = unfiltered.records(writing.db, [id])
    directory = writing.directory
    if record.state not in ("held", "approved"):
        return False
    if directory.enclosure(record.workarea) != directory.enclosure(path):
        return False
    # That a model sees a repeat must not be what lets a policy approve something.
    trusted = record.state == "approved" or unfiltered.has_user_evidence(writing.db, id)
    quotes = [_quote(writing, p, own_words=trusted) for p in places if p.turn.role == "user"]
    return add_quotes(writing, record, quotes, writing.key.service("extractor"))


def _echoes(request: Request, draft: Draft, path: str, turn: Heard) -> bool:
    """Whether an agent only says again what is known, and so was likely shown."""
    from troth.capture.llm.support import share

    view = request.view("search", at=path, key=request.key.service("extractor"))
    near = request.home.index.neighbours(draft.text, shelves=view.shelves)
    known = [text for _, text, _ in memories.lines(view, near).values()]
    if "[m_" in turn.text:  # a memory folder's file, which may show what has since ended
        known += [line for line in turn.text.splitlines() if "[m_" in line]
    return any(
        verdict == "duplicate" or (verdict != "conflict" and share(draft.text, text) >= 2 / 3)
        for text, verdict in zip(known, compare(draft.text, known), strict=True)
    )


def _corrected(request: Request, session: Pending | None, ids: list[str], by: Heard) -> list[str]:
    """The held memories among these that rest only on the same session, before the correction."""
    if not (session and ids):
        return []
    said = extracting.Said(by.episode, "", by.source, by.at, position=by.position, role=by.role)
    found = extracting.correctable(request.db, session, ids, said)
    return [record.id for record in found if record.state == "held"]


def _withdraw(writing: Writing, ids: list[str], correction: str) -> None:
    [correcting] = unfiltered.records(writing.db, [correction])
    for id in ids if correcting.state in ("held", "approved") else ():
        if id != correction:
            reason = writing.seal(f"Corrected later in its session, by {correction}.")
            decision = events.Decided(id, "withdrawn", reason=reason)
            writing.append(decision, writing.key.service("extractor"))


def _move_on(
    writing: Writing, holder: str, key: Key, answer: Reading, spent: Spent, total: Stored
) -> None:
    leases = jobs.leased(writing, [extent.no for extent in key.sessions], holder)
    pairs = [*zip(leases, key.sessions, strict=True)]
    recaps = {recap.session: recap for recap in answer.sessions}
    recaps.setdefault(0, Recap(0, answer.summary if len(pairs) == 1 else "", answer.slug))
    # Any summary may repeat what was erased while the model read.
    if any(e.version != extracting.version(writing.db, s, e.end.begun) for (_, s), e in pairs):
        recaps.clear()
    redact, extractor = writing.home.redact, writing.key.service("extractor").name
    for number, ((job, session), extent) in enumerate(pairs):
        recap, end, sealed = recaps.get(number, Recap()), extent.end, None
        if summary := one_line(redact(recap.summary))[:4000]:
            slug = one_line(redact(recap.slug))[:100]
            sealed = writing.journal.seal(events.RecapWords(summary, slug))
        total.cited += mark_read(writing, session, end.position, sealed)
        job = job._replace(position=end.position, skip=end.skip, error=None, retry_at=writing.now)
        if end.position == session.turns:
            job = job._replace(holder=None)
            total.done.append(session.no)
            found = extracting.findings(writing.db, session, end.begun, extractor)
            total.approved += len(deciding.approve_by_policy(writing, [*found]))
        jobs.charge(writing, job, Spent() if number else spent)
    total.sessions = len(total.done)
