"""Taking a decision back. The journal keeps both the decision and its undoing."""

from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from troth.core import deciding, lookup
from troth.core.moving import move
from troth.core.proposing import redraft, survey
from troth.model import events
from troth.model.errors import Conflict, NotFound, Refused
from troth.model.memory import Results, State
from troth.model.review import REPLACING_ACTIONS, Verdict, check_decides, check_may_decide
from troth.model.workarea import is_user
from troth.ops.review.inbox import present
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.queries import decisions, memories, unfiltered
from troth.store.queries.decisions import Taken
from troth.store.queries.proposals import Record


class TakenBack(Struct):
    id: str
    text: str
    was: Verdict
    state: State  # `held` again, or `retired` if it was proposed and decided in one step


@operation("governs", decides=True)
def undo(
    caller: Caller, ids: str | list[str] | None = None, *, workarea: str | None = None
) -> Results[TakenBack]:
    """Take back one's own decisions on `ids`, or else the last one, with all that it decided.

    The proposals wait in the inbox again, and what they replaced or retired is back in force.
    """
    with caller.writing(workarea) as writing:
        check_decides(writing.key, approving=True)
        named = [ids] if isinstance(ids, str) else ids
        chosen = _last(writing) if named is None else _named(writing, named)
        ends = {each.act: each.seq for each in reversed(chosen)}
        steps = {act: decisions.entries_between(writing.db, act, end) for act, end in ends.items()}
        return Results([_take_back(writing, each, steps[each.act]) for each in chosen])


def _is_own(writing: Writing, taken: Taken) -> bool:
    key = writing.directory.keys.get(taken.by)
    return bool(key and key.human and key.person == writing.key.person)


def _last(writing: Writing) -> list[Taken]:
    """The caller's last decision. A policy's, a sync's or an application's is undone by id."""
    own = (
        each
        for each in decisions.in_effect(writing.db)
        if _is_own(writing, each)
        and not (getattr(each.event, "policy", None) or getattr(each.event, "copied", False))
    )
    for last in own:
        record = _decided_here(writing, last)
        # What an application signs was proposed in its user's name. A reviewer's own edit was not.
        if record and not (record.self_signed and is_user(record.person)):
            rest = takewhile(lambda each: each.act == last.act, own)  # noqa: B023
            return [last, *(each for each in rest if _decided_here(writing, each))]
    raise NotFound(
        "undo.nothing", "You have made no decision here.", "Decide something in the inbox first."
    )


def _decided_here(writing: Writing, taken: Taken) -> Record | None:
    """The proposal, unless it is erased or out of the caller's reach."""
    id = taken.event.id
    if isinstance(taken.event, events.Seconded):  # one that was declined is hidden again
        [record] = unfiltered.records(writing.db, [id])
        reached = record.state != "erased" and record.workarea in writing.reviewable()
        return record if reached else None
    return lookup.visible(writing, [id]).get(id)


def _named(writing: Writing, ids: list[str]) -> list[Taken]:
    """Each decision also brings the withdrawal of the wording that it replaced."""
    wanted = {id.strip().lower() for id in ids}
    found: list[Taken] = []
    replaced: dict[str, int] = {}
    for each in decisions.in_effect(writing.db):
        id = each.event.id
        if not wanted and each.seq < min(replaced.values(), default=each.seq + 1):
            break
        asked = id in wanted or replaced.get(id) == each.act
        if asked and _is_own(writing, each) and _decided_here(writing, each):
            found.append(each)
            wanted.discard(id)
            replaced |= dict.fromkeys(lookup.targets(writing, [id])[id], each.act)
    for record in lookup.require(writing, sorted(wanted)):
        raise _not_undoable(record)
    return found


def _not_undoable(record: Record) -> Conflict | Refused:
    if record.decider is None:
        return Conflict(
            "undo.undecided",
            f"Nobody has decided {record.id}.",
            "Name the proposal that was approved, rejected or withdrawn.",
        )
    return Refused(
        "undo.not_yours",
        f"{record.seconder or record.decider} decided {record.id}.",
        "Only they can take that back. You can propose a change instead.",
    )


