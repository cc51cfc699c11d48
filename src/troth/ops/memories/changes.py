"""Changes to memories that make no new one: retiring, linking, marking and feedback."""

from collections.abc import Sequence
from typing import Literal, Unpack

from msgspec import Struct

from troth.core import deciding, lookup
from troth.core.proposing import Remarks, authorise, check_approved, check_not_ended, propose
from troth.model import events
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Memory, State
from troth.model.review import Action, check_decides
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.queries import proposals


class Proposed(Struct):
    """A proposal that was made. It is `approved` already where the caller's word is enough."""

    id: str
    state: State


@operation("writes", decides=True)
def retire(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Proposed:
    """Retract a memory, link, brief mark, opposition or merge of subjects. Its history stays.

    The caller's own held proposal is withdrawn at once. For anything else this is a proposal.
    """
    with caller.writing(workarea) as writing:
        [record] = lookup.require(writing, [id])
        if not lookup.still_valid(writing, record):
            check_not_ended([record])
        if record.state == "held" and record.proposer == writing.key.name:
            deciding.withdraw(writing, record.id, reason)
            return Proposed(record.id, "retired")
        if not record.lasts:
            raise Conflict(
                "memory.not_retirable",
                f"{record.id} is a step, not something in force.",
                "Reject it if it is held, or propose the opposite change.",
            )
        made = propose_once(writing, "retire", record.workarea, [record.id], note=reason)
        return signed(writing, made)


@operation("reads")
def retiring(caller: Caller, ids: list[str], *, workarea: str | None = None) -> list[str]:
    """Those of some memories that the caller has asked to retire, and that wait for review."""
    with caller.reading(workarea) as request:
        view, name = request.lookup_view(), request.key.name
        found = []
        for id, record in lookup.visible(request, ids).items():
            asked = proposals.same_change(view, name, "retire", record.workarea, [id])
            if any(each.state == "held" for each in asked):
                found.append(id)
        return found


@operation("writes")
def link(
    caller: Caller,
    id: str,
    label: Literal["supports", "contradicts", "amends", "compatible"],
    other: str,
    *,
    note: str | None = None,
    workarea: str | None = None,
) -> Proposed:
    """Propose a link. `contradicts` opens a dispute, and `compatible` clears a suspicion."""
    with caller.writing(workarea) as writing:
        ends = [lookup.require_memory(writing, end)[0] for end in (id, other)]
        if ends[0] == ends[1]:
            raise Invalid("link.same_memory", "A link joins two memories.", "Give two ids.")
        check_not_ended(ends)
        # Keep the link beside the memory with fewer readers: a private one, or else the deeper.
        path = max(
            (end.workarea for end in ends),
            key=lambda p: (writing.directory.private_to(writing.key.person, p), p.count(".")),
        )
        return propose_once(writing, "link", path, [end.id for end in ends], label=label, note=note)


@operation("writes")
def mark_brief(caller: Caller, id: str, *, workarea: str | None = None) -> Proposed:
    """Propose an approved memory for the brief that each session starts with."""
    with caller.writing(workarea) as writing:
        record, _ = lookup.require_memory(writing, id)
        check_approved(record)
        return propose_once(writing, "brief", record.workarea, [record.id])


@operation("writes")
def feedback(
    caller: Caller,
    id: str,
    signal: Literal["reinforced", "corrected"],
    *,
    workarea: str | None = None,
) -> Memory:
    """Say that a memory proved right or wrong. That moves its confidence and nothing else."""
    with caller.writing(workarea) as writing:
        record, _ = lookup.require_memory(writing, id)
        check_not_ended([record])
        writing.check_may_write(record.workarea)
        check_decides(writing.key, approving=True)
        writing.append(events.Signalled(record.id, signal))
        return lookup.memories(writing.lookup_view(), [record])[0]


def propose_once(
    writing: Writing,
    action: Action,
    path: str,
    targets: Sequence[str] = (),
    **remarks: Unpack[Remarks],
) -> Proposed:
    """Propose a change, unless the caller's own waits already or it is in force for them."""
    authorise(writing, writing.key, action, path)
    view = writing.view("belief", at=path)
    for record in proposals.same_change(view, writing.key.name, action, path, targets):
        named = {record.first_name, record.second_name} - {None}
        if record.label == remarks.get("label") and named == set(remarks.get("names") or ()):
            return Proposed(record.id, record.state)
    return Proposed(propose(writing, action, path, targets, **remarks), "held")


def signed(writing: Writing, made: Proposed) -> Proposed:
    """The proposal, approved at once if the caller's own word is enough."""
    return Proposed(made.id, "approved") if deciding.sign(writing, made.id) else made
