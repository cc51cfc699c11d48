"""Commands about claims and disputes."""

from typing import Any

import click

from troth.cli import options
from troth.cli.memories.stating import show_memories, show_proposed
from troth.cli.output import say, show_memory, show_rest
from troth.cli.run import Run, command
from troth.model.memory import Page, Results
from troth.ops.memories.beliefs import Belief, Dispute
from troth.ops.sessions.extraction import Learned

COLOURS = {"BELIEVED_TRUE": "green", "BELIEVED_FALSE": "red", "CONTRADICTED": "yellow"}
CAUSES = {
    "claim": "Opposed claims",
    "suspected": "Suspected from the wording",
    "flagged": "Flagged by a reviewer",
}


@command()
@options.about
@click.option("--claim", required=True, help="likes_tea, not:likes_tea or plan=gold.")
@options.clocks
def believes(run: Run, **given: Any) -> None:
    """Check a claim: true, false, contradicted or unknown."""

    def render(belief: Belief) -> None:
        say(" ".join((belief.state, *(f"({x})" for x in belief.labels))), COLOURS.get(belief.state))
        for side, ids in (("for", belief.supported_by), ("against", belief.opposed_by)):
            if ids:
                say(f"{side}: {', '.join(ids)}", "dim", first="  ")

    run.show(run.memory.believes(**given), render)


@command()
@options.about
@options.clocks
@options.page
def recall(run: Run, **given: Any) -> None:
    """List what is known about a subject."""
    none = "Nothing is known about that subject."
    run.show(run.memory.recall(**given), lambda page: show_memories(page, given["offset"], none))


@command()
@options.clocks
@options.page
def conflicts(run: Run, **given: Any) -> None:
    """List the memories in dispute."""

    def render(page: Page[Dispute]) -> None:
        for dispute in page:
            say(CAUSES[dispute.cause], "bold")
            for side in dispute.sides:
                show_memory(side, "  ")
        show_rest(page, given["offset"])
        if page.total:
            say("`troth retire ID` ends one side.", "dim")
            say("`troth link ID compatible ID` clears a suspicion.", "dim")
        else:
            say("Nothing is in dispute.")

    run.show(run.memory.conflicts(**given), render)


def _show_learned(learned: Results[Learned]) -> None:
    for memory in learned:
        show_memory(memory)
    if not learned:
        say("The text is kept, and states nothing new to remember.")
    elif any(memory.state == "held" for memory in learned):
        say("Review what was proposed in `troth inbox`.", "dim")


@command()
@click.option("--text", required=True, help="The message.")
@click.option("--about", metavar="SUBJECT", help="Whom it speaks of.")
@click.option("--speaker", help="Who said it.")
@click.option("--at", metavar="DATE", help="When it was said. [now]")
def observe(run: Run, **given: Any) -> None:
    """Keep a message, and propose what it states."""
    run.show(run.memory.observe(**given), _show_learned)


@command()
@click.option("--text", required=True, help="The text.")
@click.option("--about", metavar="SUBJECT", help="Whom it speaks of.")
def learn(run: Run, **given: Any) -> None:
    """Propose what a text says about a subject."""
    run.show(run.memory.learn(**given), _show_learned)


@command()
@click.argument("claim")
@click.argument("other")
def oppose(run: Run, claim: str, other: str) -> None:
    """Declare that two claims exclude each other."""
    run.show(run.memory.oppose(claim, other), show_proposed)


@command()
@click.argument("about")
@click.argument("other")
def merge_subjects(run: Run, about: str, other: str) -> None:
    """Treat two subjects as one, until that is retired."""
    run.show(run.memory.merge_subjects(about, other), show_proposed)
