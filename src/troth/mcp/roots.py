"""Which project a host is in, for a server that it started somewhere else."""

import os
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult

from troth.model.spelling import ordinary

_ASKED_AS = "roots"
_SECONDS = 5


async def first_root(context: Context) -> str | InputRequiredResult | None:
    """The first of the host's roots that is a folder here, or the request that asks for them.

    It asks on every call, since a person can open another project in the same window.
    """
    able = context.client_capabilities
    if able is None or able.roots is None:
        return None
    answer = (context.input_responses or {}).get(_ASKED_AS)
    if answer is None and not context.session.can_send_request:
        return InputRequiredResult(input_requests={_ASKED_AS: ListRootsRequest()})
    if answer is None:  # before the protocol of 2026, a server asks in the middle of a call
        with anyio.move_on_after(_SECONDS), suppress(MCPError):
            answer = await context.session.send_request(ListRootsRequest(), ListRootsResult)
    roots = answer.roots if isinstance(answer, ListRootsResult) else []
    folders = (ordinary(url2pathname(urlsplit(str(root.uri)).path)) for root in roots)
    return next(filter(os.path.isdir, folders), None)
