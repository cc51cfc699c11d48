"""The proposals that undo approved ones. History is never rewritten."""

from collections.abc import Iterator, Sequence

from troth.core import lookup
from troth.core.proposing import Likeness, action_on, hold, propose, redraft, survey
from troth.model.errors import Conflict
from troth.model.review import REPLACING_ACTIONS, Action
from troth.runtime.writing import Writing
from troth.store.queries import memories, unfiltered
from troth.store.queries.proposals import Record, Visible

_OPPOSITE: dict[Action, Action] = {"decay": "reaffirm", "reaffirm": "decay"}


def propose_undoing(writing: Writing, records: Sequence[Record], reason: str | None) -> list[str]:
    """Propose, as the caller, the reverse of whatever among `records` is still in effect."""
    done = [record for record in reversed(records) if record.state == "approved"]
    aimed = lookup.targets(writing, [record.id for record in done])
    known = lookup.visible(
        writing, [*(r.id for r in done), *(t for r in done for t in aimed[r.id])]
    )
    return [
        id
        for record in done
        if record.id in known
        for id in _undo(writing, record, [known[t] for t in aimed[record.id] if t in known], reason)
    ]


def _undo(
    writing: Writing, record: Record, targets: list[Visible], reason: str | None
) -> Iterator[str]:
    if record.action == "status":
        raise Conflict(
            "patch.irreversible",
            f"{record.id} moved a status, and statuses only move forward.",
            "Undo the patch's other changes with `troth retire`.",
        )
    if record.action in _OPPOSITE and targets and targets[0].state == "approved":
        opposite = _OPPOSITE[record.action]
        yield propose(writing, opposite, record.workarea, [targets[0].id], note=reason)
    replaced = targets if record.action in REPLACING_ACTIONS else []
    ended = [t for t in replaced if t.was_approved and t.ended_at == record.decided_at]
    # Added beside a successor in the same words, it would be a repeat, and both would be lost.
    twins = (t for t in ended if unfiltered.same_words(writing.db, t.memory, record.memory))
    twin = next(twins, None)
    if record.lasts and not twin:
        yield propose(writing, "retire", record.workarea, [record.id], note=reason)
    for target in ended:
        yield from _bring_back(writing, target, record, reason, in_its_place=target is twin)


def _bring_back(
    writing: Writing, ended: Visible, cause: Record, reason: str | None, *, in_its_place: bool
) -> Iterator[str]:
    path = ended.workarea
    if ended.memory is None:
        names = (ended.first_name, ended.second_name or "") if ended.first_name else None
        targets = lookup.targets(writing, [ended.id])[ended.id]
        note = ended.note or reason  # a topic's note is its name
        yield propose(
            writing, ended.action, path, targets, label=ended.label, note=note, names=names
        )
        return
    view = writing.view("belief", at=path)
    if not in_its_place and memories.with_words_of(view, ended.memory):
        return  # the same words are in force already
    draft = redraft(writing, ended)
    draft.said_at, draft.insists = writing.now, True
    suspects = survey(writing, draft, path, writing.key).suspects
    likeness = Likeness(suspects=[no for no in suspects if no != cause.memory])
    aim = [cause] if in_its_place else []
    yield hold(writing, draft, path, likeness, action=action_on(aim), targets=aim, note=reason).id
