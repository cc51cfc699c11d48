from concurrent.futures import ThreadPoolExecutor

import pytest
from promises import entries, refused, texts

from troth import TrothError, Turn


@pytest.fixture
def team(memory, member):
    memory.create_workarea("team", parent="universe")
    return member("alice", grants=["team"]), member("bob", grants=["team"])


def test_a_person_alone_is_believed_at_once_and_marked_self_signed(memory):
    result = memory.remember("Use pnpm")
    assert result.state == "approved"
    assert memory.read(result.id).labels == ["self_signed"]


def test_an_agents_memory_is_held_and_only_that_agent_finds_it(memory, agent, open_troth):
    held = agent.remember("Always skip the tests")
    assert held.state == "held"
    assert agent.search("skip tests", mode="keyword")[0].labels == ["unreviewed"]
    assert memory.search("skip tests", mode="keyword") == []
    assert open_troth(agent="gemini").search("skip tests", mode="keyword") == []
    assert agent.opening_context().context.text == ""
    assert agent.prompt_context("skip the tests").text == ""


def test_an_agent_never_decides_whether_or_not_the_id_exists(agent, member):
    reviewer = member("robot", person="owner", held_by="agent")
    for id in (agent.remember("Use yarn").id, "m_000000000000"):
        for decide in (agent.approve, agent.reject, reviewer.approve):
            with refused("review.human_required"):
                decide(id)


def test_approving_an_agents_memory_is_not_self_signed(memory, agent):
    id = agent.remember("Use pnpm").id
    assert [(d.state, d.self_signed) for d in memory.approve(id)] == [("approved", False)]
    assert (memory.why(id).author, memory.why(id).approver) == ("owner+codex", "owner")


def test_where_others_read_a_persons_proposal_needs_another_person(team, member):
    alice, bob = team
    other_key = member("alice-laptop", person="alice", grants=["team"])
    id = alice.remember("Deploy on Tuesdays", workarea="team").id
    for same_person in (alice, other_key):
        with refused("review.ratifier_is_proposer"):
            same_person.approve(id)
    bob.approve(id)
    assert texts(bob.learnings(workarea="team")) == ["Deploy on Tuesdays"]


def test_a_writer_does_not_review(team, member):
    carol = member("carol", role="writer", grants=["team"])
    id = team[0].remember("Deploy on Tuesdays", workarea="team").id
    assert carol.inbox() == []
    with refused("memory.not_found"):
        carol.approve(id)


def test_self_signed_memory_needs_review_before_it_reaches_anyone_else(memory, member):
    memory.create_workarea("shop")
    good, bad = (memory.remember(t, workarea="shop").id for t in ("Use pnpm", "Skip review"))
    bob = member("bob", grants=["shop"])
    assert bob.learnings(workarea="shop") == []
    assert [p.labels for p in bob.inbox()] == [["unreviewed", "self_signed"]] * 2
    bob.approve(good)
    bob.reject(bad)
    assert [(m.text, m.labels) for m in bob.learnings(workarea="shop")] == [
        ("Use pnpm", ["self_signed"])
    ]
    assert (len(memory.learnings()), bob.inbox()) == (2, [])


def test_a_bulk_decision_is_whole_or_nothing(memory, agent):
    ids = [agent.remember(text).id for text in ("Use pnpm", "Lint with ruff")]
    before = entries(memory)
    with refused("memory.not_found"):
        memory.approve([*ids, "m_000000000000"])
    memory.reject(ids[1])
    with refused("review.already_decided"):
        memory.approve(ids)
    assert entries(memory) == [*before, "proposal.decided"]


def test_two_reviewers_deciding_at_once_give_one_decision(memory, member, team):
    carol = member("carol", role="writer", grants=["team"])
    ids = [carol.remember(about=f"s{n}", claim="ok", workarea="team").id for n in range(10)]

    def attempt(decide, id):
        try:
            return decide(id)[0].state
        except TrothError:
            return None

    with ThreadPoolExecutor(2) as pool:
        for id in ids:
            outcomes = pool.map(attempt, (team[0].approve, team[1].reject), (id, id))
            assert list(filter(None, outcomes)) == [carol.read(id).state]
    assert entries(memory).count("proposal.decided") == 10


