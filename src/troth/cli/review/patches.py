"""Commands that make, show and decide patches."""

from typing import Any

import click

from troth.cli.declaring import calls
from troth.cli.output import count, day, joined, say, short, show_evidence, show_rest, table
from troth.cli.review.deciding import read_ids
from troth.cli.run import Run
from troth.model.memory import Page
from troth.ops.review.patches import Change, Curated, Diff, Patch

_RISK_COLOURS = {"low": "dim", "medium": "yellow", "high": "red"}


def _show_change(change: Change) -> None:
    about = f"{change.id} · {change.action} · {change.risk} risk: {change.risk_reason}"
    say(about, _RISK_COLOURS[change.risk], first="@@ ")
    ended = change.targets if change.action in ("supersede", "merge", "retire") else []
    for target in ended:
        say(target.text, "red", first="- ", indent="- ")
    if change.memory:
        say(change.text, "green", first="+ ", indent="+ ")
    elif change.action == "supersede" or not ended:
        say(change.text, "yellow", first="~ ", indent="~ ")
    if change.note:
        say(change.note, first="  │ ", indent="  │ ")
    show_evidence(change.evidence)
    for rival in change.conflicts:
        say(f"conflicts with {rival.id}: {rival.text}", "yellow", first="  ! ")


def _show_diff(diff: Diff) -> None:
    size = count(len(diff.changes), "change")
    say(joined(diff.id, diff.name, short(diff.workarea), size, diff.state), "bold")
    if diff.stale_because:
        say(diff.stale_because, "yellow")
    for change in diff.changes:
        _show_change(change)


def _offer(diff: Diff) -> None:
    _show_diff(diff)
    if diff.state == "proposed":
        say(f"Decide with `troth apply-patch {diff.id}`, or add --reject.\n", "dim")


@calls("curate --ids ID,ID", ids="Only these. - reads standard input.")
def curate(run: Run, ids: tuple[str, ...]) -> None:
    """Group the inbox into patches, shown as diffs.

    Your policy first approves what it allows. The rest is grouped by workarea and risk.
    """

    def render(curated: Curated) -> None:
        if curated.approved:
            say(f"Your policy approved {count(len(curated.approved), 'proposal')}.", "green")
        for diff in curated:
            _offer(diff)
        if not curated:
            say("Nothing new to group. `troth patches` lists the earlier ones.")
        if curated.stale:
            reject = f"troth review reject --ids {','.join(curated.stale)}"
            say(f"{count(len(curated.stale), 'proposal')} went stale: run `{reject}`.", "yellow")

    run.show(run.memory.curate(ids=read_ids(ids) if ids else None), render)


@calls("patches [ID] --limit --offset")
def patches(run: Run, id: str | None, **given: Any) -> None:
    """List the patches, or show one as a diff."""

    def render(page: Page[Patch]) -> None:
        if not page.total:
            say("No patches. `troth curate` makes them from the inbox.")
            return
        rows = (
            (p.id, p.state, day(p.created_at), sum(p.actions.values()), f"{p.name} ({where})")
            for p in page
            for where in [short(p.workarea)]
        )
        table(("PATCH", "STATE", "MADE", "SIZE", "NAME"), rows)
        show_rest(page, given["offset"])

    if id:
        run.show(run.memory.patch(id), _offer)
    else:
        run.show(run.memory.patches(**given), render)


@calls("apply-patch ID|--id --reason")
@click.option("--reject", is_flag=True, help="Reject all of it instead.")
@click.option("--revert", is_flag=True, help="Propose a new patch that undoes it.")
def apply_patch(run: Run, id: str, reject: bool, revert: bool, reason: str | None) -> None:
    """Apply a patch whole, or reject or revert it."""
    if reject and revert:
        raise click.UsageError("Give --reject or --revert, not both.")
    if run.interactive and not run.yes:
        _show_diff(run.memory.patch(id))
    if revert:
        run.show(run.memory.revert_patch(id, reason=reason), _offer)
        return
    decided = (run.memory.reject_patch if reject else run.memory.apply_patch)(id, reason=reason)
    done = f"{'Rejected' if reject else 'Applied'} {decided.id}."
    run.show(decided, lambda _: say(done, "green"))
