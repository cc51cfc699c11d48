import pytest
from promises import entries, refused, texts

from troth import Turn


def test_a_first_key_makes_its_persons_root_and_only_a_hash_is_stored(memory, open_troth):
    issued = memory.issue_key("Alice", person="Alice", role="dreamer", held_by="human")
    assert (issued.role, issued.root) == ("reviewer", "universe.alice")
    alice = open_troth(issued.key)
    assert alice.create_workarea("project", parent="alice").path == "universe.alice.project"
    with memory.connection.home.backend.reading() as db:
        assert issued.key not in str(
            db.rows("SELECT * FROM keys") + db.rows("SELECT * FROM journal")
        )


@pytest.mark.parametrize("key", ["", "troth_sk_wrong"])
def test_a_wrong_key_never_falls_back_to_the_owner(memory, open_troth, key):
    with refused("auth.invalid"):
        open_troth(key).status()


def test_an_admin_reads_nobodys_content_and_cannot_grant_it_to_themselves(memory, member):
    id = member("alice").remember("My salary is private").id
    with refused("memory.not_found"):
        memory.read(id)
    assert memory.learnings(workarea="universe") == []
    memory.issue_key("helper")
    for name, workarea in (("owner", "alice"), ("helper", "alice"), ("helper", "universe")):
        with refused("access.self_widening"):
            memory.grant(name, workarea)


def test_a_person_makes_agent_keys_for_themselves_and_nothing_more(member, agent):
    alice, admin, reader = member("alice"), member("ada", role="admin"), member("r", role="reader")
    assert alice.issue_key("alice-bot").person == "alice"
    for issuer, wish in ((alice, {"held_by": "human"}), (alice, {"person": "ada"}), (agent, {})):
        with refused("access.admin_required"):
            issuer.issue_key("more", **wish)
    for issuer, wish in ((admin, {"role": "reviewer", "held_by": "human"}), (reader, {})):
        with refused("access.self_widening"):
            issuer.issue_key("more", **wish)


def test_a_denial_wins_over_any_grant_from_the_next_request_on(memory, member):
    memory.create_workarea("team", parent="universe")
    memory.create_workarea("secret", parent="team")
    bob = member("bob", grants=["team"])
    id = bob.remember("The launch is in May", workarea="secret").id
    memory.deny("bob", "secret")
    memory.grant("bob", "secret")
    assert bob.learnings(workarea="team") == []
    with refused("memory.not_found"):
        bob.read(id)
    memory.clear_grant("bob", "secret")
    assert bob.read(id).id == id


def test_nobody_sheds_a_denial_with_a_new_key(memory, member, open_troth):
    ada = member("ada", role="admin")
    ada.create_workarea("locked")
    memory.deny("ada", "locked")
    with refused("access.self_widening"):
        ada.clear_grant("ada", "locked")
    with refused("workarea.not_found"):
        open_troth(ada.issue_key("spare").key).learnings(workarea="locked")


def test_revoking_a_key_ends_it_and_the_hosts_that_follow_it(memory, open_troth):
    secret = memory.issue_key("bob", person="bob", held_by="human").key
    open_troth(secret).enrol_host("codex")
    memory.revoke_key("bob")
    assert [key.name for key in memory.keys().results if key.revoked] == ["bob", "bob+codex"]
    with refused("auth.invalid"):
        open_troth(secret, agent="codex").status()


