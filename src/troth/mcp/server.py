"""The MCP server: the tools of `troth.mcp.tools`, over whichever transport runs it."""

import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any, BinaryIO, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from anyio import to_thread
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import (
    CallToolResult,
    InputRequiredResult,
    ListRootsRequest,
    ListRootsResult,
    TextContent,
    Tool,
)

from troth.client import Troth
from troth.mcp import tools
from troth.model.errors import TrothError
from troth.model.spelling import ordinary

_ASKED_AS = "roots"
_ROOTS_SECONDS = 5


class _Wire:
    """As much of a text file as the SDK uses."""

    def __init__(self, lines: Iterator[bytes], outgoing: BinaryIO, greeted: bool) -> None:
        self._lines, self._outgoing = lines, anyio.wrap_file(outgoing)
        self._second_greeting = anyio.Event() if greeted else None

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await to_thread.run_sync(next, self._lines, b""):
            yield line.decode(errors="replace")
            if self._second_greeting:  # so that it is the first thing that the SDK writes
                await self._second_greeting.wait()

    async def write(self, text: str) -> None:
        if self._second_greeting and not self._second_greeting.is_set():
            self._second_greeting.set()
        else:
            await self._outgoing.write(text.encode())

    async def flush(self) -> None:
        await self._outgoing.flush()


class Server(MCPServer[Any]):
    def __init__(
        self, open_memory: Callable[[Context, str | None], Troth], *, asks_roots: bool = False
    ) -> None:
        """`open_memory` is asked on each call, on a worker thread. What it returns is left open.

        With `asks_roots`, it is also given the folder that the host says it is working in.
        """
        super().__init__(
            "troth",
            instructions=tools.INSTRUCTIONS,
            version=version("troth"),
            log_level=None,
            subscriptions=False,
        )
        self._open_memory = open_memory
        self._asks_roots = asks_roots

    def take_over(self, lines: Iterator[bytes], outgoing: BinaryIO, *, greeted: bool) -> None:
        """Serve the rest of a connection. If `greeted`, its first line was answered already."""

        async def run() -> None:
            wire = cast("anyio.AsyncFile[str]", _Wire(lines, outgoing, greeted))
            async with stdio_server(wire, wire) as (read, write):
                options = self._lowlevel_server.create_initialization_options()
                await self._lowlevel_server.run(read, write, options)

        anyio.run(run)

    async def list_tools(self) -> list[Tool]:
        return [Tool.model_validate(tool.definition()) for tool in tools.TOOLS.values()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context | None = None
    ) -> CallToolResult | InputRequiredResult:
        root = await _first_root(context) if context and self._asks_roots else None
        if isinstance(root, InputRequiredResult):
            return root

        def run() -> str:
            memory = self._open_memory(context or Context(mcp_server=self), root)
            return tools.call(memory, name, json.dumps(arguments).encode())

        try:
            text, failed = await to_thread.run_sync(run), False
        except TrothError as error:
            text, failed = json.dumps(error.as_json(), ensure_ascii=False), True
        return CallToolResult(content=[TextContent(type="text", text=text)], is_error=failed)


async def _first_root(context: Context) -> str | InputRequiredResult | None:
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
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError):
            answer = await context.session.send_request(ListRootsRequest(), ListRootsResult)
    roots = answer.roots if isinstance(answer, ListRootsResult) else []
    folders = (ordinary(url2pathname(urlsplit(str(root.uri)).path)) for root in roots)
    return next(filter(os.path.isdir, folders), None)
