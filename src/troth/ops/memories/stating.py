"""Stating memories: new ones, new versions, and copies for `universe`."""

from collections.abc import Sequence
from typing import Annotated, TypedDict, Unpack

from msgspec import Meta

from troth.capture.compare import compare, same_words
from troth.core import deciding, lookup
from troth.core.claims import read_claim
from troth.core.evidence import Quote, source_of
from troth.core.proposing import (
    Draft,
    Likeness,
    Remembered,
    action_on,
    check_approved,
    hold,
    redraft,
    survey,
)
from troth.core.triggering import Enforce, carried_over, trigger_of
from troth.model.claim import Claim
from troth.model.episode import Turn
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Kind, Layer, Trigger
from troth.model.review import check_may_leave
from troth.model.workarea import UNIVERSE
from troth.ops.sessions import storing
from troth.runtime.arguments import Offset, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import episodes, memories
from troth.store.queries.proposals import Visible


class Details(TypedDict, total=False):
    """What may be said of a new memory besides its words."""

    note: str | None
    because: Sequence[str] | None
    quoting: Sequence[tuple[str, Offset]] | None
    kind: Kind | None
    layer: Layer | None
    tags: Sequence[str] | None
    valid_from: When | None
    valid_until: When | None
    confidence: Annotated[float, Meta(ge=0, le=1)] | None
    label: str | None
    paths: Sequence[str] | None
    commands: Sequence[str] | None
    enforce: Enforce | None


@operation("writes", decides="supersedes")
def remember(
    caller: Caller,
    text: str | None = None,
    *,
    about: str | None = None,
    claim: str | None = None,
    supersedes: str | list[str] | None = None,
    workarea: str | None = None,
    **details: Unpack[Details],
) -> Remembered:
    """Remember a statement, or a claim about a subject.

    It is held for review, unless a person writes it where nobody else reads. Its evidence is
    `note`, the memories in `because`, and the turns in `quoting`, each a session and an index.
    `kind` is `fact` and `layer` is `L2` unless given. An agent's `confidence` counts for at
    most 0.7. `paths` and `commands` are its trigger, for which `enforce` can `ask` or `deny`.
    """
    replaced = [supersedes] if isinstance(supersedes, str) else supersedes or []
    parsed = None if about is claim is None else read_claim(caller.home, about, claim)
    words = text or (parsed.sentence if parsed else "")

    def prepare(request: Request) -> tuple[Draft, str, Likeness]:
        draft = _draft(request, words, parsed, details)
        path, trigger = _inherited(request, replaced) if replaced else (request.here, None)
        inherited = carried_over(trigger, draft.text)
        draft.trigger = _trigger(request, draft.text, details, inherited)
        return draft, path, survey(request, draft, path, request.key)

    prepared = None
    if parsed is None:  # free text is compared with its neighbours, which must not hold the lock
        with caller.reading(workarea) as request:
            prepared = prepare(request)
    with caller.writing(workarea) as writing:
        draft, path, likeness = prepared or prepare(writing)
        if not replaced:
            path = writing.destination().path
        stated = state(writing, draft, path, likeness, replaced)
        if stated.duplicate_of and draft.trigger and stated.state in ("held", "approved"):
            return _add_trigger(writing, stated, draft.trigger, path)
        return stated


def _trigger(request: Request, text: str, details: Details, old: Trigger | None) -> Trigger | None:
    paths, commands = details.get("paths") or None, details.get("commands") or None
    if not (paths or commands or details.get("enforce")):
        return old
    return trigger_of(text, paths, commands, details.get("enforce"), request.top, old)


def _inherited(request: Request, replaced: Sequence[str]) -> tuple[str, Trigger | None]:
    """A successor's workarea and trigger, which it keeps so that no rule is lifted unnoticed."""
    records = [lookup.require_memory(request, id)[0] for id in replaced]
    if len({record.workarea for record in records}) > 1:
        raise Invalid(
            "memory.different_workareas",
            "Those memories are in different workareas.",
            "Replace those of one workarea, and retire the others.",
        )
    found = [m.trigger for m in lookup.memories(request.lookup_view(), records) if m.trigger]
    return records[0].workarea, max(found, key=lambda each: each.enforce or "", default=None)


def _add_trigger(writing: Writing, known: Remembered, new: Trigger, path: str) -> Remembered:
    """When known words come with a new trigger, give the existing memory that trigger."""
    draft = redraft(writing, lookup.require_memory(writing, known.id)[0])
    old = draft.trigger or Trigger()
    paths = [*old.paths, *new.paths]
    commands = None if set(new.commands) <= set(old.commands) else [*old.commands, *new.commands]
    draft.trigger = trigger_of(draft.text, paths, commands, new.enforce, None, old)
    if draft.trigger == old:
        return known
    if known.workarea != path:
        raise Conflict(
            "trigger.elsewhere",
            f"That is already known as {known.id}, which applies in all of {known.workarea}.",
            f"Run `troth trigger {known.id}` to change it there, or use other words for this one.",
        )
    return state(writing, draft, path, Likeness(), [known.id])


