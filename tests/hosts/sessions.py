"""Sessions and projects as hosts leave them."""

import json
import os
import subprocess
from pathlib import Path

PNPM = "We always use pnpm in this repo, never npm."
ASKS_FOR_PNPM = "Should I install this with npm or pnpm?"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, capture_output=True, check=True
    )
    return done.stdout.decode()


def append(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(r, ensure_ascii=False, default=str) + "\n" for r in records)
    return path


def claude_says(cwd, *texts, session="s1", role="user"):
    """Adds turns to a transcript in Claude Code's own folder."""
    envelope = {"type": role, "sessionId": session, "cwd": cwd}
    return append(
        Path.home() / ".claude/projects/any" / f"{session}.jsonl",
        (
            {**envelope, "uuid": os.urandom(8).hex(), "message": {"role": role, "content": text}}
            for text in texts
        ),
    )


def claude_runs(cwd, session, *commands):
    """Adds commands to a transcript, each with its error, or None if it succeeded."""
    for command, error in commands:
        id = os.urandom(8).hex()
        call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": id, "content": error or "done"}
        claude_says(cwd, [call], session=session, role="assistant")
        path = claude_says(cwd, [{**result, "is_error": bool(error)}], session=session)
    return path


def context(answer):
    return (answer or {}).get("hookSpecificOutput", {}).get("additionalContext", "")


def files_under(folder):
    """Every path with its bytes, to compare before and after."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
