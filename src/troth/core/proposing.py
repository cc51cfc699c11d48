"""How anything gets proposed. Every new memory, from any source, is made by `new_memory`."""

from collections.abc import Sequence
from typing import TypedDict, Unpack, cast

from msgspec import Struct

from troth.capture.compare import Verdict, compare, same_words
from troth.capture.injected import without_private
from troth.core import lookup
from troth.core.evidence import Quote, citations, reinforce, stored_quotes
from troth.model import events
from troth.model.access import Key
from troth.model.claim import Claim
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Kind, Layer, State, Trigger
from troth.model.review import Action, check_may_propose
from troth.model.workarea import lineage
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import details, memories, proposals, unfiltered
from troth.store.queries.proposals import Record, Visible
from troth.store.view import ALWAYS, NEVER, View

MAX_TEXT = 1_000_000  # characters of one memory


class ErasedBefore(Conflict):
    def __init__(self) -> None:
        super().__init__("memory.erased", "This was erased.", "Erased text cannot be stored again.")


class Draft(Struct, kw_only=True):
    text: str
    evidence: list[Quote]
    said_at: int
    kind: Kind = "fact"
    layer: Layer = "L2"
    certainty: float = 0.7
    claim: Claim | None = None
    tags: list[str] = []
    label: str | None = None
    branch: str | None = None
    trigger: Trigger | None = None
    valid_from: int | None = None
    valid_until: int | None = None
    insists: bool = False  # propose it even if these words were turned down before


class Remarks(TypedDict, total=False):
    """What a proposal may say besides its action and its targets."""

    label: str | None
    note: str | None
    names: tuple[str, str] | None


class Likeness(Struct):
    """The memories that a draft seems to repeat, and those that it seems to contradict."""

    repeats: list[int] = []
    suspects: list[int] = []


class Remembered(Struct):
    id: str
    state: State
    workarea: str
    conflicts: list[str]
    duplicate_of: str | None
    brief_mark: str | None = None  # the proposal that would put this new version in the brief
    redacted: bool = False  # something in its text was taken for a secret and replaced


def survey(request: Request, draft: Draft, path: str, author: Key) -> Likeness:
    """Compare a draft with its neighbours. Done before the write, which then holds no lock."""
    if draft.claim:
        return Likeness()
    _, seen = request.directory.scope(author, path, "belief")
    above = set(lineage(path))
    # Two authors' held memories can conflict too. The flag shows only to those who see both.
    unseen = {no for no, (p, _) in request.directory.shelves.items() if p in above} - seen
    text = request.home.redact(draft.text)
    near = request.home.index.neighbours(text, shelves=seen, hidden=unseen) if seen | unseen else []
    verdicts = compared(request, text, near)
    return Likeness(
        repeats=[no for no in verdicts if verdicts[no] == "duplicate"],
        suspects=[no for no in verdicts if verdicts[no] == "conflict"],
    )


def compared(request: Request, text: str, nos: list[int]) -> dict[int, Verdict]:
    texts = unfiltered.texts(request.db, nos) if nos else {}
    return dict(zip(texts, compare(text, [*texts.values()]), strict=True))


def action_on(targets: Sequence[object]) -> Action:
    return "merge" if len(targets) > 1 else "supersede" if targets else "add"


def propose(
    writing: Writing,
    action: Action,
    path: str,
    targets: Sequence[str] = (),
    *,
    by: Key | None = None,
    **remarks: Unpack[Remarks],
) -> str:
    """Propose a change that makes no new memory. Returns its id."""
    proposal = new_proposal(writing, by or writing.key, action, path, targets, **remarks)
    writing.append(proposal, by)
    return proposal.id


def new_proposal(
    writing: Writing,
    by: Key,
    action: Action,
    path: str,
    targets: Sequence[str],
    memory: events.NewMemory | None = None,
    **remarks: Unpack[Remarks],
) -> events.Proposed:
    """An authorised entry, for the caller to append."""
    authorise(writing, by, action, path)
    id = writing.new_id("m" if memory else "p")
    proposal = events.Proposed(id, action, path, by.person, by.human, [*targets], memory=memory)
    proposal.label, note, names = remarks.get("label"), remarks.get("note"), remarks.get("names")
    if note or names:
        words = events.ProposalWords(note and writing.clean(note), names)
        proposal.words = writing.journal.seal(words)
    return proposal


