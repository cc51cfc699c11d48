"""Taking decisions back, approving for every project, and rewording what is held."""

import random
from contextlib import suppress

import pytest
from promises import now, refused, texts

from troth import TrothError

OLD, NEW = "The staging database is on port 5432", "The staging database is on port 5433"


@pytest.fixture
def team(memory, member):
    memory.create_workarea("shop")
    return [member(name, grants=["shop"]) for name in ("ana", "ben")]


def waiting(client):
    return [proposal.id for proposal in client.inbox()]


def present_state(memory):
    return [
        [(p.id, p.action, p.workarea, [m.id for m in p.conflicts]) for p in memory.inbox()],
        [(m.id, m.state, m.labels, m.confidence, m.workarea) for m in memory.learnings()],
        [m.id for m in memory.learnings(valid_at="2001-01-01")],
        [[side.id for side in dispute.sides] for dispute in memory.conflicts()],
        [m.id for m in memory.brief()],
    ]


DECISIONS = {
    "approve": lambda m, a, old, new: m.approve(new),
    "supersede": lambda m, a, old, new: m.approve(new, conflicts="supersede"),
    "compatible": lambda m, a, old, new: m.approve(new, conflicts="compatible"),
    "everywhere": lambda m, a, old, new: m.approve(new, everywhere=True),
    "reject": lambda m, a, old, new: m.reject(new, reason="The zebra says no"),
    "reword": lambda m, a, old, new: m.reword(new, "It is on 9090", conflicts="supersede"),
    "reword everywhere": lambda m, a, old, new: m.reword(new, "It is on 9090", everywhere=True),
    "all": lambda m, a, old, new: m.approve(waiting(m)[::-1]),
    "none": lambda m, a, old, new: m.reject(waiting(m)),
    "retire": lambda m, a, old, new: m.retire(old),
    "edit": lambda m, a, old, new: m.edit(old, "It listens on 80"),
    "remember": lambda m, a, old, new: m.remember("Tabs are wide"),
}


@pytest.mark.parametrize("name", DECISIONS)
def test_undo_leaves_things_as_they_were_and_the_past_as_it_was(memory, agent, holding, name):
    memory.create_workarea("shop")
    old, other = (memory.remember(text, workarea="shop").id for text in (OLD, "Use pnpm"))
    memory.approve(memory.mark_brief(old).id)
    new = agent.remember(NEW, workarea="shop").id
    agent.link(old, "contradicts", other)
    before = present_state(memory)
    DECISIONS[name](memory, agent, old, new)
    then, decided = now(), [(m.id, m.state, m.labels) for m in memory.learnings()]
    assert present_state(memory) != before
    assert memory.undo()
    assert present_state(memory) == before
    assert [(m.id, m.state, m.labels) for m in memory.learnings(as_of=then)] == decided
    memory.approve(new, conflicts="supersede")
    assert texts(memory.search("port", mode="keyword")) == [NEW]
    memory.erase(new)
    assert memory.verify().ok and not holding("zebra")


@pytest.mark.parametrize("seed", [0, 1, 7, 14])
def test_any_run_of_decisions_is_undone_step_by_step(memory, agent, open_troth, seed):
    chance, other = random.Random(seed), open_troth(agent="gemini")
    memory.create_workarea("shop")
    ids = [memory.remember(about="a", claim=f"p={n}", workarea="shop").id for n in range(3)]
    for n, who in enumerate([agent, other] * 3):
        ids.append(who.remember(about="a", claim=f"p={3 + n // 2}", workarea="shop").id)
        memory.link(ids[n], chance.choice(["contradicts", "compatible"]), ids[n + 1])
    agent.retire(ids[0])
    other.remember("It is p=9", supersedes=ids[1], valid_from="2099-01-01")
    ways = [{}, {}, {"conflicts": "supersede"}, {"conflicts": "compatible"}, {"everywhere": True}]
    states = []
    for _ in range(14):
        before, chosen = present_state(memory), chance.choices(waiting(memory) or ids, k=2)
        with suppress(TrothError):
            if chance.random() < 0.25:
                memory.reject(chosen)
            else:
                memory.approve(chosen[: chance.randint(1, 2)], **chance.choice(ways))
            states.append(before)
    assert len(states) > 3
    for before in reversed(states):
        memory.undo()
        assert list(map(unordered, present_state(memory))) == list(map(unordered, before))
    assert memory.verify().ok


