"""OMEM's own SDK against this server, and the faults of OMEM's server that this one lacks."""

import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.client import HTTPException

import omem
import pytest
from promises import entries

ALICE = "customer:alice"


def refusal(call, *arguments, **options):
    with pytest.raises(omem.OmemError) as caught:
        call(*arguments, **options)
    return caught.value.status, caught.value.reason_code


def supersede(sdk, id, claim):
    new = {"agent": "a", "subjects": [ALICE], "proposition": claim}
    return sdk._req("POST", f"/v1/assertions/{id}/supersede", {"new": new})


def test_the_sdk_works_against_troth_serve_with_what_it_printed(spawn):
    serving = spawn().serving
    sdk = omem.Memory(serving["key"], serving["url"], serving["project"])
    annual = sdk.remember("support", ALICE, "prefers_annual_billing", label="Said on the call")
    assert sdk.believes(ALICE, "prefers_annual_billing") == "BELIEVED_TRUE"
    assert sdk.believes(ALICE, "not:prefers_annual_billing") == "BELIEVED_FALSE"
    denial = sdk.remember("sales", ALICE, "not:prefers_annual_billing")
    assert [row["state"] for row in sdk.recall(ALICE)["memories"]] == ["CONTRADICTED"] * 2

    why = sdk.why(annual["id"])
    assert (why["grounded"], why["evidence"]["evidence"]) == (True, "Said on the call")
    assert [(a["agent"], a["grounded"]) for a in why["contradictions"]] == [("sales", "UNGROUNDED")]
    [conflict] = sdk.conflicts()["data"]
    assert [side["assertion"] for side in conflict["sides"]] == [annual["id"], denial["id"]]
    assert [a["id"] for a in sdk.conflict_pairs()[0]["pair"]] == [annual["id"], denial["id"]]

    assert sdk.retract(denial["id"], "sales")["retracted"] == denial["id"]
    assert refusal(sdk.retract, denial["id"]) == (409, "R_REOPEN")
    assert [row["assertion"] for row in sdk.recall(ALICE)["memories"]] == [annual["id"]]
    assert sdk.why(denial["id"])["assertion"]["open"] is False

    [seen] = sdk.observe("support", "Alice mentioned she prefers email over calls.")["memories"]
    assert sdk.believes(seen["subject"], seen["proposition"]) == "BELIEVED_TRUE"
    text = "The customer wants to upgrade to enterprise."
    [learned] = sdk.learn("support", text, about=ALICE)["learned"]
    assert (learned["subject"], learned["evidence"]) == (ALICE, text)
    assert sdk.learn("support", "Should I cancel?", about=ALICE)["learned"] == []
    assert sdk._req("GET", "/v1/health")["ready"]


def test_the_skills_as_of_and_limit_are_honoured(sdk):
    first = sdk.remember("a", ALICE, "vip")
    between = datetime.now(UTC).isoformat()
    sdk.remember("a", ALICE, "likes_tea")

    def recalled(**more):
        answer = sdk._req("POST", "/v1/recall", {"about": ALICE, "agent": "openclaw", **more})
        return [row["proposition"] for row in answer["memories"]], answer["total"]

    assert recalled(limit=1) == (["likes_tea"], 2)
    assert recalled(as_of=between) == recalled(as_of=first["assertion_time"]) == (["vip"], 1)
    assert recalled(as_of="2001-01-01T00:00:00Z") == ([], 0)
    assert refusal(recalled, as_of="03/04/2026") == (422, "date.ambiguous")
    assert refusal(sdk._req, "GET", f"/v1/assertions/{first['id']}/why?as_of=2001-01-01")[0] == 404


def test_a_pack_holds_what_is_named_and_what_is_relevant(sdk):
    sdk.remember("a", ALICE, "vip")
    sdk.remember("a", "customer:bob", "allergic_to_peanuts")
    pack = sdk.recall(context="who has a nut allergy?", entities=[ALICE], limit=2)
    assert [item["proposition"] for item in pack["memories"]] == ["vip", "allergic_to_peanuts"]
    pack = sdk.recall(context="who has a nut allergy?", entities=[ALICE], max_chars=25)
    assert (len(pack["memories"]), len(pack["excluded"])) == (1, 1)


