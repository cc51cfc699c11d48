"""Finishes, in the background, a capture that was too large for its hook's time limit."""

import os
import sys
from contextlib import closing, suppress

from filelock import FileLock, Timeout

from troth.hosts.answering import capture
from troth.hosts.log import log_failure
from troth.model.errors import TrothError
from troth.runtime.connecting import connect
from troth.runtime.operation import Client


def main(home: str, host: str, workarea: str, cwd: str, transcript: str, session: str) -> None:
    """One runs at a time. If another is running, the session's next hook tries again."""
    alone = FileLock(os.path.join(home, "capture.lock"), blocking=False, mode=0o600)
    try:
        with (
            suppress(Timeout),
            alone,
            closing(connect(home, agent=host, workarea=workarea or None, cwd=cwd)) as connection,
        ):
            capture(Client(connection, home), transcript, session, seconds=None)
    except TrothError as error:
        log_failure(home, host, error)


if __name__ == "__main__":
    main(*sys.argv[1:])
