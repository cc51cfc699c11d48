"""The pages that only read."""

from starlette.responses import Response

from troth.model.errors import NotFound
from troth.web.console.visit import Visit

_CHECKED_UNASKED = 1000  # memories: the health checks read every one
_RESULTS = 20
_ENTRIES = 50


def overview(visit: Visit) -> Response:
    memory, workarea = visit.memory, visit.widest
    status = memory.status(workarea=workarea)
    check = status.memories <= _CHECKED_UNASKED or visit.number("check")
    return visit.show(
        "overview.html",
        status=status,
        days=memory.activity(workarea=workarea),
        findings=memory.diagnostics(workarea=workarea) if check else None,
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


def memory(visit: Visit) -> Response:
    why = visit.memory.why(visit.request.path_params["id"], workarea=visit.workarea)
    history = visit.memory.timeline(id=why.memory.id, limit=_ENTRIES, workarea=visit.workarea)
    return visit.show("memory.html", why=why, history=history)


def workareas(visit: Visit) -> Response:
    return visit.show("workareas.html", tree=visit.memory.workareas(), keys=visit.memory.keys())


def journal(visit: Visit) -> Response:
    asked = {name: visit.query.get(name) or None for name in ("id", "before")}
    text = visit.number("text")
    entries = visit.memory.timeline(
        **asked, limit=_ENTRIES, text=bool(text), workarea=visit.workarea
    )
    return visit.show("journal.html", entries=entries, text=text, **asked)


def missing(visit: Visit) -> Response:
    raise NotFound("request.no_route", "There is no such page.", "Check the address.")
