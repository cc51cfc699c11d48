"""Notes that an erasure has copies to remove, so that one that was killed can be finished."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

from troth.model.errors import Invalid, NotFound, Refused, TrothError, Unavailable

Part = Literal["store", "folders"]

# The store wrote nothing. After any other fault, such as a lost connection, it may have.
_NOT_WRITTEN = ("store.full", "store.io", "store.locked", "store.read_only")


def _note(home: str, part: Part) -> str:
    return os.path.join(home, f"erasing-{part}")


@contextmanager
def clean_up(home: str, part: Part) -> Iterator[list[str]]:
    """Run one at a time. The note stays unless the block ends with no failure in the list."""
    from filelock import FileLock

    note, failures = _note(home, part), list[str]()
    with ExitStack() as stack:
        try:
            os.makedirs(home, mode=0o700, exist_ok=True)
            stack.enter_context(FileLock(f"{note}.lock", mode=0o600))
            was_unfinished = os.path.exists(note)
            os.close(os.open(note, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise Unavailable(
                "store.read_only",
                f"The home {home} cannot be written: {error.strerror}.",
                "Check its permissions and the free space. Nothing was erased.",
            ) from error
        try:
            yield failures
        except TrothError as error:
            refused = isinstance(error, Invalid | NotFound | Refused) or error.code in _NOT_WRITTEN
            if refused and not was_unfinished:
                os.unlink(note)
            raise
        if not failures:
            os.unlink(note)


def is_unfinished(home: str) -> bool:
    return is_abandoned(home, "store") or is_abandoned(home, "folders")


def is_abandoned(home: str, part: Part) -> bool:
    """Whether copies are left that no running erasure is removing."""
    if not os.path.exists(note := _note(home, part)):
        return False
    from filelock import FileLock

    try:
        with FileLock(f"{note}.lock", timeout=0, mode=0o600):
            return os.path.exists(note)
    except OSError:  # it is locked, or the home is read-only
        return False