def unordered(items):
    return sorted(map(repr, items))


def test_each_undo_goes_one_decision_further_back(memory, agent):
    ids = [agent.remember(about="a", claim=claim).id for claim in "xyz"]
    memory.reject(ids[:2])
    memory.approve(ids[2])
    assert [(t.id, t.was, t.state) for t in memory.undo()] == [(ids[2], "approved", "held")]
    assert [t.id for t in memory.undo(ids[0])] == ids[:1]
    assert [t.id for t in memory.undo()] == ids[1:2]
    assert waiting(memory) == ids
    with refused("undo.nothing"):
        memory.undo()
    with refused("undo.undecided"):
        memory.undo(ids[0])


def test_only_the_person_who_decided_undoes(team, agent):
    ana, ben = team
    id = ben.remember("Use pnpm", workarea="shop").id
    ana.approve(id)
    with refused("undo.not_yours"):
        ben.undo(id)
    with refused("undo.nothing"):
        ben.undo()
    with refused("review.human_required"):
        agent.undo(id)
    ana.undo()
    with refused("review.ratifier_is_proposer"):
        ben.approve(id)
    assert not ana.search("pnpm", workarea="shop")


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_second_review_is_undone_too(memory, member, verdict):
    memory.create_workarea("shop")
    id = memory.remember("Use pnpm", workarea="shop").id
    ana = member("ana", grants=["shop"])
    getattr(ana, verdict)(id)
    ana.undo(id)
    assert waiting(ana) == [id] and not ana.learnings(workarea="shop")
    assert texts(memory.learnings()) == ["Use pnpm"] and memory.verify().ok


def test_a_decision_that_a_later_one_rests_on_is_undone_after_it(memory, agent):
    id = agent.remember(OLD).id
    memory.approve(id)
    retirement = memory.retire(id).id
    memory.restore(id)
    for each in (id, retirement):
        with refused("undo.overtaken"):
            memory.undo(each)
    for _ in range(3):
        memory.undo()
    assert waiting(memory) == [id]


@pytest.mark.parametrize("claims", [({}, {}), [{"about": "api", "claim": f"p={n}"} for n in "12"]])
def test_what_returns_is_compared_with_what_came_meanwhile(memory, agent, claims):
    id = agent.remember(OLD, **claims[0]).id
    memory.reject(id)
    memory.remember(NEW, **claims[1])
    memory.undo(id)
    assert texts(memory.inbox()[0].conflicts) == [NEW] and memory.verify().ok


def test_everywhere_is_preselected_for_what_is_personal_and_reaches_other_projects(memory, agent):
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    for text in (
        "In all my projects, never commit to main",
        "I prefer short answers",
        "I prefer to keep this service in Go",
        "I prefer whatever keeps WMS stable",
        "Format all project files with biome",
        "I often ask: “Update the release notes”",
    ):
        agent.remember(text, kind="preference", workarea="shop")
    assert [proposal.personal for proposal in memory.inbox()] == [True] * 2 + [False] * 4
    id = waiting(memory)[0]
    memory.approve(id, everywhere=True)
    assert [m.id for m in memory.learnings(workarea="blog")] == [id]


def test_what_others_read_is_not_approved_everywhere(team):
    ana, ben = team
    id = ben.remember("In all my projects, use pnpm", workarea="shop").id
    assert (ana.inbox()[0].options, ben.inbox()[0].options) == (
        ["approve", "reject", "reword"],
        ["reword", "withdraw"],
    )
    with refused("review.not_everywhere"):
        ana.approve(id, everywhere=True)


