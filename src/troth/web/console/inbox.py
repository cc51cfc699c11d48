"""The inbox, and the decisions made in it."""

from typing import Any

from starlette.responses import Response

from troth.model.errors import Invalid
from troth.web.console.visit import Visit, unknown_button

PAGE = 20


def show(visit: Visit, notice: str | None = None) -> Response:
    offset = visit.number("offset")
    found = visit.memory.inbox(limit=PAGE, offset=offset, workarea=visit.workarea)
    if offset and not found:  # the last page was just emptied
        offset = max(found.total - 1, 0) // PAGE * PAGE
        found = visit.memory.inbox(limit=PAGE, offset=offset, workarea=visit.workarea)
    others = [other.id for each in found for other in (*each.conflicts, *each.targets)]
    return visit.show(
        "inbox.html",
        proposals=found,
        grounds=visit.memory.evidence(others, workarea=visit.workarea),
        offset=offset,
        size=PAGE,
        current=min(visit.number("at"), len(found) - 1),
        notice=notice,
    )


def decide(visit: Visit) -> Response:
    memory, ids, decision = visit.memory, visit.form.getlist("id"), visit.field("decision")
    everywhere = [id for id in ids if id in visit.form.getlist("everywhere")]
    given: dict[str, Any] = {"workarea": visit.workarea}
    notices = []
    match decision, ids:
        case _, []:
            raise Invalid("review.none_chosen", "Nothing is selected.", "Tick some proposals.")
        case "approve" | "keep" | "supersede" | "compatible", _:
            ids += visit.form.getlist("rival") if decision == "keep" else []
            given["conflicts"] = "keep" if decision == "approve" else decision
            notices = [each.notice for each in memory.approve(ids, everywhere=everywhere, **given)]
            decision = "everywhere" if everywhere == ids else decision
        case "reject", _:
            notices = [each.notice for each in memory.reject(ids, **given)]
        case "withdraw", [id]:
            memory.withdraw(id, **given)
        case "undo", _:
            ids = [each.id for each in memory.undo(ids)]
        case "edit", [id]:
            given["conflicts"] = visit.field("conflicts") or "keep"
            made = memory.reword(id, visit.field("text"), everywhere=bool(everywhere), **given)
            ids, decision = [made.id], "disputed" if made.conflicts else "edit"
            decision = decision if made.state == "approved" else "reworded"
        case _:
            raise unknown_button()
    if notice := " ".join(filter(None, notices)):
        return show(visit, f"Your decision was recorded. Meanwhile, {notice}")
    return visit.done("/inbox", decision, ids, offset=visit.number("offset"), at=visit.number("at"))
