"""Every method of OMEM's SDK, its `wrap` and its LangGraph store, against this server."""

import asyncio
import inspect
from typing import TypedDict

import omem
import pytest
from langgraph.graph import START, StateGraph
from omem.integrations.langgraph_store import OmemStore
from promises import entries

ALICE = "customer:alice"
SAID = "Alice mentioned she prefers email over calls."


def approve_all(memory):
    memory.approve([proposal.id for proposal in memory.inbox()])


def test_each_method_works_or_is_refused_by_name(sdk, memory):
    gold = sdk.remember("a", ALICE, "plan=gold", label="On the invoice")["id"]
    free = sdk.remember("b", ALICE, "plan=free")["id"]
    merge = sdk.corefer(ALICE, "person:ali", "a")["id"]
    memory.approve(merge)
    checks = {
        "ensure_agent": lambda: sdk.ensure_agent("a")["stored"] is False,
        "ensure_entity": lambda: sdk.ensure_entity(ALICE)["stored"] is False,
        "believes": lambda: sdk.believes(ALICE, "plan=gold") == "CONTRADICTED",
        "about": lambda: [a["id"] for a in sdk.about(ALICE)] == [free, gold],
        "why": lambda: sdk.why(gold)["evidence"]["evidence"] == "On the invoice",
        "recall": lambda: sdk.recall(ALICE)["count"] == 2,
        "brief": lambda: sdk.brief(about=ALICE)["summary"]["conflicts"] == 2,
        "agent": lambda: sdk.agent("a").brief(about=ALICE)["context"]["agent"] == "a",
        "conflicts": lambda: sdk.conflicts()["count"] == 1,
        "conflict_pairs": lambda: len(sdk.conflict_pairs()) == 1,
        "changes": lambda: len(sdk.changes(0)["appeared"]) == 2,
        "health": lambda: (
            sdk.health()
            == {
                "total_assertions": 2,
                "grounding_coverage": 0.5,
                "provenance_coverage": 0.5,
                "unresolved_conflicts": 1,
                "unreviewed": 2,
            }
        ),
        "remember": lambda: sdk.remember("a", [ALICE, "org:acme"], "works_at_acme")["open"],
        "graph": lambda: sdk.graph(ALICE)["edges"][0]["dst"] == "org:acme",
        "retract": lambda: sdk.retract(free)["retracted"] == free,
        "observe": lambda: sdk.observe("a", SAID)["memories"],
        "timeline": lambda: [event["label"] for event in sdk.timeline()] == [SAID],
        "learn": lambda: sdk.learn("a", "She wants to upgrade.", about=ALICE)["learned"],
        "contradict": lambda: sdk.contradict("annual", "monthly")["review"] == "held",
        "contradictions": lambda: sdk.contradictions()["data"][0]["token_b"] == "monthly",
        "corefer": lambda: sdk.corefer("a:one", "a:two", "a")["review"] == "held",
        "split": lambda: sdk.split(merge, "a")["split"] == merge,
    }
    for name, check in checks.items():
        assert check(), name

    def methods(owner):
        return {n: m for n, m in inspect.getmembers(owner, inspect.ismethod) if n[0] != "_"}

    others = [(name, call) for name, call in methods(sdk).items() if name not in checks]
    assert (len(checks), len(others)) == (22, 27)
    for name, call in [*others, *(("healing", call) for call in methods(sdk.healing).values())]:
        needed = [p for p in inspect.signature(call).parameters.values() if p.default is p.empty]
        with pytest.raises(omem.OmemError, match=f"does not support OMEM's `{name}`") as caught:
            call(*([["uses", "fwd"]] if p.name == "when" else "xx" for p in needed))
        assert (caught.value.status, caught.value.reason_code) == (404, "omem.unsupported")


def test_declaring_an_agent_or_an_entity_does_not_claim_to_have_made_one(http, memory):
    before = entries(memory)
    for path in ("/v1/agents", "/v1/entities"):
        answer = http.post(path, json={"id": ALICE, "label": "Alice"})
        assert (answer.status_code, answer.json()["stored"]) == (200, False)
    assert entries(memory) == before