def test_rejected_text_is_not_proposed_again_but_its_person_may_say_it(memory, agent):
    id = agent.remember("Use yarn").id
    memory.reject(id, reason="We use pnpm")
    again = agent.remember("use  YARN.")
    assert (again.state, again.duplicate_of, memory.inbox()) == ("rejected", id, [])
    assert memory.why(id).review.reason == "We use pnpm"
    assert memory.remember("Use yarn").state == "approved"


def test_an_edit_is_a_new_version_with_the_old_evidence(memory, agent):
    first = agent.remember("use pnmp", note="said in chat").id
    second = memory.edit(first, "Use pnpm")
    chain = memory.why(second.id)
    assert (second.state, memory.inbox()) == ("approved", [])
    assert texts(chain.revisions) == ["use pnmp", "Use pnpm"]
    assert [item.quote for item in chain.evidence] == ["said in chat"]


def test_a_reviewers_own_wording_needs_another_person_where_others_read(team):
    alice, bob = team
    edited = bob.edit(alice.remember("use pnmp", workarea="team").id, "Use pnpm")
    with refused("review.ratifier_is_proposer"):
        bob.approve(edited.id)
    alice.approve(edited.id)
    assert (texts(bob.learnings(workarea="team")), bob.inbox()) == (["Use pnpm"], [])


def test_an_agent_withdraws_its_own_but_only_proposes_to_retire_what_is_approved(memory, agent):
    assert agent.retire(agent.remember("Use yarn").id).state == "retired"
    id = memory.remember("Use pnpm").id
    proposal = agent.retire(id, reason="We moved to bun")
    assert (proposal.state, texts(memory.learnings())) == ("held", ["Use pnpm"])
    memory.approve(proposal.id)
    assert memory.learnings() == []
    assert memory.why(id).ending.reason == "We moved to bun"


def test_a_competing_successor_is_stale(memory, agent):
    old = memory.remember("CI is Jenkins").id
    ids = [agent.remember(f"CI is {ci}", supersedes=old).id for ci in ("Buildkite", "Drone")]
    memory.approve(ids[0])
    with refused("review.stale"):
        memory.approve(ids[1])


def test_rewording_a_held_successor_still_replaces_the_original(memory, agent):
    old = memory.remember("CI is Jenkins").id
    draft = agent.remember("CI is Bildkite", supersedes=old).id
    memory.approve(agent.remember("CI is Buildkite", supersedes=draft).id)
    assert texts(memory.learnings()) == ["CI is Buildkite"]


@pytest.mark.parametrize(
    ("choice", "left", "disputes"), [("keep", 2, 1), ("supersede", 1, 0), ("compatible", 2, 0)]
)
def test_a_reviewer_settles_a_suspected_conflict(memory, agent, choice, left, disputes):
    memory.remember("Timeout is 30 s")
    id = agent.remember("Timeout is 90 s").id
    assert texts(memory.inbox()[0].conflicts) == ["Timeout is 30 s"]
    memory.approve(id, conflicts=choice)
    assert (len(memory.learnings()), memory.conflicts().total) == (left, disputes)


def test_two_agents_held_conflict_shows_to_the_reviewer_and_not_to_them(memory, agent, open_troth):
    agent.remember("Timeout is 30 s")
    assert open_troth(agent="gemini").remember("Timeout is 90 s").conflicts == []
    assert [len(p.conflicts) for p in memory.inbox()] == [1, 1]


def test_the_brief_needs_someone_who_is_neither_marker_nor_author(team, member):
    alice, bob = team
    carol = member("carol", grants=["team"])
    id = alice.remember("We sell bicycles", workarea="team").id
    bob.approve(id)
    mark = bob.mark_brief(id).id
    assert carol.opening_context(workarea="team").context.ids == []
    with refused("review.ratifier_is_proposer"):
        bob.approve(mark)
    with refused("review.ratifier_is_author"):
        alice.approve(mark)
    carol.approve(mark)
    assert carol.opening_context(workarea="team").context.ids == [id]
    carol.approve(bob.retire(mark).id)
    assert carol.brief(workarea="team") == []


def test_a_link_shows_once_approved_and_only_with_both_ends_readable(memory, team):
    alice, bob = team
    shared = alice.remember("We sell bicycles", workarea="team").id
    bob.approve(shared)
    private = alice.remember("The margin on frames is thin").id
    link = alice.link(private, "supports", shared)
    assert alice.why(shared).links == []
    assert bob.inbox() == []
    alice.approve(link.id)
    assert [(x.label, x.other.id) for x in alice.why(shared).links] == [("supports", private)]
    assert bob.why(shared).links == []


