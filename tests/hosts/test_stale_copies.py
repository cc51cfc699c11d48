"""What hooks keep beside the store never outlives a change to it."""

import pytest

import troth
from troth.hosts.hook import Hook
from troth.hosts.sheets import Sheet
from troth.runtime.head_note import save_json

pytestmark = pytest.mark.sqlite_only

FORCE = "Never force-push: it has cost us a day of work."


@pytest.fixture
def push(home, shop):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(shop)}
    event |= {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    return lambda: (reply := Hook(["claude-code"]).answer(event)) and reply.output


def forbid(memory):
    return memory.remember(FORCE, commands=["git push --force"], enforce="deny")


def test_a_rule_that_an_import_restores_is_enforced_at_once(memory, push, tmp_path):
    with troth.open(tmp_path / "other") as other:
        forbid(other)
        other.export(tmp_path / "all.jsonl")
    assert not push()
    assert memory.import_(tmp_path / "all.jsonl").restored
    assert "deny" in push()


def test_a_rule_that_a_rebuild_brings_back_is_enforced_at_once(memory, push):
    forbid(memory)
    with memory.connection.home.backend.writing() as db:
        db.run("UPDATE memories SET triggers = NULL")
    assert not push()
    memory.rebuild()
    assert "deny" in push()


def test_a_copy_that_cannot_be_saved_leaves_no_draft(tmp_path):
    (tmp_path / "sheets/taken").mkdir(parents=True)
    with pytest.raises(OSError):
        save_json(str(tmp_path / "sheets/taken"), [FORCE])
    assert [file.name for file in (tmp_path / "sheets").iterdir()] == ["taken"]


def test_a_rule_erased_while_a_hook_copies_it_stays_in_no_copy(memory, push, home, monkeypatch):
    due, save = [forbid(memory).id], Sheet.save

    def erase_and_save(*arguments):
        while due:
            memory.erase(due.pop())
        save(*arguments)

    monkeypatch.setattr(Sheet, "save", erase_and_save)
    assert not push() and not due
    [sheet] = (home / "sheets").iterdir()
    assert "force" not in sheet.read_text()
