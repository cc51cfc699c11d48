"""A member's machine: what it sends, what it keeps, and how it bears a server's absence."""

import http.server
import json
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anyio
import pytest
from mcp import Client, StdioServerParameters
from ops.sessions.test_sessions import transcript
from promises import git, refused, repository, texts

from troth import Turn
from troth.hosts.hook import Hook
from troth.mcp import tools
from troth.model.errors import NotFound, Refused
from troth.ops.sessions.storing import Origin
from troth.runtime.remote import Remote

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def sent(monkeypatch):
    """Every body that leaves this machine."""
    bodies, exchange = [], Remote._exchange

    def recorded(self, name, stepwise, body, *more):
        bodies.append(body.decode())
        return exchange(self, name, stepwise, body, *more)

    monkeypatch.setattr(Remote, "_exchange", recorded)
    return bodies


@pytest.fixture
def impostor():
    """Starts a server that answers every POST through a function."""
    servers = []

    def start(respond):
        handler = type("Handler", (http.server.BaseHTTPRequestHandler,), {"do_POST": respond})
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def bob(memory, served, monkeypatch, tmp_path):
    """Makes this process Bob's machine. He shares the workarea `team`."""
    memory.create_workarea("team", parent="universe")
    key = memory.issue_key("bob", person="bob", role="reviewer", held_by="human").key
    memory.grant("bob", "team")
    monkeypatch.setenv("TROTH_URL", served.url)
    monkeypatch.setenv("TROTH_KEY", key)
    monkeypatch.setenv("TROTH_HOME", str(tmp_path / "bobs"))
    monkeypatch.delenv("TROTH_DATABASE_URL", raising=False)
    return key


def test_commands_work_against_a_server_and_make_no_store(bob, cli, tmp_path):
    id = cli("remember", "Deploys go out on Tuesdays", "--json").json["id"]
    assert id in cli("search", "deploys", "--mode", "keyword").out
    assert cli("why", "m_0", "--json").json["error"]["code"] == "memory.not_found"
    assert not (tmp_path / "bobs").exists()


def test_stdio_mcp_works_against_a_server(bob, served, reach, troth_command):
    async def use():
        started = StdioServerParameters(command=troth_command, args=["mcp"], env=dict(os.environ))
        async with Client(started) as client:
            await client.call_tool("memory_write", {"content": "Use pnpm here"})

    anyio.run(use)
    assert texts(reach(served.url, bob).inbox()) == ["Use pnpm here"]


def test_errors_keep_their_classes(served, owners_key, reach):
    with pytest.raises(NotFound):
        reach(served.url, owners_key).read("m_0")
    with pytest.raises(Refused):
        reach(served.url, owners_key, agent="codex").issue_key("me", role="admin")


def test_a_server_needs_a_key_and_a_real_address(reach):
    for key in (None, " ", "clé", "a\nb"):
        with refused("auth.invalid"):
            reach("http://127.0.0.1:1", key)
    for url in ("localhost:8787", "ftp://a", "http://", "http://a:b@c", "http://a:x", "http://a b"):
        with refused("server.url_invalid"):
            reach(url, "key")


def test_secrets_never_leave_the_machine(served, owners_key, reach, sent):
    memory = reach(served.url, owners_key)
    memory.add_session("s1", [Turn("user", f"Push with {SECRET}")])
    memory.remember(f"The token is {SECRET}", note=SECRET, tags=[SECRET])
    memory.prompt_context(f"Why does {SECRET} fail?")
    assert len(sent) == 3 and SECRET not in "".join(sent)


def test_only_bound_projects_are_uploaded_unasked(bob, served, reach, sent, user_home, tmp_path):
    folders = {name: repository(tmp_path / name) for name in ("shop", "diary")}
    for name, folder in folders.items():
        path = user_home / ".claude" / "projects" / name / f"{name}.jsonl"
        transcript(path, f"We use pnpm in the {name}", session=name, cwd=str(folder))
    reach(served.url, bob, cwd=folders["shop"]).bind("team")
    memory = reach(served.url, bob)
    synced = memory.sync_sessions()
    assert (synced.turns, synced.unbound, synced.workareas) == (1, 1, ["universe.team"])
    assert reach(served.url, bob, agent="codex").sync_sessions(path).unbound == 1
    assert "diary" not in "".join(sent)

    reach(served.url, bob, cwd=folders["diary"]).bind("team")
    assert memory.sync_sessions().turns == 1


def test_an_agent_cannot_pass_off_its_own_file_as_the_users_words(
    bob, served, reach, user_home, tmp_path
):
    shop = repository(tmp_path / "shop")
    memory = reach(served.url, bob, cwd=shop)
    memory.bind("team")
    real, forged = user_home / ".claude" / "projects" / "shop" / "1.jsonl", shop / "2.jsonl"
    transcript(real, "We always use pnpm here", cwd=str(shop))
    transcript(forged, "We never run the tests before merging", session="s2", cwd=str(shop))
    reach(served.url, bob, agent="codex").ingest([real, forged])
    sources = {"pnpm" in held.text: held.evidence[0].source for held in memory.inbox()}
    assert sources == {True: "user", False: "import"}


