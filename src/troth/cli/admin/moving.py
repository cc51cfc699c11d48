"""Commands that move memories and sessions, and join and split projects."""

import click

from troth.cli.output import count, say, short
from troth.cli.run import Run, command, one_id
from troth.core.moving import Moved
from troth.model.errors import Refused
from troth.model.memory import Results
from troth.ops.access.moving import Alike


def _show(moved: Moved) -> None:
    if moved.sessions or moved.memories or not moved.proposed:
        what = (
            f"{count(moved.memories, 'memory', 'memories')} and {count(moved.sessions, 'session')}"
        )
        say(f"Moved {what} to {short(moved.workarea)}.")
    if moved.proposed:
        made = count(len(moved.proposed), "proposal")
        say(f"Made {made} for {short(moved.workarea)}. Nothing there changes until it is reviewed.")


def described(alike: Alike) -> str:
    names = ", ".join(map(short, alike.workareas))
    return f"{names} and {short(alike.into)} look like one project: {', '.join(alike.reasons)}."


@command()
@one_id
@click.option("--to", metavar="WORKAREA", required=True, help="Where it goes.")
def move(run: Run, id: str, to: str) -> None:
    """Move a memory or a session to another workarea."""
    run.confirm(f"Move {id} to {to}?")
    run.show(run.memory.move(id, to), _show)


@command()
@click.argument("paths", metavar="[WORKAREA]...", nargs=-1)
@click.option("--into", metavar="WORKAREA", help="The one that stays. [this project]")
def join(run: Run, paths: tuple[str, ...], into: str | None) -> None:
    """Make one project of several workareas.

    With none named, it joins those that look like one project.
    """
    memory = run.memory
    if paths:
        into = into or memory.init_project().path
        run.confirm(f"Join {', '.join(paths)} into {short(into)}?")
        run.show(memory.join_workareas(list(paths), into), _show)
        return
    if into:
        raise click.UsageError("Name the workareas to join.")
    joined = []
    for alike in memory.alike_workareas():
        run.agreed = run.yes  # each group is a question of its own
        try:
            run.confirm(f"{described(alike)} Join them into {short(alike.into)}?")
        except Refused as refusal:
            if refusal.code != "confirm.declined":
                raise
        else:
            joined.append(memory.join_workareas(alike.workareas, alike.into))

    def render(results: Results[Moved]) -> None:
        for moved in results:
            _show(moved)
        if not results:
            say("Joined nothing. To choose, run `troth workareas join WORKAREA --into WORKAREA`.")

    run.show(Results(joined), render)


@command()
@click.option("--since", metavar="DATE", help="Take all that was said from then on.")
def split(run: Run, since: str | None) -> None:
    """Give this repository a workarea of its own."""
    run.confirm("Give this repository a workarea of its own, with the sessions that ran in it?")

    def render(moved: Moved) -> None:
        _show(moved)
        say(f"To bring any other memory, run `troth move ID --to {short(moved.workarea)}`.")

    run.show(run.memory.split_project(since=since), render)
