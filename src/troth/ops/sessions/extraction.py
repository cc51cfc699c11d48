"""From a session's words to proposals: by rules here, and through here from a model too."""

import time
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from troth.core import deciding, lookup
from troth.core.claims import read_claim
from troth.core.evidence import Quote
from troth.core.proposing import Draft, ErasedBefore, Remembered, hold, survey
from troth.model import events
from troth.model.access import Key
from troth.model.claim import BeliefState
from troth.model.dates import from_micros
from troth.model.episode import Turn
from troth.model.errors import Invalid
from troth.model.memory import Memory, Results, Source
from troth.model.review import Action
from troth.model.workarea import within
from troth.ops.sessions import storing
from troth.ops.sessions.challenges import challenges_in
from troth.ops.sessions.citations import count_citations
from troth.ops.sessions.lessons import learn_lessons
from troth.runtime.arguments import When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import extracting
from troth.store.queries.extracting import Pending, Said
from troth.store.queries.proposals import Record

_STRETCH = 100  # turns read at a time
_MESSAGES = 4  # of the person's, judged between two looks at the clock
_GROUP = 50  # sessions that are prepared together, and at most marked as read together


class Failure(Struct):
    session: str
    code: str
    message: str


class Extracted(Struct):
    sessions: int = 0
    proposed: int = 0
    reinforced: int = 0  # repeats of what is known already
    approved: int = 0  # by a policy
    cited: int = 0  # uses of memories, by the agents' citations
    # The rest are of a model's runs.
    dropped: int = 0  # findings that their source does not support
    calls: int = 0
    tokens: int = 0
    waiting: int = 0  # sessions left for a later run
    stopped: str | None = None  # why they were left
    failed: list[Failure] = []

    def add(self, part: "Extracted") -> None:
        for name in Extracted.__struct_fields__:
            mine, more = getattr(self, name), getattr(part, name)
            setattr(self, name, (more or mine) if name == "stopped" else mine + more)


class Learned(Memory, kw_only=True):
    belief: BeliefState
    quote: str
    duplicate_of: str | None


@operation("writes", stepwise=True)
def extract_sessions(
    caller: Caller,
    *,
    session: str | list[str] | None = None,
    seconds: float | None = None,
    workarea: str | None = None,
) -> Extracted:
    """Propose memories from the person's unread turns, then let any policy approve its share.

    `session` is a name or a transcript's path. After `seconds`, the rest waits for a later call.
    """
    began = time.monotonic()
    with caller.reading(workarea) as request:
        waiting = pending_sessions(request, [session] if isinstance(session, str) else session)
    if not waiting:
        return Extracted()
    from troth.ops.sessions.listening import Listener

    total = Extracted(len(waiting))
    total.proposed, total.reinforced = learn_lessons(caller, (each.workarea for each in waiting))
    unmarked: list[tuple[Pending, int]] = []  # sessions that gave nothing share one commit

    def mark() -> None:
        if unmarked:
            with caller.writing() as writing:
                total.cited += sum(mark_read(writing, *each) for each in unmarked)
            unmarked.clear()

    listener = Listener(caller, before_looking_back=mark)
    for done, pending in enumerate(waiting):
        if done % _GROUP == 0 and len(waiting) > 1 and seconds is None:
            listener.prepare(waiting[done : done + _GROUP])
        before = total.proposed, total.reinforced
        for said, reached in _user_turns(caller, pending):
            drafts = listener.drafts(pending, said)
            propose_extracted(caller, pending.workarea, drafts, total)
            for challenge in challenges_in(caller, pending, said):
                hold_extracted(caller, pending.workarea, challenge, total)
            if seconds is not None and time.monotonic() - began > seconds:
                unmarked.append((pending, reached))
                mark()
                return total
        unmarked.append((pending, pending.turns))
        if before != (total.proposed, total.reinforced) or len(unmarked) >= _GROUP:
            mark()
        caller.progress(done + 1, len(waiting))
    mark()
    return total


@operation("writes", stepwise=True)
def learn_from_failures(caller: Caller, *, workarea: str | None = None) -> Extracted:
    """Propose lessons from failures that came without a new turn, as when projects were joined."""
    with caller.reading(workarea) as request:
        paths = [
            path
            for path in extracting.workareas_with_failures(request.db, request.key)
            if _is_open(request, path) and (request.named is None or within(path, request.here))
        ]
    proposed, reinforced = learn_lessons(caller, paths)
    return Extracted(proposed=proposed, reinforced=reinforced)


def _is_open(request: Request, path: str) -> bool:
    return request.directory.nodes[path].status != "validated"


def mark_read(writing: Writing, session: Pending, reached: int, recap: str | None = None) -> int:
    """Note how far a session is read. Whoever reads a reply first counts its citations."""
    before = extracting.reached(writing.db, session)
    if reached > before or recap:
        writing.append(events.SessionExtracted(session.no, max(before, reached), recap))
    return count_citations(writing, session, before, reached)


def pending_sessions(
    request: Request,
    names: Sequence[str] | None = None,
    *,
    by_model: bool = False,
    no: int | None = None,
) -> list[Pending]:
    """In every workarea that the key can write, or in those below the one named. Oldest first."""
    below = None if request.named is None else request.view("search").scope.workareas
    return [
        pending
        for pending in extracting.pending(request.db, request.key, names, by_model=by_model, no=no)
        if _is_open(request, pending.workarea) and (below is None or pending.workarea in below)
    ]


