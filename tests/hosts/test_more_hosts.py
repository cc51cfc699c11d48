"""Each of these hosts is connected, and then called as the host itself calls it."""

import json
import os
import shutil
import subprocess

import pytest
from hosts.sessions import PNPM, append, context
from systems import needs_sh

pytestmark = pytest.mark.usefixtures("no_model")

PUSH = {"command": "git push --force"}


@pytest.fixture
def connected(cli, home, shop, monkeypatch):
    monkeypatch.chdir(shop)
    cli("remember", PNPM)
    cli("remember", "Never force-push.", "--command", "git push --force", "--enforce", "deny")
    return lambda *hosts: cli("connect", *hosts, "--yes")


def run_hook(settings, name, event, **environment):
    [entry] = json.loads(settings.read_text())["hooks"][name]
    return subprocess.run(
        entry.get("hooks", [entry])[0]["command"],
        shell=True,
        input=json.dumps({"session_id": "s1", **event}, default=str),
        capture_output=True,
        text=True,
        env={**os.environ, **environment},
    )


def test_copilot_is_answered_for_the_cli_and_for_vs_code(connected, user_home, shop):
    connected("copilot")
    hooks, name = user_home / ".copilot/hooks/troth.json", "SessionStart"
    answer = json.loads(run_hook(hooks, name, {"hook_event_name": name, "cwd": shop}).stdout)
    assert PNPM in context(answer) == answer["additionalContext"]


def test_vs_codes_hook_captures_the_chat_that_ingest_reads(connected, cli, user_home, shop):
    connected("copilot")
    storage = user_home / "workspaceStorage/abc"
    chat = {"sessionId": "s1", "requests": [{"message": {"text": "The quokka is ours"}}]}
    append(storage / "chatSessions/s1.jsonl", [{"kind": 0, "v": chat}])
    append(storage / "workspace.json", [{"folder": shop.as_uri()}])
    copy = storage / "GitHub.copilot-chat/transcripts/s1.jsonl"
    event = {"hook_event_name": "Stop", "cwd": shop, "transcript_path": copy}
    run_hook(user_home / ".copilot/hooks/troth.json", "Stop", event)
    assert "is ours" in cli("session-search", "quokka", "--mode", "keyword").out


def test_an_event_without_a_transcript_captures_the_sessions_file(connected, cli, user_home, shop):
    connected("copilot")
    start = {"type": "session.start", "data": {"sessionId": "s1", "context": {"cwd": shop}}}
    said = {"type": "user.message", "data": {"content": "The quokka is ours"}}
    append(user_home / ".copilot/session-state/s1/events.jsonl", [start, said])
    event = {"hook_event_name": "SessionEnd", "cwd": shop}
    run_hook(user_home / ".copilot/hooks/troth.json", "SessionEnd", event)
    assert "is ours" in cli("session-search", "quokka", "--mode", "keyword").out


def test_goose_is_stopped_by_the_exit_status(connected, user_home, shop):
    connected("goose")
    hooks = user_home / ".agents/plugins/troth/hooks/hooks.json"
    event = {"event": "PreToolUse", "tool_name": "shell", "working_dir": shop}
    stopped = run_hook(hooks, "PreToolUse", {**event, "tool_input": PUSH})
    assert stopped.returncode == 2 and "Never force-push" in stopped.stderr
    passed = run_hook(hooks, "PreToolUse", {**event, "tool_input": {"command": "ls"}})
    assert (passed.returncode, passed.stdout) == (0, "")


@needs_sh
def test_devin_hears_once_though_it_runs_claude_codes_hooks(
    connected, user_home, shop, monkeypatch
):
    monkeypatch.setenv("APPDATA", str(user_home / ".config"))  # its folder on every system
    connected("devin", "claude-code")
    monkeypatch.chdir(user_home)
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(shop))
    own, start = user_home / ".config/devin/config.json", {"hook_event_name": "SessionStart"}
    assert PNPM in context(json.loads(run_hook(own, "SessionStart", start).stdout))
    assert run_hook(user_home / ".claude/settings.json", "SessionStart", start).stdout == ""
    call = {"hook_event_name": "PreToolUse", "tool_name": "exec", "tool_input": PUSH}
    assert run_hook(own, "PreToolUse", call).returncode == 2


DRIVERS = {
    "cline": (
        ".cline/plugins/troth.js",
        """plugin.setup({}, { session: { sessionId: "s1" }, cwd: process.cwd() });
        const snapshot = { messages: [{ role: "user", content: [{ text: "Hello" }] }] };
        const call = (command) => plugin.hooks.beforeTool({
          snapshot, toolCall: { toolName: "run_commands" }, input: { commands: ["ls", command] }
        });
        const said = [await plugin.hooks.beforeRun({ snapshot })];""",
    ),
    "amp": (
        ".config/amp/plugins/troth.ts",
        """const on = {}, thread = { id: "s1" };
        plugin({ on: (name, handler) => (on[name] = handler) });
        const call = (cmd) => on["tool.call"]({ thread, tool: "Bash", input: { cmd } });
        const said = [await on["agent.start"]({ thread, message: "Hello" })];""",
    ),
}


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("host", DRIVERS)
def test_a_plugin_gives_the_brief_and_stops_a_forbidden_call(connected, user_home, host):
    connected(host)
    file, driver = DRIVERS[host]
    shutil.copy(user_home / file, "plugin.mjs")
    script = f"""import plugin from "./plugin.mjs"; {driver}
        said.push(await call("git push --force"), await call("git status"));
        console.log(JSON.stringify(said.map((it) => JSON.stringify(it))));"""
    output = subprocess.check_output(["node", "--input-type=module", "-e", script])
    brief, stopped, passed = json.loads(output)
    assert PNPM in brief and "Never force-push" in stopped
    assert json.loads(passed) in ({"appendContext": ""}, {"action": "allow"})
