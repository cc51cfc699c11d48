"""Commands for working text: the scratchpad, daily notes and handoffs."""

import click

from troth.cli.declaring import calls, shows
from troth.cli.output import count, say
from troth.cli.run import Run, command
from troth.model.memory import Results
from troth.ops.past.sessions import Episode
from troth.ops.recall.handoff import Handoff
from troth.ops.sessions.notes import Edit
from troth.store.working.scratchpad import Item


def _show_items(items: Results[Item]) -> None:
    for item in items:
        first = f"{item.number:>2}. [{'x' if item.done else ' '}] "
        say(item.text, "dim" if item.done else None, first=first)
    if not items:
        say("The scratchpad is empty. Add to it with `troth scratchpad add TEXT`.")


@command()
@click.argument(
    "action",
    type=click.Choice(["list", "add", "done", "undo", "clear-done", "clear_done"], False),
    default="list",
    metavar="[list|add|done|undo|clear-done]",
)
@click.argument("text", nargs=-1)
def scratchpad(run: Run, action: str, text: tuple[str, ...]) -> None:
    """Keep a private checklist, shared with your agents.

    done and undo take an item's number, or words that only it has.
    """
    edit: Edit = action.replace("-", "_")  # type: ignore[assignment]
    if action == "list":
        run.show(run.memory.scratchpad(), _show_items)
    else:
        run.show(run.memory.edit_scratchpad(edit, " ".join(text)), _show_items)


def _show_notes(notes: Results[Episode]) -> None:
    for each in notes:
        say(each.text, first=f"{each.at:%H:%M} {'you  ' if each.role == 'user' else 'agent'} ")
    if not notes:
        say("No notes on that day. Add one with `troth note TEXT`.")


@calls("note [TEXT]... --day", "notes", day="List that day's notes. [today, in UTC]")
def note(run: Run, text: tuple[str, ...], day: str | None) -> None:
    """Add to today's notes, or list a day's."""
    if text and day:
        raise click.UsageError("A note is always today's; --day only lists.")
    if text:
        noted = run.memory.note(" ".join(text))
        run.show(noted, lambda _: say(f"Noted as {noted.id} in {noted.session}.", "green"))
    else:
        run.show(run.memory.notes(day=day), _show_notes)


@shows("handoff --goal --max-tokens", goal="What the next agent is to do.")
def handoff(snapshot: Handoff) -> None:
    """Print a snapshot that lets another agent continue."""
    say(snapshot.text)
    if snapshot.inbox:
        waiting = count(snapshot.inbox, "unreviewed proposal")
        say(f"This leaves out {waiting}: see `troth inbox`.", "dim", err=True)
