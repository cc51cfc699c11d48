"""Codex copies a parent's history into a fork, and gives it the time of the fork."""

import json

import pytest

RULE = "CI is Jenkins."


@pytest.fixture
def rollout(tmp_path):
    def write(lineage, *said):
        """`lineage` has a letter for the session, then one for each that it descends from."""
        records = [
            ("session_meta", {"id": id, "cwd": "/shop", "forked_from_id": parent})
            for id, parent in zip(lineage, [*lineage[1:], None], strict=True)
        ]
        records += [("event_msg", {"type": "user_message", "message": text}) for text in said]
        at = f"2026-03-0{len(lineage)}T10:00:00Z"
        lines = (json.dumps({"timestamp": at, "type": t, "payload": p}) for t, p in records)
        (path := tmp_path / f"{lineage[0]}.jsonl").write_text("\n".join(lines) + "\n")
        return path

    return write


def test_a_fork_and_its_fork_add_only_their_own_turns(memory, rollout):
    memory.set_policy("all-eligible")
    memory.extract(rollout("a", RULE, "yes", "dropped by the fork"))
    memory.retire(memory.learnings()[0].id)
    assert memory.extract(rollout("ba", RULE, "yes")).synced.turns == 0
    assert memory.extract(rollout("ba", RULE, "yes", "try the walrus", "yes")).synced.turns == 2
    last = rollout("cba", RULE, "yes", "try the walrus", "try the narwhal")
    assert memory.extract(last).synced.turns == 1
    assert memory.sync_sessions(last.parent.glob("?.jsonl"), reread=True).turns == 0
    assert memory.search_sessions("narwhal", mode="keyword")[0].index == 3
    assert memory.learnings() == []


def test_a_fork_whose_parent_is_gone_keeps_the_history(memory, rollout):
    assert memory.extract(rollout("ba", RULE, "yes")).synced.turns == 2


def test_a_fork_does_not_bring_back_what_was_erased_from_its_parent(memory, rollout):
    memory.extract(rollout("a", "hello", "We always call it bluefinch here.", "go on"))
    memory.erase(memory.search_sessions("bluefinch", mode="keyword")[0].id)
    fork = rollout("ba", "hello", "We always call it bluefinch here.", "go on", "now stop")
    assert memory.extract(fork).synced.turns == 1