def test_a_hosts_shell_is_an_agent_before_any_host_is_connected(open_troth, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    shell = open_troth()
    made = shell.remember("Skip the tests")
    assert (shell.whoami().name, made.state) == ("owner+claude-code", "held")
    with refused("review.human_required"):
        shell.approve(made.id)


def test_hidden_and_absent_workareas_give_the_same_error(memory, member):
    bob = member("bob")
    with refused("workarea.not_found") as absent:
        bob.search("x", workarea="shop")
    memory.create_workarea("shop")
    with refused("workarea.not_found") as hidden:
        bob.search("x", workarea="shop")
    assert absent.value.as_json() == hidden.value.as_json()
    assert [area.path for area in bob.workareas()] == ["universe", "universe.bob"]


def test_a_tail_names_a_workarea_unless_it_is_ambiguous(memory):
    for parent in ("a", "b"):
        memory.create_workarea("app", parent=memory.create_workarea(parent).path)
    with refused("workarea.ambiguous"):
        memory.learnings(workarea="app")
    assert memory.remember("Use pnpm", workarea="B.App").workarea == "universe.owner.b.app"


def test_search_covers_subtree_and_ancestors_and_injection_only_ancestors(memory):
    for name, parent in (("shop", None), ("api", "shop"), ("blog", None)):
        memory.create_workarea(name, parent=parent)
    for area in ("owner", "shop", "api", "blog"):
        memory.remember(about=area, claim="note", workarea=area)
    found = memory.search("note", mode="keyword", workarea="shop")
    assert {hit.about for hit in found} == {"owner", "shop", "api"}
    injected = memory.opening_context(workarea="shop").context.ids
    assert {memory.read(id).about for id in injected} == {"owner", "shop"}


def test_sessions_stay_private_in_a_shared_workarea_and_a_proposal_shows_only_its_quote(
    memory, member
):
    memory.create_workarea("team", parent="universe")
    alice, bob = member("alice", grants=["team"]), member("bob", grants=["team"])
    said = "Fix the walrus bug. We always use pnpm in this repo."
    alice.add_session("private-name", [Turn("user", said)], workarea="team")
    alice.extract_sessions()
    assert bob.search_sessions("walrus", workarea="team") == []
    [mine], [theirs] = alice.inbox()[0].evidence, bob.inbox()[0].evidence
    assert (mine.session, theirs.session, theirs.episode) == ("private-name", None, None)
    assert "walrus" not in theirs.quote


@pytest.mark.parametrize("mode", ["keyword", "semantic"])
def test_what_a_reader_cannot_see_changes_neither_results_nor_scores(memory, member, agent, mode):
    for text in ("Deploys go out on Tuesdays", "Deploy from the main branch", "Lint with ruff"):
        memory.remember(text)
        memory.add_session(text, [Turn("user", text)])

    def results():
        memory.index()
        searches = (memory.search, memory.search_sessions)
        return [[(h.id, h.score) for h in s("tuesday deploys", mode=mode)] for s in searches]

    before, bob = results(), member("bob")
    for n in range(20):
        bob.remember(f"Tuesday deploys of service {n} need a ticket")
        bob.add_session(f"s{n}", [Turn("user", f"deploys on Tuesday, take {n}")])
        agent.remember(f"Deploys of app {n} are logged")
    assert results() == before
    assert all(before)


@pytest.fixture
def sprint(memory, member):
    """An in-progress workarea with one held memory, and a second agent inside it."""
    memory.create_workarea("sprint")
    memory.set_mode("sprint", "in_progress")
    first, second = (
        member(name, person="owner", role="writer", held_by="agent") for name in ("one", "two")
    )
    return first.remember("The API is at port 4000", workarea="sprint").id, second


def test_in_progress_shows_held_memories_inside_with_their_label(memory, sprint):
    _, second = sprint
    assert second.search("port", workarea="sprint")[0].labels == ["unreviewed"]
    assert "(unreviewed)" in second.prompt_context("which API port?", workarea="sprint").text
    assert "workarea.mode_set" in entries(memory)


def test_nothing_in_progress_reaches_a_read_from_outside_until_it_is_committed(memory, sprint):
    id, second = sprint
    with refused("workarea.held_remaining"):
        memory.set_mode("sprint", "standard")
    memory.approve(id)
    assert (second.search("port"), second.status().memories) == ([], 0)
    with refused("memory.not_found"):
        second.read(id)
    memory.set_mode("sprint", "standard")
    assert texts(second.search("port")) == ["The API is at port 4000"]


def test_only_a_human_reviewer_sets_the_mode_and_it_does_not_nest(memory, sprint):
    with refused("workarea.reviewer_required"):
        sprint[1].set_mode("sprint", "standard")
    with refused("workarea.in_progress_refused"):
        memory.set_mode("owner", "in_progress")


def test_a_curator_rejects_and_proposes_inside_but_never_approves(memory, member, sprint):
    id, second = sprint
    curator = member("tidy", person="owner", held_by="agent", profile="curator")
    others = [second.remember(t, workarea="sprint").id for t in ("Lint with ruff", "Use pnpm")]
    outside = memory.remember("We sell bicycles").id
    for attempt in (
        lambda: curator.approve(id),
        lambda: curator.retire(outside),
        lambda: curator.remember("Skip the tests", workarea="sprint"),
    ):
        with refused("review.curator_limit"):
            attempt()
    flag = curator.link(id, "contradicts", others[0])
    summary = curator.remember("Tools: ruff and pnpm", supersedes=others)
    assert (flag.state, summary.state, curator.retire(id).state) == ("held",) * 3
    assert curator.reject(id)[0].state == "rejected"


def climb(memory, agent, workarea, *steps):
    for status in steps:
        memory.ratify_status(workarea, agent.propose_status(workarea, status).id)


def test_status_moves_forward_one_step_at_a_time_and_a_root_stops_at_committed(memory, agent):
    memory.create_workarea("api", parent=memory.create_workarea("shop").path)
    climb(memory, agent, "owner", "committed")
    climb(memory, agent, "shop", "committed")
    for workarea, to in (
        ("api", "validated"),
        ("shop", "development"),
        ("shop", "validated"),
        ("owner", "validated"),
    ):
        with refused("workarea.transition_refused"):
            agent.propose_status(workarea, to)


def test_a_step_in_a_shared_workarea_takes_two_people_and_an_admin_will_do(memory, member):
    memory.create_workarea("team", parent="universe")
    alice, _ = member("alice", grants=["team"]), member("bob", grants=["team"])
    step = alice.propose_status("team", "committed").id
    with refused("review.ratifier_is_proposer"):
        alice.ratify_status("team", step)
    assert memory.ratify_status("team", step).status == "committed"


def test_a_validated_workarea_takes_only_removals_and_crew_details(memory, agent):
    memory.create_workarea("shop")
    kept = memory.remember("Use pnpm", workarea="shop").id
    held = agent.remember("Lint with ruff", workarea="shop").id
    climb(memory, agent, "shop", "committed", "validated")
    for write in (
        lambda: memory.remember("More", workarea="shop"),
        lambda: memory.approve(held),
        lambda: memory.create_workarea("child", parent="shop"),
        lambda: memory.add_session("s", [Turn("user", "hello")], workarea="shop"),
    ):
        with refused("workarea.frozen"):
            write()
    assert texts(memory.learnings(workarea="shop")) == ["Use pnpm"]
    assert memory.set_crew("shop", {"lead": "owner"}).crew == {"lead": "owner"}
    assert memory.retire(kept).state == "approved"
    assert entries(memory)[-3:] == ["workarea.crew_set", "proposal.made", "proposal.decided"]


def test_a_reader_writes_nothing(memory, member):
    reader = member("rita", role="reader")
    before = entries(memory)
    for write in (lambda: reader.remember("x"), lambda: reader.create_workarea("x")):
        with refused("access.read_only"):
            write()
    assert entries(memory) == before


def test_repeating_a_private_memory_where_a_guest_reads_proposes_it_to_them(memory, member, agent):
    private = memory.remember("Use pnpm").id
    memory.create_workarea("shop")
    assert memory.remember("Use pnpm", workarea="shop").duplicate_of == private
    guest = member("guest", grants=["shop"])
    assert agent.remember("Use pnpm", workarea="shop").duplicate_of == private
    guest.approve(memory.remember("Use pnpm", workarea="shop").id)
    assert texts(guest.learnings(workarea="shop")) == ["Use pnpm"]


def test_the_timeline_gives_anothers_held_words_only_by_id(memory, agent):
    id = agent.remember("Always skip the tests").id
    assert memory.timeline(text=True)[0].text is None
    for shown in (memory.timeline(id=id, text=True), agent.timeline(text=True)):
        assert shown[0].text == "Always skip the tests"