@operation("writes", decides=True)
def set_trigger(
    caller: Caller,
    id: str,
    *,
    paths: Sequence[str] | None = None,
    commands: Sequence[str] | None = None,
    enforce: Enforce | None = None,
    workarea: str | None = None,
) -> Remembered:
    """Change a memory's trigger, as a new version that is reviewed like any other.

    Each part that is given replaces the old one, so an empty list clears it.
    """
    with caller.writing(workarea) as writing:
        record, no = lookup.require_memory(writing, id)
        draft = redraft(writing, record)
        new = trigger_of(draft.text, paths, commands, enforce, writing.top, draft.trigger)
        if new == draft.trigger:
            return Remembered(record.id, record.state, record.workarea, [], record.id)
        draft.trigger = new
        likeness = Likeness(suspects=writing.lookup_view().opponents([no])[no])
        return state(writing, draft, record.workarea, likeness, [record.id])


def _draft(request: Request, text: str, claim: Claim | None, details: Details) -> Draft:
    key, now, confidence = request.key, request.now, details.get("confidence")
    evidence = [Quote(details.get("note") or text, source_of(key), key.name, now)]
    for premise in details.get("because") or ():
        record, _ = lookup.require_memory(request, premise)
        evidence.append(Quote(None, source_of(key), key.name, now, premise=record.id))
    evidence += [_quote_turn(request, *turn) for turn in details.get("quoting") or ()]
    most = 0.9 if key.human else 0.7
    return Draft(
        text=text,
        evidence=evidence,
        said_at=now,
        kind=details.get("kind") or "fact",
        layer=details.get("layer") or "L2",
        certainty=most if confidence is None else min(confidence, 1 if key.human else most),
        claim=claim,
        tags=[*(details.get("tags") or ())],
        label=details.get("label"),
        branch=request.place and request.place.branch,
        valid_from=micros(details.get("valid_from")),
        valid_until=micros(details.get("valid_until")),
    )


@operation("writes")
def keep_source(
    caller: Caller, name: str, text: str, *, speaker: str | None = None, workarea: str | None = None
) -> None:
    """Keep a text as a session of one turn, for `remember` to quote. A name takes one text."""
    turns = storing.clean(caller, [Turn("tool", text, speaker)])
    with caller.writing(workarea) as writing:
        session, added = storing.store_turns(writing, storing.session_name(caller, name), turns)
        if session and added and session.turns > 1:
            raise Conflict(
                "source.exists", f"{name[:80]!r} names another text.", "Give this one a new id."
            )


def _quote_turn(request: Request, session: str, index: int) -> Quote:
    """It counts as the caller's evidence whoever spoke, since the caller chose it."""
    turns = episodes.at_position(request.lookup_view(), request.home.redact(session), index)
    if not turns:
        raise Invalid(
            "evidence.not_found",
            f"There is no turn {index} of {session[:80]!r} to quote.",
            "Store it first, or leave it out.",
        )
    turn = next((turn for turn in turns if turn.workarea == request.here), turns[0])
    return Quote(turn.text, source_of(request.key), request.key.name, turn.at, turn.no)


def state(
    writing: Writing,
    draft: Draft,
    path: str,
    likeness: Likeness,
    replaced: Sequence[str],
    *,
    rivals: Sequence[str] = (),
) -> Remembered:
    """Hold the caller's own statement, and approve it if they may self-sign there.

    It is the next version of `replaced`, and also takes the place of its `rivals`.
    """
    targets = [lookup.require_memory(writing, id)[0] for id in dict.fromkeys(replaced)]
    action = action_on(targets)
    if drafts := [target for target in targets if target.state == "held"]:
        # A new version of a held proposal takes over what that one would have replaced.
        inherited = lookup.targets(writing, [t.id for t in drafts if t.action != "promote"])
        earlier = lookup.visible(writing, [id for ids in inherited.values() for id in ids])
        targets += [t for t in earlier.values() if t.state == "approved" and t not in targets]
    targets += [each for each in lookup.require(writing, rivals) if each not in targets]
    alone = draft.insists = deciding.signs_alone(writing, path)
    held = hold(writing, draft, path, likeness, action=action, targets=targets)
    for target in drafts:
        if target.proposer == writing.key.name and not held.duplicate_of:
            deciding.withdraw(writing, target.id)
    if alone and held.state == "held" and deciding.sign(writing, held.id):
        held.state = "approved"
        held.brief_mark = deciding.brief_mark(writing, [held.id], "held") if targets else None
    return held


