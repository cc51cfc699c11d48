"""The inbox on a terminal: one proposal at a time, one key a decision."""

from collections import Counter
from typing import TYPE_CHECKING

from troth.cli.output import say, short, show_memory, source
from troth.cli.run import ask_text, choose
from troth.model.errors import TrothError
from troth.model.memory import Proposal

if TYPE_CHECKING:
    from troth import Troth


def show_proposal(proposal: Proposal) -> None:
    memory = proposal.memory
    kind = f"{'L1 ' * (memory.layer == 'L1')}{memory.kind}" if memory else proposal.action
    by = proposal.proposer and f"by {proposal.proposer}"
    signed = "self-signed" * ("self_signed" in proposal.labels)
    parts = (proposal.id, kind, short(proposal.workarea), by, signed, proposal.patch)
    say(" · ".join(filter(None, parts)), "dim", indent="  ")
    say(proposal.text, "bold", first="  ")
    if proposal.note:
        say(proposal.note, first="  ")
    for item in proposal.evidence:
        say(
            f"“{item.quote}”" if item.quote else f"rests on {item.premise}",
            "cyan",
            first="  │ ",
            indent="  │ ",
        )
        say(source(item), "dim", first="  │ ", indent="  │ ")
    for target in proposal.targets if memory else ():
        show_memory(target, "  replaces: ")
    for rival in proposal.conflicts:
        show_memory(rival, "  conflicts with: ")


def walk(memory: "Troth", *, limit: int | None, offset: int) -> None:
    """Each proposal is fetched when its turn comes, so it shows what earlier decisions changed."""
    outcomes: Counter[str] = Counter()
    while limit is None or outcomes.total() < limit:
        page = memory.inbox(limit=1, offset=offset + outcomes["skipped"])
        if not page:
            break
        decided = outcomes.total() - outcomes["skipped"]
        say(f"\n{outcomes.total() + 1} of {page.total + decided - offset}", "bold")
        show_proposal(page[0])
        if (outcome := _ask(memory, page[0])) is None:
            break
        outcomes[outcome] += 1
        say(outcome.capitalize() + ".", {"approved": "green", "rejected": "red"}.get(outcome))
    summary = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    waiting = memory.inbox(limit=1).total
    rest = f"{waiting:,} still waiting." if waiting else "The inbox is empty."
    say(f"\n{summary}. {rest}" if summary else rest)


def _ask(memory: "Troth", proposal: Proposal) -> str | None:
    keys = {"a": "approve", "r": "reject"}
    if proposal.conflicts:
        keys = {"a": "keep both", "u": "supersede", "c": "no conflict", "r": "reject"}
    if proposal.memory:
        keys["e"] = "edit"
    keys |= {"s": "skip", "q": "quit"}
    while True:
        key = choose(keys)
        try:
            if key == "q":
                return None
            if outcome := _act(memory, proposal, key):
                return outcome
        except TrothError as error:
            say(str(error), "red")


def _act(memory: "Troth", proposal: Proposal, key: str) -> str | None:
    if key == "s":
        return "skipped"
    if key == "r":
        memory.reject(proposal.id)
        return "rejected"
    if key == "e":
        text = ask_text("New wording", "").strip()
        if not text:
            return None
        if memory.edit(proposal.id, text).state == "approved":
            return "approved"
        say("Your wording now waits for another person's review.")
        return "skipped"
    memory.approve(
        proposal.id, conflicts="supersede" if key == "u" else "compatible" if key == "c" else "keep"
    )
    return "approved"
