"""Changes to memories that make no new one: retiring, linking, marking and feedback."""

from typing import Literal

from msgspec import Struct

from troth.model import events
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Memory, State
from troth.model.review import LASTING_ACTIONS, Action, check_decides
from troth.ops import deciding, lookup
from troth.ops.caller import Caller
from troth.ops.lookup import Record
from troth.ops.operation import operation
from troth.ops.proposing import check_approved, check_standing, propose_once
from troth.ops.writing import Writing


class Proposed(Struct):
    """A proposal that was made. It is `approved` already where the caller's word is enough."""

    id: str
    state: State


@operation("writes")
def retire(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Proposed:
    """Retract a memory, link, brief mark, opposition or merge of subjects. Its history stays.

    The caller's own held proposal is withdrawn at once. For anything else this is a proposal.
    """
    with caller.writing(workarea) as writing:
        [record] = lookup.require(writing, [id])
        if not lookup.lingers(writing, record):
            check_standing([record])
        if record.state == "held" and record.proposer == writing.key.name:
            deciding.withdraw(writing, record, reason)
            return Proposed(record.id, "retired")
        if record.action not in LASTING_ACTIONS:
            raise Conflict(
                "memory.not_retirable",
                f"{record.id} is a step, not something in force.",
                "Reject it if it is held, or propose the opposite change.",
            )
        return _change(writing, "retire", record.workarea, [record], note=reason, sign=True)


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
        check_standing(ends)
        # It lives with the end that fewer readers see: a private one, or else the deeper.
        path = max(
            (end.workarea for end in ends),
            key=lambda p: (writing.directory.private_to(writing.key.person, p), p.count(".")),
        )
        return _change(writing, "link", path, ends, label=label, note=note)


@operation("writes")
def mark_brief(caller: Caller, id: str, *, workarea: str | None = None) -> Proposed:
    """Propose an approved memory for the brief that each session starts with."""
    with caller.writing(workarea) as writing:
        record, _ = lookup.require_memory(writing, id)
        check_approved(record)
        return _change(writing, "brief", record.workarea, [record])


@operation("governs")
def feedback(
    caller: Caller,
    id: str,
    signal: Literal["reinforced", "corrected"],
    *,
    workarea: str | None = None,
) -> Memory:
    """Say that a memory proved right or wrong. That moves its confidence and nothing else."""
    with caller.writing(workarea) as writing:
        record, no = lookup.require_memory(writing, id)
        check_standing([record])
        writing.check_may_write(record.workarea)
        check_decides(writing.key, approving=True)
        writing.append(events.Signalled(record.id, signal))
        return lookup.memories(writing.lookup_view(), [no])[0]


def _change(
    writing: Writing,
    action: Action,
    path: str,
    targets: list[Record],
    *,
    label: str | None = None,
    note: str | None = None,
    sign: bool = False,
) -> Proposed:
    ids = [target.id for target in targets]
    made = propose_once(writing, action, path, ids, label=label, note=note)
    return Proposed(made.id, "approved" if sign and deciding.sign(writing, made.id) else made.state)
