import msgspec

import troth


def test_the_timeline_pages_through_everything_once(cli, memory):
    with memory.connection.home.writing():
        for number in range(120):
            memory.remember(about=f"s{number}", claim="up")
    whole, paged, options = cli("timeline", "--limit", 999, "--json").json, [], []
    while True:
        page = cli("timeline", "--limit", 70, "--json", *options).json
        paged += page["results"]
        if not page["before"]:
            break
        options = ["--before", page["before"]]
    assert paged == whole["results"] and len(paged) == 243
    assert paged[-1]["action"] == "home.created"


def test_one_memorys_timeline_runs_from_its_proposal_to_its_end(memory, agent):
    id = agent.remember("Use pnpm", valid_from="2024-03-01").id
    memory.remember("Lint with ruff")
    memory.approve(id)
    memory.feedback(id, "reinforced")
    memory.retire(id)
    assert [(entry.actor, entry.detail) for entry in memory.timeline(id=id)][::-1] == [
        ("owner+codex", "add, from 2024-03-01"),
        ("owner", "approved"),
        ("owner", "reinforced"),
        ("owner", "retire"),
        ("owner", "approved, retire, self-signed"),
    ]


def test_hidden_and_absent_look_the_same(memory, agent, member, repeated, wait):
    shop, secret = (memory.create_workarea(name).path for name in ("shop", "secret"))
    bob = member("bob", role="writer", grants=[shop])
    memory.approve(known := agent.remember("The timeout is 30 s", workarea=shop).id)

    def seen():
        calls = (bob.graph, bob.diagnostics, bob.plan_maintenance, bob.procedures, bob.patches)
        return msgspec.json.encode(
            [bob.timeline(), bob.handoff(workarea=shop), *(call(workarea=shop) for call in calls)]
        )

    before = seen()
    agent.remember("The timeout is 90 s", workarea=shop, because=[known])
    agent.retire(known)
    memory.note("Bob is slow", workarea=shop)
    memory.edit_scratchpad("add", "Talk to Bob", workarea=shop)
    repeated("Use pnpm", "Always use pnpm", workarea=secret)
    memory.maintain()
    memory.curate()
    member("carol", grants=[secret])
    assert seen() == before


def test_the_timeline_names_no_author_in_universe(memory, member):
    ann, bob = member("ann", grants=["universe"]), member("bob")
    bob.approve(id := ann.promote(ann.remember("Use pnpm").id).id)
    assert [entry.actor for entry in memory.timeline(id=id)] == ["bob", None]


def test_the_graph_holds_each_kind_of_relation(memory):
    memory.add_session("s", [troth.Turn("user", "We always use pnpm here")])
    memory.extract_sessions()
    memory.approve(said := memory.inbox()[0].id)
    old = memory.remember("Deploy on Tuesdays").id
    new = memory.remember("Deploy on Fridays", supersedes=old, because=[said]).id
    gold, tin = (memory.remember(about="ana", claim=f"plan={p}").id for p in ("gold", "tin"))
    memory.approve(memory.link(gold, "supports", said).id)
    graph = memory.graph()
    assert {msgspec.structs.astuple(edge) for edge in graph.edges} == {
        (said, "said_in", "s_1"),
        (new, "supersedes", old),
        (new, "rests_on", said),
        (tin, "disputes", gold),
        (gold, "supports", said),
    }
    assert {node.id for node in graph.nodes} == {said, old, new, gold, tin, "s_1"}
    assert memory.graph(limit=1).omitted == 2


def test_words_stay_words_in_mermaid(cli, memory):
    memory.remember('a"] --> b["<script>`x`\nclick a "javascript:1"')
    _, node = cli("graph", "--format", "mermaid", "--text").out.splitlines()
    assert node.count('"') == 2 and not {"`", "<", ">"} & set(node.partition("<br>")[2])