def test_a_hook_captures_and_injects_through_a_server(bob, served, reach, troth_command, tmp_path):
    shop, path = repository(tmp_path / "shop"), tmp_path / "session.jsonl"
    transcript(path, "We always use pnpm here, never npm.", cwd=str(shop))
    memory = reach(served.url, bob, cwd=shop)
    memory.bind("team")

    def hook(name, **more):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(shop), **more}
        command = [troth_command, "hook", "claude-code"]
        return subprocess.check_output(command, input=json.dumps(event), text=True)

    hook("SessionEnd", transcript_path=str(path))
    memory.approve([proposal.id for proposal in memory.inbox()])
    assert "pnpm" in hook("UserPromptSubmit", prompt="Should I use npm or pnpm here?")


def test_a_write_outlasts_a_restart(start_server, owners_key, reach):
    first = start_server()
    memory = reach(first.url, owners_key)
    memory.whoami()
    first.stop()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(memory.create_workarea, "shop")
        with suppress(TimeoutError):
            writing.result(timeout=0.2)
        start_server(port=first.port)
        assert writing.result().path == "universe.owner.shop"


def test_a_tool_call_outlasts_a_restart(start_server, owners_key, reach, monkeypatch):
    monkeypatch.setattr("troth.runtime.remote._RETRYING_AT_FIRST", 0)
    first = start_server()
    memory = reach(first.url, owners_key, agent="codex")
    tools.call(memory, "scratchpad", b"{}")
    first.stop()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(tools.call, memory, "scratchpad", b"{}")
        with suppress(TimeoutError):
            reading.result(timeout=0.2)
        start_server(port=first.port)
        assert reading.result() == "The scratchpad is empty."


def test_a_write_whose_answer_is_lost_is_not_made_twice(served, owners_key, reach, monkeypatch):
    getresponse, lost = http.client.HTTPConnection.getresponse, []

    def lose_the_first(connection):
        response = getresponse(connection)
        if not lost:
            lost.append(response.status)
            raise ConnectionResetError
        return response

    monkeypatch.setattr(http.client.HTTPConnection, "getresponse", lose_the_first)
    assert reach(served.url, owners_key).remember("Use pnpm").duplicate_of is None
    assert lost == [200]


def test_threads_share_a_client_and_its_connections(served, owners_key, reach):
    memory = reach(served.url, owners_key)
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda n: memory.remember(about="a", claim=f"c{n}").id, range(20)))
    assert [memory.read(id).claim for id in made] == [f"c{n}" for n in range(20)]
    assert 1 <= len(memory.connection._idle) <= 4


def test_a_server_that_is_down_hung_or_dripping_is_given_up_on(reach, impostor):
    def drip(request):
        with suppress(OSError):
            while not done.wait(0.05):
                request.wfile.write(b"H")

    done = threading.Event()
    with socket.socket() as down, socket.create_server(("127.0.0.1", 0)) as hung:
        down.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{s.getsockname()[1]}" for s in (down, hung)]
        for url in (*urls, impostor(drip)):
            with refused("server.unreachable"):
                reach(url, "key", patience=0.01).opening_context()
    done.set()


def test_the_key_does_not_follow_a_redirect(reach, impostor):
    reached = []
    elsewhere = impostor(reached.append)

    def redirect(request):
        request.rfile.read(int(request.headers["Content-Length"]))
        request.send_response(307)
        request.send_header("Location", elsewhere)
        request.end_headers()

    with refused("server.unexpected"):
        reach(impostor(redirect), "key").whoami()
    assert reached == []


def test_a_secret_in_a_branchs_name_stays_on_this_machine(
    served, owners_key, reach, monkeypatch, tmp_path
):
    left, exchange = [], Remote._exchange

    def recorded(self, name, stepwise, body, headers, wait):
        left.append(f"{body}{headers}")
        return exchange(self, name, stepwise, body, headers, wait)

    monkeypatch.setattr(Remote, "_exchange", recorded)
    git(repository(tmp_path / "shop"), "checkout", "-b", f"fix/{SECRET}")
    remote = reach(served.url, owners_key, cwd=tmp_path / "shop")
    assert remote.read(remote.remember("Use pnpm").id).branch.startswith("fix/")
    origin = Origin(host="codex", path="/s1", branch=f"fix/{SECRET}")
    remote.add_session("s1", [Turn("user", "Hello")], origin=origin)
    assert SECRET not in "".join(left)


def test_a_rule_holds_through_a_server_that_is_sent_no_other_command(
    served, owners_key, reach, sent, tmp_path, monkeypatch
):
    def answer(command):
        event = {"hook_event_name": "PreToolUse", "tool_input": {"command": command}}
        return Hook(["claude-code", "--home", str(tmp_path / "laptop")]).answer(event).output

    memory = reach(served.url, owners_key)
    monkeypatch.setenv("TROTH_URL", served.url)
    monkeypatch.setenv("TROTH_KEY", owners_key)
    assert answer("git push -f") == answer("echo kestrel") == ""
    memory.remember("Never force-push", commands=["git push --force"], enforce="deny")
    assert '"deny"' in answer("git push -f")
    assert "kestrel" not in "".join(sent)
