import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from troth import TrothError


@contextmanager
def refused(code):
    with pytest.raises(TrothError) as caught:
        yield caught
    assert caught.value.code == code
    assert caught.value.hint


def texts(results):
    return [item.text for item in results]


def now():
    return datetime.now(UTC)


def entries(memory):
    with memory.connection.home.backend.reading() as db:
        return db.column("SELECT action FROM journal ORDER BY seq")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder
