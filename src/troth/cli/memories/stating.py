"""Commands that write and list memories."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from troth.cli import options
from troth.cli.output import count, say, short, show_memory, show_rest, trigger_words
from troth.cli.run import Run, choice, command, one_id
from troth.core.proposing import Remembered
from troth.core.triggering import Enforce
from troth.model.memory import Kind, Layer, Memory, Page
from troth.ops.memories.changes import Proposed


class Brief(Page[Memory]):
    """The memories that are marked for the brief, and the whole opening."""

    text: str
    ids: list[str]


def show_remembered(result: Remembered) -> None:
    where = f"{result.id} in {short(result.workarea)}"
    if result.duplicate_of:
        say(f"Already known as {where}, which is {result.state}.")
    elif result.state == "approved":
        say(f"Remembered as {where}.", "green")
    else:
        say(f"Proposed as {where}. It waits for review in `troth inbox`.")
    if result.redacted:
        say(f"What looks like a secret was left out. See `troth why --id {result.id}`.", "yellow")
    show_conflicts(result)
    show_brief_mark(result.brief_mark)


def show_brief_mark(id: str | None) -> None:
    if id:
        say(f"The new version joins the brief once {id} is approved in `troth inbox`.", "yellow")


def show_conflicts(result: Remembered) -> None:
    if result.conflicts:
        say(f"It conflicts with {', '.join(result.conflicts)}, and both stay.", "yellow")
        say("See `troth conflicts`, and `troth retire` the one that is wrong.", "dim")


def show_proposed(result: Proposed) -> None:
    if result.state == "held":
        say(f"Proposed as {result.id}. It waits for review in `troth inbox`.")
    else:
        say(f"{'Withdrawn' if result.state == 'retired' else 'Done'}: {result.id}.", "green")


def show_memories(page: Page[Any], offset: int = 0, none: str = "No memories here.") -> None:
    for memory in page:
        show_memory(memory)
    if not page.total:
        say(none)
    show_rest(page, offset)


def _commas(values: tuple[str, ...]) -> list[str]:
    """An empty value stays, to be refused: it is most likely a variable that was not set."""
    return [part.strip() for value in values for part in value.strip(", ").split(",")]


def _trigger_options(function: Callable[..., None]) -> Callable[..., None]:
    path = "Give it before such a file is used, as in app/billing/ or *.sql."
    pattern = 'Give it before such a command runs, as in "git push --force".'
    enforce = "Have such a call ask you first, or block it."
    for option in (
        click.option("--enforce", type=choice(Enforce), help=enforce),
        click.option("--command", "commands", metavar="PATTERN", multiple=True, help=pattern),
        click.option("--path", "paths", metavar="GLOB", multiple=True, help=path),
    ):
        function = option(function)
    return function


def _show_with_trigger(run: Run, result: Remembered) -> None:
    show_remembered(result)
    found = run.memory.read(result.id).trigger
    say(trigger_words(found) if found else "It has no trigger.", "dim")


@command()
@click.argument("text", required=False)
@click.option("--about", metavar="SUBJECT", help="The claim's subject, such as customer:alice.")
@click.option("--claim", help="likes_tea, not:likes_tea or plan=gold.")
@click.option("--note", metavar="TEXT", help="The evidence for it.")
@click.option("--because", metavar="ID", multiple=True, help="A memory that it rests on.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A memory that it replaces.")
@click.option("--valid-from", metavar="DATE", help="When it became true.")
@click.option("--valid-until", metavar="DATE", help="When it stops being true.")
@click.option("--kind", type=choice(Kind), default="fact")
@click.option("--layer", type=choice(Layer), default="L2", help="L1 for identity facts.")
@click.option("--tag", "tags", metavar="TAG", multiple=True)
@_trigger_options
def remember(run: Run, because: tuple[str, ...], supersedes: tuple[str, ...], **given: Any) -> None:
    """Remember a statement, or a claim about a subject."""
    result = run.memory.remember(because=_commas(because), supersedes=_commas(supersedes), **given)
    has_trigger = given["paths"] or given["commands"] or given["enforce"]
    run.show(result, partial(_show_with_trigger, run) if has_trigger else show_remembered)
    if result.state == "approved" and not supersedes:  # the library leaves this for bulk writes
        run.update_folders()


@command()
@one_id
@_trigger_options
@click.option("--clear", is_flag=True, help="Drop its paths and commands, but for those given.")
def trigger(
    run: Run,
    id: str,
    paths: tuple[str, ...],
    commands: tuple[str, ...],
    enforce: Enforce | None,
    clear: bool,
) -> None:
    """Show or change the files and commands that a memory is for."""
    if not (paths or commands or enforce or clear):
        run.show(run.memory.read(id), show_memory)
        return
    absent = () if clear else None
    result = run.memory.set_trigger(
        id, paths=paths or absent, commands=commands or absent, enforce=enforce
    )
    run.show(result, partial(_show_with_trigger, run))


@command()
@options.kinds
@options.as_of
@options.page
def learnings(run: Run, **given: Any) -> None:
    """List the active memories, newest first."""
    run.show(run.memory.learnings(**given), lambda page: show_memories(page, given["offset"]))


@command()
@click.argument("id")
@click.argument("text")
def edit(run: Run, id: str, text: str) -> None:
    """Reword a memory, as a new version."""
    old = run.memory.read(id)
    run.show(run.memory.edit(id, text), show_remembered)
    if old.claim:
        keep = "To keep one, use `troth remember TEXT --about --claim --supersedes`."
        say(f"The new version does not claim {old.claim}. {keep}", "yellow", err=True)


@command()
@options.reason
@one_id
def retire(run: Run, id: str, reason: str | None) -> None:
    """Retract a memory, link or merge; its history stays."""
    run.show(run.memory.retire(id, reason=reason), show_proposed)


@command()
@one_id
def restore(run: Run, id: str) -> None:
    """Bring a retired memory back."""
    run.show(run.memory.restore(id), show_remembered)


@command()
@one_id
def promote(run: Run, id: str) -> None:
    """Propose a memory for universe, where everyone reads."""
    run.show(run.memory.promote(id), show_remembered)


@command()
@click.argument("id")
@click.argument("verdict", type=click.Choice(["right", "wrong"]))
def feedback(run: Run, id: str, verdict: str) -> None:
    """Say that a memory proved right or wrong."""
    result = run.memory.feedback(id, "reinforced" if verdict == "right" else "corrected")
    run.show(result, lambda m: say(f"The confidence of {m.id} is now {m.confidence:.2f}."))


@command()
@click.argument("id")
@click.argument("label", type=click.Choice(["supports", "contradicts", "amends", "compatible"]))
@click.argument("other")
@click.option("--note", metavar="TEXT", help="Why, for the reviewer.")
def link(run: Run, **given: Any) -> None:
    """Propose a link between two memories."""
    run.show(run.memory.link(**given), show_proposed)


@command(group=True)
def brief(run: Run) -> None:
    """Print exactly what a new session here starts with."""
    # As a hook asks: for an agent, to which any folder is a project.
    with run.open(agent="agent") as agent:
        opening = agent.opening_context().context
        marked = agent.brief()
    none = "A session here would start with nothing. Try `troth remember` or `troth ingest`."
    result = Brief(marked.results, marked.total, opening.text, opening.ids)
    run.show(result, lambda _: click.echo(opening.text) if opening.text else say(none))


@command(under=brief)
@one_id
def mark(run: Run, id: str) -> None:
    """Propose a memory for the brief."""
    run.show(run.memory.mark_brief(id), show_proposed)


@command("max-tokens", under=brief)
@click.argument("tokens", type=click.IntRange(1))
def max_tokens(run: Run, tokens: int) -> None:
    """Set the brief's budget, which starts at 400."""
    area = run.memory.set_brief_limit(tokens)
    run.show(area, lambda a: say(f"The brief of {short(a.path)} takes {count(tokens, 'token')}."))