def test_several_subjects_are_one_in_any_order_and_keep_their_spelling(sdk):
    sdk.remember("a", ["Acme-Corp", "person:bo"], "works_at")
    assert sdk.believes(["person:bo", "acme corp"], "works_at") == "BELIEVED_TRUE"
    assert sdk.believes("person:bo", "works_at") == "UNKNOWN"
    assert [a["subjects"] for a in sdk.about("Acme-Corp")] == [["Acme-Corp", "person:bo"]]


def test_events_and_premises_ground_a_claim(sdk):
    sdk._req("POST", "/v1/events", {"id": "ticket:8842", "kind": "ticket", "label": "Asked twice"})
    premise = sdk.remember("a", ALICE, "plan=gold", because=["ticket:8842"])["id"]
    conclusion = sdk.remember("a", ALICE, "gets_phone_support", because=[premise])["id"]
    graph = sdk.why(conclusion)["provenance"]
    edges = [(edge["from"], edge["to"]) for edge in graph["edges"]]
    assert edges == [(conclusion, premise), (premise, "ticket:8842")]
    assert {"id": "ticket:8842", "kind": "event", "label": "Asked twice"} in graph["nodes"]
    sdk.retract(premise)
    assert sdk.why(conclusion)["warnings"] == [f"It rests on {premise}, which was retired."]


def test_superseding_keeps_the_chain(sdk):
    gold = sdk.remember("a", ALICE, "plan_gold")["id"]
    silver = supersede(sdk, gold, "plan_silver")["id"]
    assert sdk.believes(ALICE, "plan_gold") == "UNKNOWN"
    assert [a["id"] for a in sdk.why(silver)["revision_chain"]] == [gold, silver]


def test_a_declared_contradiction_reaches_others_only_after_review(sdk, memory):
    for claim in ("annual", "monthly"):
        memory.remember(about=ALICE, claim=claim, workarea="crm")
    declared = sdk.contradict("annual", "monthly")
    assert sdk.contradict("monthly", "annual") == declared | {
        "token_a": "monthly",
        "token_b": "annual",
    }
    assert sdk.believes(ALICE, "annual") == "CONTRADICTED"
    question = {"subjects": [ALICE], "proposition": "annual"}
    assert sdk._req("POST", "/v1/queries/proposition-state", question)["labels"] == ["unreviewed"]
    assert memory.believes(ALICE, "annual", workarea="crm").state == "BELIEVED_TRUE"
    memory.approve(declared["id"])
    assert memory.believes(ALICE, "annual", workarea="crm").state == "CONTRADICTED"


def test_a_merge_and_a_split_wait_for_a_person(sdk, memory):
    sdk.remember("a", ALICE, "vip")
    sdk.remember("a", "person:a_smith", "not:vip")
    merge = sdk.corefer(ALICE, "person:a_smith", "a")
    assert (merge["review"], sdk.believes(ALICE, "vip")) == ("held", "BELIEVED_TRUE")
    memory.approve(merge["id"])
    assert sdk.believes(ALICE, "vip") == "CONTRADICTED"
    memory.approve(sdk.split(merge["id"], "a")["id"])
    assert sdk.believes(ALICE, "vip") == "BELIEVED_TRUE"


def test_the_project_is_a_workarea_and_the_agent_only_a_label(sdk, memory):
    made = memory.read(sdk.remember("owner", ALICE, "vip")["id"])
    assert (made.workarea, made.author, made.label) == ("universe.owner.crm", "support", "owner")
    sdk.project = memory.create_workarea("blog").path
    assert sdk.believes(ALICE, "vip") == "UNKNOWN"
    sdk.project = memory.issue_key("bob", person="bob").root
    assert refusal(sdk.believes, ALICE, "vip") == (404, "workarea.not_found")


def test_the_count_of_conflicts_is_the_true_one(sdk, served, memory):
    with memory.connection.home.writing():
        for number in range(120):
            memory.remember(about=f"s{number // 2}", claim=f"plan={number % 2}", workarea="crm")
    assert len(sdk.conflicts()["data"]) == 60
    page = sdk._req("GET", "/v1/memory/conflicts?limit=50&offset=20")
    assert (len(page["data"]), page["count"]) == (40, 60)


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"because": ["nothing"]}, "R_DANGLING"),
        ({"because": ["m_000000000000"]}, "memory.not_found"),
        ({"scope": "private"}, "scope.unsupported"),
        ({"scope": "agent:a"}, "scope.unsupported"),
        ({"assertion_time": 1}, "request.invalid"),
        ({"subjects": []}, "R_NO_SUBJECT"),
        *(({"confidence": c}, "request.invalid") for c in (7, "high", float("nan"), "nan")),
    ],
)
def test_a_refused_write_leaves_nothing(sdk, memory, wrong, reason):
    body = {"agent": "a", "subjects": [ALICE], "proposition": "vip", **wrong}
    assert refusal(sdk._req, "POST", "/v1/assertions", body)[1] == reason
    assert (sdk.believes(ALICE, "vip"), memory.inbox().total) == ("UNKNOWN", 0)


