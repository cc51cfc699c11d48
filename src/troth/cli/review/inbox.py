"""The inbox on a terminal: one proposal at a time, one key a decision."""

from collections import Counter
from typing import Any

from troth.cli.memories.stating import show_conflicts
from troth.cli.output import joined, say, short, show_evidence, show_memory
from troth.cli.run import ask_text, choose
from troth.client import Troth
from troth.model.errors import TrothError
from troth.model.memory import Proposal

EMPTY = "The inbox is empty."
_CONFLICTS: dict[str, Any] = {"a": "keep", "u": "supersede", "c": "compatible"}


def show_proposal(proposal: Proposal) -> None:
    memory = proposal.memory
    kind = joined(memory.layer == "L1" and "L1", memory.kind, by=" ") if memory else proposal.action
    by = proposal.proposer and f"by {proposal.proposer}"
    signed = "self_signed" in proposal.labels and "self-signed"
    where = short(proposal.workarea)
    say(joined(proposal.id, kind, where, by, signed, proposal.patch), "dim", indent="  ")
    say(proposal.text, "bold", first="  ")
    if proposal.note:
        say(proposal.note, first="  ")
    show_evidence(proposal.evidence)
    for target in proposal.targets if memory else ():
        show_memory(target, "  replaces: ")
    for rival in proposal.conflicts:
        show_memory(rival, "  conflicts with: ")


def walk(memory: Troth, *, limit: int | None, offset: int) -> None:
    """Each proposal is fetched when its turn comes, so it shows what earlier decisions changed."""
    outcomes: Counter[str] = Counter()
    seen: set[str] = set()
    while len(seen) != limit and (page := memory.inbox(limit=1, offset=offset)):
        if page[0].id in seen:  # it still waits
            offset += 1
            continue
        say(f"\n{len(seen) + 1} of {len(seen) + page.total - offset}", "bold")
        seen.add(page[0].id)
        show_proposal(page[0])
        if (outcome := _ask(memory, page[0])) is None:
            break
        outcomes[outcome] += 1
        say(outcome.capitalize() + ".", {"approved": "green", "rejected": "red"}.get(outcome))
    summary = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    waiting = memory.inbox(limit=1).total
    rest = f"{waiting:,} still waiting." if waiting else EMPTY
    say(f"\n{summary}. {rest}" if summary else rest)


def _ask(memory: Troth, proposal: Proposal) -> str | None:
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


def _act(memory: Troth, proposal: Proposal, key: str) -> str | None:
    if key == "s":
        return "skipped"
    if key == "r":
        memory.reject(proposal.id)
        return "rejected"
    if key == "e":
        text = ask_text("New wording", "").strip()
        if not text:
            return None
        show_conflicts(edited := memory.edit(proposal.id, text))
        if edited.state == "approved":
            return "approved"
        say("Your wording now waits for another person's review.")
        return "reworded"
    memory.approve(proposal.id, conflicts=_CONFLICTS[key])
    return "approved"
