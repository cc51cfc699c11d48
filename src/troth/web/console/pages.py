"""The pages that only read."""

from itertools import groupby

from starlette.responses import Response

from troth.model.errors import NotFound
from troth.web.console.journal import verification
from troth.web.console.visit import Visit

_CHECKED_UNASKED = 1000  # memories: the health checks read every one
_RESULTS = 20
_TURNS = 300
_LEAD_UP = 30  # turns shown before the one that a link names


def overview(visit: Visit) -> Response:
    memory, workarea = visit.memory, visit.widest
    verified, status = verification(visit), memory.status(workarea=visit.workarea)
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
