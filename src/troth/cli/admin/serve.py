"""The commands that start a server: `troth serve` and `troth ui`."""

import os
import re
import threading
from contextlib import closing

import click
from msgspec import Struct

from troth.cli.output import say
from troth.cli.run import Run, WholeNumber, command
from troth.client import Troth
from troth.runtime.caller import Caller, Standpoint, host_shell
from troth.runtime.home import Home

FIRST = "omem"  # names both the first key and its workarea


class Serving(Struct):
    url: str
    key: str | None = None  # on the first run only
    project: str | None = None


@command()
@click.option("--port", type=WholeNumber(0, 65535), default=8787, metavar="N", show_default=True)
@click.option("--host", default="127.0.0.1", help="The address to listen on. [127.0.0.1]")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A name that clients reach it by. [TROTH_ALLOWED_HOSTS]",
)
def serve(run: Run, port: int, host: str, allow_host: tuple[str, ...]) -> None:
    """Serve the HTTP API, MCP and OMEM's routes."""
    from troth.web import server

    with server.listen(host, port) as listener, closing(Home(run.home)) as home:
        allowed = ",".join([host, *allow_host, home.setting("TROTH_ALLOWED_HOSTS") or ""])
        serving = Serving(server.address(listener), *_first_key(home))
        names = re.findall(r"[\w.-]+", allowed)
        server.serve(home, listener, names, lambda: run.show(serving, _announce))


def _first_key(home: Home) -> tuple[str, str] | tuple[()]:
    """An agent's shell gets none: the key could reach what that agent is denied."""
    shell = "shell" if host_shell() else None
    owner = Troth(Caller(home, None, Standpoint(shell=shell)))
    with home.writing():  # of two servers that start together, one is first
        me = owner.whoami()
        if me.held_by != "human" or any(key.name == FIRST for key in owner.keys()):  # noqa: SIM118
            return ()
        project = f"{me.root}.{FIRST}"
        if all(known.path != project for known in owner.workareas()):
            owner.create_workarea(FIRST)
        return owner.issue_key(FIRST).key, project


def _announce(serving: Serving) -> None:
    say(f"Serving on {serving.url}. Stop with Ctrl-C.")
    if serving.key:
        say("\nThis agent key is shown once. What it writes waits in `troth inbox`.\n")
        say(f"OMEM_BASE_URL={serving.url}")
        say(f"OMEM_API_KEY={serving.key}")
        say(f"OMEM_PROJECT={serving.project}")


@command()
@click.option("--port", type=WholeNumber(0, 65535), default=0, metavar="N", help="0 takes any.")
@click.option("--no-open", is_flag=True, help="Print the link, and start no browser.")
def ui(run: Run, port: int, no_open: bool) -> None:
    """Open the review console in a browser."""
    connection, link = run.memory.connection, run.memory.login_link()

    def show(url: str) -> None:
        say(f"This link logs you in once, within {link.seconds // 60} minutes:\n")
        say(url, "bold", first="  ")
        if connection.local:
            say("\nStop the console with Ctrl-C.")

    def announce(address: str) -> None:
        url = f"{address}/ui/login?link={link.token}"
        run.show({"url": url, "seconds": link.seconds}, lambda _: show(url))
        if run.interactive and not no_open:
            # Some launchers wait for the browser, which waits for the server.
            threading.Thread(target=click.launch, args=(url,)).start()

    if not isinstance(connection, Caller):
        announce(os.environ["TROTH_URL"].strip().rstrip("/"))
        return
    from troth.web import server

    with server.listen("127.0.0.1", port) as listener:
        server.serve(connection.home, listener, (), lambda: announce(server.address(listener)))