def _take_back(writing: Writing, taken: Taken, steps: list[events.Event]) -> TakenBack:
    """`steps` are the entries of the call that made the decision."""
    event = taken.event
    [record] = unfiltered.records(writing.db, [event.id])
    second = isinstance(event, events.Seconded)
    if isinstance(event, events.Decided):
        was = event.verdict
    else:
        was = "approved" if event.shared else "rejected"
    if was != "withdrawn":
        case = deciding.case_of(writing, record, writing.key)
        check_may_decide(writing.key, case, approving=False)
    if writing.directory.nodes[record.workarea].status == "validated":
        raise Conflict(
            "workarea.frozen",
            f"{record.workarea} is validated, so its decisions are final.",
            "A memory there can still be retired.",
        )
    undone = events.Undone(record.id, second)
    if not second:
        returning = _returning(writing, record)
        undone.reason = decisions.drop_reason(writing.db, record.id)
        undone.suspects = sorted(_new_suspects(writing, record, returning))
        undone.ends = _made_with(writing, record, steps)
    elif record.state != "approved":
        raise _overtaken(record.id, f"has since been {record.state}")
    aimed = lookup.targets(writing, [record.id])[record.id]
    writing.append(undone)
    [visible] = lookup.require(writing, [record.id])
    [shown] = present(writing, [visible])
    versions = {record.id, *aimed}
    for step in (step for step in steps if isinstance(step, events.Moved)):
        if record.workarea == step.target and not versions.isdisjoint(step.proposals):
            move(writing, step.target, step.source, [], [record.id])
    return TakenBack(record.id, shown.text, was, visible.state)


def _returning(writing: Writing, record: Record) -> list[Record]:
    """What the decision ended, and so comes back. It refuses if a later one depends on it."""
    then = record.decided_at or 0
    if record.action == "status" and record.state == "approved":
        raise Conflict("undo.irreversible", "A status never moves back.", "Make a new workarea.")
    if record.ended_at not in (None, then):
        raise _overtaken(record.id, "has since been retired or replaced")
    if record.seconder:
        raise _overtaken(record.id, f"has since been reviewed by {record.seconder}")
    targets = unfiltered.targets_of(writing.db, record.id)
    ended = [each for each in targets if each.ended_at == then and each.state == "retired"]
    moved = targets if record.names_successor and ended else ended
    changes = unfiltered.aiming_at(writing.db, [each.id for each in (record, *moved)])
    later = (each for each in changes if each.was_approved and (each.decided_at or 0) > then)
    if any(each.action in REPLACING_ACTIONS for each in later):
        raise _overtaken(record.id, "changed a memory that was changed again")
    view = writing.view("belief", at=record.workarea, during=(None, None))
    for no in (each.memory for each in ended if each.was_approved and each.memory):
        if decisions.recorded_since(writing.db, memories.with_words_of(view, no), then):
            raise _overtaken(record.id, "ended a memory that has since been said again")
    return [record, *ended] if record.ended_at else ended


def _overtaken(id: str, how: str) -> Conflict:
    return Conflict("undo.overtaken", f"{id} {how}.", "The later decision must be undone first.")


def _new_suspects(
    writing: Writing, record: Record, returning: list[Record]
) -> Iterator[tuple[int, int]]:
    """Memories made while these were out of force have not been compared with them."""
    then = record.decided_at or 0
    if not decisions.recorded_since(writing.db, None, then):
        return
    for each in lookup.visible(writing, [each.id for each in returning]).values():
        if each.memory:
            likeness = survey(writing, redraft(writing, each), each.workarea, writing.key)
            for no in decisions.recorded_since(writing.db, likeness.suspects, then):
                yield no, each.memory


def _made_with(writing: Writing, record: Record, steps: list[events.Event]) -> list[str]:
    """The proposals that exist only because of the decision, and so end with it."""
    made = {step.id for step in steps if isinstance(step, events.Proposed)}
    waiting = [
        each.id
        for each in unfiltered.aiming_at(writing.db, [record.id])
        if each.state == "held"
        and (each.id in made or (each.action == "brief" and each.proposer.endswith("+upkeep")))
    ]
    return [record.id, *waiting] if record.id in made else waiting
