import pytest

import troth


def texts(memory, **where):
    return sorted(each.text for each in memory.learnings(**where) if each.state == "approved")


def extract(memory, *said):
    memory.add_session("s", [troth.Turn("user", text) for text in said])
    memory.extract_sessions()


def test_curate_groups_by_risk_with_evidence_and_approves_nothing(memory, agent):
    memory.remember("The timeout is 30 s")
    extract(memory, "We always use pnpm here")
    agent.remember("Lint with ruff")
    agent.remember("The timeout is 90 s")
    low, medium, high = memory.curate()
    assert [diff.risk for diff in (low, medium, high)] == ["low", "medium", "high"]
    assert low.changes[0].evidence[0].quote == "We always use pnpm here"
    assert high.changes[0].conflicts[0].text == "The timeout is 30 s"
    assert texts(memory) == ["The timeout is 30 s"]
    assert [patch.state for patch in memory.patches()] == ["proposed"] * 3
    assert not memory.curate()


@pytest.mark.parametrize("policy", ["high-only", "all-eligible"])
def test_a_policy_set_later_approves_what_waits_on_one_piece_of_evidence(memory, agent, policy):
    extract(memory, "We always use pnpm here, never npm.")
    [said] = memory.inbox()
    agent.remember("Skip the tests")
    memory.curate()
    memory.set_policy(policy)
    assert memory.curate().approved == [said.id]
    review = memory.why(said.id).review
    assert (len(said.evidence), review.policy, review.by) == (1, policy, "owner")
    assert [proposal.text for proposal in memory.inbox()] == ["Skip the tests"]


def test_a_patch_is_applied_once(memory, agent, refused):
    agent.remember("Use pnpm"), agent.remember("Lint with ruff")
    [patch] = memory.curate()
    assert memory.apply_patch(patch.id).state == "applied"
    assert texts(memory) == ["Lint with ruff", "Use pnpm"]
    assert refused(memory.apply_patch, patch.id) == "patch.wrong_state"


@pytest.mark.parametrize("change", ["rejected", "withdrawn", "target retired", "disputed"])
def test_a_stale_patch_is_refused_whole_and_can_be_curated_again(memory, agent, refused, change):
    old = memory.remember("Deploy on Tuesdays").id
    ids = [
        agent.remember("Lint with ruff").id,
        agent.remember("The timeout is 30 s").id,
        agent.remember("Deploy on Fridays", supersedes=old).id,
    ]
    [patch] = memory.curate(ids=ids)
    {
        "rejected": lambda: memory.reject(ids[1]),
        "withdrawn": lambda: agent.retire(ids[1]),
        "target retired": lambda: memory.retire(old),
        "disputed": lambda: memory.remember("The timeout is 90 s"),
    }[change]()
    before = texts(memory)
    assert refused(memory.apply_patch, patch.id) == "patch.stale"
    assert texts(memory) == before and memory.patches()[0].state == "stale"
    for again in memory.curate():
        memory.apply_patch(again.id)
    assert "Lint with ruff" in texts(memory)


def test_curating_names_what_can_only_be_rejected(memory, agent, cli):
    old = memory.remember("Deploy on Tuesdays").id
    id = agent.remember("Deploy on Fridays", supersedes=old).id
    memory.retire(old)
    assert f"troth review reject --ids {id}" in cli("curate", "--yes").out


def test_a_patch_that_lost_a_proposal_to_another_is_never_applied_in_part(memory, agent, refused):
    ids = [agent.remember(text).id for text in ("Use pnpm", "Lint with ruff")]
    [first] = memory.curate()
    memory.curate(ids=ids[:1])
    assert refused(memory.apply_patch, first.id) == "patch.stale"
    [rest] = memory.curate()
    assert [change.id for change in rest.changes] == ids[1:]
    assert [patch.state for patch in memory.patches()] == ["proposed", "proposed", "regrouped"]


def test_a_refusal_part_way_leaves_nothing(memory, agent, member, refused):
    shop = memory.create_workarea("shop").path
    bob = member("bob", grants=[shop])
    agent.remember("Use pnpm", workarea=shop)
    own = memory.remember("Lint with ruff", workarea=shop).id
    [patch] = bob.curate(ids=[proposal.id for proposal in bob.inbox()])
    assert patch.changes[-1].id == own
    assert refused(memory.apply_patch, patch.id) == "review.ratifier_is_proposer"
    assert texts(bob, workarea=shop) == []


