"""Verifying, rebuilding, backing up and erasing."""

import click

from troth.cli.output import count, say
from troth.cli.run import Run, command
from troth.ops.verifying import Verified


@command()
@click.option("--anchor", metavar="ANCHOR", help="From an earlier run, to catch a rollback.")
def verify(run: Run, anchor: str | None) -> None:
    """Check that nothing was tampered with."""
    with run.progress("Verifying"):
        verified = run.memory.verify(anchor=anchor)
    run.show(verified, _show_verified)
    if not verified.ok:
        click.get_current_context().exit(1)


def _show_verified(verified: Verified) -> None:
    if verified.fault:
        say(verified.fault.message, "red")
        say(verified.fault.hint)
        return
    sizes = f"{count(verified.entries, 'entry', 'entries')}, {count(verified.texts, 'text')}"
    say(f"Verified: {sizes}, {count(verified.erasures, 'erasure')}.", "green")
    say("Keep this elsewhere, and pass it as --anchor to catch a rollback:", "dim")
    say(str(verified.anchor))


@command()
def rebuild(run: Run) -> None:
    """Remake the tables and index from the journal."""
    run.confirm("Back up the store, then remake its tables and search index?")
    with run.progress("Rebuilding"):
        rebuilt = run.memory.rebuild()
    entries = count(rebuilt.entries, "entry", "entries")
    run.show(rebuilt, lambda _: say(f"Rebuilt from {entries}. The backup is {rebuilt.backup}"))


@command()
@click.argument("folder", required=False)
def backup(run: Run, folder: str | None) -> None:
    """Copy the store and its signing key to a folder."""
    run.show(run.memory.backup(folder), lambda made: say(f"Backed up to {made.path}"))
