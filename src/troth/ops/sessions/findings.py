"""The store's side of reading sessions with a model. It believes nothing that a worker sends."""

from typing import NamedTuple, get_args

from msgspec import field

from troth.capture.citations import without_citations
from troth.capture.compare import compare
from troth.capture.llm import support
from troth.capture.llm.answers import Finding, Reading, Recap
from troth.capture.llm.model import Spent
from troth.core import deciding
from troth.core.evidence import Quote, add_quotes
from troth.core.proposing import Draft
from troth.model import events
from troth.model.memory import Kind
from troth.ops.sessions import jobs
from troth.ops.sessions.batches import Extent, Key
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
from troth.store.queries.extracting import Pending, Said
from troth.store.queries.proposals import Record
from troth.store.working.jobs import JobRow

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_Known = dict[str, tuple[Record, str]]  # memories with their texts, by their names in the batch


class Stored(Extracted):
    done: list[int] = field(default_factory=list)  # the sessions that are now read to their end


class _Place(NamedTuple):
    """Where a model's quote really stands."""

    turn: Said
    span: tuple[int, int]
    context: str  # the turns of its session that the model was shown

    @property
    def quote(self) -> str:
        return self.turn.text[slice(*self.span)]


class _Found(NamedTuple):
    """A finding with at least one quote that is really there."""

    finding: Finding
    places: list[_Place]
    turn: Said  # of the first place
    session: Pending | None  # that turn's, unless it is an earlier session
    path: str


@operation("writes", stepwise=True)
def store_reading(caller: Caller, holder: Name, key: Key, answer: Reading, spent: Spent) -> Stored:
    """Propose what a model found in a batch, where the batch supports it, and move on.

    A policy decides only once a session is read to its end, so that a correction comes first.
    """
    with caller.reading() as request:
        leases = _leases(request, holder, key)
        sessions, path = {session.no: session for _, session, _ in leases}, leases[0][1].workarea
        there = reading.turns(request.view("search", at=path), path, key.turns)
    shown = {
        number: there[episode]._replace(text=without_citations(there[episode].text))
        for number, episode in enumerate(key.turns)
        if episode in there
    }
    placed = [
        _Found(finding, places, places[0].turn, sessions.get(places[0].turn.session), path)
        for finding in answer.memories
        if (places := _places(finding, shown))
    ]
    total = Stored(dropped=len(answer.memories) - len(placed))
    for found in sorted(placed, key=lambda found: (found.turn.at, found.turn.episode)):
        _propose(caller, found, key, total)
    for job, session, extent in leases:
        with caller.reading() as request:
            said = [*extracting.messages(request.db, session, job.position, extent.end.position)]
        for challenge in challenges_in(caller, session, said):
            hold_extracted(caller, path, challenge, total)
    proposed, reinforced = learn_lessons(caller, [path])
    total.add(Extracted(proposed=proposed, reinforced=reinforced))
    with caller.writing() as writing:
        _move_on(writing, holder, key, answer, spent, total)
    return total


def _leases(request: Request, holder: str, key: Key) -> list[tuple[JobRow, Pending, Extent]]:
    """The batch's jobs, which must still be this worker's, and each be further read by it."""
    leased = jobs.leased(request, [extent.no for extent in key.sessions], holder)
    leases = [(*lease, extent) for lease, extent in zip(leased, key.sessions, strict=True)]
    for job, session, extent in leases:
        start, end = Cursor(job.position, job.skip), extent.end
        if not start < end <= Cursor(session.turns) or end.skip not in range(2**31):
            raise jobs.lost()
    return leases


def _places(finding: Finding, shown: dict[int, Said]) -> list[_Place]:
    """Each of a finding's quotes that is really there, one a turn."""
    places: dict[int, _Place] = {}
    for cited in (finding, *finding.also):
        # A model often miscounts, so the other turns are tried too.
        for number in sorted(shown, key=lambda n: (n != cited.turn, shown[n].role != "user", -n)):
            turn = shown[number]
            if span := support.find_quote(cited.quote, turn.text):
                beside = (each.text for each in shown.values() if each.session == turn.session)
                places.setdefault(turn.episode, _Place(turn, span, "\n".join(beside)))
                break
    return [*places.values()]


def _propose(caller: Caller, found: _Found, key: Key, total: Stored) -> None:
    with caller.reading() as request:
        known = _known(request, found, key)
        id, draft = _repeated(request, found, known), _draft(request, found, known)
        if draft and found.turn.role != "user" and _echoes(request, found, draft):
            return
    replaced = [known[name][0] for name in found.finding.replaces if name in known]
    if id:
        with caller.writing() as writing:
            total.reinforced += _reinforce(writing, found, id)
    elif draft:
        id = _hold(caller, found, draft, replaced, total)
    else:
        total.dropped += 1
    if id and replaced:
        with caller.writing() as writing:
            _withdraw(writing, _corrected(writing, found, replaced), id)


def _hold(
    caller: Caller, found: _Found, draft: Draft, replaced: list[Record], total: Stored
) -> str | None:
    """A change of mind supersedes what it can, and is flagged as a conflict with the rest."""
    path, targets, rivals = found.path, [], []
    with caller.reading() as request:
        withdrawn = _corrected(request, found, replaced)
        said_at = unfiltered.said_at(request.db, [record.id for record in replaced])
    for record in replaced if found.turn.role == "user" else ():  # only a person changes their mind
        if record.state == "rejected" or record.id in withdrawn:
            continue
        if record.workarea == path and said_at[record.id] <= draft.said_at:
            targets.append(record)
        elif record.memory:
            rivals.append(record.memory)
    held = hold_extracted(caller, path, draft, total, replaces=targets, disputes=rivals)
    return held.id if held else None


