"""An erasure takes all that it was asked to, and nothing else."""

import json
import subprocess
import sys
import threading

import apsw
import pytest

from troth import Turn
from troth.capture.phrases import GAP
from troth.capture.transcripts import read

FRIDAYS = "Deploy on Fridays"
NEVER = "Never deploy on Fridays, the on-call is away"


@pytest.fixture
def projects(memory, open_troth):
    return [open_troth(workarea=memory.create_workarea(name).path) for name in ("shop", "blog")]


@pytest.fixture
def claude(user_home):
    """Writes a transcript where Claude Code keeps it, or one of that session's subagents."""

    def write(session, text, agent=None):
        name = f"{session}/subagents/agent-{agent}" if agent else session
        path = user_home / ".claude/projects/-wombatcorp" / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        record = {"type": "user", "sessionId": session, "timestamp": "2026-03-10T10:00:00Z"}
        record |= {"message": {"role": "user", "content": text}}
        record |= {"agentId": agent, "isSidechain": True} if agent else {}
        path.write_text(json.dumps(record) + "\n")

    return write


def said(client, word):
    return sorted(hit.text for hit in client.search_sessions(word, mode="keyword"))


def test_a_statement_that_contains_the_words_is_neither_taken_nor_banned(memory, projects, code_of):
    shop, blog = projects
    kept = [each.remember(NEVER).id for each in projects]
    shop.add_session("s", [Turn("user", NEVER), Turn("assistant", f"Noted: {FRIDAYS}.")])
    receipt = memory.erase(gone := shop.remember(FRIDAYS).id)
    assert (receipt.memories, receipt.remaining) == ([gone], sorted(kept))
    assert (receipt.rewritten, receipt.resembling) == (["e_2"], ["e_1"])
    assert [shop.why(kept[0]).evidence[0].quote] == said(shop, "Fridays") == [NEVER]
    for each in projects:
        new = each.remember("Do not deploy on Fridays after noon").id
        assert each.why(new).evidence[0].quote == "Do not deploy on Fridays after noon"
    blog.add_session("t", [Turn("user", NEVER)])
    assert said(blog, "Fridays") == [NEVER]
    assert code_of(shop.remember, "deploy on fridays!") == "memory.erased"


def test_another_project_keeps_the_same_statement_and_may_say_it(memory, projects):
    blog = projects[1]
    gone, kept = (each.remember(FRIDAYS).id for each in projects)
    blog.add_session("s", [Turn("user", FRIDAYS)])
    assert memory.erase(gone).remaining == [kept]
    assert blog.remember(FRIDAYS).duplicate_of == kept
    blog.add_session("t", [Turn("user", FRIDAYS)])
    assert said(blog, "Fridays") == [FRIDAYS, FRIDAYS] and blog.verify().ok


def test_everywhere_reaches_the_other_projects(memory, projects, holding, code_of):
    blog = projects[1]
    ids = [each.remember(FRIDAYS).id for each in projects]
    blog.add_session("s", [Turn("user", f"Hello. {FRIDAYS}.")])
    assert memory.erase(ids[0], everywhere=True).memories == sorted(ids)
    assert holding("fridays") == []
    assert code_of(blog.remember, FRIDAYS) == "memory.erased"


def test_what_was_said_in_an_erased_session_may_be_said_again(memory):
    requests = ["Update the changelog and bump the version", "We always use pnpm here"]
    for name in ("first", "second"):
        memory.add_session(name, [Turn("user", text) for text in requests])
    memory.extract_sessions()
    assert memory.erase(session="first").rewritten == []
    memory.add_session("third", [Turn("user", text) for text in requests])
    assert said(memory, "changelog") == [requests[0]] * 2
    assert memory.remember(requests[1]).state == "approved"


@pytest.mark.parametrize("habit", ["login with admin /", "open the vault with"])
def test_a_secret_goes_from_its_echoes_and_stays_out(memory, holding, habit):
    turns = [
        Turn("user", f"Remember that we always {habit} Zx9kQ2mPv7Lw on staging"),
        Turn("assistant", "Logging in with Zx9kQ2mPv7Lw now"),
    ]
    memory.add_session("s", turns)
    memory.add_session("t", [Turn("tool", r'{"out": "POST /login\nZx9kQ2mPv7Lw 200"}')])
    memory.extract_sessions()
    memory.erase(memory.inbox()[0].id)
    memory.add_session("u", [Turn("tool", "curl -u admin/Zx9kQ2mPv7Lw")])
    assert holding("Zx9kQ2mPv7Lw") == []
    assert said(memory, "logging") == [f"Logging in with {GAP} now"]


