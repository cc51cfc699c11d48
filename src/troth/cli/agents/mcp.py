"""The command that gives an agent its memory tools."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import click

import troth
from troth.cli.output import say
from troth.cli.run import Run, command
from troth.hosts.state import adopt_environment
from troth.mcp import stdio, tools
from troth.model.workarea import parse_name
from troth.runtime.caller import host_shell
from troth.runtime.home import home_path
from troth.runtime.place import locate
from troth.store.sqlite import FILE_NAME

if TYPE_CHECKING:
    from troth.mcp.server import Server


@command()
@click.option("--host", metavar="NAME", help="The agent's host, such as claude-code.")
@click.option("--call", metavar="TOOL", help="Run one tool on the JSON in standard input.")
@click.option("--directory", metavar="DIR", help="The project, if the host starts this elsewhere.")
def mcp(run: Run, host: str | None, call: str | None, directory: str | None) -> None:
    """Serve an agent's memory tools on standard input."""
    context, agent = click.get_current_context(), parse_name(host or "mcp", "host")
    given = directory if directory and os.path.isdir(directory) else None
    # An agent that calls a tool from its shell stays in its project, like any command there.
    acting = None if call and not host and host_shell() else agent

    # Opened by the first call, so that a faulty store reaches the model as that call's error.
    # `store` is the file's identity, so that a home that was replaced is opened afresh.
    @lru_cache(maxsize=1)
    def memory(store: int | None, root: str | None = None) -> "troth.Troth":
        adopt_environment(home_path(run.home), agent)
        opened = troth.open(run.home, workarea=run.workarea, cwd=root or given, agent=acting)
        return context.with_resource(opened)

    if call:
        arguments = sys.stdin.read().removeprefix("\ufeff").strip() or "{}"
        text = tools.call(memory(None), call, arguments.encode(errors="replace"))
        run.show({"text": text}, lambda _: say(text))
        return

    def server() -> "Server":
        from troth.mcp.server import Server

        # Some hosts start every server in the home folder, or in their own.
        placed = run.workarea or given or locate(os.getcwd()).is_project
        return Server(lambda _, root: memory(_store_file(run.home), root), asks_roots=not placed)

    stdio.serve(server)


def _store_file(home: str | None) -> int | None:
    with suppress(OSError):
        return os.stat(os.path.join(home_path(home), FILE_NAME)).st_ino
    return None
