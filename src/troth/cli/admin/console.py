"""`troth ui`."""

import os
import threading

import click
from msgspec import Struct

from troth.cli.output import say
from troth.cli.run import Run, WholeNumber, command
from troth.runtime.caller import Caller


class Opening(Struct):
    url: str
    seconds: int  # for which it works, once


@command()
@click.option("--port", type=WholeNumber(0, 65535), default=0, metavar="N", help="0 takes any.")
@click.option("--no-open", is_flag=True, help="Print the link, and start no browser.")
def ui(run: Run, port: int, no_open: bool) -> None:
    """Open the review console in a browser."""
    connection, link = run.memory.connection, run.memory.login_link()

    def announce(address: str) -> None:
        opening = Opening(f"{address}/ui/login?link={link.token}", link.seconds)
        run.show(opening, lambda _: _say(opening, connection.local))
        if run.interactive and not no_open:
            # Some launchers wait for the browser, which waits for the server.
            threading.Thread(target=click.launch, args=(opening.url,)).start()

    if not isinstance(connection, Caller):
        announce(os.environ["TROTH_URL"].strip().rstrip("/"))
        return
    from troth.web import server

    with server.listen("127.0.0.1", port) as listener:
        server.serve(connection.home, listener, (), lambda: announce(server.address(listener)))


def _say(opening: Opening, serving: bool) -> None:
    say(f"This link logs you in once, within {opening.seconds // 60} minutes:\n")
    say(opening.url, "bold", first="  ")
    if serving:
        say("\nStop the console with Ctrl-C.")
