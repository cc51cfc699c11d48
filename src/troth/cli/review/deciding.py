"""Commands that list and decide proposals."""

import re
import sys
from typing import Any

import click
import msgspec

from troth.cli.declaring import calls, direct
from troth.cli.memories.stating import show_brief_mark, show_proposed, show_remembered
from troth.cli.output import count, say, short, show_rest, warn
from troth.cli.review.inbox import EMPTY, show_proposal, show_taken_back, walk
from troth.cli.run import Run, command
from troth.model.memory import Page, Proposal, Results, System
from troth.ops.review.inbox import Decision, PolicyInForce

_ID = re.compile(r"[mp]_[0-9a-f]{12}", re.IGNORECASE)


class _Listed(msgspec.Struct):
    id: str


@calls("inbox --limit --offset")
def inbox(run: Run, limit: int | None, offset: int) -> None:
    """Review proposals, with one keystroke each."""
    if run.interactive:
        run.agreed = True  # each key that is pressed is a decision
        walk(run.memory, limit=limit, offset=offset)
    else:
        run.show(run.memory.inbox(limit=limit, offset=offset), lambda page: _list(page, offset))


def _list(page: Page[Proposal], offset: int = 0) -> None:
    for proposal in page:
        show_proposal(proposal)
        say()
    show_rest(page, offset)
    decide = "Decide with `troth review approve --ids ID,ID`, or `reject`."
    say(f"{count(page.total, 'proposal')}. {decide}" if page.total else EMPTY)


@command(group=True)
def review(run: Run) -> None:
    """List, approve or reject proposals by id."""
    run.show(run.memory.inbox(), _list)


direct(
    "review list --source --limit --offset",
    _list,
    "List what waits, without asking anything.",
    "inbox",
)


def read_ids(values: tuple[str, ...]) -> list[str]:
    """Ids as typed or piped: a list in any layout, or what `review list` printed."""
    try:
        text = ",".join(sys.stdin.read() if value == "-" else value for value in values)
    except UnicodeDecodeError as error:
        raise click.UsageError("Standard input is not UTF-8 text.") from error
    text = text.removeprefix("\ufeff").strip()
    if text.startswith("{"):
        try:
            return [item.id for item in msgspec.json.decode(text, type=Results[_Listed])]
        except msgspec.DecodeError as error:
            raise click.UsageError("That JSON is not the output of `review list`.") from error
    if " · " in text or text == EMPTY:  # only a line that begins with an id is a proposal's own
        return [found[0] for line in text.split("\n") if (found := _ID.match(line))]
    return re.findall(r"[^\s,;\"'\[\]]+", text)


def _chosen(ids: tuple[str, ...], source: System | None) -> list[str] | None:
    if bool(ids) == bool(source):
        raise click.UsageError("Give either --ids or --source.")
    return read_ids(ids) if ids else None


def _show_decisions(decisions: Results[Decision], verb: str) -> None:
    signed = sum(decision.self_signed for decision in decisions)
    mark = f", {signed:,} self-signed" if signed else ""
    say(f"{verb} {count(len(decisions), 'proposal')}{mark}.", "green")
    for decision in decisions:
        warn(decision.notice)
        show_brief_mark(decision.brief_mark)


@calls(
    "review approve --ids ID,ID --source --reason --conflicts --everywhere",
    conflicts="Keep both sides as disputed, replace the other, or find no conflict.",
    everywhere="For all your projects, and not only its own.",
)
@click.option("--edit", metavar="TEXT", help="Approve one memory in these words instead.")
def approve(
    run: Run, ids: tuple[str, ...], source: System | None, edit: str | None, **given: Any
) -> None:
    """Approve proposals: all of them, or none."""
    chosen = _chosen(ids, source)
    if edit is not None:
        if given.pop("reason") or not chosen or len(chosen) > 1:
            raise click.UsageError("--edit takes one id, and no --reason.")
        run.show(run.memory.reword(chosen[0], edit, **given), show_remembered)
        return
    approved = run.memory.approve(chosen, source=source, **given)
    run.show(approved, lambda _: _show_decisions(approved, "Approved"))
    if source and not run.json and (left := run.memory.inbox(source=source, limit=1).total):
        say(f"Left {count(left, 'instruction')} from users, to be approved by id.")
        say(f"See `troth review list --source {source}`.", "dim")


@calls("review reject --ids ID,ID --source --reason")
def reject(run: Run, ids: tuple[str, ...], source: System | None, reason: str | None) -> None:
    """Reject proposals; their text is not proposed again."""
    rejected = run.memory.reject(_chosen(ids, source), source=source, reason=reason)
    run.show(rejected, lambda _: _show_decisions(rejected, "Rejected"))


direct(
    "review withdraw ID|--id --reason",
    show_proposed,
    "End a proposal of your own that nobody has decided.",
)


@calls("undo [ID]...")
def undo(run: Run, id: tuple[str, ...]) -> None:
    """Take back your last decision, or the one on ID."""
    run.show(run.memory.undo(read_ids(id) if id else None), show_taken_back)


def _show_policy(policy: PolicyInForce) -> None:
    origin = f", set on {short(policy.workarea)} by {policy.set_by}" if policy.set_by else ""
    say(f"The policy is {policy.policy}{origin}.")


@command(group=True)
def policy(run: Run) -> None:
    """Show what is approved without asking you."""
    run.show(run.memory.policy(), _show_policy)


direct(
    "policy set POLICY",
    _show_policy,
    "Choose which of your statements need no review.",
    "set_policy",
)
