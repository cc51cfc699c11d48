"""Taking memory out of a home, and bringing it in."""

from troth.cli.declaring import shows
from troth.cli.output import count, say, warn
from troth.ops.portability.exporting import Exported
from troth.ops.portability.importing import Imported


@shows(
    "export FILE --mine", doing="Exporting", mine="Only what you see, even if the store is yours."
)
def export(exported: Exported) -> None:
    """Write memory and its history to a JSONL file."""
    if exported.whole:
        entries = count(exported.entries, "journal entry")
        say(f"Exported the whole store, {entries}, to {exported.path}")
        say("It has every person's sessions and memories. Keep it as you would a backup.", "dim")
    else:
        memories = count(exported.memories, "memory")
        turns = f" and {count(exported.turns, 'turn')} of your sessions" if exported.turns else ""
        say(f"Exported what you see, {memories}{turns}, to {exported.path}")


@shows(
    "import PATH --user ID --mine ID",
    "import_",
    doing="Importing",
    user="The user for mem0's memories that name none.",
    mine="Take this mem0 user's memories as your own.",
)
def import_(imported: Imported) -> None:
    """Import an export, rule files or another system's memory.

    It reads CLAUDE.md and the like, mem0's export, claude-mem's database and basic-memory's notes.
    """
    warn(*imported.problems)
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