def wrapped(sdk, name, reply=lambda prompt: "Noted."):
    prompts = []

    def agent(prompt):
        prompts.append(prompt)
        return reply(prompt)

    return omem.wrap(agent, sdk, name, fail="closed"), prompts


def test_wrap_shows_both_sides_of_a_dispute(sdk):
    sdk.remember("support", ALICE, "prefers_annual_billing")
    sdk.remember("sales", ALICE, "not:prefers_annual_billing")
    agent, prompts = wrapped(sdk, "support")
    assert agent("Does Alice prefer annual billing?").memory_status == "ok"
    assert "Also on record: not:prefers_annual_billing (per sales)" in prompts[0]
    assert "Also on record: prefers_annual_billing (per support)" in prompts[0]


def test_wrap_learns_for_its_own_agent_alone(sdk, sdk_of):
    question = "Does Alice prefer email or calls?"
    support, _ = wrapped(sdk, "support")
    result = support(SAID)
    [learned] = result.observed["memories"]
    assert (result.observe_status, learned["scope"]) == ("observed", "agent:support")
    assert support(question).memory_status == "ok"
    sales, _ = wrapped(sdk, "sales")
    assert sales(question).memory_status == "empty"
    assert wrapped(sdk_of("another"), "support")[0](question).memory_status == "empty"
    assert sdk.recall(learned["subject"], agent="sales")["memories"] == []
    assert sdk.brief(about=learned["subject"], agent="sales")["summary"]["total_included"] == 0
    assert sdk.changes(0, viewer="sales")["quiet"]
    with pytest.raises(omem.OmemError, match="There is no"):
        sdk._req("GET", f"/v1/assertions/{learned['assertion']}/why?viewer=sales")

    sales(SAID)
    assert (sales(question).memory_status, support(question).memory_status) == ("ok", "ok")
    assert sdk.recall(learned["subject"], agent="billing")["count"] == 0
    sdk.remember("billing", learned["subject"], learned["proposition"])
    assert sdk.recall(learned["subject"], agent="billing")["count"] == 1


def test_a_private_claim_disputes_nothing_for_another_agent(sdk):
    [seen] = sdk.observe("support", SAID, scope="agent:support")["memories"]
    sdk.remember("sales", seen["subject"], f"not:{seen['proposition']}")
    [item] = sdk.recall(entities=[seen["subject"]], agent="sales")["memories"]
    assert (item["status"], item["conflicts"]) == ("BELIEVED_TRUE", [])
    assert [sdk.conflicts(viewer)["count"] for viewer in ("sales", "support")] == [0, 1]


def test_an_agents_echo_of_the_envelope_is_not_observed(sdk):
    sdk.remember("a", ALICE, "prefers_annual_billing")
    agent, prompts = wrapped(sdk, "support", lambda prompt: prompt)
    agent("Does Alice prefer annual billing?")
    assert "OMEM MEMORY" in prompts[0] and "OMEM" not in sdk.timeline()[0]["label"]


@pytest.mark.parametrize("reviewed", [False, True])
@pytest.mark.parametrize("holder", ["agent", "human"])
def test_the_langgraph_store_reads_its_own_writes(sdk_of, memory, holder, reviewed):
    store, space = OmemStore(sdk_of("graph", held_by=holder)), ("users", "Ana-B")

    def step(value):
        store.delete(space, "pref") if value is None else store.put(space, "pref", value)
        for review in (False, reviewed):
            if review and memory.inbox().total:
                approve_all(memory)
            item = store.get(space, "pref")
            assert (item and item.value) == value
            assert [each.value for each in store.search(space)] == ([value] if value else [])

    for value in ({"n": 1}, {"n": 2, "text": "té\n"}, {"n": 1}, None, {"n": 3}, None, {"n": 3}):
        step(value)
    store.put(("users", "bo"), "pref", {"n": 4})
    assert store.list_namespaces() == [space, ("users", "bo")]
    assert [item.namespace for item in store.search(("users",), filter={"n": 3})] == [space]
    assert asyncio.run(store.aget(space, "pref")).value == {"n": 3}