def test_one_agents_unreviewed_claim_and_its_successor_are_nothing_to_another(sdk, sdk_of):
    other = sdk_of("sales")
    id = supersede(sdk, sdk.remember("a", ALICE, "plan_gold")["id"], "plan_silver")["id"]
    assert other.believes(ALICE, "plan_silver") == "UNKNOWN"
    assert other.recall(ALICE, agent="a")["memories"] == other.about(ALICE) == []
    for call in (other.why, other.retract, lambda id: supersede(other, id, "plan_free")):
        assert refusal(call, id) == (404, "memory.not_found")
    assert sdk.believes(ALICE, "plan_silver") == "BELIEVED_TRUE"


def test_a_kill_among_writes_loses_none_and_shows_none_to_others(spawn, memory):
    process = spawn()
    sdk = omem.Memory(process.serving["key"], process.serving["url"], "omem", max_retries=0)
    acknowledged, enough = [], threading.Event()

    def write(writer):
        with suppress(omem.OmemError, OSError, HTTPException):
            for number in range(1000):
                made = sdk.remember("a", ALICE, f"fact_{writer}_{number}", auto_create=False)
                acknowledged.append(made["id"])
                if len(acknowledged) > 30:
                    enough.set()

    writers = [threading.Thread(target=write, args=[n]) for n in range(4)]
    for writer in writers:
        writer.start()
    assert enough.wait(30)
    process.kill()
    for writer in writers:
        writer.join()
    sdk.base = spawn().serving["url"]
    assert {row["assertion"] for row in sdk.recall(ALICE)["memories"]} >= set(acknowledged)
    assert memory.recall(ALICE, workarea="omem").total == 0


def forget(sdk, entity):
    return sdk._req("POST", f"/v1/entities/{entity}/forget", {"confirm": entity})


def test_the_journal_records_assertions_retractions_and_erasures(sdk, owners_key, memory):
    before = len(entries(memory))
    sdk.retract(sdk.remember("a", ALICE, "vip")["id"])
    assert refusal(forget, sdk, ALICE)[0] == 403
    sdk.api_key = owners_key
    assert forget(sdk, ALICE)["removed"] == 1
    assert entries(memory)[before:] == ["proposal.made", "proposal.decided", "erased"]


@pytest.mark.parametrize(
    "edit", ["UPDATE memories SET token = 'banned'", "UPDATE evidence SET quote = 'Never said'"]
)
def test_a_claim_or_a_note_edited_in_the_store_fails_verification(sdk, memory, edit):
    sdk.remember("a", ALICE, "vip", label="Said on the call")
    assert memory.verify().ok
    with memory.connection.home.backend.writing() as db:
        db.run(edit)
    assert memory.verify().fault.part == "table"


@pytest.mark.sqlite_only
def test_an_erased_entity_is_in_no_file_and_no_other_note(sdk, http, owners_key, home):
    fact = {"subjects": ["customer:quenby"], "proposition": "owes_zlotys"}
    assert http.post(
        "/v1/assertions?project=crm", json=fact, headers={"Idempotency-Key": "1"}
    ).is_success
    kept = sdk.remember("a", ALICE, "vip", label="Referred by customer:quenby last May")["id"]
    sdk.api_key = owners_key
    forget(sdk, "customer:quenby")
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"zlotys" not in stored and b"quenby" not in stored
    assert "last May" in sdk.why(kept)["assertion"]["label"]


def test_an_agent_cannot_get_itself_a_wider_key(sdk):
    assert refusal(sdk._req, "POST", "/v1/signup", {"email": "owner@example.com"})[0] == 404
    wider = {"name": "me", "role": "admin", "held_by": "human"}
    assert refusal(sdk._req, "POST", "/api/issue_key", wider)[0] == 403


def test_a_readers_key_asks_and_does_not_write(sdk_of, memory):
    memory.remember(about=ALICE, claim="vip", workarea="crm")
    reader = sdk_of("dashboard", role="reader")
    assert reader.believes(ALICE, "vip") == "BELIEVED_TRUE"
    assert refusal(reader.remember, "a", ALICE, "not:vip") == (403, "access.read_only")


