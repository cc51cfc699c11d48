"""MCP over streamable HTTP. It keeps no session, so any server can answer any request."""

from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from troth.client import Troth
from troth.web.calls import authenticate, caller_of, check_query, in_thread
from troth.web.guard import MAX_BODY

if TYPE_CHECKING:
    from troth.mcp.server import Server


@cache
def _server() -> "Server":
    from troth.mcp.server import Server  # takes a second, so not at start-up

    def open_memory(context: Any, root: str | None) -> Troth:
        return Troth(context.request_context.request.scope["caller"])

    return Server(open_memory)


class Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        workarea = request.query_params.get("workarea")
        caller = scope["caller"] = caller_of(request, workarea=workarea, agent="mcp")
        await in_thread(lambda: authenticate(caller))
        check_query(request, "workarea")
        server = await in_thread(_server)

        from mcp.server.transport_security import TransportSecuritySettings

        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=MAX_BODY,
            # The guard has checked Host and Origin, by the rule that applies to every route.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)


ROUTES = [Route("/mcp", Endpoint(), methods=["POST"])]
