"""No agent starts where it could reach a network, or with anything of this machine's."""

import os

import pytest
from live import user as users


def test_nothing_is_started_beside_a_network(monkeypatch):
    monkeypatch.setattr("socket.if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(AssertionError, match="without a network"):
        users.User.start(None, "true")


@pytest.mark.parametrize("user", ["pi"], indirect=True)
def test_an_agent_gets_none_of_the_tests_environment(user, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    given = dict(line.split("=", 1) for line in user.run("/usr/bin/env").splitlines())
    assert "SOME_API_KEY" not in given
    assert given["HOME"] == str(tmp_path / "home") != os.environ["HOME"]
