import json
import subprocess
import time

import pytest

from troth.ops.access import logins
from troth.web import console

PRIVATE = [r for r in console.ROUTES if r.path not in ("/", "/ui/login", "/ui/static/{name}")]


@pytest.fixture
def name(served):
    """Of the login's cookie."""
    return f"troth_login_{served.port}"


def test_every_page_needs_a_login_even_on_loopback(visit, name):
    stranger = visit(cookies={name: "made-up"})
    for route in PRIVATE:
        response = stranger.request(min(route.methods), route.path_format)
        assert response.status_code == 303, route
        assert response.headers["location"].startswith("/ui/login"), route
    assert len(PRIVATE) > 5
    assert visit().get("/", follow_redirects=True).url.path == "/ui/login"


@pytest.mark.parametrize("key", ["", " ", "troth_sk_wrong", "é\0"])
def test_a_wrong_key_is_refused_and_not_shown_back(visit, key):
    response = visit().log_in(key)
    assert (response.status_code, "set-cookie" in response.headers) == (401, False)
    assert "troth_sk_wrong" not in response.text


def test_a_strangers_long_form_is_refused(visit):
    assert visit().log_in("k" * 20_000).status_code == 400


def test_neither_the_cookie_nor_the_store_holds_what_would_log_in(visit, anas_key, served, name):
    ana = visit()
    cookie = ana.log_in(f" {anas_key}\n").headers["set-cookie"]
    assert ana.logged_in
    assert {"HttpOnly", "SameSite=lax", "Path=/ui"} <= set(cookie.split("; "))
    assert anas_key not in cookie and "Secure" not in cookie
    with served.home.backend.reading() as db:
        [kept] = db.rows("SELECT * FROM logins")
    assert ana.cookies[name] not in str(kept) and anas_key not in str(kept)
    as_key = {"Authorization": f"Bearer {ana.cookies[name]}"}
    assert ana.post("/api/whoami", headers=as_key).status_code == 401


def test_the_cookie_is_secure_behind_tls(visit, anas_key):
    response = visit(headers={"X-Forwarded-Proto": "https"}).log_in(anas_key)
    assert "Secure" in response.headers["set-cookie"]


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/ui/search?q=a", "/ui/search?q=a"), ("//a.invalid/ui", "/ui"), ("/ui\r\nX: 1", "/ui")],
)
def test_a_login_returns_only_to_a_page_of_the_console(visit, anas_key, wanted, reached):
    assert visit().log_in(anas_key, next=wanted).headers["location"] == reached


def test_a_login_holds_on_another_server_and_logout_ends_it_on_both(visit, anas_key, start_server):
    first = visit()
    first.log_in(anas_key)
    copied = visit(cookies=dict(first.cookies))
    other = start_server()
    second = visit(
        other.url, cookies={f"troth_login_{other.port}": next(iter(first.cookies.values()))}
    )
    assert second.logged_in and copied.logged_in
    second.submit("/ui/logout")
    assert not (second.logged_in or copied.logged_in)


def test_logging_out_ends_all_of_the_keys_logins_and_links(visit, owner, anas_key, open_troth):
    first, second, link = visit(), visit(), open_troth(anas_key).login_link()
    for browser in (first, second):
        browser.log_in(anas_key)
    first.submit("/ui/logout")
    assert owner.logged_in and not second.logged_in
    assert visit().get("/ui/login", params={"link": link.token}).status_code == 401


def test_two_consoles_on_one_machine_keep_separate_logins(owner, anas_key, start_server):
    other = start_server().url
    owner.post(f"{other}/ui/login", data={"key": anas_key})
    assert "<b>ana</b>" in owner.get(f"{other}/ui").text and "<b>owner</b>" in owner.get("/ui").text


def test_revoking_a_key_ends_its_logins_and_links(visit, anas_key, memory, open_troth):
    ana, link = visit(), open_troth(anas_key).login_link()
    ana.log_in(anas_key)
    memory.revoke_key("ana")
    assert not ana.logged_in
    assert visit().get("/ui/login", params={"link": link.token}).status_code == 401


def test_logins_and_links_expire_and_are_swept(visit, anas_key, link, served, name, monkeypatch):
    ana, now = visit(), time.time()
    token = ana.log_in(anas_key).cookies[name]
    copied = visit(headers={"Cookie": f"{name}={token}"})  # whatever a browser's clock says
    monkeypatch.setattr(time, "time", lambda: now + logins.SECONDS["login link"] + 5)
    assert visit().get(link).status_code == 401 and copied.logged_in
    monkeypatch.setattr(time, "time", lambda: now + logins.SECONDS["login"] + 5)
    assert not copied.logged_in
    visit().log_in(anas_key)
    with served.home.backend.reading() as db:
        assert db.value("SELECT COUNT(*) FROM logins") == 1


def test_a_link_works_once_and_is_no_cookie(visit, link, name):
    assert not visit(cookies={name: link.rpartition("=")[2]}).logged_in
    first, second = visit(), visit()
    first.head(link)
    assert (first.get(link).status_code, second.get(link).status_code) == (303, 401)
    assert first.logged_in and not second.logged_in


def test_a_link_on_another_site_asks_first(visit, link):
    visitor = visit()
    asked = visitor.get(link, headers={"Sec-Fetch-Site": "cross-site"})
    assert "Use this link" in asked.text and not visitor.logged_in
    visitor.post("/ui/login", data={"link": link.rpartition("=")[2]})
    assert visitor.logged_in


def test_a_form_from_elsewhere_changes_nothing(owner, visit, anas_key, agent, memory):
    form = {"id": agent.remember("Use pnpm here").id, "decision": "approve"}
    ana = visit()
    ana.log_in(anas_key)
    anas_token = ana.get("/ui").text.split('name="csrf" value="')[1][:64]
    for csrf in ("", "é", anas_token):
        assert owner.post("/ui/inbox", data=form | {"csrf": csrf}).status_code == 403
    owner.get("/ui/inbox", params=form)
    token = owner.get("/ui").text.split('name="csrf" value="')[1][:64]
    for header in ({"Origin": "http://a.invalid"}, {"Origin": "null"}, {"Host": "a.invalid"}):
        sent = owner.post("/ui/inbox", data=form | {"csrf": token}, headers=header)
        assert sent.status_code == 403
    assert len(memory.inbox()) == 1
    assert owner.post("/ui/inbox", data=form | {"csrf": token}).status_code == 303
    assert len(memory.inbox()) == 0


def test_ui_serves_the_local_person(home, troth_command, visit):
    with subprocess.Popen([troth_command, "ui", "--json"], stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            assert "<b>owner</b>" in visit().get(url, follow_redirects=True).text
        finally:
            process.terminate()
    assert process.returncode == 0


def test_ui_gives_a_member_a_link_to_their_server(cli, served, anas_key, visit, monkeypatch):
    monkeypatch.setenv("TROTH_URL", served.url)
    url = cli("ui", "--json", key=anas_key).json["url"]
    with served.home.backend.reading() as db:
        assert url.rpartition("=")[2] not in str(db.rows("SELECT * FROM logins"))
    assert "<b>ana</b>" in visit().get(url, follow_redirects=True).text


def test_ui_gives_no_link_to_an_agent_or_its_shell(cli, memory, monkeypatch):
    refused = cli("ui", "--json", key=memory.issue_key("bot").key)
    assert refused.json["error"]["code"] == "key.human_required"
    memory.enrol_host("claude-code")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert cli("ui", "--json").json["error"]["code"] == "key.human_required"