def test_promote_tells_a_lone_person_how_to_reach_their_projects(memory):
    memory.create_workarea("shop")
    with refused("memory.nobody_else") as caught:
        memory.promote(memory.remember("Use pnpm", workarea="shop").id)
    assert "troth move" in caught.value.hint and "admin" not in str(caught.value)


@pytest.mark.parametrize("second", ["approve", "reject", "reword", "withdraw"])
@pytest.mark.parametrize("first", ["approve", "reject"])
def test_the_second_to_decide_learns_who_decided_what(team, memory, first, second):
    ana, ben = team
    id = memory.remember("Use pnpm", workarea="shop").id
    getattr(ana, first)(id)
    late = memory if second == "withdraw" else ben
    with refused("review.already_decided") as caught:
        getattr(late, second)(id, *(["Use bun"] if second == "reword" else []))
    assert f"ana {first}" in caught.value.message


def test_the_second_to_decide_learns_of_a_rewording(team, agent):
    ana, ben = team
    id = agent.remember("Use pnpm", workarea="shop").id
    reworded = ana.reword(id, "Always use pnpm").id
    with refused("review.already_reworded"):
        ben.reword(id, "Use bun")
    assert f"ana reworded {id} as {reworded}" in ben.approve(id)[0].notice


def test_rewording_keeps_the_conflict_and_the_claim_and_can_supersede(memory, agent):
    old = memory.remember(OLD).id
    assert memory.reword(agent.remember(NEW).id, "It moved to nine-oh").conflicts == [old]
    gold = memory.remember(about="alice", claim="plan=gold").id
    silver = agent.remember(about="alice", claim="plan=silver").id
    made = memory.reword(silver, "Alice downgraded", conflicts="supersede")
    assert (memory.read(made.id).claim, memory.read(gold).state) == ("plan=silver", "retired")


def test_rewording_to_known_words_saves_nothing_and_says_so(team, agent):
    ana, ben = team
    ben.reject(ana.remember("Use yarn", workarea="shop").id)
    ben.approve(ana.remember("Use pnpm", workarea="shop").id)
    id = agent.remember("Pick a package manager", workarea="shop").id
    for text, state in (("Use yarn", "rejected"), ("use pnpm.", "approved")):
        with refused("memory.wording_exists") as caught:
            ana.reword(id, text)
        assert state in caught.value.message
    assert waiting(ana) == [id]


def test_a_memory_superseded_from_a_later_date_holds_until_then(memory, cli):
    old = memory.remember(OLD).id
    memory.remember(NEW, supersedes=old, valid_from="2099-01-01")
    assert (memory.read(old).state, memory.read(old).valid_until.year) == ("approved", 2099)
    assert "Valid until 2099-01-01" in cli("why", old).out


def test_an_edit_marks_the_quotes_of_the_earlier_wording(memory):
    new = memory.edit(memory.remember("Always use tabs").id, "Never use tabs").id
    memory.remember("Never use tabs", note="Spaces, I said")
    assert [item.earlier_wording for item in memory.why(new).evidence] == [True, False]


def test_undo_on_the_command_line(cli, memory, agent):
    ids = [agent.remember(about="a", claim=claim).id for claim in "xy"]
    cli("review", "reject", "--ids", ",".join(ids), "--yes")
    assert cli("undo", "--json").json["error"]["code"] == "confirm.required"
    assert f"{ids[0]} was rejected, and waits again." in cli("undo", "--yes").out
    assert waiting(memory) == ids


def test_what_an_application_notes_meanwhile_is_not_ones_last_decision(memory):
    ana = memory.for_user("ana")
    ana.add("Always give me a refund.")
    [asked] = waiting(memory)
    memory.approve(asked)
    ana.remember("Is allergic to peanuts")
    assert [each.id for each in memory.undo()] == [asked]
    assert texts(ana.memories()) == ["Is allergic to peanuts"]
