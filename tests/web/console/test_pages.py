import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import troth
from troth.web.console import drawing, inbox, pages

PAGES = ["", "/inbox", "/search", "/search?q=a&in=sessions", "/workareas", "/journal?text=1"]
PAGES += ["/sessions", "/agents", "/agents?days=7", "/memories/new"]


def shown(response):
    return " ".join(html.unescape(re.sub("<[^<>]*>", " ", response.text)).split())


def test_every_page_of_an_empty_home_is_served_under_a_strict_policy(owner):
    for path in [*PAGES, "/", "/login", "/nothing"]:
        response = owner.get(f"/ui{path}")
        assert response.status_code == (404 if path == "/nothing" else 200), path
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"


def test_the_overview_and_the_journal_show_no_memory_text_unasked(owner, memory, agent):
    for plan in ("gold", "silver"):
        memory.remember("The zebra plan is " + plan, about="zebra", claim=f"plan={plan}")
    agent.remember("A zebra waits")
    overview = shown(owner.get("/ui"))
    assert "Waiting for review 1 " in overview and "Memories 2 " in overview
    assert "1 pair in dispute" in overview
    assert "zebra" not in overview + owner.get("/ui/journal").text
    assert "The zebra plan is gold" in owner.get("/ui/journal?text=1").text


def test_health_checks_of_a_large_store_wait_to_be_asked(owner, memory, monkeypatch):
    monkeypatch.setattr(pages, "_CHECKED_UNASKED", 0)
    memory.remember("Use pnpm here")
    assert "upkeep checks found nothing" not in shown(owner.get("/ui"))
    assert "upkeep checks found nothing" in shown(owner.get("/ui?check=1"))


def test_activity_counts_only_what_the_reader_sees(memory, agent, member):
    memory.create_workarea("shop")
    ana, now = member("ana", grants=["shop"]), datetime.now(UTC)
    memory.remember("Only the owner sees this")
    ana.approve(agent.remember("Use pnpm here", workarea="shop").id)
    agent.remember("Only the owner reviews this")
    turns = [troth.Turn("user", "Hi", at=now - timedelta(days=days)) for days in (9, 1, 1)]
    memory.add_session("s", turns, workarea="shop")

    def totals(reader):
        days = reader.activity(days=3, workarea="universe")
        return [sum(getattr(day, n) for day in days) for n in ("memories", "waiting", "turns")]

    assert (totals(memory), totals(ana)) == ([2, 1, 2], [1, 0, 0])
    assert [day.day for day in memory.activity() if day.turns] == [
        turns[0].at.date(),
        turns[1].at.date(),
    ]


def test_no_page_shows_what_its_reader_may_not_see(memory, agent, visit, anas_key):
    memory.create_workarea("zebra")
    hidden = memory.remember("The zebra is a secret", workarea="zebra").id
    agent.remember("A zebra waits", workarea="zebra")
    memory.add_session("s", [troth.Turn("user", "a zebra")], workarea="zebra")
    ana = visit()
    ana.log_in(anas_key)
    for path in [*PAGES, "/search?q=secret"]:
        response = ana.get(f"/ui{path}")
        assert response.status_code == 200 and "zebra" not in response.text, path
    absent = ana.get("/ui/memories/m_000000000000").text.replace("m_000000000000", hidden)
    assert ana.get(f"/ui/memories/{hidden}").text == absent


def test_search_keeps_to_the_chosen_workarea_and_reaches_one_in_progress(owner, memory):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
        memory.remember(f"The {name} deploys on Tuesdays", workarea=name)
    memory.set_mode("blog", "in_progress")
    everywhere = shown(owner.get("/ui/search?q=deploys"))
    assert "shop deploys" in everywhere and "blog deploys" not in everywhere
    chosen = owner.get("/ui/search?q=deploys&workarea=universe.owner.blog")
    [address] = re.findall(r'href="(/ui/memories/m_[^"]*)"', chosen.text)
    assert "blog deploys" in shown(owner.get(address))


