"""Commands that shape the tree of workareas."""

import click

from troth.cli.admin.moving import join, split
from troth.cli.output import Branch, joined, say, short, tree
from troth.cli.run import Run, add_list, choice, command
from troth.model.memory import Results
from troth.model.workarea import Mode, Status, lineage
from troth.ops.access.workareas import Workarea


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
workareas.add_command(join)
workareas.add_command(split)


@command(under=workareas)
@click.argument("names", metavar="[PARENT] NAME", nargs=-1, required=True)
def create(run: Run, names: tuple[str, ...]) -> None:
    """Make a workarea, under your root unless told."""
    if len(names) > 2:
        raise click.UsageError("Give a name, or a parent and a name.")
    parent, _, name = ".".join(names).rpartition(".")
    run.show(run.memory.create_workarea(name, parent=parent or run.workarea), _show)


@command(under=workareas)
@click.argument("path", metavar="WORKAREA")
def bind(run: Run, path: str) -> None:
    """Send this repository's memory to a shared workarea."""
    run.show(run.memory.bind(path), lambda a: say(f"This project now works in {short(a.path)}."))


@command(under=workareas)
@click.argument("path", metavar="WORKAREA")
@click.argument("mode", type=choice(Mode))
def mode(run: Run, path: str, mode: Mode) -> None:
    """Turn a workarea's in-progress mode on or off."""
    run.show(run.memory.set_mode(path, mode), _show)


@command(under=workareas)
@click.argument("path", metavar="WORKAREA")
@click.argument("details", metavar="NAME=VALUE...", nargs=-1, required=True)
def crew(run: Run, path: str, details: tuple[str, ...]) -> None:
    """Record details of a workarea's crew."""
    pairs = [detail.partition("=") for detail in details]
    if not all(name and equals for name, equals, _ in pairs):
        raise click.UsageError("Write each detail as NAME=VALUE.")
    run.show(run.memory.set_crew(path, {name: value for name, _, value in pairs}), _show)


@command(under=workareas, group=True)
def status(run: Run) -> None:
    """Move a workarea from development to validated."""
    run.show(run.memory.workareas(), _show_tree)


@command(under=status)
@click.argument("path", metavar="WORKAREA")
@click.option("--to", type=choice(Status), required=True)
def propose(run: Run, path: str, to: Status) -> None:
    """Propose the next status."""
    ratify = f"Another identity ratifies it: troth workareas status ratify {path}"
    run.show(run.memory.propose_status(path, to), lambda step: say(f"{ratify} {step.id}"))


@command(under=status)
@click.argument("path", metavar="WORKAREA")
@click.argument("transition")
def ratify(run: Run, path: str, transition: str) -> None:
    """Approve a proposed status, for good."""
    run.show(run.memory.ratify_status(path, transition), _show)