def _known(request: Request, found: _Found, key: Key) -> _Known:
    """The memories that a finding names, if the extractor may see them."""
    names = [found.finding.repeats, *found.finding.replaces]
    if not (ids := {name: key.known[name] for name in names if name in key.known}):
        return {}
    extractor = request.key.service("extractor")
    view = request.view("belief", at=found.path, key=extractor)
    records = {record.id: record for record in unfiltered.records(request.db, [*ids.values()])}
    lines = memories.lines(view, [record.memory or 0 for record in records.values()]).values()
    texts = reading.rejected(view, found.path, extractor.name) | {id: text for id, text, _ in lines}
    return {name: (records[id], texts[id]) for name, id in ids.items() if id in texts}


def _repeated(request: Request, found: _Found, known: _Known) -> str | None:
    """The id of a memory that already makes the finding's point."""
    finding, quote = found.finding, found.places[0].quote
    # Rules, or a run that was killed, may have proposed it in other words.
    if id := reading.quoting(request.view("search", at=found.path), found.turn.episode, quote):
        return id
    if finding.repeats not in known:
        return None
    record, text = known[finding.repeats]
    # A model does not settle what may be a conflict.
    return None if compare(finding.text or quote, [text]) == ["conflict"] else record.id


def _draft(request: Request, found: _Found, known: _Known) -> Draft | None:
    finding, places, turn, session, _ = found
    context = [*(text for _, text in known.values()), *dict.fromkeys(p.context for p in places)]
    if not (supported := support.check(finding, turn, places[0].span, "\n".join(context))):
        return None
    quotes = [_quote(request, place, own_words=supported.own_words) for place in places]
    quotes[0].text = supported.quote
    return Draft(
        text=supported.text,
        evidence=quotes,
        said_at=min(max(place.turn.at for place in places), request.now),
        kind=_KINDS.get(finding.kind.lower(), "fact"),
        layer="L1" if finding.identity else "L2",
        certainty=0.75 if supported.own_words else 0.6,
        branch=session and session.branch,
        valid_from=micros(supported.valid_from),
    )


def _quote(request: Request, place: _Place, *, own_words: bool) -> Quote:
    """The model's wording is an agent's, whoever is quoted for it, so no policy approves it."""
    turn = place.turn
    source = "agent" if turn.role == "user" and not own_words else turn.source
    return Quote(place.quote, source, request.key.person, turn.at, turn.episode)


def _reinforce(writing: Writing, found: _Found, id: str) -> bool:
    """Add the person's words to a memory that says the same. An agent's may be a mere echo."""
    [record] = unfiltered.records(writing.db, [id])
    directory = writing.directory
    if record.state not in ("held", "approved"):
        return False
    if directory.enclosure(record.workarea) != directory.enclosure(found.path):
        return False
    # A repeat that only a model saw must not become the evidence by which a policy approves.
    trusted = record.state == "approved" or unfiltered.has_user_evidence(writing.db, id)
    quotes = [_quote(writing, p, own_words=trusted) for p in found.places if p.turn.role == "user"]
    return add_quotes(writing, record, quotes, writing.key.service("extractor"))


def _echoes(request: Request, found: _Found, draft: Draft) -> bool:
    """Whether an agent only says again what is known, and so was likely shown."""
    view = request.view("search", at=found.path, key=request.key.service("extractor"))
    near = request.home.index.neighbours(draft.text, shelves=view.shelves)
    known = [text for _, text, _ in memories.lines(view, near).values()]
    # The turn may quote a memory folder's file, which can show what has since ended.
    known += [line for line in found.turn.text.splitlines() if "[m_" in line]
    return any(
        verdict == "duplicate"
        or (verdict != "conflict" and support.share(draft.text, text) >= 2 / 3)
        for text, verdict in zip(known, compare(draft.text, known), strict=True)
    )


def _corrected(request: Request, found: _Found, replaced: list[Record]) -> list[str]:
    """The held memories among these that rest only on the same session, before the correction."""
    if not (found.session and replaced):
        return []
    return extracting.correctable(request.db, found.session, [r.id for r in replaced], found.turn)


def _withdraw(writing: Writing, ids: list[str], correction: str) -> None:
    [correcting] = unfiltered.records(writing.db, [correction])
    for id in ids if correcting.state in ("held", "approved") else ():
        if id != correction:
            reason = f"Corrected later in its session, by {correction}."
            deciding.withdraw(writing, id, reason, writing.key.service("extractor"))


def _move_on(
    writing: Writing, holder: str, key: Key, answer: Reading, spent: Spent, total: Stored
) -> None:
    leases = _leases(writing, holder, key)
    recaps = {recap.session: recap for recap in answer.sessions}
    recaps.setdefault(0, Recap(0, answer.summary if len(leases) == 1 else "", answer.slug))
    # Any summary may repeat what was erased while the model read.
    if any(e.version != extracting.version(writing.db, s, e.end.begun) for _, s, e in leases):
        recaps.clear()
    redact, extractor = writing.home.redact, writing.key.service("extractor").name
    for number, (job, session, extent) in enumerate(leases):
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
            total.approved += len(deciding.approve_by_policy(writing, found))
        jobs.charge(writing, job, Spent() if number else spent)
    total.sessions = len(total.done)
