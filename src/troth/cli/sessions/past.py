"""Commands that read past sessions."""

import os
from typing import Any

import click

from troth.cli.declaring import calls, shows
from troth.cli.output import count, day, joined, say, short, show_rest
from troth.cli.run import Run, WholeNumber, command
from troth.model.memory import Page
from troth.ops.past.sessions import SessionSummary, Stretch
from troth.ops.past.work import Moment, PastCommand, PastEdit, PastError
from troth.render.past import excerpt, some, turn_text

_OUTPUT = 600  # characters of a tool's call or result
_COMMAND = 240


def _show_field(label: str, text: str | None, colour: str | None = None) -> None:
    if text:
        say(text, colour, first=label)


def _show_summary(summary: SessionSummary) -> None:
    which = summary.short, day(summary.last_at), summary.host, summary.branch
    parent = summary.parent and f"a subagent of {summary.parent}"
    say(joined(*which, count(summary.turns, "turn"), short(summary.workarea), parent), "bold")
    began = summary.request or summary.opening or ""
    _show_field("  Asked:  " if summary.request else "  Began:  ", excerpt(began, 180))
    _show_field("  Edited: ", some(summary.edited), "dim")


@calls("sessions --host --branch --limit --offset", branch="Only those on this branch.")
def sessions(run: Run, **given: Any) -> None:
    """List your sessions, the latest first."""

    def show(found: Page[SessionSummary]) -> None:
        for summary in found:
            _show_summary(summary)
        if not found.total:
            run.found_nothing(given)
            say("`troth ingest` reads new sessions.", "dim")
        show_rest(found, given["offset"])

    run.show(run.memory.sessions(**given), show)


@shows("session ID")
@click.option("--from", "start", type=WholeNumber(0), metavar="N", default=0, help="First turn.")
@click.option("--to", "end", type=WholeNumber(0), metavar="N", help="Last turn.")
@click.option("--no-tools", "tools", flag_value=False, default=True, help="Only what was said.")
@click.option("--full", is_flag=True, help="Show long calls and results whole.")
def session(stretch: Stretch, full: bool) -> None:
    """Read a session. The first eight characters of its id will do."""
    _show_summary(stretch.summary)
    _show_field("  Subagents: ", ", ".join(stretch.summary.subagents), "dim")
    for turn in stretch:
        who = turn.kind if turn.role == "tool" and turn.kind else turn.speaker or turn.role
        say(f"\n[{turn.index}] {who} · {turn.at:%Y-%m-%d %H:%M} UTC", "dim")
        colour = "cyan" if turn.role == "user" else "red" if who == "failure" else None
        is_whole = full or turn.role != "tool"
        say(turn.text if is_whole else turn_text(turn.text, _OUTPUT), colour, first="  ")
    if not stretch:
        say(f"No turn is in that stretch. The last is turn {stretch.summary.turns - 1}.")


@command()
@click.option("--file", metavar="PATH", help="Which sessions changed this file or folder, and why.")
@click.option("--error", metavar="TEXT", help="What got past this error.")
@click.option("--command", metavar="WORD", help="How this is run here.")
@click.option("--limit", type=WholeNumber(1), metavar="N", default=8)
def past(run: Run, file: str | None, error: str | None, command: str | None, limit: int) -> None:
    """Ask what past sessions did to a file, an error or a command."""
    if [file, error, command].count(None) != 2:
        raise click.UsageError("Give one of --file, --error and --command.")
    if file is not None:
        # From a subfolder, a path means what it would to any other command.
        here = run.memory.past_edits(os.path.realpath(file), limit=limit)
        run.show(here or run.memory.past_edits(file, limit=limit), _show_edits)
    elif error is not None:
        run.show(run.memory.past_errors(error, limit=limit), _show_errors)
    elif command is not None:
        run.show(run.memory.past_commands(command, limit=limit), _show_commands)


def _where(moment: Moment) -> str:
    return joined(f"{moment.short}, turn {moment.index}", day(moment.at), moment.branch)


def _show_edits(found: Page[PastEdit]) -> None:
    for each in found:
        say(joined(_where(each), f"{count(each.edits, 'edit')} to {some(each.paths)}"), "bold")
        _show_field("  Asked: ", each.request, "cyan")
        _show_field("  Agent: ", each.explanation)
        _show_field("  With:  ", some(each.alongside), "dim")
    _show_ending(found, "No session here edited that.")


def _show_errors(found: Page[PastError]) -> None:
    for each in found:
        say(joined(_where(each), count(each.failures, "failure")), "bold")
        say(excerpt(each.command, _COMMAND), first="  Ran:    ")
        say(each.error, "red", first="  Got:    ")
        _show_field("  Edited: ", some(each.edited))
        for step in each.steps[-3:]:
            say(excerpt(step, _COMMAND), first="  Then:   ")
        if each.worked is None:
            say("No later command of that kind succeeded.", "dim", first="  ")
        else:
            same = each.worked == each.command
            worked = "the same command" if same else excerpt(each.worked, _COMMAND)
            say(worked, "green", first="  Worked: ")
    _show_ending(found, "No command here failed with that error.")


def _show_commands(found: Page[PastCommand]) -> None:
    for each in found:
        say(excerpt(each.command, _COMMAND), "bold" if each.worked else "red")
        worked = f"worked {count(each.worked, 'time')} in {count(each.sessions, 'session')}"
        facts = joined(
            each.folder and f"from {each.folder}/",
            worked if each.worked else "never worked",
            each.failed and f"failed {count(each.failed, 'time')}",
            f"last in {_where(each)}",
        )
        say(facts, "dim", first="  ")
    _show_ending(found, "No session here ran that.")


def _show_ending(found: Page[PastEdit] | Page[PastError] | Page[PastCommand], nothing: str) -> None:
    if not found:
        say(nothing)
        return
    more = f"{found.total - len(found):,} more: raise --limit. " if found.total > len(found) else ""
    say(f"{more}To read on, run `troth session {found[0].short} --from {found[0].index}`.", "dim")
