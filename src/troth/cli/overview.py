"""The way in: the overview and the menu by intent."""

import shlex
from collections.abc import Sequence

import click

from troth.cli.catalogue import SECTIONS, find, summary
from troth.cli.output import count, joined, say, short, table
from troth.cli.run import Run, ask_text, command, dialogs, read_key
from troth.ops.audit.status import Status, Totals
from troth.runtime.request import UNSEEN_PROJECT

NOT_IN_MENU = ("hook", "mcp", "help")  # hosts run the first two
MENU_KEYS = "123456789abcdefgh"


def _show_status(status: Status) -> None:
    place = short(status.workarea)
    if place.endswith(UNSEEN_PROJECT):
        place = "a project with no memory of its own yet"
    say(f"Troth, as {status.key} in {place}", "bold")
    unreviewed = status.unreviewed and f"{status.unreviewed:,} unreviewed"
    disputes = status.disputes and count(status.disputes, "dispute")
    rows = {
        "Memories": joined(f"{status.memories:,} active", unreviewed, disputes, by=", "),
        "Inbox": f"{status.inbox:,} waiting; the policy is {status.policy}",
        "Sessions": f"{status.sessions:,}, with {count(status.turns, 'turn')}",
        "Agents": ", ".join(status.hosts) or "none connected",
    }
    if (total := status.in_all) != Totals(status.memories, status.sessions, status.turns):
        both = f"{count(total.memories, 'memory')} and {count(total.sessions, 'session')}"
        rows["In all"] = f"{both}, with your other workareas"
    if (jobs := status.jobs).waiting or jobs.running or jobs.calls:
        failed = f"{jobs.failed:,} failed" + (f" ({', '.join(jobs.errors)})" if jobs.errors else "")
        rows["Jobs"] = f"{jobs.waiting:,} waiting, {jobs.running:,} running, {failed}"
    if jobs.calls:
        rows["Model"] = f"{count(jobs.calls, 'call')} and {count(jobs.tokens, 'token')} so far"
    if (folder := status.folder) and folder.workarea:
        summaries = count(folder.rollout_summaries, "rollout summary")
        contents = f"{summaries}, {count(folder.skills, 'skill')}, {folder.edited:,} edited"
        rows["Folder"] = f"{folder.root} shows {short(folder.workarea)}: {contents}"
    elif folder:
        rows["Folder"] = f"{folder.root} is no memory folder yet; `troth init --root` makes one"
    table((), rows.items(), indent="  ")
    if status.next:
        say("\nNext", "bold")
        table((), ((step.command, step.why) for step in status.next), indent="  ")


@command()
@click.option("--memory-root", metavar="DIR", help="A memory folder. [MEMORY_ROOT]")
def status(run: Run, memory_root: str | None) -> None:
    """Show counts and the safest next actions."""
    found, folder = run.memory.status(), run.memory.folder_status(memory_root)
    found.folder = folder if memory_root or folder.workarea else None
    run.show(found, _show_status)


def overview(run: Run) -> None:
    run.show(run.memory.status(), _show_status)
    if run.interactive:
        _menu(run)
    elif not run.json:
        say("\n`troth help` lists the commands.", "dim")


def _pick(title: str, rows: Sequence[Sequence[str]], leave: str) -> int | None:
    if host := dialogs():
        return host.pick(title, [": ".join(row) for row in rows])
    say(f"\n{title}", "bold")
    keys = MENU_KEYS[: len(rows)]
    table((), [*([key, *row] for key, row in zip(keys, rows, strict=True)), ["q", leave]], "  ")
    while (key := read_key()) not in (*keys, "q", "\x1b"):
        pass
    return keys.index(key) if key in keys else None


def _menu(run: Run) -> None:
    titles = list(SECTIONS)
    while (
        section := _pick("What would you like to do?", [[t] for t in titles], "Quit")
    ) is not None:
        commands = [find(name) for name in SECTIONS[titles[section]] if name not in NOT_IN_MENU]
        chosen = _pick(titles[section], [[str(c.name), summary(c)] for c in commands], "back")
        if chosen is not None:
            _launch(run, commands[chosen])
            return


def _launch(run: Run, declared: click.Command) -> None:
    """Ask for what the command cannot do without, then run it as if it had been typed."""
    path = [str(declared.name)]
    while isinstance(declared, click.Group):
        below = list(declared.commands.values())
        rows = [["(show)", summary(declared)], *([str(c.name), summary(c)] for c in below)]
        if (chosen := _pick(" ".join(path), rows, "Quit")) is None:
            return
        if chosen == 0:
            break
        declared = below[chosen - 1]
        path.append(str(declared.name))
    flags, values = [], []
    first = next((p for p in declared.params if isinstance(p, click.Argument)), None)
    for parameter in declared.params:
        # An id, and the text to remember, are optional only because a flag can give them too.
        if parameter.required or (parameter is first and parameter.name in ("given", "text")):
            choices = "/".join(map(str, getattr(parameter.type, "choices", ())))
            name = (parameter.metavar or str(parameter.name)).strip("[]")
            answer = ask_text(choices or name.capitalize())
            if isinstance(parameter, click.Option):
                flags += [parameter.opts[0], answer]
            else:
                values += [answer]
    say(f"\n$ troth {shlex.join([*path, *flags, *values])}", "dim")
    root = click.get_current_context().find_root()
    with declared.make_context(" ".join(path), [*flags, "--", *values], parent=root) as context:
        declared.invoke(context)