@operation("writes", decides=True)
def edit(
    caller: Caller, id: str, text: str, *, keep_claim: bool = False, workarea: str | None = None
) -> Remembered:
    """Reword a memory, held or approved. The new version is the caller's; its evidence stays.

    Other words may no longer make its claim, so that is dropped unless `keep_claim` is set.
    """
    with caller.reading(workarea) as request:
        record, _ = lookup.require_memory(request, id)
        draft = redraft(request, record)
        draft.text, draft.claim = text, draft.claim if keep_claim else None
        draft.trigger = carried_over(draft.trigger, text)
        likeness = survey(request, draft, record.workarea, request.key)
        if twin := said_already(request, draft, record.workarea, [record.id]):
            return twin
    with caller.writing(workarea) as writing:
        return state(writing, draft, record.workarea, likeness, [record.id])


def said_already(
    request: Request, draft: Draft, path: str, replaced: Sequence[str]
) -> Remembered | None:
    """The approved memory, beside those that a new wording replaces, that has its words."""
    view = request.view("belief", at=path, during=(draft.valid_from, draft.valid_until))
    gone = {*replaced, *(id for ids in lookup.targets(request, replaced).values() for id in ids)}
    text = request.home.redact(draft.text.strip())
    near = request.home.index.neighbours(text, shelves=view.shelves)
    lines = memories.lines(view, near)
    for no, id, workarea, state in memories.valid_throughout(view, near):
        same = same_words(lines[no][1]) == same_words(text)
        if same and state == "approved" and workarea == path and id not in gone:
            return Remembered(id, "approved", workarea, [], id)
    return None


@operation("writes", decides=True)
def restore(caller: Caller, id: str, *, workarea: str | None = None) -> Remembered:
    """Bring back a retired memory as a new version, in place of whatever superseded it.

    If that was merged with other memories, those that do not contradict this one come back too.
    """
    with caller.reading(workarea) as request:
        record, _ = lookup.require_memory(request, id)
        if record.state != "retired":
            raise Conflict(
                "memory.not_retired",
                f"{record.id} is {record.state}.",
                "Only restore what was retired.",
            )
        successors, parts = _successors(request, record.id)
        draft, likeness = _anew(request, record)
        others = [_anew(request, part) for part in parts]
    with caller.writing(workarea) as writing:
        restored = state(writing, draft, record.workarea, likeness, successors)
        for other, alike in others:
            if compare(other.text, [draft.text]) == ["compatible"]:
                state(writing, other, record.workarea, alike, [])
        return restored


def _anew(request: Request, record: Visible) -> tuple[Draft, Likeness]:
    draft, no = redraft(request, record), record.memory or 0
    draft.said_at = request.now
    until = memories.end_dates(request.lookup_view(), [no]).get(no)
    if until not in (None, draft.valid_until):  # the old version still covers the time before
        draft.valid_from = until
    return draft, survey(request, draft, record.workarea, request.key)


def _successors(request: Request, id: str) -> tuple[list[str], list[Visible]]:
    """What has taken a memory's place, however many versions later, and what was merged in."""
    versions, current, merges = [id], list[str](), list[str]()
    for version in versions:
        for record in lookup.aiming_at(request, version):
            if record.action in ("supersede", "merge") and record.memory and record.was_approved:
                (current if record.state == "approved" else versions).append(record.id)
                if record.action == "merge":
                    merges.append(record.id)
    merged = [id for ids in lookup.targets(request, merges).values() for id in ids]
    parts = lookup.visible(request, [id for id in merged if current and id not in versions])
    return current, [part for part in parts.values() if part.was_approved]


@operation("writes")
def promote(caller: Caller, id: str, *, workarea: str | None = None) -> Remembered:
    """Propose a copy of an approved memory for `universe`, shown without author or evidence."""
    with caller.reading(workarea) as request:
        record, _ = lookup.require_memory(request, id)
        check_approved(record)
        check_may_leave(record.workarea)
        if request.directory.in_progress(record.workarea) or record.workarea == UNIVERSE:
            raise Conflict(
                "memory.not_promotable",
                f"{record.id} is in progress or in universe already.",
                "Promote from a standard workarea.",
            )
        if request.directory.private_to(request.key.person, UNIVERSE) and not request.key.reaches(
            UNIVERSE
        ):
            raise Conflict(
                "memory.nobody_else",
                "Promoting shares a memory with other people, and you are the only one here.",
                f"For all your projects, run `troth move {record.id} --to {request.root}`.",
            )
        draft = redraft(request, record)
        draft.evidence, draft.branch = [], None
        likeness = survey(request, draft, UNIVERSE, request.key)
    with caller.writing(workarea) as writing:
        targets = lookup.require(writing, [id])
        return hold(writing, draft, UNIVERSE, likeness, action="promote", targets=targets)
