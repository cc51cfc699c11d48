"""Sharing memory through a repository, and between one person's machines."""

import sys
import textwrap

import click
from msgspec import structs

from troth.cli.declaring import calls
from troth.cli.output import count, say, warn
from troth.cli.run import Run, command
from troth.client import Plumbing
from troth.ops.sharing.arriving import Arrivals
from troth.ops.sharing.leaving import Plan
from troth.ops.sharing.merging import Synced
from troth.render import shared_block, shared_files
from troth.runtime.repository import Repository
from troth.workflows.sharing import Checked, Sharing, check_shared

_SHOWN = 30  # memories that stay out of the repository


@command()
@click.option("--trust/--no-trust", default=None, help="Take the default branch as reviewed.")
@click.option("--check", is_flag=True, help="For CI: find bad files, secrets and contradictions.")
@click.option("--block", type=click.Choice(shared_block.FILES), help="List the memories there too.")
@click.option("--omit", metavar="ID", multiple=True, help="Keep this memory out from now on.")
@click.option("--include", metavar="ID", multiple=True, help="Share it, though it seems personal.")
def share(
    run: Run,
    trust: bool | None,
    check: bool,
    block: str | None,
    omit: tuple[str, ...],
    include: tuple[str, ...],
) -> None:
    """Keep this project's memories in its repository."""
    if [check, trust is not None, bool(block or omit or include)].count(True) > 1:
        raise click.UsageError("--check and --trust each stand alone.")
    if check:
        run.show(checked := check_shared(), _show_checked)
        click.get_current_context().exit(0 if checked.ok else 1)
    if trust is not None:
        _trust(run, trust)
        return
    if include:  # it lasts even if the files' own question is then declined
        run.confirm(f"Let {', '.join(include)} into the repository, from now on?")
        run.agreed = run.yes
    for ids, shared in ((omit, False), (include, True)):
        if ids:
            Plumbing(run.memory).choose_shared(ids, shared=shared)
    sharing = run.memory.share(block=block, preview=lambda plan: _ask(run, plan, block))
    run.show(sharing, _show_sharing)


def _trust(run: Run, trusted: bool) -> None:
    repository = Repository(run.memory.connection.standpoint.place)
    if trusted and (found := repository.default_branch()):
        where = found.remote.partition(":")[2] or "this repository, where your agents can commit"
        run.confirm(f"Approve whatever is on the branch {found.branch} of {where}, from now on?")
    trust = run.memory.trust_branch(trusted)
    arrived = Plumbing(run.memory).follow_branch() if trust else Arrivals()
    result = Sharing(folder=f"{repository.top}/{shared_files.FOLDER}", **structs.asdict(arrived))
    if not run.json:
        say(f"The branch {trust.branch} is trusted." if trust else "No branch is trusted.", "green")
    run.show(result, _show_arrivals)


def _ask(run: Run, plan: Plan, block: str | None) -> None:
    if not run.json:
        _show_plan(run, plan)
    changes = count(len(plan.write) + len(plan.remove), "file")
    listed = f", list the memories in {block}" if block else ""
    run.confirm(f"Change {changes}{listed}, and take in what others have shared?")


def _show_plan(run: Run, plan: Plan) -> None:
    for name, shared in plan.write.items():
        say(f"{'retire' if shared.retired else 'write'} {shared_files.FOLDER}/{name}", "bold")
        fields, _, text = shared_files.written(shared).removeprefix("---\n").partition("\n---\n\n")
        say(text.strip(), first="  ")
        if "\n" in fields and not shared.retired:
            say(fields, "dim", first="  ")
    for name in plan.remove:
        say(f"remove {shared_files.FOLDER}/{name}, which you erased", "bold")
    for id, reason in [*plan.withheld.items()][-_SHOWN:]:
        text = textwrap.shorten(run.memory.read(id).text, 70, placeholder="…")
        say(f"keep out {id} “{text}” {reason}", "dim")
    if (more := len(plan.withheld) - _SHOWN) > 0:
        say(f"{more:,} more stay out. --json lists them.", "dim")


def _show_sharing(sharing: Sharing) -> None:
    _show_arrivals(sharing)
    if changed := len(sharing.written) + len(sharing.removed):
        say(f"Changed {count(changed, 'file')}. Commit them when you are ready.", "green")
    else:
        say(f"There is nothing new to write in {sharing.folder}")


def _show_arrivals(sharing: Sharing) -> None:
    warn(*sharing.problems)
    if sharing.approved or sharing.retired:
        say(f"From the trusted branch: {sharing.approved:,} approved, {sharing.retired:,} retired.")
    if sharing.proposed:
        say(f"The repository made {count(sharing.proposed, 'proposal')}. Run `troth inbox`.")


def _show_checked(checked: Checked) -> None:
    for problem in checked.problems:
        say(problem, "red")
    found = count(len(checked.problems), "problem") if checked.problems else "no problem"
    say(f"Checked {count(checked.files, 'file')}: {found}.")


@calls("sync FOLDER")
@click.option("--pair", metavar="CODE", help="The first machine's code, once. - reads it as input.")
@click.option("--code", is_flag=True, help="Show the code that pairs another machine.")
@click.option("--sessions/--no-sessions", default=None, help="Send sessions too, from now on.")
def sync(run: Run, folder: str, pair: str | None, code: bool, sessions: bool | None) -> None:
    """Keep your own machines in step through a folder."""
    if code:
        run.show({"code": run.memory.pairing_code()}, lambda shown: say(shown["code"]))
        return
    if pair == "-":
        pair = (
            click.prompt("Pairing code", hide_input=True) if run.interactive else sys.stdin.read()
        )
    synced = run.call("sync", "Syncing", folder=folder, pair=pair, sessions=sessions)
    run.show(synced, _show_synced)


def _show_synced(synced: Synced) -> None:
    warn(*synced.problems)
    if synced.waiting:
        say(f"Not whole yet, and left for the next time: {', '.join(synced.waiting[:5])}", "yellow")
    counts = {
        "new memory": synced.added,
        "change": synced.changed,
        "erasure": synced.erased,
        "turn": synced.turns,
    }
    news = ", ".join(count(number, noun) for noun, number in counts.items() if number)
    if synced.machines:
        say(f"Synced with {', '.join(synced.machines)}: {news or 'nothing new'}.", "green")
    else:
        say(f"This machine's memories are in {synced.folder}, encrypted.", "green")
    if synced.disputes:
        found = count(synced.disputes, "disagreement")
        say(f"Found {found}. Run `troth conflicts` and `troth inbox`.", "yellow")
    if synced.code:
        say("On each other machine, run this once. Keep the code secret: it opens the folder.")
        say(f"troth sync FOLDER --pair {synced.code}", "bold")
