"""Beliefs: what the visible claims add up to. A state is computed when asked, and never stored."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from troth.core import lookup
from troth.core.claims import read_claim
from troth.model.claim import BeliefState, Claim, belief, parse_claim, parse_subject
from troth.model.errors import Invalid
from troth.model.memory import Memory, Page, Results, State
from troth.model.review import Action
from troth.ops.memories.changes import Proposed, propose_once, signed
from troth.runtime.arguments import Limit, Offset, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.queries import memories
from troth.store.view import View

Cause = Literal["claim", "suspected", "flagged"]
_CAUSES: dict[str, Cause] = {"claim": "claim", "suspected": "suspected"}  # any other is a link


class Belief(Struct, kw_only=True):
    state: BeliefState
    about: str
    claim: str
    labels: list[str]  # `unreviewed` if it rests on something held, `redacted` if on a secret
    supported_by: list[str]
    opposed_by: list[str]
    as_of: datetime | None
    valid_at: datetime | None


class Recalled(Memory, kw_only=True):
    belief: BeliefState


class Dispute(Struct):
    cause: Cause
    sides: list[Memory]  # the earlier first


class Declared(Struct):
    id: str
    action: str  # `oppose` for two claims, `alias` for two subjects
    names: tuple[str, str]
    state: State


@operation("reads")
def believes(
    caller: Caller,
    about: str,
    claim: str,
    *,
    as_of: When | None = None,
    valid_at: When | None = None,
    workarea: str | None = None,
) -> Belief:
    """Whether a claim is believed. `as_of` asks what was believed then; `valid_at`, what was so."""
    asked, recorded, valid = read_claim(caller.home, about, claim), micros(as_of), micros(valid_at)
    with caller.reading(workarea) as request:
        view = request.view("belief", as_of=recorded, valid_at=valid)
        tokens = {name.partition("=")[0] for pair in view.oppositions for name in pair}
        claims = memories.claims(view, asked.about, {asked.token, *tokens})
        # A secret is never stored, so nobody can say whether it is the one that is asked about.
        secret = [each for each in claims if _has_secret(asked) and _has_secret(each[1])]
        claims = [each for each in claims if each not in secret]
        sides: dict[str, list[str]] = {"BELIEVED_TRUE": [], "BELIEVED_FALSE": []}
        unreviewed = False
        for id, said, held in claims:
            if (alone := belief(asked, [said], view.oppositions)) != "UNKNOWN":
                sides[alone].append(id)
                pair = {asked.positive, said.positive}
                unreviewed |= held or any(
                    d.held and set(d.names) == pair for d in view.declarations
                )
        return Belief(
            state=belief(asked, [said for _, said, _ in claims], view.oppositions),
            about=asked.about,
            claim=asked.spelled,
            labels=[name for name, it in (("unreviewed", unreviewed), ("redacted", secret)) if it],
            supported_by=sides["BELIEVED_TRUE"],
            opposed_by=sides["BELIEVED_FALSE"],
            as_of=lookup.moment(recorded),
            valid_at=lookup.moment(valid),
        )


def _has_secret(claim: Claim) -> bool:
    return "[redacted:" in claim.spelled


def belief_in(view: View, memory: Memory) -> BeliefState:
    """The state of what a memory says. Free text is believed while it is valid and undisputed."""
    if memory.about and memory.claim:
        claims = view.claims_about(memory.about).values()
        return belief(parse_claim(memory.about, memory.claim), claims, view.oppositions)
    if not memories.with_ids(view, [memory.id]):
        return "UNKNOWN"
    return "CONTRADICTED" if memory.conflicts else "BELIEVED_TRUE"


@operation("reads")
def recall(
    caller: Caller,
    about: str,
    *,
    as_of: When | None = None,
    valid_at: When | None = None,
    limit: Limit | None = None,
    offset: Offset = 0,
    workarea: str | None = None,
) -> Page[Recalled]:
    """What is claimed of a subject and those merged with it, newest first."""
    subject = parse_subject(caller.home.redact(about))
    with caller.reading(workarea) as request:
        view = request.view("belief", as_of=micros(as_of), valid_at=micros(valid_at))
        nos, total = memories.page(view, limit, offset, subjects=view.names_of(subject))
        # A visible claim is affirmed by itself, so only a disputed one needs its rivals read.
        recalled = [
            Recalled(
                **structs.asdict(memory),
                belief=belief_in(view, memory) if memory.conflicts else "BELIEVED_TRUE",
            )
            for memory in lookup.memories(view, nos)
        ]
        return Page(recalled, total)


@operation("reads")
def conflicts(
    caller: Caller,
    *,
    as_of: When | None = None,
    valid_at: When | None = None,
    limit: Limit | None = None,
    offset: Offset = 0,
    workarea: str | None = None,
) -> Page[Dispute]:
    """Every pair in dispute that a search from here covers, newest first. Troth picks no winner."""
    with caller.reading(workarea) as request:
        view = request.view("search", as_of=micros(as_of), valid_at=micros(valid_at))
        page, total = view.dispute_page(limit, offset)
        nos = list({no for dispute in page for no in (dispute.other, dispute.memory)})
        shown = dict(zip(nos, lookup.memories(view, nos), strict=True))
        found = [
            Dispute(_CAUSES.get(cause, "flagged"), [shown[earlier], shown[later]])
            for later, earlier, cause in page
        ]
        return Page(found, total)


@operation("writes", decides=True)
def oppose(caller: Caller, claim: str, other: str, *, workarea: str | None = None) -> Proposed:
    """Propose that two claims exclude each other, whatever their subject. `retire` undoes it."""
    with caller.writing(workarea) as writing:
        first, second = (read_claim(caller.home, "any", name) for name in (claim, other))
        if first.negated or second.negated:
            raise Invalid(
                "claim.negated",
                "Only positive claims are declared opposed.",
                "Drop the not: prefix; a claim opposes its own negation already.",
            )
        return _declare(writing, "oppose", first.spelled, second.spelled)


@operation("writes", decides=True)
def merge_subjects(
    caller: Caller, about: str, other: str, *, workarea: str | None = None
) -> Proposed:
    """Propose that two subjects are one. Their claims stay as they are, so `retire` splits them."""
    with caller.writing(workarea) as writing:
        first, second = (read_claim(caller.home, name, "known").about for name in (about, other))
        return _declare(writing, "alias", first, second)


@operation("reads")
def declarations(
    caller: Caller, *, as_of: When | None = None, workarea: str | None = None
) -> Results[Declared]:
    """The opposed claims and merged subjects that count for the caller, oldest first."""
    with caller.reading(workarea) as request:
        found = request.view("belief", as_of=micros(as_of)).declarations
        return Results(
            [Declared(d.id, d.action, d.names, "held" if d.held else "approved") for d in found]
        )


def _declare(writing: Writing, action: Action, first: str, second: str) -> Proposed:
    if first == second:
        raise Invalid("claim.same_name", "Those two are the same already.", "Give two that differ.")
    path = writing.destination().path
    for known in writing.view("belief").declarations:
        if known.action == action and set(known.names) == {first, second}:
            return Proposed(known.id, "held" if known.held else "approved")
    return signed(writing, propose_once(writing, action, path, names=(first, second)))
