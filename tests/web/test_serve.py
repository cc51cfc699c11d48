"""`troth serve` as a process."""

import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from systems import needs_signals

from troth.web import server


def test_the_first_run_prints_an_agents_key_and_later_ones_do_not(spawn, troth_command, open_troth):
    with subprocess.Popen([troth_command, "serve", "--port", "0"], stdout=subprocess.PIPE) as first:
        lines = [first.stdout.readline().decode().strip() for _ in range(7)]
        first.terminate()
    settings = dict(line.split("=") for line in lines if line.startswith("OMEM_"))
    assert settings["OMEM_BASE_URL"].startswith("http://127.0.0.1:")
    made = open_troth(settings["OMEM_API_KEY"]).remember("Hi", workarea=settings["OMEM_PROJECT"])
    assert (made.state, made.workarea) == ("held", "universe.owner.omem")
    assert spawn().serving["key"] is None


def test_an_agents_shell_gets_no_first_key(spawn, memory, monkeypatch):
    memory.enrol_host("claude-code")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert spawn().serving["key"] is None
    assert spawn().serving["key"]


def test_an_allowed_name_may_come_with_its_port(spawn):
    url = spawn("--allow-host", "memory.test:8443").serving["url"]
    headers = {"Host": "memory.test:8443"}
    assert httpx2.get(f"{url}/healthz", headers=headers, trust_env=False).status_code == 200


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@needs_signals
def test_a_signal_stops_it_cleanly_with_a_client_still_connected(spawn, reach, number):
    process = spawn()
    reach(process.serving["url"], process.serving["key"]).remember(about="alice", claim="vip")
    process.send_signal(number)
    assert (process.wait(timeout=10), process.stderr.read()) == (0, b"")


@needs_signals
def test_it_stops_while_a_write_is_stuck_and_the_write_goes_to_its_successor(spawn, reach, memory):
    first = spawn()
    url = first.serving["url"]
    agent = reach(url, first.serving["key"])
    agent.whoami()
    with ThreadPoolExecutor(1) as pool:
        with memory.connection.home.writing():
            stuck = pool.submit(agent.create_workarea, "shop")
            with pytest.raises(TimeoutError):
                stuck.result(timeout=0.5)
            first.terminate()
            assert first.wait(timeout=20) == 0
        spawn("--port", url.rpartition(":")[2])
        assert stuck.result().path == "universe.owner.shop"


@pytest.mark.sqlite_only
def test_without_a_server_nothing_is_connected_to(memory, monkeypatch):
    memory.remember("Backups run nightly")
    memory.index()  # the model may be downloaded once
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: tried.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **more: tried.append(address))
    id = memory.remember("Deploys go out on Tuesdays").id
    assert (memory.search("when do we ship a deploy?")[0].id, tried) == (id, [])


def test_a_port_in_use_is_named_and_costs_no_first_key(cli, home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("serve", "--port", taken.getsockname()[1], "--json")
    assert (ran.status, ran.json["error"]["code"]) == (1, "server.port_in_use")
    assert not home.exists()


def test_what_is_written_gets_embedded_with_no_one_asking(http, served, monkeypatch):
    monkeypatch.setattr(server, "_PAUSE", 0.01)
    http.post("/api/remember", json={"text": "Deploys go out on Tuesdays"})
    stopping = threading.Event()
    background = threading.Thread(target=server.keep_up, args=(served.home, stopping))
    background.start()
    for _ in range(600):
        if done := "troth_embeddings_pending 0\n" in http.get("/metrics").text:
            break
        time.sleep(0.05)
    stopping.set()
    background.join()
    assert done


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_mcp_acts_as_an_agent_even_with_a_persons_key(served, owners_key, memory, mode):
    memory.create_workarea("shop")

    async def use():
        headers = {"Authorization": f"Bearer {owners_key}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            transport = streamable_http_client(f"{served.url}/mcp?workarea=shop", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert "memory_search" in [tool.name for tool in (await client.list_tools()).tools]
                written = await client.call_tool("memory_write", {"content": "Use pnpm here"})
                assert not written.is_error, written

    anyio.run(use)
    [held] = memory.inbox()
    assert (held.proposer, held.workarea) == ("owner+mcp", "universe.owner.shop")
