"""How every upkeep rule runs: it scans without a lock, and its changes are proposed as one patch.

Upkeep only ever proposes, in Troth's own name, and a person decides.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from troth.core.evidence import Quote
from troth.core.proposing import Draft, ErasedBefore, Likeness, hold, propose, redraft
from troth.model.memory import Kind, Layer, Signal
from troth.model.review import REPLACING_ACTIONS, Action
from troth.model.workarea import within
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import unfiltered, upkeep
from troth.store.queries.upkeep import Approved

_DRAWING = ("L1", "procedure")  # these make a new memory, and leave its premises as they are
# What a memory is marked with, once a change with this purpose is in the patch.
_CLOSES = dict.fromkeys(REPLACING_ACTIONS, "ended") | {
    "decay": "waiting",
    "reaffirm": "waiting",
    "succeed": "merge",  # the newer side of a supersession stays, and must not be merged away
}


class Change(Struct):
    """What a rule would propose. The members of a supersession are the older, then the newer."""

    rule: str
    action: Action
    members: list[Approved]
    note: str | None = None  # the reason, or a topic's name
    text: str | None = None  # of a new memory
    kind: Kind = "procedure"
    layer: Layer = "L2"
    counterexamples: dict[int, str] = {}  # their ids, by number
    into: str | None = None  # a workarea other than its members'
    label: str | None = None  # of its proposal
    id: str | None = None  # once it is proposed

    @property
    def workarea(self) -> str:
        return self.into or self.members[0].workarea

    @property
    def ids(self) -> list[str]:
        return [memory.id for memory in self.members]

    @property
    def purpose(self) -> str:
        if self.action != "add":
            return self.action
        return "L1" if self.layer == "L1" else "procedure"


class Scan:
    """The approved memories at and below a workarea, and the changes that each is open to."""

    def __init__(self, request: Request, *, only_writable: bool = False) -> None:
        self.request, self.view = request, request.view("search")
        nodes, key = request.directory.nodes.values(), request.key
        self.writable = {n.path for n in nodes if n.status != "validated" and key.reaches(n.path)}
        below = {path for path in self.view.scope.workareas if within(path, request.here)}
        self._paths = below & self.writable if only_writable else below

    @cached_property
    def memories(self) -> list[Approved]:
        return [memory for memory in upkeep.approved(self.view) if memory.workarea in self._paths]

    @cached_property
    def signals(self) -> dict[str, list[tuple[Signal, int]]]:
        return upkeep.signals(self.view)

    @cached_property
    def pinned(self) -> set[int]:
        """In the brief or with a trigger, either of which a repeat or a merge would lose."""
        return {*self.view.brief(), *(memory.no for memory in self.memories if memory.triggers)}

    @cached_property
    def _private(self) -> set[str]:
        directory, person = self.request.directory, self.request.key.person
        return {path for path in self.writable if directory.private_to(person, path)}

    @cached_property
    def closed(self) -> set[tuple[str, str]]:
        request = self.request
        return upkeep.earlier_changes(request.review_view(), request.key, request.reviewable())

    def allows(self, memory: Approved, purpose: str) -> bool:
        """Whether such a change is new, and would show the memory's words to no new reader."""
        marks = ["ended", purpose]
        if purpose not in _DRAWING:
            marks.append("waiting")
        elif memory.valid_until is not None:
            return False
        if purpose == "supersede":
            marks.append("retire")
        discloses = purpose in (*_DRAWING, "merge", "topic") and memory.shared_at is None
        if memory.workarea not in (self._private if discloses else self.writable):
            return False
        return self.closed.isdisjoint((memory.id, mark) for mark in marks)

    def open_to(self, purpose: str) -> list[Approved]:
        return [memory for memory in self.memories if self.allows(memory, purpose)]

    def admit(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Those that are allowed. Each closes its members to the changes that would clash."""
        for change in changes:
            purposes = dict.fromkeys(change.members, change.purpose)
            if change.action == "supersede":
                purposes[change.members[1]] = "succeed"
            if not all(self.allows(memory, purpose) for memory, purpose in purposes.items()):
                continue
            for memory, purpose in purposes.items():
                self.closed.add((memory.id, _CLOSES.get(purpose, purpose)))
            yield change


def propose_all(writing: Writing, changes: list[Change]) -> list[Change]:
    """Propose those that still apply: another run, a review or an erasure may have come between."""
    scan = Scan(writing)
    members = unfiltered.records(writing.db, [id for change in changes for id in change.ids])
    scan.closed.update((record.id, "ended") for record in members if record.state != "approved")
    for change in scan.admit(changes):
        with suppress(ErasedBefore):
            change.id = _propose(writing, change)
    return [change for change in changes if change.id]


def _propose(writing: Writing, change: Change) -> str | None:
    by, path = writing.key.service("upkeep"), change.workarea
    if change.text is None:
        note, label = change.note, change.label
        return propose(writing, change.action, path, change.ids, by=by, note=note, label=label)
    if change.action == "merge":
        drafts = [redraft(writing, memory.no) for memory in change.members]
        draft = max(drafts, key=lambda draft: draft.said_at)
        draft.text, draft.layer = change.text, min(each.layer for each in drafts)
        draft.evidence = [quote for each in drafts for quote in each.evidence]
        draft.tags = [*dict.fromkeys(tag for each in drafts for tag in each.tags)]
        targets = unfiltered.records(writing.db, change.ids)
        return hold(writing, draft, path, Likeness(), by=by, action="merge", targets=targets).id
    draft = Draft(
        text=change.text,
        evidence=[Quote(None, "agent", by.name, writing.now, premise=id) for id in change.ids],
        said_at=writing.now,
        kind=change.kind,
        layer=change.layer,
        certainty=0.5 if change.counterexamples else 0.7,
    )
    held = hold(writing, draft, path, Likeness(suspects=[*change.counterexamples]), by=by)
    return None if held.duplicate_of else held.id
