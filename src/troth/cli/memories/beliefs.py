"""Commands about claims and disputes."""

from typing import TYPE_CHECKING

from troth.cli.declaring import direct, shows
from troth.cli.memories.stating import CLAIM, show_memories, show_proposed
from troth.cli.output import say, show_memory, show_rest
from troth.model.memory import Page, Results
from troth.ops.memories.beliefs import Belief, Dispute, Recalled

if TYPE_CHECKING:
    from troth.ops.sessions.extraction import Learned

COLOURS = {"BELIEVED_TRUE": "green", "BELIEVED_FALSE": "red", "CONTRADICTED": "yellow"}
CAUSES = {
    "claim": "Opposed claims",
    "suspected": "Suspected from the wording",
    "flagged": "Flagged by a reviewer",
}


@shows("believes --about SUBJECT --claim --as-of --valid-at", claim=CLAIM)
def believes(belief: Belief) -> None:
    """Check a claim: true, false, contradicted or unknown."""
    say(" ".join((belief.state, *(f"({x})" for x in belief.labels))), COLOURS.get(belief.state))
    for side, ids in (("for", belief.supported_by), ("against", belief.opposed_by)):
        if ids:
            say(f"{side}: {', '.join(ids)}", "dim", first="  ")


@shows("recall --about SUBJECT --as-of --valid-at --limit --offset")
def recall(page: Page[Recalled], offset: int) -> None:
    """List what is known about a subject."""
    show_memories(page, offset, "Nothing is known about that subject.")


@shows("conflicts --as-of --valid-at --limit --offset")
def conflicts(page: Page[Dispute], offset: int) -> None:
    """List the memories in dispute."""
    for dispute in page:
        say(CAUSES[dispute.cause], "bold")
        for side in dispute.sides:
            show_memory(side, "  ")
    show_rest(page, offset)
    if page.total:
        say("`troth retire ID` ends one side.", "dim")
        say("`troth link ID compatible ID` clears a suspicion.", "dim")
    else:
        say("Nothing is in dispute.")


def _show_learned(learned: "Results[Learned]") -> None:
    for memory in learned:
        show_memory(memory)
    if not learned:
        say("The text is kept, and states nothing new to remember.")
    elif any(memory.state == "held" for memory in learned):
        say("Review what was proposed in `troth inbox`.", "dim")


observe = direct(
    "observe --text --about SUBJECT --speaker --at",
    _show_learned,
    "Keep a message, and propose what it states.",
    text="The message.",
    about="Whom it speaks of.",
    speaker="Who said it.",
    at="When it was said. [now]",
)
learn = direct(
    "learn --text --about SUBJECT",
    _show_learned,
    "Propose what a text says about a subject.",
    text="The text.",
    about="Whom it speaks of.",
)
oppose = direct("oppose CLAIM OTHER", show_proposed, "Declare that two claims exclude each other.")
merge_subjects = direct(
    "merge-subjects ABOUT OTHER", show_proposed, "Treat two subjects as one, until that is retired."
)
