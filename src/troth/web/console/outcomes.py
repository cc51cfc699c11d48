"""The line that says what a form did, and offers to take it back."""

from starlette.responses import Response

from troth.model.errors import NotFound
from troth.web.console.rendering import redirect
from troth.web.console.visit import Visit

# The address names an outcome and never spells it out, so a link cannot put words on the page.
_DECISIONS = {
    "approve": "Approved",
    "everywhere": "Approved for all your projects",
    "keep": "Kept both sides, as disputed",
    "supersede": "Approved in place of the other side",
    "compatible": "Approved, with no conflict",
    "reject": "Rejected",
    "withdraw": "Withdrawn",
    "edit": "Approved in your wording",
    "disputed": "Approved. It conflicts with another memory, and both stay",
    "added": "Remembered",
    "retire": "Retired",
    "restore": "Restored",
    "brief": "Changed the brief",
    "trigger": "Changed when it is given",
}
_OTHERS = {
    "proposed": "Proposed. It waits in the inbox for a decision",
    "reworded": "Your wording now waits for another person",
    "known": "This was known already",
    "undo": "Took back your decision",
    "move": "Moved",
    "access": "Saved",
}


def done(visit: Visit, path: str, outcome: str, ids: list[str], **query: object) -> Response:
    return redirect(visit.url(path, **query, done=outcome, of=",".join(ids)))


def outcome(visit: Visit) -> dict[str, object] | None:
    """What `done` said, with the words of what it was done to."""
    name, ids = visit.query.get("done", ""), visit.query.get("of", "").split(",")
    if visit.error or not (said := _DECISIONS.get(name) or _OTHERS.get(name)):
        return None
    try:
        entries = visit.memory.timeline(id=ids[0], text=True, workarea=visit.workarea)
    except NotFound:  # such as what was moved out of the chosen workarea
        text = None
    else:
        text = next((entry.text for entry in entries if entry.id == ids[0]), None)
    return {"said": said, "text": text, "ids": ids, "undoable": name in _DECISIONS and visit.human}
