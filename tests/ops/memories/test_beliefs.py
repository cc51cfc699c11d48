import random
from datetime import UTC, datetime

import pytest
from promises import entries, now, refused, texts

ALICE = "customer:alice"


def state(memory, claim, about=ALICE, **when):
    return memory.believes(about, claim, **when).state


def test_the_four_states(memory):
    assert state(memory, "likes_tea") == "UNKNOWN"
    first = memory.remember(about="Customer: Alice ", claim="Likes Tea")
    assert (state(memory, "likes_tea"), state(memory, "not:likes_tea")) == (
        "BELIEVED_TRUE",
        "BELIEVED_FALSE",
    )
    assert memory.remember(about=ALICE, claim="not:likes_tea").conflicts == [first.id]
    assert state(memory, "likes_tea") == "CONTRADICTED"
    memory.retire(first.id)
    assert (state(memory, "likes_tea"), memory.conflicts().total) == ("BELIEVED_FALSE", 0)


def test_values_oppose_each_other_only_while_both_hold(memory):
    memory.remember(about=ALICE, claim="plan=gold", valid_until="2025-03-01")
    assert not memory.remember(
        about=ALICE, claim="plan=silver", valid_from="1 March 2025"
    ).conflicts
    assert state(memory, "plan=gold", valid_at="2025-02-28T23:59:59Z") == "BELIEVED_TRUE"
    assert state(memory, "plan=gold", valid_at="2025-03-01") == "BELIEVED_FALSE"
    memory.remember(about=ALICE, claim="plan=gold", valid_from="2025-06-01")
    assert state(memory, "plan=gold") == "CONTRADICTED"


def test_a_stale_fact_stops_winning_and_still_answers_for_its_own_time(memory):
    id = None
    for ci, month in (("Jenkins", 1), ("Buildkite", 3), ("Woodpecker", 5)):
        id = memory.remember(f"CI is {ci}", valid_from=f"2025-0{month}-01", supersedes=id).id
    assert texts(memory.search("CI")) == ["CI is Woodpecker"]
    assert texts(memory.search("CI", valid_at="2025-04-01")) == ["CI is Buildkite"]
    assert len(memory.why(id).revisions) == 3


def test_a_change_of_mind_keeps_both_in_history_and_can_be_undone(memory):
    first = memory.remember("I like tabs").id
    second = memory.remember("I dislike tabs", supersedes=first).id
    assert [(m.text, m.state, m.author) for m in memory.why(first).revisions] == [
        ("I like tabs", "retired", "owner"),
        ("I dislike tabs", "approved", "owner"),
    ]
    memory.restore(first)
    assert (texts(memory.learnings()), memory.read(second).state) == (["I like tabs"], "retired")


def test_another_subject_is_no_conflict_and_another_number_is_no_duplicate(memory):
    memory.remember("Staging runs Postgres 15")
    assert memory.remember("Production runs Postgres 16").conflicts == []
    first = memory.remember("Timeout is 30 s")
    second = memory.remember("Timeout is 90 s")
    assert (second.duplicate_of, second.conflicts) == (None, [first.id])
    injected = memory.prompt_context("what is the timeout?").text
    assert all(words in injected for words in ("DISPUTED", "30 s", "90 s"))


def test_a_persons_repeat_reinforces_and_an_agents_echo_is_no_evidence(memory, agent):
    id = memory.remember("Staging uses port 8443").id
    before = memory.read(id).confidence
    assert {agent.remember("Staging uses port 8443").duplicate_of for _ in range(5)} == {id}
    assert (len(memory.why(id).evidence), entries(memory).count("memory.signalled")) == (1, 1)
    assert memory.remember("staging uses port 8443.").duplicate_of == id
    assert len(memory.why(id).evidence) == 2
    assert memory.read(id).confidence > before > memory.feedback(id, "corrected").confidence


def test_sibling_projects_do_not_contradict_each_other(memory):
    for name, plan in (("a", "gold"), ("b", "silver")):
        memory.remember(
            about=ALICE, claim=f"plan={plan}", workarea=memory.create_workarea(name).path
        )
    assert [m.conflicts for m in memory.learnings()] == [[], []]


def test_as_of_counts_approvals_and_a_later_declaration_leaves_the_past_alone(memory, agent):
    id = agent.remember(about=ALICE, claim="vegan").id
    memory.remember(about=ALICE, claim="eats_fish")
    held = now()
    memory.approve(id)
    approved = now()
    declared = memory.oppose("vegan", "Eats Fish")
    assert [state(memory, "vegan", as_of=t) for t in (held, approved, None)] == [
        "UNKNOWN",
        "BELIEVED_TRUE",
        "CONTRADICTED",
    ]
    assert (memory.conflicts().total, memory.conflicts(as_of=approved).total) == (1, 0)
    assert agent.recall(ALICE, as_of=held)[1].labels == ["unreviewed"]
    assert memory.search("vegan", mode="keyword", as_of=held) == []
    memory.retire(declared.id)
    assert state(memory, "vegan") == "BELIEVED_TRUE"


