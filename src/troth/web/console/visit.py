"""One request for a page: who is logged in, whether their form is ours, and what went wrong."""

import hmac
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from troth.client import Troth
from troth.model.errors import Conflict, Invalid, NotFound, Refused, TrothError, Unauthenticated
from troth.model.workarea import UNIVERSE
from troth.ops.access import logins
from troth.ops.access.workareas import Workarea
from troth.ops.audit.verifying import Fault
from troth.runtime.caller import hash_secret
from troth.runtime.home import Home
from troth.web.calls import in_thread
from troth.web.console.rendering import redirect, render, url
from troth.web.guard import unexpected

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

# What the last verification of each home found. Every page warns of it until one passes.
FAULTS: WeakKeyDictionary[Home, Fault | None] = WeakKeyDictionary()


def cookie_of(request: Request) -> str:
    """Browsers send a host's cookies to all its ports, so each console has a name of its own."""
    return f"troth_login_{request.url.port}" if request.url.port else "troth_login"


class Visit:
    def __init__(self, request: Request) -> None:
        self.request, self.query, self.form = request, request.query_params, QueryParams()
        self.home: Home = request.app.state.home
        self.token = request.cookies.get(cookie_of(request), "")
        self.csrf = hash_secret(f"csrf {self.token}")
        self.memory = Troth(logins.resume(self.home, self.token))
        self.memory.keep_folders_current()
        self.me = self.memory.whoami()
        self.human = self.me.held_by == "human"
        self.administers = self.human and self.me.role in ("admin", "owner")
        self.reviews = self.human and self.me.role in ("reviewer", "owner") and not self.me.profile
        self.workarea = self.query.get("workarea") or None
        self.error: TrothError | None = None  # why the form that was sent changed nothing

    @cached_property
    def tree(self) -> list[Workarea]:
        return list(self.memory.workareas())

    @property
    def readable(self) -> list[str]:
        return [area.path for area in self.tree if area.readable]

    @property
    def writable(self) -> list[str]:
        writes = self.me.role != "reader" and not self.me.profile
        reached = (area for area in self.tree if self.me.name in area.reached_by)
        return [area.path for area in reached if writes and area.status != "validated"]

    @property
    def widest(self) -> str | None:
        """The workarea that was chosen, else the one from which a search covers the most."""
        return self.workarea or (UNIVERSE if UNIVERSE in self.readable else None)

    def number(self, name: str) -> int:
        given = self.form.get(name) or self.query.get(name, "")
        return int(given) if given.isdecimal() and len(given) < 8 else 0

    def field(self, name: str) -> Any:
        """A form's value. The operation that it is given to checks its type."""
        return self.form.get(name, "").replace("\r\n", "\n")  # as browsers send line ends

    def typed(self, form: str, name: str, default: object = "") -> object:
        """What to fill a field with: what was typed, if its form has just been refused."""
        return self.field(name) if self.form.get("form") == form else default

    def url(self, path: str, **query: object) -> str:
        return url(path, **{"workarea": self.workarea, **query})

    def show(self, template: str, /, **values: object) -> Response:
        status, waiting = self.error.status if self.error else 200, self.memory.inbox(limit=1).total
        fault = FAULTS.get(self.home)
        return render(template, status, visit=self, waiting=waiting, fault=fault, **values)

    def done(self, path: str, outcome: str, ids: list[str], **query: object) -> Response:
        return redirect(self.url(path, **query, done=outcome, of=",".join(ids)))

    def outcome(self) -> dict[str, object] | None:
        """What `done` said, with the words of what it was done to, and whether it can be undone."""
        name, ids = self.query.get("done", ""), self.query.get("of", "").split(",")
        if self.error or not (said := _DECISIONS.get(name) or _OTHERS.get(name)):
            return None
        text, undoable = None, name in _DECISIONS and self.human
        with suppress(NotFound):  # such as what was moved out of the chosen workarea
            entries = self.memory.timeline(id=ids[0], text=True, workarea=self.workarea)
            text = next((entry.text for entry in entries if entry.id == ids[0]), None)
        return {"said": said, "text": text, "ids": ids, "undoable": undoable}

    def accept(self, body: bytes) -> None:
        self.form = QueryParams(body)
        if not hmac.compare_digest(self.form.get("csrf", "").encode(), self.csrf.encode()):
            raise Refused(
                "request.csrf",
                "That form did not come from this login's pages, so nothing was changed.",
                "Reload the page and try again.",
            )


View = Callable[[Visit], Response]


def page(show: View, act: View | None = None) -> Callable[[Request], Awaitable[Response]]:
    """A route for those who are logged in. A refused form gets its page again, with the cause."""

    def view(visit: Visit) -> Response:
        if act and visit.request.method == "POST":
            try:
                return act(visit)
            except (Invalid, Refused, NotFound, Conflict) as error:
                visit.error = error
        return show(visit)

    async def respond(request: Request) -> Response:
        visit, posted = None, request.method == "POST"
        try:
            visit = known = await in_thread(lambda: Visit(request))
            if posted:  # only now, so that a stranger's body is never read
                known.accept(await request.body())
            return await in_thread(lambda: view(known), writes=posted)
        except Unauthenticated:
            asked = f"{request.url.path}?{request.url.query}".rstrip("?")
            return redirect(url("/login", next=None if asked in ("/ui", "/ui/logout") else asked))
        except ClientDisconnect:
            raise
        except Exception as error:  # noqa: BLE001
            failure = error if isinstance(error, TrothError) else unexpected(error, show.__name__)
            # The store is not read again, since it may be what failed.
            values = {"visit": visit, "waiting": 0, "fault": None, "error": failure}
            return render("error.html", failure.status, **values)

    return respond


def unknown_button() -> Invalid:
    return Invalid("request.invalid", "That is no action of this page.", "Use one of the buttons.")