def propose_extracted(caller: Caller, path: str, drafts: Iterable[Draft], total: Extracted) -> None:
    """Hold each draft, and let any policy decide it at once."""
    with caller.reading() as request:
        node = deciding.policy_in(request, path)
    for draft in drafts:
        held = hold_extracted(caller, path, draft, total)
        if held and held.state == "held" and node and node.policy != "off":
            with caller.writing() as writing:
                total.approved += len(deciding.approve_by_policy(writing, [held.id]))


def hold_extracted(
    caller: Caller,
    path: str,
    draft: Draft,
    total: Extracted,
    *,
    by: Key | None = None,
    replaces: Sequence[Record] = (),
    disputes: Sequence[int] = (),
) -> Remembered | None:
    """Hold a draft, by default in the extractor's name, so that its person can review it."""
    with caller.reading() as request:
        by = by or request.key.service("extractor")
        likeness = survey(request, draft, path, by)
    likeness.suspects = [*dict.fromkeys([*likeness.suspects, *disputes])]
    action: Action = "supersede" if replaces else "add"
    try:
        with caller.writing() as writing:
            held = hold(writing, draft, path, likeness, by=by, action=action, targets=replaces)
    except ErasedBefore:
        return None
    total.proposed += held.duplicate_of is None
    total.reinforced += held.duplicate_of is not None and held.state in ("held", "approved")
    return held


def _user_turns(caller: Caller, pending: Pending) -> Iterator[tuple[list[Said], int]]:
    """The person's turns, a stretch at a time, with where each stretch ends."""
    for position in range(pending.extracted, pending.turns, _STRETCH):
        end = min(position + _STRETCH, pending.turns)
        with caller.reading() as request:
            said = [*extracting.messages(request.db, pending, position, end)]
        while len(said) > _MESSAGES:
            some, said = said[:_MESSAGES], said[_MESSAGES:]
            yield some, said[0].position
        yield said, end


@operation("writes")
def observe(
    caller: Caller,
    text: str,
    *,
    about: str | None = None,
    speaker: str | None = None,
    at: When | None = None,
    label: str | None = None,
    tags: list[str] | None = None,
    workarea: str | None = None,
) -> Results[Learned]:
    """Keep a message as an episode, and propose the claims and statements that it supports."""
    from troth.capture.claims import claims_in
    from troth.ops.sessions.listening import stated_in

    if not text.strip():
        raise Invalid("memory.empty", "There is no text to read.", "Give the message as --text.")
    with caller.writing(workarea) as writing:
        key, now = writing.key, writing.now
        said_at = min(now if (given := micros(at)) is None else given, now)
        subject = None if about is None else read_claim(caller.home, about, "known").about
        [turn] = storing.clean(caller, [Turn("user", text, speaker, from_micros(said_at))])
        name = f"observed/{from_micros(now):%Y-%m-%d}"
        session, episodes = storing.store_turns(writing, name, [turn])
        if not (session and episodes):
            return Results([])
        writing.append(events.SessionExtracted(session.no, session.turns))
    # Someone else's words, passed on by a person, are not that person's own.
    source: Source = "agent" if not key.human else "import" if speaker else "user"
    said = Said(episodes[0], turn.text, source, said_at)
    drafts = [
        Draft(
            text=found.text,
            evidence=[Quote(found.quote, source, key.name, said_at, said.episode)],
            said_at=said_at,
            claim=read_claim(caller.home, found.claim.about, found.claim.spelled),
        )
        for found in claims_in(turn.text, about=subject, speaker=turn.speaker)
    ]
    claimed = [*map(_quote, drafts)]
    if not (about or speaker):  # a statement's "I" and "we" would be taken for the caller
        drafts += [
            draft
            for draft in stated_in(said, key.name)
            if not any(_quote(draft) in q or q in _quote(draft) for q in claimed)
        ]
    learned = []
    for draft in drafts:
        draft.label, draft.certainty = label, min(draft.certainty, 0.9 if key.human else 0.7)
        draft.tags = [*draft.tags, *(tags or ())]
        held = hold_extracted(caller, session.workarea, draft, Extracted(), by=key)
        if held and held.state in ("held", "approved"):
            learned.append(_learned(caller, held, _quote(draft)))
    return Results(learned)


def _quote(draft: Draft) -> str:
    return draft.evidence[0].text or ""


def _learned(caller: Caller, held: Remembered, quote: str) -> Learned:
    from troth.ops.memories.beliefs import belief_in

    with caller.reading(held.workarea) as request:
        view = request.view("belief")
        [memory] = lookup.memories(view, [lookup.require_memory(request, held.id)[0]])
        return Learned(
            **structs.asdict(memory),
            belief=belief_in(view, memory),
            quote=quote,
            duplicate_of=held.duplicate_of,
        )


@operation("writes")
def learn(
    caller: Caller,
    text: str,
    *,
    about: str | None = None,
    label: str | None = None,
    workarea: str | None = None,
) -> Results[Learned]:
    """Propose what a text says about a subject. It is `observe` with no speaker."""
    return observe(caller, text, about=about, label=label, workarea=workarea)
