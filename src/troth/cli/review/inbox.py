"""The inbox on a terminal: one proposal at a time, one key a decision."""

from collections import Counter
from typing import NamedTuple

from troth.cli.memories.stating import show_conflicts
from troth.cli.output import (
    joined,
    reach,
    say,
    short,
    show_evidence,
    show_memory,
    source,
    trigger_words,
    warn,
)
from troth.cli.run import ask_text, choose
from troth.client import Troth
from troth.model.errors import TrothError
from troth.model.memory import Option, Proposal, Results, Trigger
from troth.model.prohibitions import forbidden, is_prohibition
from troth.ops.review.inbox import Conflicts
from troth.ops.review.undoing import TakenBack

EMPTY = "The inbox is empty."
_MOST_QUOTES = 3
_SPEAKERS = {"user": "You", "assistant": "Agent", "tool": "Tool"}
_CONFLICTS: dict[str, Conflicts] = {"u": "supersede", "c": "compatible"}
_COLOURS = {"approved": "green", "rejected": "red"}


class Outcome(NamedTuple):
    name: str
    shown: str  # the id of the proposal that was asked about
    ids: list[str]  # what was decided, or the new wording that waits


def show_proposal(proposal: Proposal) -> None:
    memory = proposal.memory
    kind = joined(memory.layer == "L1" and "L1", memory.kind, by=" ") if memory else proposal.action
    by = proposal.proposer and f"by {proposal.proposer}"
    signed = "self_signed" in proposal.labels and "self-signed"
    where = short(proposal.workarea)
    say(joined(proposal.id, kind, where, by, signed, proposal.patch), "dim", indent="  ")
    say(proposal.text, "bold", first="  ")
    if memory and memory.trigger:
        say(trigger_words(memory.trigger), "yellow" if memory.trigger.enforce else None, first="  ")
    if offered := _enforceable(proposal):
        how = f"troth trigger {proposal.id} --enforce deny"
        say(f"It can be enforced for {offered}: `{how}`, or `ask`.", "dim", first="  ")
    if proposal.note:
        say(proposal.note, first="  ")
    if proposal.reason:
        say(f"{proposal.reason[0].upper()}{proposal.reason[1:]}.", "yellow", first="  ")
    _show_grounds(proposal)
    for target in proposal.targets if memory else ():
        show_memory(target, "  replaces: ")
    for rival in proposal.conflicts:
        show_memory(rival, "  conflicts with: ")


def _enforceable(proposal: Proposal) -> str:
    """What a prohibition could be enforced for, if its trigger or its words say."""
    memory = proposal.memory
    if not (memory and memory.kind != "lesson" and is_prohibition(memory.text)):
        return ""
    paths, commands = forbidden(memory.text)
    trigger = memory.trigger or Trigger(tuple(paths), tuple(commands))
    return "" if trigger.enforce else reach(trigger)


def show_taken_back(taken: Results[TakenBack]) -> None:
    for each in taken:
        now = "waits again" if each.state == "held" else "is withdrawn"
        now = "is back to self-signed" if each.state == "approved" else now
        say(f"{each.id} was {each.was}, and {now}.", "green")
        say(each.text, first="  ")


def _show_grounds(proposal: Proposal) -> None:
    """The first quote in its exchange, and then a few more."""
    quotes = proposal.evidence[:_MOST_QUOTES]
    if proposal.exchange:
        first = next(each for each in proposal.evidence if each.episode)
        quotes = [each for each in quotes if each is not first]
        for part in proposal.exchange:
            style = "cyan" if part.index == first.index else "dim"
            say(f"{_SPEAKERS[part.role]}: {part.text}", style, first="  │ ", indent="  │   ")
        say(source(first), "dim", first="  │ ", indent="  │ ")
    show_evidence(quotes)
    if (left := len(proposal.evidence) - _MOST_QUOTES) > 0:
        say(f"and {left:,} more: troth why --id {proposal.id}", "dim", first="  │ ", indent="  │ ")


