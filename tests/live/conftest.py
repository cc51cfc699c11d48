import os

import pytest
from live.agents import AGENTS
from live.user import User, start_loopback


@pytest.fixture(scope="session")
def no_network():
    if not os.environ.get("TROTH_TEST_HOSTS"):
        pytest.skip("runs real agents: use `make test-hosts`")
    start_loopback()


@pytest.fixture(params=AGENTS)
def user(request, no_network, tmp_path):
    """Someone who has one agent, a git repository, and a Troth that is not yet connected."""
    user = User(request.param, tmp_path)
    yield user
    user.model.close()
