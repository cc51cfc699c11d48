"""Format 1's readers stored some of a host's text as the person's."""

import pytest
from capture.transcript_samples import claude, write

from troth import Turn
from troth.capture.transcripts import read
from troth.model import events
from troth.ops.sessions.storing import Origin

RULE = "We always indent with tabs in this repository."
BRANCH = "use-the-bluefinch-gateway"
PLAN = f"Implement the following plan:\n\n{RULE}"


@pytest.fixture
def store_as_format_1(open_troth, monkeypatch):
    def store(path, turns):
        memory, info, added = open_troth(), next(read(path)).session, events.TurnsAdded
        origin = Origin(host=info.host, path=str(path), cwd=info.cwd, branch=BRANCH)
        with monkeypatch.context() as old:
            old.setattr(events, "TurnsAdded", lambda *fields, words_checked: added(*fields))
            memory.add_session(info.name, turns, origin=origin)
        return memory

    return store


def test_no_policy_approves_what_rests_on_them(store_as_format_1, tmp_path):
    memory = store_as_format_1(
        write(tmp_path / "log", [claude("user", RULE)]), [Turn("user", RULE)]
    )
    memory.set_policy("all-eligible")
    memory.add_session("new", [Turn("user", "We always use pnpm here, never npm.")])
    assert memory.extract_sessions().approved == 1
    assert [proposal.text for proposal in memory.inbox()] == [RULE]


@pytest.mark.parametrize("timed", [True, False])
def test_reading_their_transcript_again_adds_only_what_is_new(store_as_format_1, tmp_path, timed):
    def says(role, text, minute):
        return claude(role, text, timestamp=f"2026-03-04T09:0{minute}:00Z" if timed else None)

    records = [says("user", PLAN, 1), says("assistant", "Done", 2), says("user", f"{PLAN} Go.", 3)]
    path = write(tmp_path / "log", records)
    old = [
        Turn(record["type"], turn.text, at=turn.at)
        for record, turn in zip(records, next(read(path)).turns, strict=True)
    ]
    memory = store_as_format_1(path, old)
    assert memory.sync_sessions(path, reread=True).turns == 0
    write(path, [*records, says("user", "Use pnpm", 3), says("assistant", "Yes", 4)])
    assert memory.sync_sessions(path, reread=True).turns == 2
    assert memory.sync_sessions(path, reread=True).turns == 0


def test_a_fork_of_their_session_adds_only_its_own_turns(store_as_format_1, tmp_path):
    path = write(tmp_path / "log", [claude("user", PLAN)])
    memory = store_as_format_1(path, [Turn("user", PLAN, at=next(read(path)).turns[0].at)])
    fork = {"sessionId": "s2", "forkedFrom": {"sessionId": "s1"}}
    own = claude("user", "Use pnpm", timestamp="2026-03-05T09:30:00Z", **fork)
    forked = write(tmp_path / "fork", [claude("user", PLAN, **fork), own])
    assert memory.sync_sessions(forked, workarea=memory.status().workarea).turns == 1


@pytest.mark.parametrize("timed", [True, False])
def test_their_failures_become_lessons_and_no_turn_is_stored_again(
    store_as_format_1, tmp_path, timed
):
    call = {
        "type": "tool_use",
        "id": "c",
        "name": "Bash",
        "input": {"command": "cargo tree --json"},
    }
    error = "error: unexpected argument '--json' found"
    result = {"type": "tool_result", "tool_use_id": "c", "content": error, "is_error": True}
    (logs := tmp_path / "logs").mkdir()
    for day in (1, 2):
        at = {"sessionId": f"s{day}", "timestamp": f"2026-03-0{day}T09:00:00Z" if timed else None}
        records = [claude("assistant", [call], **at), claude("user", [result], **at)]
        path = write(logs / f"s{day}.jsonl", records)
        old = [Turn(turn.role, turn.text, at=turn.at) for turn in next(read(path)).turns]
        memory = store_as_format_1(path, old)
    assert memory.extract_sessions().proposed == 0
    extracted = memory.extract(logs)
    assert (extracted.synced.turns, extracted.proposed) == (0, 1)
    assert memory.inbox()[0].reason == "failed 2 times, in 2 sessions"
    entries = memory.verify().entries
    memory.extract(logs)
    assert memory.verify().entries == entries


@pytest.mark.parametrize("whole", [True, False])
def test_the_store_verifies_after_their_sessions_details_are_erased(
    store_as_format_1, tmp_path, whole
):
    path = write(tmp_path / "log", [claude("user", RULE)])
    memory = store_as_format_1(path, [Turn("user", RULE)])
    if whole:
        memory.erase(session="s1")
    else:
        memory.erase(memory.remember("Use the bluefinch gateway").id)
    memory.verify()
