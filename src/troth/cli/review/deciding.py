"""Commands that list and decide proposals."""

import re
import sys
from typing import Any

import click
import msgspec

from troth.cli import options
from troth.cli.memories.stating import show_brief_mark, show_proposed, show_remembered
from troth.cli.output import count, say, short, show_rest, warn
from troth.cli.review.inbox import EMPTY, show_proposal, show_taken_back, walk
from troth.cli.run import Run, choice, command, one_id
from troth.model.memory import Page, Proposal, Results, System
from troth.model.workarea import Policy
from troth.ops.review.inbox import Decision, PolicyInForce

_ids = click.option(
    "--ids", metavar="ID,ID", multiple=True, help="- reads them from standard input."
)
_source = click.option("--source", type=choice(System), help="What was imported from this system.")
_ID = re.compile(r"[mp]_[0-9a-f]{12}", re.IGNORECASE)


class _Listed(msgspec.Struct):
    id: str


def _list(run: Run, **given: Any) -> None:
    def render(page: Page[Proposal]) -> None:
        for proposal in page:
            show_proposal(proposal)
            say()
        show_rest(page, given.get("offset", 0))
        decide = "Decide with `troth review approve --ids ID,ID`, or `reject`."
        say(f"{count(page.total, 'proposal')}. {decide}" if page.total else EMPTY)

    run.show(run.memory.inbox(**given), render)


@command()
@options.page
def inbox(run: Run, **given: Any) -> None:
    """Review proposals, with one keystroke each."""
    if run.interactive:
        run.agreed = True  # each key that is pressed is a decision
        walk(run.memory, **given)
    else:
        _list(run, **given)


@command(group=True)
def review(run: Run) -> None:
    """List, approve or reject proposals by id."""
    _list(run)


@command("list", under=review)
@_source
@options.page
def list_(run: Run, **given: Any) -> None:
    """List what waits, without asking anything."""
    _list(run, **given)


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


@command(under=review)
@_ids
@_source
@options.reason
@click.option("--edit", metavar="TEXT", help="Approve one memory in these words instead.")
@click.option(
    "--conflicts",
    type=click.Choice(["keep", "supersede", "compatible"]),
    default="keep",
    help="Keep both sides as disputed, replace the other, or find no conflict.",
)
@click.option("--everywhere", is_flag=True, help="For all your projects, and not only its own.")
def approve(
    run: Run,
    ids: tuple[str, ...],
    source: System | None,
    edit: str | None,
    reason: str | None,
    **given: Any,
) -> None:
    """Approve proposals: all of them, or none."""
    chosen = _chosen(ids, source)
    if edit is not None and (len(chosen or ()) != 1 or reason):
        raise click.UsageError("--edit takes one id, and no --reason.")
    if edit is not None and chosen:
        run.show(run.memory.reword(chosen[0], edit, **given), show_remembered)
    else:
        approved = run.memory.approve(chosen, source=source, reason=reason, **given)
        left = run.memory.inbox(source=source, limit=1).total if source else 0

        def render(_: object) -> None:
            _show_decisions(approved, "Approved")
            if left:
                say(f"Left {count(left, 'instruction')} from users, to be approved by id.")
                say(f"See `troth review list --source {source}`.", "dim")

        run.show(approved, render)


@command(under=review)
@_ids
@_source
@options.reason
def reject(run: Run, ids: tuple[str, ...], source: System | None, reason: str | None) -> None:
    """Reject proposals; their text is not proposed again."""
    rejected = run.memory.reject(_chosen(ids, source), source=source, reason=reason)
    run.show(rejected, lambda _: _show_decisions(rejected, "Rejected"))


@command(under=review)
@options.reason
@one_id
def withdraw(run: Run, id: str, reason: str | None) -> None:
    """End a proposal of your own that nobody has decided."""
    run.show(run.memory.withdraw(id, reason=reason), show_proposed)


@command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
def undo(run: Run, ids: tuple[str, ...]) -> None:
    """Take back your last decision, or the one on ID."""
    which = f"your decision on {', '.join(ids)}" if ids else "your last decision"
    run.confirm(f"Take back {which}?")
    run.show(run.memory.undo(read_ids(ids) if ids else None), show_taken_back)


def _show_policy(policy: PolicyInForce) -> None:
    origin = f", set on {short(policy.workarea)} by {policy.set_by}" if policy.set_by else ""
    say(f"The policy is {policy.policy}{origin}.")


@command(group=True)
def policy(run: Run) -> None:
    """Show what is approved without asking you."""
    run.show(run.memory.policy(), _show_policy)


@command("set", under=policy)
@click.argument("policy", type=choice(Policy))
def set_(run: Run, policy: Policy) -> None:
    """Choose which of your statements need no review."""
    run.show(run.memory.set_policy(policy), _show_policy)
