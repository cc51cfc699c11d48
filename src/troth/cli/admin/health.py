"""Commands that show health and history. None prints memory text without --text."""

from collections import defaultdict
from typing import Any

import click

from troth.cli.declaring import calls, shows
from troth.cli.output import Branch, count, joined, say, short, tree
from troth.cli.run import Run, command
from troth.model.health import Finding
from troth.ops.audit.history import Timeline
from troth.render.graph import Graph, mermaid
from troth.store.pairs import grouped
from troth.workflows import doctor as health

_SHOWN_IDS = 6
_MARKS = {"ok": ("ok", None), "warning": ("warn", "yellow"), "error": ("FAIL", "red")}


def _report(run: Run, findings: list[Finding]) -> None:
    """Only an error gives a failing exit status."""

    def render(_: object) -> None:
        width = max(len(finding.check) for finding in findings) + 2
        for finding in findings:
            mark, colour = _MARKS[finding.level]
            say(finding.message, colour, first=f"{mark:<6}{finding.check:<{width}}")
            if finding.ids:
                rest = ", and more in --json" if len(finding.ids) > _SHOWN_IDS else ""
                say(", ".join(finding.ids[:_SHOWN_IDS]) + rest, "dim", first=" " * (6 + width))
            if finding.fix:
                say(finding.fix, first=" " * (6 + width))

    healthy = all(finding.level != "error" for finding in findings)
    run.show({"ok": healthy, "results": findings}, render)
    if not healthy:
        click.get_current_context().exit(1)


@command()
def doctor(run: Run) -> None:
    """Check the installation, and name each fix."""
    from troth.hosts.health import examine

    _report(run, [*health.doctor(run.home), *examine(run.home)])


@command()
def diagnostics(run: Run) -> None:
    """Check memories for secrets, repeats and lost evidence."""
    _report(run, run.memory.diagnostics().results)


def _show_graph(found: Graph) -> None:
    names = {
        node.id: f"{node.id} · {node.label if node.text is None else node.text}"
        for node in found.nodes
    }
    below = defaultdict(list)
    for edge in found.edges:
        said = f"{edge.relation.replace('_', ' ')} {names[edge.target]}"
        colour = "yellow" if edge.relation == "disputes" else None
        below[edge.source].append(Branch(said, (), colour))
    nodes = [node for node in found.nodes if node.type == "memory"]
    places = grouped((node.workarea, Branch(names[node.id], below[node.id])) for node in nodes)
    for path, branches in sorted(places.items()):
        tree(Branch(short(path), branches, "bold"))
    omitted = f"; {found.omitted:,} older left out" if found.omitted else ""
    say(f"{count(len(nodes), 'memory')}, {count(len(found.edges), 'relation')}{omitted}.", "dim")


@calls("graph --limit --text")
@click.option("--format", "form", type=click.Choice(["terminal", "mermaid", "json"], False))
@click.option("--mermaid", "form", flag_value="mermaid", help="The same as --format mermaid.")
def graph(run: Run, form: str | None, **given: Any) -> None:
    """Show how memories relate, as a tree or Mermaid."""
    found = run.memory.graph(**given)
    if form == "mermaid":
        chart = mermaid(found)
        run.show({"mermaid": chart}, lambda _: click.echo(chart))  # wrapping would break it
    else:
        run.json = run.json or form == "json"
        run.show(found, _show_graph)


@shows(
    "timeline --before --after --person NAME --action --limit --text",
    before="Start from then, and go back.",
    after="Go back no further than then.",
    person="Only what this person and their agents did.",
    action="Only entries of this kind.",
)
@click.option("--memory", "--id", "id", metavar="ID", help="Only what happened to this one.")
def timeline(page: Timeline) -> None:
    """Show what happened, newest first."""
    date = None
    for entry in page:
        if date != entry.at.date():
            say(f"{(date := entry.at.date())} (UTC)", "bold")
        what = joined(entry.action.replace(".", " ").replace("_", " "), entry.detail, by=": ")
        where, who = short(entry.workarea or ""), entry.actor and f"by {entry.actor}"
        aimed = entry.targets and f"of {', '.join(entry.targets)}"
        say(joined(what, entry.id, aimed, where, who), first=f"  {entry.at:%H:%M} ")
        if entry.text:
            say(entry.text, "cyan", first=" " * 8)
    if page.before:
        say(f"Earlier: pass --before {page.before:%Y-%m-%dT%H:%M:%S.%fZ}", "dim")
    elif not page:
        say("Nothing like that has happened here.")
