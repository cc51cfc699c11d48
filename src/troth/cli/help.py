"""`troth help`."""

from collections.abc import Iterable, Iterator

import click

from troth.cli.catalogue import EVERYDAY, SECTIONS, find, summary
from troth.cli.output import print_json
from troth.cli.run import Run, command


def _rows(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        declared = find(name)
        yield f"  {name:<17}{summary(declared)}"
        if isinstance(declared, click.Group):
            yield f"  {'':<17}  {' | '.join(declared.commands)}"


def listing(everything: bool = False) -> str:
    lines = ["Troth: memory for AI agents that a person can trust."]
    for title, names in SECTIONS.items() if everything else [("For every day", EVERYDAY)]:
        lines += ["", title, *_rows(names)]
    lines += ["", "Every command takes --home, --workarea, --json, --yes and --help."]
    if not everything:
        lines.append("`troth help --all` lists the rest, and `troth help COMMAND` explains one.")
    return "\n".join(lines)


@command("help")
@click.argument("names", metavar="[COMMAND]", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="List every command, as --json does.")
def help_(run: Run, names: tuple[str, ...], everything: bool) -> None:
    """List the commands, or explain one."""
    if names:
        declared = find(names[0])
        for name in names[1:]:
            if name not in (below := getattr(declared, "commands", {})):
                raise click.UsageError(f"{declared.name} has no command {name!r}.")
            declared = below[name]
        text = declared.get_help(click.Context(declared, info_name=f"troth {' '.join(names)}"))
        run.show({"help": text}, lambda _: click.echo(text))
    elif run.json:
        listed = [
            {"section": title, "command": name, "summary": summary(find(name))}
            for title, commands in SECTIONS.items()
            for name in commands
        ]
        print_json({"results": listed})
    else:
        click.echo(listing(everything))