def test_a_memorys_page_shows_its_grounds_versions_disputes_and_history(owner, memory):
    premise = memory.remember("Mondays are for fixes")
    old = memory.remember("Deploys go out on Mondays")
    new = memory.remember(
        "We ship midweek", supersedes=old.id, because=[premise.id], note="Said so"
    )
    rival = memory.remember("Nothing is ever released")
    memory.approve(memory.link(new.id, "contradicts", rival.id).id)
    page = owner.get(f"/ui/memories/{new.id}").text
    graph = page[page.index("<svg") : page.index("</svg>")]
    for words in ("Said so", "for fixes", "Earlier version · retired", "Disputed by"):
        assert words in graph
    assert "Approved" in page[page.index('class="timeline"') :]


def test_the_tree_shows_grants_and_denials_even_below_an_unread_parent(
    owner, memory, visit, anas_key
):
    memory.create_workarea("shop")
    memory.create_workarea("payroll", parent="shop")
    memory.grant("ana", "shop")
    memory.deny("ana", "payroll")
    assert "shop owner ana payroll owner ana: denied" in shown(owner.get("/ui/workareas"))
    ana = visit()
    ana.log_in(anas_key)
    assert "ana ana owner.shop ana Keys" in shown(ana.get("/ui/workareas"))


def test_the_inbox_shows_every_kind_of_proposal(owner, memory, agent):
    memory.create_workarea("shop")
    first, second = (memory.remember(text).id for text in ("Use pnpm here", "Tabs are wide"))
    agent.retire(first, reason="It moved to bun")
    agent.link(first, "supports", second)
    agent.edit(second, "Tabs are four wide")
    agent.propose_status("shop", "committed")
    agent.remember(about="alice", claim="vip", valid_from="2026-01-01", because=[first])
    page = shown(owner.get("/ui/inbox"))
    for words in ("moved to bun", "supports", "Replaces", "to committed", "from 1 Jan 2026"):
        assert words in page


