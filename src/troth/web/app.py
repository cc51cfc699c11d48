"""The web application of one home."""

from collections.abc import Collection

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from troth.model.errors import Invalid
from troth.runtime.home import Home
from troth.web import api, console, health, mcp
from troth.web.calls import Turns
from troth.web.guard import Guard, refusal
from troth.web.omem import routes as omem

# Every route is behind the guard, and finds the home at `request.app.state.home`.
ROUTES: list[BaseRoute] = [
    *api.ROUTES,
    *omem.ROUTES,
    *health.ROUTES,
    *mcp.ROUTES,
    *console.ROUTES,
]


def create_app(home: Home, hosts: Collection[str] = ()) -> Starlette:
    """`hosts` are the names that it answers to, besides localhost and any address."""
    metrics = health.Metrics()
    app = Starlette(
        routes=ROUTES,
        middleware=[Middleware(Guard, hosts, metrics)],
        exception_handlers={HTTPException: _unrouted},
    )
    app.state.home, app.state.metrics, app.state.turns = home, metrics, Turns()
    return app


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    failure = Invalid("request.no_route", f"{error.detail}.", "See /openapi.json.")
    response = refusal(request.scope, failure, error.status_code)
    response.headers.update(error.headers or {})
    return response
