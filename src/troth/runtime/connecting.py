"""Opens the connection that the environment selects: a local home or a server."""

import os

from troth.model.spelling import ordinary
from troth.runtime.caller import Caller, Standpoint, host_shell
from troth.runtime.home import Home, StrPath
from troth.runtime.operation import Connection
from troth.runtime.place import locate
from troth.runtime.users import spelled
from troth.store.queries import recalling


def connect(
    home: StrPath | None = None,
    key: str | None = None,
    *,
    workarea: str | None = None,
    cwd: StrPath | None = None,
    agent: str | None = None,
    create: bool = True,
    patience: float = 120.0,
) -> Connection:
    """Reach the store that the environment selects. With `agent`, never act as the human."""
    try:
        place = locate(os.path.abspath(ordinary(os.fspath(cwd or "."))), session=agent is not None)
    except FileNotFoundError:  # the current directory was removed
        place = None
    standpoint = Standpoint(workarea, place, agent, host_shell())
    secret = (os.environ.get("TROTH_KEY") or None) if key is None else key
    if url := os.environ.get("TROTH_URL"):
        from troth.runtime.remote import Remote

        return Remote(url, secret, standpoint, patience)
    return Caller(Home(home, create=create, patience=patience), secret, standpoint)


def expect_one_read(connection: Connection) -> None:
    """For a process that ends after one answer, and so reads most of the store's pages once."""
    if isinstance(connection, Caller):
        with connection.home.backend.reading() as db:
            recalling.keep_few_pages(db)


def as_user(connection: Connection, id: str, workarea: str | None) -> Connection:
    """The same connection, for one user of the application in `workarea`."""
    from copy import copy  # here, since hooks import this module

    connection = copy(connection)
    stated = connection.standpoint
    named = stated.workarea if workarea is None else workarea
    connection.standpoint = stated._replace(user=spelled(id), workarea=named)
    if isinstance(connection, Caller):
        connection.serves_users = True
    return connection