def test_a_blank_time_is_now(http, memory):
    memory.remember(about=ALICE, claim="vip")
    assert http.get("/v1/assertions?as_of=").json()["count"] == 1


def test_an_events_id_takes_one_label_in_each_project(sdk, served, memory):
    def record(client, label):
        return client._req("POST", "/v1/events", {"id": "call:1", "kind": "call", "label": label})

    above = omem.Memory(memory.issue_key("above").key, served.url, max_retries=0)
    record(above, "Asked about silver")
    for _ in ("once", "and as a retry"):
        record(sdk, "Asked for gold")
    before = entries(memory)
    assert refusal(record, sdk, "Asked to cancel") == (409, "R_MUTATION")
    assert entries(memory) == before
    id = sdk.remember("a", ALICE, "plan=gold", because=["call:1"])["id"]
    assert sdk.why(id)["evidence"]["evidence"] == "Asked for gold"


def test_splitting_never_retracts_an_assertion(sdk):
    id = sdk.remember("a", ALICE, "plan=gold")["id"]
    assert refusal(sdk._req, "POST", "/v1/coreference/split", {"coreference_id": id})[0] == 422
    assert sdk.believes(ALICE, "plan=gold") == "BELIEVED_TRUE"


def listed(sdk, query):
    return [row["label"] for row in sdk._req("GET", f"/v1/assertions?{query}")["data"]]


def test_assertions_are_listed_by_subject_and_by_agent(sdk):
    sdk.remember("support", ALICE, "plan=gold", label="one")
    sdk.remember("sales", ALICE, "likes_tea", label="two")
    sdk.remember("sales", "customer:bob", "likes_tea", label="three")
    assert listed(sdk, f"subject={ALICE}&open=true") == ["two", "one"]
    assert listed(sdk, "subject=customer:nobody") == []
    assert listed(sdk, "agent=sales") == ["three", "two"]
    assert listed(sdk, f"agent=sales&subject={ALICE}") == ["two"]
    assert listed(sdk, "agent=sales&limit=1&offset=1") == ["two"]


def test_a_stores_keys_that_differ_only_in_case_never_share_a_value(sdk):
    sdk.remember("graph", "lg:notes/Pref", "stored_value", label="first")
    assert listed(sdk, "subject=lg:notes/pref") == []
    assert refusal(sdk.remember, "graph", "lg:notes/pref", "stored_value", label="2")[0] == 409
    assert listed(sdk, "subject=lg:notes/Pref") == ["first"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/v1/assertions?proposition=likes_tea", None),
        ("GET", "/v1/assertions?subject=a&subject=b", None),
        ("GET", "/v1/assertions?subject=", None),
        ("GET", "/v1/assertions?project=", None),
        ("GET", "/v1/assertions?workarea=crm", None),
        ("GET", f"/v1/memory/conflicts?subject={ALICE}", None),
        ("POST", "/v1/recall", {"about": ALICE, "since": "2020-01-01"}),
        ("POST", "/v1/recall", {"about": ALICE, "project": "other"}),
        ("POST", "/v1/learn", {"text": "She prefers tea.", "about": ALICE, "scope": "agent:a"}),
        ("POST", f"/v1/entities/{ALICE}/forget", {"confirm": ALICE, "dry_run": True}),
    ],
)
def test_what_might_narrow_a_request_is_refused_rather_than_ignored(sdk_of, method, path, body):
    sdk = sdk_of("person", held_by="human")
    sdk.remember("support", ALICE, "likes_tea")
    assert refusal(sdk._req, method, path, body)[0] == 422
    assert sdk.recall(ALICE)["count"] == 1


def test_both_forms_of_recall_keep_to_a_date_an_offset_and_a_size(sdk):
    for claim, until in (("likes_tea", None), ("plan=gold", None), ("trial", "2020-01-01")):
        body = {"subjects": [ALICE], "proposition": claim, "valid_until": until}
        sdk._req("POST", "/v1/assertions", body)
    for form in ({"about": ALICE}, {"entities": [ALICE]}):
        for more, count in (
            ({}, 2),
            ({"valid_at": "2019-01-01"}, 3),
            ({"offset": 1}, 1),
            ({"max_chars": 30}, 1),
        ):
            assert len(sdk._req("POST", "/v1/recall", form | more)["memories"]) == count