def hold(
    writing: Writing,
    draft: Draft,
    path: str,
    likeness: Likeness,
    *,
    by: Key | None = None,
    action: Action = "add",
    targets: Sequence[Record] = (),
    note: str | None = None,
) -> Remembered:
    """Propose a memory, or reinforce the one that it repeats."""
    by = by or writing.key
    authorise(writing, by, action, path)
    text, fingerprint = words = words_of(writing, draft, path, by)
    view = writing.view("belief", at=path, key=by, during=(draft.valid_from, draft.valid_until))
    alike = unfiltered.with_fingerprint(writing.db, fingerprint)
    ids = [target.id for target in targets]
    replacing = bool(targets) and action != "promote"
    if replacing:
        check_not_ended(targets)
        check_said_later(writing, draft.said_at, ids)
        for asked in proposals.same_change(view, by.name, action, path, ids):
            same = asked.state == "held" and asked.memory in alike
            if same and memories.has_interval_of_view(view, asked.memory or 0):
                return Remembered(asked.id, "held", path, [], asked.id)
    elif repeated := _repeat(writing, view, [*alike, *likeness.repeats], draft, path, by):
        return repeated
    if alike and not draft.insists and action != "merge":
        said_at = NEVER if replacing else draft.said_at  # an edit may go back to earlier words
        if refused := _turned_down(writing, alike, said_at, path, by):
            return Remembered(refused.id, refused.state, refused.workarea, [], refused.id)

    suspects = unfiltered.overlapping(writing.db, likeness.suspects, view.valid)
    memory = new_memory(writing, draft, words, suspects)
    proposal = new_proposal(writing, by, action, path, ids, memory, note=note)
    writing.append(proposal, by)
    held = Remembered(proposal.id, "held", path, [], None)
    held.redacted = text.count("[redacted:") > draft.text.count("[redacted:")
    declared = draft.claim and writing.directory.has_declarations
    if declared or memory.no in writing.journal.change.newly_disputed:
        # Take a new view, since this memory may be the first on its shelf.
        view = writing.view("belief", at=path, key=by, during=(draft.valid_from, draft.valid_until))
        replaced = {target.memory for target in targets}
        rivals = [no for no in view.opponents([memory.no])[memory.no] if no not in replaced]
        held.conflicts = unfiltered.ids(writing.db, rivals)
    return held


def words_of(writing: Writing, draft: Draft, path: str, by: Key) -> tuple[str, int]:
    """A valid draft's redacted text and its fingerprint, unless they were erased."""
    _validate(draft)
    text = writing.home.redact(draft.text.strip())
    fingerprint = fingerprint_of(writing, text, draft.claim)
    blocked = writing.is_blocked(path, by.person, "memory", fingerprint)
    if blocked or writing.erased_in(path).make_up(text):
        raise ErasedBefore
    return text, fingerprint


def new_memory(
    writing: Writing, draft: Draft, words: tuple[str, int], suspects: list[int]
) -> events.NewMemory:
    """Store a draft's texts, with what `words_of` made of it, for the next entry to name."""
    text, fingerprint = words
    tags = [writing.clean(tag.strip()) for tag in draft.tags if tag.strip()]
    label, branch = (name and writing.clean(name) for name in (draft.label, draft.branch))
    trigger = _cleaned(writing, draft.trigger)
    return events.NewMemory(
        no=writing.next_no("memories"),
        words=writing.journal.seal(
            events.MemoryWords(text, draft.claim, tags, label, branch, trigger)
        ),
        fingerprint=fingerprint,
        kind=draft.kind,
        layer=draft.layer,
        certainty=draft.certainty,
        said_at=draft.said_at,
        evidence=citations(writing, draft.evidence),
        valid_from=draft.valid_from,
        valid_until=draft.valid_until,
        suspects=suspects,
    )


def _repeat(
    writing: Writing, view: View, nos: list[int], draft: Draft, path: str, by: Key
) -> Remembered | None:
    """Reinforce the first of these memories that makes the draft needless, if one does."""
    directory = writing.directory
    for no, id, workarea, state in memories.valid_throughout(view, nos) if nos else ():
        # Some readers here cannot see the existing memory, so a person's words make a new one.
        # An agent's do not, since it may only be echoing what it was shown.
        unreached = directory.readers(path) - directory.readers(workarea)
        if unreached and any(quote.source == "user" for quote in draft.evidence):
            continue
        if directory.enclosure(workarea) == directory.enclosure(path):
            reinforce(writing, id, workarea, state, _evidence_for(workarea, draft, path), by)
        rivals = unfiltered.ids(writing.db, view.opponents([no])[no])
        return Remembered(id, cast(State, state), workarea, rivals, id)
    return None


