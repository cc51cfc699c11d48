"""A first day with the installed command, in folders whose names other systems find hard."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hosts.sessions import PNPM, claude_says, context
from promises import repository
from systems import ON_WINDOWS

from troth.capture.programs import find_program
from troth.runtime.place import locate

SECRET = "The staging relay is called Żubrówka 前端"


@pytest.fixture
def shop(user_home, monkeypatch):
    monkeypatch.chdir(repository(user_home / "My Projects" / "Café 前端"))
    return Path.cwd()


@pytest.fixture
def troth(home, troth_command):
    def run(*arguments, sent=None):
        done = subprocess.run(
            [troth_command, *map(str, arguments), *([] if sent else ["--json", "--yes"])],
            input=json.dumps(sent or {}, default=str, ensure_ascii=False).encode(),
            capture_output=True,
        )
        assert done.returncode == 0, done
        return json.loads(done.stdout or "{}")

    return run


@pytest.mark.sqlite_only
def test_from_connecting_to_erasing(troth, shop, home, tmp_path):
    def hook(name, **fields):
        event = {"hook_event_name": name, "session_id": "s2", "cwd": shop, **fields}
        return troth("hook", "claude-code", sent=event)

    troth("connect", "claude-code")
    hook("Stop", transcript_path=claude_says(shop, PNPM))
    troth("review", "approve", "--ids", troth("inbox")["results"][0]["id"])
    assert PNPM in context(hook("SessionStart"))

    troth("remember", "Never edit a migration", "--path", "migrations/", "--enforce", "deny")
    edit = {"file_path": shop / "migrations" / "001.sql"}
    answer = hook("PreToolUse", tool_name="Edit", tool_input=edit)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"

    id = troth("remember", SECRET)["id"]
    assert troth("search", "what is the staging relay?")["results"][0]["text"] == SECRET
    troth("consolidate", "--memory-root", folder := tmp_path / "memory folder")
    assert SECRET in (folder / "MEMORY.md").read_text(encoding="utf-8")
    troth("backup")
    troth("doctor")

    troth("erase", id)
    files = [path for top in (home, folder) for path in top.rglob("*") if path.is_file()]
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]
    [baseline] = {path.parent for path in files if path.name == "troth-baseline"}
    assert baseline == folder / ".git"
    everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(everything, cwd=folder, capture_output=True, check=True).stdout
    assert PNPM.encode() in objects and SECRET.encode() not in objects
    troth("verify")
    troth("disconnect")


@pytest.mark.skipif(not ON_WINDOWS, reason="only Windows has drives")
def test_cursors_spelling_of_a_root_finds_the_project(troth, shop):
    troth("remember", PNPM)
    root = f"/{shop.drive.lower()}{shop.as_posix()[2:]}"
    event = {"hook_event_name": "sessionStart", "conversation_id": "c", "workspace_roots": [root]}
    assert PNPM in troth("hook", "cursor", sent=event)["additional_context"]


def test_a_folder_is_one_project_in_whatever_case_it_is_typed(tmp_path):
    (tmp_path / "Notes").mkdir()
    if not (tmp_path / "NOTES").exists():
        pytest.skip("this disk tells upper case from lower")
    assert locate(str(tmp_path / "NOTES")) == locate(str(tmp_path / "Notes"))


def test_a_program_in_the_project_is_not_taken_for_the_installed_one(shop):
    installed = find_program("git")
    shutil.copy(sys.executable, shop / os.path.basename(installed))
    assert find_program("git") == installed
