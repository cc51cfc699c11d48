"""A memory's page, what can be done there, and adding and erasing."""

from typing import Any

from starlette.responses import Response

from troth.core.proposing import Remembered
from troth.ops.review.rewording import check_saved
from troth.web.console.visit import Visit, unknown_button

_ENTRIES = 50


def show(visit: Visit) -> Response:
    why = visit.memory.why(visit.request.path_params["id"], workarea=visit.workarea)
    history = visit.memory.timeline(id=why.memory.id, limit=_ENTRIES, workarea=visit.workarea)
    return visit.show("memory.html", why=why, history=history)


def change(visit: Visit) -> Response:
    memory, id, action = visit.memory, visit.request.path_params["id"], visit.field("form")
    where: dict[str, Any] = {"workarea": visit.workarea}
    match action:
        case "edit":
            keep = bool(visit.field("keep_claim"))
            made = memory.edit(id, visit.field("text"), keep_claim=keep, **where)
            check_saved(made)
            return _show_new(visit, made, "edit")
        case "trigger":
            paths, commands = (_lines(visit.field(name)) for name in ("paths", "commands"))
            enforce = visit.field("enforce")
            made = memory.set_trigger(id, paths=paths, commands=commands, enforce=enforce, **where)
            return _show_new(visit, made, "trigger")
        case "restore":
            return _show_new(visit, memory.restore(id, **where), "restore")
        case "promote":
            return _show_new(visit, memory.promote(id, **where), "proposed")
        case "move":
            moved = memory.move(id, visit.field("to"), **where)
            said = "proposed" if moved.proposed else "move"
            return visit.done(f"/memories/{id}", said, moved.proposed or [id], workarea=None)
        case "undo":
            taken = memory.undo(visit.form.getlist("id"), **where)
            return visit.done(f"/memories/{id}", "undo", [each.id for each in taken])
        case "retire":
            proposed = memory.retire(id, reason=visit.field("reason"), **where)
        case "brief" if mark := visit.field("mark"):
            proposed = memory.retire(mark, **where)
        case "brief":
            proposed = memory.mark_brief(id, **where)
        case _:
            raise unknown_button()
    said = "proposed" if proposed.state == "held" else action
    return visit.done(f"/memories/{id}", said, [proposed.id])


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _show_new(visit: Visit, made: Remembered, said: str) -> Response:
    if made.duplicate_of:
        said = "known"
    elif made.state == "held":
        said = "proposed"
    elif made.conflicts:
        said = "disputed"
    workarea = visit.workarea and made.workarea
    return visit.done(f"/memories/{made.id}", said, [made.id], workarea=workarea)


def blank(visit: Visit) -> Response:
    return visit.show("new.html")


def add(visit: Visit) -> Response:
    text, kind = visit.field("text"), visit.field("kind")
    made = visit.memory.remember(text, kind=kind, workarea=visit.field("to"))
    visit.memory.after_deciding()  # the library leaves this to its caller, for bulk writes
    return _show_new(visit, made, "added")


def _erased(visit: Visit) -> dict[str, Any]:
    return {name: visit.query.get(name) or None for name in ("id", "session", "workarea")}


def preview_erasure(visit: Visit) -> Response:
    return visit.show(
        "erase.html", erasure=visit.memory.preview_erasure(**_erased(visit)), gone=False
    )


def erase(visit: Visit) -> Response:
    return visit.show("erase.html", erasure=visit.memory.erase(**_erased(visit)), gone=True)
