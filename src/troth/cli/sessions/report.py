"""The command that says whether memory works."""

import click

from troth.cli.declaring import shows
from troth.cli.output import count, day, joined, say, short, table
from troth.cli.run import WholeNumber
from troth.ops.past.report import Mistakes, Report, Tally
from troth.render.past import excerpt
from troth.runtime.request import UNSEEN_PROJECT

_STOPPED = {"turned_back": "turned back", "ask": "asked about", "deny": "denied"}


def cost_of(found: Mistakes) -> str:
    same = "same mistake" if found.lessons == 1 else f"same {found.lessons:,} mistakes"
    failures, sessions = count(found.failures, "failed command"), count(found.sessions, "session")
    return f"The {same} cost {failures} in {sessions}."


@shows("report --days --text", days="Only the last N days.")
@click.option("--limit", type=WholeNumber(1), metavar="N", default=10, help="Rows in a table.")
def report(found: Report, days: int | None, limit: int, text: bool) -> None:
    """Show what agents were given, and whether it helped."""
    _show_totals(found, days)
    _show_tables(found, limit)
    if not text and (found.memories or found.lessons or found.repeats):
        say("\nAdd --text to see the memories' words.", "dim")


def _show_totals(found: Report, days: int | None) -> None:
    where = "This project" if UNSEEN_PROJECT in found.workarea else short(found.workarea)
    period = f", in the last {count(days, 'day')}" if days else ""
    ran = f"{count(found.sessions, 'session')} ran {count(found.commands, 'command')}"
    say(f"{where}{period}: {ran}, of which {found.failed:,} failed.", "bold")
    if found.mistakes.lessons:
        say(cost_of(found.mistakes))
    if waiting := found.mistakes.waiting:
        say(f"To review {count(waiting, 'lesson')} from them, run `troth inbox`.")
    if not found.sessions_given:
        say("No hook has given an agent anything here. See `troth connect` and `troth inbox`.")
        return
    parts = ", ".join(f"{moment} {n:,}" for moment, n in found.tokens_by_moment.items())
    say(
        f"Hooks gave {count(found.deliveries, 'memory')} to"
        f" {count(found.sessions_given, 'session')}, in {count(found.tokens, 'token')}:"
        f" {found.tokens // found.sessions_given:,} a session ({parts})."
    )
    if found.stopped:
        calls = (f"{n:,} {_STOPPED[effect]}" for effect, n in found.stopped.items())
        say(f"Calls that they stopped: {', '.join(calls)}.")
    if found.never_given:
        say(f"Not given to any: {count(found.never_given, 'approved memory')}.")


def _tally(tally: Tally) -> str:
    if not tally.sessions:
        return "no session"
    return f"{tally.failures:,} in {tally.sessions_that_failed:,} of {tally.sessions:,} sessions"


def _show_tables(found: Report, limit: int) -> None:
    def show(title: str, headers: list[str], rows: list[tuple[str | None, list[object]]]) -> None:
        if rows:
            say(f"\n{title}", "bold")
            cells = [[*row, excerpt(text, 90)] if text else row for text, row in rows[:limit]]
            table([*headers, "TEXT"] if rows[0][0] else headers, cells, indent="  ")
        if len(rows) > limit:
            say(f"{len(rows) - limit:,} more: raise --limit.", "dim", first="  ")

    show(
        "Failures before and after each lesson was approved",
        ["ID", "BEFORE", "AFTER", "GIVEN", "TURNED BACK"],
        [
            (e.text, [e.id, _tally(e.before), _tally(e.after), e.deliveries, e.turned_back])
            for e in found.lessons
        ],
    )
    show(
        "Rules that you had to say again",
        ["ID", "ALTHOUGH GIVEN", "NOT GIVEN", "LAST IN"],
        [
            (e.text, [e.id, e.despite_being_given, e.not_given, f"{e.session}, turn {e.index}"])
            for e in found.repeats
        ],
    )
    show(
        "What was given most",
        ["ID", "TIMES", "TOKENS", "WHEN", "LAST"],
        [
            (e.text, [e.id, e.deliveries, e.tokens, joined(*e.moments, by=", "), day(e.last_at)])
            for e in found.memories
        ],
    )