def test_merging_subjects_is_reviewed_and_reversible(memory, agent):
    memory.remember(about=ALICE, claim="vip")
    memory.remember(about="person:a_smith", claim="not:vip")
    merge = agent.merge_subjects(ALICE, "person:a_smith").id
    assert state(agent, "vip") == "BELIEVED_TRUE"
    memory.approve(merge)
    assert [m.belief for m in memory.recall(ALICE)] == ["CONTRADICTED"] * 2
    assert memory.conflicts().total == 1
    memory.retire(merge)
    assert (state(memory, "vip"), memory.recall(ALICE).total) == ("BELIEVED_TRUE", 1)


def test_what_rests_on_a_retired_or_disputed_premise_says_so(memory):
    base = memory.remember(about=ALICE, claim="plan=gold", note="Said on the call").id
    middle = memory.remember("Alice gets phone support", because=[base]).id
    top = memory.remember("Route her tickets to the phone desk", because=[middle]).id
    assert memory.why(top).premises[1].evidence[0].quote == "Said on the call"
    assert memory.why(top).warnings == []
    memory.remember(about=ALICE, claim="plan=free")
    assert memory.why(top).warnings == [f"It rests on {base}, which is disputed."]
    memory.retire(base)
    assert memory.why(top).warnings == [f"It rests on {base}, which was retired."]


def test_a_pair_in_dispute_for_two_causes_is_listed_once(memory):
    gold, silver = (memory.remember(about="ana", claim=f"plan={x}").id for x in ("gold", "silver"))
    memory.link(gold, "contradicts", silver)
    for limit in (None, 1, 2):
        page = memory.conflicts(limit=limit)
        assert (page.total, [each.cause for each in page]) == (1, ["claim"])
    assert memory.conflicts(limit=2, offset=5).total == 1
    assert memory.read(gold).conflicts == [silver]


def test_lists_are_paged_with_true_totals(memory):
    for n in range(60):
        memory.remember(about=ALICE, claim=f"t{n}")
        memory.remember(about=ALICE, claim=f"not:t{n}")
    pages = [memory.recall(ALICE, limit=50, offset=offset) for offset in (0, 50, 100, 150)]
    assert [(len(page), page.total) for page in pages] == [
        (50, 120),
        (50, 120),
        (20, 120),
        (0, 120),
    ]
    assert (len(memory.conflicts()), memory.conflicts(limit=5, offset=58).total) == (60, 60)


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("date.ambiguous", {"text": "x", "valid_from": "01/02/2024"}),
        ("memory.empty", {"text": "  "}),
        ("memory.too_long", {"text": "x " * 500_001}),
        (
            "memory.empty_interval",
            {"text": "x", "valid_from": "2025-01-01", "valid_until": "2025-01-01"},
        ),
        ("memory.not_found", {"text": "x", "because": ["m_000000000000"]}),
        ("claim.incomplete", {"about": ALICE}),
        ("claim.malformed", {"about": ALICE, "claim": "not:"}),
        ("claim.too_long", {"about": ALICE, "claim": "x" * 1001}),
        ("request.invalid", {"text": "x", "confidence": 7}),
        ("request.invalid", {"text": "x", "kind": "rumour"}),
        ("request.invalid", {"text": "\ud800"}),
    ],
)
def test_a_refused_write_leaves_nothing(memory, code, arguments):
    before = entries(memory)
    with refused(code):
        memory.remember(**arguments)
    assert entries(memory) == before


def test_observe_and_learn_yield_the_callers_claims_with_their_quote(memory, agent):
    [seen] = agent.observe("Alice mentioned she prefers email over calls.")
    assert (seen.about, seen.author, seen.state) == ("person:alice", "owner+codex", "held")
    [learned] = agent.learn("The customer wants to upgrade to enterprise.", about=ALICE)
    assert state(agent, learned.claim) == "BELIEVED_TRUE"
    assert state(memory, learned.claim) == "UNKNOWN"
    [evidence] = memory.why(learned.id).evidence
    assert (evidence.source, evidence.quote) == ("agent", learned.quote)
    for text in ("I do not want to cancel.", "Should I cancel?"):
        agent.learn(text, about=ALICE)
        assert state(agent, "intends_to_cancel") != "BELIEVED_TRUE"


CLAIMS = ["plan=gold", "plan=silver", "not:plan=gold", "vip", "not:vip"]
YEARS = range(2018, 2025)


def naive_state(log, claim, valid_at):
    """Replay a log from nothing, keeping for each memory the years in which it holds."""
    drafts, standing = {}, {}
    for step, id, *details in log:
        if step == "propose":
            drafts[id] = details
        elif step == "approve":
            said, begins, ends, replaces = drafts[id]
            standing[id] = said, {y for y in YEARS if (begins or 0) <= y < (ends or 9999)}
            if replaces:
                old, years = standing[replaces]
                standing[replaces] = old, {year for year in years if year < (begins or 0)}
        else:
            del standing[id]
    held = {said for said, years in standing.values() if valid_at in years}
    rivals = {"plan=gold": {"plan=silver", "not:plan=gold"}, "plan=silver": {"plan=gold"}}
    denied = bool(held & rivals.get(claim, {f"not:{claim}"}))
    return [["UNKNOWN", "BELIEVED_FALSE"], ["BELIEVED_TRUE", "CONTRADICTED"]][claim in held][denied]