def walk(memory: Troth, *, limit: int | None, offset: int) -> None:
    """Each proposal is fetched when its turn comes, so it shows what earlier decisions changed."""
    done: list[Outcome] = []
    # A decision can change the order, so what is passed over is known by its id, not its place.
    before = {each.id for each in memory.inbox(limit=offset)} if offset else set()
    while len(done) != limit:
        passed = before.union(*((each.shown, *each.ids) for each in done))
        may_wait = offset + 2 * sum(each.name in ("skipped", "reworded") for each in done)
        page = memory.inbox(limit=may_wait + 1)
        fresh = [each for each in page if each.id not in passed]
        if not fresh:
            break
        say(f"\n{len(done) + 1} of {len(done) + page.total - len(page) + len(fresh)}", "bold")
        show_proposal(fresh[0])
        if not _ask(memory, fresh[0], done):
            break
    outcomes = Counter(each.name for each in done)
    summary = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    waiting = memory.inbox(limit=1).total
    rest = f"{waiting:,} still waiting." if waiting else EMPTY
    say(f"\n{summary}. {rest}" if summary else rest)
    if outcomes.keys() - {"skipped"}:
        say("`troth undo` takes back your last decision.", "dim")


def _keys(proposal: Proposal, done: list[Outcome]) -> dict[str, str]:
    """Where a memory seems personal, approving it for every project is the first choice."""
    approve = "keep both" if proposal.conflicts else "approve"
    offered: list[tuple[Option, str, str]] = [
        ("approve", "a", f"{approve} everywhere" if proposal.personal else approve),
        ("everywhere", *(("h", "here only") if proposal.personal else ("g", "everywhere"))),
        ("supersede", "u", "supersede"),
        ("compatible", "c", "no conflict"),
        ("reject", "r", "reject"),
        ("reword", "e", "edit"),
        ("withdraw", "w", "withdraw"),
    ]
    keys = {key: meaning for option, key, meaning in offered if option in proposal.options}
    memory = proposal.memory
    is_plain = {"approve", "reword"} <= set(proposal.options) and not proposal.conflicts
    is_open = memory and memory.kind != "lesson" and not (memory.trigger and memory.trigger.enforce)
    if is_plain and is_open and is_prohibition(proposal.text):
        keys["f"] = "enforce"
    if done and done[-1].name not in ("skipped", "reworded"):
        keys["z"] = "undo"
    return keys | {"s": "skip", "q": "quit"}


def _ask(memory: Troth, proposal: Proposal, done: list[Outcome]) -> bool:
    """Says whether to go on."""
    while (key := choose(_keys(proposal, done))) != "q":
        try:
            if key == "z":
                show_taken_back(memory.undo(done[-1].ids))
                done.pop()
                return True
            if outcome := _act(memory, proposal, key):
                done.append(outcome)
                say(f"{outcome.name.capitalize()}.", _COLOURS.get(outcome.name))
                return True
        except TrothError as error:
            say(str(error), "red")
    return False


def _act(memory: Troth, proposal: Proposal, key: str) -> Outcome | None:
    id = proposal.id
    if key == "s":
        return Outcome("skipped", id, [])
    if key == "r":
        return Outcome("rejected", id, [each.id for each in memory.reject(id)])
    if key == "w":
        return Outcome("withdrawn", id, [memory.withdraw(id).id])
    if key == "f":
        return _enforce(memory, proposal)
    if key == "e":
        return _reword(memory, proposal)
    ids = [id, *proposal.held_rivals] if key in "agh" else [id]
    everywhere = [id] if key == "g" or (key == "a" and proposal.personal) else []
    for decision in memory.approve(
        ids, conflicts=_CONFLICTS.get(key, "keep"), everywhere=everywhere
    ):
        warn(decision.notice)
    return Outcome("approved", id, ids)


def _enforce(memory: Troth, proposal: Proposal) -> Outcome | None:
    commands = None
    if not _enforceable(proposal):
        commands = [ask_text("The command that it forbids, such as git push --force", "")]
        if not commands[0].strip():
            return None
    if (key := choose({"a": "ask me first", "d": "deny", "b": "back"})) == "b":
        return None
    made = memory.set_trigger(
        proposal.id, commands=commands, enforce="ask" if key == "a" else "deny"
    )
    if made.state == "approved":
        return Outcome("approved", proposal.id, [made.id])
    say("The enforced version now waits for another person's review.")
    return Outcome("reworded", proposal.id, [made.id])


def _reword(memory: Troth, proposal: Proposal) -> Outcome | None:
    if not (text := ask_text("New wording", "").strip()):
        return None
    key = "a"
    if "supersede" in proposal.options:
        key = choose({"u": "supersede", "c": "no conflict", "a": "keep both"})
    conflicts = _CONFLICTS.get(key, "keep")
    made = memory.reword(proposal.id, text, conflicts=conflicts, everywhere=proposal.personal)
    show_conflicts(made)
    if made.state == "approved":
        return Outcome("approved", proposal.id, [made.id])
    say("Your wording now waits for another person's review.")
    return Outcome("reworded", proposal.id, [made.id])
