"""What every request passes through: Host, Origin and size checks, errors, and measurement."""

import ipaddress
import logging
import time
import traceback
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

import msgspec
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from troth.model.errors import Invalid, Refused, TrothError
from troth.web import omem
from troth.web.calls import json_response
from troth.web.health import Metrics

MAX_BODY = 64 * 1024 * 1024

log = logging.getLogger("troth")


class TooLarge(Invalid):
    status = 413

    def __init__(self) -> None:
        super().__init__(
            "request.too_large",
            f"A request takes up to {MAX_BODY >> 20} MiB.",
            "Send it in parts.",
        )


class Guard:
    def __init__(self, app: ASGIApp, hosts: Collection[str], metrics: Metrics) -> None:
        self._app = app
        self._hosts = frozenset(host.lower() for host in ("localhost", *hosts))
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, received, status = time.perf_counter(), 0, 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY:
                raise TooLarge
            return message

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check(dict(scope["headers"]))
            await self._app(scope, bounded, watched)
        except ClientDisconnect:
            return
        except Exception as error:  # noqa: BLE001
            failure = error if isinstance(error, TrothError) else unexpected(error, _route(scope))
            if not status:
                await refusal(scope, failure)(scope, receive, watched)
        self._metrics.record(_route(scope), status, time.perf_counter() - began)

    def _check(self, headers: dict[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").lower()
        if not _answers_to(host, self._hosts):
            raise Refused(
                "request.host",
                "This server does not answer to that host name.",
                "Use its address, or start it with `troth serve --allow-host NAME`.",
            )
        origin = headers.get(b"origin")
        if origin is not None and origin.lower() not in (b"http://" + host, b"https://" + host):
            raise Refused(
                "request.origin",
                "A page from another site may not call this server.",
                "Call it from a program, or from its own pages.",
            )
        if int(headers.get(b"content-length", 0)) > MAX_BODY:
            raise TooLarge


@lru_cache(maxsize=64)
def _answers_to(header: bytes, names: frozenset[str]) -> bool:
    """Any address will do, since only a name can be rebound to this server by a hostile site."""
    with suppress(ValueError):
        name = urlsplit(f"//{header.decode()}").hostname or ""
        return name in names or bool(ipaddress.ip_address(name))
    return False


def _route(scope: Scope) -> str:
    """The route's pattern, because a path is the client's own text."""
    return str(scope.get("measured_as") or getattr(scope.get("route"), "path", "unrouted"))


def unexpected(error: Exception, doing: str) -> TrothError:
    """Log where a fault happened. What it says is left out, since that may quote a memory."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    log.error("%s in %s, at %s:%s", type(error).__name__, doing, frame.filename, frame.lineno)
    return TrothError("server.fault", "The server failed.", "Its log says where.")


def refusal(scope: Scope, error: TrothError, status: int | None = None) -> Response:
    status, body = status or error.status, error.as_json()
    if scope["path"].startswith(f"{omem.PREFIX}/"):
        status, more = omem.explain(status, error.code)
        body["error"] |= more | {"hint": omem.reworded(error.hint)}
    response = json_response(msgspec.json.encode(body), status)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response
