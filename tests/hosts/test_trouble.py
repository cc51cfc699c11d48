import json
import os
import subprocess
import sys
import time

import pytest
from hosts.sessions import PNPM, claude_says
from systems import not_on_windows

from troth.hosts import trouble
from troth.workflows.doctor import doctor


@pytest.mark.sqlite_only
@not_on_windows("has no statvfs, so a full disk is named only when a write fails")
def test_a_full_disk_is_named_by_the_hook_and_the_doctor(memory, home, monkeypatch):
    assert trouble.of_writing(memory.connection.home) == ""
    full = os.statvfs_result((4096, 4096, 500, 0, 0, 9, 9, 9, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda path: full)
    assert "disk is full" in trouble.of_writing(memory.connection.home)
    assert any("full disk" in finding.message for finding in doctor(home))


def test_the_person_hears_of_a_lost_key_and_the_agent_still_gets_memory(hook, memory, home, shop):
    memory.remember(PNPM)
    (home / "signing.key").unlink()
    told = hook("SessionStart", shop)
    assert "signing key" in told["systemMessage"]
    assert PNPM in told["hookSpecificOutput"]["additionalContext"]


def test_a_capture_that_outlasts_its_hook_is_finished_in_the_background(memory, shop):
    program = """import time
from troth.hosts import hook
hook.TIME_LIMIT, hook.capture = 2, lambda *arguments, **options: time.sleep(60)
hook.main(["claude-code"])"""
    path = claude_says(shop, PNPM)
    event = {"hook_event_name": "Stop", "cwd": str(shop), "transcript_path": str(path)}
    subprocess.run([sys.executable, "-c", program], input=json.dumps(event).encode(), check=True)
    deadline = time.monotonic() + 60
    while not memory.inbox() and time.monotonic() < deadline:
        time.sleep(0.1)
    [proposal] = memory.inbox()
    assert proposal.workarea == "universe.owner.shop"
