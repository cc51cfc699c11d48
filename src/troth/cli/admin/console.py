"""`troth ui`."""

import os
import threading

import click

from troth.cli.output import say
from troth.cli.run import Run, WholeNumber, command
from troth.runtime.caller import Caller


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
