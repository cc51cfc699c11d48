"""The journal, and its verification."""

from typing import TYPE_CHECKING, Any

from starlette.responses import Response

from troth.web.console.visit import FAULTS, Visit

if TYPE_CHECKING:
    from troth.ops.audit.verifying import Verified

_ENTRIES = 50
_VERIFIED_UNASKED = 2000  # memories, proposals and turns: verifying replays the whole journal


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


def verification(visit: Visit) -> "Verified | None":
    """It runs when asked, and unasked on a small home. On a server it is for admins."""
    if not visit.administers:
        return None
    if not visit.number("verify"):
        status = visit.memory.status()
        size = status.in_all.memories + status.in_all.turns + status.inbox
        alone = all(key.person == visit.me.person for key in visit.memory.keys().results)
        if size > _VERIFIED_UNASKED or not alone:  # others' share of the journal cannot be counted
            return None
    verified = visit.memory.verify()
    FAULTS[visit.home] = verified.fault
    return verified
