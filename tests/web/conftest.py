import json
import subprocess
import threading
from contextlib import ExitStack, closing

import httpx2
import pytest

from troth.client import Troth
from troth.model import events
from troth.runtime.caller import hash_secret
from troth.runtime.connecting import connect
from troth.runtime.home import Home
from troth.web import server

OWNERS_SECRET = "troth_sk_of_the_owner"


class Running:
    """A server in this process, on a port of its own."""

    def __init__(self, home, port=0, hosts=()):
        listener = server.listen("127.0.0.1", port)
        self.url, self.port = server.address(listener), listener.getsockname()[1]
        self._server = server.build(home, hosts)
        self.state = self._server.config.app.state
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def start_server(home):
    with ExitStack() as stack:

        def start(**options):
            running = Running(stack.enter_context(closing(Home(home))), **options)
            stack.callback(running.stop)
            return running

        yield start


@pytest.fixture(scope="session")
def one_server():
    running = Running(None)
    yield running
    running.stop()


@pytest.fixture
def served(one_server, home):
    """The test's home behind a server. That is shared, because stopping one takes a while."""
    with closing(Home(home)) as opened:
        opened.group_writes()
        one_server.home = one_server.state.home = opened
        yield one_server


@pytest.fixture
def owners_key(served):
    """The owner has no secret of their own. With one, a test can be the owner from afar."""
    with served.home.writing() as journal:
        issued = events.KeyIssued("owner", "owner", "owner", "human", hash_secret(OWNERS_SECRET))
        journal.append("owner", issued)
    return OWNERS_SECRET


@pytest.fixture
def http(served, owners_key):
    """Plain HTTP to the server, as the owner."""
    headers = {"Authorization": f"Bearer {owners_key}"}
    with httpx2.Client(
        base_url=served.url, headers=headers, trust_env=False, verify=False
    ) as client:
        yield client


@pytest.fixture
def reach(monkeypatch):
    """Opens a server as a member's machine does: `reach(url, key)`."""
    with ExitStack() as stack:

        def open_server(url, key, **options):
            with monkeypatch.context() as patch:
                patch.setenv("TROTH_URL", url)
                return stack.enter_context(Troth(connect(key=key, **options)))

        yield open_server


@pytest.fixture
def spawn(home, troth_command):
    """Starts `troth serve` as a process. What it announced is in `.serving`."""
    started = []

    def start(*arguments):
        command = [troth_command, "serve", "--json", "--port", "0", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        started.append(process)
        process.serving = json.loads(process.stdout.readline())
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def sdk_of(served, memory):
    import omem  # not at the top, since the tests on Windows load this file without it

    memory.create_workarea("crm")

    def connect(name, **options):
        return omem.Memory(memory.issue_key(name, **options).key, served.url, "crm", max_retries=0)

    return connect


@pytest.fixture
def sdk(sdk_of):
    return sdk_of("support")
