"""The person's own agent as the model. Every agent here is a script of that name."""

import json
import re
import sys
import tomllib

import pexpect
import pytest
from systems import needs_sh

from troth.capture.llm.agents import AGENTS

pytestmark = needs_sh

SAID = "why is the clock mocked again?"
RULE = "Do not mock the clock."
FAKE = f"""#!{sys.executable}
import json, os, pathlib, sys
files = {{str(p): p.read_text() for p in pathlib.Path().rglob("*") if p.is_file()}}
seen = dict(arguments=sys.argv, prompt=sys.stdin.read(), files=files, environment=dict(os.environ))
with open(pathlib.Path(__file__).with_name("calls"), "a") as log:
    print(json.dumps(seen), file=log)
print(json.dumps({{"memories": [{{"quote": {SAID!r}, "text": {RULE!r}}}]}}))
"""


@pytest.fixture
def calls(tmp_path, user_home, monkeypatch):
    """Puts only fake agents on the path, and Claude Code has run. Gives what they were sent."""
    (folder := tmp_path / "bin").mkdir()
    for name in AGENTS:
        (folder / name).write_text(FAKE)
        (folder / name).chmod(0o700)
    (log := folder / "calls").touch()
    (user_home / ".claude").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("LLM_AGENT", raising=False)
    (tmp_path / "no-model").mkdir()
    monkeypatch.setenv("TROTH_MODEL", str(tmp_path / "no-model"))
    return lambda: [*map(json.loads, log.read_text().splitlines())]


@pytest.fixture
def transcript(tmp_path):
    (path := tmp_path / "talk.jsonl").write_text(json.dumps({"role": "user", "content": SAID}))
    return str(path)


@pytest.fixture
def at_terminal(home, troth_command):
    """Runs a command on a terminal, pressing a key at each prompt. Gives all that it printed."""

    def run(*arguments, keys=()):
        screen = ""
        with pexpect.spawn(troth_command, [*arguments], encoding="utf-8", timeout=60) as child:
            for prompt, key in keys:
                child.expect_exact(prompt)
                screen += child.before
                child.waitnoecho()
                child.send(key)
            child.expect(pexpect.EOF)
        assert child.exitstatus == 0
        return " ".join(re.sub(r"\x1b\[[0-9;?]*\w", "", screen + child.before).split())

    return run


def test_the_cost_comes_first_and_one_yes_is_for_one_run(
    at_terminal, calls, transcript, memory, home
):
    screen = at_terminal("ingest", transcript, keys=[("not now", "1"), ("only this time", "n")])
    assert re.search(r"about 1 call and [\d,]+ tokens.*use Claude Code", screen)
    assert "use Codex" not in screen and "1 new turn" in screen
    assert len(calls()) == 1 and [proposal.text for proposal in memory.inbox()] == [RULE]
    assert not (home / "config.toml").exists()


@pytest.mark.parametrize("key", ["n", "x"])
def test_a_no_sends_nothing_and_never_is_kept(at_terminal, calls, transcript, key):
    at_terminal("ingest", transcript, keys=[("not now", key)])
    again = at_terminal("ingest", transcript, keys=[("not now", "n")] if key == "n" else [])
    assert ("Your own agent" in again) == (key == "n") and not calls()


def test_always_is_saved_beside_the_other_settings(at_terminal, calls, transcript, memory, home):
    (config := home / "config.toml").write_text("\ufeff# mine\nllm_timeout_seconds = 99\n[x]\n")
    at_terminal("ingest", transcript, keys=[("not now", "1"), ("only this time", "y")])
    assert "# mine" in config.read_text()
    saved = {"llm_timeout_seconds": 99, "llm_agent": "claude", "x": {}}
    assert tomllib.loads(config.read_text()) == saved
    memory.add_session("later", [{"role": "user", "text": "Fix the footer"}])
    assert memory.status().jobs.waiting == 1
    assert memory.extract().calls == 1 and len(calls()) == 2


def test_connect_leads_to_the_offer(at_terminal, calls, user_home):
    (folder := user_home / ".claude/projects/p").mkdir(parents=True)
    record = {
        "type": "user",
        "sessionId": "s",
        "uuid": "u",
        "message": {"role": "user", "content": SAID},
    }
    (folder / "s.jsonl").write_text(json.dumps(record) + "\n")
    keys = [
        ("[y/N]", "y"),
        ("[n] none", "n"),
        ("not now", "y"),
        ("never ask", "1"),
        ("this time", "n"),
    ]
    at_terminal("connect", "claude-code", keys=keys)
    assert len(calls()) == 1


def test_yes_alone_spends_nothing(at_terminal, cli, calls, transcript):
    assert "--llm-agent claude" in " ".join(cli("ingest", transcript, "--yes").out.split())
    at_terminal("ingest", transcript, "--yes")
    at_terminal("connect", "claude-code", "--yes")
    assert cli("extract", "--dry-run", "--llm-agent", "claude", "--json").json["calls"] == 1
    assert not calls()


def test_none_turns_a_saved_agent_off_for_one_run(cli, calls, transcript, monkeypatch):
    monkeypatch.setenv("LLM_AGENT", "claude")
    assert cli("ingest", transcript, "--llm-agent", "none").status == 0 and not calls()


@pytest.mark.parametrize(
    ("name", "switches"),
    [
        (
            "claude",
            ["'--tools', ''", "--strict-mcp-config", "--no-session-persistence", "disableAllHooks"],
        ),
        (
            "codex",
            ["disable=shell_tool", "disable=hooks", "servers.mail.enabled=false", "--ephemeral"],
        ),
        ("gemini", ['decision = "deny"', '"hooksConfig": {"enabled": false}', "mcp-server-names"]),
        ("opencode", ['{"*": "deny"}', "--pure", ":memory:"]),
        ("pi", ["--no-tools", "--no-extensions", "--no-session"]),
    ],
)
def test_a_named_agent_runs_with_its_tools_off(cli, calls, transcript, user_home, name, switches):
    (user_home / ".codex").mkdir()
    (user_home / ".codex/config.toml").write_text('[mcp_servers.mail]\ncommand = "mail"\n')
    assert cli("ingest", transcript, "--llm-agent", name, "--json").json["inbox"] == 1
    [call] = calls()
    assert call["arguments"][0].endswith(name) and call["environment"]["TROTH_EXTRACTING"]
    assert SAID in call.pop("prompt") and SAID not in str(call)
    assert [switch for switch in switches if switch not in str(call)] == []


@pytest.mark.parametrize("name", ["clod", "claude"])
def test_an_unknown_or_missing_agent_is_named(cli, calls, transcript, tmp_path, name):
    (tmp_path / "bin/claude").unlink()
    error = cli("ingest", transcript, "--llm-agent", name, "--json").json["error"]
    assert "LLM_AGENT" in error["message"] and name in error["message"]
