"""The pages that only read."""

from itertools import groupby
from typing import Any

from starlette.responses import Response

from troth.model.errors import NotFound
from troth.ops.audit.verifying import Verified, is_small
from troth.web.console.visit import FAULTS, Visit

_CHECKED_UNASKED = 1000  # memories: the health checks read every one
_RESULTS = 20
_TURNS = 300
_LEAD_UP = 30  # turns shown before the one that a link names
_ENTRIES = 50
_VERIFIED_UNASKED = 10_000  # entries and turns: verifying replays the whole journal


def overview(visit: Visit) -> Response:
    memory, workarea = visit.memory, visit.widest
    verified, status = _verification(visit), memory.status(workarea=visit.workarea)
    check = status.in_all.memories <= _CHECKED_UNASKED or visit.number("check")
    return visit.show(
        "overview.html",
        status=status,
        days=memory.activity(workarea=workarea),
        findings=memory.diagnostics(workarea=workarea) if check else None,
        verified=verified,
    )


def search(visit: Visit) -> Response:
    query, sessions = visit.query.get("q", "").strip(), visit.query.get("in") == "sessions"
    limit = visit.number("limit") or _RESULTS
    find = visit.memory.search_sessions if sessions else visit.memory.search
    found = find(query, limit=limit, workarea=visit.widest) if query else None
    newest = () if query or sessions else visit.memory.learnings(limit=limit, workarea=visit.widest)
    return visit.show(
        "search.html", query=query, sessions=sessions, limit=limit, found=found, newest=newest
    )


def sessions(visit: Visit) -> Response:
    offset = visit.number("offset")
    found = visit.memory.sessions(limit=_RESULTS, offset=offset, workarea=visit.widest)
    return visit.show("sessions.html", sessions=found, offset=offset, size=_RESULTS)


def session(visit: Visit) -> Response:
    at = visit.number("at") if "at" in visit.query else None
    start = visit.number("start") if at is None else max(at - _LEAD_UP, 0)
    workarea = visit.query.get("in") or visit.workarea
    id = visit.query.get("id", "")
    turns = visit.memory.session(id, start=start, limit=_TURNS, workarea=workarea)
    runs = [(tools, [*run]) for tools, run in groupby(turns, lambda turn: turn.role == "tool")]
    return visit.show("session.html", turns=turns, runs=runs, at=at, start=start, size=_TURNS)


def agents(visit: Visit) -> Response:
    days = visit.number("days") or None
    return visit.show(
        "agents.html",
        opening=visit.memory.opening_context(workarea=visit.workarea).context,
        report=visit.memory.report(days=days, text=True, workarea=visit.widest),
        days=days,
    )


def missing(visit: Visit) -> Response:
    raise NotFound("request.no_route", "There is no such page.", "Check the address.")


def journal(visit: Visit) -> Response:
    names = ("id", "person", "action", "after", "until", "text")
    filters: dict[str, Any] = {name: visit.query.get(name) or None for name in names}
    before = visit.query.get("before") or None
    end_of_day = filters["until"] and f"{filters['until']}T23:59:59.999999Z"
    verified = _verification(visit)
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


def _verification(visit: Visit) -> Verified | None:
    """It runs for an admin who asks, and unasked on a small store."""
    if not (
        visit.administers and (visit.number("verify") or is_small(visit.home, _VERIFIED_UNASKED))
    ):
        return None
    verified = visit.memory.verify()
    FAULTS[visit.home] = verified.fault
    return verified
