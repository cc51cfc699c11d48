"""The API's guards, its errors, and what it tells anyone who asks."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from troth.client import operations
from troth.web import guard


def code(response):
    error = response.json()["error"]
    assert error["message"] and error["hint"]
    return response.status_code, error["code"]


def test_an_operation_takes_and_gives_json(http, memory):
    made = http.post("/api/remember", json={"text": "Deploys go out on Tuesdays"}).json()
    assert memory.read(made["id"]).text == "Deploys go out on Tuesdays"
    assert http.post("/api/learnings").json()["total"] == 1


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer troth_sk_wrong", "Basic eDp5"])
def test_loopback_is_no_identity(http, authorization):
    http.headers["Authorization"] = authorization
    for path in (*(f"/api/{name}" for name in operations()), "/v1/agents", "/v1/recall", "/mcp"):
        assert code(http.post(path, json={"nonsense": 1})) == (401, "auth.invalid"), path


@pytest.mark.parametrize("body", [{}, {"wrong": "argument"}])
def test_a_revoked_key_fails_on_its_next_request(http, memory, body):
    http.headers["Authorization"] = f"Bearer {memory.issue_key('bot').key}"
    assert http.post("/api/whoami").json()["name"] == "bot"
    memory.revoke_key("bot")
    assert http.post("/api/whoami", json=body).status_code == 401


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://127.0.0.1:1"])
def test_another_sites_page_is_refused_even_with_a_key(http, served, origin):
    for method in ("POST", "OPTIONS"):
        response = http.request(method, "/api/inbox", headers={"Origin": origin})
        assert code(response) == (403, "request.origin")
        assert not [name for name in response.headers if name.startswith("access-control")]
    assert http.post("/api/inbox", headers={"Origin": served.url}).status_code == 200


def test_only_known_names_and_addresses_are_answered(start_server):
    url = start_server(hosts=["Memory.Example"]).url

    def status(host):
        return httpx2.get(f"{url}/healthz", headers={"Host": host}, verify=False).status_code

    assert {*map(status, ["localhost:1", "[::1]:8", "10.1.2.3", "memory.example:443"])} == {200}
    assert {*map(status, ["evil.example", "localhost.evil.example", "127.0.0.1.x", "["])} == {403}


def test_a_body_past_the_limit_is_refused_however_it_is_sent(http, memory, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BODY", 100_000)
    body = json.dumps({"text": "word " * 30_000}).encode()
    for content in (body, iter([body[:70_000], body[70_000:]])):
        assert code(http.post("/api/remember", content=content)) == (413, "request.too_large")
    assert memory.learnings().total == 0


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b'{"txet": "a"}', b'{"text": 1}', b'{"text": "\xff"}', b'{"text": "\\ud800"}'],
)
def test_a_malformed_body_is_named_as_such(http, body):
    assert code(http.post("/api/remember", content=body)) == (400, "request.invalid")
    assert code(http.post("/v1/assertions", content=body)) == (422, "request.invalid")


def test_deep_nesting_is_refused(http):
    deep = "[" * 200_000 + "]" * 200_000
    assert http.post("/v1/learn", content=f'{{"text": "a", "source": {deep}}}').status_code == 422
    assert http.post("/api/whoami", headers={"Troth-Standpoint": deep[:40_000]}).status_code == 400


def test_unknown_routes_and_methods_get_the_same_envelope(http):
    assert code(http.get("/nothing")) == (404, "request.no_route")
    assert code(http.get("/api/remember")) == (405, "request.no_route")
    assert code(http.post("/api/close")) == (404, "operation.not_found")


def test_a_fault_shows_and_logs_none_of_the_memory(http, monkeypatch, caplog):
    def fail(request, draft, *more):
        raise ValueError(draft.text)

    monkeypatch.setattr("troth.ops.memories.stating.survey", fail)
    response = http.post("/api/remember", json={"text": "Quince jam"})
    assert code(response) == (500, "server.fault")
    assert "ValueError in /api/remember" in caplog.text
    assert "Quince" not in response.text + caplog.text


def test_a_stated_agent_narrows_the_key(http):
    http.headers["Troth-Standpoint"] = '{"agent": "codex"}'
    made = http.post("/api/remember", json={"text": "Use pnpm"}).json()
    assert made["state"] == "held"
    assert http.post("/api/approve", json={"ids": [made["id"]]}).status_code == 403


@pytest.mark.parametrize(
    "stated",
    [
        *(
            {field: name}
            for field in ("agent", "shell")
            for name in ("extractor", " Upkeep", "a+b")
        ),
        {"agent": ""},
        {"local": True},
        {"workarea": "a\0"},
        {"place": ["shop", [], [], True]},
        {"place": ["shop", ["x" * 3000], [], True]},
    ],
)
def test_a_standpoint_is_checked(http, stated):
    http.headers["Troth-Standpoint"] = json.dumps(stated)
    assert http.post("/api/remember", json={"text": "Use pnpm"}).status_code == 400


def test_health_and_metrics_need_no_key_and_show_no_content(http, start_server):
    http.base_url = start_server().url
    http.post("/api/remember", json={"text": "Quince jam"})
    for path in ("/api/quince", "/quince", "/v1/assertions/quince/why"):
        http.request("POST" if "api" in path else "GET", path)
    del http.headers["Authorization"]
    assert [http.get(p).json()["status"] for p in ("/healthz", "/readyz")] == ["ok", "ok"]
    metrics = http.get("/metrics").text
    assert 'troth_requests_total{route="/api/remember",status="200"} 1\n' in metrics
    assert 'troth_request_seconds_count{route="/v1/assertions/{id}/why"} 1\n' in metrics
    assert "troth_embeddings_pending 1\n" in metrics
    assert "quince" not in metrics.lower()


@pytest.mark.sqlite_only
def test_a_server_whose_store_is_broken_is_alive_but_not_ready(http, served, home):
    served.home.close()
    (home / "troth.db").write_bytes(b"not a database" * 1000)
    assert http.get("/healthz").status_code == 200
    assert code(http.get("/readyz")) == (503, "server.not_ready")
    assert "troth_store_up 0\n" in http.get("/metrics").text


def test_an_argument_in_the_address_is_used_or_refused_and_never_ignored(http, memory):
    for name in ("shop", "blog"):
        memory.remember(f"The {name} uses pnpm", workarea=memory.create_workarea(name).path)
    assert http.post("/api/learnings?workarea=shop").json()["total"] == 1
    assert code(http.post("/api/learnings?kind=fact")) == (400, "request.invalid")


def test_slow_reads_do_not_keep_others_waiting(http, monkeypatch):
    assert http.post("/api/brief").json()["total"] == 0
    slow = 6
    all_begun = threading.Barrier(slow, timeout=20)
    monkeypatch.setattr(operations()["brief"], "function", lambda *_, **__: all_begun.wait())
    with ThreadPoolExecutor(slow) as pool:
        answers = pool.map(lambda _: http.post("/api/brief").json(), range(slow))
        assert sorted(answers) == list(range(slow))


def test_reads_are_answered_while_a_write_waits_for_the_lock(http, served, memory):
    with ThreadPoolExecutor(4) as pool, memory.connection.home.writing():
        write = pool.submit(http.post, "/api/remember", json={"about": "ana", "claim": "vegan"})
        while not served.state.turns._writes:
            time.sleep(0.001)
        assert {*pool.map(lambda _: http.post("/api/brief").status_code, range(6))} == {200}
    assert write.result().status_code == 200


def test_a_client_that_offers_http2_is_answered_in_http1(http):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    made = http.post("/api/remember", json={"about": "ana", "claim": "vegan"}, headers=offer)
    assert made.json()["state"] == "approved"
