"""Verifying, rebuilding, backing up and erasing."""

from typing import Any

import click

from troth.cli.declaring import calls, shows
from troth.cli.memories.why import show_chain
from troth.cli.output import count, day, joined, say, table
from troth.cli.run import Run, command
from troth.ops.audit.proof import DOES_NOT_PROVE, PROVES, Checked, check_proof
from troth.ops.audit.verifying import Verified
from troth.ops.erasure.erasing import Erasure, Preview, Receipt
from troth.workflows.backup import Rebuilt

_SHOWN = 20  # turns that resemble what is erased


@command()
@click.option("--anchor", metavar="ANCHOR", help="From an earlier run, to catch a rollback.")
@click.option("--proof", metavar="FILE", help="Check one from `troth why` instead, with no home.")
@click.option("--public-key", metavar="HEX", help="The key that must have signed the proof.")
def verify(run: Run, anchor: str | None, proof: str | None, public_key: str | None) -> None:
    """Check that nothing was tampered with."""
    if (anchor if proof else public_key) is not None:
        raise click.UsageError("--anchor is for a store, and --public-key for a --proof.")
    result: Checked | Verified
    if proof:
        run.show(result := check_proof(proof, public_key), _show_checked)
    else:
        with run.progress("Verifying"):
            result = run.memory.verify(anchor=anchor)
        run.show(result, _show_verified)
    if not result.ok:
        click.get_current_context().exit(1)


def _show_checked(checked: Checked) -> None:
    if (statement := checked.statement) is None:
        say(f"The proof fails. {checked.fault}", "red")
        return
    show_chain(statement.why)
    say(f"Signed on {day(statement.made_at)} by {checked.public_key}", "green")
    table((), [("Proves", PROVES), ("Does not prove", DOES_NOT_PROVE)])


def _show_verified(verified: Verified) -> None:
    if verified.fault:
        say(verified.fault.message, "red")
        say(verified.fault.hint)
        return
    sizes = f"{count(verified.entries, 'entry')}, {count(verified.texts, 'text')}"
    say(f"Verified: {sizes}, {count(verified.erasures, 'erasure')}.", "green")
    say("Keep this elsewhere, and pass it as --anchor to catch a rollback:", "dim")
    say(str(verified.anchor))


@shows(
    "rebuild --new-key --fix-clock",
    doing="Rebuilding",
    new_key="Replace a signing key that is lost.",
    fix_clock="Date today what a wrong clock dated later.",
)
def rebuild(rebuilt: Rebuilt) -> None:
    """Remake the tables and index from the journal."""
    say(f"Rebuilt from {count(rebuilt.entries, 'entry')}. The backup is {rebuilt.backup}")


@calls("backup [FOLDER]")
def backup(run: Run, folder: str | None) -> None:
    """Copy the store and its signing key to a folder."""
    made = run.call("backup", folder=folder)
    run.show(made, lambda _: say(f"Backed up to {made.path}"))
    if not made.signing_key:
        say("The signing key is missing, so the backup has none. Run `troth doctor`.", err=True)


@command()
@click.argument("given", metavar="[ID]", required=False)
@click.option("--id", help="The same as ID: a memory, a turn such as e_12, or a session.")
@click.option("--session", metavar="NAME", help="A session, by its name or transcript's path.")
@click.option("--about", metavar="SUBJECT", help="All that is claimed of a subject.")
@click.option("--everything-in", metavar="WORKAREA", help="All of yours in it and below it.")
@click.option("--everywhere", is_flag=True, help="The same statement in your other projects too.")
@click.option("--preview", is_flag=True, help="Only show what would go.")
@click.option("--finish", is_flag=True, help="Remove the copies that an interrupted one left.")
def erase(run: Run, given: str | None, preview: bool, finish: bool, **target: Any) -> None:
    """Erase a memory, turn, session or subject for good."""
    if given and target["id"]:
        raise click.UsageError("Give one id.")
    target["id"] = given or target["id"]
    if finish and (preview or any(target.values())):
        raise click.UsageError("--finish erases nothing new, and stands alone.")
    if preview:
        run.show(run.memory.preview_erasure(**target), _show_erasure)
        return
    if finish:
        unfinished = run.memory.finish_erasure()
        run.show({"unfinished": unfinished}, lambda _: say("Not done." if unfinished else "Done."))
    else:
        if not run.yes:
            planned = run.memory.preview_erasure(**target)
            if not run.json:
                _show_erasure(planned)
            run.confirm(f"Erase {_amount(planned)} for good?")
        run.show(receipt := run.memory.erase(**target), _show_erasure)
        unfinished = receipt.unfinished
    if unfinished:
        say(f"{' '.join(unfinished)} Run `troth erase --finish` to try again.", "red", err=True)
        click.get_current_context().exit(1)


def _amount(erasure: Erasure) -> str:
    sizes = {"memory": len(erasure.memories), "turn": erasure.turns, "session": erasure.sessions}
    return ", ".join(count(n, noun) for noun, n in sizes.items() if n) or "no memory or turn"


def _some(turns: list[str]) -> str:
    rest = f" and {len(turns) - _SHOWN:,} more in --json" if len(turns) > _SHOWN else ""
    return ", ".join(turns[:_SHOWN]) + rest


def _show_erasure(erasure: Erasure) -> None:
    if isinstance(erasure, Receipt):
        entry = f", as journal entry {erasure.entry}" if erasure.entry else ""
        say(f"Erased {_amount(erasure)}{entry}.", "green")
    elif isinstance(erasure, Preview):
        say(f"This would erase {_amount(erasure)}.", "bold")
        table((), erasure.texts.items(), "  ")
    turns = erasure.rewritten and count(len(erasure.rewritten), "other turn")
    quotes = erasure.quotes and count(erasure.quotes, "quote or note", "quotes or notes")
    lines = {
        "Cut from": joined(turns, quotes, by=" and "),
        "Still in": ", ".join(erasure.remaining),
        "Alike": _some(erasure.resembling),
        "Backups": erasure.backups and f"a new one replaces {erasure.backups:,} under the home",
        "Folders": ", ".join(erasure.folders) if isinstance(erasure, Receipt) else "",
    }
    table((), [line for line in lines.items() if line[1]])
    say("Beyond Troth's reach:", "yellow")
    for copy in erasure.beyond_reach:
        say(copy, first="  - ")
