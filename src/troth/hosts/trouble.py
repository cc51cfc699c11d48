"""Faults that last until the person acts. A session's first hook tells them, and not the agent."""

import os
import time

from troth.model.errors import TrothError
from troth.runtime.home import Home
from troth.store.queries import head

_LASTING = (
    *("store.full", "store.io", "store.read_only", "store.corrupt", "store.unreachable"),
    *("store.migrating", "store.older_format", "store.newer_format", "config.invalid"),
)


def of_failure(error: TrothError) -> str:
    """Empty for a failure that passes by itself."""
    if error.code not in _LASTING:
        return ""
    return f"Troth gave this session no memory. {error.message} {error.hint}"


def of_writing(home: Home) -> str:
    """What keeps new memories from being saved right, although reading works. Usually empty."""
    with home.backend.reading() as db:
        is_ahead = head.read(db).is_ahead_of(time.time_ns() // 1000)
    if db.dialect == "sqlite":
        from troth.store.sqlite import disk_is_full

        if disk_is_full(home.path):
            return "Troth can save nothing, because its disk is full. Free some space."
    if not os.path.exists(home.signing_key_path):
        return "Troth can save nothing, because its signing key is missing. Run `troth doctor`."
    if is_ahead:
        return "Troth's last change is dated ahead of this machine's clock. Run `troth doctor`."
    return ""
