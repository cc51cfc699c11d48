"""Commands that shape the tree of workareas."""

import click

from troth.cli.admin.moving import described, show_moved
from troth.cli.declaring import calls, direct, shows
from troth.cli.output import Branch, joined, say, short, tree
from troth.cli.run import Run, add_list, command
from troth.core.moving import Moved
from troth.model.errors import Refused
from troth.model.memory import Results
from troth.model.workarea import lineage
from troth.ops.access.workareas import Workarea
from troth.ops.memories.changes import Proposed


def _marks(area: Workarea) -> str:
    marks = joined(
        area.status != "development" and "." in area.path and area.status,
        area.mode == "in_progress" and "in progress",
        area.policy and f"policy {area.policy}",
        not area.readable and "not readable by you",
        *(f"{name}: {value}" for name, value in area.crew.items()),
        by=", ",
    )
    return f"  ({marks})" if marks else ""


def _show_tree(areas: Results[Workarea]) -> None:
    below: dict[str, list[Branch]] = {"": []}
    for area in areas:
        parent = next((path for path in lineage(area.path) if path in below), "")
        children = below[area.path] = []
        name = area.path.removeprefix(f"{parent}.")
        colour = None if area.readable else "dim"
        below[parent].append(Branch(name + _marks(area), children, colour))
    for top in below[""]:
        tree(top)


def _show(area: Workarea) -> None:
    say(area.path + _marks(area))


@command(group=True)
def workareas(run: Run) -> None:
    """Show the tree; create, bind, join, split, set mode and status."""
    run.show(run.memory.workareas(), _show_tree)


add_list(workareas, "Show the tree.")


@command(under=workareas)
@click.argument("paths", metavar="[WORKAREA]...", nargs=-1)
@click.option("--into", metavar="WORKAREA", help="The one that stays. [this project]")
def join(run: Run, paths: tuple[str, ...], into: str | None) -> None:
    """Make one project of several workareas.

    With none named, it joins those that look like one project.
    """
    memory = run.memory
    if paths:
        run.show(memory.join_workareas(list(paths), into or memory.init_project().path), show_moved)
        return
    if into:
        raise click.UsageError("Name the workareas to join.")
    moves = []
    for alike in memory.alike_workareas():
        run.agreed = run.yes  # each group is a question of its own
        try:
            run.confirm(f"{described(alike)} Join them into {short(alike.into)}?")
        except Refused as refusal:
            if refusal.code != "confirm.declined":
                raise
        else:
            moves.append(memory.join_workareas(alike.workareas, alike.into))
    run.show(Results(moves), _show_joined)


def _show_joined(moves: Results[Moved]) -> None:
    for moved in moves:
        show_moved(moved)
    if not moves:
        say("Joined nothing. To choose, run `troth workareas join WORKAREA --into WORKAREA`.")


@shows("workareas split --since", "split_project", since="Take all that was said from then on.")
def split(moved: Moved) -> None:
    """Give this repository a workarea of its own."""
    show_moved(moved)
    say(f"To bring any other memory, run `troth move ID --to {short(moved.workarea)}`.")


@command(under=workareas)
@click.argument("names", metavar="[PARENT] NAME", nargs=-1, required=True)
def create(run: Run, names: tuple[str, ...]) -> None:
    """Make a workarea, under your root unless told."""
    if len(names) > 2:
        raise click.UsageError("Give a name, or a parent and a name.")
    parent, _, name = ".".join(names).rpartition(".")
    run.show(run.memory.create_workarea(name, parent=parent or run.workarea), _show)


@shows("workareas bind WORKAREA")
def bind(area: Workarea) -> None:
    """Send this repository's memory to a shared workarea."""
    say(f"This project now works in {short(area.path)}.")


direct(
    "workareas mode WORKAREA MODE",
    _show,
    "Turn a workarea's in-progress mode on or off.",
    "set_mode",
)


@calls("workareas crew WORKAREA", "set_crew")
@click.argument("details", metavar="NAME=VALUE...", nargs=-1, required=True)
def crew(run: Run, area: str, details: tuple[str, ...]) -> None:
    """Record details of a workarea's crew."""
    pairs = [detail.partition("=") for detail in details]
    if not all(name and equals for name, equals, _ in pairs):
        raise click.UsageError("Write each detail as NAME=VALUE.")
    run.show(run.memory.set_crew(area, {name: value for name, _, value in pairs}), _show)


@command(under=workareas, group=True)
def status(run: Run) -> None:
    """Move a workarea from development to validated."""
    run.show(run.memory.workareas(), _show_tree)


@shows("workareas status propose WORKAREA --to", "propose_status")
def propose(step: Proposed, workarea: str) -> None:
    """Propose the next status."""
    say(f"Another identity ratifies it: troth workareas status ratify {workarea} {step.id}")


direct(
    "workareas status ratify WORKAREA TRANSITION",
    _show,
    "Approve a proposed status, for good.",
    "ratify_status",
)
