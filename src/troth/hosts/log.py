"""The log of hooks' failures, which `troth doctor` reads."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from troth.model.errors import TrothError
from troth.runtime.head_note import private

_FILE = "hooks.log"  # in the home
_MOST_BYTES = 32_000


class Failure(NamedTuple):
    at: float
    host: str
    code: str
    message: str
    hint: str


def log_failure(home: str, host: str, error: TrothError) -> None:
    if error.code == "store.migrating":  # it ends by itself, so the doctor need not report it
        return
    failure = Failure(round(time.time()), host, error.code, error.message[:500], error.hint)
    with suppress(OSError), open(os.path.join(home, _FILE), "ab", opener=private) as file:
        if file.tell() > _MOST_BYTES:
            file.truncate(0)
        file.write(json.dumps(failure._asdict()).encode() + b"\n")


def failures(home: str) -> list[Failure]:
    found = []
    with suppress(OSError), open(os.path.join(home, _FILE), "rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                found.append(Failure(**json.loads(line)))
    return found
