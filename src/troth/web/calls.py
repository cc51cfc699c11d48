"""From a request to a caller, and from what the caller did to a response."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from troth.model.access import SERVICES
from troth.model.errors import Invalid, Unauthenticated
from troth.model.workarea import parse_name
from troth.ops.access.idempotency import once
from troth.runtime import users
from troth.runtime.caller import Caller, Standpoint
from troth.runtime.place import Place
from troth.store.sqlite import SqliteBackend

T = TypeVar("T")

_SMALL_BODY = 64 * 1024
_IDEMPOTENCY_KEY = re.compile(r"[ -~]{1,255}")
# Apart, so that writes queueing for the store's lock never keep a read waiting.
_READERS = ThreadPoolExecutor(8, "troth-read")
_WRITERS = ThreadPoolExecutor(8, "troth-write")
_TURN_SECONDS = 0.25

_Name = Annotated[str, Meta(max_length=4096)]


class Stated(Struct, forbid_unknown_fields=True):
    """The Troth-Standpoint header. It can narrow what the key allows, and never widen it."""

    workarea: _Name | None = None
    place: Place | None = None
    agent: _Name | None = None
    shell: _Name | None = None


def caller_of(request: Request, *, workarea: str | None = None, agent: str | None = None) -> Caller:
    """Whoever the request says it is. `authenticate`, and every operation, checks that."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated(
            "auth.invalid", "The request has no key.", "Send `Authorization: Bearer KEY`."
        )
    stated = _stated(request.headers.get("troth-standpoint", "{}"))
    standpoint = Standpoint(
        workarea or stated.workarea,
        stated.place,
        _host(stated.agent) or agent,
        _host(stated.shell),
        _user(request.headers.getlist("troth-user")),
    )
    return Caller(request.app.state.home, secret, standpoint, local=False)


def check_query(request: Request, *names: str) -> None:
    """Refuse what would be passed over, since whoever sent it may have meant it as a filter."""
    for name, value in request.query_params.multi_items():
        if name not in names:
            takes = f"It takes {', '.join(names)}."
            raise Invalid("request.invalid", f"This address takes no {name[:80]!r}.", takes)
        if len(set(request.query_params.getlist(name))) > 1:
            raise Invalid("request.invalid", f"{name} has several values.", "Give it once.")
        if name in ("project", "workarea") and not value:
            raise Invalid("request.invalid", f"{name} is empty.", "Name one, or leave it out.")


def _stated(header: str) -> Stated:
    try:
        stated = msgspec.json.decode(header, type=Stated)
        if "\\u0000" in header:
            raise ValueError("it holds a NUL")
        if place := stated.place:
            if place.is_project and not place.aliases:
                raise ValueError("a project needs an alias")
            if any(len(alias.encode()) > 2000 for alias in (*place.aliases, *place.inside)):
                raise ValueError("an alias takes up to 2,000 bytes")
    except (ValueError, msgspec.DecodeError) as error:
        raise Invalid(
            "request.invalid",
            f"The Troth-Standpoint header is wrong: {str(error)[:200]}.",
            'Send JSON, such as {"workarea": "shop", "agent": "codex"}.',
        ) from error
    return stated


def _user(headers: list[str]) -> str | None:
    if len(headers) > 1:
        raise Invalid("request.invalid", "Troth-User has several values.", "Give it once.")
    return users.spelled(users.read(headers[0])) if headers else None


def _host(name: str | None) -> str | None:
    host = None if name is None else parse_name(name, "host")
    if host in SERVICES:
        raise Invalid("name.invalid", f"{host} is Troth's own name.", "Give the agent another.")
    return host


def authenticate(caller: Caller) -> None:
    with caller.reading():
        pass


async def in_thread(work: Callable[[], T], *, writes: bool = False) -> T:
    return await asyncio.get_running_loop().run_in_executor(_WRITERS if writes else _READERS, work)


class Turns:
    """While a write is under way, reads run one at a time.

    Threads share one interpreter, so after each statement a writer waits for every running read,
    and all other writers wait for it.
    """

    def __init__(self) -> None:
        self._few, self._one = asyncio.Semaphore(4), asyncio.Lock()
        self._writes = 0

    async def write(self, work: Callable[[], T]) -> T:
        self._writes += 1
        try:
            return await in_thread(work, writes=True)
        finally:
            self._writes -= 1

    async def read(self, work: Callable[[], T]) -> T:
        async with self._few, self._one if self._writes else nullcontext():
            running = asyncio.get_running_loop().run_in_executor(_READERS, work)
            await asyncio.wait([running], timeout=_TURN_SECONDS)
        return await running  # a slow read goes on without its turn


async def answer(
    request: Request,
    caller: Caller,
    work: Callable[[Caller, bytes], object],
    *,
    writes: bool,
    stepwise: bool = False,
    erases: bool = False,
    brief: bool = False,
) -> bytes:
    """Run `work` on the request's body, and give its result as JSON.

    `brief` work reads a few rows by key, which takes less time than changing threads does.
    """
    headers = request.headers
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _SMALL_BODY:
        await in_thread(lambda: authenticate(caller))  # a stranger's body is never held in memory
    body = await request.body() or b"{}"
    name = headers.get("idempotency-key") if writes else None
    if name is not None and not _IDEMPOTENCY_KEY.fullmatch(name):
        raise Invalid(
            "request.invalid",
            "An Idempotency-Key takes 1 to 255 ASCII characters.",
            "Use a random id, such as a UUID.",
        )

    def run() -> bytes:
        if name:
            asked = b"%s?%s\n%s" % (request.scope["raw_path"], request.scope["query_string"], body)
            return once(
                caller, name, asked, lambda one: work(one, body), stepwise=stepwise, erases=erases
            )
        # An operation checks the key in its own transaction, so a known key needs no second one.
        if stepwise or not caller.was_valid():
            authenticate(caller)
        try:
            return msgspec.json.encode(work(caller, body))
        finally:
            if not caller.is_identified:
                authenticate(caller)

    turns: Turns = request.app.state.turns
    if writes:
        return await (in_thread(run, writes=True) if stepwise else turns.write(run))
    if not (brief and len(body) < 1024):
        return await turns.read(run)
    # SQLite's readers wait for no writer and no network.
    return run() if isinstance(caller.home.backend, SqliteBackend) else await in_thread(run)


def json_response(body: bytes, status: int = 200) -> Response:
    return Response(body, status, {"cache-control": "no-store"}, "application/json")