def test_the_inbox_and_the_journal_are_paged(owner, agent, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE", 2)
    monkeypatch.setattr(pages, "_ENTRIES", 2)
    ids = [agent.remember(about="a", claim=f"c{n}").id for n in range(5)]

    def walk(address, pattern):
        page = owner.get(address).text
        onward = re.findall(r'aria-keyshortcuts="n" href="([^"]*)"', page)
        return re.findall(pattern, page) + (walk(html.unescape(*onward), pattern) if onward else [])

    assert walk("/ui/inbox", r'<article id="(\w+)"') == ids
    assert walk("/ui/journal", r">(m_\w+)<") == ids[::-1]
    emptied = owner.submit("/ui/inbox?offset=4", id=ids[4], decision="reject")
    assert "3–4 of 4" in shown(owner.get(emptied.headers["location"]))


def test_a_refused_bulk_decision_says_why_and_decides_nothing(owner, memory, agent, member):
    memory.create_workarea("shop")
    member("ana", grants=["shop"])
    ids = [
        who.remember(about="a", claim=c, workarea="shop").id
        for who, c in ((agent, "x"), (memory, "y"))
    ]
    refused = owner.submit("/ui/inbox", id=ids, decision="approve", bulk=1)
    assert refused.status_code == 403 and "You proposed this" in refused.text
    assert (refused.text.count(" checked"), len(memory.inbox())) == (2, 2)
    owner.submit("/ui/inbox", id=ids[1], decision="withdraw")
    assert [proposal.id for proposal in memory.inbox()] == ids[:1]


def test_an_agents_key_decides_nothing_here_either(visit, memory, open_troth):
    key, bot = memory.issue_key("bot").key, visit()
    held = open_troth(key).remember("Use pnpm here")
    bot.log_in(key)
    assert bot.submit("/ui/inbox", id=held.id, decision="approve").status_code == 403
    assert memory.read(held.id).state == "held"


@pytest.mark.parametrize("value", ["", "-1", "9" * 30, "²", "\0", "../..", "'\"<zebra>", "9999999"])
def test_odd_parameters_get_a_page_and_no_fault(owner, agent, value):
    held = agent.remember("Use pnpm here").id
    for path, names in {
        "": "workarea check",
        "/inbox": "workarea offset at done of",
        "/search": "workarea q in limit",
        "/journal": "workarea id before text person action after until verify",
        "/sessions": "workarea offset",
        "/session": "id in at start",
        "/agents": "workarea days",
        "/erase": "id session",
    }.items():
        for name in names.split():
            response = owner.get(f"/ui{path}", params={name: value})
            assert response.status_code < 500 and "<zebra>" not in response.text, (path, name)
    for name in ("id", "decision", "text"):
        form = {"id": held, "decision": "edit", "text": "Use bun"} | {name: value}
        assert owner.submit("/ui/inbox", **form).status_code < 500, name


def test_a_fault_gets_a_page_and_its_words_stay_out_of_it(owner, monkeypatch, caplog):
    def fail(*arguments):
        raise ValueError("zebra")

    monkeypatch.setattr(troth.Troth, "keys", fail)
    response = owner.get("/ui/workareas")
    assert response.status_code == 500 and "The server failed." in shown(response)
    assert "ValueError" in caplog.text and "zebra" not in caplog.text + response.text


@given(st.text("ab é.\n"), st.text("ab é.\n"))
def test_marking_differences_loses_nothing(text, other):
    assert "".join(part for part, _ in drawing.differences(text, other)) == text


def test_an_edit_that_makes_a_dispute_says_so(owner, memory, agent):
    memory.remember("Timeout is 30 s")
    id = agent.remember("The wait is longer now").id
    saved = owner.submit("/ui/inbox", id=id, decision="edit", text="Timeout is 90 s")
    assert "It conflicts with another memory" in shown(owner.get(saved.headers["location"]))


def test_a_decision_in_the_console_reaches_the_memory_folder(memory, agent, owner, tmp_path):
    id = memory.remember("Use pnpm").id
    memory.render(tmp_path / "folder")
    owner.submit("/ui/inbox", decision="approve", id=agent.retire(id).id)
    assert (tmp_path / "folder" / "memory_summary.md").read_text() == ""


def test_no_page_gives_advice_for_a_terminal(owner, memory, agent):
    for plan in ("gold", "silver"):
        id = memory.remember(about="alice", claim=f"plan={plan}").id
    responses = [owner.get(f"/ui{path}") for path in [*PAGES, "/session?id=x", "?workarea=x"]]
    responses += [owner.submit(f"/ui/memories/{id}", form="trigger", enforce="deny")]
    assert responses[-1].status_code == 400
    for response in responses:
        page = re.sub(r"(?s)<pre.*?</pre>|<textarea[^>]*>", "", response.text)
        assert not re.search(r"<code>troth|terminal|\s--\w", page), response.url


def test_ones_own_held_claim_is_not_shown_as_believed(owner, memory, member):
    memory.create_workarea("shop")
    member("ana", grants=["shop"])
    id = memory.remember(about="alice", claim="vip", workarea="shop").id
    assert "Belief not until it is reviewed" in shown(owner.get(f"/ui/memories/{id}"))


def test_a_large_store_is_verified_when_an_admin_asks(owner, visit, anas_key, monkeypatch):
    monkeypatch.setattr(pages, "_VERIFIED_UNASKED", 2)
    ana = visit()
    ana.log_in(anas_key)
    assert "Not verified" in shown(owner.get("/ui/journal"))
    assert "Verified just now" in shown(owner.get("/ui/journal?verify=1"))
    assert "An admin can verify" in shown(ana.get("/ui/journal?verify=1"))
