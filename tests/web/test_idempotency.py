"""A write that is sent again happens once."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from troth.model.errors import Unavailable
from troth.ops.access import idempotency
from troth.ops.memories import stating

ONCE = {"Idempotency-Key": "first"}
SHOP = {"name": "shop"}


def test_a_retry_gets_the_first_answer_from_any_server(http, start_server):
    first = http.post("/api/create_workarea", json=SHOP, headers=ONCE)
    again = http.post(f"{start_server().url}/api/create_workarea", json=SHOP, headers=ONCE)
    assert (again.status_code, again.content) == (200, first.content)
    assert http.post("/api/create_workarea", json=SHOP).status_code == 409


def test_retries_that_race_write_once(http, served, start_server, memory):
    urls = [served.url, start_server().url] * 6
    body = {"about": "alice", "claim": "vip"}
    with ThreadPoolExecutor(len(urls)) as pool:
        sent = pool.map(lambda u: http.post(f"{u}/api/remember", json=body, headers=ONCE), urls)
        [(status, _)] = {(response.status_code, response.content) for response in sent}
    assert status == 200
    assert len(memory.why(memory.recall("alice")[0].id).evidence) == 1


def test_another_request_under_the_same_key_is_refused(http, memory):
    http.post("/api/create_workarea", json=SHOP, headers=ONCE)
    for path, body, more in (
        ("create_workarea", {"name": "blog"}, {}),
        ("issue_key", SHOP, {}),
        ("create_workarea", SHOP, {"Troth-Standpoint": '{"agent": "codex"}'}),
    ):
        refused = http.post(f"/api/{path}", json=body, headers=ONCE | more)
        assert refused.json()["error"]["code"] == "idempotency.reused"
    assert len(memory.workareas()) == 3


def test_the_query_is_part_of_the_request(http):
    said = {"text": "She likes tea."}
    answers = [http.post(f"/v1/learn?about={who}", json=said, headers=ONCE) for who in "ab"]
    assert [answer.status_code for answer in answers] == [201, 409]


def test_one_keys_answer_is_never_given_to_another(http, memory):
    mine = http.post("/api/remember", json={"text": "Use pnpm"}, headers=ONCE).json()
    http.headers["Authorization"] = f"Bearer {memory.issue_key('bob', person='bob').key}"
    his = http.post("/api/remember", json={"text": "Use pnpm"}, headers=ONCE).json()
    assert his["workarea"] == "universe.bob" and his["id"] != mine["id"]


@pytest.mark.parametrize(
    ("path", "body", "field"), [("issue_key", {"name": "bot"}, "key"), ("login_link", {}, "token")]
)
def test_an_issued_secret_is_not_kept(http, served, path, body, field):
    secret = http.post(f"/api/{path}", json=body, headers=ONCE).json()[field]
    again = http.post(f"/api/{path}", json=body, headers=ONCE)
    assert again.json()["error"]["code"] == "idempotency.secret_not_kept"
    with served.home.backend.reading() as db:
        [kept] = db.column("SELECT body FROM answers")
    assert secret not in kept


def test_a_repeated_erasure_says_that_it_was_done(http, memory):
    asked = {"id": memory.remember("Codename is bluefinch").id}
    first, again = (http.post("/api/erase_stored", json=asked, headers=ONCE) for _ in range(2))
    assert first.json()["memories"] == [asked["id"]]
    assert again.json()["error"]["code"] == "idempotency.receipt_not_kept"


def test_a_write_whose_answer_cannot_be_kept_is_undone(http, memory, monkeypatch):
    def full(*arguments):
        raise Unavailable("store.full", "The disk is full.", "Free some space.")

    body = {"text": "Deploys go out on Tuesdays"}
    with monkeypatch.context() as patch:
        patch.setattr(idempotency.answers, "add", full)
        assert http.post("/api/remember", json=body, headers=ONCE).status_code == 503
    query = {"query": "deploys", "mode": "keyword"}
    assert http.post("/api/search", json=query).json()["results"] == []
    assert http.post("/api/remember", json=body, headers=ONCE).json()["duplicate_of"] is None
    assert len(http.post("/api/search", json=query).json()["results"]) == 1


def test_an_erasure_whose_answer_cannot_be_kept_gives_its_receipt(http, memory, monkeypatch):
    def full(*arguments):
        raise Unavailable("store.full", "The disk is full.", "Free some space.")

    asked = {"id": memory.remember("Codename is bluefinch").id}
    monkeypatch.setattr(idempotency.answers, "add", full)
    receipt = http.post("/api/erase_stored", json=asked, headers=ONCE).json()
    assert receipt["memories"] == [asked["id"]]


def test_what_comes_before_a_write_holds_no_lock(http, memory, monkeypatch):
    survey = stating.survey
    with ThreadPoolExecutor(1) as elsewhere:

        def slowly(*arguments):
            elsewhere.submit(memory.create_workarea, "shop").result(timeout=5)
            return survey(*arguments)

        monkeypatch.setattr(stating, "survey", slowly)
        assert http.post("/api/remember", json={"text": "Use pnpm"}, headers=ONCE).is_success


@pytest.mark.parametrize(("hours", "status"), [(23, 200), (25, 409)])
def test_an_answer_is_kept_for_a_day(http, served, monkeypatch, hours, status):
    http.post("/api/create_workarea", json=SHOP, headers=ONCE)
    later = time.time() + hours * 3600
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        idempotency.forget_old(served.home)
    assert http.post("/api/create_workarea", json=SHOP, headers=ONCE).status_code == status
