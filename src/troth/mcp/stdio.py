"""MCP on standard input and output.

Codex starts its first turn without the tools of a server that is slow to list them, and the SDK
takes most of a second to import. So the handshake and the lists are answered here. The first
message of any other kind hands the connection to the SDK for good.
"""

import os
from collections.abc import Callable
from importlib.metadata import version
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from troth.mcp import tools

if TYPE_CHECKING:
    from troth.mcp.server import Server

# A version that is not here is left to the SDK, which is slower and still right.
_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


class _Message(msgspec.Struct):
    jsonrpc: str
    method: str
    id: int | str | msgspec.UnsetType = msgspec.UNSET
    params: dict[str, Any] | None = None


def serve(server: Callable[[], "Server"]) -> None:
    """`server` is called only once there is something that the SDK must answer."""
    incoming, outgoing = _take_streams()
    handshake: list[bytes] = []  # which the SDK must see too, to know what the host can do
    for line in incoming:
        try:
            message = msgspec.json.decode(line, type=_Message)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            break
        if message.id is msgspec.UNSET:
            if message.method != "notifications/initialized" or not handshake:
                break
            handshake.append(line)
        elif message.jsonrpc == "2.0" and (result := _result(message, bool(handshake))) is not None:
            answer = {"jsonrpc": "2.0", "id": message.id, "result": result}
            outgoing.write(msgspec.json.encode(answer) + b"\n")
            outgoing.flush()
            if message.method == "initialize":
                handshake.append(line)
        else:
            break
    else:
        return
    server().take_over(chain(handshake, [line], incoming), outgoing, greeted=bool(handshake))


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """From now on a stray print, or a child process, cannot disturb the conversation."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _result(message: _Message, greeted: bool) -> dict[str, Any] | None:
    """What the SDK would answer, or None to let it."""
    method, params = message.method, message.params or {}
    if not isinstance(meta := params.get("_meta", {}), dict):
        return None
    if method == "initialize":
        match params:
            case {"capabilities": dict(), "clientInfo": {"name": str(), "version": str()}}:
                if not greeted and (asked := params.get("protocolVersion")) in _WITH_HANDSHAKE:
                    return {**_offer(), "protocolVersion": asked, "serverInfo": _identity()}
        return None
    asked = meta.get(f"{_META}protocolVersion")
    if greeted and asked is None:
        return {} if method == "ping" else _listed(method)
    if greeted or asked != _STATELESS or type(meta.get(f"{_META}clientCapabilities")) is not dict:
        return None
    is_discovery = method == "server/discover"
    result = {**_offer(), "supportedVersions": [_STATELESS]} if is_discovery else _listed(method)
    uncached = {"cacheScope": "private", "ttlMs": 0, "resultType": "complete"}
    return result and result | uncached | {"_meta": {f"{_META}serverInfo": _identity()}}


def _listed(method: str) -> dict[str, Any] | None:
    if method == "tools/list":
        return {"tools": [tool.definition() for tool in tools.TOOLS.values()]}
    return {_EMPTY_LISTS[method]: []} if method in _EMPTY_LISTS else None


def _offer() -> dict[str, Any]:
    fixed = {"listChanged": False}
    able = {"prompts": fixed, "resources": fixed | {"subscribe": False}, "tools": fixed}
    return {"capabilities": able, "instructions": tools.INSTRUCTIONS}


def _identity() -> dict[str, str]:
    return {"name": "troth", "version": version("troth")}