def _cleaned(writing: Writing, trigger: Trigger | None) -> Trigger | None:
    if trigger is None:
        return None
    paths, commands, errors = (
        tuple(map(writing.clean, patterns))
        for patterns in (trigger.paths, trigger.commands, trigger.errors)
    )
    return Trigger(paths, commands, errors, trigger.enforce, trigger.sure)


def fingerprint_of(writing: Writing, text: str, claim: Claim | None) -> int:
    """`text` is redacted already."""
    said = (claim.about, claim.spelled) if claim else (same_words(text),)
    # Fingerprints differ by user, so that finding a repeat need not read other users' rows.
    return writing.journal.fingerprint(*said, *([writing.here] if writing.key.user else []))


def authorise(request: Request, by: Key, action: Action, path: str) -> None:
    directory = request.directory
    check_may_propose(by, action, directory.nodes[path], in_progress=directory.in_progress(path))


def _validate(draft: Draft) -> None:
    if not without_private(draft.text).strip():
        raise Invalid("memory.empty", "There is nothing to remember.", "Give a statement.")
    if len(draft.text) > MAX_TEXT:
        raise Invalid(
            "memory.too_long",
            f"A memory takes up to {MAX_TEXT:,} characters.",
            "Split it into statements, or ingest it as a session.",
        )
    begins = ALWAYS if draft.valid_from is None else draft.valid_from
    if begins >= (NEVER if draft.valid_until is None else draft.valid_until):
        raise Invalid(
            "memory.empty_interval",
            "Its validity would end before it began.",
            "Make --valid-until later than --valid-from.",
        )


def check_not_ended(targets: Sequence[Record]) -> None:
    for target in targets:
        if target.state not in ("held", "approved"):
            raise Conflict(
                "memory.ended",
                f"{target.id} is already {target.state}.",
                f"Run `troth why --id {target.id}` to see what became of it.",
            )


def check_approved(record: Record) -> None:
    if record.state != "approved":
        raise Conflict(
            "memory.not_approved", f"{record.id} is {record.state}.", "Choose an approved memory."
        )


def check_said_later(request: Request, said_at: int, ids: list[str]) -> None:
    later = (id for id, at in unfiltered.said_at(request.db, ids).items() if at > said_at)
    if id := next(later, None):
        raise Conflict(
            "memory.said_earlier",
            f"This was said before {id} was, so it cannot replace it.",
            f"Reject or retire {id} first, or say this anew: `troth remember --supersedes {id}`.",
        )


def _turned_down(
    writing: Writing, alike: list[int], said_at: int, path: str, by: Key
) -> Record | None:
    """The person's rejected proposal of these words, or one retired since they were said.

    What the extractor took back, on reading a correction, was turned down by nobody.
    """
    paths, extractor = list(filter(by.reads, lineage(path))), by.service("extractor").name
    found = unfiltered.turned_down(writing.db, alike, by.person, paths, said_at)
    return next((record for record in found if record.decider != extractor), None)


def _evidence_for(workarea: str, draft: Draft, said_in: str) -> list[Quote]:
    """A memory further up has other readers, so a repeat counts for it without its note.

    A turn's words are kept for erasure to find, and `lookup.evidence` shows them to its person.
    """
    return [
        q if workarea == said_in or q.episode else Quote(None, q.source, q.given_by, q.said_at)
        for q in draft.evidence
    ]


def redraft(request: Request, stored: int | Visible) -> Draft:
    """A stored memory as a draft, to make another version of it."""
    view = request.lookup_view()
    [memory], [row] = lookup.memories(view, [stored]), details.stored(view, [stored])
    return Draft(
        text=memory.text,
        evidence=stored_quotes(request, memory.id),
        said_at=row.said_at,
        kind=memory.kind,
        layer=memory.layer,
        certainty=memory.confidence,
        claim=row.claim,
        tags=memory.tags,
        branch=memory.branch,
        trigger=memory.trigger,
        valid_from=row.valid_from,
        valid_until=row.valid_until,
    )
