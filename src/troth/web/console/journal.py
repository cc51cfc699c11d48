"""The journal, and its verification."""

from typing import Any

from starlette.responses import Response

from troth.ops.audit.verifying import Verified, is_small
from troth.web.console.visit import FAULTS, Visit

_ENTRIES = 50
_VERIFIED_UNASKED = 10_000  # entries and turns: verifying replays the whole journal


def show(visit: Visit) -> Response:
    names = ("id", "person", "action", "after", "until", "text")
    filters: dict[str, Any] = {name: visit.query.get(name) or None for name in names}
    before = visit.query.get("before") or None
    end_of_day = filters["until"] and f"{filters['until']}T23:59:59.999999Z"
    verified = verification(visit)
    entries = visit.memory.timeline(
        **{name: filters[name] for name in ("id", "person", "action", "after")},
        before=before or end_of_day,
        limit=_ENTRIES,
        text=bool(filters["text"]),
        workarea=visit.workarea,
    )
    return visit.show(
        "journal.html", entries=entries, filters=filters, before=before, verified=verified
    )


def verification(visit: Visit) -> Verified | None:
    """It runs for an admin who asks, and unasked on a small store."""
    if not (
        visit.administers and (visit.number("verify") or is_small(visit.home, _VERIFIED_UNASKED))
    ):
        return None
    verified = visit.memory.verify()
    FAULTS[visit.home] = verified.fault
    return verified