@pytest.mark.parametrize("seed", range(6))
def test_beliefs_match_a_naive_replay_on_both_clocks(memory, agent, seed):
    chance = random.Random(seed)
    log, moments, held, live = [], [], {}, []

    def year(number):
        return number and datetime(number, 1, 1, tzinfo=UTC)

    def covers(*ids):
        a, b = (next(entry for entry in log if entry[1] == id) for id in ids)
        return a[2] == b[2] and (a[3] or 0) <= (b[3] or 0) and (a[4] or 9999) >= (b[4] or 9999)

    for _ in range(40):
        step = chance.choice(["propose", "propose", "approve", "approve", "retire"])
        if step == "approve" and held:
            id = chance.choice(list(held))
            replaces = held.pop(id)
            if replaces and replaces not in live:
                memory.reject(id)
                continue
            memory.approve(id)
            if not replaces and any(covers(other, id) for other in live):
                continue  # it only reinforced the other
            live = [other for other in live if other != replaces] + [id]
            log.append(("approve", id))
        elif step == "retire" and live:
            id = live.pop(chance.randrange(len(live)))
            memory.retire(id)
            log.append(("retire", id))
        else:
            begins, ends = (chance.choice([None, y]) for y in sorted(chance.sample(YEARS, 2)))
            claim, replaces = chance.choice(CLAIMS), chance.choice([None, None, *live[-2:]])
            result = agent.remember(
                about=ALICE,
                claim=claim,
                valid_from=year(begins),
                valid_until=year(ends),
                supersedes=replaces,
            )
            if not result.duplicate_of:
                held[result.id] = replaces
                log.append(("propose", result.id, claim, begins, ends, replaces))
        moments.append((now(), len(log)))

    seen = set()
    for as_of, length in [*moments[::3], (None, len(log))]:
        for valid_at in YEARS:
            for claim in ("plan=gold", "plan=silver", "vip"):
                answer = state(memory, claim, as_of=as_of, valid_at=year(valid_at))
                assert answer == naive_state(log[:length], claim, valid_at)
                seen.add(answer)
    assert len(seen) >= 3


@pytest.mark.parametrize("change", ["2020-01-01", "2099-01-01"])
def test_restoring_what_was_superseded_from_a_date_leaves_one_version_at_a_time(memory, change):
    old = memory.remember(about="tea", claim="price=10").id
    memory.remember(about="tea", claim="price=12", valid_from=change, supersedes=old)
    memory.restore(old)
    for day in ("2019-01-01", None, "2100-01-01"):
        assert [m.claim for m in memory.recall("tea", valid_at=day)] == ["price=10"]


def test_the_id_of_a_change_is_not_said_to_be_absent(memory):
    id = memory.merge_subjects("ana", "anna").id
    for call in (memory.why, memory.erase):
        with refused("memory.not_found") as caught:
            call(id)
        assert "troth retire" in caught.value.hint


@pytest.mark.parametrize(
    ("about", "claim"), [("staging", "api_token={}"), ("staging_api_token", "{}")]
)
def test_a_secret_is_neither_confirmed_nor_denied(memory, about, claim):
    memory.remember(about=about, claim=claim.format("Zx81kq93LmQ02a"))
    for secret in ("Zx81kq93LmQ02a", "Qm55tr20PwA71b"):
        found = memory.believes(about, claim.format(secret))
        assert (found.state, found.labels) == ("UNKNOWN", ["redacted"])
    assert len(memory.recall(about)) == 1


def test_a_secret_is_not_the_plain_value_that_is_believed(memory):
    memory.remember(about="staging", claim="api_token=none")
    assert memory.believes("staging", "api_token=Zx81kq93LmQ02a").state == "BELIEVED_FALSE"


def test_a_projects_dispute_is_counted_and_listed_alike_from_above(memory):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    for plan in ("gold", "silver"):
        memory.remember(about="ana", claim=f"plan={plan}", workarea="shop")
    for workarea, pairs in ((None, 1), ("shop", 1), ("blog", 0)):
        assert memory.status(workarea=workarea).disputes == pairs
        assert memory.conflicts(workarea=workarea).total == pairs
    assert memory.believes("ana", "plan=gold").state == "UNKNOWN"


def test_what_one_project_declares_opens_no_dispute_in_another(memory):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    for about, claim in (("ana", "vegan"), ("ana", "eats_fish"), ("anna", "not:vegan")):
        memory.remember(about=about, claim=claim, workarea="shop")
    memory.oppose("vegan", "eats_fish", workarea="blog")
    memory.merge_subjects("ana", "anna", workarea="blog")
    assert memory.conflicts().total == 0
    memory.oppose("vegan", "eats_fish", workarea="shop")
    assert memory.conflicts().total == 1
