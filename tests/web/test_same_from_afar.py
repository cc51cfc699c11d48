"""The core's own tests, unchanged, with every client talking to a server."""

import pytest
from ops.access.test_access import *  # noqa: F403
from ops.memories.test_beliefs import *  # noqa: F403
from ops.review.test_review import *  # noqa: F403
from ops.sessions.test_sessions import *  # noqa: F403
from runtime.test_projects import *  # noqa: F403

# These upload projects that are not bound, which is the one thing that a server changes.
del test_a_turn_is_the_users_from_a_hosts_folder_and_not_on_an_agents_word  # noqa: F821
del test_with_no_path_every_hosts_folder_is_read  # noqa: F821


@pytest.fixture
def open_troth(served, owners_key, reach):
    def open_remotely(key=None, **options):
        memory = reach(served.url, owners_key if key is None else key, **options)
        memory.connection.home = served.home  # for the tests that look into the store
        return memory

    return open_remotely
