"""What a reviewer or an author does with a held proposal, besides approving or rejecting it."""

from troth.core import deciding, lookup
from troth.core.proposing import Remembered, redraft, survey
from troth.model.errors import Conflict, Refused
from troth.ops.memories.changes import Proposed
from troth.ops.memories.stating import said_already, state
from troth.ops.review.inbox import Conflicts, move_to_root, rivals_of
from troth.runtime.caller import Caller
from troth.runtime.operation import operation


@operation("governs", decides=True)
def reword(
    caller: Caller,
    id: str,
    text: str,
    *,
    conflicts: Conflicts = "keep",
    everywhere: bool = False,
    workarea: str | None = None,
) -> Remembered:
    """Approve a held memory in other words, which keep its claim and its conflicts.

    Where others read, the new wording waits for another person. The options are `approve`'s.
    """
    with caller.writing(workarea) as writing:
        record, no = lookup.require_memory(writing, id)
        deciding.check_open(writing, record)
        if notice := deciding.rewording_notice(writing, record):
            raise Conflict("review.already_reworded", notice, "Decide or reword that one.")
        replaces = rivals_of(writing, record) if conflicts == "supersede" else []
        disputes = writing.review_view(at=record.workarea).disputes([no])
        if everywhere:
            record = move_to_root(writing, record)
        draft, path = redraft(writing, record), record.workarea
        draft.text = text
        likeness = survey(writing, draft, path, writing.key)
        inherited = {side for each in disputes if each.cause != "claim" for side in each[:2]}
        suspects = {*likeness.suspects, *inherited} - {no}
        likeness.suspects = [] if conflicts == "compatible" else sorted(suspects)
        made = said_already(writing, draft, path, [record.id, *replaces]) or state(
            writing, draft, path, likeness, [record.id], rivals=replaces
        )
        check_saved(made)
        return made


def check_saved(made: Remembered) -> None:
    """Refuse a new wording that was not stored, because those words are known already."""
    if made.duplicate_of:
        advice = {
            "approved": "Keep that one, and reject or retire this.",
            "held": "Decide that one in the inbox.",
        }
        known = "waiting" if made.state == "held" else made.state
        raise Conflict(
            "memory.wording_exists",
            f"Nothing was saved, because {made.id} has these words and is {known}.",
            advice.get(made.state, "Use other words, or take back the decision on that one."),
        )


@operation("writes")
def withdraw(
    caller: Caller, id: str, *, reason: str | None = None, workarea: str | None = None
) -> Proposed:
    """End one's own proposal, if nobody has decided it yet."""
    with caller.writing(workarea) as writing:
        [record] = lookup.require(writing, [id])
        deciding.check_open(writing, record)
        if record.proposer != writing.key.name:
            raise Refused(
                "review.not_proposer", f"You did not propose {record.id}.", "Reject it instead."
            )
        deciding.withdraw(writing, record.id, reason)
        return Proposed(record.id, "retired")
