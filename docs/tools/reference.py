"""Writes reference.md from the commands and operations themselves: `make reference`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from troth import Troth, User
from troth.cli.catalogue import SECTIONS
from troth.cli.main import troth
from troth.cli.run import COMMON
from troth.client import Plumbing
from troth.mcp.tools import TOOLS
from troth.runtime.arguments import parameters_of
from troth.runtime.operation import Operation

PAGE = Path(__file__).parents[1] / "reference.md"


def cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


def command_rows(command: click.Command, path: str) -> Iterator[str]:
    context = click.Context(command)
    usage = [
        parameter.get_usage_pieces(context)[0]
        if isinstance(parameter, click.Argument)
        else ("{}" if parameter.required else "[{}]").format(record[0] if record else "")
        for parameter in command.params
        if parameter.name not in COMMON
        and (
            (record := parameter.get_help_record(context)) or isinstance(parameter, click.Argument)
        )
    ]
    yield f"| `{cell(' '.join([path, *usage]))}` | {cell(command.help)} |"
    for name, below in getattr(command, "commands", {}).items():
        yield from command_rows(below, f"{path} {name}")


def call_row(name: str, function: object, note: str = "") -> str:
    plain = [parameter.replace(annotation=parameter.empty) for parameter in parameters_of(function)]
    signature = re.sub(r"=None\b", "=", str(inspect.Signature(plain)))
    signature = re.sub(r"<function .*? at 0x\w+>", "...", signature)  # an address differs each run
    return f"| `{cell(name + signature)}` | {note}{cell(inspect.getdoc(function))} |"


def page() -> Iterator[str]:
    yield "# Reference\n\nWritten from the code by `make reference`.\n\n## Commands\n"
    yield "Each also takes `--home`, `--workarea`, `--json` and `--yes`, and `--help` explains its"
    yield 'options. With `--json`, a list is `{"results": [...]}`, and a failure is'
    yield '`{"error": {"code", "message", "hint"}}` on standard output, with a status above 0.'
    for title, names in SECTIONS.items():
        yield f"\n### {title}\n\n| Command | |\n|---|---|"
        for name in names:
            yield from command_rows(troth.get_command(click.Context(troth), name), name)
    yield "\n## Model tools\n\nSee [MCP](mcp.md).\n\n| Tool | |\n|---|---|"
    for name, tool in TOOLS.items():
        yield call_row(name, tool.function)
    yield "\n## Library and HTTP API\n"
    yield "These are the methods of what `troth.open` returns. Results are typed values with the"
    yield "JSON's fields. A failure is a `troth.TrothError` with `code`, `message` and `hint`."
    yield "All but those marked *local* are also `POST /api/NAME` on a [server](http.md), whose"
    yield "`/openapi.json` has every type. A bare `=` means that the default is `None`.\n"
    yield "| Method | |\n|---|---|"
    for name in list(vars(Troth)):
        member = getattr(Troth, name)
        if isinstance(member, Operation):
            yield call_row(name, member.function)
        elif inspect.isfunction(member) and member.__module__.startswith(
            ("troth.ops", "troth.workflows")
        ):
            yield call_row(name, member, "*Local.* ")
    yield "\n### One user\n"
    yield "These are the methods of `memory.for_user(id)`: see [Applications](applications.md).\n"
    yield "| Method | |\n|---|---|"
    for name in (name for name in list(vars(User)) if not name.startswith("__")):
        if isinstance(member := getattr(User, name), Operation):
            yield call_row(name, member.function, f"`/api/{member.name}`. ")
        else:
            yield call_row(name, member, "*Local.* ")
    yield "\n### Plumbing\n"
    yield "Workflows such as `ingest` call these steps. Each is `POST /api/NAME` on a server, and a"
    yield "method of `troth.client.Plumbing(memory)`.\n\n| Method | |\n|---|---|"
    for name in list(vars(Plumbing)):
        if isinstance(member := getattr(Plumbing, name), Operation):
            yield call_row(name, member.function)


if __name__ == "__main__":
    PAGE.write_text("\n".join(page()) + "\n", encoding="utf-8")
