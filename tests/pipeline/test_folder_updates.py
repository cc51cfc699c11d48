"""A folder follows each decision, so that no agent goes on reading what was withdrawn."""

import shutil

import pytest

from troth import read_memory_summary
from troth.render.folder_files import opened


@pytest.fixture
def pnpm(memory, root):
    id = memory.remember("Use pnpm").id
    memory.render(root)
    return id


DECISIONS = {
    "retire": lambda memory, agent, id: memory.retire(id),
    "edit": lambda memory, agent, id: memory.edit(id, "Use bun"),
    "supersede": lambda memory, agent, id: memory.remember("Use bun", supersedes=id),
    "approve": lambda memory, agent, id: memory.approve(agent.retire(id).id),
    "patch": lambda memory, agent, id: memory.apply_patch(
        memory.curate(ids=[agent.retire(id).id])[0].id
    ),
}


@pytest.mark.parametrize("decide", DECISIONS.values(), ids=DECISIONS)
def test_a_decision_takes_the_old_statement_out(memory, agent, root, pnpm, decide):
    decide(memory, agent, pnpm)
    assert "pnpm" not in read_memory_summary(root) + (root / "MEMORY.md").read_text()


def test_the_command_adds_at_once_what_the_library_leaves_for_later(cli, memory, root, pnpm):
    memory.remember("Deploy on Tuesdays")
    assert "Tuesdays" not in read_memory_summary(root)
    assert cli("remember", "Indent with tabs", "--json").json["state"] == "approved"
    assert "Tuesdays" in read_memory_summary(root) and "tabs" in read_memory_summary(root)


def test_an_edit_in_the_folder_becomes_a_proposal_first(cli, memory, root, pnpm):
    with (root / "memory_summary.md").open("a") as file:
        file.write("- Indent with tabs\n")
    assert "made 1 proposal" in cli("retire", pnpm, "--yes").err
    assert [proposal.text for proposal in memory.inbox()] == ["Indent with tabs"]
    assert read_memory_summary(root) == ""


def test_a_busy_folder_is_reported_and_the_decision_stands(cli, memory, root, pnpm, monkeypatch):
    monkeypatch.setattr("troth.ops.pipeline.folders._BRIEFLY", 0)
    with opened(root):
        ran = cli("retire", pnpm, "--yes")
    assert ran.status == 0 and "Another run is writing" in ran.err
    assert memory.read(pnpm).state == "retired"


def test_consolidation_ends_with_what_was_decided_while_it_ran(memory, root, pnpm, monkeypatch):
    monkeypatch.setattr("troth.ops.pipeline.folders._BRIEFLY", 0)
    monkeypatch.setattr("troth.ops.pipeline.phases.tidy", lambda *_, **__: memory.retire(pnpm))
    memory.consolidate(root)
    assert read_memory_summary(root) == ""


def test_neither_an_agent_nor_another_person_writes_it(cli, memory, agent, root, pnpm):
    memory.remember("Deploy on Tuesdays")
    agent.retire(agent.remember("Skip the tests").id)
    key = memory.issue_key("bob", person="bob", role="reviewer", held_by="human").key
    assert cli("remember", "Indent with tabs", key=key).err == ""
    assert "Tuesdays" not in read_memory_summary(root) and "tabs" not in read_memory_summary(root)


def test_a_folder_that_was_deleted_is_not_made_again(memory, root, pnpm):
    shutil.rmtree(root)
    memory.retire(pnpm)
    assert not root.exists()