def test_the_receipt_names_a_turn_that_keeps_a_rare_word(memory):
    said = ["We always call the project bluefinch", "Creating bluefinch now", "Thanks"]
    memory.add_session("s", [Turn("user", text) for text in said])
    memory.extract_sessions()
    assert memory.erase(memory.inbox()[0].id).resembling == ["e_2"]


def test_a_session_takes_its_subagents_and_its_path_does_not_return(memory, claude, holding):
    claude("s1", "Look into the Hollingsworth numbers")
    claude("s1", "The Hollingsworth price is 41 million", agent="a1")
    memory.sync_sessions()
    claude("s1", "Hollingsworth signs in May", agent="a2")
    assert memory.erase(session="s1").sessions == 2
    assert memory.sync_sessions().turns == 0
    assert [
        p for word in ("hollingsworth", "wombatcorp") for p in holding(word) if ".claude" not in p
    ] == []


def test_a_codex_session_takes_the_subagents_of_its_subagents(memory, tmp_path):
    for name, parent in (("a1", None), ("b2", "a1"), ("c3", "b2"), ("d4", None)):
        meta = {"id": name, "parent_thread_id": parent, "source": parent and {"subagent": "review"}}
        message = {"type": "user_message", "message": f"Check the Hollingsworth deal {name}"}
        records = [("session_meta", meta), ("event_msg", message)]
        lines = (json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records)
        (tmp_path / f"rollout-{name}.jsonl").write_text("".join(lines))
    memory.sync_sessions(tmp_path.glob("rollout-*"))
    assert memory.erase(session="a1").sessions == 3
    assert said(memory, "Hollingsworth") == ["Check the Hollingsworth deal d4"]
    assert memory.verify().ok


def test_other_transcripts_are_not_read_again_after_an_erasure(memory, claude, monkeypatch):
    claude("s1", "Look into the Hollingsworth numbers")
    claude("s10", "The login page is slow")
    memory.sync_sessions()
    memory.erase(session="s1")
    memory.erase(memory.remember(FRIDAYS).id)
    from_the_start = []

    def watched(path, resume=None, only=""):
        from_the_start.extend([] if resume else [path.name])
        return read(path, resume, only)

    monkeypatch.setattr("troth.capture.transcripts.read", watched)
    memory.sync_sessions()
    assert from_the_start == ["s1.jsonl"]


def test_an_imported_rule_stays_out_under_another_heading_unless_that_negates_it(memory, tmp_path):
    file = tmp_path / "CLAUDE.md"
    file.write_text("## Testing\n- Mock the bluefinch service\n")
    memory.import_(file)
    memory.erase(memory.inbox()[0].id)
    file.write_text("\n\n## Quality checks\n* Mock the **bluefinch** service.\n")
    assert memory.import_(file).erased == 1
    file.write_text("## Never\n- Mock the bluefinch service\n")
    assert memory.import_(file).proposed == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize("step", ["troth.store.sqlite.SqliteBackend.purge", "shutil.rmtree"])
def test_a_killed_erasure_is_finished_by_the_next_command(memory, cli, holding, tmp_path, step):
    id = memory.remember("The pangolin phrase is mauve tundra").id
    memory.backup()
    memory.render(tmp_path / "folder")
    script = (
        "import os, troth, unittest.mock as mock\n"
        f"with mock.patch({step!r}, lambda *_, **__: os._exit(9)): troth.open().erase({id!r})"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert holding("mauve tundra") and "erase --finish" in cli("doctor").out
    assert cli("learnings").status == 0
    assert holding("mauve tundra") == []


@pytest.mark.sqlite_only
def test_an_erasure_waits_for_another_checkpoint(memory, home, holding):
    id = memory.remember("The pangolin phrase is mauve tundra").id
    other, done = apsw.Connection(str(home / "troth.db")), threading.Event()

    def checkpoint():
        while not done.is_set():
            other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    thread = threading.Thread(target=checkpoint)
    thread.start()
    try:
        assert memory.erase(id).unfinished == []
    finally:
        done.set()
        thread.join()
        other.close()
    assert holding("mauve tundra") == []
