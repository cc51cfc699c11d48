"""A folder follows each decision, so that no agent goes on reading what was withdrawn."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from systems import delete

from troth import read_memory_summary
from troth.render.folder_files import Folder, opened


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
    monkeypatch.setattr("troth.workflows.folders._BRIEFLY", 0)
    with opened(root):
        ran = cli("retire", pnpm, "--yes")
    assert ran.status == 0 and "Another run is writing" in ran.err
    assert memory.read(pnpm).state == "retired"


def test_consolidation_ends_with_what_was_decided_while_it_ran(memory, root, pnpm, monkeypatch):
    monkeypatch.setattr("troth.workflows.folders._BRIEFLY", 0)
    monkeypatch.setattr("troth.workflows.phases.tidy", lambda *_, **__: memory.retire(pnpm))
    memory.consolidate(root)
    assert read_memory_summary(root) == ""


def test_neither_an_agent_nor_another_person_writes_it(cli, memory, agent, root, pnpm):
    memory.remember("Deploy on Tuesdays")
    agent.retire(agent.remember("Skip the tests").id)
    key = memory.issue_key("bob", person="bob", role="reviewer", held_by="human").key
    assert cli("remember", "Indent with tabs", key=key).err == ""
    assert "Tuesdays" not in read_memory_summary(root) and "tabs" not in read_memory_summary(root)


def test_a_folder_that_was_deleted_is_not_made_again(memory, root, pnpm):
    delete(root)
    memory.retire(pnpm)
    assert not root.exists()


def test_no_failure_of_a_folder_fails_the_decision(memory, root, pnpm, monkeypatch, caplog):
    monkeypatch.setattr(Folder, "write", lambda *_: 1 / 0)
    assert memory.retire(pnpm).state == "approved"
    assert str(root) in caplog.text


def test_a_decision_that_is_rolled_back_leaves_the_folder_and_its_edit(memory, root, pnpm):
    with (root / "memory_summary.md").open("a") as file:
        file.write("- Indent with tabs\n")
    with pytest.raises(ZeroDivisionError), memory.connection.home.writing():
        memory.retire(pnpm)
        raise ZeroDivisionError
    assert "pnpm" in read_memory_summary(root)
    assert "tabs" in (root / "memory_summary.md").read_text()
    with memory.connection.home.writing():
        memory.retire(pnpm)
    assert read_memory_summary(root) == ""
    assert [proposal.text for proposal in memory.inbox()] == ["Indent with tabs"]


def test_an_edit_saved_during_the_update_is_kept(memory, root, pnpm, monkeypatch):
    compare = Folder.compare

    def then_edit(folder, pages):
        found = compare(folder, pages)
        with (root / "memory_summary.md").open("a") as file:
            file.write("- Indent with tabs\n")
        return found

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "compare", then_edit)
        memory.edit(pnpm, "Use bun")
    memory.render(root)
    assert [proposal.text for proposal in memory.inbox()] == ["Indent with tabs"]


@pytest.mark.parametrize("then", ["retire", "ingest", "erase"])
def test_a_narrower_keys_folder_never_gets_the_wider_view(cli, memory, open_troth, root, then):
    secret = memory.create_workarea("secret").path
    memory.remember("The merger closes in May", workarea=secret)
    id, bot = memory.remember("Use pnpm").id, memory.issue_key("bot")
    memory.deny("bot", secret)
    open_troth(bot.key).render(root)
    assert cli(then, *[id] * (then != "ingest"), "--yes").status == 0
    assert "merger" not in read_memory_summary(root)
    assert ("pnpm" in read_memory_summary(root)) == (then != "erase")
    memory.render(root)
    assert "merger" in read_memory_summary(root)


def test_a_folder_that_an_agent_made_follows_its_person(memory, agent, root):
    id = memory.remember("Use pnpm").id
    agent.render(root)
    memory.retire(id)
    assert read_memory_summary(root) == ""


def test_a_long_run_of_decisions_is_written_once_more_by_its_end(memory, root, monkeypatch):
    ids = [memory.remember(about=f"host{n}", claim="up").id for n in range(10)]
    memory.render(root)
    monkeypatch.setattr("troth.runtime.pacing.ALLOWANCE", 1e-9)
    monkeypatch.setattr("troth.runtime.pacing.PAUSE", 600)
    with memory:
        for id in ids:
            memory.retire(id)
        waiting = read_memory_summary(root)
    assert "host0" not in waiting and "host1" in waiting
    assert read_memory_summary(root) == ""


def test_decisions_from_several_threads_and_clients_all_show(memory, open_troth, root):
    ids = [memory.remember(about=f"host{n}", claim="up").id for n in range(12)]
    memory.render(root)
    with memory, open_troth() as other, ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda n: (memory, other)[n % 2].retire(ids[n]), range(12))]
    assert read_memory_summary(root) == ""


def test_consolidation_still_sees_what_a_decision_changed(memory, root, pnpm):
    memory.consolidate(root)
    assert not memory.consolidate(root).changed
    memory.retire(pnpm)
    assert memory.consolidate(root).changed
    assert not memory.consolidate(root).changed
