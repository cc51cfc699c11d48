import json
import os
import subprocess

import pytest
from hosts.sessions import git


@pytest.fixture
def repository(user_home):
    """Makes a git repository under the user's home directory."""

    def make(name):
        path = user_home / name
        path.mkdir(parents=True)
        git(path, "init", "-q")
        git(path, "commit", "-q", "--allow-empty", "-m", "Start")
        return path

    return make


@pytest.fixture
def shop(repository):
    return repository("shop")


@pytest.fixture
def no_model(tmp_path, monkeypatch):
    """Keeps `connect` from fetching the embedding model."""
    (tmp_path / "no-model").mkdir()
    monkeypatch.setenv("TROTH_MODEL", str(tmp_path / "no-model"))


@pytest.fixture
def hook(home, troth_command):
    """Sends an event to a hook's own process, and gives its answer, or None for silence."""

    def send(name, cwd=None, *, host="claude-code", raw=None, env=(), flags=(), **fields):
        event = {"hook_event_name": name, "session_id": os.urandom(4).hex(), "cwd": cwd, **fields}
        done = subprocess.run(
            [troth_command, "hook", host, *flags],
            input=json.dumps(event, default=str, ensure_ascii=False).encode()
            if raw is None
            else raw,
            capture_output=True,
            env={**os.environ, **dict(env)},
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout) if done.stdout else None

    return send
