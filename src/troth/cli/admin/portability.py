"""Taking memory out of a home, and bringing it in."""

import click

from troth.cli.declaring import calls
from troth.cli.output import count, say, show_warnings
from troth.cli.run import Run
from troth.ops.portability.exporting import Exported
from troth.ops.portability.importing import Imported


@calls("export FILE --mine", mine="Only what you see, even if the store is yours.")
def export(run: Run, file: str, mine: bool) -> None:
    """Write memory and its history to a JSONL file."""
    run.before_writing()
    with run.progress("Exporting"):
        exported = run.memory.export(file, mine=mine)
    run.show(exported, _show_exported)


def _show_exported(exported: Exported) -> None:
    if exported.whole:
        entries = count(exported.entries, "journal entry")
        say(f"Exported the whole store, {entries}, to {exported.path}")
        say("It has every person's sessions and memories. Keep it as you would a backup.", "dim")
    else:
        memories = count(exported.memories, "memory")
        turns = f" and {count(exported.turns, 'turn')} of your sessions" if exported.turns else ""
        say(f"Exported what you see, {memories}{turns}, to {exported.path}")


@calls("import PATH", "import_")
@click.option("--user", metavar="ID", help="Whose mem0's memories are, where they name no user.")
@click.option("--mine", metavar="ID", help="Take this mem0 user's memories as your own.")
def import_(run: Run, path: str, user: str | None, mine: str | None) -> None:
    """Import an export, rule files or another system's memory.

    It reads CLAUDE.md and the like, mem0's export, claude-mem's database and basic-memory's notes.
    """
    run.confirm(f"Import {path}? A fresh home takes an export whole; the rest waits for review.")
    with run.progress("Importing"):
        imported = run.memory.import_(path, user=user, mine=mine)
    run.show(imported, _show_imported)


def _show_imported(imported: Imported) -> None:
    show_warnings(imported.problems)
    if imported.restored:
        entries = count(imported.restored, "journal entry")
        say(f"Restored and verified {entries}.", "green")
        return
    proposed = count(imported.proposed, "memory")
    skipped = ((imported.known, "already known"), (imported.erased, "erased before"))
    rest = "".join(f", {number:,} {why}" for number, why in skipped if number)
    outcome = f"{proposed} proposed{rest}" if imported.proposed or rest else "nothing new"
    say(f"Read {count(imported.files, 'file')}: {outcome}.")
    if imported.users:
        say(f"Kept apart for {count(imported.users, 'user')}. Read them with `for_user(id)`.")
    if imported.proposed:
        say("Run `troth inbox` to review them.", "dim")
        for source in imported.sources:
            say(f"To take them at once, run `troth review approve --source {source}`.", "dim")
