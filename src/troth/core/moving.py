"""The one way to move sessions and memories to another workarea.

Between workareas that are a person's alone, a move is one journal entry, and everything keeps
its id and history. Any other move of a memory is proposed, and the review rule decides.
"""

from collections.abc import Sequence

from msgspec import Struct

from troth.core import deciding, lookup
from troth.core.proposing import check_approved, hold, propose, redraft, survey
from troth.model import events
from troth.model.errors import Invalid
from troth.model.review import check_decides, check_may_leave
from troth.model.workarea import UNIVERSE
from troth.runtime.writing import Writing
from troth.store.queries import moving


class Moved(Struct):
    workarea: str
    sessions: int = 0
    memories: int = 0
    proposed: list[str] = []  # these wait for review, and nothing about them has moved yet


def move(
    writing: Writing,
    source: str,
    target: str,
    sessions: Sequence[int],
    ids: Sequence[str],
    *,
    joined: bool = False,
) -> Moved:
    """Sessions are private to their person in any workarea, so they never wait for review."""
    if target in (source, UNIVERSE):
        raise Invalid(
            "move.same_workarea" if target == source else "move.to_universe",
            f"That is in {target} already." if target == source else "Nothing moves to universe.",
            "Name another workarea. To propose a copy for universe, run `troth promote`.",
        )
    check_may_leave(source)
    writing.check_may_write(source)
    writing.check_may_write(target)
    if sessions or joined:
        check_decides(writing.key, approving=True)
    current = moving.current_memories(writing.db, ids)
    alone = deciding.signs_alone(writing, source) and deciding.signs_alone(writing, target)
    carried = moving.with_history(writing.db, source, ids) if alone else []
    if sessions or carried or joined:
        writing.append(
            events.Moved(source, target, writing.key.person, [*sessions], carried, joined)
        )
    if alone:
        return Moved(target, len(sessions), len(current))
    moved = Moved(target, len(sessions))
    for id in current:
        moved.proposed += _propose(writing, id, target)
    return moved


def _propose(writing: Writing, id: str, target: str) -> list[str]:
    record, no = lookup.require_memory(writing, id)
    draft = redraft(writing, no)
    likeness = survey(writing, draft, target, writing.key)
    likeness.repeats = [other for other in likeness.repeats if other != no]
    if writing.directory.private_to(writing.key.person, record.workarea):
        return [hold(writing, draft, target, likeness, action="supersede", targets=[record]).id]
    # Others rely on it where it is, so taking it from there is a decision of its own.
    check_approved(record)
    copy = hold(writing, draft, target, likeness, action="promote", targets=[record])
    if copy.id == record.id:  # it applies in the target already, and is only to leave the source
        copy = hold(writing, draft, target, likeness, action="supersede", targets=[record])
    note = "It is being moved to another workarea."
    return [copy.id, propose(writing, "retire", record.workarea, [record.id], note=note)]
