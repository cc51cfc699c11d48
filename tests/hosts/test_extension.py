"""The pi and OMP extension, under Node and against the real `troth`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hosts.sessions import ASKS_FOR_PNPM, PNPM

FOLDER = Path(__file__).with_name("extension")

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (FOLDER / "node_modules").is_dir()),
    reason="needs Node and the hosts' packages: run `make test-extension`",
)


@pytest.fixture
def pi(cli, no_model, user_home, shop):
    cli("connect", "pi", "--yes")

    def play(*steps):
        done = subprocess.run(
            ["node", FOLDER / "drive.js", user_home / ".pi/agent/extensions/troth.ts"],
            input=json.dumps(steps),
            capture_output=True,
            text=True,
            cwd=shop,
            env={**os.environ, "PI_CODING_AGENT": "true"},
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return play


@pytest.mark.parametrize("host", ["tsconfig.json", "tsconfig.omp.json"])
def test_the_extension_fits_the_hosts_published_types(host):
    command = ["node", FOLDER / "node_modules/typescript/bin/tsc", "-p", FOLDER / host]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_tools_act_as_the_agent_and_ok_as_the_person(pi, memory):
    listed, written, wrong, inbox, found = pi(
        {},
        {"tool": "memory_write", "input": {"content": PNPM}},
        {"tool": "memory_read", "input": {"id": "m_000000000000"}},
        {"ok": "inbox", "answers": ["approve"]},
        {"tool": "memory_search", "input": {"query": "pnpm", "mode": "keyword"}},
    )
    five = ["memory_write", "memory_read", "memory_search", "scratchpad", "session_search"]
    assert listed["result"] == {"commands": ["ok"], "tools": five}
    assert wrong["result"].startswith("Thrown: There is no")
    assert PNPM in inbox["asked"][0]
    assert PNPM in found["result"]
    [kept] = memory.learnings()
    assert kept.id in written["result"]
    assert (kept.author, memory.why(kept.id).approver) == ("owner+pi", "owner")


def test_a_session_is_captured_and_memory_is_given_once_until_compaction(pi, memory):
    ask = {"event": "before_agent_start", "prompt": ASKS_FOR_PNPM}
    *_, first, _, given, again, _, compacted = pi(
        {"said": PNPM},
        {"event": "agent_end"},
        ask,
        {"ok": "inbox", "answers": ["approve"]},
        ask,
        ask,
        {"event": "session_before_compact"},
        {"event": "before_agent_start"},
    )
    assert first["result"] is None
    assert first["shown"] == ["Troth: 1 proposal is waiting for you in `/ok inbox`."]
    assert PNPM in given["result"]
    assert again["result"] is None
    assert PNPM in compacted["result"]
    assert memory.why(memory.learnings()[0].id).evidence[0].source == "user"


def test_a_subagents_prompt_is_not_the_persons_word(pi, memory):
    pi({"said": PNPM}, {"event": "agent_end", "agent": {"kind": "sub"}})
    assert memory.status().turns == 0


def test_without_a_ui_a_change_needs_yes(pi, memory):
    refused, done = pi(
        {"ok": "remember Tabs", "ui": False}, {"ok": "remember Spaces --yes", "ui": False}
    )
    assert "confirm.required" in refused["shown"][0]
    assert not done["asked"]
    assert [each.text for each in memory.learnings()] == ["Spaces"]


def test_the_host_carries_on_when_troth_is_gone(pi, user_home, troth_command):
    extension = user_home / ".pi/agent/extensions/troth.ts"
    extension.write_text(extension.read_text().replace(os.path.dirname(troth_command), "/gone"))
    prompt, tool, ok = pi(
        {"event": "before_agent_start", "prompt": "pnpm"},
        {"tool": "scratchpad", "input": {}},
        {"ok": "status"},
    )
    assert prompt["result"] is None
    assert "troth doctor" in tool["result"]
    assert "troth doctor" in ok["shown"][0]


def test_a_rule_stops_a_call_and_a_files_memory_comes_with_its_result(pi, memory):
    memory.remember("Never force-push", commands=["git push --force"], enforce="ask")
    memory.remember("Money is in integer cents", paths=["tax.py"])
    push = {"event": "tool_call", "toolName": "bash", "input": {"command": "git push -f"}}
    read = {"toolCallId": "1", "toolName": "read", "input": {"path": "tax.py"}}
    refused, agreed, unasked, _, result = pi(
        {**push, "answers": [False]},
        {**push, "answers": [True]},
        {**push, "ui": False},
        {"event": "tool_call", **read},
        {"event": "tool_result", **read, "content": [{"type": "text", "text": "RATE = 7"}]},
    )
    assert "Never force-push" in refused["asked"][0]
    assert refused["result"]["block"]
    assert unasked["result"]["block"]
    assert agreed["result"] is None
    file, given = (part["text"] for part in result["result"]["content"])
    assert (file, "integer cents" in given) == ("RATE = 7", True)