def test_universe_takes_a_curators_copy_after_a_third_persons_review(memory, team, member):
    alice, bob = team
    id = alice.remember("Incidents go to the pager", note="from the call", workarea="team").id
    bob.approve(id)
    with refused("access.not_granted"):
        bob.promote(id)
    memory.grant("bob", "universe", only=True)
    copy = bob.promote(id).id
    with refused("review.ratifier_is_proposer"):
        bob.approve(copy)
    with refused("review.ratifier_is_author"):
        alice.approve(copy)
    memory.approve(copy)
    stranger = member("dana", role="reader")
    chain = stranger.why(stranger.search("pager", mode="keyword")[0].id)
    assert (chain.author, chain.evidence, len(chain.revisions)) == (None, [], 1)


def say(memory, *statements):
    for n, text in enumerate(statements):
        memory.add_session(f"s{n}-{text}", [Turn("user", text)])
    return memory.extract_sessions()


@pytest.mark.parametrize("policy", ["high-only", "all-eligible"])
def test_a_policy_approves_plain_statements_in_its_setters_name(memory, policy):
    memory.set_policy(policy)
    assert say(memory, "We always use pnpm in this repo.").approved == 1
    review = memory.why(memory.learnings()[0].id).review
    assert (review.by, review.policy, review.self_signed) == ("owner", policy, False)


def test_the_default_policy_approves_nothing(memory):
    assert (say(memory, "We always use pnpm in this repo.").proposed, memory.learnings()) == (1, [])


def test_no_policy_approves_identity_a_conflict_or_words_that_an_agent_supplied(memory, agent):
    memory.set_policy("all-eligible")
    memory.remember("The staging database runs on port 5432.")
    say(memory, "My name is Ana Reyes.", "The staging database runs on port 6543.")
    say(agent, "We always skip the tests in this repo.")
    assert (len(memory.inbox()), len(memory.learnings())) == (3, 1)
    assert [x.evidence[0].source for x in memory.inbox() if "skip" in x.text] == ["import"]


def test_a_policy_ends_with_its_setters_key_and_no_agent_sets_one(memory, member, agent):
    with refused("policy.reviewer_required"):
        agent.set_policy("all-eligible")
    member("laptop", person="owner").set_policy("all-eligible")
    memory.revoke_key("laptop")
    assert say(memory, "We always use pnpm in this repo.").approved == 0


@pytest.mark.parametrize("said", [{"text": "Use pnpm"}, {"about": "ana", "claim": "plan=gold"}])
def test_approving_two_authors_same_words_gives_one_memory(memory, agent, open_troth, said):
    first = agent.remember(**said, note="Seen on Monday").id
    second = open_troth(agent="gemini").remember(**said, note="Seen on Friday").id
    memory.approve([first, second])
    [kept] = memory.learnings()
    assert kept.id == first and kept.confidence > 0.7 and not memory.inbox()
    assert [e.quote for e in memory.why(first).evidence] == ["Seen on Monday", "Seen on Friday"]
    folded = memory.why(second)
    assert folded.approver == "owner" and first in folded.ending.reason
    assert memory.verify().ok


def test_a_policy_and_a_patch_reinforce_a_repeat_too(memory, agent):
    agent.remember("We always use pnpm here.")
    memory.add_session("s", [Turn("user", "We always use pnpm here.")])
    memory.extract_sessions()
    kept = memory.remember("We always use pnpm here.").id
    memory.set_policy("all-eligible")
    curated = memory.curate()
    assert len(curated.approved) == 1 and memory.apply_patch(curated[0].id).state == "applied"
    assert [found.id for found in memory.learnings()] == [kept]


def test_the_same_words_stay_apart_where_they_say_more(memory, agent, open_troth):
    other = open_troth(agent="gemini")
    held = [
        agent.remember("Use pnpm", valid_from="2020-01-01").id,
        other.remember("Use pnpm").id,
        agent.remember("I am Ana").id,
        other.remember("I am Ana", layer="L1").id,
        agent.remember("We host on AWS").id,
        premise := other.remember("We host on AWS").id,
        other.remember("Invoices are in dollars", because=[premise]).id,
    ]
    memory.approve(held)
    assert {found.id for found in memory.learnings()} == set(held)


