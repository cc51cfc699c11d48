"""The web application of one home: its routes, socket, work between requests, and stopping."""

import errno
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response

from troth.model.errors import Invalid, Unavailable
from troth.ops.access import idempotency
from troth.runtime.home import Home
from troth.web import api, console, health, mcp
from troth.web.calls import Turns
from troth.web.guard import Guard, log, refusal, unexpected
from troth.web.omem import routes as omem
from troth.workflows.erasing import serve_erasures

_GRACE = 3  # seconds that running requests get to finish
_LAST_WAIT = 1.5
_PAUSE = 1.0
_PAUSE_AFTER_FAILURE = 60.0
_SWEEP_EVERY = 3600.0


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Unavailable(
                "server.port_in_use",
                f"Port {port} on {host} is in use.",
                "Stop what is using it, or pass another --port.",
            ) from error
        raise Unavailable(
            "server.cannot_listen",
            f"Cannot listen on {host}, port {port}: {error}.",
            "Pass an address of this machine as --host, and a --port above 1023.",
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def build(home: Home, hosts: Collection[str] = ()) -> uvicorn.Server:
    """`hosts` are the names that it answers to, besides localhost and any address."""
    metrics = health.Metrics()
    # Every route is behind the guard, and finds the home at `request.app.state.home`.
    app = Starlette(
        routes=[*api.ROUTES, *omem.ROUTES, *health.ROUTES, *mcp.ROUTES, *console.ROUTES],
        middleware=[Middleware(Guard, hosts, metrics)],
        exception_handlers={HTTPException: _unrouted},
    )
    app.state.home, app.state.metrics, app.state.turns = home, metrics, Turns()
    config = uvicorn.Config(
        app,
        # httptools puts no limit on headers, and drops the body of a request that offers HTTP/2.
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE,
    )
    return uvicorn.Server(config)


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    failure = Invalid("request.no_route", f"{error.detail}.", "See /openapi.json.")
    response = refusal(request.scope, failure, error.status_code)
    response.headers.update(error.headers or {})
    return response


def serve(
    home: Home, listener: socket.socket, hosts: Collection[str], announce: Callable[[], object]
) -> None:
    """Answer until SIGTERM or Ctrl-C. `announce` is called once either would stop it cleanly."""
    serve_erasures(home)
    home.group_writes()
    home.index.waits_for_saves = False
    # Libraries log what they were given, and that may be a memory's text.
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)

    server, stopping = build(home, hosts), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises it again once it has stopped
        signal.signal(number, server.handle_exit)
    announce()
    upkeep = threading.Thread(target=keep_up, args=(home, stopping), daemon=True)
    upkeep.start()
    server.run([listener])
    stopping.set()
    # A thread cannot be interrupted, and what it has not committed was never acknowledged.
    last_resort = threading.Timer(_LAST_WAIT, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()
    upkeep.join()


def keep_up(home: Home, stopping: threading.Event) -> None:
    """Embed what was written, and drop the answers that no retry will ask for any more."""

    def stop_if_asked(done: int, total: int) -> None:
        if stopping.is_set():
            raise CancelledError

    pause, sweep_at, told = _PAUSE, 0.0, ""
    while not stopping.wait(pause):
        pause = _PAUSE_AFTER_FAILURE
        try:
            if time.monotonic() >= sweep_at:
                idempotency.forget_old(home)
                sweep_at = time.monotonic() + _SWEEP_EVERY
            with home.backend.reading() as db:
                status = home.index.status(db)
            # Changing the model is a person's decision, and two servers would undo each other's.
            if status.pending and not status.needs_reindex:
                home.index.embed_pending(stop_if_asked)
            pause, told = _PAUSE, ""
        except CancelledError:
            return
        except Unavailable as error:
            if error.code != told:
                log.warning("Embedding waits. %s", error)
            told = error.code
        except Exception as error:  # noqa: BLE001
            unexpected(error, "the background")
