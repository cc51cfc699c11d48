"""Commands that write and list memories."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from troth.cli.declaring import calls, direct, shows
from troth.cli.output import count, say, short, show_memory, show_rest, trigger_words
from troth.cli.run import Run, command
from troth.model.memory import Memory, Page

if TYPE_CHECKING:
    from troth.core.proposing import Remembered
    from troth.ops.access.workareas import Workarea
    from troth.ops.memories.changes import Proposed

CLAIM = "likes_tea, not:likes_tea or plan=gold."
_TRIGGER = "--path GLOB --command PATTERN --enforce"


class Brief(Page[Memory]):
    """The memories that are marked for the brief, and the whole opening."""

    text: str
    ids: list[str]


def show_remembered(result: "Remembered") -> None:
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


def show_conflicts(result: "Remembered") -> None:
    if result.conflicts:
        say(f"It conflicts with {', '.join(result.conflicts)}, and both stay.", "yellow")
        say("See `troth conflicts`, and `troth retire` the one that is wrong.", "dim")


def show_proposed(result: "Proposed") -> None:
    if result.state == "held":
        say(f"Proposed as {result.id}. It waits for review in `troth inbox`.")
    else:
        say(f"{'Withdrawn' if result.state == 'retired' else 'Done'}: {result.id}.", "green")


def show_memories(page: Page[Any], offset: int, none: str) -> None:
    for memory in page:
        show_memory(memory)
    if not page.total:
        say(none)
    show_rest(page, offset)


def _commas(values: tuple[str, ...]) -> list[str]:
    """An empty value stays, to be refused: it is most likely a variable that was not set."""
    return [part.strip() for value in values for part in value.strip(", ").split(",")]


def _show_with_trigger(run: Run, result: "Remembered") -> None:
    show_remembered(result)
    found = run.memory.read(result.id).trigger
    say(trigger_words(found) if found else "It has no trigger.", "dim")


@calls(
    "remember [TEXT] --about SUBJECT --claim --note --because ID --supersedes ID"
    f" --valid-from --valid-until --kind --layer --tag TAG {_TRIGGER}",
    about="The claim's subject, such as customer:alice.",
    claim=CLAIM,
    note="The evidence for it.",
    because="A memory that it rests on.",
    supersedes="A memory that it replaces.",
    valid_from="When it became true.",
    valid_until="When it stops being true.",
    kind="What it is. [fact]",
    layer="L1 for identity facts. [L2]",
)
def remember(run: Run, because: tuple[str, ...], supersedes: tuple[str, ...], **given: Any) -> None:
    """Remember a statement, or a claim about a subject."""
    result = run.memory.remember(because=_commas(because), supersedes=_commas(supersedes), **given)
    has_trigger = given["paths"] or given["commands"] or given["enforce"]
    run.show(result, partial(_show_with_trigger, run) if has_trigger else show_remembered)
    if result.state == "approved" and not supersedes:  # the library leaves this for bulk writes
        run.update_folders()


@calls(f"trigger ID|--id {_TRIGGER}", "set_trigger")
@click.option("--clear", is_flag=True, help="Drop its paths and commands, but for those given.")
def trigger(run: Run, id: str, clear: bool, **given: Any) -> None:
    """Show or change the files and commands that a memory is for."""
    if not (clear or any(given.values())):
        run.show(run.memory.read(id), show_memory)
        return
    changed = given if clear else {name: value for name, value in given.items() if value}
    run.show(made := run.memory.set_trigger(id, **changed), partial(_show_with_trigger, run))
    if made.id != id.strip().lower() and not run.json:
        say(f"This is a new version of {id}, so use the new id from now on.", "dim")


@shows("learnings --kind --layer --as-of --limit --offset")
def learnings(page: Page[Memory], offset: int) -> None:
    """List the active memories, newest first."""
    show_memories(page, offset, "No memories here.")


@calls("edit ID TEXT")
def edit(run: Run, id: str, text: str) -> None:
    """Reword a memory, as a new version."""
    old = run.memory.read(id)
    run.show(run.memory.edit(id, text), show_remembered)
    if old.claim:
        keep = "To keep one, use `troth remember TEXT --about --claim --supersedes`."
        say(f"The new version does not claim {old.claim}. {keep}", "yellow", err=True)


@shows("retire ID|--id --reason")
def retire(result: "Proposed", id: str) -> None:
    """Retract a memory, link or merge; its history stays."""
    if result.state == "approved":
        say(f"Retired {id}. `troth undo` brings it back.", "green")
    else:
        show_proposed(result)


restore = direct("restore ID|--id", show_remembered, "Bring a retired memory back.")
promote = direct(
    "promote ID|--id", show_remembered, "Propose a memory for universe, where everyone reads."
)
link = direct(
    "link ID LABEL OTHER --note",
    show_proposed,
    "Propose a link between two memories.",
    note="Why, for the reviewer.",
)


@calls("feedback ID")
@click.argument("verdict", type=click.Choice(["right", "wrong"], case_sensitive=False))
def feedback(run: Run, id: str, verdict: str) -> None:
    """Say that a memory proved right or wrong."""
    result = run.memory.feedback(id, "reinforced" if verdict == "right" else "corrected")
    run.show(result, lambda m: say(f"The confidence of {m.id} is now {m.confidence:.2f}."))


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


direct("brief mark ID|--id", show_proposed, "Propose a memory for the brief.", "mark_brief")


@shows("brief max-tokens MAX_TOKENS", "set_brief_limit")
def budget(area: "Workarea", max_tokens: int) -> None:
    """Set the brief's budget, which starts at 400."""
    say(f"The brief of {short(area.path)} takes {count(max_tokens, 'token')}.")