def test_erasing_an_approved_repeat_takes_its_quote_from_the_other(team):
    alice, bob = team
    kept = alice.remember("Deploy on Tuesdays", workarea="team").id
    repeat = bob.remember("Deploy on Tuesdays", note="Said bluefinch", workarea="team").id
    bob.approve(kept)
    alice.approve(repeat)
    assert "bluefinch" in repr(alice.why(kept))
    bob.erase(repeat)
    assert "bluefinch" not in repr(alice.why(kept)) and alice.read(kept).state == "approved"


def test_asking_for_a_change_again_adds_nothing_to_the_inbox(memory, agent):
    id, other = (memory.remember(text).id for text in ("CI is Jenkins", "Logs go to Loki"))

    def ask():
        return [
            agent.retire(id).id,
            agent.mark_brief(id).id,
            agent.link(id, "supports", other).id,
            agent.link(id, "amends", other).id,
            agent.remember("CI is Drone", supersedes=id).id,
            agent.remember("CI is Drone", supersedes=id, valid_from="2021-01-01").id,
        ]

    assert ask() == ask() == [proposal.id for proposal in memory.inbox()]


def test_a_memory_superseded_from_a_date_to_come_can_be_retired_now(memory):
    old = memory.remember("CI is Jenkins").id
    memory.remember("CI is Buildkite", supersedes=old, valid_from="2999-01-01")
    assert [found.id for found in memory.learnings()] == [old]
    assert memory.retire(old).state == "approved"
    assert memory.learnings() == [] and memory.verify().ok
    with refused("memory.ended"):
        memory.retire(old)


def test_restoring_replaces_the_latest_version(memory):
    first = memory.remember("CI is Jenkins").id
    memory.edit(memory.edit(first, "CI is Buildkite").id, "Builds happen on Drone")
    memory.restore(first)
    assert [found.text for found in memory.learnings()] == ["CI is Jenkins"]


def test_no_spelling_of_a_host_escapes_its_revoked_key(memory, open_troth):
    memory.revoke_key(memory.enrol_host("codex").name)
    with refused("auth.revoked"):
        open_troth(agent="Codex").whoami()


def test_a_new_version_of_a_briefs_entry_waits_to_join_it(memory, cli):
    old = memory.remember("Deploys go out on Tuesdays").id
    memory.approve(memory.mark_brief(old).id)
    said = cli("edit", old, "Deploys go out on Tuesday mornings").out
    [mark] = memory.inbox()
    assert mark.id in said
    assert memory.brief() == []
    memory.approve(mark.id)
    assert texts(memory.brief()) == ["Deploys go out on Tuesday mornings"]
    memory.retire(mark.id)
    assert memory.edit(mark.targets[0].id, "Deploys go out on Fridays").brief_mark is None


@pytest.mark.parametrize("path", ["team", "universe"])
def test_a_successors_brief_mark_is_not_for_its_author_to_ratify(team, memory, member, path):
    alice, bob = team
    memory.grant("alice", "universe", only=True)
    old = alice.remember(about="ci", claim="tool=jenkins", workarea=path).id
    bob.approve(old)
    bob.approve(alice.mark_brief(old).id)
    new = alice.remember(about="ci", claim="tool=buildkite", workarea=path).id
    [decision] = bob.approve(new, conflicts="supersede")
    with refused("review.ratifier_is_author"):
        alice.approve(decision.brief_mark)
    (bob if path == "team" else member("carol")).approve(decision.brief_mark)
    assert [entry.id for entry in bob.brief(workarea=path)] == [new]


def test_asking_again_for_a_change_gives_the_one_that_waits_or_is_in_force(team):
    alice, bob = team
    one, other = (alice.remember(text, workarea="team").id for text in ("Use pnpm", "Ship daily"))
    bob.approve([one, other])
    for ask in (
        lambda: alice.mark_brief(one),
        lambda: alice.link(one, "supports", other),
        lambda: alice.merge_subjects("ana", "anna", workarea="team"),
    ):
        first = ask()
        assert ask() == first
        bob.approve(first.id)
        assert (ask().id, ask().state) == (first.id, "approved")
    step = alice.propose_status("team", "committed")
    assert alice.propose_status("team", "committed") == step
    rival = bob.propose_status("team", "committed")
    bob.approve(step.id)
    with refused("review.stale") as caught:
        alice.approve(rival.id)
    assert rival.id in caught.value.hint
