"""`troth mcp` as a host meets it: a process of its own, through the SDK's client."""

import json
import os
import re
import subprocess
import sys
from tempfile import TemporaryFile

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, SUPPORTED_PROTOCOL_VERSIONS
from promises import repository
from systems import not_on_windows
from worked import asked, edited, ran, worked

import troth
from troth.mcp.tools import TOOLS

NON_ASCII = "Đã sửa → 完成"


@pytest.fixture
def converse(home, troth_command):
    """Starts a server, and runs `talk(client)` against it."""

    def run(talk, *arguments, cwd=None, client=None, **variables):
        server = StdioServerParameters(
            command=troth_command, args=["mcp", *arguments], env=os.environ | variables, cwd=cwd
        )

        async def session():
            with anyio.fail_after(120):
                async with Client(server, **client or {}) as connected:
                    return await talk(connected)

        return anyio.run(session)

    return run


async def said(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text


def test_a_host_lists_the_tools_and_what_it_writes_waits_for_a_person(converse, memory):
    async def talk(client):
        await said(client, "memory_write", content="Use pnpm here")
        failed = await client.call_tool("memory_read", {"id": "m_000000000000"})
        return {tool.name: tool for tool in (await client.list_tools()).tools}, failed

    listed, failed = converse(talk, "--host", "codex")
    assert listed.keys() == TOOLS.keys()
    assert listed["memory_search"].annotations.read_only_hint
    assert not listed["memory_write"].annotations.read_only_hint
    assert listed["memory_write"].input_schema["required"] == ["content"]
    [proposal] = memory.inbox()
    assert (proposal.state, proposal.proposer) == ("held", "owner+codex")
    error = json.loads(failed.content[0].text)["error"]
    assert failed.is_error and error["code"] == "memory.not_found" and error["hint"]


@pytest.mark.sqlite_only
@not_on_windows("lets no folder be moved or deleted while a file in it is open")
def test_a_running_server_writes_to_the_home_that_replaced_its_own(converse, home):
    async def talk(client):
        for text in ("Use pnpm here", "Lint with ruff"):
            await said(client, "memory_write", content=text)
        home.rename(home.with_name("aside"))
        await said(client, "memory_write", content="Deploy on Tuesdays")

    converse(talk)
    with troth.open(home) as memory:
        assert [proposal.text for proposal in memory.inbox()] == ["Deploy on Tuesdays"]


def test_text_crosses_unchanged_under_a_windows_code_page(converse, memory):
    async def talk(client):
        await said(client, "memory_write", content=NON_ASCII)
        return await said(client, "memory_search", query="完成", mode="keyword")

    assert NON_ASCII in converse(talk, PYTHONIOENCODING="cp1252")
    assert memory.inbox()[0].text == NON_ASCII


@pytest.mark.parametrize("twins", [("a/app", "b/app"), ("x-y", "x/y"), ("前端", "后端")])
def test_a_project_never_sees_its_twin(converse, open_troth, memory, user_home, twins):
    here, twin = (user_home / name for name in twins)
    for folder in (here, twin):
        folder.mkdir(parents=True)
    there = open_troth(cwd=twin, agent="mcp")
    fact = there.remember("The codename is bluefinch")
    memory.approve(fact.id)
    note = there.note("bluefinch ships soon")
    there.edit_scratchpad("add", "ship bluefinch")
    calls = [
        ("memory_search", {"query": "codename", "mode": "keyword"}),
        ("session_search", {"query": "ships", "mode": "keyword"}),
        ("session_search", {"query": "ships", "mode": "keyword", "project": fact.workarea}),
        ("memory_read", {"id": fact.id}),
        ("memory_read", {"id": note.id}),
        ("why", {"id": fact.id}),
        *(("memory_read", {"target": name}) for name in ("long_term", "daily", "scratchpad")),
    ]

    async def talk(client):
        return ["bluefinch" in (await client.call_tool(*call)).content[0].text for call in calls]

    assert not any(converse(talk, cwd=here))
    if twins[0] == "a/app":
        assert all(converse(talk, cwd=twin))


@pytest.mark.sqlite_only
def test_a_damaged_store_reaches_the_model_as_an_error(converse, home):
    home.mkdir()
    (home / "troth.db").write_bytes(b"not a database" * 100)
    result = converse(lambda client: client.call_tool("memory_read", {}))
    assert result.is_error and "store.corrupt" in result.content[0].text


def test_one_call_needs_no_sdk_and_keeps_its_text(home, memory):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "troth", "mcp", "--call", "memory_write"],
        input=("\ufeff" + json.dumps({"content": NON_ASCII}, ensure_ascii=False)).encode(),
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    [proposal] = memory.inbox()
    assert proposal.text == NON_ASCII and proposal.id.encode() in ran.stdout
    assert b"msgspec" in ran.stderr and b"pydantic" not in ran.stderr


