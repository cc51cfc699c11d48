from urllib.parse import quote

import pytest

from troth import TrothError

CHAT = {"messages": [{"role": "user", "content": "I'm allergic to peanuts."}]}


def test_an_application_names_its_user_in_a_header(http, memory):
    memory.set_policy("user-facts")
    ana = {"Troth-User": quote("ana+1@example.com/é")}
    assert (
        http.post("/api/user_add", json=CHAT, headers=ana).json()["results"][0]["state"]
        == "approved"
    )
    assert "peanuts" in http.post("/api/user_context", headers=ana).json()
    assert "peanuts" in memory.for_user("ana+1@example.com/é").context()
    assert http.post("/api/user_context", headers={"Troth-User": "ben"}).json() == ""
    for headers, code in (({}, "user.required"), ({"Troth-User": ""}, "user.id_invalid")):
        assert http.post("/api/user_context", headers=headers).json()["error"]["code"] == code
    assert http.post("/api/search", json={"query": "x"}, headers=ana).status_code == 403


def test_a_limited_key_reaches_only_its_users_routes(http, memory):
    memory.for_user("ben").remember("Their locker is 12")
    key = http.post("/api/user_issue_key", headers={"Troth-User": "ana"}).json()["key"]
    ana = {"Authorization": f"Bearer {key}"}
    assert (
        http.post("/api/user_search", json={"query": "locker"}, headers=ana).json()["results"] == []
    )
    as_ben = http.post("/api/user_memories", headers=ana | {"Troth-User": "ben"})
    assert as_ben.json()["error"]["code"] == "user.key_limited"
    for path in ("/api/search", "/api/inbox", "/api/keys", "/v1/recall", "/mcp"):
        assert http.post(path, json={}, headers=ana).status_code == 403, path


def test_one_users_idempotency_key_never_gives_anothers_answer(http, memory):
    keys = [memory.for_user(id).issue_key().key for id in ("ana", "ben")]
    headers = [{"Authorization": f"Bearer {key}", "Idempotency-Key": "1"} for key in keys]
    first, second, again = (
        http.post("/api/user_add", json=CHAT, headers=each).json()
        for each in (*headers, headers[0])
    )
    assert first == again != second


def test_the_handle_is_the_same_from_afar(served, owners_key, reach, memory):
    memory.set_policy("user-facts")
    ana = reach(served.url, owners_key).for_user("ana\0\ud800 ")
    [said] = ana.add("I live in Oslo.", metadata={"channel": "chat"})
    assert [hit.id for hit in ana.search("Oslo", filters={"channel": "chat"})] == [said.id]
    assert ana.export() == memory.for_user(ana.id).export()
    assert ana.why(said.id).review.policy == "user-facts"
    limited = reach(served.url, ana.issue_key().key)
    assert "Oslo" in limited.for_user(ana.id).context("Where?")
    assert ana.forget().memories == [said.id]
    with pytest.raises(TrothError, match="revoked"):
        limited.for_user(ana.id).memories()


def test_only_the_applications_key_imports_for_a_user(http, memory):
    offers = {"offers": [{"text": "Is a VIP", "quotes": ["x"], "kind": "fact", "source": "mem0"}]}
    own = {"Authorization": f"Bearer {memory.for_user('ana').issue_key().key}"}
    assert http.post("/api/user_import", json=offers, headers=own).status_code == 403
    answer = http.post("/api/user_import", json=offers, headers={"Troth-User": "ana"})
    assert answer.json()["proposed"] == 1
    memory.approve(source="mem0")
    assert [len(memory.for_user(id).memories()) for id in ("ana", "ben")] == [1, 0]
