"""The lines that hosts are given on Windows, run in a real PowerShell on any system."""

import json
import shutil
import subprocess
import sys

import pytest
from hosts.sessions import PNPM, context

from troth.hosts.catalogue import command_line
from troth.hosts.settings import Settings

POWERSHELL = shutil.which("pwsh") or shutil.which("powershell")
needs_powershell = pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell on the path")


@pytest.fixture
def on_windows(monkeypatch):
    def line(host, words):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            return command_line(host, [str(word) for word in words])

    return line


@pytest.fixture
def awkward(tmp_path, troth_command, cli):
    """The command and a home, both in a folder whose name needs quoting."""
    folder = tmp_path / "Zoë O’Neil's $HOME; (x86)"
    folder.mkdir()
    return shutil.copy(troth_command, folder), folder / "home"


def in_powershell(line, event):
    sent = json.dumps(event, default=str, ensure_ascii=False).encode()
    return subprocess.run(
        [POWERSHELL, "-NoProfile", "-Command", line], input=sent, capture_output=True
    )


@needs_powershell
@pytest.mark.sqlite_only
def test_geminis_hook_answers_in_powershell(cli, shop, awkward, on_windows):
    program, home = awkward
    cli("remember", f"{PNPM} 前端", "--home", home)
    line = on_windows("gemini", [program, "hook", "gemini", "--home", home])
    done = in_powershell(line, {"hook_event_name": "SessionStart", "cwd": shop})
    assert f"{PNPM} 前端" in context(json.loads(done.stdout))


@needs_powershell
@pytest.mark.sqlite_only
def test_a_refusal_by_exit_status_comes_through_powershell(cli, shop, awkward, on_windows):
    program, home = awkward
    cli("remember", PNPM, "--command", "npm install", "--enforce", "deny", "--home", home, "--yes")
    line = on_windows("windsurf", [program, "hook", "windsurf", "--home", home])
    call = {"command_line": "npm install", "cwd": shop}
    done = in_powershell(line, {"agent_action_name": "pre_run_command", "tool_info": call})
    assert done.returncode == 2
    assert PNPM in done.stderr.decode()


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "cursor"])
def test_a_plain_path_needs_no_quotes_in_any_shell(host, on_windows):
    words = ["C:\\Users\\Zoë\\troth.exe", "hook", host, "--home", "D:\\memory"]
    assert on_windows(host, words) == f"C:/Users/Zoë/troth.exe hook {host} --home D:/memory"


@pytest.mark.parametrize("program", ["C:/bin/troth.EXE", "C:/Program Files/troth.exe"])
@pytest.mark.parametrize("host", ["claude-code", "gemini", "windsurf"])
def test_a_hook_is_known_again_however_windows_spells_it(host, program, on_windows, tmp_path):
    hook = {"command": on_windows(host, [program, "hook", host])}
    file = Settings(tmp_path / "settings.json", hooks={("hooks", "Stop"): hook})
    assert file.remove(file.add("{}\n"), ()) == "{}\n"