@pytest.mark.filterwarnings("ignore:The roots capability")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_server_started_at_home_works_in_the_hosts_root(converse, open_troth, tmp_path, mode):
    folders = [repository(tmp_path / name) for name in ("my shop", "blog")]
    for folder in folders:
        open_troth(cwd=folder).remember(f"Deploy {folder.name} on Tuesdays")
    opened = []

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in opened])

    async def talk(client):
        answers = []
        for now_open in ([], folders[:1], folders[1:]):
            opened[:] = now_open
            text = await said(client, "memory_search", query="deploy", mode="keyword")
            answers.append([folder.name for folder in folders if f"Deploy {folder.name}" in text])
        return answers

    answers = converse(talk, client={"list_roots_callback": roots, "mode": mode})
    assert answers == [[], ["my shop"], ["blog"]]


def test_a_model_reads_the_past_of_its_own_project_alone(converse, open_troth, tmp_path):
    shop, blog = (repository(tmp_path / name) for name in ("shop", "blog"))
    steps = asked("Fix the bluefinch tax"), ran("make bluefinch", "Error: no rates", failed=True)
    steps += edited(f"{shop}/tax.py"), ran("make bluefinch")
    worked(open_troth(cwd=shop), "3f2a9c1e-77", *steps, top=shop)
    calls = [
        ("session_read", {}),
        ("session_read", {"session": "3f2a9c1e", "end": 0}),
        *(("past", asks) for asks in ({"file": "tax.py"}, {"error": "rates"}, {"command": "make"})),
    ]

    async def talk(client):
        return ["bluefinch" in (await client.call_tool(*call)).content[0].text for call in calls]

    assert all(converse(talk, cwd=shop)) and not any(converse(talk, cwd=blog))


def opening(version):
    """What a host of some protocol version sends before it calls a tool."""
    lists = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        host = {"name": "a", "version": "1"}
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": host}
        first = [{"id": 0, "method": "initialize", "params": hello}]
        first.append({"method": "notifications/initialized"})
        return [*first, *({"id": method, "method": method} for method in (*lists, "ping"))]
    meta = {"protocolVersion": version, "clientCapabilities": {}}
    params = {"_meta": {f"io.modelcontextprotocol/{name}": it for name, it in meta.items()}}
    return [{"id": m, "method": m, "params": params} for m in ("server/discover", *lists)]


def exchange(arguments, messages):
    """Sends all the messages at once. Gives the answers by id, and what was imported."""
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
    with TemporaryFile("w+") as log:
        command, pipe = [sys.executable, "-X", "importtime", *arguments], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as server:
            server.stdin.write(lines)
            server.stdin.flush()
            answers = [json.loads(server.stdout.readline()) for m in messages if "id" in m]
            server.stdin.close()
            assert server.stdout.read() == ""
        log.seek(0)
        return {answer["id"]: answer for answer in answers}, log.read()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("version", SUPPORTED_PROTOCOL_VERSIONS)
def test_the_opening_is_answered_as_the_sdk_would_without_loading_it(home, version):
    quick, imported = exchange(["-m", "troth", "mcp"], opening(version))
    sdk, _ = exchange(
        ["-c", "import troth.mcp.server as s; s.Server(None).run()"], opening(version)
    )
    assert quick == sdk and all("result" in answer for answer in quick.values())
    assert not re.search(r"\| +(mcp|pydantic|numpy|troth\.ops)\b", imported)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("version", [SUPPORTED_PROTOCOL_VERSIONS[n] for n in (0, -1)])
def test_the_sdk_takes_over_with_no_answer_lost_or_repeated(home, version):
    messages = opening(version)
    params = messages[-1].get("params", {})
    call = {"id": 7, "method": "tools/call", "params": params | {"name": "conflicts"}}
    later = [call, {"id": 8, "method": "tools/list", "params": params}, {"id": 9, "method": "x"}]
    answers, _ = exchange(["-m", "troth", "mcp"], [*messages, *later])
    assert answers[7]["result"]["content"][0]["text"] == "Nothing found."
    assert answers[8]["result"] == answers["tools/list"]["result"] and "error" in answers[9]
