"""What hooks read and keep between runs: small owner-only files, with no memory text in them."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple, TextIO

from troth.model.errors import Invalid, TrothError

_LOG_BYTES = 32_000


class Failure(NamedTuple):
    at: float
    host: str
    code: str
    message: str
    hint: str


def environment_path(home: str, host: str) -> str:
    return os.path.join(home, "hosts", f"{host}.env.json")


def adopt_environment(home: str, host: str) -> None:
    """Take on what `troth connect` kept for a host, since hosts do not pass on the shell's."""
    path = environment_path(home, host)
    try:
        with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
            os.environ.update(json.load(file))
    except (OSError, ValueError, TypeError) as error:
        hint = f"Remove it, and run `troth connect {host}`."
        raise Invalid("host.damaged", f"{path} cannot be read.", hint) from error


def log_path(home: str) -> str:
    return os.path.join(home, "hooks.log")


def log_failure(home: str, host: str, error: TrothError) -> None:
    if error.code == "store.migrating":  # it ends by itself, so the doctor need not report it
        return
    failure = Failure(round(time.time()), host, error.code, error.message[:500], error.hint)
    with suppress(OSError), _append(log_path(home)) as file:
        if file.tell() > _LOG_BYTES:
            file.truncate(0)
        file.write(json.dumps(failure._asdict()) + "\n")


def failures(home: str) -> list[Failure]:
    found = []
    with suppress(OSError), open(log_path(home), "rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                found.append(Failure(**json.loads(line)))
    return found


def _append(path: str) -> TextIO:
    return open(path, "a", encoding="utf-8", opener=lambda name, how: os.open(name, how, 0o600))
