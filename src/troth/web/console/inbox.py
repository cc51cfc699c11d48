"""The inbox, and the decisions made in it."""

from starlette.responses import Response

from troth.model.errors import Conflict, Invalid, NotFound, Refused, TrothError
from troth.web.console.rendering import redirect
from troth.web.console.visit import Visit

PAGE = 20
# The address names an outcome and never spells it out, so a link cannot put words on the page.
_OUTCOMES = {
    "approve": "Approved",
    "keep": "Kept both, as disputed",
    "supersede": "Approved in place of the other side",
    "compatible": "Approved, with no conflict",
    "reject": "Rejected",
    "withdraw": "Withdrawn",
    "edit": "Approved in your wording",
    "disputed": "Approved in your wording. It conflicts with another memory, and both stay",
    "proposed": "Your wording now waits for another person",
}


def show(visit: Visit, error: TrothError | None = None) -> Response:
    offset = visit.number("offset")
    found = visit.memory.inbox(limit=PAGE, offset=offset, workarea=visit.workarea)
    if offset and not found:  # the last page was just emptied
        offset = max(found.total - 1, 0) // PAGE * PAGE
        found = visit.memory.inbox(limit=PAGE, offset=offset, workarea=visit.workarea)
    others = [other.id for each in found for other in (*each.conflicts, *each.targets)]
    return visit.show(
        "inbox.html",
        error.status if error else 200,
        proposals=found,
        grounds=visit.memory.evidence(others, workarea=visit.workarea),
        offset=offset,
        size=PAGE,
        current=min(visit.number("at"), len(found) - 1),
        outcome=_OUTCOMES.get(visit.query.get("done", "")),
        error=error,
    )


def decide(visit: Visit) -> Response:
    ids = visit.form.getlist("id")
    try:
        done = _apply(visit, visit.form.get("decision", ""), ids)
    except (Invalid, Refused, NotFound, Conflict) as error:
        return show(visit, error)
    place = {name: visit.number(name) for name in ("offset", "at")}
    return redirect(visit.url("/inbox", **place, done=done, count=len(ids) > 1 and len(ids)))


def _apply(visit: Visit, decision: str, ids: list[str]) -> str:
    memory, workarea = visit.memory, visit.workarea
    match decision, ids:
        case _, []:
            raise Invalid("review.none_chosen", "Nothing is selected.", "Tick some proposals.")
        case "approve" | "keep", _:
            memory.approve(ids, workarea=workarea)
        case "supersede", _:
            memory.approve(ids, conflicts="supersede", workarea=workarea)
        case "compatible", _:
            memory.approve(ids, conflicts="compatible", workarea=workarea)
        case "reject", _:
            memory.reject(ids, workarea=workarea)
        case "withdraw", [id]:
            memory.retire(id, workarea=workarea)
        case "edit", [id]:
            text = visit.form.get("text", "").replace("\r\n", "\n")  # as browsers send line ends
            edited = memory.edit(id, text, workarea=workarea)
            if edited.state != "approved":
                return "proposed"
            if edited.conflicts:
                return "disputed"
        case _:
            raise Invalid("request.invalid", "That is no decision.", "Use one of the buttons.")
    return decision
