"""One request for a page: who is logged in, whether their form is ours, and what went wrong."""

import hmac
from collections.abc import Awaitable, Callable
from functools import cached_property

from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from troth.client import Troth
from troth.model.errors import Refused, TrothError, Unauthenticated
from troth.model.workarea import UNIVERSE
from troth.ops.access import logins
from troth.runtime.caller import hash_secret
from troth.web.calls import in_thread
from troth.web.console.rendering import redirect, render, url
from troth.web.guard import unexpected

COOKIE = "troth_login"


class Visit:
    def __init__(self, request: Request) -> None:
        self.request, self.query, self.form = request, request.query_params, QueryParams()
        self.token = request.cookies.get(COOKIE, "")
        self.csrf = hash_secret(f"csrf {self.token}")
        self.memory = Troth(logins.resume(request.app.state.home, self.token))
        self.memory.keep_folders_current()
        self.me = self.memory.whoami()
        self.workarea = self.query.get("workarea") or None

    @cached_property
    def readable(self) -> list[str]:
        return [workarea.path for workarea in self.memory.workareas() if workarea.readable]

    @property
    def widest(self) -> str | None:
        """The workarea that was chosen, else the one from which a search covers the most."""
        return self.workarea or (UNIVERSE if UNIVERSE in self.readable else None)

    def number(self, name: str) -> int:
        given = self.form.get(name) or self.query.get(name, "")
        return int(given) if given.isdecimal() and len(given) < 8 else 0

    def url(self, path: str, **query: object) -> str:
        return url(path, workarea=self.workarea, **query)

    def show(self, template: str, status: int = 200, /, **values: object) -> Response:
        waiting = self.memory.inbox(limit=1).total
        return render(template, status, visit=self, waiting=waiting, **values)

    def accept(self, body: bytes) -> None:
        self.form = QueryParams(body)
        if not hmac.compare_digest(self.form.get("csrf", "").encode(), self.csrf.encode()):
            raise Refused(
                "request.csrf",
                "That form did not come from this login's pages, so nothing was changed.",
                "Reload the page and try again.",
            )


def page(view: Callable[[Visit], Response]) -> Callable[[Request], Awaitable[Response]]:
    """A route for those who are logged in."""

    async def respond(request: Request) -> Response:
        visit, posted = None, request.method == "POST"
        try:
            visit = known = await in_thread(lambda: Visit(request))
            if posted:  # only now, so that a stranger's body is never held in memory
                known.accept(await request.body())
            return await in_thread(lambda: view(known), writes=posted)
        except Unauthenticated:
            asked = f"{request.url.path}?{request.url.query}".rstrip("?")
            return redirect(url("/login", next=asked if asked != "/ui" and not posted else None))
        except ClientDisconnect:
            raise
        except Exception as error:  # noqa: BLE001
            failure = error if isinstance(error, TrothError) else unexpected(error, view.__name__)
            # The store is not read again, since it may be what failed.
            return render("error.html", failure.status, visit=visit, waiting=0, error=failure)

    return respond