def test_an_approved_value_does_not_return_while_its_end_waits_for_review(sdk, memory):
    store = OmemStore(sdk)
    store.put(("a",), "k", {"n": 1})
    approve_all(memory)
    store.put(("a",), "k", {"n": 2})
    store.delete(("a",), "k")
    assert store.get(("a",), "k") is None
    store.put(("a",), "k", {"n": 3})
    assert [item.value for item in store.search(("a",))] == [{"n": 3}]


def test_a_compiled_graph_remembers_between_runs(sdk):
    class State(TypedDict):
        visits: int

    def count(state, *, store):
        before = store.get(("visits",), "ana")
        visits = (before.value["n"] if before else 0) + 1
        store.put(("visits",), "ana", {"n": visits})
        return {"visits": visits}

    graph = StateGraph(State).add_node(count).add_edge(START, "count")
    graph = graph.compile(store=OmemStore(sdk))
    assert [graph.invoke({"visits": 0})["visits"] for _ in range(3)] == [1, 2, 3]


def test_changes_says_what_came_what_went_and_how(sdk, memory):
    gold, tea, vip = (sdk.remember("a", ALICE, c)["id"] for c in ("plan=gold", "tea", "vip"))
    since = sdk.changes(0)["as_of"]
    assert sdk.changes(since)["quiet"] and sdk.changes(0)["since"] == 0
    new = {"agent": "b", "subjects": [ALICE], "proposition": "plan=free"}
    free = sdk._req("POST", f"/v1/assertions/{gold}/supersede", {"new": new})["id"]
    sdk.retract(tea)
    denial = sdk.remember("b", ALICE, "not:vip")["id"]
    memory.approve(sdk.corefer(ALICE, "person:ali", "a")["id"])
    diff = sdk.changes(since)
    assert [a["id"] for a in diff["appeared"]] == [denial, free]
    assert {a["id"]: a["how"] for a in diff["closed"]} == {gold: "superseded", tea: "withdrawn"}
    assert diff["closed"][1]["superseded_by"] == {"id": free, "proposition": "plan=free"}
    assert diff["new_conflicts"] == [{"pair": [vip, denial], "propositions": ["vip", "not:vip"]}]
    assert diff["identity"] == {"merged": [[ALICE, "person:ali"]], "split": []}
    sdk.retract(denial)
    assert sdk.changes(diff["as_of"])["resolved_conflicts"] == diff["new_conflicts"]


def test_the_graph_follows_relations_to_a_depth(sdk):
    sdk.remember("a", ["person:Bo", "company:acme"], "rel_works_at_acme")
    sdk.remember("a", ["company:acme", "product:crm"], "uses")
    sdk.remember("a", ["person:Bo", "company:beta"], "not:works_at")

    def edges(depth):
        found = sdk.graph("person:Bo", depth)["edges"]
        return [(e["src"], e["relation"], e["dst"], e["directed"]) for e in found]

    assert edges(1) == [("person:Bo", "works_at", "company:acme", True)]
    assert edges(2)[1:] == [("company:acme", "uses", "product:crm", False)]
    assert [node["hops"] for node in sdk.graph("person:Bo", 9)["nodes"]] == [0, 1, 2]


def test_the_timeline_has_this_projects_events_in_order(sdk, memory):
    sdk._req("POST", "/v1/events", {"id": "t:1", "kind": "ticket", "label": "Asked twice"})
    sdk.observe("a", SAID)
    first, second = sdk.timeline()
    assert (first["id"], first["kind"], first["label"]) == ("t:1", "ticket", "Asked twice")
    assert second["kind"] == "observation"
    sdk.project = memory.create_workarea("blog").path
    assert sdk.timeline() == []
