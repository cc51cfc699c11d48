"""Invented sessions of an agent at work, for the tests that read the past."""

from datetime import UTC, datetime, timedelta

from troth import Turn
from troth.ops.sessions.storing import Origin

FIRST_DAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def ran(command, output="done", *, failed=False):
    ending = Turn("tool", output, kind="failure" if failed else "result")
    return [Turn("tool", f"Bash\ncommand: {command}", kind="call"), ending]


def edited(path):
    return [
        Turn("tool", f"Edit\nfile_path: {path}", kind="call"),
        Turn("tool", "ok", kind="result"),
    ]


def asked(text):
    return [Turn("user", text)]


def replied(text):
    return [Turn("assistant", text)]


def worked(memory, name, *steps, top="/srv/shop", day=0, began=FIRST_DAY, **options):
    """Stores a session of Claude Code's, with a second between its turns."""
    start = began + timedelta(days=day)
    flat = (turn for step in steps for turn in step)
    turns = [
        Turn(turn.role, turn.text, at=start + timedelta(seconds=n), kind=turn.kind)
        for n, turn in enumerate(flat)
    ]
    origin = Origin(host="claude-code", path=f"/logs/{name}.jsonl", cwd=str(top), branch="main")
    return memory.add_session(name, turns, origin=origin, **options)