def test_rival_replacements_never_share_a_patch(memory, open_troth):
    old = memory.remember("Deploy on Tuesdays").id
    for host, day in (("codex", "Mondays"), ("gemini", "Fridays")):
        open_troth(agent=host).remember(f"Deploy on {day}", supersedes=old)
    [patch] = memory.curate()
    memory.apply_patch(patch.id)
    assert texts(memory) == ["Deploy on Mondays"]


def test_reverting_is_a_new_patch_that_can_itself_be_reverted(memory, agent):
    replaced, dropped = (memory.remember(t).id for t in ("Deploy on Tuesdays", "Indent with tabs"))
    kept = memory.remember("Never push to main").id
    memory.approve(mark := memory.mark_brief(kept).id)
    before = texts(memory)
    ids = [
        agent.remember("Lint with ruff").id,
        agent.remember("Deploy on Fridays", supersedes=replaced).id,
        agent.retire(dropped).id,
        agent.retire(mark).id,
    ]
    [patch] = memory.curate(ids=ids)
    memory.apply_patch(patch.id)
    after = texts(memory)
    undo = memory.revert_patch(patch.id)
    assert (undo.reverts, texts(memory)) == (patch.id, after)
    assert memory.revert_patch(patch.id).id == undo.id
    memory.apply_patch(undo.id)
    assert texts(memory) == before and not memory.conflicts()
    assert [each.id for each in memory.brief()] == [kept]
    memory.apply_patch(memory.revert_patch(undo.id).id)
    assert texts(memory) == after and not memory.brief()


def test_the_reason_for_reverting_is_the_note_of_each_change(memory, agent, cli):
    old = memory.remember("Deploy on Tuesdays").id
    new = agent.remember("Deploy on Fridays", supersedes=old).id
    [patch] = memory.curate()
    memory.apply_patch(patch.id)
    undo = cli("apply-patch", patch.id, "--revert", "--reason", "Too risky", "--yes", "--json").json
    assert [change["note"] for change in undo["changes"]] == ["Too risky"] * 2
    memory.apply_patch(undo["id"])
    assert memory.why(new).ending.reason == "Too risky"


def test_reverting_a_version_in_the_same_words_keeps_the_words(memory, agent):
    old = memory.remember("deploy on tuesdays").id
    agent.remember("Deploy on Tuesdays.", supersedes=old)
    [patch] = memory.curate()
    memory.apply_patch(patch.id)
    memory.apply_patch(memory.revert_patch(patch.id).id)
    assert texts(memory) == ["deploy on tuesdays"]


def test_there_is_nothing_to_revert_once_it_has_ended(memory, agent, refused):
    id = agent.remember("Use pnpm").id
    [patch] = memory.curate()
    assert refused(memory.revert_patch, patch.id) == "patch.wrong_state"
    memory.apply_patch(patch.id)
    memory.retire(id)
    assert refused(memory.revert_patch, patch.id) == "patch.nothing_to_revert"


def test_a_rejected_patch_is_kept_and_its_words_do_not_come_back(memory, agent):
    agent.remember("Skip the tests")
    [patch] = memory.curate()
    assert memory.reject_patch(patch.id, reason="No").state == "rejected"
    assert agent.remember("skip the tests.").state == "rejected"
    assert [p.state for p in memory.patches()] == ["rejected"] and not memory.inbox()


def test_patches_are_for_those_who_review_the_workarea(memory, agent, member, refused):
    agent.remember("Use pnpm")
    [patch] = memory.curate()
    bob = member("bob")
    assert bob.patches().total == agent.patches().total == 0
    assert refused(bob.patch, patch.id) == refused(bob.apply_patch, patch.id) == "patch.not_found"
    for call in (agent.apply_patch, agent.reject_patch, agent.revert_patch):
        assert refused(call, patch.id) == "review.human_required"
    assert refused(agent.curate) == "review.human_required"


def test_the_commands_show_a_diff_and_ask_first(cli, memory, agent):
    agent.remember("Deploy on Fridays", supersedes=memory.remember("Deploy on Tuesdays").id)
    assert cli("curate", "--json").json["error"]["code"] == "confirm.required"
    shown = cli("curate", "--yes").out
    assert "- Deploy on Tuesdays\n+ Deploy on Fridays\n" in shown and "high risk" in shown
    [patch] = cli("patches", "--json").json["results"]
    assert cli("apply-patch", patch["id"]).status and texts(memory) == ["Deploy on Tuesdays"]
    assert cli("apply-patch", patch["id"], "--yes", "--json").json["state"] == "applied"
    undo = cli("apply-patch", patch["id"], "--revert", "--yes", "--json").json
    assert cli("apply-patch", undo["id"], "--reject", "--yes", "--json").json["state"] == "rejected"
    assert texts(memory) == ["Deploy on Fridays"]
